"""A record's way from the verdict to the route: commit, tell the PLC, learn what it did."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Protocol

from linesvc.domain import decision, faults
from linesvc.domain.barcode import bare_barcode
from linesvc.domain.faults import FaultError
from linesvc.domain.ports.plc import Passage, PlcState
from linesvc.domain.values import Record, Route, TireId, Verdict
from linesvc.station.messages import Keep
from linesvc.station.outputs import Outputs

# Far more than the PLC's ring holds, so that no tire in the ring is ever recorded twice.
REMEMBERED_TIRES = 256
RESEND_AFTER_S = 0.1
SEND_PAST_DEADLINE_S = 1.0


@dataclass
class _Delivery:
    """A verdict that the PLC has yet to acknowledge."""

    record: Record
    beam_s: float
    deadline_s: float
    may_send: bool = False
    sent_s: float = float("-inf")
    route: Route | None = None
    is_awaited: bool = True


class Listener(Protocol):
    def on_verdict(self, record: Record, overruled: Verdict | None) -> None:
        """A verdict is final, or takes the place of one that was thought to be."""

    def on_unanswered(self) -> None:
        """A PASS has fallen, because the PLC stopped asking before it came."""

    def on_route(self, record: Record, corrected: bool) -> None: ...


class Ledger:
    def __init__(
        self,
        outputs: Outputs,
        route_timeout_s: float,
        history: Iterable[Record],
        now_s: float,
        listener: Listener,
    ) -> None:
        self._outputs = outputs
        self._route_timeout_s = route_timeout_s
        self._listener = listener
        self._deliveries: dict[TireId, _Delivery] = {}
        self._route_due_s: dict[TireId, float] = {}
        self._records: dict[TireId, Record] = {}
        for record in history:
            # Release 0.1.0 kept a reader's framing, and the ring may still hold those tires.
            tire = replace(record.tire, barcode=bare_barcode(record.tire.barcode))
            # Two PCs may each have recorded it. Only the later record will learn the route.
            self.passed(Passage(tire, Route.UNKNOWN))
            self._remember(replace(record, tire=tire), now_s)

    def __contains__(self, tire: TireId) -> bool:
        return tire in self._deliveries or tire in self._records

    def open(self, record: Record, beam_s: float, deadline_s: float) -> None:
        """Commit a new record, and after that send its verdict."""
        self._deliveries[record.tire] = _Delivery(record, beam_s, deadline_s)
        self._outputs.save(record)

    def file(self, record: Record, now_s: float) -> None:
        """Record a tire whose verdict needs no sending, or no more."""
        self._outputs.save(record)
        self._outputs.order(Keep(record))
        self._remember(record, now_s)
        self._listener.on_verdict(record, None)
        if record.route:
            self._listener.on_route(record, False)

    def committed(self, record: Record) -> None:
        delivery = self._deliveries.get(record.tire)
        if delivery and delivery.record.result_id == record.result_id:
            delivery.may_send = True

    def expire(self, now_s: float) -> list[FaultError]:
        """Stop waiting for what is overdue. Returns the faults that this cost a tire."""
        errors = []
        for delivery in tuple(self._deliveries.values()):
            if now_s >= delivery.deadline_s and not delivery.may_send:
                delivery.may_send = True
                if delivery.record.judgment.verdict is Verdict.PASS:
                    errors.append(FaultError(faults.RECORDS_FAILING, "no commit in time"))
                    judgment = decision.uninspected(errors[-1:])
                    delivery.record = replace(delivery.record, judgment=judgment)
                    self._outputs.save(delivery.record)
            in_vain = delivery.may_send and not delivery.is_awaited
            if in_vain or now_s >= delivery.deadline_s + SEND_PAST_DEADLINE_S:
                self._close(delivery, now_s, latency_ms=None)
        for tire, due_s in tuple(self._route_due_s.items()):
            if now_s >= due_s:
                self.passed(Passage(tire, Route.UNKNOWN))
        return errors

    def due_to_send(self, now_s: float, in_turn: Callable[[Record], bool]) -> Record | None:
        """The PLC has room for one result, so the oldest holds it until acknowledged."""
        ready = (each for each in self._deliveries.values() if each.may_send)
        delivery = next((each for each in ready if in_turn(each.record)), None)
        if delivery is None or now_s - delivery.sent_s < RESEND_AFTER_S:
            return None
        delivery.sent_s = now_s
        return delivery.record

    def acknowledge(self, state: PlcState) -> None:
        for tire, delivery in tuple(self._deliveries.items()):
            if delivery.may_send and state.acknowledged == (tire.boot, tire.number):
                latency_ms = round((state.answered_s - delivery.beam_s) * 1000, 1)
                self._close(delivery, state.answered_s, latency_ms)

    def passed(self, passage: Passage) -> bool:
        """Take in a tire's route, even after the timeout. False for a tire that is not known."""
        if self._deliveries and (delivery := self._deliveries.get(passage.tire)):
            delivery.record, delivery.route = self._heeding(passage, delivery.record), passage.route
            delivery.is_awaited = not (passage.route or passage.unanswered)
            return True
        if (before := self._records.get(passage.tire)) is None:
            return False
        record = self._heeding(passage, before)
        if passage.route not in (None, before.route) and before.route in (None, Route.UNKNOWN):
            record = replace(record, route=passage.route)
        if record is not before:
            self._amend(before, record)
        return True

    def _heeding(self, passage: Passage, record: Record) -> Record:
        """What the PLC finds out after a verdict can make that fall."""
        verdict = record.judgment.verdict
        if passage.touching and verdict is not Verdict.UNINSPECTED:
            fault = faults.BELT_TIRES_TOUCH
        elif passage.unanswered and verdict is Verdict.PASS:
            fault = faults.BELT_UNANSWERED
            self._listener.on_unanswered()
        else:
            return record
        return replace(record, judgment=decision.uninspected([FaultError(fault)]))

    def _amend(self, before: Record, record: Record) -> None:
        self._records[record.tire] = record
        self._outputs.save(record)
        if record.judgment is not before.judgment:
            self._listener.on_verdict(record, before.judgment.verdict)
        if record.route is not before.route:
            self._route_due_s.pop(record.tire, None)
            self._listener.on_route(record, before.route is not None)

    def stop_sending(self, now_s: float) -> None:
        """File every verdict that the PLC has not acknowledged."""
        for delivery in tuple(self._deliveries.values()):
            self._close(delivery, now_s, latency_ms=None)

    def stop_waiting(self) -> None:
        """Give up on every route that is still to come."""
        for tire in tuple(self._route_due_s):
            self.passed(Passage(tire, Route.UNKNOWN))

    def reissue(self, run: int, tire: TireId) -> None:
        """Forget the tire of an earlier run whose name this one has given out again."""
        if tire in self._records and self._records[tire].run < run:
            self.passed(Passage(tire, Route.UNKNOWN))
            del self._records[tire]

    def _close(self, delivery: _Delivery, now_s: float, latency_ms: float | None) -> None:
        del self._deliveries[delivery.record.tire]
        self.file(replace(delivery.record, latency_ms=latency_ms, route=delivery.route), now_s)

    def _remember(self, record: Record, now_s: float) -> None:
        self._records.pop(record.tire, None)  # An earlier run's, whose place in line is not ours.
        self._records[record.tire] = record
        if record.route is None:
            self._route_due_s[record.tire] = now_s + self._route_timeout_s
        if len(self._records) > REMEMBERED_TIRES:
            oldest = next(iter(self._records))
            self.passed(Passage(oldest, Route.UNKNOWN))
            del self._records[oldest]

"""Turns the health of the station's parts into alarms, each shown once and cleared once."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from linesvc.domain.faults import Fault, FaultError
from linesvc.domain.ports.plc import RING_LENGTH
from linesvc.domain.status import Alarm
from linesvc.domain.values import Record, Route
from linesvc.station.outputs import Outputs

# A cause must stay away this long, so that a flapping link is one alarm and not a flood.
CLEAR_AFTER_S = 3.0
# What befell one tire stands until the next, or for this long if none comes.
ONE_TIRE_STANDS_S = 30.0


class Alarms:
    """Set `bypassed` as the bypass key turns, so that every alarm says what it does to tires."""

    def __init__(self, outputs: Outputs) -> None:
        self.bypassed = False
        self._tire_s = 0.0
        self._outputs = outputs
        self._parts: dict[str, tuple[FaultError, ...]] = {}
        self._standing: dict[Fault, Alarm] = {}
        self._last_seen_s: dict[Fault, float] = {}

    @property
    def standing(self) -> tuple[Alarm, ...]:
        """Oldest first."""
        return tuple(replace(each, bypassed=self.bypassed) for each in self._standing.values())

    @property
    def number(self) -> int:
        """For the PLC's panel: the oldest urgent alarm, or else the oldest, or 0."""
        first = min(self._standing, key=lambda fault: not fault.urgent, default=None)
        return first.number if first else 0

    @property
    def parts(self) -> tuple[str, ...]:
        """Those that have reported."""
        return tuple(self._parts)

    def works(self, part: str) -> bool:
        """A part that has not reported yet is not known to work."""
        return self._parts.get(part) == ()

    def errors(self, part: str) -> tuple[FaultError, ...]:
        return self._parts.get(part, ())

    def report(self, part: str, errors: Iterable[FaultError], now_s: float) -> None:
        """Replace what is wrong with one part."""
        self._parts[part] = tuple(errors)
        for error in self._parts[part]:
            self._last_seen_s[error.fault] = now_s
            if error.fault not in self._standing:
                alarm = Alarm(error.fault, error.detail, self._outputs.utc_now())
                self._standing[error.fault] = alarm
                self._announce(alarm)

    def report_tire(self, errors: Sequence[FaultError], now_s: float) -> None:
        """Stand on the latest tire's faults until the next tire, unless a part owns them."""
        owned = {
            error.fault for part, held in self._parts.items() if part != "tire" for error in held
        }
        self.report("tire", (error for error in errors if error.fault not in owned), now_s)
        self._tire_s = now_s
        if not errors:
            self.forget("gap")

    def report_gap(self, error: FaultError, now_s: float) -> None:
        """Each gap is an alarm of its own, since that is its only record."""
        if error.fault in self._standing:
            self._clear(error.fault)
        others = (each for each in self.errors("gap") if each.fault != error.fault)
        self.report("gap", [*others, error], now_s)
        self._tire_s = now_s

    def routed(self, record: Record) -> None:
        """Where a tire went is its route's to say: the bypass key may have turned since."""
        if record.route in (Route.RELEASED, Route.BYPASSED):
            name = record.tire.barcode or f"tire {record.tire.number}"
            for fault, alarm in self._standing.items():
                if fault.one_tire and f"{fault.code} " in record.judgment.summary:
                    escaped = (*alarm.escaped, name)[-RING_LENGTH:]
                    self._standing[fault] = replace(alarm, escaped=escaped)

    def forget(self, *parts: str) -> None:
        for part in parts:
            self._parts.pop(part, None)

    def step(self, now_s: float) -> None:
        if not self._standing:
            return
        if now_s - self._tire_s >= ONE_TIRE_STANDS_S:
            self.forget("gap")
            self._parts["tire"] = tuple(e for e in self.errors("tire") if not e.fault.one_tire)
        for errors in self._parts.values():
            for error in errors:
                self._last_seen_s[error.fault] = now_s
        for fault in tuple(self._standing):
            if now_s - self._last_seen_s[fault] >= CLEAR_AFTER_S:
                self._clear(fault)

    def _clear(self, fault: Fault) -> None:
        self._announce(replace(self._standing.pop(fault), cleared_at=self._outputs.utc_now()))

    def _announce(self, alarm: Alarm) -> None:
        self._outputs.show_alarm(replace(alarm, bypassed=self.bypassed))
        self._outputs.save(alarm)

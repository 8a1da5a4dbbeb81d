"""Drains one queue of the outbox into its destination."""

import sqlite3
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from linesvc.domain import clock, faults
from linesvc.domain.faults import FaultError
from linesvc.domain.ports.mes import Destination, MesBusyError, SimulatorError
from linesvc.domain.values import Record
from linesvc.records.outbox import Outbox
from linesvc.station.messages import Event, Health

IDLE_S = 1.0
_BATCH = 50
_LONGEST_BATCH_S = 1.0
_RETRY_AFTER_S = 2.0
_LONGEST_PAUSE_S = 60.0
_OFFER_REAL_ONES_EVERY_S = 5.0
_RESEND_REFUSED_EVERY_S = 3600.0


class Reporter:
    """Call `step` whenever you like: it keeps its own pauses. `outbox` may change between steps.

    `attend` runs before each batch, and its faults count as the link's.
    """

    def __init__(
        self,
        outbox: Outbox,
        destination: Destination,
        post: Callable[[Event], None],
        attend: Callable[[], None] = lambda: None,
    ) -> None:
        self.outbox = outbox
        self._destination = destination
        self._post = post
        self._attend = attend
        self._resume_s = self._resend_s = self._offer_s = float("-inf")
        self._held: SimulatorError | None = None

    def step(self, now_s: float) -> float:
        """Send one batch. Returns how long there is no point in calling again."""
        if now_s < self._resume_s:
            return self._resume_s - now_s
        try:
            if now_s >= self._resend_s:
                self.outbox.resend_refused()
                self._resend_s = now_s + _RESEND_REFUSED_EVERY_S
            pause_s = self._use_link(now_s)
            self._health("kept", *self._kept_back())
        except sqlite3.Error as error:
            pause_s, self._resume_s = _RETRY_AFTER_S, now_s + _RETRY_AFTER_S
            # For a full or busy disk, the recorder raises the alarm.
            if not isinstance(error, sqlite3.OperationalError):
                self._health("kept", FaultError(faults.RECORD_DAMAGED, f"the outbox: {error}"))
        return pause_s

    def _use_link(self, now_s: float) -> float:
        try:
            self._attend()
            try:
                more = self._send_batch(only_simulated=now_s < self._offer_s)
            except SimulatorError as error:
                self._held, self._offer_s = error, now_s + _OFFER_REAL_ONES_EVERY_S
                more = self._send_batch(only_simulated=True)
        except FaultError as error:
            self._health("link", error)
            asked_s = error.pause_s if isinstance(error, MesBusyError) else 0
            pause_s = min(max(asked_s, _RETRY_AFTER_S), _LONGEST_PAUSE_S)
            self._resume_s = now_s + pause_s
            return pause_s
        self._health("link")
        return 0 if more else IDLE_S

    def _send_batch(self, only_simulated: bool) -> bool:
        """Returns whether more is due at once."""
        due = self.outbox.due(_BATCH, only_simulated)
        delivered = []
        until_s = clock.now_s() + _LONGEST_BATCH_S
        try:
            for record in due:
                if self._send(record):
                    delivered.append(record)
                if not record.simulated:
                    self._held = None
                if clock.now_s() > until_s:
                    return True
        finally:
            if delivered:
                self.outbox.delivered(delivered, datetime.now(UTC))
        return len(due) == _BATCH

    def _send(self, record: Record) -> bool:
        try:
            self._destination.report(record)
        except SimulatorError:
            raise
        except FaultError as error:
            if error.fault != faults.MES_REPORT_REFUSED:
                self.outbox.postpone(record)
                raise
            self.outbox.refused(record, error.detail)
            return False
        return True

    def _kept_back(self) -> Iterator[FaultError]:
        for each in self.outbox.refusals(1):
            yield FaultError(faults.MES_REPORT_REFUSED, f"{each.barcode}: {each.words}")
        for number in self.outbox.damaged(1):
            yield FaultError(faults.RECORD_DAMAGED, f"record {number} cannot be reported")
        if self._held:
            yield self._held

    def _health(self, part: str, *errors: FaultError) -> None:
        self._post(Health(f"{self.outbox.destination}/{part}", errors))

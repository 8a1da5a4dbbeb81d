"""Keeps the conversation with the PLC going, and knows whether its program runs."""

from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from linesvc.domain.ports.plc import Plc, PlcState
from linesvc.domain.values import Record

RECONNECT_AFTER_S = 0.5
HEARTBEAT_EVERY_S = 0.25
STOPPED_AFTER_S = 1.0


class PlcWatch:
    """`previous` and `state` are the last two polls of one unbroken connection, or None."""

    def __init__(self, plc: Plc) -> None:
        self._plc = plc
        self.previous: PlcState | None = None
        self.state: PlcState | None = None
        self.error: FaultError | None = None
        self._retry_s = float("-inf")
        self._heartbeat_due_s = float("-inf")
        self._scanned_s = 0.0

    @property
    def scanned_after_s(self) -> float | None:
        """A time before the scan that `state` shows, if the program has been seen to run."""
        if self.state and self.previous and self.state.heartbeat != self.previous.heartbeat:
            return self.previous.asked_s
        return None

    def poll(self, now_s: float) -> PlcState | None:
        if now_s < self._retry_s:
            return None
        try:
            self.previous, self.state = self.state, self._plc.poll()
        except FaultError as error:
            self._fail(error, now_s)
            return None
        if self.previous is None or self.scanned_after_s is not None:
            self._scanned_s = self.state.answered_s
        stopped = self.state.asked_s - self._scanned_s > STOPPED_AFTER_S
        self.error = FaultError(faults.PLC_STOPPED) if stopped else None
        return self.state

    def beat(self, now_s: float, ready: bool, alarm_number: int) -> None:
        if self.state and now_s >= self._heartbeat_due_s:
            self._heartbeat_due_s = now_s + HEARTBEAT_EVERY_S
            try:
                self._plc.send_heartbeat(ready, alarm_number)
            except FaultError as error:
                self._fail(error, now_s)

    def send(self, now_s: float, record: Record) -> None:
        if self.state:
            try:
                self._plc.send_verdict(record.tire, record.judgment, record.simulated)
            except FaultError as error:
                self._fail(error, now_s)

    def _fail(self, error: FaultError, now_s: float) -> None:
        self.previous = self.state = None
        self.error = error
        self._retry_s = now_s + RECONNECT_AFTER_S

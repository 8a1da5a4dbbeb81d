"""Keeps the conversation with the PLC going, and knows whether its program runs."""

from collections.abc import Callable
from functools import partial

from linesvc.config import Settings
from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from linesvc.domain.ports.plc import Plc, PlcState, Writer
from linesvc.domain.values import Record

RECONNECT_AFTER_S = 0.5
HEARTBEAT_EVERY_S = 0.25
STOPPED_AFTER_S = 1.0


class PlcWatch:
    """`previous` and `state` are the last two polls of one unbroken connection, or None.

    With neither a `state` nor an `error`, it is still listening for another station.
    `alone` is false while another has been heard, and None until that is known.
    """

    def __init__(self, plc: Plc, settings: Settings) -> None:
        self._plc = plc
        self._rest_per_s = 1 / settings.plc.max_load - 1 if settings.plc else 0.0
        # However slow the CPU, a tire must be noticed while its picture can still be taken.
        self._longest_rest_s = (settings.timing.delay_ms + settings.timing.window_ms / 2) / 3000
        self.previous: PlcState | None = None
        self.state: PlcState | None = None
        self.alone: bool | None = None
        self._error: FaultError | None = None
        self._write_refusal: FaultError | None = None
        self._busy_s = 0.0
        self._poll_due_s = float("-inf")
        self._heartbeat_due_s = float("-inf")
        self._scanned_s = 0.0

    @property
    def error(self) -> FaultError | None:
        return self._error or self._write_refusal

    @property
    def scanned_after_s(self) -> float | None:
        """A time before the scan that `state` shows, if the program has been seen to run."""
        if self.state and self.previous and self.state.heartbeat != self.previous.heartbeat:
            return self.previous.asked_s
        return None

    def poll(self, now_s: float) -> PlcState | None:
        """The PLC's state, unless the link is down or resting, or the block is not ours."""
        if now_s < self._poll_due_s:
            return None
        try:
            state = self._plc.poll()
        except FaultError as error:
            self._fail(error, now_s)
            return None
        # A CPU serves requests out of its program's cycle time. But a step that takes far longer
        # than the last is this PC's own stall, and a rest would only add to it.
        busy_s = state.answered_s - now_s
        rest_s = min(min(busy_s, 3 * self._busy_s) * self._rest_per_s, self._longest_rest_s)
        self._busy_s = busy_s
        self._poll_due_s = state.answered_s + rest_s
        if state.writer is not Writer.UNKNOWN:
            self.alone = state.writer is Writer.THIS_STATION
        if state.writer is Writer.ANOTHER:
            self._fail(FaultError(faults.PLC_OTHER_WRITER), now_s)
        if state.writer is not Writer.THIS_STATION:
            return None
        self.previous, self.state = self.state, state
        if self.previous is None or self.scanned_after_s is not None:
            self._scanned_s = state.answered_s
        stopped = state.asked_s - self._scanned_s > STOPPED_AFTER_S
        self._error = FaultError(faults.PLC_STOPPED) if stopped else state.trouble
        return self.state

    def beat_is_due(self, now_s: float) -> bool:
        return now_s >= self._heartbeat_due_s

    def beat(self, now_s: float, ready: bool, alarm_number: int) -> None:
        if self.state:
            self._heartbeat_due_s = now_s + HEARTBEAT_EVERY_S
            self._write(partial(self._plc.send_heartbeat, ready, alarm_number), now_s)

    def send(self, now_s: float, record: Record) -> None:
        if self.state:
            verdict = (record.tire, record.judgment, record.simulated)
            self._write(partial(self._plc.send_verdict, *verdict), now_s)

    def _write(self, write: Callable[[], None], now_s: float) -> None:
        try:
            write()
        except FaultError as error:
            if error.fault == faults.PLC_READ_ONLY:
                self._write_refusal = error  # Reading goes on, so every tire still gets a record.
            else:
                self._fail(error, now_s)
        else:
            self._write_refusal = None

    def _fail(self, error: FaultError, now_s: float) -> None:
        self.previous = self.state = None
        if self.alone is None:  # A PLC that cannot be used must not hide the other devices' faults.
            self.alone = True
        self._error = error
        self._poll_due_s = now_s + RECONNECT_AFTER_S

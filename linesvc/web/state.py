"""The station's state in one word, and its alarms in the order of their weight."""

from collections.abc import Callable
from enum import Enum

from linesvc.domain import clock, faults
from linesvc.domain.phrases import say
from linesvc.domain.status import Alarm, Status
from linesvc.domain.surface import SurfaceMode
from linesvc.domain.values import Record, Verdict

_STALE_AFTER_S = 2.0
_LOST_IN_A_ROW = 3
_RELEASING = (faults.PLC_BYPASS, faults.PLC_WRONG_RELEASE, faults.PLC_DIVERT_FAILED)

SURFACE_NOTICES = {
    SurfaceMode.SHADOW: say("The surface check only records. A damaged tire can pass."),
    SurfaceMode.OFF: say("The surface check is off. A damaged tire can pass."),
}


class State(Enum):
    """Each has a color for the page, a word and a line of explanation."""

    STALE = "bad", say("STALE"), say("The control loop is not responding. Restart the service.")
    BYPASSED = "bad", say("BYPASSED"), say("The bypass key is on: every tire is released.")
    STARTING = "plain", say("STARTING"), say("Tires are diverted until the station is ready.")
    NOT_READY = "bad", say("NOT READY"), say("Tires are not being inspected.")
    FAULT = "bad", say("FAULT"), say("Some or all tires cannot be inspected.")
    WARNING = "warn", say("WARNING"), say("Something needs attention.")
    RUNNING = "good", say("RUNNING"), say("Tires are being inspected.")

    def __init__(self, tone: str, word: str, meaning: str) -> None:
        self.tone = tone
        self.word = word
        self.meaning = meaning

    @property
    def code(self) -> str:
        """For monitors, to which a station that starts is not ready."""
        return (State.NOT_READY if self is State.STARTING else self).name.lower()


class StateWatch:
    """A fault of one tire is a warning, until it takes one tire after another."""

    def __init__(self, status: Callable[[], Status]) -> None:
        self._status = status
        self._lost_in_a_row = 0

    def observe(self, record: Record) -> None:
        lost = record.judgment.verdict is Verdict.UNINSPECTED
        self._lost_in_a_row = self._lost_in_a_row + 1 if lost else 0

    def now(self) -> tuple[Status, State]:
        status = self._status()
        return status, self._state_of(status)

    def _state_of(self, status: Status) -> State:
        standing = [alarm.fault for alarm in status.alarms]
        if not clock.now_s() - status.taken_s <= _STALE_AFTER_S:
            return State.STALE
        if faults.PLC_BYPASS in standing:
            return State.BYPASSED
        if not status.ready:
            # A device that is neither up nor in an alarm has not been heard from yet.
            unheard = not (status.links and all(status.links.values()))
            starting = unheard and not any(fault.urgent for fault in standing)
            return State.STARTING if starting else State.NOT_READY
        persists = self._lost_in_a_row >= _LOST_IN_A_ROW
        if any(fault.urgent or (fault.one_tire and persists) for fault in standing):
            return State.FAULT
        return State.RUNNING if not standing and all(status.links.values()) else State.WARNING


def worst_first(status: Status) -> list[Alarm]:
    """What lets a bad tire through leads. Among equals the lowest number does, since a PLC that
    is down explains a camera that is silent.
    """

    def rank(alarm: Alarm) -> tuple[bool, bool, bool, int]:
        fault = alarm.fault
        return fault not in _RELEASING, not fault.urgent, not fault.one_tire, fault.number

    return sorted(status.alarms, key=rank)

"""The station's state in one word."""

from enum import Enum

from linesvc.domain import faults
from linesvc.domain.status import Status

_STALE_AFTER_S = 2.0


class State(Enum):
    """Each has a color for the page and a line of explanation."""

    STALE = "bad", "The control loop is not responding. Restart the service."
    BYPASSED = "bad", "The bypass key is on: every tire is released."
    NOT_READY = "bad", "Tires are not being inspected."
    FAULT = "bad", "Some or all tires cannot be inspected."
    WARNING = "warn", "Tires are being inspected, but something needs attention."
    RUNNING = "good", "Tires are being inspected."

    def __init__(self, tone: str, meaning: str) -> None:
        self.tone = tone
        self.meaning = meaning


def state_of(status: Status, now_s: float) -> State:
    standing = [alarm.fault for alarm in status.alarms]
    if not now_s - status.taken_s <= _STALE_AFTER_S:
        return State.STALE
    if faults.PLC_BYPASS in standing:
        return State.BYPASSED
    if not status.ready:
        return State.NOT_READY
    if any(fault.stops_inspection for fault in standing):
        return State.FAULT
    return State.RUNNING if not standing and all(status.links.values()) else State.WARNING

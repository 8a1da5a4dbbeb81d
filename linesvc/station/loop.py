"""Runs the station's logic in real time."""

import contextlib
from collections.abc import Callable
from queue import Empty, SimpleQueue

from linesvc.domain import clock
from linesvc.domain.status import Status
from linesvc.station.control import Control
from linesvc.station.messages import Event

_STATUS_EVERY_S = 0.1


def run_control(
    control: Control,
    inbox: SimpleQueue[Event],
    poll_s: float,
    stopping: Callable[[], bool],
    on_status: Callable[[Status], None],
) -> None:
    """Step once a poll period, and at once on any event. `on_status` proves that it does."""
    events: list[Event] = []
    status_due_s = 0.0
    while not stopping():
        now_s = clock.now_s()
        control.step(now_s, events)
        if now_s >= status_due_s:
            status_due_s = now_s + _STATUS_EVERY_S
            on_status(control.status())
        events = []
        with contextlib.suppress(Empty):
            events.append(inbox.get(timeout=max(now_s + poll_s - clock.now_s(), 0)))
            while True:
                events.append(inbox.get_nowait())
    control.stop(clock.now_s())

"""Turns a request to stop into a question that a loop can ask."""

import signal
from collections.abc import Callable


def stop_requested() -> Callable[[], bool]:
    """Catch Ctrl+C, a service manager's SIGTERM, and Windows's Ctrl+Break."""
    caught: list[int] = []
    for name in ("SIGINT", "SIGTERM", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _frame: caught.append(number))
    return lambda: bool(caught)

"""What a worker says to its supervisor alone."""

from collections.abc import Callable
from dataclasses import dataclass

from linesvc.station.messages import Event

HEARTBEAT_EVERY_S = 0.5


@dataclass(frozen=True)
class Heartbeat:
    """One of the worker's threads is not stuck. The first one ends the start-up."""

    thread: str


@dataclass(frozen=True)
class Traceback:
    text: str

    @property
    def gist(self) -> str:
        return self.text.splitlines()[-1][:200]


Send = Callable[[Event | Heartbeat | Traceback], None]

"""A camera as GenICam sees it: named features, and a stream of frames."""

import math
from dataclasses import dataclass
from typing import Protocol

from linesvc.domain.faults import CAMERA_LINK_DOWN, FaultError
from linesvc.domain.frame import Frame

Value = bool | int | float | str


@dataclass(frozen=True)
class Offer:
    """What a feature can take just now: an enumeration's choices, or a number's range."""

    choices: tuple[str, ...] = ()
    low: float = -math.inf
    high: float = math.inf
    step: float = 0

    def nearest(self, number: float) -> float:
        """The closest value that it can take."""
        number = min(max(number, self.low), self.high)
        if not self.step:
            return number
        steps = min(round((number - self.low) / self.step), (self.high - self.low) // self.step)
        return self.low + steps * self.step


@dataclass(frozen=True)
class Shot:
    """One delivery. `frame` is None if part was lost; `ticks` is the camera's own time, if any."""

    frame: Frame | None
    ticks: int | None


class Device(Protocol):
    """Each call raises `FaultError`: CAMERA_SETUP if refused, CAMERA_LINK_DOWN if unanswered."""

    def connect(self) -> None: ...

    def identity(self) -> str:
        """Vendor, model and serial number."""

    def offer(self, feature: str) -> Offer | None:
        """None if the camera lacks the feature, or cannot say."""

    def get(self, feature: str) -> Value:
        """Ask the camera itself, never a cache."""

    def set(self, feature: str, value: Value) -> None: ...

    def execute(self, feature: str) -> None: ...

    def stream_features(self) -> list[str]:
        """Those of the PC's end of the stream. From now on, they count among the camera's."""

    def start(self) -> list[str]:
        """Begin a stream that holds no frame exposed before this call. Returns any remarks."""

    def stop(self) -> None: ...

    def fetch(self) -> Shot | None:
        """The oldest delivery, without waiting for one. Its pixels belong to the caller."""

    def disconnect(self) -> None:
        """Never raises."""


def no_such_camera(serial: str | None, found: list[str]) -> FaultError:
    advice = (
        f"set camera.serial to one of: {', '.join(found)}" if found else "none was found at all"
    )
    return FaultError(CAMERA_LINK_DOWN, f"no camera has serial {serial}; {advice}")

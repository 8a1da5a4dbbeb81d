"""What the station may rely on from the camera and the strobe."""

from collections.abc import Callable
from typing import Protocol

from linesvc.domain.frame import Frame

Flash = Callable[[int], None]
"""Takes the index of a light."""

CAMERA_TAKEN = "another program is using it"
"""In the detail of the fault that `Camera.open` then raises."""


class Camera(Protocol):
    """One thread owns it. Each call raises `FaultError` on failure, and never retries.

    All times are on `linesvc.domain.clock`.
    """

    @property
    def simulated(self) -> bool:
        """What the open device says of itself."""

    @property
    def remarks(self) -> list[str]:
        """What `open` chose or could not do, in sentences for whoever commissions it."""

    def open(self) -> None:
        """Connect, apply every setting, and start. May follow `close`."""

    def check(self) -> None:
        """Between tires: prove that the camera is still there, with its settings."""

    def link_remarks(self) -> list[str]:
        """The size of its packets and how many were lost so far, where it can tell."""

    def balancing(self, red: float, blue: float) -> list[dict[str, bool | int | float | str]]:
        """The tables for `camera.features` that would multiply these two colors, if it has any."""

    def capture(
        self, not_before_s: float, not_after_s: float, flash: Flash = lambda _: None
    ) -> tuple[Frame, tuple[float, ...]]:
        """Return a frame with a shot for each light, all exposed in that window, and their times.

        It does its slow work first, waits for the window, calls `flash`, and triggers at once.
        It calls `flash` for the next light only when it has the shot before.
        With Line0 the beam triggers the camera, and frames from outside the window belong to
        other tires and are never returned.
        """

    def close(self) -> None:
        """Let go of the device, whatever state it is in. Never raises."""


class Strobe(Protocol):
    """One thread owns it. Each call raises `FaultError` on failure, and never retries."""

    @property
    def simulated(self) -> bool:
        """What the open device says of itself."""

    @property
    def remarks(self) -> list[str]:
        """What `open` chose or could not do, in sentences for whoever commissions it."""

    def open(self) -> None:
        """Connect, switch the light off, write the settings and read them back."""

    def check(self) -> None:
        """Between tires: prove that the controller is still there, with its settings."""

    def fire(self, light: int = 0) -> None:
        """Start a pulse that ends by itself; if the camera fires it, see that it is armed.

        The lights before this one in a burst are dark by then.
        """

    def let_go(self) -> None:
        """As `close`, but leave the light armed, since another station is using it."""

    def close(self) -> None:
        """Let go of the device, whatever state it is in. Never raises."""

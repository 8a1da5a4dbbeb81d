"""Ties each frame to its tire and its light, by when it was exposed. No I/O, and no clock."""

from enum import Enum, auto

from linesvc.domain.burst import Burst, light_name
from linesvc.domain.faults import CAMERA_EXTRA_FRAME, OUTSIDE_WINDOW, FaultError
from linesvc.domain.phrases import joined, say


class Fit(Enum):
    """When a frame was exposed, beside the shot that is awaited."""

    EARLIER = auto()
    RIGHT = auto()
    LATER = auto()


class Matching:
    """The shots of one tire. Call `lit` for each, and then `place` frames until one is right.

    A light is switched only once the frame before has arrived. So a frame that was exposed after
    `lit` can have seen no other light. A `wired` camera keeps its own pace, and there a frame must
    also come one gap after the one before, give or take half a gap.
    """

    def __init__(self, burst: Burst, wired: bool, not_before_s: float, not_after_s: float) -> None:
        self.not_before_s, self.not_after_s = not_before_s, not_after_s
        self.exposed_s: tuple[float, ...] = ()
        self._burst = burst
        self._wired = wired
        self._lit_s = not_before_s
        self._overtaken = False

    @property
    def awaited(self) -> int:
        """The index of the shot, and of its light."""
        return len(self.exposed_s)

    def lit(self, at_s: float) -> None:
        """The awaited shot's light is ready, and a software trigger is about to be sent."""
        self._lit_s = at_s

    def place(self, earliest_s: float, latest_s: float) -> Fit:
        """Of a frame that was exposed in that span. Raises `FaultError` if it spoils the burst."""
        if latest_s > self.not_after_s:
            return Fit.LATER
        if earliest_s < self.not_before_s:
            return Fit.EARLIER
        exposed_s = (earliest_s + latest_s) / 2
        if self._wired:
            fit = self._fit_to_pace(exposed_s)
        else:
            fit = Fit.EARLIER if self._burst.lights > 1 and latest_s < self._lit_s else Fit.RIGHT
        if fit is Fit.EARLIER and self.awaited:
            raise FaultError(CAMERA_EXTRA_FRAME, light_name(self.awaited - 1))
        if fit is Fit.RIGHT:
            if self._wired and self._burst.switched and earliest_s < self._lit_s:
                late_ms = 1000 * (self._lit_s - earliest_s)
                cause = f"it was switched on {late_ms:.0f} ms after its picture"
                raise FaultError(OUTSIDE_WINDOW, joined(": ", [light_name(self.awaited), cause]))
            self.exposed_s += (exposed_s,)
        self._overtaken = fit is Fit.LATER
        return fit

    def with_light(self, error: FaultError) -> FaultError:
        """Why the awaited shot failed, with the name of its light if there are several."""
        if self._burst.lights == 1:
            return error
        name = light_name(self.awaited)
        if self._wired and self.awaited == self._burst.lights - 1 and not self._overtaken:
            # Without its first frame, a wired burst looks just the same, only a gap later.
            name = say("{one} or {other}", one=light_name(0), other=name)
        return FaultError(error.fault, joined(": ", filter(None, [name, error.detail])))

    def _fit_to_pace(self, exposed_s: float) -> Fit:
        gaps = (exposed_s - self.exposed_s[-1]) / self._burst.gap_s if self.awaited else 1
        return Fit.EARLIER if gaps < 0.5 else Fit.LATER if gaps > 1.5 else Fit.RIGHT

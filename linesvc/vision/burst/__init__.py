"""Develops a burst under several lights into one evenly lit picture and its slopes.

This is photometric stereo (Woodham), with the lights taken from the tire itself. What follows needs
to know nothing of bursts: one picture is the case with no slopes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from linesvc.domain.expectation import TireSize
from linesvc.domain.findings import Shot, Tire
from linesvc.domain.frame import Frame, Pixels
from linesvc.domain.recipe import Calibration
from linesvc.vision.burst.following import Followed, follow
from linesvc.vision.burst.lamps import lamps_of, unlit
from linesvc.vision.ellipse import is_within
from linesvc.vision.shape import SLOPE_PX, height_of, slopes_of
from linesvc.vision.strip import LOG
from linesvc.vision.tire import find_tire


@dataclass(frozen=True, eq=False)
class Developed:
    """`rgb` (height, width, 3) has the tire where the first shot has it.

    `slopes` is as `slopes_of` gives it. If the `shots` could not be put together, there is none,
    and `rgb` is the first of them. `travels_px` has each shot's x and y.
    """

    rgb: Pixels
    slopes: Pixels | None = None
    shots: tuple[Shot, ...] = ()
    travels_px: tuple[tuple[float, float], ...] = ()

    @property
    def shape(self) -> Pixels | None:
        """A gray picture for people, as large as the slopes: what is higher is brighter."""
        if self.slopes is None:
            return None
        return height_of(*(each - np.float32(128) for each in self.slopes))

    def tire(self, calibration: Calibration, size: TireSize | None = None) -> Tire | None:
        """It is `clipped` if any shot cut it off."""
        if self.shots and self.slopes is None:
            return None
        tire = find_tire(self.rgb, calibration, size)
        if tire is None:
            return None
        outer = tire.outer
        moved = (replace(outer, x=outer.x + x, y=outer.y + y) for x, y in self.travels_px)
        whole = all(is_within(each, self.rgb.shape) for each in moved)
        return tire if whole else replace(tire, clipped=True)


def develop(frame: Frame, out: Pixels | None = None) -> Developed:
    """One picture's mosaic is developed into `out`, if that has the right shape."""
    if not frame.later:
        return Developed(frame.rgb(out))
    pictures = [each.rgb() for each in frame.shots]
    shots = unlit(pictures)
    followed = None if any(each.trouble for each in shots) else follow(pictures)
    if followed is None:
        return Developed(pictures[0], None, shots)
    shots, directions = lamps_of(followed)
    if any(each.trouble for each in shots):
        return Developed(pictures[0], None, shots)
    rgb, logs = _laid_together(pictures, followed, [each.level for each in shots])
    travels_px = tuple(each.travel_px for each in followed)
    return Developed(rgb, slopes_of(logs, directions), shots, travels_px)


def _laid_together(
    pictures: Sequence[Pixels], followed: Sequence[Followed], levels: Sequence[float]
) -> tuple[Pixels, list[Pixels]]:
    """Their mean, in which a dim lamp counts as much as the others, and each one's log of gray."""
    gains = np.mean(levels) / np.array(levels)
    mean = pictures[0]
    logs: list[Pixels] = []
    for number, (picture, shot) in enumerate(zip(pictures, followed, strict=True), 1):
        laid = picture if number == 1 else shot.laid_on_the_first(picture)
        gray = cv2.cvtColor(laid, cv2.COLOR_RGB2GRAY)
        small = cv2.resize(gray, None, None, 1 / SLOPE_PX, 1 / SLOPE_PX, cv2.INTER_AREA)
        logs.append(np.asarray(cv2.LUT(small, LOG)))
        if number > 1:
            kept = (gains[0] if number == 2 else 1) * (number - 1) / number
            cv2.addWeighted(mean, kept, laid, gains[number - 1] / number, 0, laid)
        mean = laid
    return mean, logs

"""How the sidewall appears in a picture: its scale, and its slant to the camera."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from linesvc.domain.findings import Tire
from linesvc.domain.recipe import Stamps
from linesvc.vision.ellipse import Doubles

_SIZE_ERROR_PER_TILT = 0.25  # For a camera about three tire diameters away.
_ROUND_ENOUGH = 0.1  # The sine of a tilt that a tire's outline cannot show for sure.


@dataclass(frozen=True)
class View:
    """`mm_per_px` holds along `axis_deg`. Across it, lengths appear shortened by `squash`.

    `tilt` is 0 for a tire seen head-on, and 0.4 at 30 degrees. Perspective makes scale and
    squash differ from place to place in proportion to it.
    """

    mm_per_px: float
    squash: float = 1.0
    axis_deg: float = 0.0
    tilt: float = 0.0

    @classmethod
    def of(cls, tire: Tire) -> Self:
        squash = min(tire.outer.semi_minor_px / tire.outer.semi_major_px, 1.0)
        tilt = max(math.sqrt(1 - squash**2) - _ROUND_ENOUGH, 0.0)
        return cls(tire.mm_per_px, squash, tire.outer.angle_deg, tilt)

    @cached_property
    def to_upright(self) -> Doubles:
        """The symmetric matrix that takes a step in the picture to the same step seen head-on."""
        return self._stretch(1 / self.squash)

    @cached_property
    def to_picture(self) -> Doubles:
        return self._stretch(self.squash)

    def size_tolerance(self, stamps: Stamps) -> float:
        """The share by which a good mark may look larger or smaller than its stamp."""
        return stamps.tolerance + _SIZE_ERROR_PER_TILT * self.tilt

    def sheared(self, plus: float, cross: float) -> Self:
        """The view in which upright steps are further stretched, along axes and diagonals."""
        shear = np.array([[1 + plus, cross], [cross, 1 - plus]])
        _, (across, along), directions = np.linalg.svd(shear @ self.to_upright)
        axis_deg = math.degrees(math.atan2(directions[1, 1], directions[1, 0]))
        mm_per_px, squash = float(self.mm_per_px * along), float(along / across)
        return replace(self, mm_per_px=mm_per_px, squash=squash, axis_deg=axis_deg)

    def _stretch(self, factor: float) -> Doubles:
        angle = math.radians(self.axis_deg)
        x, y, more = -math.sin(angle), math.cos(angle), factor - 1
        return np.array([[1 + more * x * x, more * x * y], [more * x * y, 1 + more * y * y]])

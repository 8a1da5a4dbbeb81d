"""How the sidewall appears in a picture: its scale, and its slant to the camera."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from linesvc.findings import Tire
from linesvc.vision.marks.arrays import Floats


@dataclass(frozen=True)
class View:
    """`mm_per_px` holds along `axis_deg`. Across it, lengths appear shortened by `squash`."""

    mm_per_px: float
    squash: float = 1.0
    axis_deg: float = 0.0

    @classmethod
    def of(cls, tire: Tire) -> Self:
        outer = tire.outer
        return cls(tire.mm_per_px, outer.semi_minor_px / outer.semi_major_px, outer.angle_deg)

    @cached_property
    def to_upright(self) -> Floats:
        """The symmetric matrix that takes a step in the picture to the same step seen head-on."""
        return self._stretch(1 / self.squash)

    @cached_property
    def to_picture(self) -> Floats:
        return self._stretch(self.squash)

    def _stretch(self, factor: float) -> Floats:
        angle = math.radians(self.axis_deg)
        x, y, more = -math.sin(angle), math.cos(angle), factor - 1
        return np.array([[1 + more * x * x, more * x * y], [more * x * y, 1 + more * y * y]])

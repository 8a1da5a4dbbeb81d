"""The outline of an intact mark, as seen head-on."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from linesvc.domain.recipe import Shape, Stamps
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.ellipse import Doubles
from linesvc.vision.marks.arrays import Plane
from linesvc.vision.marks.view import View

DISC, RING = 1, 2
EDGE_COUNTS = {
    Shape.SOLID_CIRCLE: DISC,
    Shape.HOLLOW_CIRCLE: RING,
    Shape.TRIANGLE: 3,
    Shape.SQUARE: 4,
}
_SIZE_PER_RADIUS = {
    Shape.SOLID_CIRCLE: 2.0,
    Shape.HOLLOW_CIRCLE: 2.0,
    Shape.TRIANGLE: 2 * math.sqrt(3),
    Shape.SQUARE: 2.0,
}


@dataclass(frozen=True)
class Outline:
    """In upright pixels. `radius_px` is that of the inscribed circle, `hole_px` the hole's.

    `angle_rad` is the direction in which one side of a polygon faces.
    """

    shape: Shape
    x: float
    y: float
    radius_px: float
    hole_px: float = 0.0
    angle_rad: float = 0.0

    @classmethod
    def of_stamp(cls, shape: Shape, stamps: Stamps, mm_per_px: float) -> Self:
        radius_mm = stamps.sizes_mm[shape] / _SIZE_PER_RADIUS[shape]
        hole_mm = stamps.hole_mm / 2 if shape is Shape.HOLLOW_CIRCLE else 0.0
        return cls(shape, 0.0, 0.0, radius_mm / mm_per_px, hole_mm / mm_per_px)

    @property
    def size_px(self) -> float:
        """The diameter of a circle, or the side of a polygon."""
        return self.radius_px * _SIZE_PER_RADIUS[self.shape]

    @property
    def perimeter_px(self) -> float:
        """The length of the outer edge."""
        edges = EDGE_COUNTS[self.shape]
        return self.size_px * (edges if edges > RING else math.pi)

    @property
    def area_px(self) -> float:
        return self.perimeter_px * self.radius_px / 2 - math.pi * self.hole_px**2

    def pose(self) -> Doubles:
        """For the kernels: x, y, radius, then the hole of a ring or the angle of a polygon."""
        last = self.hole_px if self.shape is Shape.HOLLOW_CIRCLE else self.angle_rad
        return np.array([self.x, self.y, self.radius_px, last])

    def with_pose(self, pose: Doubles) -> Self:
        x, y, radius_px, last = pose.tolist()
        if self.shape is Shape.HOLLOW_CIRCLE:
            return type(self)(self.shape, x, y, radius_px, hole_px=last)
        return type(self)(self.shape, x, y, radius_px, angle_rad=last)

    def distances(self, size: tuple[int, ...], view: View) -> Plane:
        """How far outside the outline each pixel of a picture lies; negative on the mark."""
        return _distances(EDGE_COUNTS[self.shape], self.pose(), view.to_upright, size[0], size[1])


@fast_kernel
def nearest_side(
    edges: int, x: float, y: float, cos: float, sin: float
) -> tuple[float, float, float]:
    """The radius of the outline through a point, given from the center, and its normal there."""
    if edges <= RING:
        r = math.sqrt(x * x + y * y) + 1e-9
        return r, x / r, y / r
    ahead, aside = x * cos + y * sin, y * cos - x * sin
    first = -1.0 if edges == 4 and ahead < 0 else 1.0
    u, v = (0.0, 1.0) if edges == 4 else (-0.5, math.sqrt(0.75))  # The next side's normal.
    v = v if aside > 0 else -v
    u, v = (first, 0.0) if first * ahead > u * ahead + v * aside else (u, v)
    return u * ahead + v * aside, u * cos - v * sin, u * sin + v * cos


@fast_kernel
def nearest_edge(
    edges: int, x: float, y: float, radius: float, hole: float, cos: float, sin: float
) -> tuple[float, float, float]:
    """The signed distance of a point, given from the center, and that edge's outward normal."""
    reach, normal_x, normal_y = nearest_side(edges, x, y, cos, sin)
    if edges == RING and hole - reach > reach - radius:
        return hole - reach, -normal_x, -normal_y
    return reach - radius, normal_x, normal_y


@fast_kernel
def _distances(edges: int, pose: Doubles, to_upright: Doubles, height: int, width: int) -> Plane:
    out = np.empty((height, width), np.float32)
    cos, sin = math.cos(pose[3]), math.sin(pose[3])
    for row in range(height):
        for column in range(width):
            x = to_upright[0, 0] * column + to_upright[0, 1] * row - pose[0]
            y = to_upright[1, 0] * column + to_upright[1, 1] * row - pose[1]
            out[row, column] = nearest_edge(edges, x, y, pose[2], pose[3], cos, sin)[0]
    return out

"""Ellipse geometry. An ellipse is the unit circle under an affine map: a (2, 3) matrix."""

import math

import numpy as np
from numpy.typing import NDArray

from linesvc.domain.findings import Ellipse
from linesvc.vision.arrays import Doubles


def to_affine(ellipse: Ellipse) -> Doubles:
    """The map that squeezes the unit circle into the ellipse without turning it."""
    radius = (ellipse.semi_major_px + ellipse.semi_minor_px) / 2
    stretch, turn = ellipse.semi_major_px - radius, 2 * math.radians(ellipse.angle_deg)
    a, b = stretch * math.cos(turn), stretch * math.sin(turn)
    return np.array([[radius + a, b, ellipse.x], [b, radius - a, ellipse.y]])


def from_affine(affine: Doubles) -> Ellipse:
    """The image of the unit circle under any map that does not mirror."""
    (xx, xy, x), (yx, yy, y) = affine.tolist()
    turn, stretch = complex(xx + yy, yx - xy) / 2, complex(xx - yy, yx + xy) / 2
    major = turn * stretch
    angle_deg = math.degrees(math.atan2(major.imag, major.real)) / 2 % 180
    return Ellipse(x, y, abs(turn) + abs(stretch), abs(turn) - abs(stretch), angle_deg)


def points_on(ellipse: Ellipse, bearings: NDArray[np.floating]) -> Doubles:
    """Points (2, n), x then y, at bearings in radians as the unsqueezed circle has them."""
    affine = to_affine(ellipse)
    return np.asarray(affine[:, :2] @ (np.cos(bearings), np.sin(bearings)) + affine[:, 2:])


def half_extent(ellipse: Ellipse) -> tuple[float, float]:
    """Half the width and height of the upright box around the ellipse."""
    (xx, xy, _), (yx, yy, _) = to_affine(ellipse).tolist()
    return math.hypot(xx, xy), math.hypot(yx, yy)


def is_within(ellipse: Ellipse, picture_shape: tuple[int, ...]) -> bool:
    reach_x, reach_y = half_extent(ellipse)
    right, bottom = picture_shape[1] - 1 - reach_x, picture_shape[0] - 1 - reach_y
    return reach_x < ellipse.x < right and reach_y < ellipse.y < bottom


def radius_of(affine: Doubles) -> float:
    """That of a circle of the same area."""
    (xx, xy, _), (yx, yy, _) = affine.tolist()
    return math.sqrt(xx * yy - xy * yx)

"""Subpixel edges of the ink."""

import math

import numpy as np

from linesvc.vision.compiled import fast_kernel
from linesvc.vision.ellipse import Doubles
from linesvc.vision.marks.arrays import Plane


@fast_kernel
def trace_edges(ink: Plane, to_upright: Doubles, x: int, y: int, reach_px: float) -> Doubles:
    """The points within reach of (x, y) where `ink` crosses one half, between neighbor pixels.

    The five rows hold the upright position, the unit normal that points away from the ink, and
    the length of edge that a point stands for.
    """
    points, count = np.empty((2 * ink.size, 5)), 0
    (xx, xy), yy = (to_upright[0, 0], to_upright[0, 1]), to_upright[1, 1]
    for row in range(1, ink.shape[0] - 2):
        for column in range(1, ink.shape[1] - 2):
            for down in range(2):
                here, there = ink[row, column], ink[row + down, column + 1 - down]
                if (here > 0.5) == (there > 0.5) or math.hypot(column - x, row - y) > reach_px:
                    continue
                share = (0.5 - here) / (there - here)
                at_x, at_y = column + share * (1 - down), row + share * down
                falls = _fall(ink, row, column), _fall(ink, row + down, column + 1 - down)
                fall = falls[0] + share * (falls[1] - falls[0])
                # Normals go upright by the inverse matrix: here, by its adjugate.
                way = complex(yy * fall.real - xy * fall.imag, xx * fall.imag - xy * fall.real)
                norm = abs(way)
                if norm > 0:
                    points[count, 0], points[count, 1] = (
                        xx * at_x + xy * at_y,
                        xy * at_x + yy * at_y,
                    )
                    points[count, 2], points[count, 3] = way.real / norm, way.imag / norm
                    points[count, 4] = norm / (abs(fall.real) + abs(fall.imag))
                    count += 1
    return points[:count].T.copy()


@fast_kernel
def _fall(ink: Plane, row: int, column: int) -> complex:
    """Downhill, by Scharr's operator, whose direction is nearly free of the pixel grid."""
    x = y = 0.0
    for step in range(-1, 2):
        weight = 3.0 if step else 10.0
        x += weight * (ink[row + step, column - 1] - ink[row + step, column + 1])
        y += weight * (ink[row - 1, column + step] - ink[row + 1, column + step])
    return complex(x, y)

"""Subpixel edges of the ink."""

import math

import numpy as np

from linesvc.vision.compiled import fast_kernel
from linesvc.vision.ellipse import Doubles
from linesvc.vision.marks.arrays import Plane


@fast_kernel
def trace_edges(ink: Plane, to_upright: Doubles) -> Doubles:
    """The points where `ink` crosses one half, between neighbor pixels.

    A row holds the upright position, the unit normal that points away from the ink, and the
    length of edge that the point stands for.
    """
    height, width = ink.shape
    points = np.empty((2 * height * width, 5))
    (xx, xy), yy = (to_upright[0, 0], to_upright[0, 1]), to_upright[1, 1]
    count = 0
    for row in range(1, height - 2):
        for column in range(1, width - 2):
            here = ink[row, column]
            for down in range(2):
                next_row, next_column = row + down, column + 1 - down
                there = ink[next_row, next_column]
                if (here > 0.5) == (there > 0.5):
                    continue
                share = (0.5 - here) / (there - here)
                at_x, at_y = column + share * (1 - down), row + share * down
                here_x, here_y = _fall(ink, row, column)
                there_x, there_y = _fall(ink, next_row, next_column)
                fall_x = here_x + share * (there_x - here_x)
                fall_y = here_y + share * (there_y - here_y)
                # Normals go upright by the inverse matrix: here, by its adjugate.
                normal_x, normal_y = yy * fall_x - xy * fall_y, xx * fall_y - xy * fall_x
                norm = math.sqrt(normal_x**2 + normal_y**2)
                if norm > 0:
                    points[count, 0] = xx * at_x + xy * at_y
                    points[count, 1] = xy * at_x + yy * at_y
                    points[count, 2] = normal_x / norm
                    points[count, 3] = normal_y / norm
                    points[count, 4] = norm / (abs(fall_x) + abs(fall_y))
                    count += 1
    return points[:count]


@fast_kernel
def _fall(ink: Plane, row: int, column: int) -> tuple[float, float]:
    """Downhill, by Scharr's operator, whose direction is nearly free of the pixel grid."""
    x = y = 0.0
    for step in range(-1, 2):
        weight = 3.0 if step else 10.0
        x += weight * (ink[row + step, column - 1] - ink[row + step, column + 1])
        y += weight * (ink[row - 1, column + step] - ink[row + 1, column + step])
    return x, y

"""Ellipses in the form that is quickest to fit.

An outline is five numbers (x, y, r, a, b). Its points are (x, y) + [[r + a, b], [b, r - a]] u,
for unit vectors u. They are linear in all five, and a circle is no special case: a = b = 0.
"""

import math

import numpy as np
from numpy.typing import NDArray

from linesvc.domain.findings import Ellipse
from linesvc.vision.compiled import fast_kernel

Outline = NDArray[np.float64]
Numbers = NDArray[np.float64]


def directions(count: int) -> Numbers:
    """Unit vectors (count, 2) at equal steps."""
    angles = (np.arange(count) + 0.5) * math.tau / count
    return np.column_stack([np.cos(angles), np.sin(angles)])


def points_of(outline: Outline, units: Numbers) -> Numbers:
    """The points (n, 2) of an outline for unit vectors (n, 2)."""
    x, y, r, a, b = outline.tolist()
    return np.asarray(units @ np.array([[r + a, b], [b, r - a]]) + (x, y))


def as_outline(ellipse: Ellipse) -> Outline:
    stretch = (ellipse.semi_major_px - ellipse.semi_minor_px) / 2
    turn = 2 * math.radians(ellipse.angle_deg)
    radius = ellipse.semi_major_px - stretch
    return np.array(
        [ellipse.x, ellipse.y, radius, stretch * math.cos(turn), stretch * math.sin(turn)]
    )


def as_ellipse(outline: Outline) -> Ellipse:
    x, y, r, a, b = outline.tolist()
    stretch = math.hypot(a, b)
    return Ellipse(x, y, r + stretch, r - stretch, math.degrees(math.atan2(b, a)) / 2 % 180)


@fast_kernel
def point_on(outline: Outline, ux: float, uy: float) -> tuple[float, float, float, float]:
    """A point of the outline, and the outward unit normal there."""
    x, y, r, a, b = outline[0], outline[1], outline[2], outline[3], outline[4]
    nx, ny = (r - a) * ux - b * uy, (r + a) * uy - b * ux
    scale = 1 / math.sqrt(nx * nx + ny * ny + 1e-12)
    return x + (r + a) * ux + b * uy, y + b * ux + (r - a) * uy, nx * scale, ny * scale


@fast_kernel
def add_equation(
    system: Numbers, row: tuple[float, float, float, float, float], value: float, weight: float
) -> None:
    """Add `row . outline = value` to the normal equations (5, 6) of a least-squares fit."""
    for i in range(5):
        weighted = weight * row[i]
        for j in range(5):
            system[i, j] += weighted * row[j]
        system[i, 5] += weighted * value


@fast_kernel
def solve(system: Numbers) -> None:
    """Leave the solution of the normal equations in their last column."""
    for i in range(5):
        scale = 1 / (system[i, i] + 1e-9)
        for j in range(6):
            system[i, j] *= scale
        for other in range(5):
            if other != i:
                factor = system[other, i]
                for j in range(6):
                    system[other, j] -= factor * system[i, j]


@fast_kernel
def moved(
    outline: Outline,
    units: Numbers,
    offsets: Numbers,
    weights: Numbers,
    tolerance: float,
    shape_hold: float,
) -> Outline:
    """The outline that passes through points lying `offsets` outside this one.

    Points that end up farther off than `tolerance` lose their say. `shape_hold` is the weight,
    in points, with which the outline keeps its stretch.
    """
    step = np.zeros(5)
    system = np.empty((5, 6))
    for leniency in (3.0, 1.5, 1.0):
        system[:] = 0.0
        for i in range(5):
            system[i, i] = 0.02 if i < 3 else 0.02 + shape_hold
        for k in range(len(units)):
            if weights[k] > 0:
                ux, uy = units[k, 0], units[k, 1]
                _, _, nx, ny = point_on(outline, ux, uy)
                row = (nx, ny, nx * ux + ny * uy, nx * ux - ny * uy, nx * uy + ny * ux)
                miss = offsets[k]
                for i in range(5):
                    miss -= row[i] * step[i]
                say = max(1 - (miss / (tolerance * leniency)) ** 2, 0.0) ** 2
                add_equation(system, row, offsets[k], weights[k] * say)
        solve(system)
        for i in range(5):
            step[i] = system[i, 5]
    for i in range(5):
        step[i] += outline[i]
    return step

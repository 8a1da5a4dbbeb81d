"""Lays a stamp's outline on whatever is left of a mark's edge.

An enclosing figure follows every speck and shrinks with every loss. Here only the edge points
that lie on the outline, and face the way it does, have a say. The edges of gaps, specks and
smears have none.
"""

import math
from dataclasses import dataclass

import numpy as np

from linesvc.domain.recipe import Shape
from linesvc.vision.compiled import kernel
from linesvc.vision.marks.arrays import Floats
from linesvc.vision.marks.least_squares import normal_equations, solve
from linesvc.vision.marks.outline import EDGE_COUNTS, RING, Outline, nearest_edge

_GUESSES = 24
_REFINED_GUESSES = 3
_NARROWING = (3.0, 2.0, 1.4, 1.0, 1.0)  # The band around the outline, in final widths.
_SAME_DIRECTION = math.cos(math.radians(25))
_ROUNDED_PX = {Shape.TRIANGLE: 6.0, Shape.SQUARE: 5.0}  # What blur takes off all the corners.
_STRAY_BANDS = 8.0  # So that a small outline cannot disown the pieces around it.
_STRAY_COST = 0.5
_SIZE_COST = 12.0  # In edge lost, for each pixel of radius: which side of a triangle is the cut?
_SIZE_PRIOR_PX = 0.5  # The stamp's size has as much say as this length of edge.


@dataclass(frozen=True)
class Fit:
    """The lengths of ink edge that lie on the outer outline, on the hole's, and just outside."""

    outline: Outline
    outer_px: float
    inner_px: float
    stray_px: float

    @property
    def score(self) -> float:
        return self.outer_px + self.inner_px - _STRAY_COST * self.stray_px

    @property
    def support(self) -> float:
        """The share of the outer outline that the ink's edge follows."""
        perimeter_px = self.outline.perimeter_px
        rounded_px = _ROUNDED_PX.get(self.outline.shape, 0.0)
        return self.outer_px / max(perimeter_px - rounded_px, perimeter_px / 2)


def fit_outline(points: Floats, start: Outline, band_px: float) -> Fit:
    """The best outline of about the size of `start`, wherever it lies among the edge points."""
    edges = EDGE_COUNTS[start.shape]
    pose = _search(points, edges, start.pose(), band_px)
    return Fit(start.with_pose(pose), *_lengths(points, edges, pose, band_px))


@kernel
def _search(points: Floats, edges: int, start: Floats, band: float) -> Floats:
    poses, scores = np.empty((_GUESSES, 4)), np.empty(_GUESSES)
    for guess in range(_GUESSES):
        _guess(points, edges, start, guess * len(points) // _GUESSES, poses[guess])
        outer, inner, stray = _lengths(points, edges, poses[guess], _NARROWING[0] * band)
        scores[guess] = outer + inner - _STRAY_COST * stray
    best, best_score, rows = 0, -math.inf, np.empty((len(points), 6))
    for _ in range(_REFINED_GUESSES):
        top = 0
        for guess in range(_GUESSES):
            if scores[guess] > scores[top]:
                top = guess
        if scores[top] == -math.inf:
            break
        scores[top] = -math.inf
        for widths in _NARROWING:
            _refine(points, edges, start, poses[top], widths * band, rows)
        for guess in range(_GUESSES):  # Those that would end up here too need no turn.
            if (
                math.hypot(poses[guess, 0] - poses[top, 0], poses[guess, 1] - poses[top, 1])
                < 2 * band
            ):
                scores[guess] = -math.inf
        outer, inner, stray = _lengths(points, edges, poses[top], band)
        misfit = _SIZE_COST * abs(poses[top, 2] - start[2])
        if outer + inner - _STRAY_COST * stray - misfit > best_score:
            best, best_score = top, outer + inner - _STRAY_COST * stray - misfit
    pose: Floats = poses[best]
    return pose


@kernel
def _guess(points: Floats, edges: int, start: Floats, first: int, pose: Floats) -> None:
    """Put the outline through one point, and a polygon's next side through another."""
    radius, normal_x, normal_y = start[2], points[first, 2], points[first, 3]
    x, y = points[first, 0] - radius * normal_x, points[first, 1] - radius * normal_y
    pose[2], pose[3] = radius, start[3]
    if edges > RING:
        pose[3] = math.atan2(normal_y, normal_x)
        cos, sin = math.cos(2 * math.pi / edges), math.sin(2 * math.pi / edges)
        for step in range(len(points)):
            other = points[(first + step) * 7919 % len(points)]  # A prime stride shuffles them.
            turn = sin if other[3] * normal_x > other[2] * normal_y else -sin
            next_x, next_y = cos * normal_x - turn * normal_y, cos * normal_y + turn * normal_x
            slide = ((other[0] - x) * next_x + (other[1] - y) * next_y - radius) / turn
            if other[2] * next_x + other[3] * next_y > 0.97 and abs(slide) < 2 * radius:
                x, y = x - slide * normal_y, y + slide * normal_x
                break
    pose[0], pose[1] = x, y


@kernel
def _lengths(points: Floats, edges: int, pose: Floats, band: float) -> tuple[float, float, float]:
    cos, sin = math.cos(pose[3]), math.sin(pose[3])
    outer = inner = stray = 0.0
    for i in range(len(points)):
        x, y = points[i, 0] - pose[0], points[i, 1] - pose[1]
        off, normal_x, normal_y = nearest_edge(edges, x, y, pose[2], pose[3], cos, sin)
        if off > band:
            if off < max(0.6 * pose[2], _STRAY_BANDS * band):
                stray += points[i, 4]
        elif off > -band and normal_x * points[i, 2] + normal_y * points[i, 3] > _SAME_DIRECTION:
            length = points[i, 4] * (1 - (off / band) ** 2)
            if x * normal_x + y * normal_y > 0:
                outer += length
            else:
                inner += length
    return outer, inner, stray


@kernel
def _refine(
    points: Floats, edges: int, start: Floats, pose: Floats, band: float, rows: Floats
) -> None:
    """One Gauss-Newton step with Tukey's weights, in place. `rows` is room to work in."""
    cos, sin = math.cos(pose[3]), math.sin(pose[3])
    count = 0
    for i in range(len(points)):
        x, y = points[i, 0] - pose[0], points[i, 1] - pose[1]
        off, normal_x, normal_y = nearest_edge(edges, x, y, pose[2], pose[3], cos, sin)
        facing = normal_x * points[i, 2] + normal_y * points[i, 3] - _SAME_DIRECTION
        if abs(off) < band and facing > 0:
            on_hole = x * normal_x + y * normal_y < 0
            rows[count, 0], rows[count, 1], rows[count, 2] = normal_x, normal_y, not on_hole
            rows[count, 3] = -1.0 if on_hole else x * normal_y - y * normal_x
            rows[count, 4] = off
            rows[count, 5] = (1 - (off / band) ** 2) ** 2 * facing / (1 - _SAME_DIRECTION)
            count += 1
    system = normal_equations(rows, count)
    for k in range(4):
        system[k, k] += _SIZE_PRIOR_PX
    system[2, 4] += _SIZE_PRIOR_PX * (start[2] - pose[2])
    solve(system)
    for k in range(4):
        pose[k] += system[k, 4]
    pose[2] = min(max(pose[2], 0.7 * start[2]), 1.3 * start[2])
    if edges == RING:
        pose[3] = min(max(pose[3], 0.5 * start[3]), 0.85 * pose[2])

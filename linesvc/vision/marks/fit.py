"""Lays a stamp's outline on whatever is left of a mark's edge: RANSAC, then robust refinement.

An enclosing figure follows every speck and shrinks with every loss. Here only the edge points
that lie on the outline, and face the way it does, have a say. The edges of gaps, specks and
smears have none.
"""

import math
from dataclasses import dataclass

import numpy as np

from linesvc.domain.recipe import Shape
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.ellipse import Doubles
from linesvc.vision.least_squares import least_squares
from linesvc.vision.marks.outline import EDGE_COUNTS, RING, Outline, nearest_edge

_HYPOTHESES = 20
_REFINED = 3
_NARROWING = (3.0, 2.0, 1.3, 1.0)  # The band around the outline, in final widths.
_SAME_DIRECTION = math.cos(math.radians(25))
_ROUNDED_PX = {Shape.TRIANGLE: 6.0, Shape.SQUARE: 5.0}  # What blur takes off all the corners.
_STRAY_BANDS = 8.0  # So that a small outline cannot disown the pieces around it.
_STRAY_COST = 0.5
_SIZE_COST = 12.0  # In edge lost, for each pixel of radius: which side of a triangle is the cut?
_SPENT = -1e9
_OFF_CENTER = 0.9  # In radii. Farther from where it was looked for, an outline is a neighbor's.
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


def fit_outline(points: Doubles, start: Outline, band_px: float) -> Fit:
    """The best outline of about the size of `start`, near it among the edge points."""
    edges = EDGE_COUNTS[start.shape]
    pose = _search(points, edges, start.pose(), band_px)
    return Fit(start.with_pose(pose), *_lengths(points, edges, pose, band_px))


@fast_kernel
def _search(points: Doubles, edges: int, start: Doubles, band: float) -> Doubles:
    poses, scores = np.empty((_HYPOTHESES, 4)), np.empty(_HYPOTHESES)
    for k in range(_HYPOTHESES):
        _hypothesis(points, edges, start, k * len(points) // _HYPOTHESES, poses[k])
        outer, inner, stray = _lengths(points, edges, poses[k], _NARROWING[0] * band)
        apart = math.hypot(poses[k, 0] - start[0], poses[k, 1] - start[1]) / start[2]
        beyond = max(apart - _OFF_CENTER * (1.4 if edges == 3 else 1.0), 0.0)
        scores[k] = outer + inner - _STRAY_COST * stray - 10 * beyond * start[2]
    best, best_score = 0, _SPENT
    for _ in range(_REFINED):
        top = 0
        for k in range(_HYPOTHESES):
            if scores[k] > scores[top]:
                top = k
        if scores[top] == _SPENT:
            break
        scores[top] = _SPENT
        for widths in _NARROWING:
            _refine(points, edges, start, poses[top], widths * band)
        for k in range(_HYPOTHESES):  # Those that would end up here too need no turn.
            if math.hypot(poses[k, 0] - poses[top, 0], poses[k, 1] - poses[top, 1]) < 2 * band:
                scores[k] = _SPENT
        outer, inner, stray = _lengths(points, edges, poses[top], band)
        misfit = _SIZE_COST * abs(poses[top, 2] - start[2])
        if outer + inner - _STRAY_COST * stray - misfit > best_score:
            best, best_score = top, outer + inner - _STRAY_COST * stray - misfit
    pose: Doubles = poses[best]
    return pose


@fast_kernel
def _hypothesis(points: Doubles, edges: int, start: Doubles, first: int, pose: Doubles) -> None:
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


@fast_kernel
def _lengths(points: Doubles, edges: int, pose: Doubles, band: float) -> tuple[float, float, float]:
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


@fast_kernel
def _refine(points: Doubles, edges: int, start: Doubles, pose: Doubles, band: float) -> None:
    """One Gauss-Newton step with Tukey's weights, in place."""
    cos, sin, count = math.cos(pose[3]), math.sin(pose[3]), len(points)
    rows, offsets, weights = np.zeros((count + 1, 4)), np.zeros(count + 1), np.zeros(count + 1)
    for i in range(count):
        x, y = points[i, 0] - pose[0], points[i, 1] - pose[1]
        off, normal_x, normal_y = nearest_edge(edges, x, y, pose[2], pose[3], cos, sin)
        facing = normal_x * points[i, 2] + normal_y * points[i, 3] - _SAME_DIRECTION
        if abs(off) < band and facing > 0:
            on_hole = x * normal_x + y * normal_y < 0
            rows[i, 0], rows[i, 1], rows[i, 2] = normal_x, normal_y, not on_hole
            rows[i, 3], offsets[i] = -1.0 if on_hole else x * normal_y - y * normal_x, off
            weights[i] = (1 - (off / band) ** 2) ** 2 * facing / (1 - _SAME_DIRECTION)
    rows[count, 2], offsets[count], weights[count] = 1.0, start[2] - pose[2], _SIZE_PRIOR_PX
    step = least_squares(rows, offsets, weights, np.full(4, _SIZE_PRIOR_PX))
    for k in range(4):
        pose[k] += step[k]
    pose[2] = min(max(pose[2], 0.7 * start[2]), 1.3 * start[2])
    if edges == RING:
        pose[3] = min(max(pose[3], 0.5 * start[3]), 0.85 * pose[2])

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

_HYPOTHESES, _REFINED = 14, 3
_NARROWING = (3.0, 2.0, 1.3, 1.0)  # The band around the outline, in final widths.
_SAME_DIRECTION = math.cos(math.radians(25))
_ROUNDED_PX = {Shape.TRIANGLE: 6.0, Shape.SQUARE: 5.0}  # What blur takes off all the corners.
_OUTWARD = 0.55  # In radii. A nearer edge is a gap's.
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
    def support(self) -> float:
        """The share of the outer outline that the ink's edge follows."""
        perimeter_px = self.outline.perimeter_px
        rounded_px = _ROUNDED_PX.get(self.outline.shape, 0.0)
        return self.outer_px / max(perimeter_px - rounded_px, perimeter_px / 2)


def fit_outline(points: Doubles, start: Outline, band_px: float) -> Fit:
    """The best outline of about the size of `start`, near it among the edge points."""
    pose, *lengths = _search(points, EDGE_COUNTS[start.shape], start.pose(), band_px)
    return Fit(start.with_pose(pose), *lengths)


@fast_kernel
def _search(
    points: Doubles, edges: int, start: Doubles, band: float
) -> tuple[Doubles, float, float, float]:
    poses = _hypotheses(points, edges, start)
    scores = np.empty(len(poses))
    for k, pose in enumerate(poses):
        outer, inner, stray = _lengths(points, edges, pose, _NARROWING[0] * band)
        apart = math.hypot(pose[0] - start[0], pose[1] - start[1])
        beyond = max(apart - _OFF_CENTER * start[2] * (1.4 if edges == 3 else 1.0), 0.0)
        scores[k] = outer + inner - _STRAY_COST * stray - 10 * beyond
    best, best_score = (start, 0.0, 0.0, 0.0), _SPENT
    for _ in range(min(_REFINED, len(poses))):
        top = scores.argmax()
        if scores[top] == _SPENT:
            break
        pose, scores[top] = poses[top], _SPENT
        for widths in _NARROWING:
            _refine(points, edges, start, pose, widths * band)
        for k in range(len(poses)):  # Those that would end up here too need no turn.
            if math.hypot(poses[k, 0] - pose[0], poses[k, 1] - pose[1]) < 2 * band:
                scores[k] = _SPENT
        outer, inner, stray = _lengths(points, edges, pose, band)
        score = outer + inner - _STRAY_COST * stray - _SIZE_COST * abs(pose[2] - start[2])
        if score > best_score:
            best, best_score = (pose, outer, inner, stray), score
    return best


@fast_kernel
def _hypotheses(points: Doubles, edges: int, start: Doubles) -> Doubles:
    """Poses through a point that faces outward. A polygon's next side goes through another."""
    xs, ys, normal_xs, normal_ys, radius = points[0], points[1], points[2], points[3], start[2]
    outward, count = np.empty(len(xs), np.intp), 0
    for i in range(len(xs)):
        outward[count] = i
        reach = (xs[i] - start[0]) * normal_xs[i] + (ys[i] - start[1]) * normal_ys[i]
        count += reach > _OUTWARD * radius
    poses = np.empty((min(_HYPOTHESES, count), 4))
    cos, sin = math.cos(math.tau / edges), math.sin(math.tau / edges)
    for k, pose in enumerate(poses):
        first = outward[k * count // len(poses)]
        normal_x, normal_y = normal_xs[first], normal_ys[first]
        x, y, slide = xs[first] - radius * normal_x, ys[first] - radius * normal_y, 0.0
        for step in range(count if edges > RING else 0):
            i = outward[(k + step) * 7919 % count]  # A prime stride shuffles them.
            turn = sin if normal_ys[i] * normal_x > normal_xs[i] * normal_y else -sin
            next_x, next_y = cos * normal_x - turn * normal_y, cos * normal_y + turn * normal_x
            if normal_xs[i] * next_x + normal_ys[i] * next_y > 0.97:
                slide = ((xs[i] - x) * next_x + (ys[i] - y) * next_y - radius) / turn
                break
        pose[0], pose[1], pose[2] = x - slide * normal_y, y + slide * normal_x, radius
        pose[3] = math.atan2(normal_y, normal_x) if edges > RING else start[3]
    return poses


@fast_kernel
def _lengths(points: Doubles, edges: int, pose: Doubles, band: float) -> tuple[float, float, float]:
    cos, sin, radius, hole = math.cos(pose[3]), math.sin(pose[3]), pose[2], pose[3]
    outer = inner = stray = 0.0
    reach = max(0.6 * radius, _STRAY_BANDS * band)
    for i in range(points.shape[1]):
        x, y = points[0, i] - pose[0], points[1, i] - pose[1]
        off, normal_x, normal_y = nearest_edge(edges, x, y, radius, hole, cos, sin)
        facing = normal_x * points[2, i] + normal_y * points[3, i] > _SAME_DIRECTION
        length = facing * points[4, i] * max(1 - (off / band) ** 2, 0.0)
        on_hole = x * normal_x + y * normal_y < 0
        outer, inner = outer + length * (1 - on_hole), inner + length * on_hole
        stray += points[4, i] * ((off > band) & (off < reach))
    return outer, inner, stray


@fast_kernel
def _refine(points: Doubles, edges: int, start: Doubles, pose: Doubles, band: float) -> None:
    """One Gauss-Newton step with Tukey's weights, in place."""
    cos, sin, count = math.cos(pose[3]), math.sin(pose[3]), points.shape[1]
    rows, offsets, weights = np.zeros((count + 1, 4)), np.zeros(count + 1), np.zeros(count + 1)
    for i in range(count):
        x, y = points[0, i] - pose[0], points[1, i] - pose[1]
        off, normal_x, normal_y = nearest_edge(edges, x, y, pose[2], pose[3], cos, sin)
        facing = normal_x * points[2, i] + normal_y * points[3, i] - _SAME_DIRECTION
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

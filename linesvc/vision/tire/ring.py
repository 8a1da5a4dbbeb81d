"""Picks, among the thumbnail's ellipses, the two between which a sidewall lies."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from linesvc.vision.tire.edges import in_view, settle, sureness
from linesvc.vision.tire.guesses import (
    BORE_RATIOS,
    around,
    edge_points,
    is_plausible,
    through_points,
)
from linesvc.vision.tire.outline import Numbers, Outline, directions, point_on
from linesvc.vision.tire.thumbnail import Plane, Thumbnail

_ROUNDS, _BROAD_FROM_ROUND = 4, 3
_SEEDS, _FAMILIES, _PARTNERS = 6, 2, 4
_LEAST_SUPPORT = 0.2
_FREE_SHAPE, _HELD_SHAPE = 0.0, 12.0
_SPOKES = directions(32)
_SAMPLES_ACROSS = 8


@dataclass(frozen=True)
class Ring:
    outer: Outline
    bore: Outline
    score: float


def find_ring(thumbnail: Thumbnail) -> Ring | None:
    """The most convincing ring, in the thumbnail's pixels. A doubtful one prolongs the search."""
    slope = thumbnail.slope
    points, counts = edge_points(slope)
    outlines: list[Outline] = []
    supports: list[float] = []
    explored: set[int] = set()
    sharp_outlines = 0

    def try_best(guesses: tuple[Numbers, Numbers], count: int, shape_hold: float) -> None:
        known = np.array(outlines[sharp_outlines:]).reshape(-1, 5)
        for index in _best_distinct(*guesses, known, count):
            outline, support = settle(slope, guesses[0][index], shape_hold)
            if support > _LEAST_SUPPORT and is_plausible(slope, outline):
                outlines.append(outline)
                supports.append(support)

    best = None
    for attempt in range(_ROUNDS):
        effort = 3 if attempt else 1
        if attempt == _BROAD_FROM_ROUND:
            slope = thumbnail.broad_slope()
            points, counts = edge_points(slope)
            explored.clear()
            sharp_outlines = len(outlines)
        try_best(through_points(slope, points, counts, attempt), effort * _SEEDS, _FREE_SHAPE)
        ranked = sorted(range(len(outlines)), key=supports.__getitem__, reverse=True)
        for index in [index for index in ranked if index not in explored][: effort * _FAMILIES]:
            explored.add(index)
            try_best(around(slope, outlines[index]), _PARTNERS, _HELD_SHAPE)
        if len(outlines) > 1:
            outer, bore, score = _best_pair(
                thumbnail.level, thumbnail.slope, np.array(outlines), np.array(supports)
            )
            best = Ring(outlines[outer], outlines[bore], score)
            if score > _conclusive_score(best) - 0.1 * attempt:
                break
    return best if best and best.score > _least_score(best, thumbnail) else None


def _conclusive_score(ring: Ring) -> float:
    """A slanted tire, showing its tread and lower bead, has several rings that are nearly right."""
    flaw = max(math.hypot(*ring.bore[3:]), math.hypot(*ring.outer[:2] - ring.bore[:2]) / 5)
    return 0.95 if flaw < 0.01 * ring.bore[2] else 1.45


def _least_score(ring: Ring, thumbnail: Thumbnail) -> float:
    """Small rings arise by chance, and from a letter O."""
    return 0.5 + 3 * max(0.26 - float(ring.outer[2]) / min(thumbnail.level.shape[:2]), 0.0)


@njit(cache=True, fastmath=True, error_model="numpy")
def _best_distinct(
    guesses: Numbers, supports: Numbers, known: Numbers, count: int
) -> NDArray[np.int64]:
    """The indices of the best guesses that differ from each other and from the known outlines."""
    chosen = np.empty(count, np.int64)
    for i in range(len(guesses)):
        for j in range(len(known)):
            if _distance(guesses[i], known[j]) < 2.0:
                supports[i] = 0.0
    for taken in range(count):
        best, best_support = -1, 0.6 * _LEAST_SUPPORT
        for i in range(len(guesses)):
            if supports[i] > best_support:
                best, best_support = i, supports[i]
        if best < 0:
            return chosen[:taken]
        chosen[taken] = best
        for i in range(len(guesses)):
            if _distance(guesses[i], guesses[best]) < 2.5:
                supports[i] = 0.0
    return chosen


@njit(cache=True, fastmath=True, error_model="numpy")
def _distance(one: Outline, other: Outline) -> float:
    """About the farthest that two outlines get apart."""
    shift = math.sqrt((one[0] - other[0]) ** 2 + (one[1] - other[1]) ** 2)
    stretch = math.sqrt((one[3] - other[3]) ** 2 + (one[4] - other[4]) ** 2)
    return max(shift, stretch) + abs(one[2] - other[2])


@njit(cache=True, fastmath=True, error_model="numpy")
def _best_pair(
    level: Plane, slope: Plane, outlines: Numbers, supports: Numbers
) -> tuple[int, int, float]:
    best_outer, best_bore, best = 0, 0, -1.0
    height, width = level.shape
    for i in range(len(outlines)):
        outer = outlines[i]
        # Of two tires, the one that the beam placed under the camera is meant.
        off_center = math.hypot(outer[0] / width - 0.5, outer[1] / height - 0.5)
        for j in range(len(outlines)):
            bore = outlines[j]
            ratio = bore[2] / outer[2]
            if BORE_RATIOS[0] < ratio < BORE_RATIOS[1]:
                score = supports[i] + supports[j] - _mismatch(outer, bore) - 0.3 * off_center
                # A rib is as round as the bead, so the wider ring wins, up to a tire's proportions.
                score -= max(ratio - 0.62, 0.0) + 4 * max(ratio - 0.8, 0.5 - ratio, 0.0)
                score += 0.08
                if score > best:
                    score -= _impurity(level, slope, outer, bore)
                    if score > best:
                        best_outer, best_bore, best = i, j, score
    return best_outer, best_bore, best


@njit(cache=True, fastmath=True, error_model="numpy")
def _mismatch(outer: Outline, bore: Outline) -> float:
    """The penalty for not looking like two concentric circles in one plane."""
    shift = math.hypot(outer[0] - bore[0], outer[1] - bore[1]) / outer[2]
    a, b = outer[3] / outer[2], outer[4] / outer[2]
    unlike = math.hypot(a - bore[3] / bore[2], b - bore[4] / bore[2])
    allowed = 0.08 + 0.4 * math.sqrt(math.hypot(a, b))
    too_slanted = max(math.hypot(a, b) - 0.08, 0.0)
    return (shift / allowed) ** 2 + (unlike / 0.05) ** 2 + 2 * too_slanted


@njit(cache=True, fastmath=True, error_model="numpy")
def _impurity(level: Plane, slope: Plane, outer: Outline, bore: Outline) -> float:
    """The penalty for what lies between the outlines and is no sidewall: ground, tread, spokes."""
    levels = np.empty(len(_SPOKES) * _SAMPLES_ACROSS)
    seen, crossing, typical = 0, 0.0, 0.0
    for k in range(len(_SPOKES)):
        x0, y0, _, _ = point_on(bore, _SPOKES[k, 0], _SPOKES[k, 1])
        x1, y1, nx, ny = point_on(outer, _SPOKES[k, 0], _SPOKES[k, 1])
        for step in range(_SAMPLES_ACROSS):
            across = (step + 0.7) / (_SAMPLES_ACROSS + 0.4)
            x, y = x0 + across * (x1 - x0), y0 + across * (y1 - y0)
            if in_view(slope, x, y, 0.0):
                row, column = int(y + 0.5), int(x + 0.5)
                crossing += sureness(abs(slope[row, column, 0] * ny - slope[row, column, 1] * nx))
                levels[seen] = level[row, column]
                typical += levels[seen]
                seen += 1
    if seen < 0.3 * len(levels):
        return np.inf
    typical /= seen
    foreign = 0.0
    for i in range(seen):
        foreign += min(max(abs(levels[i] - typical) - 0.3, 0.0) / 0.6, 1.0)
    return (2.0 * foreign + 1.0 * crossing) / seen

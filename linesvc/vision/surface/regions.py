"""Turns the candidates that the judge condemned into defects with a size and a place."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.findings import Tire
from linesvc.domain.surface import DefectKind, Region
from linesvc.vision.surface.candidates import BRIGHT, LINES, Cue, Cues, centers_of
from linesvc.vision.surface.judge import Description
from linesvc.vision.surface.shading import PLAIN, middle
from linesvc.vision.surface.svm import Floats
from linesvc.vision.surface.tracing import CUE_PX
from linesvc.vision.surface.unwrap import Grid

_Value = TypeVar("_Value", bound=np.generic)

_TEXTURES = (DefectKind.CRACK_FIELD, DefectKind.STRANGE_RELIEF)
_MARGIN_MM = 4.0
_APART_MM = 24.0  # The traced pieces of one long crack may leave such a gap.
_REACH_PX = 160
_SHARE_OF_PEAK = 0.45
_FAINTEST_STEPS = 6
_FAINTEST_ROUGHNESS = 0.3


@dataclass(frozen=True, eq=False)
class Trace:
    """Points (n, 2) on a defect, as x and y in the tire's strip."""

    points: Floats
    score: float
    kind: DefectKind = DefectKind.CRACK
    vague: bool = False


def extent(cues: Cues, description: Description, index: int) -> Floats:
    """Points of the residual on whatever gave a candidate its cue."""
    cue, row, column = description.candidates[index].tolist()
    if cue in LINES:
        return description.lines[index, :, None].view(np.float32)
    if cue == Cue.ROUGHNESS:
        excess = cues.maps[cue] - np.float32(middle(cues.maps[cue]))
        near = _around(excess, column, _REACH_PX // CUE_PX // 2)
        squares = _grown(near, row, column, _FAINTEST_ROUGHNESS)
        return np.asarray((squares + 0.5) * CUE_PX, np.float32)
    (center,) = centers_of(description.candidates[[index]])
    row, column = int(center.imag), int(center.real)
    picture = _around(cues.residual.pixels, column, _REACH_PX)
    depth = np.float32(PLAIN) - cv2.blur(~picture if cue in BRIGHT else picture, (5, 5))
    return _grown(depth, row, column, _FAINTEST_STEPS)


def regions_of(
    traces: Sequence[Trace], grid: Grid, picture_shape: tuple[int, ...]
) -> tuple[Region, ...]:
    """One for each cluster of traces that lie close together, the worst first."""
    margin_px, apart_px = _MARGIN_MM / grid.tire.mm_per_px, _APART_MM / grid.tire.mm_per_px
    clusters: list[list[Trace]] = []
    for trace in traces:
        cluster = [replace(trace, points=grid.to_picture(trace.points).astype(np.float32))]
        for touching in [each for each in clusters if _gap_px(each, cluster) < apart_px]:
            clusters.remove(touching)
            cluster += touching
        clusters.append(cluster)
    regions = (_region(cluster, grid.tire, margin_px, picture_shape) for cluster in clusters)
    return tuple(sorted(regions, key=lambda region: -region.score))


def _points(traces: Sequence[Trace]) -> Floats:
    return np.concatenate([trace.points for trace in traces])


def _gap_px(first: Sequence[Trace], second: Sequence[Trace]) -> float:
    one, two = _points(first), _points(second)
    return float(np.max([one.min(axis=0) - two.max(axis=0), two.min(axis=0) - one.max(axis=0)]))


def _region(
    traces: Sequence[Trace], tire: Tire, margin_px: float, picture_shape: tuple[int, ...]
) -> Region:
    # Any defect makes its surroundings rough, so roughness alone says least of what it is.
    sharp = [trace for trace in traces if not trace.vague] or traces
    votes = {kind: sum(10**t.score for t in sharp if t.kind is kind) for kind in DefectKind}
    kind = max(votes, key=votes.__getitem__)
    if kind is DefectKind.HOLE:  # Its best candidates see it whole; weak ones spill along ribs.
        best = max(trace.score for trace in sharp)
        sharp = [trace for trace in sharp if trace.score > best - 1]
    points = _points(traces if kind in _TEXTURES else sharp)
    corners = [points.min(axis=0) - margin_px, points.max(axis=0) + margin_px]
    (left, top), (right, bottom) = np.clip(corners, 0, picture_shape[1::-1]).astype(int).tolist()
    (x, y), radius_px = cv2.minEnclosingCircle(points)
    return Region(
        x=left,
        y=top,
        width=right - left,
        height=bottom - top,
        score=max(trace.score for trace in traces),
        kind=kind,
        size_mm=round((2 * radius_px + 1) * tire.mm_per_px, 1),
        bearing_deg=round(math.degrees(math.atan2(y - tire.outer.y, x - tire.outer.x)) % 360, 1),
    )


def _around(strip: NDArray[_Value], column: int, reach: int) -> NDArray[_Value]:
    columns = np.arange(column - reach, column + reach + 1) % strip.shape[1]
    runs = np.split(columns, np.flatnonzero(columns[1:] == 0) + 1)  # Far faster than `take`.
    return np.hstack([strip[:, run[0] : run[-1] + 1] for run in runs])


def _grown(window: Floats, row: int, column: int, faintest: float) -> Floats:
    """The x and y around the part that is connected to a place, and about as high.

    The `window` is centered on the place's column.
    """
    reach = window.shape[1] // 2
    play = reach // 20
    near = np.s_[max(row - play, 0) : row + play + 1, reach - play : reach + play + 1]
    high = (window >= max(_SHARE_OF_PEAK * window[near].max(), faintest)).view(np.uint8)
    high[near] = 1
    cv2.floodFill(high, None, (reach, row), 2, flags=8)
    (outline,), _ = cv2.findContours(high >> 1, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hull = cv2.convexHull(outline)
    return np.asarray(hull[:, 0] + (column - reach, 0), np.float32)

"""Turns the candidates that were condemned into defects with a kind, a size and a place."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from linesvc.domain.findings import OtherInk, Tire
from linesvc.domain.surface import DefectKind, Region
from linesvc.vision.arrays import Doubles, Floats, Mask, median
from linesvc.vision.strip import STRIP_MM_PER_PX, Grid
from linesvc.vision.surface.mold import Mold
from linesvc.vision.surface.places import place_of

_CELL_PX = 2
_CELL_MM = _CELL_PX * STRIP_MM_PER_PX
_MARGIN_MM = 4.0
_SHARES_OF_PEAK = (0.4, 0.15)  # By layer. A dome runs out gently.
_FAINTEST_STEPS = 5.0
_FAINT_SHARE = 0.5  # Of the peak, for what is hardly bolder than that.
_OWN_SIDE_LEAD = 0.25  # A candidate's own side, dark or bright, is the likelier.
_JOINED = np.ones((5, 5), np.uint8)  # The pieces of one defect may leave such a gap.
MOST_REGIONS = 8
_REACH_CELLS = 8  # As far as a patch of the finest band reaches.
_SURROUND_CELLS = 38
_LINE_ASPECT = 5  # Length over mean width.
_FIELD_PIECES = 5
_FIELD_MM = 14.0
_BOLD_STEPS = 20  # What is fainter is a change of shape, and not of matter.


class Suspect(NamedTuple):
    """A candidate, at a row and column of the strip. `side` is -1 if dark, and 1 if bright.

    `layer` is 0 if it is in the brightness, and 1 if in the shape, where bright is high.
    """

    score: float
    band: int
    row: int
    column: int
    side: int
    layer: int = 0


def regions_of(
    suspects: Iterable[Suspect],
    residuals: Sequence[Floats],
    grid: Grid,
    mold: Mold | None,
    picture_shape: tuple[int, ...],
) -> Iterator[Region]:
    """One for each piece of a residual that holds a suspect, the worst first."""
    layers = [np.asarray(cv2.pyrDown(each), np.float32) for each in residuals]
    taken: Mask = np.zeros(layers[0].shape, np.bool_)
    count = 0
    for suspect in sorted(suspects, reverse=True):
        cells = layers[suspect.layer]
        row = min(suspect.row // _CELL_PX, len(cells) - 1)
        column = min(suspect.column // _CELL_PX, cells.shape[1] - 1)
        if count == MOST_REGIONS or taken[row, column]:
            continue
        shift = cells.shape[1] // 2 - column  # Turned so that the suspect is far from the seam.
        area, peak_steps = _grown(np.roll(cells, shift, axis=1), row, suspect)
        back = np.roll(area, -shift, axis=1)
        if (back & taken).any():
            continue
        taken |= cv2.dilate(back.view(np.uint8), _JOINED, iterations=4) > 0
        points = grid.to_picture((np.argwhere(back)[:, ::-1] + 0.25) * _CELL_PX)
        size_mm = 2 * cv2.minEnclosingCircle(points.astype(np.float32))[1] * grid.tire.mm_per_px
        kind = _kind(area, size_mm, peak_steps, in_shape=suspect.layer > 0)
        size_mm += _CELL_MM / 2
        region = _region(points, suspect.score, kind, size_mm, grid.tire, picture_shape)
        yield replace(region, place=place_of(back.nonzero(), back.shape, mold))
        count += 1


def region_of_ink(
    ink: OtherInk, score: float, tire: Tire, picture_shape: tuple[int, ...]
) -> Region:
    corners = np.array([ink.x, ink.y]) + np.array([[-0.5], [0.5]]) * ink.size_mm / tire.mm_per_px
    return _region(corners, score, DefectKind.STRANGE_INK, ink.size_mm, tire, picture_shape)


def _grown(cells: Floats, row: int, suspect: Suspect) -> tuple[Mask, float]:
    """What hangs together with the boldest cell near a row's middle, and that cell's steps."""
    reach, share = _REACH_CELLS << suspect.band, _SHARES_OF_PEAK[suspect.layer]
    top, left = max(row - reach, 0), max(cells.shape[1] // 2 - reach, 0)
    around = cells[:, max(left - _SURROUND_CELLS, 0) : left + 2 * reach + _SURROUND_CELLS]
    cells = cells - np.float32(median(around[::2, ::2]))
    near = cells[top : row + reach, left : left + 2 * reach]
    low, high, _, _ = cv2.minMaxLoc(cv2.blur(near, (3, 3)))  # A speck of dust has no say.
    side = 1 if high + low > -_OWN_SIDE_LEAD * suspect.side * (high - low) else -1
    depth = side * cells
    _, peak, _, (x, y) = cv2.minMaxLoc(side * near)
    deep = depth >= min(max(share * peak, _FAINTEST_STEPS), _FAINT_SHARE * peak)
    joined = cv2.dilate(deep.view(np.uint8), _JOINED)
    cv2.floodFill(joined, None, (left + x, top + y), 2)
    return deep & (joined == 2), side * peak


def _kind(area: Mask, size_mm: float, peak_steps: float, in_shape: bool) -> DefectKind:
    left, top, width, height = cv2.boundingRect(area.view(np.uint8))
    box = np.ascontiguousarray(area[top : top + height, left : left + width]).view(np.uint8)
    is_line = size_mm**2 > _LINE_ASPECT * box.sum() * _CELL_MM**2
    if (
        peak_steps < 0
        and cv2.connectedComponents(box)[0] > _FIELD_PIECES
        and min(width, height) * _CELL_MM > _FIELD_MM
    ):
        return DefectKind.CRACK_FIELD
    if peak_steps < 0 and is_line:
        return DefectKind.CRACK
    if in_shape:
        return DefectKind.BLISTER
    if abs(peak_steps) < _BOLD_STEPS:
        return DefectKind.STRANGE_RELIEF
    if top == 0 or top + height == len(area):
        return DefectKind.MISSING_RUBBER
    return DefectKind.HOLE if peak_steps < 0 else DefectKind.FOREIGN_MATTER


def _region(
    points: Doubles,
    score: float,
    kind: DefectKind,
    size_mm: float,
    tire: Tire,
    picture_shape: tuple[int, ...],
) -> Region:
    margin_px = _MARGIN_MM / tire.mm_per_px
    corners = [points.min(axis=0) - margin_px, points.max(axis=0) + margin_px]
    (left, top), (right, bottom) = np.clip(corners, 0, picture_shape[1::-1]).astype(int).tolist()
    x, y = points.mean(axis=0).tolist()
    bearing_deg = math.degrees(math.atan2(y - tire.outer.y, x - tire.outer.x)) % 360
    return Region(
        left, top, right - left, bottom - top, score, kind, round(size_mm, 1), round(bearing_deg, 1)
    )

"""Recognizes barcode labels: small rectangles of paper, with print inside a clear margin."""

from collections.abc import Sequence

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.surface.shading import middle
from linesvc.vision.surface.svm import Floats
from linesvc.vision.surface.unwrap import STRIP_MM_PER_PX, Grid

SHORT_SIDE_MM, LONG_SIDE_MM, MAX_AREA_MM2 = (5, 40), (12, 100), 2600

_WHITE = 230
_STRIDE = 3
_INK_BELOW, _RUBBER_BELOW = 0.65, 0.72  # Of the paper's brightness.
# Gaps up to the first width are closed, and strokes under the second are cut off. One pair bridges
# a code's widest bar, and the others part a label from the glare or paint beside it.
_SEPARATIONS = ((7, 9), (1, 15), (1, 21))
_LEAST_FILL = 0.8
_MARGIN_MM, _SURROUND_MM = 0.4, 2.5
_LEAST_CLEAR_MARGIN = 0.88  # A white "100" has up to 0.85.
_PRINTED = (0.04, 0.75)
_LEAST_BARS, _FEWEST_PX = 4, 6


def find_labels(rgb: Pixels, gray: Pixels, grid: Grid, rubber: int) -> list[Floats]:
    """The outline of each label in the unwrapped sidewall `gray`, as points (n, 2) in it."""
    overlap_px = round(LONG_SIDE_MM[1] / STRIP_MM_PER_PX)
    around: Pixels = np.asarray(
        cv2.copyMakeBorder(gray, 0, 0, overlap_px, overlap_px, cv2.BORDER_WRAP)
    )
    coarse = cv2.resize(
        around, None, fx=1 / _STRIDE, fy=1 / _STRIDE, interpolation=cv2.INTER_NEAREST
    )
    bright = cv2.threshold(coarse, (rubber * _WHITE) ** 0.5, 1, cv2.THRESH_BINARY)[1]
    blobs = _contours(cv2.dilate(bright, np.ones((3, 3), np.uint8)))
    boxes = [[_STRIDE * side for side in cv2.boundingRect(each)] for each in blobs]
    for gaps_px, strokes_px in _SEPARATIONS:
        outlines = (
            outline + np.array([left - overlap_px, top], np.float32)
            for left, top, width, height in boxes
            if -_STRIDE <= left + width // 2 - overlap_px < grid.columns + _STRIDE
            for outline in _sheets(
                around[top : top + height, left : left + width], gaps_px, strokes_px
            )
        )
        if labels := [each for each in outlines if _is_label(rgb, grid, each)]:
            return labels
    return []


def _sheets(gray: Pixels, gaps_px: int, strokes_px: int) -> list[Floats]:
    """The outlines of what is nearly as bright as the brightest here, and solid but for print."""
    if (
        max(gray.shape) * STRIP_MM_PER_PX < LONG_SIDE_MM[0]
        or min(gray.shape) <= strokes_px + _STRIDE
    ):
        return []
    gaps, strokes = (np.ones((side, side), np.uint8) for side in (gaps_px, strokes_px))
    pale = cv2.threshold(gray, _INK_BELOW * _paper_level(gray), 1, cv2.THRESH_BINARY)[1]
    paper = cv2.copyMakeBorder(pale, gaps_px, gaps_px, gaps_px, gaps_px, cv2.BORDER_CONSTANT)
    filled = cv2.morphologyEx(paper, cv2.MORPH_CLOSE, gaps, borderValue=0)
    cv2.drawContours(filled, _contours(filled), -1, 1, cv2.FILLED)
    solid = cv2.morphologyEx(filled, cv2.MORPH_OPEN, strokes)
    return [np.asarray(each[:, 0] - gaps_px, np.float32) for each in _contours(solid)]


def _paper_level(gray: cv2.typing.MatLike) -> float:
    """What the brightest twentieth exceeds."""
    darker = cv2.calcHist([gray], [0], None, [256], [0, 256]).cumsum()
    return float(np.searchsorted(darker, 0.95 * gray.size))


def _contours(mask: cv2.typing.MatLike) -> Sequence[cv2.typing.MatLike]:
    return cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]


def _is_label(rgb: Pixels, grid: Grid, outline: Floats) -> bool:
    outline_px, mm_per_px = grid.to_picture(outline).astype(np.float32), grid.tire.mm_per_px
    center, sides_px, angle_deg = cv2.minAreaRect(outline_px)
    short_mm, long_mm = (side * mm_per_px for side in sorted(sides_px))
    if not (
        SHORT_SIDE_MM[0] <= short_mm <= SHORT_SIDE_MM[1]
        and LONG_SIDE_MM[0] <= long_mm <= min(LONG_SIDE_MM[1], MAX_AREA_MM2 / short_mm)
        and min(sides_px) >= _FEWEST_PX
        and cv2.contourArea(outline_px) >= _LEAST_FILL * sides_px[0] * sides_px[1]
    ):
        return False
    upright = np.asarray(cv2.getRotationMatrix2D(center, angle_deg, 1), np.float64)
    ring = max(round(_SURROUND_MM / mm_per_px), 1)
    size = [round(side) + 2 * ring for side in sides_px]
    upright[:, 2] += np.subtract(size, 1) / 2 - center
    whole = cv2.cvtColor(cv2.warpAffine(rgb, upright, size), cv2.COLOR_RGB2GRAY)
    face = whole[ring:-ring, ring:-ring]
    paper = _paper_level(face)
    surround = np.concatenate([whole[0], whole[-1], whole[:, 0], whole[:, -1]])
    if not middle(surround) < _RUBBER_BELOW * paper:  # Else it is lettering on pale rubber.
        return False
    printed = face < _INK_BELOW * paper
    inset = max(round(_MARGIN_MM / mm_per_px), 1)
    inside = printed[2 * inset : -2 * inset, 2 * inset : -2 * inset]
    sides = (each[: 2 * inset + 1] for each in (printed, printed[::-1], printed.T, printed.T[::-1]))
    margin = np.concatenate([side[side.mean(axis=1).argmin()] for side in sides])
    bars = max(np.diff(inside, axis=axis).sum(axis=axis).max() for axis in (0, 1)) / 2
    return bool(
        1 - margin.mean() >= _LEAST_CLEAR_MARGIN
        and _PRINTED[0] <= inside.mean() <= _PRINTED[1]
        and bars >= _LEAST_BARS
    )

"""Recognizes barcode labels: small rectangles of paper, with print inside a clear margin."""

from collections.abc import Sequence

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Floats, median
from linesvc.vision.marks.ink import may_be_sheen

_SHORT_SIDES_MM = (5, 40)
_LONG_SIDES_MM = (12, 100)
_MAX_AREA_MM2 = 2600
_INK_BELOW = 0.65  # This and the next are shares of the paper's brightness.
_BAR_CONTRAST = 0.25
_FINEST_BAR_MM = 0.5  # Coarser pixels show fewer bars, and fainter ones.
# Gaps up to the first width are closed, and strokes under the second are cut off. One pair bridges
# a code's widest bar, and the others part a label from the glare or paint beside it.
_SEPARATIONS_MM = ((3.5, 4.5), (0.5, 7.5), (0.5, 10.5))
_WIDEST_BAR_MM = 6.0
_DEEPEST_SHADE = 0.5
_LEAST_FILL = 0.75
_MARGIN_MM = 0.4
_SURROUND_MM = 2.5
_LEAST_CLEAR_MARGIN = 0.88  # A white "100" has up to 0.85.
_PRINTED_SHARES = (0.04, 0.75)
_LEAST_BARS = 4
_FEWEST_PX = 6


def find_labels(rgb: Pixels, around: Floats, mm_per_px: float) -> list[Floats]:
    """The corners (4, 2) of each label among the white ink that the points `around` enclose."""
    left, top, width, height = cv2.boundingRect(around.clip(0, None))
    piece = rgb[top : top + height, left : left + width]
    if not piece.size or max(piece.shape[:2]) * mm_per_px < _LONG_SIDES_MM[0]:
        return []
    gray = cv2.cvtColor(piece, cv2.COLOR_RGB2GRAY)
    # The first level keeps paper that relief shades, and the second parts it from glare.
    shaded, clear = cv2.threshold(gray, 0, 1, cv2.THRESH_OTSU)[0], _INK_BELOW * _paper_level(gray)
    for level, sides_mm in ((shaded, _SEPARATIONS_MM[0]), *((clear, n) for n in _SEPARATIONS_MM)):
        pale = cv2.threshold(gray, level, 1, cv2.THRESH_BINARY)[1]
        gaps, strokes = (np.ones((int(mm / mm_per_px) | 1,) * 2, np.uint8) for mm in sides_mm)
        paper = cv2.copyMakeBorder(pale, *(len(gaps),) * 4, cv2.BORDER_CONSTANT)
        filled = cv2.morphologyEx(paper, cv2.MORPH_CLOSE, gaps, borderValue=0)
        cv2.drawContours(filled, _contours(filled), -1, 1, cv2.FILLED)
        sheets = _contours(cv2.morphologyEx(filled, cv2.MORPH_OPEN, strokes))
        outlines = [np.asarray(each[:, 0] - len(gaps) + (left, top), np.float32) for each in sheets]
        if labels := [each for each in outlines if _is_label(rgb, each, mm_per_px)]:
            return [np.asarray(cv2.boxPoints(cv2.minAreaRect(each)), np.float32) for each in labels]
    return []


def _paper_level(gray: cv2.typing.MatLike) -> float:
    """What the brightest twentieth exceeds."""
    darker = cv2.calcHist([gray], [0], None, [256], [0, 256]).cumsum()
    return float(np.searchsorted(darker, 0.95 * gray.size))


def _contours(mask: cv2.typing.MatLike) -> Sequence[cv2.typing.MatLike]:
    return cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]


def _is_label(rgb: Pixels, outline_px: Floats, mm_per_px: float) -> bool:
    center, sides_px, angle_deg = cv2.minAreaRect(outline_px)
    short_mm, long_mm = (side * mm_per_px for side in sorted(sides_px))
    if not (
        _SHORT_SIDES_MM[0] <= short_mm <= _SHORT_SIDES_MM[1]
        and _LONG_SIDES_MM[0] <= long_mm <= min(_LONG_SIDES_MM[1], _MAX_AREA_MM2 / short_mm)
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
    # One side may touch glare or the ground, but a streak of glare goes on at both ends.
    rubber = sorted(map(median, (whole[0], whole[-1], whole[:, 0], whole[:, -1])))[-2]
    if may_be_sheen(paper, rubber):
        return False
    # A label takes on the shade of the ribs under it, which run along it.
    along = np.ones((1, round(_WIDEST_BAR_MM / mm_per_px) | 1), np.uint8)
    along = along if sides_px[0] > sides_px[1] else along.T
    lit = np.maximum(cv2.morphologyEx(face, cv2.MORPH_CLOSE, along), _DEEPEST_SHADE * paper)
    printed = face < _INK_BELOW * lit
    inset = max(round(_MARGIN_MM / mm_per_px), 1)
    resolved = min(_FINEST_BAR_MM / mm_per_px, 1)
    barred = face < (1 - _BAR_CONTRAST * resolved) * lit
    inside = barred[2 * inset : -2 * inset, 2 * inset : -2 * inset]
    sides = (each[: 2 * inset + 1] for each in (printed, printed[::-1], printed.T, printed.T[::-1]))
    margin = np.concatenate([side[side.mean(axis=1).argmin()] for side in sides])
    bars = max(np.diff(inside, axis=axis).sum(axis=axis).max() for axis in (0, 1)) / 2
    return bool(
        1 - margin.mean() >= _LEAST_CLEAR_MARGIN
        and _PRINTED_SHARES[0] <= inside.mean() <= _PRINTED_SHARES[1]
        and bars >= _LEAST_BARS * resolved
    )

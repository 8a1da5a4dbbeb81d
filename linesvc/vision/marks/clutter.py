"""Tells marks from the other ink and shine on a sidewall.

Ink of a stamp's size that stands alone is a mark, however damaged. The further a reading departs
from that (in size, in color, in contrast, or by having more ink around it), the better its edge
must follow the stamp's outline. White is held to more than a color, since most clutter is white.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from linesvc.recipe import UNKNOWN_COLOR, Shape
from linesvc.vision.marks.reading import Reading
from linesvc.vision.marks.segment import Segment

_MIN_CONTRAST = 0.2
_SOFT_EDGE_PX = 1.8
_SOFT_EDGE_MM = 0.7


@dataclass(frozen=True)
class Crowd:
    """Ink of the same color that belongs to no mark, as a share of the reading's own."""

    close: float = 0.0
    anywhere: float = 0.0


def is_ink(reading: Reading) -> bool:
    """Whether it is more than the grain and relief of bare rubber."""
    return reading.segment.contrast > 0.12 and reading.share > 0.02


def worth_fitting(segment: Segment, mm_per_px: float) -> bool:
    """Film is too faint to be a mark, and glare has no sharp edge."""
    if segment.contrast < _MIN_CONTRAST:
        return False
    return not segment.neutral or segment.edge_px < max(_SOFT_EDGE_PX, _SOFT_EDGE_MM / mm_per_px)


def marks_among(readings: Sequence[Reading]) -> list[Reading]:
    """The readings of one patch that are marks. A mark beside another is not crowded by it."""
    likely = [each for each in readings if not objection(each, Crowd())]
    while True:
        kept = [each for each in likely if not objection(each, _crowd(each, likely))]
        if len(kept) == len(likely):
            return [each for each in kept if not _is_inspectors_stamp(each)]
        likely = kept


def objection(reading: Reading, crowd: Crowd) -> str | None:
    """Why a reading is no mark, or None."""
    segment, support = reading.segment, reading.fit.support
    off_size = abs(reading.scale - 1) - 0.25 * reading.view.tilt
    clean = support > 0.6 and reading.fill > 0.75
    if reading.share < (0.35 if segment.neutral else 0.2) or not 0.45 < reading.scale < 1.7:
        return "size"
    if segment.contrast < (0.35 if segment.neutral else 0.25) and support < 0.55:
        return "faint"
    if segment.color == UNKNOWN_COLOR and not (clean and off_size < 0.15):
        return "color"
    if off_size > 0.13 and not (clean if segment.neutral else reading.fill > 0.7):
        return "size"
    if support < _support_needed(reading, crowd) or (crowd.close > 0.2 and off_size > 0.08):
        return "outline"
    return None


def _support_needed(reading: Reading, crowd: Crowd) -> float:
    """The share of the outline that the edge must follow."""
    if not reading.segment.neutral:
        lone = 0.15 if reading.fill > 0.45 else 0.33
        return 0.55 if crowd.close > 0.2 else 0.36 if crowd.close > 0.1 else lone
    is_ring = reading.stamp.shape is Shape.HOLLOW_CIRCLE  # As are O, D and 0, nearly.
    if crowd.close > 0.2:
        return 0.85 if is_ring else 0.72
    if crowd.anywhere > 0.4:
        return max(0.45, (0.85 if is_ring else 0.72) * reading.fill)
    return max(0.42 if crowd.close > 0.1 else 0.25, 0.42 * reading.fill)


def _crowd(reading: Reading, marks: Sequence[Reading]) -> Crowd:
    others = reading.segment.solid
    for mark in marks:
        if mark is reading or _excuses(mark):
            others = others & (mark.coverage.distances > 1)
    close = others & (reading.coverage.distances < reading.stamp.radius_px)
    own = reading.coverage.inked_px * reading.view.squash
    return Crowd(np.count_nonzero(close) / own, np.count_nonzero(others) / own)


def _excuses(neighbor: Reading) -> bool:
    """Whether it is sure enough to be a mark that its ink does not count against the next."""
    support = neighbor.fit.support
    return support > max(0.42, 0.65 * neighbor.fill) if neighbor.segment.neutral else support > 0.3


def _is_inspectors_stamp(reading: Reading) -> bool:
    """A number in a thin frame: a whole rim, and a moat just within it."""
    outline = reading.coverage.outline
    if reading.fit.support < 0.55 or (reading.fill > 0.97 and not outline.hole_px):
        return False
    whole = outline.filled().distances(reading.segment.amount.shape, reading.view)
    inside = whole < 0
    bands = np.minimum(-10 * whole[inside] / outline.radius_px, 9).astype(np.intp)
    ink, area = (np.bincount(bands, each, 10) for each in (reading.segment.amount[inside], None))
    by_depth = (ink[:-1] + ink[1:]) / np.maximum(area[:-1] + area[1:], 1)
    rim, moat = by_depth[:2].max(), by_depth[2:5].min()
    middle = ink[6:].sum() / max(area[6:].sum(), 1)
    if outline.hole_px:
        return bool(
            outline.hole_px > 0.66 * outline.radius_px or (middle > 0.3 and middle > by_depth[5])
        )
    return bool(
        moat < 0.7 * rim
        or (moat < 0.9 * rim and reading.fit.support > 0.75 and reading.segment.contrast < 0.5)
    )

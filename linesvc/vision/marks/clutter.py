"""Tells marks from the other ink and shine on a sidewall.

Ink of a stamp's size that stands alone is a mark, however damaged. The further a reading departs
from that (in size, in color, in contrast, or by having more ink around it), the better its edge
must follow the stamp's outline. White is held to more than a color, since most clutter is white.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from linesvc.recipe import UNKNOWN_COLOR, Shape, Stamps
from linesvc.vision.marks.lookalikes import (
    has_counter,
    has_moat,
    is_blob,
    is_framed_number,
    is_strip,
)
from linesvc.vision.marks.reading import Reading
from linesvc.vision.marks.segment import Segment

_MIN_CONTRAST = 0.19
_SOFT_EDGE_PX = 1.8
_SOFT_EDGE_MM = 0.7


@dataclass(frozen=True)
class Crowd:
    """Ink of the same color that belongs to no mark, as a share of the reading's own."""

    close: float = 0.0
    anywhere: float = 0.0


def worth_fitting(segment: Segment, mm_per_px: float, stamps: Stamps) -> bool:
    """Turns down faint film, glare without a sharp edge, labels and inspectors' stamps."""
    if segment.contrast < _MIN_CONTRAST:
        return False
    if segment.neutral and segment.edge_px > max(_SOFT_EDGE_PX, _SOFT_EDGE_MM / mm_per_px):
        return False
    largest_mm = max(stamps.sizes_mm.values())
    return not (is_strip(segment, mm_per_px, largest_mm) or is_framed_number(segment))


def marks_among(readings: Sequence[Reading]) -> list[Reading]:
    """The readings of one patch that are marks. A mark beside another is not crowded by it."""
    likely = [each for each in readings if not (objection(each, Crowd()) or _is_lookalike(each))]
    while True:
        kept = [each for each in likely if not objection(each, _crowd(each, likely))]
        if len(kept) == len(likely):
            return kept
        likely = kept


def objection(reading: Reading, crowd: Crowd) -> str | None:
    """Why a reading is no mark, or None."""
    segment, support = reading.segment, reading.fit.support
    off_size = _off_size(reading)
    clean = support > 0.6 and reading.fill > 0.75
    if reading.share < (0.4 if segment.neutral else 0.2) or not 0.45 < reading.scale < 1.7:
        return "size"
    faint, dull = (0.35, 0.55) if segment.neutral else (0.25, 0.38)
    if support < (0.55 if segment.contrast < faint else 0.36 if segment.contrast < dull else 0):
        return "faint"
    if segment.color == UNKNOWN_COLOR and not (clean and off_size < 0.1):
        return "color"
    if off_size > 0.08 and not (clean if segment.neutral else reading.fill > 0.8):
        return "size"
    if support < _support_needed(reading, crowd) or (crowd.close > 0.2 and off_size > 0.03):
        return "outline"
    return None


def _support_needed(reading: Reading, crowd: Crowd) -> float:
    """The share of the outline that the edge must follow."""
    if not reading.segment.neutral:
        lone = 0.15 if reading.fill > 0.37 else 0.33
        return 0.52 if crowd.close > 0.2 else 0.36 if crowd.close > 0.1 else lone
    is_ring = reading.stamp.shape is Shape.HOLLOW_CIRCLE  # As are O, D and 0, nearly.
    lost_detail = 0.08 if reading.view.mm_per_px > 0.75 else 0.0
    if crowd.close > 0.2:
        return (0.85 if is_ring else 0.75) + lost_detail
    if crowd.anywhere > 0.4:
        return max(0.45, (0.82 if is_ring else 0.74) * reading.fill) + lost_detail
    return max(0.42 if crowd.close > 0.1 else 0.21, 0.42 * reading.fill)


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
    return support > max(0.45, 0.68 * neighbor.fill) if neighbor.segment.neutral else support > 0.3


def _is_lookalike(reading: Reading) -> bool:
    if reading.stamp.shape is Shape.HOLLOW_CIRCLE:
        return _is_false_ring(reading)
    segment, outline, support = reading.segment, reading.coverage.outline, reading.fit.support
    if reading.fill > 0.97:
        return False
    if segment.neutral:
        own = segment.solid & (reading.coverage.distances < 1.5)
        if has_counter(own, outline.area_px) or (support < 0.38 and is_blob(own)):
            return True
    # Wear takes its share of the rim too. An inspector's stamp keeps all of it.
    if support > 0.85 and reading.fill < 0.65:
        return True
    is_odd = support > 0.85 or _off_size(reading) > 0.03
    return is_odd and has_moat(segment.amount, -reading.coverage.distances)


def _is_false_ring(reading: Reading) -> bool:
    """The thin frame of an inspector's stamp, or a white O of another size or with another hole."""
    outline, stamp, support = reading.coverage.outline, reading.stamp, reading.fit.support
    wider_hole = outline.hole_px / outline.radius_px - stamp.hole_px / stamp.radius_px
    if support > 0.7 and (wider_hole > 0.13 or not reading.sure):
        return True
    return reading.segment.neutral and _off_size(reading) > 0.05


def _off_size(reading: Reading) -> float:
    """How far its size is from the stamp's, beyond the tolerance."""
    return abs(reading.scale - 1) - reading.tolerance

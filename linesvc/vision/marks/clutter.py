"""Tells marks from the other ink and shine on a sidewall.

Ink of a stamp's size that stands alone is a mark, however damaged. The further a reading departs
from that (in size, in color, in contrast, or by having more ink around it), the more of the
stamp's outline its edge must follow. White is held to more than a color, as most clutter is white.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from linesvc.domain.recipe import UNKNOWN_COLOR, Shape, Stamps
from linesvc.vision.marks import lookalikes
from linesvc.vision.marks.arrays import Mask
from linesvc.vision.marks.reading import Reading
from linesvc.vision.marks.segment import Segment

_MIN_CONTRAST = 0.19
_SOFT_EDGE_PX = 1.8
_SOFT_EDGE_MM = 0.7
_SCALES = (0.45, 1.7)
_ODD_SIZE = 0.08  # Beyond the recipe's tolerance.
_COARSE_MM_PER_PX = 0.75  # From here on, letters and stamps look much alike.

# Other ink, as a share of the reading's own.
_SPECKS = 0.1
_CROWDED = 0.2
_IN_COMPANY = 0.4


@dataclass(frozen=True)
class _Bar:
    """What white, or colored, ink must show. From `alone` on, shares of the outline."""

    min_share: float
    faint_below: float
    dull_below: float
    alone: float
    among_specks: float
    crowded: float
    faint: float
    dull: float


_WHITE = _Bar(0.4, 0.35, 0.55, alone=0.15, among_specks=0.42, crowded=0.75, faint=0.65, dull=0.36)
_COLORED = _Bar(0.2, 0.25, 0.55, alone=0.15, among_specks=0.33, crowded=0.52, faint=0.5, dull=0.42)


@dataclass(frozen=True)
class _Crowd:
    """Ink of the same color that is of no mark: within 0.4 and 0.7 sizes, and in all."""

    close: float = 0.0
    nearby: float = 0.0
    anywhere: float = 0.0


def worth_fitting(segment: Segment, mm_per_px: float, stamps: Stamps) -> bool:
    """Turns down faint film, glare without a sharp edge, labels and inspectors' stamps."""
    if segment.contrast < _MIN_CONTRAST:
        return False
    if segment.neutral and segment.edge_px > max(_SOFT_EDGE_PX, _SOFT_EDGE_MM / mm_per_px):
        return False
    stamp_mm = max(stamps.sizes_mm.values())
    return not (
        lookalikes.is_strip(segment, mm_per_px, stamp_mm) or lookalikes.is_framed_number(segment)
    )


def marks_among(readings: Sequence[Reading], sidewall: Mask) -> list[Reading]:
    """The readings of one patch that are marks. A mark beside another is not crowded by it."""
    likely = [each for each in readings if _passes(each, _Crowd()) and not _is_lookalike(each)]
    likely = [each for each in likely if not _is_conveyor(each, sidewall)]
    while True:
        kept = [each for each in likely if _passes(each, _crowd(each, likely, sidewall))]
        if len(kept) == len(likely):
            return kept
        likely = kept


def _passes(reading: Reading, crowd: _Crowd) -> bool:
    if not _SCALES[0] < reading.scale < _SCALES[1] or reading.share < _COLORED.min_share:
        return False
    if _has_the_build(reading, crowd) and reading.fit.support >= _support_needed(reading, crowd):
        return True
    # A round dab of a recipe's color is a mark even if no stamp made it.
    segment = reading.segment
    is_vivid = not segment.neutral and segment.contrast > _COLORED.faint_below
    is_known = segment.color != UNKNOWN_COLOR
    return is_vivid and is_known and crowd.close < _CROWDED and lookalikes.is_dot(segment)


def _has_the_build(reading: Reading, crowd: _Crowd) -> bool:
    """A mark may be worn, or of another size, or of another color, but only one of these."""
    segment, odd_size = reading.segment, _odd_size(reading)
    whole = reading.fit.support > 0.6 and reading.fill > 0.8
    if segment.color == UNKNOWN_COLOR:
        return whole and odd_size < _ODD_SIZE
    if crowd.close > _CROWDED and odd_size > _ODD_SIZE / 2:
        return False
    if odd_size > _ODD_SIZE:
        return whole and not (segment.neutral and crowd.anywhere > _IN_COMPANY)
    return reading.share > (_WHITE if segment.neutral else _COLORED).min_share


def _support_needed(reading: Reading, crowd: _Crowd) -> float:
    """The share of the outline that the edge must follow: the most that any doubt calls for."""
    segment = reading.segment
    bar = _WHITE if segment.neutral else _COLORED
    demands = [
        (True, bar.alone),
        (crowd.close > _SPECKS, bar.among_specks),
        (reading.fill < 0.37, 0.36),
        (segment.contrast < bar.dull_below, bar.dull),
        (segment.contrast < bar.faint_below, bar.faint),
    ]
    if segment.neutral:
        # Wear takes outline and area alike, whereas a letter fills a stamp that it does not fit.
        like_a_letter = 0.08 * (reading.stamp.shape is Shape.HOLLOW_CIRCLE)
        like_a_letter += 0.08 * (reading.view.mm_per_px > _COARSE_MM_PER_PX)
        demands += [
            (True, 0.33 * reading.fill),
            (crowd.nearby > _CROWDED, max(0.5, (0.74 + like_a_letter) * reading.fill)),
            (crowd.anywhere > _IN_COMPANY, max(0.4, (0.56 + like_a_letter) * reading.fill)),
            (crowd.close > _CROWDED, bar.crowded + like_a_letter),
        ]
    else:
        demands += [(crowd.nearby > _IN_COMPANY, 0.42), (crowd.close > _CROWDED, bar.crowded)]
    return max(support for applies, support in demands if applies)


def _crowd(reading: Reading, marks: Sequence[Reading], sidewall: Mask) -> _Crowd:
    others = reading.segment.solid & _binned(sidewall, reading)
    for mark in marks:
        if mark is reading:
            others &= mark.coverage.distances > 1
        elif _is_plain_enough(mark):  # Beside a faint mark, a bold one's fringe counts as solid.
            others &= mark.coverage.distances > 1 + mark.coverage.blur_px
    apart = reading.coverage.distances[others] / reading.stamp.size_px
    own = reading.coverage.inked_px * reading.view.squash
    return _Crowd(*(float(np.count_nonzero(apart < sizes) / own) for sizes in (0.4, 0.7, np.inf)))


def _is_conveyor(reading: Reading, sidewall: Mask) -> bool:
    """Whether too much of it lies beyond the tire's edge."""
    on_tire = _binned(sidewall, reading)[reading.coverage.distances < 0]
    return bool(on_tire.sum() < (0.7 if reading.segment.neutral else 0.3) * on_tire.size)


def _binned(mask: Mask, reading: Reading) -> Mask:
    height, width = reading.segment.solid.shape
    return mask[:: reading.binning, :: reading.binning][:height, :width]


def _is_plain_enough(neighbor: Reading) -> bool:
    """Whether it is so likely a mark that its ink does not count against the next."""
    needed = max(0.45, 0.68 * neighbor.fill) if neighbor.segment.neutral else 0.3
    return neighbor.fit.support > needed


def _is_lookalike(reading: Reading) -> bool:
    """Chalk, a letter, a glint, or an inspector's stamp whose frame is too broken."""
    segment, coverage, support = reading.segment, reading.coverage, reading.fit.support
    if reading.stamp.shape is Shape.HOLLOW_CIRCLE:
        return _is_false_ring(reading)
    if reading.fill > 0.97:
        return False
    own = segment.solid & (coverage.distances < 1.5)
    area_px = coverage.outline.area_px * reading.view.squash
    dusty = segment.contrast < 0.65 and reading.fill < 0.5
    if support < 0.48 and lookalikes.is_stroke(own, area_px, dusty):
        return True
    around = segment.other_ink[abs(coverage.distances - 1) < 2]
    if reading.fill < 0.8 and around.mean() > 0.55:  # Printed on a label.
        return True
    if segment.neutral:
        if lookalikes.has_counter(own, area_px):
            return True
        if support < 0.38 and lookalikes.is_blob(own):
            return True
    # Wear takes its share of the rim too, whereas a frame is all rim.
    if support > 0.75 and reading.fill < support - 0.3:
        return True
    is_odd = (support > 0.85 and reading.fill < 0.78) or _odd_size(reading) > _ODD_SIZE / 2
    return is_odd and lookalikes.has_moat(segment.amount, -coverage.distances)


def _is_false_ring(reading: Reading) -> bool:
    """A white O of another size or with another hole, or a thin ring around a number."""
    segment, outline, stamp = reading.segment, reading.coverage.outline, reading.stamp
    wider_hole = outline.hole_px / outline.radius_px - stamp.hole_px / stamp.radius_px
    is_thin = wider_hole > 0.13 or not reading.sure
    if segment.neutral:
        own = segment.solid & (reading.coverage.distances < 1.5)
        is_letter = is_thin and lookalikes.has_counter(own, outline.area_px)
        return is_letter or _odd_size(reading) > _ODD_SIZE / 2
    x, y = (round(each / reading.binning) for each in reading.center)
    reach = round(0.4 * outline.hole_px)
    middle = segment.amount[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1]
    return is_thin and reading.fit.support > 0.7 and middle.max(initial=0) > 0.4


def _odd_size(reading: Reading) -> float:
    return abs(reading.scale - 1) - reading.tolerance

"""Holds a reading against the recipe's stamp and ink."""

from dataclasses import replace

from linesvc.domain.findings import Flaw, Mark
from linesvc.domain.recipe import UNKNOWN_COLOR, Shape, Specification
from linesvc.vision.marks.rating import WORST_LEVEL, rate
from linesvc.vision.marks.reading import Reading

MIN_STAMP_PX = 13.0  # With fewer, blur hides enough wear for bad marks to qualify.
_EDGE_ERROR_PX = 0.25
_LEAST_SUPPORT = 0.35  # The share of a qualified outline that the ink must be seen to follow.
_WHOLE = 96.0  # Wear that leaves hardly a trace is far rarer than an intact mark.
_WHOLE_SUPPORT = 0.5  # But ink that leaves half of its outline is no such case.
_FAR_UNDER = 10.0  # In points under the limit: such a mark must never qualify.


def grade(reading: Reading, wanted: Specification) -> Mark:
    """The mark, placed in the pixels of the patch that its tile was cut from."""
    outline, stamp, tile = reading.outline, reading.stamp, reading.tile
    shape = stamp.shape if reading.sure else Shape.UNKNOWN
    limit = wanted.qualified_above(shape)
    play = reading.tolerance + _EDGE_ERROR_PX / min(tile.patch_px_per_px, 1) / stamp.radius_px
    too_small = not reading.scale >= 1 - play
    # A triangle that lost a strip along one side is a smaller triangle, so its size has no play.
    if stamp.shape is Shape.TRIANGLE and not 100 * reading.inked_px / stamp.area_px > limit + 2:
        too_small |= not reading.scale >= 1 - wanted.stamps.tolerance
    faded = not reading.contrast >= wanted.marks.min_contrast

    intact_px = max(stamp.area_px, outline.area_px) if too_small else _intact_area_px(reading)
    inked = 100 * reading.inked_px / intact_px
    gap_px = max(reading.coverage.largest_gap_px, intact_px - outline.area_px)
    completeness = min(inked, 100.0) * (reading.contrast if faded else 1.0)
    may_be_cut = (
        stamp.shape is Shape.TRIANGLE and not inked * min(reading.scale + 0.01, 1) ** 2 > limit
    )
    looks_whole = inked >= _WHOLE and reading.support > _WHOLE_SUPPORT
    may_be_far_under = not looks_whole and not inked - 100 * reading.doubt > limit - _FAR_UNDER
    # White ink on white lettering looks whole, but has no edge of its own.
    unbounded = reading.support < _LEAST_SUPPORT and inked > limit
    failed = {
        Flaw.INCOMPLETE: not inked > limit,
        Flaw.UNCERTAIN: inked > limit and (may_be_cut or may_be_far_under),
        Flaw.FADED: faded,
        Flaw.TOO_SMALL: too_small and reading.sure,
        Flaw.TOO_LARGE: reading.scale > 1 + play and reading.sure,
        Flaw.UNRECOGNIZED: unbounded or not reading.sure or reading.color == UNKNOWN_COLOR,
    }
    x, y = (tile.to_patch @ (outline.x, outline.y, 1)).tolist()
    mark = Mark(
        x=x,
        y=y,
        color=reading.color,
        shape=shape,
        completeness=completeness,
        level=rate(completeness, limit),
        flaws=tuple(flaw for flaw, applies in failed.items() if applies),
        size_mm=outline.size_px * tile.mm_per_px,
        contrast=reading.contrast,
        largest_gap=100 * gap_px / intact_px,
    )
    picture_mm_per_px = tile.mm_per_px / tile.patch_px_per_px
    if min(wanted.stamps.sizes_mm.values()) / picture_mm_per_px < MIN_STAMP_PX:
        flaws = (Flaw.TOO_FEW_PIXELS,)
        return replace(mark, completeness=0.0, level=WORST_LEVEL, flaws=flaws, largest_gap=0.0)
    return mark


def no_mark(x: float, y: float) -> Mark:
    """The grade of a patch that should hold a mark and does not."""
    return Mark(x, y, UNKNOWN_COLOR, Shape.UNKNOWN, 0.0, WORST_LEVEL, (Flaw.NO_MARK,), 0, 0, 100)


def _intact_area_px(reading: Reading) -> float:
    """The fitted outline's area, but with no larger a hole than the stamp could have made."""
    outline, hole_px = reading.outline, reading.stamp.hole_px * reading.scale
    if outline.hole_px > hole_px * (1 + reading.tolerance) + 2 * _EDGE_ERROR_PX:
        outline = replace(outline, hole_px=hole_px)
    return outline.area_px

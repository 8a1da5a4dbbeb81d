"""Holds a reading against the recipe's stamp and ink."""

from dataclasses import replace

from linesvc.domain.findings import Flaw, Mark
from linesvc.domain.recipe import UNKNOWN_COLOR, Recipe, Shape
from linesvc.vision.marks.rating import WORST_LEVEL, rate
from linesvc.vision.marks.reading import Reading

MIN_STAMP_PX = 13.0  # With fewer, blur hides enough wear for bad marks to qualify.
_EDGE_ERROR_PX = 0.25
_LEAST_EDGE = 0.35  # The share of a qualified outline that the ink must be seen to follow.
_WHOLE = 96.0  # Wear that leaves hardly a trace is far rarer than an intact mark.
_FAR_UNDER = 10.0  # In points under the limit: such a mark must never qualify.


def grade(reading: Reading, recipe: Recipe) -> Mark:
    """The mark, placed in the patch's own pixels."""
    outline, stamp, contrast = reading.outline, reading.stamp, reading.contrast
    shape = stamp.shape if reading.seen.sure else Shape.UNKNOWN

    play = reading.tolerance + _EDGE_ERROR_PX / stamp.radius_px
    # Gamma moves the edge, and is only estimated: judge the size between the two readings of it.
    scale = (reading.scale + reading.seen.scale) / 2
    # A triangle that lost a strip along one side is a smaller triangle, so it gets half the play.
    least = (play + recipe.stamps.tolerance) / 2 if shape is Shape.TRIANGLE else play
    too_small = not scale >= 1 - least
    faded = not contrast >= recipe.marks.min_contrast

    intact_px = _intact_area_px(reading, too_small)
    inked = 100 * reading.inked_px / intact_px
    gap_px = max(reading.coverage.largest_gap_px, intact_px - outline.area_px)
    completeness = min(inked, 100.0) * (contrast if faded else 1.0)
    limit = recipe.qualified_above(shape)
    # White ink on white lettering looks whole, but has no edge of its own.
    unbounded = reading.seen.fit.support < _LEAST_EDGE and inked > limit
    may_be_far_under = not _at_worst(inked, reading) > limit - _FAR_UNDER
    failed = {
        Flaw.INCOMPLETE: not inked > limit,
        Flaw.UNCERTAIN: limit < inked < _WHOLE and may_be_far_under,
        Flaw.FADED: faded,
        Flaw.TOO_SMALL: too_small and reading.seen.sure,
        Flaw.TOO_LARGE: scale > 1 + play and reading.seen.sure,
        Flaw.UNRECOGNIZED: unbounded or shape is Shape.UNKNOWN or reading.color == UNKNOWN_COLOR,
    }
    x, y = reading.center
    mark = Mark(
        x=x,
        y=y,
        color=reading.color,
        shape=shape,
        completeness=completeness,
        level=rate(completeness, limit),
        flaws=tuple(flaw for flaw, applies in failed.items() if applies),
        size_mm=outline.size_px * reading.view.mm_per_px,
        contrast=contrast,
        largest_gap=100 * gap_px / intact_px,
    )
    if min(recipe.stamps.sizes_mm.values()) / reading.view.mm_per_px < MIN_STAMP_PX:
        flaws = (Flaw.TOO_FEW_PIXELS,)
        return replace(mark, completeness=0.0, level=WORST_LEVEL, flaws=flaws, largest_gap=0.0)
    return mark


def no_mark(x: float, y: float) -> Mark:
    """The grade of a patch that should hold a mark and does not."""
    return Mark(x, y, UNKNOWN_COLOR, Shape.UNKNOWN, 0.0, WORST_LEVEL, (Flaw.NO_MARK,), 0, 0, 100)


def _at_worst(inked: float, reading: Reading) -> float:
    """Relief, overexposure and coarse pixels hide wear, and so does a triangle's size."""
    if reading.outline.shape is Shape.TRIANGLE:  # What it lost along a side only makes it smaller.
        inked *= min(reading.scale - _EDGE_ERROR_PX / reading.stamp.radius_px, 1.0) ** 2
    return inked - 100 * reading.coverage.doubt


def _intact_area_px(reading: Reading, too_small: bool) -> float:
    """The fitted outline's area, as far as the stamp could have made that outline."""
    outline, stamp, tolerance = reading.outline, reading.stamp, reading.tolerance
    if too_small:
        return max(stamp.area_px, outline.area_px)
    # An overestimated gamma thins the ink all round. That alone must not count as a loss.
    short_px = (1 - tolerance - max(reading.scale, reading.seen.scale)) * stamp.radius_px
    radius_px = outline.radius_px + max(short_px, 0)
    hole_px = stamp.hole_px * reading.scale
    if outline.hole_px < hole_px * (1 + tolerance) + 2 * _EDGE_ERROR_PX:
        hole_px = outline.hole_px
    return replace(outline, radius_px=radius_px, hole_px=hole_px).area_px

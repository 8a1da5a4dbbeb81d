"""How commands report a mark."""

from linesvc.domain.findings import Flaw, Mark
from linesvc.domain.recipe import Recipe
from linesvc.domain.wording import UNCERTAIN_WEAR, describe_grade, name_of
from linesvc.vision.marks.grade import MIN_STAMP_PX


def mark_fields(mark: Mark, recipe: Recipe) -> dict[str, object]:
    return {
        "color": mark.color,
        "shape": mark.shape,
        "completeness": mark.completeness,
        "level": mark.level,
        "qualified": mark.qualified,
        "flaws": mark.flaws,
        "reason": _reason(mark, recipe) or None,
        "x": round(mark.x, 2),
        "y": round(mark.y, 2),
        "size_mm": round(mark.size_mm, 2),
        "contrast": round(mark.contrast, 3),
        "largest_gap": round(mark.largest_gap, 1),
    }


def describe(mark: Mark, recipe: Recipe) -> str:
    verdict = "qualified" if mark.qualified else f"NOT qualified: {_reason(mark, recipe)}"
    if Flaw.NO_MARK in mark.flaws:
        return verdict
    if Flaw.TOO_FEW_PIXELS in mark.flaws:
        return f"{name_of(mark)}, {verdict}"
    gap = f"largest gap {mark.largest_gap:.0f}%"
    return f"{name_of(mark)}, {describe_grade(mark)}, {gap}, {verdict}"


def _reason(mark: Mark, recipe: Recipe) -> str:
    """Each limit that the mark failed, in words."""
    stamp_mm = recipe.stamps.sizes_mm.get(mark.shape, 0)
    stamp = f"for a stamp of {stamp_mm:g} mm at {recipe.mm_per_px:g} mm per pixel"
    words = {
        Flaw.INCOMPLETE: f"incomplete (needs over {recipe.qualified_above(mark.shape):g}%)",
        Flaw.UNCERTAIN: UNCERTAIN_WEAR,
        Flaw.FADED: f"faded (needs a contrast of {recipe.marks.min_contrast:g})",
        Flaw.TOO_SMALL: f"too small {stamp}",
        Flaw.TOO_LARGE: f"too large {stamp}",
        Flaw.UNRECOGNIZED: "its color or shape is not one of the recipe's",
        Flaw.TOO_FEW_PIXELS: f"too few pixels to grade (every stamp needs {MIN_STAMP_PX:g} across)",
        Flaw.NO_MARK: "no mark found",
    }
    return "; ".join(words[flaw] for flaw in mark.flaws)

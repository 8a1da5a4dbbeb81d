"""Whether the tire in the picture has the size that was ordered.

A wider tire lies nearer to the camera and looks larger, so the diameter alone proves little. The
ratio of bead to shoulder needs no scale. Better still is a known mold, which makes one size only.
"""

import math

from linesvc.domain.expectation import TireSize
from linesvc.domain.findings import Flaw, Mark, Tire
from linesvc.domain.phrases import say
from linesvc.domain.recipe import Recipe

_RIM_STEP_MM = 25.4
_WIDTHS_MM = (135, 355)  # Of the narrowest tire and the widest.
# From a 155 to a 315, under a camera 1.5 m over the belt. Either may be the one that was taught.
_USUAL_SCALE_SPAN = 1.135
_SAME_SIZE = 0.01  # Two statements of one size differ by rounding alone.


def bead_ratio_error(tire: Tire, size: TireSize) -> float:
    """The share by which bead over shoulder exceeds the MES's rim over outer diameter."""
    seen = tire.bore.semi_major_px / tire.outer.semi_major_px
    return seen * size.outer_diameter_mm / size.rim_diameter_mm - 1


def size_flaw(
    tire: Tire, size: TireSize | None, recipe: Recipe, mold_size: TireSize | None = None
) -> str | None:
    """How the tire's size is wrong, in words, or None if it is right."""
    if size and mold_size:
        return _mold_flaw(mold_size, size)
    if size:
        least_mm = most_mm = size.outer_diameter_mm
        wanted = f"{least_mm:.0f}"
    else:
        least_mm, most_mm = recipe.min_tire_mm, recipe.max_tire_mm
        wanted = say("{least:.0f} to {most:.0f}", least=least_mm, most=most_mm)
    across = say("{diameter:.0f} mm across", diameter=tire.diameter_mm)
    tolerance = recipe.tire_size_tolerance
    if not least_mm * (1 - tolerance) <= tire.diameter_mm <= most_mm * (1 + tolerance):
        return say("{found}, expected {wanted}", found=across, wanted=wanted)
    if size is None:
        return None
    measured = bead_ratio_error(tire, size)
    error, allowed = measured - recipe.bead_ratio_offset, recipe.bead_ratio_tolerance
    # The next rim size under the same sidewall moves the ratio least, but the diameter with it.
    excess_mm = tire.diameter_mm - size.outer_diameter_mm
    if error * excess_mm > 0 and abs(excess_mm) > _RIM_STEP_MM / 2:
        allowed /= 2
    elif error > 0 and excess_mm > -_RIM_STEP_MM / 4 and not recipe.bead_ratio_offset:
        # A real shoulder is rounded, and lies inside the nominal diameter by a share that nobody
        # has stated yet. The tire is no smaller than ordered, and the next rim would add 4.5%.
        allowed *= 2
    if abs(error) <= allowed:
        return None
    return say(
        "another size: bead ratio {ratio:+.1%} and {across}, expected {wanted}",
        ratio=measured,
        across=across,
        wanted=describe_size(size),
    )


def may_be_its_height(mark: Mark, tire: Tire, recipe: Recipe) -> bool:
    """Whether a mark may have a wrong size only because the scale on its tire is not known."""
    if tire.width_known or {Flaw.TOO_SMALL, Flaw.TOO_LARGE}.isdisjoint(mark.flaws):
        return False
    scales = [1 / _USUAL_SCALE_SPAN, _USUAL_SCALE_SPAN]
    if recipe.camera_height_mm:
        scales = [recipe.mm_per_px_at(width_mm) / tire.mm_per_px for width_mm in _WIDTHS_MM]
    share = mark.size_mm / recipe.stamps.sizes_mm[mark.shape]
    return share * min(scales) < 1 + recipe.stamps.tolerance and (
        share * max(scales) > 1 - recipe.stamps.tolerance
    )


def describe_size(size: TireSize) -> str:
    diameter_mm, inches = size.outer_diameter_mm, size.rim_diameter_mm / _RIM_STEP_MM
    return say("{diameter:.0f} mm on a {rim:.3g}-inch rim", diameter=diameter_mm, rim=inches)


def _mold_flaw(made: TireSize, ordered: TireSize) -> str | None:
    pairs = (
        (made.outer_diameter_mm, ordered.outer_diameter_mm),
        (made.rim_diameter_mm, ordered.rim_diameter_mm),
    )
    if all(math.isclose(*pair, rel_tol=_SAME_SIZE) for pair in pairs):
        return None
    return say(
        "another size: its mold makes {made}, expected {wanted}",
        made=describe_size(made),
        wanted=describe_size(ordered),
    )

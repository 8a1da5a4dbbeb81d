"""The scale on a sidewall, which lies nearer to the camera the wider its tire is."""

import statistics

from linesvc.domain.expectation import TireSize
from linesvc.domain.findings import Ellipse, Tire
from linesvc.domain.recipe import Recipe

# Widths that differ by 100 mm, under a camera 1.7 m away.
_MAX_CORRECTION = 0.06
_MAX_TOLERANCE = 0.25


def sidewall_scale(outer: Ellipse, bore: Ellipse, mm_per_px: float, size: TireSize | None) -> float:
    """The recipe's scale, corrected as far as both of the MES's diameters call for it.

    Shoulder and bead lie about equally far below the sidewall's crest, so a change of height
    moves both alike. A wrong size in the MES, or a lower bead taken for the upper, moves one.
    """
    if size is None:
        return mm_per_px
    by_outer = size.outer_diameter_mm / (2 * outer.semi_major_px)
    by_bore = size.rim_diameter_mm / (2 * bore.semi_major_px)
    agreed = statistics.median([mm_per_px, by_outer, by_bore])
    return agreed if abs(agreed / mm_per_px - 1) <= _MAX_CORRECTION else mm_per_px


def has_plausible_size(tire: Tire, recipe: Recipe) -> bool:
    """Whether the recipe's scale makes this a tire of the recipe's range of sizes."""
    slack = 1 + _MAX_CORRECTION
    return recipe.min_tire_mm / slack <= tire.diameter_mm <= recipe.max_tire_mm * slack


def _guessed_recipe(tire: Tire, recipe: Recipe) -> Recipe:
    """The recipe for a picture of unknown scale, taking its tire for one of middling size.

    The guess is as uncertain as tires differ, so the stamps' tolerance widens by as much.
    """
    middling_mm = (recipe.min_tire_mm + recipe.max_tire_mm) / 2
    tolerance = min(recipe.stamps.tolerance + recipe.max_tire_mm / middling_mm - 1, _MAX_TOLERANCE)
    return recipe.model_copy(
        update={
            "mm_per_px": middling_mm / (2 * tire.outer.semi_major_px),
            "stamps": recipe.stamps.model_copy(update={"tolerance": tolerance}),
        }
    )


def plausible_recipe(tire: Tire, recipe: Recipe) -> Recipe:
    """The very same recipe if its scale gives the tire a plausible size, and else a guessed one."""
    return recipe if has_plausible_size(tire, recipe) else _guessed_recipe(tire, recipe)

"""The scale on a sidewall, which lies nearer to the camera the wider its tire is."""

import statistics
from dataclasses import replace

from linesvc.domain.expectation import TireSize
from linesvc.domain.findings import Ellipse, Tire
from linesvc.domain.recipe import Calibration, Recipe

_MAX_CORRECTION = 0.09  # From a 205 to a 315, under a camera 1.5 m over the belt.
_MAX_TOLERANCE = 0.25


def at_its_height(tire: Tire, calibration: Calibration, size: TireSize | None) -> Tire:
    """With the scale and the diameter that follow from the size which it is said to have."""
    mm_per_px = calibration.mm_per_px_at(size.width_mm) if size else calibration.mm_per_px
    diameter_mm = 2 * tire.outer.semi_major_px * mm_per_px
    known = mm_per_px if size else None
    if size and calibration.camera_height_mm is None:
        known = sidewall_scale(tire.outer, tire.bore, mm_per_px, size)
    return replace(
        tire, mm_per_px=known or mm_per_px, diameter_mm=diameter_mm, width_known=bool(known)
    )


def sidewall_scale(outer: Ellipse, bore: Ellipse, mm_per_px: float, size: TireSize) -> float | None:
    """Without the camera's height: the scale, corrected as far as both diameters call for it.

    Shoulder and bead lie about equally far below the sidewall's crest, so a change of height
    moves both alike. A wrong size in the MES, or a lower bead taken for the upper, moves one.
    None if both move so far that this may as well be another tire.
    """
    by_outer = size.outer_diameter_mm / (2 * outer.semi_major_px)
    by_bore = size.rim_diameter_mm / (2 * bore.semi_major_px)
    agreed = statistics.median([mm_per_px, by_outer, by_bore])
    return agreed if abs(agreed / mm_per_px - 1) <= _MAX_CORRECTION else None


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

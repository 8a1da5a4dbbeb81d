"""Finds the upper sidewall: a `network` marks its edges along rays, and ellipses are fitted."""

import cv2
import numpy as np

from linesvc.domain.expectation import TireSize
from linesvc.domain.findings import Ellipse, Tire
from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Recipe
from linesvc.vision.ellipse import Doubles, from_affine, half_extent
from linesvc.vision.tire.neighbor import is_touched
from linesvc.vision.tire.polar import snapped
from linesvc.vision.tire.scale import sidewall_scale
from linesvc.vision.tire.search import CLOSE_FANS, best_sidewall
from linesvc.vision.tire.sidewall import sidewall_near

_MIN_SIDE_PX = 64


def find_tire(rgb: Pixels, recipe: Recipe, size: TireSize | None = None) -> Tire | None:
    """The tire nearest the middle of an RGB picture, or None.

    Recipe and size set the scale only. They have no say in what is found, so a tire of the
    wrong size is still seen, and measured as it is.
    """
    if min(rgb.shape[:2]) < max(_MIN_SIDE_PX, max(rgb.shape[:2]) / 20):
        return None
    rgb = np.require(rgb, requirements=("C", "W"))  # Another layout would be compiled anew.
    sidewall = best_sidewall(rgb)
    if sidewall is None:
        return None
    outer, bore = _subpixel(rgb, sidewall.shoulder), _subpixel(rgb, sidewall.bead)
    reach_x, reach_y = half_extent(outer)
    right, bottom = rgb.shape[1] - 1 - reach_x, rgb.shape[0] - 1 - reach_y
    return Tire(
        outer=outer,
        bore=bore,
        clipped=not (reach_x < outer.x < right and reach_y < outer.y < bottom),
        mm_per_px=sidewall_scale(outer, bore, recipe.mm_per_px, size),
        diameter_mm=2 * outer.semi_major_px * recipe.mm_per_px,
        touching=is_touched(rgb, sidewall),
    )


def warm_up() -> None:
    """Compile or load every kernel."""
    picture = np.full((240, 240, 3), 200, np.uint8)
    find_tire(picture, Recipe())  # With no tire, every hypothesis is tried.
    sidewall_near(picture, np.eye(2, 3), CLOSE_FANS)
    cv2.circle(picture, (120, 120), 80, (40, 40, 40), 40)
    find_tire(picture, Recipe())


def _subpixel(rgb: Pixels, ellipse: Doubles) -> Ellipse:
    radius_px = from_affine(ellipse).semi_major_px
    return from_affine(snapped(rgb, ellipse, max(0.0015, 0.7 / radius_px)))

"""Finds the upper sidewall: search a thumbnail for a ring of rubber, then sharpen its edges.

`ring` draws `guesses`, settles them on the thumbnail's `edges` and picks two by `pairing`.
`rubber` checks their color. `sharpen` and `bead` then work on the picture's own pixels.
"""

import math

import cv2
import numpy as np

from linesvc.domain.expectation import TireSize
from linesvc.domain.findings import Ellipse, Tire
from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Recipe
from linesvc.vision.tire.bead import upper_bead
from linesvc.vision.tire.outline import as_ellipse
from linesvc.vision.tire.ring import find_ring
from linesvc.vision.tire.rubber import rubber_green
from linesvc.vision.tire.scale import sidewall_scale
from linesvc.vision.tire.sharpen import sharpened
from linesvc.vision.tire.thumbnail import LOG_LEVEL, make_thumbnail

_MIN_SIDE_PX, _MIN_RADIUS_PX = 64, 32
_SMALL_RADIUS = 0.24  # Of the picture's shorter side.
_LEAST_SMALL_SCORE = 0.4


def find_tire(rgb: Pixels, recipe: Recipe, size: TireSize | None = None) -> Tire | None:
    """The tire nearest the middle of an RGB picture, or None.

    Recipe and size set the scale only. They have no say in what is found, so a tire of the
    wrong size is still seen, and measured as it is.
    """
    if min(rgb.shape[:2]) < max(_MIN_SIDE_PX, max(rgb.shape[:2]) / 20):
        return None
    rgb = np.require(rgb, requirements=("C", "W"))  # Another layout would be compiled anew.
    thumbnail = make_thumbnail(rgb)
    ring = find_ring(thumbnail)
    if ring and ring.outer.outline[2] < _SMALL_RADIUS * min(thumbnail.level.shape):
        # Small rings also arise by chance. A tire is still one from close by, and a clearer one.
        thumbnail = make_thumbnail(rgb, thumbnail.enlarged(ring.outer.outline))
        ring = find_ring(thumbnail, _LEAST_SMALL_SCORE)
    if ring is None:
        return None
    outer, bore = thumbnail.enlarged(ring.outer.outline), thumbnail.enlarged(ring.bore.outline)
    if outer[2] < _MIN_RADIUS_PX:
        return None
    green = rubber_green(rgb, outer, bore)
    if green is None:
        return None
    outer = sharpened(rgb, outer, thumbnail.step_px)
    bead = upper_bead(rgb, outer, bore, float(LOG_LEVEL[green]))
    if bead is None:
        bead = sharpened(rgb, bore, thumbnail.step_px)
    return _tire(as_ellipse(outer), as_ellipse(bead), rgb, recipe, size)


def warm_up() -> None:
    """Run the search's later rounds, which an ordinary tire never reaches, on a plain disk."""
    picture = np.full((240, 240, 3), 200, np.uint8)
    cv2.circle(picture, (120, 120), 90, (40, 40, 40), cv2.FILLED)
    find_tire(picture, Recipe())


def _tire(
    outer: Ellipse, bore: Ellipse, rgb: Pixels, recipe: Recipe, size: TireSize | None
) -> Tire:
    return Tire(
        outer=outer,
        bore=bore,
        clipped=_leaves_frame(outer, rgb),
        mm_per_px=sidewall_scale(outer, bore, recipe.mm_per_px, size),
        diameter_mm=2 * outer.semi_major_px * recipe.mm_per_px,
    )


def _leaves_frame(ellipse: Ellipse, rgb: Pixels) -> bool:
    cos, sin = math.cos(math.radians(ellipse.angle_deg)), math.sin(math.radians(ellipse.angle_deg))
    reach_x = math.hypot(ellipse.semi_major_px * cos, ellipse.semi_minor_px * sin)
    reach_y = math.hypot(ellipse.semi_major_px * sin, ellipse.semi_minor_px * cos)
    height, width = rgb.shape[:2]
    return not (
        reach_x < ellipse.x < width - 1 - reach_x and reach_y < ellipse.y < height - 1 - reach_y
    )

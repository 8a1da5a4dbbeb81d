"""Grades a picture of one mark, by the default method or by a published one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

import cv2
import numpy as np

from linesvc.domain.findings import Flaw, Mark
from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Recipe, Shape
from linesvc.vision.marks import paper
from linesvc.vision.marks.grade import grade, no_mark
from linesvc.vision.marks.naming import Look
from linesvc.vision.marks.panel import draw_panel, draw_reading
from linesvc.vision.marks.rating import rate
from linesvc.vision.marks.reading import read, stamp_radius_mm
from linesvc.vision.marks.tile import View, cut_tile

_REACH = 4.0  # In radii of a stamp.
_SPECK = 0.03  # Of a stamp's area.


class Method(StrEnum):
    DEFAULT = "default"
    PAPER = "paper"
    OTSU = "otsu"


@dataclass(frozen=True)
class Graded:
    """`explain` draws the panel that shows why."""

    mark: Mark
    explain: Callable[[], Pixels]


def grade_patch(
    picture: Pixels, recipe: Recipe, shape: Shape | None = None, method: Method = Method.DEFAULT
) -> Graded:
    """Grade the mark in a picture at the recipe's scale, recognizing its shape unless given.

    The paper does not say how marks are recognized, so all methods share color and shape.
    """
    radius_mm = stamp_radius_mm(recipe.stamps)
    radius_px = radius_mm / recipe.mm_per_px
    x, y = _strongest_ink(picture, 2 * radius_px)
    reach = math.ceil(_REACH * radius_px)
    left, top = max(x - reach, 0), max(y - reach, 0)
    patch = picture[top : y + reach, left : x + reach]
    view = View(recipe.mm_per_px)
    tile = cut_tile(patch, x - left, y - top, radius_px, view)
    reading = read(Look.at(tile, radius_mm), view, recipe, shape)
    if reading is None or reading.inked_px < _SPECK * reading.stamp.area_px:
        middle = no_mark((picture.shape[1] - 1) / 2, (picture.shape[0] - 1) / 2)
        return Graded(middle, partial(draw_reading, patch, None))
    graded = Graded(grade(reading, recipe), partial(draw_reading, patch, reading))
    if method is not Method.DEFAULT:
        graded = _published(patch, graded.mark, reading.stamp.shape, recipe, method)
    mark = graded.mark
    return replace(graded, mark=replace(mark, x=mark.x + left, y=mark.y + top))


def _strongest_ink(picture: Pixels, stamp_px: float) -> tuple[int, int]:
    """Where the picture differs most from its usual color over a stamp's width, unlike a speck."""
    usual = np.sort(picture[[0, -1]].reshape(-1, 3), axis=0)[picture.shape[1]].astype(np.float32)
    red, green, blue = cv2.split(picture - usual)
    high, low = cv2.max(cv2.max(red, green), blue), cv2.min(cv2.min(red, green), blue)
    strength = cv2.max(2 * high - low, 0.0) ** 2
    for share in (0.45, 0.25):
        side = 2 * round(share * stamp_px) + 1
        strength = cv2.blur(strength, (side, side), borderType=cv2.BORDER_CONSTANT)
    x, y = cv2.minMaxLoc(strength)[3]
    return x, y


def _published(patch: Pixels, seen: Mark, shape: Shape, recipe: Recipe, method: Method) -> Graded:
    evaluate = paper.evaluate_by_kmeans if method is Method.PAPER else paper.evaluate_by_otsu
    found = evaluate(patch, shape, recipe.stamps.hole_mm / recipe.stamps.hollow_circle_mm)
    limit = recipe.qualified_above(shape)
    mark = replace(
        seen,
        shape=shape,
        completeness=found.completeness,
        level=rate(found.completeness, limit),
        flaws=() if found.completeness > limit else (Flaw.INCOMPLETE,),
    )
    missing = (1 - found.weights) * found.inside
    return Graded(mark, partial(draw_panel, patch, found.clusters, found.inside, missing))

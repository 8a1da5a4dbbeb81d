"""Grades a picture of one mark, by the default method or by a published one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

import numpy as np

from linesvc.domain.findings import Flaw, Mark
from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Recipe, Shape
from linesvc.vision.marks import paper
from linesvc.vision.marks.grade import grade, no_mark
from linesvc.vision.marks.panel import draw_panel, draw_reading
from linesvc.vision.marks.rating import rate
from linesvc.vision.marks.reading import Reading, read_patch
from linesvc.vision.marks.segment import ink_strength, rubber_around, strongest_spot
from linesvc.vision.marks.view import View

_REACH_STAMPS = 2.0
# Shares of a stamp's area: a speck is less than the first, and only a mark is over the second.
_MIN_SHARE = 0.03
_MAIN_SHARE = 0.3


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
    patch, left, top = _around_the_ink(picture, recipe)
    reading = _main_reading(patch, recipe, shape)
    if reading is None:
        middle = no_mark((picture.shape[1] - 1) / 2, (picture.shape[0] - 1) / 2)
        return Graded(middle, partial(draw_reading, patch, None))
    graded = Graded(grade(reading, recipe), partial(draw_reading, patch, reading))
    if method is not Method.DEFAULT:
        graded = _published(patch, graded.mark, reading.stamp.shape, recipe, method)
    mark = graded.mark
    return replace(graded, mark=replace(mark, x=mark.x + left, y=mark.y + top))


def _around_the_ink(picture: Pixels, recipe: Recipe) -> tuple[Pixels, int, int]:
    """The picture itself, or of one many stamps wide the part with the ink, and its corner."""
    stamp_px = max(recipe.stamps.sizes_mm.values()) / recipe.mm_per_px
    reach = math.ceil(_REACH_STAMPS * stamp_px)
    if max(picture.shape[:2]) <= 2 * reach:
        return picture, 0, 0
    strength = ink_strength(
        np.require(picture, requirements=["C", "W"]), rubber_around(picture).color
    )
    x, y = strongest_spot(strength, stamp_px) or (0, 0)
    left, top = max(x - reach, 0), max(y - reach, 0)
    return picture[top : y + reach, left : x + reach], left, top


def _main_reading(patch: Pixels, recipe: Recipe, shape: Shape | None) -> Reading | None:
    """The first plain mark, or else the ink with the most edge on its outline."""
    doubtful = []
    for reading in read_patch(patch, View(recipe.mm_per_px), recipe, shape):
        if reading.share > _MAIN_SHARE and reading.fit.support > 0.5:
            return reading
        if reading.share > _MIN_SHARE:
            doubtful.append(reading)
    return max(doubtful, key=lambda each: each.fit.score * each.segment.contrast, default=None)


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

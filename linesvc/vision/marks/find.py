"""The marks of a whole tire, and the evidence from which each can be graded again."""

import math
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from linesvc.domain.findings import Ellipse, Mark, Tire
from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Recipe
from linesvc.vision.marks.arrays import Mask
from linesvc.vision.marks.clutter import marks_among, worth_fitting
from linesvc.vision.marks.grade import grade, no_mark
from linesvc.vision.marks.locate import locate
from linesvc.vision.marks.reading import Reading, read_patch
from linesvc.vision.marks.view import View

Origin = tuple[int, int]

_MARGIN_STAMPS = 1.0
_EDGE_PLAY_PX = 3
_SAME_MARK_STAMPS = 0.4


def find_marks(rgb: Pixels, tire: Tire, recipe: Recipe) -> tuple[Mark, ...]:
    """Every mark on the sidewall, graded, in order of bearing. Nothing is known of them before."""
    margin_px = _margin_px(tire, recipe)
    marks: list[Mark] = []
    for left, top, right, bottom in locate(
        np.require(rgb, requirements=["C", "W"]), tire, recipe.stamps, tire.mm_per_px
    ):
        left, top = max(left - margin_px, 0), max(top - margin_px, 0)
        patch = rgb[top : bottom + margin_px, left : right + margin_px]
        for mark, _ in _marks_in(patch, (left, top), tire, recipe):
            if not any(_same_place(mark, other, tire, recipe) for other in marks):
                marks.append(mark)
    return tuple(sorted(marks, key=lambda mark: mark.bearing_deg))


def cut_patch(rgb: Pixels, mark: Mark, tire: Tire) -> tuple[Pixels, Origin]:
    """A copy of the pixels that a mark's grade depends on, and their left and top."""
    left, top, width, height = mark.window_px
    if not width:  # Not found by `find_marks`: take the mark and as much again around it.
        reach = math.ceil(1.5 * mark.size_mm / tire.mm_per_px)
        left, top = max(round(mark.x) - reach, 0), max(round(mark.y) - reach, 0)
        width = height = 2 * reach
    return rgb[top : top + height, left : left + width].copy(), (left, top)


def regrade(patch: Pixels, origin: Origin, mark: Mark, tire: Tire, recipe: Recipe) -> Mark:
    """Grade a mark again from its patch. The same recipe gives the very same mark."""
    found = read_again(patch, origin, mark, tire, recipe)
    return found[0] if found else replace(no_mark(mark.x, mark.y), bearing_deg=mark.bearing_deg)


def read_again(
    patch: Pixels, origin: Origin, mark: Mark, tire: Tire, recipe: Recipe
) -> tuple[Mark, Reading] | None:
    """As `regrade`, with the measurements behind the grade; None if it is no longer a mark."""
    found = _marks_in(patch, origin, tire, recipe)
    return next((item for item in found if _same_place(item[0], mark, tire, recipe)), None)


def warm_up() -> None:
    """Compile or load every kernel, those that only a tilted tire needs included."""
    recipe = Recipe()
    picture = np.full((200, 200, 3), 40, np.uint8)
    cv2.ellipse(picture, (50, 100), (14, 12), 0, 0, 360, recipe.inks["red"], cv2.FILLED)
    outer, bore = Ellipse(100, 100, 100, 87, 0), Ellipse(100, 100, 10, 9, 0)
    find_marks(picture, Tire(outer, bore, False, recipe.mm_per_px, 80), recipe)


def _marks_in(
    patch: Pixels, origin: Origin, tire: Tire, recipe: Recipe
) -> Iterator[tuple[Mark, Reading]]:
    view, (left, top) = View.of(tire), origin
    window_px = (left, top, patch.shape[1], patch.shape[0])
    context_px = _margin_px(tire, recipe) * 5 // 6
    readings = list(read_patch(patch, view, recipe, margin_px=context_px, screen=worth_fitting))
    if not readings:
        return
    for reading in marks_among(readings, _sidewall(patch, origin, tire)):
        mark = grade(reading, recipe)
        x, y = mark.x + left, mark.y + top
        across, down = view.to_upright @ (x - tire.bore.x, y - tire.bore.y)
        bearing_deg = math.degrees(math.atan2(down, across)) % 360
        yield replace(mark, x=x, y=y, bearing_deg=bearing_deg, window_px=window_px), reading


def _sidewall(patch: Pixels, origin: Origin, tire: Tire) -> Mask:
    """The pixels of a patch that are surely not the conveyor, which may be as white as ink."""
    mask = np.zeros(patch.shape[:2], np.uint8)
    for edge, grown_px, value in ((tire.outer, -_EDGE_PLAY_PX, 1), (tire.bore, _EDGE_PLAY_PX, 0)):
        center = (round(edge.x - origin[0]), round(edge.y - origin[1]))
        axes = [max(round(px + grown_px), 0) for px in (edge.semi_major_px, edge.semi_minor_px)]
        cv2.ellipse(mask, center, axes, edge.angle_deg, 0, 360, value, cv2.FILLED)
    return mask.view(np.bool_)


def _margin_px(tire: Tire, recipe: Recipe) -> int:
    return math.ceil(_MARGIN_STAMPS * max(recipe.stamps.sizes_mm.values()) / tire.mm_per_px)


def _same_place(one: Mark, other: Mark, tire: Tire, recipe: Recipe) -> bool:
    apart_mm = math.hypot(one.x - other.x, one.y - other.y) * tire.mm_per_px
    return apart_mm < _SAME_MARK_STAMPS * min(recipe.stamps.sizes_mm.values())

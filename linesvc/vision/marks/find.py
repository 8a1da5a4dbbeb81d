"""The marks of a whole tire, and the evidence from which each can be graded again."""

import itertools
import math
from dataclasses import replace

import cv2
import numpy as np

from linesvc.domain.findings import Ellipse, Mark, Tire
from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Recipe
from linesvc.vision.ellipse import Doubles
from linesvc.vision.finite import finite
from linesvc.vision.marks.blob_judge import blob_odds, ring_samples
from linesvc.vision.marks.candidates import blob_candidates, candidates_beside
from linesvc.vision.marks.grade import grade, no_mark
from linesvc.vision.marks.panel import draw_reading
from linesvc.vision.marks.reading import Reading, Recognition, read, recognize_ink, stamp_radius_px
from linesvc.vision.marks.reading_judge import measurements, reading_odds, tile
from linesvc.vision.marks.view import View

Origin = tuple[int, int]

WORTH_READING, IS_MARK = -4.25, 1.25  # Log odds. A mark in doubt is too worn to pass anyway.
_MOST_READINGS = 40
_WINDOW_RADII = 2.7
_LEAST_INK = 45  # In levels over the rubber.


def find_marks(rgb: Pixels, tire: Tire, recipe: Recipe) -> tuple[Mark, ...]:
    """Every mark on the sidewall, graded, in order of bearing. Nothing is known of them before."""
    rgb = np.require(rgb, requirements=["C", "W"])  # Another layout would be compiled anew.
    marks: list[Mark] = []
    waiting = _worth_reading(rgb, blob_candidates(rgb, tire, recipe.stamps), tire, False)
    for x, y, size_px, odds, beside in itertools.islice(waiting, _MOST_READINGS):
        if any(_lies_on(mark, x, y, tire) for mark in marks):
            continue
        window, origin = window_at(rgb, round(x), round(y), size_px, tire, recipe)
        seen = recognize_window(window, tire, recipe)
        if not (seen and _is_mark(seen, odds, bool(beside))):
            continue
        found = _graded(seen, window, origin, tire, recipe)
        if found and not any(_lies_on(other, found[0].x, found[0].y, tire) for other in marks):
            marks.append(mark := found[0])
            if _is_crowded(seen):
                around = candidates_beside(rgb, mark.x, mark.y, recipe.stamps, tire)
                waiting += _worth_reading(rgb, around, tire, True)[:2]
    return tuple(sorted(marks, key=lambda mark: mark.bearing_deg))


def _worth_reading(rgb: Pixels, blobs: Doubles, tire: Tire, beside: bool) -> list[list[float]]:
    """The likeliest blob first: its x, y, size, log odds, and whether it lies beside a mark."""
    odds = finite(blob_odds(*ring_samples(rgb, blobs, tire, beside)))
    likely = np.column_stack([blobs[:, :3], odds])[odds > WORTH_READING]
    return sorted(([*blob, beside] for blob in likely.tolist()), key=lambda blob: -blob[3])


def _is_mark(seen: Recognition, odds: float, beside: bool) -> bool:
    return bool(finite(reading_odds(measurements(seen, odds, beside), tile(seen))) > IS_MARK)


def _is_crowded(seen: Recognition) -> bool:
    """Whether the window holds more that is bright enough to be ink, of any color."""
    dull = cv2.inRange(seen.mix.colors, (0, 0, 0), tuple(seen.mix.rubber + _LEAST_INK))
    return int(np.count_nonzero((dull == 0) & (seen.distances > 3))) > 0.1 * seen.outline.area_px


def window_at(
    rgb: Pixels, x: int, y: int, size_px: float, tire: Tire, recipe: Recipe
) -> tuple[Pixels, Origin]:
    """The pixels in which a blob is read, centered on it, and their left and top."""
    radius_px = max(0.45 * size_px, stamp_radius_px(recipe.stamps, tire.mm_per_px))
    half = math.ceil(_WINDOW_RADII * radius_px)
    across, down = min(half, x, rgb.shape[1] - 1 - x), min(half, y, rgb.shape[0] - 1 - y)
    return rgb[y - down : y + down + 1, x - across : x + across + 1], (x - across, y - down)


def recognize_window(
    window: Pixels, tire: Tire, recipe: Recipe, near: Origin | None = None
) -> Recognition | None:
    """The window alone decides: unless told, the ink is in its middle, and of a size to suit it."""
    radius_px = stamp_radius_px(recipe.stamps, tire.mm_per_px)
    if near is None:
        near = window.shape[1] // 2, window.shape[0] // 2
        radius_px = max(radius_px, (min(near) - 1) / _WINDOW_RADII)
    return recognize_ink(window, near, radius_px, View.of(tire), recipe)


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
    """As `regrade`, with the measurements behind the grade; None if the mark is not there."""
    found = _graded(recognize_window(patch, tire, recipe), patch, origin, tire, recipe)
    if found is None or math.hypot(found[0].x - mark.x, found[0].y - mark.y) > 0.5:
        # A patch of release 0.1.0 is not centered on its mark, and may hold several.
        place = max(round(mark.x) - origin[0], 0), max(round(mark.y) - origin[1], 0)
        found = _graded(recognize_window(patch, tire, recipe, place), patch, origin, tire, recipe)
    return found if found and _lies_on(mark, found[0].x, found[0].y, tire) else None


def explain(rgb: Pixels, mark: Mark, tire: Tire, recipe: Recipe) -> Pixels:
    """Three tiles side by side: the mark, its clusters, and its outline with the missing area."""
    patch, origin = cut_patch(rgb, mark, tire)
    found = read_again(patch, origin, mark, tire, recipe)
    return draw_reading(patch, found[1] if found else None)


def warm_up() -> None:
    """Compile or load every kernel."""
    recipe = Recipe()
    picture = np.full((200, 200, 3), 40, np.uint8)
    picture[::4] = 60
    cv2.circle(picture, (50, 100), 14, recipe.inks["red"], cv2.FILLED)
    outer, bore = Ellipse(100, 100, 100, 100, 0), Ellipse(100, 100, 10, 10, 0)
    tire = Tire(outer, bore, False, recipe.mm_per_px, 80)
    find_marks(picture, tire, recipe)
    regrade(picture, (0, 0), no_mark(50, 100), tire, recipe)  # Whatever the judges said.


def _graded(
    seen: Recognition | None, window: Pixels, origin: Origin, tire: Tire, recipe: Recipe
) -> tuple[Mark, Reading] | None:
    """The mark in the frame's pixels."""
    if seen is None or (reading := read(seen, recipe)) is None:
        return None
    mark = grade(reading, recipe)
    x, y = mark.x + origin[0], mark.y + origin[1]
    across, down = seen.view.to_upright @ (x - tire.bore.x, y - tire.bore.y)
    bearing_deg = math.degrees(math.atan2(down, across)) % 360
    window_px = (*origin, window.shape[1], window.shape[0])
    return replace(mark, x=x, y=y, bearing_deg=bearing_deg, window_px=window_px), reading


def _lies_on(mark: Mark, x: float, y: float, tire: Tire) -> bool:
    return math.hypot(mark.x - x, mark.y - y) * tire.mm_per_px < 0.5 * mark.size_mm

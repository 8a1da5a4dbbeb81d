"""The pixels that a mark's grade depends on. Kept as evidence, they give the same grade again."""

import math
from dataclasses import dataclass, replace

import numpy as np

from linesvc.domain.findings import Mark, Tire
from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Recipe
from linesvc.vision.arrays import solved
from linesvc.vision.marks.grade import grade, no_mark
from linesvc.vision.marks.naming import Look
from linesvc.vision.marks.panel import draw_reading
from linesvc.vision.marks.reading import Reading, read, stamp_radius_mm
from linesvc.vision.marks.tile import Tile, View, cut_tile

Origin = tuple[int, int]

_WINDOW_RADII = 2.7


@dataclass(frozen=True, eq=False)
class Window:
    """`pixels` (height, width, 3) has its left and top at `origin` in the picture."""

    pixels: Pixels
    origin: Origin
    tire: Tire
    recipe: Recipe

    @classmethod
    def around(
        cls, rgb: Pixels, x: int, y: int, size_mm: float, tire: Tire, recipe: Recipe
    ) -> "Window":
        """Centered on a piece of ink of that size."""
        radius_px = max(size_mm / 2, stamp_radius_mm(recipe.stamps)) / tire.mm_per_px
        x, y = min(max(x, 0), rgb.shape[1] - 1), min(max(y, 0), rgb.shape[0] - 1)
        half = math.ceil(_WINDOW_RADII * radius_px)
        across, down = min(half, x, rgb.shape[1] - 1 - x), min(half, y, rgb.shape[0] - 1 - y)
        pixels = rgb[y - down : y + down + 1, x - across : x + across + 1]
        return cls(pixels, (x - across, y - down), tire, recipe)

    def tile(self, near: tuple[float, float] | None = None) -> Tile:
        """Unless told where the ink is, it is in the middle, and of a size to suit the window."""
        radius_px = stamp_radius_mm(self.recipe.stamps) / self.tire.mm_per_px
        if near is None:
            near = self.pixels.shape[1] // 2, self.pixels.shape[0] // 2
            radius_px = max(radius_px, (max(near) - 1) / _WINDOW_RADII)
        return cut_tile(self.pixels, *near, radius_px, View.of(self.tire))

    def look(self, near: tuple[float, float] | None = None) -> Look:
        return Look.at(self.tile(near), stamp_radius_mm(self.recipe.stamps))

    def graded(self, reading: Reading) -> Mark:
        """The mark in the picture's pixels."""
        mark = grade(reading, self.recipe)
        x, y = mark.x + self.origin[0], mark.y + self.origin[1]
        window_px = (*self.origin, self.pixels.shape[1], self.pixels.shape[0])
        bearing = bearing_deg(x, y, self.tire)
        return replace(mark, x=x, y=y, bearing_deg=bearing, window_px=window_px)


def bearing_deg(x: float, y: float, tire: Tire) -> float:
    """The direction of a place from the tire's axis, seen head-on."""
    across, down = solved(View.of(tire).to_picture, np.array([x - tire.bore.x, y - tire.bore.y]))
    return math.degrees(math.atan2(down, across)) % 360


def lies_on(mark: Mark, x: float, y: float, tire: Tire) -> bool:
    return math.hypot(mark.x - x, mark.y - y) * tire.mm_per_px < 0.5 * mark.size_mm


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
    window = Window(patch, origin, tire, recipe)
    # A patch of release 0.1.0 is not centered on its mark, and may hold several.
    for near in (None, (mark.x - origin[0], mark.y - origin[1])):
        if reading := read(window.look(near), View.of(tire), recipe):
            again = window.graded(reading)
            same = (
                math.hypot(again.x - mark.x, again.y - mark.y) < 0.5 and again.shape is mark.shape
            )
            if same or (near and lies_on(mark, again.x, again.y, tire)):
                return again, reading
    return None


def explain(rgb: Pixels, mark: Mark, tire: Tire, recipe: Recipe) -> Pixels:
    """Three tiles side by side: the mark, its clusters, and its outline with the missing area."""
    patch, origin = cut_patch(rgb, mark, tire)
    found = read_again(patch, origin, mark, tire, recipe)
    return draw_reading(patch, found[1] if found else None)

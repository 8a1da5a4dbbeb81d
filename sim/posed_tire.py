"""A good tire, drawn to order: as one station's recipe sees it, and as its MES expects it."""

import functools
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np

from linesvc.domain.expectation import Expectation, TireSize
from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import LightLimits, Recipe
from sim.render.picture import draw_unmarked, view_of
from sim.render.presets import line_scene
from sim.render.scene import Camera, Conveyor, Ground, Scene
from sim.render.sensor import through_lens
from sim.render.stamp import Impression, paint_mark
from sim.render.view import USUAL_WIDTH_MM

LookUp = Callable[[str], Expectation]

_USUAL_BACKGROUND, _USUAL_RUBBER = 0.45, 0.18
_RIM_SHARE = 0.64
_NOISE = 2


class PosedTires:
    """What a simulated camera sees on a line that it cannot watch: it overhears each look-up."""

    def __init__(self, recipe: Recipe, patience_s: float) -> None:
        self._recipe = recipe
        self._patience_s = patience_s
        largest_mm = max(recipe.for_product(code).max_tire_mm for code in ("", *recipe.products))
        height_px = 2 * round(0.56 * largest_mm / recipe.mm_per_px)
        self.size_px = (2 * round(0.6 * height_px), height_px)
        self._studio = ThreadPoolExecutor(1)
        self._bare = functools.lru_cache(8)(self._draw_bare)
        self._marked = functools.lru_cache(8)(self._draw_marked)
        self._heard = threading.Event()
        self._next: Future[Pixels] = self._studio.submit(self._marked, Expectation("", ()))
        self._rng = np.random.default_rng()
        self._noise = self._rng.integers(2 * _NOISE + 1, size=self.size_px[::-1], dtype=np.uint8)

    def overhear(self, look_up: LookUp) -> LookUp:
        def look_up_and_pose(barcode: str) -> Expectation:
            self._heard.clear()
            try:
                expectation = look_up(barcode)
                self._next = self._studio.submit(self._marked, expectation)
                return expectation
            finally:
                self._heard.set()

        return look_up_and_pose

    def expose(self, _at_s: float) -> Pixels:
        """An RGGB mosaic. With no answer from the MES, the last tire is shown again."""
        self._heard.wait(self._patience_s)
        self._heard.clear()
        noise = np.roll(self._noise, self._rng.integers(self._noise.size))
        return np.asarray(cv2.addWeighted(self._next.result(), 1, noise, 1, -_NOISE))

    def _draw_marked(self, expectation: Expectation) -> Pixels:
        recipe = self._recipe.for_product(expectation.product_code)
        size = expectation.size
        outer_mm = size.outer_diameter_mm if size else (recipe.min_tire_mm + recipe.max_tire_mm) / 2
        rim_mm = size.rim_diameter_mm if size else _RIM_SHARE * outer_mm
        scene, bare = self._bare(outer_mm, rim_mm * (1 + recipe.bead_ratio_offset))
        picture, view = bare.copy(), view_of(scene)
        # The first two keep their angle, side by side if it is small; the rest share what is left.
        angle_deg = 90 if expectation.angle_deg is None else expectation.angle_deg
        spacing_deg = (360 - angle_deg) / max(len(expectation.marks) - 1, 1)
        for index, mark in enumerate(expectation.marks):
            bearing_deg = 20 + (index and angle_deg + (index - 1) * spacing_deg)
            at_px, px_per_mm = view.spot(bearing_deg, 0.65 if index % 2 else 0.35)
            if ink := recipe.inks.get(mark.color):  # The station itself names one that it lacks.
                impression = Impression(mark.color, mark.shape, ink=ink, stamps=recipe.stamps)
                paint_mark(picture, impression, at_px[0], at_px[1], px_per_mm)
        return through_lens(picture, scene.camera)

    def _draw_bare(self, outer_mm: float, rim_mm: float) -> tuple[Scene, Pixels]:
        background, rubber = _levels(self._recipe.light)
        scene = replace(
            line_scene(1),
            camera=Camera(*self.size_px, self._recipe.mm_per_px),
            conveyor=Conveyor(Ground.WHITE_FLOOR, background),
            size=TireSize(outer_mm, rim_mm, USUAL_WIDTH_MM),
            offset_mm=(0.0, 0.0),
            rubber_level=rubber,
            marks=(),
            clutter=frozenset(),
        )
        return scene, draw_unmarked(scene).picture


def _levels(light: LightLimits) -> tuple[float, float]:
    """The belt as it was taught, and rubber that is bright enough and stands out from it."""
    least = 1.4 * light.min_rubber_level
    background = light.background_level or min(max(_USUAL_BACKGROUND, 2.5 * least), 0.95)
    rubber = max(min(_USUAL_RUBBER, background / 2), least)
    if rubber > 0.75 * background:  # A belt as dark as rubber.
        rubber = max(1.6 * background, _USUAL_RUBBER, least)
    return background, rubber

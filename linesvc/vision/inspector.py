"""The whole inspection of one frame: demosaic, tire, light, marks, surface."""

import time
from collections.abc import Callable

import cv2
import numpy as np

from linesvc.findings import Findings
from linesvc.pictures import Frame, Pixels
from linesvc.recipe import Recipe
from linesvc.values import TireSize
from linesvc.vision.light import measure_light
from linesvc.vision.marks import find_marks
from linesvc.vision.surface.check import check_surface
from linesvc.vision.surface.model import SurfaceModel
from linesvc.vision.tire import find_tire


class Inspector:
    """Belongs to one thread, since it reuses its buffer. Without a model, no surface is checked.

    `stage_s` holds the time that each stage of the latest inspection took on `clock`.
    """

    def __init__(
        self,
        recipe: Recipe,
        model: SurfaceModel | None,
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        self._recipe = recipe
        self._model = model
        self._clock = clock
        self._lap_started_s = 0.0
        self._buffer: Pixels | None = None
        self.stage_s: dict[str, float] = {}

    def inspect(self, frame: Frame, size: TireSize | None = None) -> Findings:
        self.stage_s, self._lap_started_s = {}, self._clock()
        rgb = frame.rgb(self._buffer)
        if rgb is not frame.pixels:  # The caller's own pixels must never become our buffer.
            self._buffer = rgb
        self._lap("demosaic")
        tire = find_tire(rgb, self._recipe, size)
        light = measure_light(rgb, tire)
        self._lap("tire and light")
        if tire is None:
            return Findings(light, None)
        marks = find_marks(rgb, tire, self._recipe)
        self._lap("marks")
        surface = check_surface(rgb, tire, marks, self._model) if self._model else None
        self._lap("surface")
        return Findings(light, tire, marks, surface)

    def warm_up(self) -> None:
        """Compile or load every kernel, so that the first tire takes no longer than the rest."""
        cv2.setNumThreads(1)  # Waking a pool costs more than it saves, and delays the PLC's thread.
        Inspector(
            self._recipe.model_copy(update={"mm_per_px": _DUMMY_MM_PER_PX}), self._model
        ).inspect(_dummy_tire(self._recipe))

    def _lap(self, stage: str) -> None:
        now_s = self._clock()
        self.stage_s[stage], self._lap_started_s = now_s - self._lap_started_s, now_s


_DUMMY_MM_PER_PX = 0.4


def _dummy_tire(recipe: Recipe) -> Frame:
    """A gray ring with a white mark of each shape, one of them chipped."""
    picture = np.full((1400, 1400), 150, np.uint8)
    cv2.circle(picture, (700, 700), 680, 45, -1)
    cv2.circle(picture, (700, 700), 440, 150, -1)
    radius = round(recipe.stamps.solid_circle_mm / 2 / _DUMMY_MM_PER_PX)
    cv2.circle(picture, (700, 140), radius, 235, -1)
    cv2.circle(picture, (700 + radius, 140), radius // 2, 45, -1)
    cv2.circle(picture, (700, 1260), radius * 3 // 4, 235, radius // 2)
    cv2.fillPoly(picture, [cv2.ellipse2Poly((140, 700), (18, 18), 0, 0, 360, 90)], 235)
    cv2.fillPoly(picture, [cv2.ellipse2Poly((1260, 700), (20, 20), 0, 0, 360, 120)], 235)
    return Frame(picture, "BayerRG8")

"""The whole inspection of one frame: demosaic, tire, light, marks, surface."""

import time
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from linesvc.domain.decision import light_fault
from linesvc.domain.expectation import TireSize
from linesvc.domain.findings import Findings, Tire
from linesvc.domain.frame import Frame, Pixels
from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import SurfacePolicy
from linesvc.vision.light import measure_light
from linesvc.vision.marks import find_marks
from linesvc.vision.marks import warm_up as warm_up_marks
from linesvc.vision.surface.check import check_surface
from linesvc.vision.surface.check import warm_up as warm_up_surface
from linesvc.vision.surface.model import SurfaceModel
from linesvc.vision.tire import find_tire
from linesvc.vision.tire import warm_up as warm_up_tire
from linesvc.vision.tire.scale import plausible_recipe

_LARGEST_TIRE_MM = 4500  # Only a wrong scale gives more, and the strip would outgrow OpenCV.
_SCRATCH_BYTES = 30_000_000


class Inspector:
    """Belongs to one thread, since it reuses its buffer. Without a model, no surface is checked.

    With `guess_scale`, for pictures of unknown origin, a tire of implausible size is taken to
    show that the recipe's scale does not apply. On a line it is a tire of the wrong size.

    `stage_s` holds the time on `clock` that each stage of the latest inspection took.
    """

    def __init__(
        self,
        recipe: Recipe,
        model: SurfaceModel | None,
        policy: SurfacePolicy | None = None,
        *,
        guess_scale: bool = False,
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        self._recipe = recipe
        self._model = model
        self._policy = policy or SurfacePolicy()
        self._guess_scale = guess_scale
        self._clock = clock
        self._lap_started_s = 0.0
        self._buffer: Pixels | None = None
        self.stage_s: dict[str, float] = {}
        # Once it has freed so large a block, glibc keeps smaller ones instead of handing them
        # back to the system after each tire, which would cost a tenth of the time.
        np.empty(_SCRATCH_BYTES, np.uint8)

    def use(self, recipe: Recipe, model: SurfaceModel | None, policy: SurfacePolicy) -> None:
        """Inspect by these from now on."""
        self._recipe, self._model, self._policy = recipe, model, policy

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
        recipe, model = self.recipe_for(tire), self._model
        if recipe is not self._recipe:
            tire = replace(tire, mm_per_px=recipe.mm_per_px)
        marks = find_marks(rgb, tire, recipe)
        self._lap("marks")
        surface = None
        unwraps = 2 * tire.outer.semi_major_px * tire.mm_per_px <= _LARGEST_TIRE_MM
        if model and unwraps and not light_fault(light, recipe.light, tire_in_view=True):
            unfit = tire.clipped or model.misfit(recipe.mm_per_px, camera_simulated=True)
            surface = check_surface(rgb, tire, marks, model, self._policy)
            surface = replace(surface, fit_picture=not unfit)
        self._lap("surface")
        return Findings(light, tire, marks, surface)

    def recipe_for(self, tire: Tire) -> Recipe:
        """The recipe by which this tire's marks are graded."""
        return plausible_recipe(tire, self._recipe) if self._guess_scale else self._recipe

    def warm_up(self) -> None:
        """Compile or load every kernel, so that the first tire takes no longer than the rest."""
        warm_up_tire()
        warm_up_marks()
        Inspector(Recipe(), self._model).inspect(_plain_tire())
        if self._model:
            warm_up_surface(self._model)

    def _lap(self, stage: str) -> None:
        now_s = self._clock()
        self.stage_s[stage], self._lap_started_s = now_s - self._lap_started_s, now_s


def _plain_tire() -> Frame:
    picture = np.full((1000, 1000), 150, np.uint8)
    for radius_px, level in ((480, 45), (320, 20), (295, 150)):
        cv2.circle(picture, (500, 500), radius_px, level, cv2.FILLED)
    return Frame(picture, "BayerRG8")

"""The whole inspection of one frame: outline, mold, ink, surface."""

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
from linesvc.vision.burst import Developed, develop
from linesvc.vision.burst.lamps import held_against
from linesvc.vision.light import measure_light
from linesvc.vision.marks import find_ink
from linesvc.vision.network import weights_id
from linesvc.vision.strip import Grid, Sidewall
from linesvc.vision.surface.check import Examination, examine, surface_of
from linesvc.vision.surface.model import SurfaceModel
from linesvc.vision.tire.scale import at_its_height, plausible_recipe

_LARGEST_TIRE_MM = 4500  # Only a wrong scale gives more, and the strip would outgrow OpenCV.
_SCRATCH_BYTES = 30_000_000


class Inspector:
    """Belongs to one thread, since it reuses its buffer. Without a model, no surface is checked.

    With `guess_scale`, for pictures of unknown origin, a tire of implausible size is taken to
    show that the recipe's scale does not apply. On a line it is a tire of the wrong size.

    Of the latest inspection, `stage_s` holds the time on `clock` that each stage took,
    `developed` its picture, and `examination` what the surface's result rests on.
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
        self.developed: Developed | None = None
        self.examination: Examination | None = None
        # Once it has freed so large a block, glibc keeps smaller ones instead of handing them
        # back to the system after each tire, which would cost a tenth of the time.
        np.empty(_SCRATCH_BYTES, np.uint8)

    def use(self, recipe: Recipe, model: SurfaceModel | None, policy: SurfacePolicy) -> None:
        """Inspect by these from now on."""
        self._recipe, self._model, self._policy = recipe, model, policy

    def inspect(self, frame: Frame, size: TireSize | None = None) -> Findings:
        """`size` is what the MES says of the tire. Without it, a known mold may tell."""
        self.stage_s, self.examination, self._lap_started_s = {}, None, self._clock()
        self.developed = developed = develop(frame, self._buffer)
        rgb = developed.rgb
        if rgb is not frame.pixels:  # The caller's own pixels must never become our buffer.
            self._buffer = rgb
        self._lap("demosaic")

        tire = developed.tire(self._recipe, size)
        shots = held_against(developed.shots, self._model.origin.lights_deg if self._model else ())
        seen = Findings(measure_light(rgb, tire), tire, weights=weights_id(), shots=shots)
        self._lap("outline and light")
        if tire is None or any(shot.trouble for shot in shots):
            return seen
        recipe = self.recipe_for(tire)
        if recipe is not self._recipe:
            tire = replace(tire, mm_per_px=recipe.mm_per_px)
        if tire.diameter_mm > _LARGEST_TIRE_MM and recipe is self._recipe:
            return seen
        model = None if light_fault(seen.light, recipe.light, tire_in_view=True) else self._model

        sidewall = Sidewall(rgb, tire, developed.slopes)
        match = model.library.match(sidewall) if model else None
        mold, grid = (match.mold, match.grid) if match else (None, Grid.of(tire))
        if mold and mold.stated_size and not size and recipe is self._recipe:
            grid = replace(grid, tire=at_its_height(grid.tire, recipe, mold.stated_size))
        tire, molded_ink = grid.tire, mold.ink if mold else None
        self._lap("mold")

        ink = find_ink(sidewall, grid, molded_ink, recipe)
        other_ink = tuple(other for other, _ in ink.others)
        self._lap("marks")

        surface = None
        if model:
            self.examination = examine(sidewall, grid, mold, ink, model)
            other_ink = self.examination.other_ink
            misfit = model.misfit(recipe.mm_per_px, camera_simulated=True, shots=len(frame.shots))
            surface = replace(
                surface_of(self.examination, sidewall, model, self._policy),
                label_bearing_deg=ink.label_bearing_deg,
                fit_picture=not (tire.clipped or misfit),
            )
        self._lap("surface")
        return replace(
            seen,
            tire=tire,
            marks=tuple(ink.marks),
            surface=surface,
            other_ink=other_ink,
            unread_ink=ink.unread,
        )

    def recipe_for(self, tire: Tire) -> Recipe:
        """The recipe by which this tire's marks are graded."""
        return plausible_recipe(tire, self._recipe) if self._guess_scale else self._recipe

    def warm_up(self) -> None:
        """Load the networks and index the molds, so that the first tire takes no longer."""
        picture = np.full((400, 400, 3), 150, np.uint8)
        for radius_px, level in ((190, 45), (125, 20), (115, 150)):
            cv2.circle(picture, (200, 200), radius_px, (level,) * 3, cv2.FILLED)
        cv2.circle(picture, (200, 45), 14, (230, 45, 45), cv2.FILLED)
        Inspector(Recipe(), self._model).inspect(Frame(picture))

    def _lap(self, stage: str) -> None:
        now_s = self._clock()
        self.stage_s[stage], self._lap_started_s = now_s - self._lap_started_s, now_s

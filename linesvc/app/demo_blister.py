"""The demo's tire with a blister that one light passes, and what the station did with it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from linesvc.app.demo_model import demo_model_path
from linesvc.domain.decision import judge
from linesvc.domain.progress import Progress
from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import SurfacePolicy
from linesvc.domain.values import Reason, Record, Route, Verdict
from linesvc.training.model_file import load_model
from linesvc.vision.inspector import Inspector
from sim.belt import BeltTire
from sim.bursts import molds_under
from sim.defects import expectation_of
from sim.pool import PoolTire, pool_tire
from sim.render.picture import render
from sim.render.presets import line_scene
from sim.render.scene import Damage

_MOST_TRIED = 30


@dataclass(frozen=True)
class Shown:
    barcode: str
    route: Route
    summary: str
    under_one_light: str


@dataclass(frozen=True)
class Blister:
    """`under_one_light` is the verdict and the summary of a station with one light."""

    tire: PoolTire
    under_one_light: str

    def on_the_line(
        self, tires: Iterable[BeltTire[PoolTire]], records: Iterable[Record]
    ) -> Shown | None:
        """The first time that it was judged, if it ever was."""
        passes = {each.id for each in tires if each.product is self.tire}
        for record in records:
            if record.tire in passes and record.judgment.verdict is not Verdict.UNINSPECTED:
                route, summary = record.route or Route.UNKNOWN, record.judgment.summary
                return Shown(record.tire.barcode, route, summary, self.under_one_light)
        return None


def missed_blister(seed: int, lights: int, progress: Progress) -> Blister:
    """The first that one light passes, or else the last that was tried.

    Nothing here asks what several lights make of it.
    """
    recipe = Recipe()
    inspector = Inspector(recipe, load_model(demo_model_path(progress)))
    for number in np.random.default_rng([seed, 6]).integers(2**40, size=_MOST_TRIED).tolist():
        # An odd seed, as in the pool, so that no model has met this tire.
        sound = line_scene(2 * number + 1, number % molds_under(lights))
        scene, expectation = replace(sound, damage=Damage.BLISTER), expectation_of(sound)
        findings = inspector.inspect(render(scene)[0], expectation.size)
        judgment = judge(findings, expectation, recipe, SurfacePolicy())
        if judgment.verdict is Verdict.PASS:
            break
    tire = pool_tire(scene, expectation, Reason.SURFACE_DEFECT.value, lights)
    return Blister(tire, f"{judgment.verdict}, {judgment.summary}")

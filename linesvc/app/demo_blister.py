"""The demo's tire with a blister: what the station did with it, and what one light makes of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from linesvc.app.demo_model import demo_model_path
from linesvc.domain.decision import judge
from linesvc.domain.progress import Progress
from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import SurfacePolicy
from linesvc.domain.values import Record, Route, Verdict
from linesvc.training.model_file import load_model
from linesvc.vision.inspector import Inspector
from sim.belt import BeltTire
from sim.pool import PoolTire
from sim.products import PRODUCTS
from sim.render.picture import render
from sim.render.scene import Damage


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


def blister_among(pool: Sequence[PoolTire], progress: Progress) -> Blister | None:
    for tire in pool:
        if tire.scene and tire.scene.damage is Damage.BLISTER:
            expectation = tire.expectation
            recipe = Recipe(stamps=PRODUCTS[expectation.product_code])
            inspector = Inspector(recipe, load_model(demo_model_path(progress)))
            findings = inspector.inspect(render(tire.scene)[0], expectation.size)
            judgment = judge(findings, expectation, recipe, SurfacePolicy())
            return Blister(tire, f"{judgment.verdict}, {judgment.summary}")
    return None

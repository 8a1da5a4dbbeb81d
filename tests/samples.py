"""Plain values for tests of everything that is not vision."""

from datetime import UTC, datetime

from linesvc.domain.expectation import Expectation, ExpectedMark, TireSize
from linesvc.domain.findings import Ellipse, Findings, Flaw, Light, Mark, Tire
from linesvc.domain.recipe import Shape
from linesvc.domain.surface import Surface, SurfaceMode
from linesvc.domain.values import Judgment, Record, TireId, Verdict, Versions

RED_CIRCLE = ExpectedMark("red", Shape.SOLID_CIRCLE)
YELLOW_RING = ExpectedMark("yellow", Shape.HOLLOW_CIRCLE)
EXPECTATION = Expectation("P205", (RED_CIRCLE, YELLOW_RING), TireSize(632, 406, 205), 90.0)
LIGHT = Light(rubber_level=0.15, background_level=0.4, saturated_share=0.0)
TIRE = Tire(Ellipse(1200, 1000, 790, 790, 0), Ellipse(1200, 1000, 500, 500, 0), False, 0.4, 632)
SOUND = Surface(score=0.1, threshold=0.5, coverage=1.0, regions=())
CRACKED = Surface(score=0.9, threshold=0.5, coverage=1.0, regions=())
VERSIONS = Versions("0", "recipe", "model")
PASS = Judgment(Verdict.PASS, (), "fine")


def mark(kind, completeness=99.0, bearing_deg=0.0, flaws=()):
    level = 1 if completeness > 90 else 4
    flaws = flaws or ((Flaw.INCOMPLETE,) if level > 2 else ())
    return Mark(0, 0, kind.color, kind.shape, completeness, level, flaws, 11, 1, 0, bearing_deg)


GOOD = Findings(LIGHT, TIRE, (mark(RED_CIRCLE), mark(YELLOW_RING, bearing_deg=90)), SOUND)


def record(number=1, route=None, barcode=None, judgment=PASS):
    return Record(
        result_id=f"result-{number}",
        created_at=datetime(2026, 1, 1, tzinfo=UTC),
        station="test",
        tire=TireId(1, number, f"{number:010}" if barcode is None else barcode),
        judgment=judgment,
        expectation=EXPECTATION,
        findings=GOOD,
        surface_mode=SurfaceMode.ENFORCE,
        versions=VERSIONS,
        simulated=True,
        route=route,
    )

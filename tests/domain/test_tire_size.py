from dataclasses import replace

import pytest

from linesvc.domain.decision import judge
from linesvc.domain.expectation import StatedSize, TireSize
from linesvc.domain.findings import Ellipse, Tire
from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import SurfacePolicy
from linesvc.domain.tire_size import size_flaw
from linesvc.domain.values import Reason
from tests import samples


def size(designation):
    return TireSize(**StatedSize.model_validate(designation).model_dump())


def seen(designation, nearer=1.0, bead=1.0):
    outer_mm, rim_mm, _ = vars(size(designation)).values()
    outer, bore = (Ellipse(0, 0, mm * nearer / 2, 1, 0) for mm in (outer_mm, rim_mm * bead))
    return Tire(outer, bore, False, 1, outer_mm * nearer)


@pytest.mark.parametrize(
    "pair",
    [
        ("205/55R16", "225/45R17"),  # Alike in diameter.
        ("205/55R16", "205/55R17"),
        ("245/35R19", "245/35R20"),  # The ratio moves least on a low sidewall.
        ("205/55R16", "205/60R16"),
    ],
)
def test_a_tire_of_the_next_size_is_rejected(pair):
    for made, ordered in (pair, pair[::-1]):
        findings = replace(samples.GOOD, tire=seen(made))
        expectation = replace(samples.EXPECTATION, size=size(ordered))
        judgment = judge(findings, expectation, Recipe(), SurfacePolicy())
        assert judgment.reasons == (Reason.TIRE_WRONG_SIZE,)


@pytest.mark.parametrize("nearer", [0.94, 1, 1.06])
def test_the_right_tire_fits_at_any_height(nearer):
    assert size_flaw(seen("245/35R19", nearer), size("245/35R19"), Recipe()) is None


def test_the_offset_that_a_reject_names_makes_such_tires_fit():
    tire, ordered = seen("205/55R16", bead=0.97), size("205/55R16")
    assert "bead ratio -3.0%" in size_flaw(tire, ordered, Recipe())
    assert size_flaw(tire, ordered, Recipe(bead_ratio_offset=-0.03)) is None

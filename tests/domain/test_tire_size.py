from dataclasses import replace

import pytest

from linesvc.domain.decision import judge
from linesvc.domain.expectation import StatedSize, TireSize
from linesvc.domain.findings import Ellipse, Tire
from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import Surface, SurfacePolicy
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


@pytest.mark.parametrize(
    ("ordered", "bead", "mode", "fits"),
    [
        ("205/55R16", 1.06, "enforce", True),  # Whatever this mold's shoulder does to the ratio.
        ("205/55R16", 1.06, "shadow", False),
        ("215/55R16", 1.0, "enforce", False),  # 1.7% in diameter, which the ratio lets pass.
        ("215/55R16", 1.0, "shadow", True),
    ],
)
def test_a_known_mold_decides_the_size_where_the_surface_is_enforced(ordered, bead, mode, fits):
    surface = Surface(-1, 1, 1, (), "a1", size("205/55R16"))
    findings = replace(samples.GOOD, tire=seen("205/55R16", bead=bead), surface=surface)
    expectation = replace(samples.EXPECTATION, size=size(ordered))
    judgment = judge(findings, expectation, Recipe(), SurfacePolicy(mode=mode))
    assert judgment.reasons == (() if fits else (Reason.TIRE_WRONG_SIZE,))


@pytest.mark.parametrize("nearer", [0.94, 1, 1.06])
def test_the_right_tire_fits_at_any_height(nearer):
    assert size_flaw(seen("245/35R19", nearer), size("245/35R19"), Recipe()) is None


def test_the_offset_that_a_reject_names_makes_such_tires_fit():
    tire, ordered = seen("205/55R16", bead=0.97), size("205/55R16")
    assert "bead ratio -3.0%" in size_flaw(tire, ordered, Recipe())
    assert size_flaw(tire, ordered, Recipe(bead_ratio_offset=-0.03)) is None


def test_a_real_tire_fits_before_its_offset_is_known():
    """A photograph of one shows +3.8% at the bead's heel. `teach` makes its diameter right."""
    tire, ordered = seen("185/65R15", bead=1.038), size("185/65R15")
    assert size_flaw(tire, ordered, Recipe()) is None
    assert size_flaw(tire, ordered, Recipe(bead_ratio_offset=0.01))
    for other in ("185/70R14", "175/60R16", "185/70R15", "185/65R14", "185/65R16"):
        assert size_flaw(tire, size(other), Recipe(bead_ratio_offset=0.038)), other


@pytest.mark.parametrize("nearer", [0.985, 1, 1.015])
@pytest.mark.parametrize("share", [0.97, 1.03])
def test_three_percent_in_diameter_are_caught(share, nearer):
    tire = seen("205/55R16", nearer * share, bead=1 / share)
    assert size_flaw(tire, size("205/55R16"), Recipe())

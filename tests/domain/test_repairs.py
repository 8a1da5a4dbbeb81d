"""What was accepted on a repaired tire passes at any rotation, and nothing else does."""

import cmath
import math
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from linesvc.domain.acceptance import Acceptance
from linesvc.domain.decision import defects_of, judge
from linesvc.domain.errors import InputError
from linesvc.domain.expectation import ExpectedMark
from linesvc.domain.recipe import Recipe, Shape
from linesvc.domain.repairs import acceptable_spots, landmarks_of
from linesvc.domain.surface import Region, SurfacePolicy
from linesvc.domain.values import Reason, Verdict
from tests.samples import CRACKED, EXPECTATION, GOOD, RED_CIRCLE, TIRE, YELLOW_RING, mark

RULES = Recipe(), SurfacePolicy()
UNMARKED = replace(EXPECTATION, marks=(), angle_deg=None)
CROSSED_OUT = ExpectedMark("red", Shape.UNKNOWN)
PATCH = (200, 260, 40)  # Bearing, radius and size.
turns = st.floats(0, 360)


def at(bearing_deg, radius_mm):
    offset = cmath.rect(radius_mm / TIRE.mm_per_px, math.radians(bearing_deg))
    return {"x": TIRE.outer.x + offset.real, "y": TIRE.outer.y + offset.imag}


def seen(turn_deg=0.0, patches=(PATCH,), extra=((CROSSED_OUT, 30),), marked=True, **surface):
    kinds = (*((RED_CIRCLE, 0), (YELLOW_RING, 90)) * marked, *extra)
    marks = [replace(mark(k, 99, deg + turn_deg), **at(deg + turn_deg, 250)) for k, deg in kinds]
    regions = [
        Region(**at(deg + turn_deg, radius_mm), width=0, height=0, score=1, size_mm=size_mm)
        for deg, radius_mm, size_mm in patches
    ]
    fields = {"regions": tuple(regions), "mold": "3fa2c1", "all_listed": True} | surface
    return replace(GOOD, marks=tuple(marks), surface=replace(CRACKED, **fields))


def accepting(findings, expectation=EXPECTATION):
    defects = defects_of(findings, expectation, *RULES)
    places = acceptable_spots(findings, defects), landmarks_of(findings, defects)
    accepted = Acceptance(datetime.now(UTC), "Ann", "qa", "buffed", "007", "id", "words", *places)
    return replace(expectation, accepted=accepted)


@given(turns, turns)
def test_it_passes_however_it_lies_and_says_who_accepted_what(first_deg, second_deg):
    judgment = judge(seen(second_deg), accepting(seen(first_deg)), *RULES)
    assert judgment.verdict is Verdict.PASS
    start = "red circle 99%, yellow ring 99%, accepted by Ann: extra red mark; surface defect: "
    assert judgment.summary.startswith(start)


CHANGES = {
    "a second defect": {"patches": (PATCH, (300, 260, 15))},
    "a defect beside the patch": {"patches": (PATCH, (208, 260, 15))},
    "a like defect elsewhere": {"patches": ((20, 260, 40),)},
    "the patch has grown": {"patches": ((200, 260, 65),)},
    "another ink in the old mark's place": {"extra": ((YELLOW_RING, 30),)},
    "a hold mark on the patch": {"extra": ((CROSSED_OUT, 30), (RED_CIRCLE, 200))},
    "more is wrong than was listed": {"all_listed": False},
    "the mold is not known": {"mold": None, "new_mold": True},
    "its own marks are gone": {"marked": False},
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@given(turn_deg=turns)
def test_anything_else_still_rejects_it(change, turn_deg):
    assert judge(seen(turn_deg, **change), accepting(seen()), *RULES).verdict is Verdict.REJECT


def test_it_excuses_no_fault_of_the_station():
    judgment = judge(seen(coverage=0.9), accepting(seen()), *RULES)
    assert judgment.reasons == (Reason.SURFACE_UNCHECKED,)


@given(turns)
def test_with_no_landmark_one_turn_must_fit_all_findings(turn_deg):
    expectation = accepting(seen(marked=False), UNMARKED)
    assert judge(seen(turn_deg, marked=False), expectation, *RULES).verdict is Verdict.PASS
    twice = seen(turn_deg, (PATCH, (20, 260, 40)), marked=False)
    assert judge(twice, expectation, *RULES).verdict is Verdict.REJECT


@pytest.mark.parametrize(
    ("findings", "words"),
    [
        (seen(marked=False, extra=()), "red circle missing"),
        (seen(patches=((200, 260, 120),)), "over 100 mm"),
        (seen(patches=()), "too many"),
    ],
)
def test_what_no_repair_leaves_behind_cannot_be_accepted(findings, words):
    with pytest.raises(InputError, match=words):
        accepting(findings)

import math
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from linesvc.config.tables import SurfaceConfig
from linesvc.domain.decision import judge
from linesvc.domain.expectation import ExpectedMark
from linesvc.domain.findings import Flaw, LampTrouble, Shot
from linesvc.domain.recipe import LightLimits, Recipe, Shape
from linesvc.domain.surface import SurfaceMode
from linesvc.domain.values import Reason, Verdict
from tests.samples import (
    CRACKED,
    EXPECTATION,
    GOOD,
    LIGHT,
    RED_CIRCLE,
    SOUND,
    TIRE,
    YELLOW_RING,
    mark,
)

RECIPE = Recipe(light=LightLimits(background_level=LIGHT.background_level))
RED, YELLOW = GOOD.marks


def judged(expectation=EXPECTATION, mode=SurfaceMode.ENFORCE, **changes):
    return judge(replace(GOOD, **changes), expectation, RECIPE, SurfaceConfig(mode=mode))


@pytest.mark.parametrize(
    ("diameter_mm", "fits"), [(443, False), (530, True), (770, True), (900, False)]
)
def test_with_no_size_from_the_mes_the_recipes_range_decides(diameter_mm, fits):
    judgment = judged(replace(EXPECTATION, size=None), tire=replace(TIRE, diameter_mm=diameter_mm))
    assert judgment.reasons == (() if fits else (Reason.TIRE_WRONG_SIZE,))


def test_a_good_tire_passes_and_reads_well():
    judgment = judged()
    assert judgment.verdict is Verdict.PASS
    assert judgment.summary == "red circle 99%, yellow ring 99%, surface ok"


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"marks": (RED,)}, Reason.MARK_MISSING),
        ({"marks": (RED, YELLOW, RED)}, Reason.MARK_EXTRA),
        ({"marks": (replace(RED, color="white"), YELLOW)}, Reason.MARK_WRONG_COLOR),
        ({"marks": (replace(RED, shape=Shape.SQUARE), YELLOW)}, Reason.MARK_WRONG_SHAPE),
        ({"marks": (replace(RED, shape=Shape.UNKNOWN), YELLOW)}, Reason.MARK_INCOMPLETE),
        ({"marks": (mark(RED_CIRCLE, 71), YELLOW)}, Reason.MARK_INCOMPLETE),
        ({"marks": (replace(RED, completeness=90.0), YELLOW)}, Reason.MARK_INCOMPLETE),
        ({"marks": (replace(RED, flaws=(Flaw.FADED,)), YELLOW)}, Reason.MARK_FADED),
        ({"marks": (replace(RED, flaws=(Flaw.TOO_SMALL,)), YELLOW)}, Reason.MARK_WRONG_SIZE),
        ({"marks": (RED, replace(YELLOW, bearing_deg=120))}, Reason.MARK_WRONG_ANGLE),
        ({"surface": CRACKED}, Reason.SURFACE_DEFECT),
        ({"tire": replace(TIRE, diameter_mm=750)}, Reason.TIRE_WRONG_SIZE),
    ],
)
def test_each_defect_has_its_own_reason(changes, reason):
    judgment = judged(**changes)
    assert (judgment.verdict, judgment.reasons) == (Verdict.REJECT, (reason,))


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"tire": None, "marks": ()}, Reason.NO_TIRE),
        ({"tire": replace(TIRE, touching=True)}, Reason.TIRES_TOO_CLOSE),
        ({"tire": replace(TIRE, clipped=True), "marks": ()}, Reason.TIRE_CLIPPED),
        ({"light": replace(LIGHT, rubber_level=0.01), "tire": None}, Reason.NO_LIGHT),
        ({"light": replace(LIGHT, background_level=0.2), "marks": ()}, Reason.NO_LIGHT),
        ({"light": replace(LIGHT, background_level=0.8)}, Reason.OVEREXPOSED),
        ({"light": replace(LIGHT, saturated_share=0.3)}, Reason.OVEREXPOSED),
        ({"marks": (replace(RED, flaws=(Flaw.TOO_FEW_PIXELS,)),)}, Reason.TOO_FEW_PIXELS),
        ({"marks": (replace(RED, completeness=math.nan), YELLOW)}, Reason.INSPECTION_FAILED),
        ({"surface": replace(SOUND, score=math.nan)}, Reason.INSPECTION_FAILED),
        ({"surface": replace(SOUND, coverage=0.3)}, Reason.SURFACE_UNCHECKED),
        ({"surface": None}, Reason.SURFACE_UNCHECKED),
        ({"surface": replace(SOUND, new_mold=True), "marks": ()}, Reason.NEW_MOLD),
        ({"surface": replace(SOUND, outdated_model=True)}, Reason.SURFACE_UNCHECKED),
        ({"surface": replace(CRACKED, sharp=False)}, Reason.OUT_OF_FOCUS),
        ({"tire": replace(TIRE, blur_px=2.5), "marks": ()}, Reason.OUT_OF_FOCUS),
        ({"unread_ink": 1}, Reason.SURFACE_UNCHECKED),
    ],
)
def test_a_station_fault_never_reads_as_a_bad_tire(changes, reason):
    judgment = judged(**changes)
    assert (judgment.verdict, judgment.reasons) == (Verdict.UNINSPECTED, (reason,))


@pytest.mark.parametrize(
    ("surface", "verdict"),
    [
        (replace(SOUND, new_mold=True), Verdict.PASS),
        (replace(CRACKED, new_mold=True), Verdict.REJECT),
        (replace(SOUND, new_mold=True, coverage=0.9), Verdict.UNINSPECTED),
        (replace(SOUND, new_mold=True, sharp=False), Verdict.UNINSPECTED),
        (replace(SOUND, outdated_model=True), Verdict.UNINSPECTED),
        (replace(CRACKED, outdated_model=True), Verdict.REJECT),
    ],
)
def test_releasing_new_molds_excuses_nothing_else(surface, verdict):
    releasing = SurfaceConfig(new_mold="release")
    judgment = judge(replace(GOOD, surface=surface), EXPECTATION, RECIPE, releasing)
    assert judgment.verdict is verdict
    assert verdict is not Verdict.PASS or "surface not checked: new mold" in judgment.summary


def test_a_tire_of_the_other_sides_mold_lies_upside_down_and_lacks_no_mark():
    flipped = replace(GOOD, marks=(), surface=replace(SOUND, mold="inner"))
    judgment = judge(flipped, EXPECTATION, RECIPE, SurfaceConfig(other_side_molds=["inner"]))
    assert judgment.reasons == (Reason.UPSIDE_DOWN,)


def test_an_ink_that_the_recipe_lacks_is_not_a_missing_mark():
    green = replace(EXPECTATION, marks=(ExpectedMark("green", Shape.SQUARE),), angle_deg=None)
    assert judged(green, marks=()).reasons == (Reason.NO_EXPECTATION,)


def test_all_reasons_are_given():
    reasons = judged(marks=(mark(RED_CIRCLE, 60),), surface=CRACKED).reasons
    assert set(reasons) == {Reason.MARK_INCOMPLETE, Reason.MARK_MISSING, Reason.SURFACE_DEFECT}


def test_not_checked_is_never_worded_as_no_defect():
    shadow, off = judged(mode="shadow", surface=CRACKED), judged(mode="off", surface=None)
    assert shadow.verdict is off.verdict is Verdict.PASS
    assert "surface defect" in shadow.summary
    assert shadow.summary.endswith("(not enforced)")
    assert off.summary.endswith("surface not checked (not enforced)")


@given(st.floats(-720, 720), st.sampled_from([90, -90]))
def test_the_angle_holds_at_any_rotation_and_either_way_round(rotation_deg, apart_deg):
    marks = (mark(RED_CIRCLE, 99, rotation_deg), mark(YELLOW_RING, 99, rotation_deg + apart_deg))
    assert judged(marks=marks).verdict is Verdict.PASS


kinds = st.builds(
    ExpectedMark, st.sampled_from(["red", "white"]), st.sampled_from([Shape.SQUARE, Shape.TRIANGLE])
)


@given(st.lists(kinds, max_size=3), st.lists(st.tuples(kinds, st.booleans()), max_size=3))
def test_a_tire_passes_exactly_when_its_marks_are_those_expected_and_whole(expected, found):
    expectation = replace(EXPECTATION, marks=tuple(expected), angle_deg=None)
    marks = tuple(mark(kind, 99 if whole else 70) for kind, whole in found)
    right = sorted(map(repr, expected)) == sorted(repr(kind) for kind, _ in found)
    passed = judged(expectation, marks=marks).verdict is Verdict.PASS
    assert passed == (right and all(whole for _, whole in found))


@pytest.mark.parametrize("mode", SurfaceMode)
@pytest.mark.parametrize(
    ("troubles", "words"),
    [
        ({1: "dark", 3: "moved"}, "LGT-06 .*light 2"),
        ({1: "moved", 2: "moved"}, "LGT-07 .*light 2 and light 3"),
        ({3: "doubled"}, "LGT-07 .*light 4"),
    ],
)
def test_a_troubled_light_is_named_though_no_tire_could_be_followed(mode, troubles, words):
    shots = tuple(
        Shot(0.1, trouble=LampTrouble(troubles[n]) if n in troubles else None) for n in range(4)
    )
    for tire in (TIRE, None):
        judgment = judged(mode=mode, shots=shots, tire=tire)
        assert (judgment.verdict, judgment.reasons) == (Verdict.UNINSPECTED, (Reason.NO_LIGHT,))
        assert re.fullmatch(words + r"\)?", judgment.summary)

"""Challenge tires, on the virtual clock."""

from dataclasses import replace

import pytest

from linesvc.domain import faults
from linesvc.domain.challenge import ChallengePlan
from linesvc.domain.values import Outcome, Reason, Route, Verdict
from sim.faults import SimFault
from tests import samples
from tests.system.virtual_line import VirtualLine
from tests.system.virtual_world import Product

GOOD = Product(samples.EXPECTATION, samples.GOOD, True)
CRACKED = Product(samples.EXPECTATION, replace(samples.GOOD, surface=samples.CRACKED), False)
UNMARKED = Product(samples.EXPECTATION, replace(samples.GOOD, marks=()), False)
TIRES = {"G1": {"verdict": "PASS"}, "B1": {"verdict": "REJECT", "reasons": ["surface_defect"]}}


def plan(tires=TIRES):
    return ChallengePlan.model_validate({"every_h": 0.1, "tires": tires})


@pytest.fixture
def line(monkeypatch):
    return VirtualLine(monkeypatch).start(challenge=plan())


def released(line):
    line.feed(1)
    return line.stored[-1].route is Route.RELEASED


def test_a_challenge_tire_is_checked_and_never_released_or_counted(line):
    assert faults.CHALLENGE_DUE in line.standing
    for barcode, tire in (("G1", GOOD), ("B1", CRACKED)):
        record = line.send(barcode, tire)
        assert (record.challenge.outcome, record.route) == (Outcome.RIGHT, Route.DIVERTED)
    assert not line.standing
    assert not any(line.service.control.status().counts.values())
    assert released(line)
    line.restart()
    assert not line.standing
    line.pause(360)
    assert line.standing == {faults.CHALLENGE_DUE} and released(line)


@pytest.mark.parametrize("seen", [GOOD, UNMARKED], ids=["verdict", "reason"])
def test_a_wrong_answer_stops_releases_until_that_tire_gets_the_right_one(line, seen):
    record = line.send("B1", seen)
    assert (record.challenge.outcome, record.route) == (Outcome.WRONG, Route.DIVERTED)
    assert not released(line)
    assert line.stored[-1].judgment.reasons == (Reason.CHALLENGE_FAILED,)
    line.send("G1", GOOD)
    assert line.send("B1", CRACKED, SimFault.STROBE_DEAD).challenge.outcome is Outcome.UNANSWERED
    line.restart()
    assert faults.CHALLENGE_FAILED in line.standing and not released(line)
    line.send("B1", CRACKED)
    assert faults.CHALLENGE_FAILED not in line.standing and released(line)


def test_a_failed_tire_that_is_taken_off_the_list_needs_another_to_pass(line):
    line.send("B1", GOOD)
    line.apply(challenge=plan({"G1": TIRES["G1"]}))
    assert not released(line)
    line.send("G1", GOOD)
    assert released(line)


def test_neither_an_empty_list_nor_an_earlier_answer_lifts_the_hold(line):
    line.send("B1", GOOD)
    line.send("G1", GOOD)
    for tires in ({}, {"G1": TIRES["G1"]}):
        line.apply(challenge=plan(tires))
        assert not released(line)
        line.restart()
        assert faults.CHALLENGE_FAILED in line.standing and not released(line)
    line.send("G1", GOOD)
    line.apply(challenge=plan())
    line.restart()
    assert released(line)


def test_a_simulated_answer_does_not_clear_a_real_failure(line):
    failure = line.send("B1", GOOD)
    line.service.store.save([replace(failure, simulated=False)])
    line.restart()
    line.send("B1", CRACKED)
    assert not released(line)


def test_a_tire_that_the_mes_does_not_know_can_bring_its_own_marks(line):
    marks = [{"color": "red", "shape": "circle"}, {"color": "yellow", "shape": "ring"}]
    line.apply(challenge=plan({"G1": {"verdict": "PASS", "expect": {"marks": marks}}}))
    assert line.send("G1", GOOD, SimFault.MES_UNKNOWN_BARCODE).answer.verdict is Verdict.PASS


@pytest.mark.parametrize(
    ("tires", "complaint"),
    [
        ({"1": {"verdict": "REJECT"}}, "needs its reasons"),
        ({"1": {"verdict": "REJECT", "reasons": ["no_frame"]}}, "needs its reasons"),
        ({"1": {"verdict": "PASS", "reasons": ["mark_extra"]}}, "has no reasons"),
        ({" 1": {"verdict": "PASS"}}, "no tire would match"),
    ],
)
def test_a_challenge_that_could_never_pass_is_refused(tires, complaint):
    with pytest.raises(ValueError, match=complaint):
        plan(tires)

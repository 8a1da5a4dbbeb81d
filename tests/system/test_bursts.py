"""The promises hold for a burst, however it is wired, and the audit notices a wrong match."""

import pytest

from drivers.camera.matching import Fit, Matching
from linesvc.domain import decision
from sim.faults import SimFault
from tests.system.virtual_burst import BURST_FAULTS, FRAMES_SWAPPED, WIRINGS, BurstRun
from tests.system.virtual_run import BrokenPromiseError


@pytest.mark.parametrize("wiring", WIRINGS)
def test_no_promise_breaks_under_random_faults(wiring):
    score = BurstRun(1, wiring=wiring).run(300)
    assert score.released > score.good / 2
    assert score.wrongly_diverted == 0


@pytest.mark.parametrize("wiring", WIRINGS)
def test_without_faults_every_tire_is_sorted_right(wiring):
    score = BurstRun(0, kinds=[], wiring=wiring).run(40)
    assert (score.released, score.uninspected) == (score.good, 0)


@pytest.mark.parametrize("fault", BURST_FAULTS)
def test_each_fault_of_a_burst_raises_an_alarm_that_names_a_light(fault):
    run = BurstRun(2, kinds=[fault], wiring="line0")
    assert run.run(80).uninspected
    alarms = [each for each in run.service.alarms if not each.fault.code.startswith("QLT")]
    assert alarms
    assert all(each.detail.startswith("light ") for each in alarms)


def by_arrival_order(self, earliest_s, latest_s):
    if not self.not_before_s <= earliest_s <= latest_s <= self.not_after_s:
        return Fit.EARLIER
    self.exposed_s += (earliest_s,)
    return Fit.RIGHT


@pytest.mark.parametrize(
    ("bug", "fault", "wiring"),
    [
        ((Matching, "place", by_arrival_order), SimFault.BURST_FRAME_DOUBLED, WIRINGS[0]),
        ((Matching, "place", by_arrival_order), FRAMES_SWAPPED, WIRINGS[2]),
        ((Matching, "lit", lambda *_: None), FRAMES_SWAPPED, WIRINGS[1]),
        ((decision, "lamp_fault", lambda _: None), SimFault.LIGHTS_SWAPPED, WIRINGS[0]),
    ],
)
def test_the_audit_catches_a_planted_bug(monkeypatch, bug, fault, wiring):
    BurstRun(0, kinds=[fault], wiring=wiring).run(120)
    monkeypatch.setattr(*bug)
    with pytest.raises(BrokenPromiseError, match="not its own"):
        BurstRun(0, kinds=[fault], wiring=wiring).run(120)

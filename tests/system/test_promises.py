"""The promises hold under random faults, and the audit notices when the logic is wrong."""

from dataclasses import replace

import pytest

from linesvc.domain import decision
from linesvc.domain.values import Route, Verdict
from linesvc.records.outbox import Outbox
from linesvc.records.store import Store
from linesvc.station import messages
from linesvc.station.alarms import Alarms
from linesvc.station.attempt import Attempt
from linesvc.station.control import Control
from linesvc.station.ledger import Ledger
from sim.faults import SimFault
from tests.system.virtual_run import ALL_FAULTS, BrokenPromiseError, Run
from tests.system.virtual_world import PcFault


@pytest.mark.parametrize("seed", range(3))
def test_no_promise_breaks_under_random_faults(seed):
    run = Run(seed)
    score = run.run(1000)
    assert run.faults_injected > 100
    assert score.released > score.good / 2
    assert score.wrongly_diverted == 0


def test_without_faults_every_tire_is_sorted_right():
    score = Run(0, kinds=[]).run(100)
    assert (score.released, score.uninspected) == (score.good, 0)


def test_a_seed_replays():
    first, second = Run(7), Run(7)
    assert first.run(150) == second.run(150)
    assert first.records == second.records


@pytest.mark.parametrize("fault", ALL_FAULTS)
def test_each_fault_alone_loses_no_record_and_blames_no_tire(fault):
    run = Run(1, kinds=[fault])
    score = run.run(60)
    assert run.faults_injected
    assert score.wrongly_diverted == 0
    assert score.diverted_without_record == 0 or fault in (PcFault.AWAY, SimFault.PLC_DOWNLOAD)


def test_a_real_plc_releases_nothing_that_a_simulated_camera_saw():
    run = Run(0, kinds=[])
    run.world.belt.plc.simulated = False
    with pytest.raises(BrokenPromiseError, match="diverted after every fault"):
        run.run(40)
    assert {record.route for record in run.records} == {Route.DIVERTED}
    assert all(record.latency_ms for record in run.records)
    assert "PLC-10" in {alarm.fault.code for alarm in run.service.alarms}


def test_under_the_bypass_key_verdicts_stay_true_and_an_alarm_stands():
    run = Run(2, kinds=[SimFault.BYPASS_KEY])
    run.run(100)
    verdicts = {each.judgment.verdict for each in run.records if each.route is Route.BYPASSED}
    assert verdicts == {Verdict.PASS, Verdict.REJECT}
    assert "PLC-08" in {alarm.fault.code for alarm in run.service.alarms}


def by_arrival_order(kind, field):
    def hear(self, event, hear=Control._hear):
        waiting = [tire for tire, each in self._attempts.items() if getattr(each, field) is None]
        if isinstance(event, kind) and waiting:
            event = replace(event, tire=waiting[0])
            if isinstance(event.outcome, messages.Sight):  # Or the window check would catch it.
                opens_s = self._attempts[waiting[0]].window.not_before_s
                event = replace(event, outcome=replace(event.outcome, exposed_s=(opens_s,)))
        hear(self, event)

    return Control, "_hear", hear


def send_before_commit(self, record, beam_s, deadline_s, open_=Ledger.open):
    open_(self, record, beam_s, deadline_s)
    self.committed(record)


def pass_though_never_committed(self, now_s, expire=Ledger.expire):
    for delivery in self._deliveries.values():
        delivery.may_send |= now_s >= delivery.deadline_s
    return expire(self, now_s)


def unflagged(self, *args, make=Control._record, **named):
    return replace(make(self, *args, **named), simulated=False)


def drop_report(self, record):
    self.delivered([record], record.created_at)


PLANTED = {
    "pictures by arrival order": (
        by_arrival_order(messages.Inspected, "inspected"),
        PcFault.VISION_SLOW,
    ),
    "expectations by arrival order": (
        by_arrival_order(messages.LookedUp, "looked_up"),
        SimFault.MES_SLOW,
    ),
    "verdict before commit": ((Ledger, "open", send_before_commit), PcFault.DISK_FULL),
    "PASS outlives a failed commit": (
        (Ledger, "expire", pass_though_never_committed),
        PcFault.DISK_FULL,
    ),
    "belt stop ignored": ((Attempt, "_steady", True), SimFault.BELT_STOPPED),
    "exposure window ignored": (
        (messages.Window, "__contains__", lambda *_: True),
        PcFault.EXPOSURE_LATE,
    ),
    "NaN accepted": ((decision, "_finite", lambda _: True), PcFault.VISION_NAN),
    "simulated flag dropped": ((Control, "_record", unflagged), SimFault.MES_DOWN),
    "failed report dropped": ((Outbox, "postpone", drop_report), SimFault.MES_DOWN),
    "any diameter passes": ((decision, "_size_defects", lambda *_: ()), SimFault.MES_BUSY),
    "gap not told": ((Alarms, "report_gap", lambda *_: None), PcFault.AWAY),
    "history forgotten at restart": ((Store, "latest", lambda *_: []), PcFault.KILLED),
}


@pytest.mark.parametrize(("bug", "fault"), PLANTED.values(), ids=PLANTED)
def test_the_audit_catches_a_planted_bug(monkeypatch, bug, fault):
    Run(0, kinds=[fault]).run(300)
    monkeypatch.setattr(*bug)
    with pytest.raises(BrokenPromiseError):
        Run(0, kinds=[fault]).run(300)

"""The promises outlast changes, backups, restores and new PCs, and the audit notices if not."""

import itertools
import sqlite3
from dataclasses import replace

import pytest

from linesvc.app import rewriting
from linesvc.domain import faults
from linesvc.domain.values import Reason
from linesvc.records import history
from linesvc.station.numbering import Numbering
from sim.faults import SimFault
from sim.plc.program import Exit
from tests.killing import needs_fork
from tests.system.virtual_gaps import UNTOLD
from tests.system.virtual_line import VirtualLine
from tests.system.virtual_run import BrokenPromiseError
from tests.system.virtual_upkeep import Upkeep
from tests.system.virtual_world import PcFault

SEED = 6  # Its short run has every kind of job, and meets each planted bug.


def restore_in_place(line, backup):
    """The station gets the records of `backup`, marked as a restore marks them."""
    line.kill()
    backup.backup(line.database)
    with line.database:
        line.database.execute("UPDATE tire_count SET body = json_set(body, '$.rebuilt', 1)")


@pytest.mark.parametrize("counter_set", ["never", "before the move", "during the move"])
def test_a_new_pc_reports_only_the_tires_that_the_old_one_never_judged(monkeypatch, counter_set):
    line = VirtualLine(monkeypatch).start()
    line.feed(3)
    line.database.backup(backup := sqlite3.connect(":memory:"))
    line.feed(6)
    line.feed(6, *[SimFault.PLC_COUNTER_WRAP] * (counter_set == "before the move"))
    reported = set(line.world.mes_routes)
    restore_in_place(line, backup)
    wrap = [SimFault.PLC_COUNTER_WRAP] * (counter_set == "during the move")
    missed = line.feed(2, PcFault.AWAY, *wrap)
    assert len(line.raised(faults.BELT_JUDGED_ELSEWHERE)) == 1
    line.restart()
    new = [each for each in line.stored if each.result_id not in reported]
    assert {each.tire for each in new} == {tire.id for tire in missed}
    assert {each.judgment.reasons for each in new} == {(Reason.MISSED,)}
    assert set(line.world.mes_routes) - reported == {each.result_id for each in new}
    assert not line.raised(faults.PLC_WRONG_RELEASE)


OVERTAKEN = {
    "missed, and still in the ring": ({PcFault.STALLED: 1.0}, 8),
    "missed, and gone from the ring": ({PcFault.STALLED: 16.0}, 45),
    "missed, and held for a full disk": ({PcFault.STALLED: 1.0, PcFault.DISK_FULL: 3.0}, 10),
    "still being judged": ({SimFault.MES_SLOW: 4.0}, 15),
}


def untold_after_a_sudden_move(monkeypatch, durations_s, tires):
    """The old PC dies as soon as a verdict reaches the PLC behind a tire that has none."""
    line = VirtualLine(monkeypatch).start()
    line.feed(3)
    line.database.backup(backup := sqlite3.connect(":memory:"))
    fed, beam = [], line.plc.beam

    def noting_beam(*edge, **how):
        fed.append(beam(*edge, **how))
        return fed[-1]

    def one_is_overtaken():
        return any(b.verdict_s and not a.verdict_s for a, b in itertools.pairwise(fed))

    line.plc.beam, line.world.belt.to_feed = noting_beam, tires
    for fault, duration_s in durations_s.items():
        line.inject(fault, duration_s)
    line.live(lambda: one_is_overtaken() or line.world.belt.empty)
    restore_in_place(line, backup)
    line.settle()
    assert line.feed(1)[0].exit is Exit.RELEASED
    return line.audit.gaps.sort(line.audit.tires)[UNTOLD]


@pytest.mark.parametrize("case", OVERTAKEN.values(), ids=OVERTAKEN)
def test_a_move_loses_no_tire_because_verdicts_wait_their_turn(monkeypatch, case):
    assert not untold_after_a_sudden_move(monkeypatch, *case)
    monkeypatch.setattr(Numbering, "may_answer", lambda *_: True)
    assert untold_after_a_sudden_move(monkeypatch, *case)


def test_of_two_records_of_one_tire_both_reach_the_mes(monkeypatch):
    line = VirtualLine(monkeypatch).start()
    line.feed(1)
    (tire,) = line.stored
    line.service.store.save(replace(tire, result_id=name, route=None) for name in ("old", "new"))
    line.restart()
    assert {"old", "new"} < set(line.world.mes_routes)


def busy_run(seed):
    run = Upkeep(seed, poll_s=0.05, every_s=3)
    run.run(200)
    return run


@needs_fork
def test_no_promise_breaks_while_people_work_on_the_station():
    done = busy_run(SEED).done
    assert all(done[job] for job in ("apply --back", "restore", "new PCs", "commands killed"))


PLANTED = {
    "a new PC reports tires again": (Numbering, "answered_elsewhere", lambda *_: False),
    "a killed change stays half made": (rewriting._Note, "is_done", True),
    "the page is out of order": (history, "_came_before", lambda *_: False),
}


@needs_fork
@pytest.mark.parametrize("bug", PLANTED.values(), ids=PLANTED)
def test_the_audit_catches_a_planted_bug(monkeypatch, bug):
    monkeypatch.setattr(*bug)
    with pytest.raises(BrokenPromiseError):
        busy_run(SEED)

"""The promises outlast changes, backups, restores and new PCs, and the audit notices if not."""

import sqlite3
from dataclasses import replace

import pytest

from linesvc.app import rewriting
from linesvc.domain import faults
from linesvc.domain.values import Reason
from linesvc.records import history
from linesvc.station.numbering import Numbering
from sim.faults import SimFault
from tests.killing import needs_fork
from tests.system.virtual_line import VirtualLine
from tests.system.virtual_run import BrokenPromiseError
from tests.system.virtual_upkeep import Upkeep
from tests.system.virtual_world import PcFault

SEED = 2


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

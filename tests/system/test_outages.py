"""What the page says of the tires that went by while the service was away."""

import pytest

from linesvc.domain import faults
from linesvc.records.history import History
from sim.faults import SimFault
from tests.system.virtual_line import VirtualLine
from tests.system.virtual_world import PcFault


@pytest.mark.parametrize("bypass", [[], [SimFault.BYPASS_KEY]], ids=["diverted", "bypassed"])
def test_missed_tires_are_told_by_their_routes_and_listed_in_the_belts_order(monkeypatch, bypass):
    line = VirtualLine(monkeypatch).start()
    line.feed(27)  # So that the ring wraps round among the missed ones.
    missed = [tire.id for tire in line.feed(9, PcFault.AWAY, *bypass)]
    (alarm,) = line.service.control.status().alarms
    assert alarm.fault == faults.BELT_MISSED and "diverted" not in alarm.effect
    assert ("Fetch back" in alarm.action) == bool(bypass)
    assert [tire.barcode in alarm.action for tire in missed] == [bool(bypass)] * 9
    assert [each.record.tire for each in History(line.database).latest(9)] == missed[::-1]

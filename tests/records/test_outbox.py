"""The store, the outbox and the reporter, on a real file and a real HTTP server."""

import math
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from linesvc.domain.errors import InputError
from linesvc.domain.values import Route
from linesvc.records.database import database_path, decode, open_for_reading, open_for_writing
from linesvc.records.outbox import Outbox
from linesvc.records.store import Store
from linesvc.station.reporter import Reporter
from sim.faults import SimFault
from tests.samples import GOOD, LIGHT, record


@pytest.fixture
def database(tmp_path):
    with closing(open_for_writing(tmp_path)) as connection:
        yield connection


def routed(*numbers):
    return [record(number, Route.RELEASED) for number in numbers]


def drain(database, plant, events=None):
    reporter = Reporter(Outbox(database), plant.mes, ([] if events is None else events).append)
    for now_s in range(0, 100, 10):
        reporter.step(now_s)


def test_a_record_comes_back_as_it_went_in(database):
    records = [record(1, barcode="0'); DROP TABLE records; --"), record(2, Route.DIVERTED, "007")]
    Store(database).save(records)
    assert Store(database).latest(10) == records


def test_even_a_nan_is_recorded(database):
    broken = replace(GOOD, light=replace(LIGHT, rubber_level=math.nan))
    Store(database).save([replace(record(), findings=broken)])
    assert math.isnan(Store(database).latest(1)[0].findings.light.rubber_level)


def test_a_record_of_schema_1_still_opens():
    stored = decode((Path(__file__).parent / "record-schema-1.json").read_text())
    assert stored == record(route=Route.RELEASED)


def test_a_newer_or_foreign_database_is_refused_untouched(database, tmp_path):
    database.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer"):
        open_for_writing(tmp_path)
    other = tmp_path / "other"
    other.mkdir()
    database_path(other).write_text("not a database, " * 20)
    for opener in (open_for_writing, open_for_reading):
        with pytest.raises(InputError, match=r"records\.sqlite"):
            opener(other)
    assert database_path(other).read_text() == "not a database, " * 20


def test_a_report_waits_for_its_route(database, plant):
    Store(database).save([record(1)])
    drain(database, plant)
    assert not plant.server.routes
    Store(database).save(routed(1))
    drain(database, plant)
    assert (plant.server.routes, Outbox(database).counts()) == ({"result-1": "released"}, (0, 0))


@pytest.mark.parametrize(("status", "left"), [(422, (0, 1)), (500, (1, 0))])
def test_one_bad_report_blocks_no_other_and_is_kept(database, plant, status, left):
    Store(database).save(routed(1, 2, 3))
    answer = plant.server.answer
    plant.server.answer = lambda *call: (status, {}) if b"result-1" in call[2] else answer(*call)
    events = []
    drain(database, plant, events)
    assert (set(plant.server.routes), Outbox(database).counts()) == ({"result-2", "result-3"}, left)
    assert any(event.errors for event in events[-2:])
    plant.server.answer = answer
    drain(database, plant)
    assert (len(plant.server.routes), Outbox(database).counts()) == (3, (0, 0))


def test_the_pause_that_a_busy_mes_asks_for_is_kept(database, plant):
    Store(database).save(routed(1))
    reporter = Reporter(Outbox(database), plant.mes, lambda _: None)
    plant.faults.add(SimFault.MES_BUSY)
    assert reporter.step(0) == 3
    plant.faults.clear()
    reporter.step(2.9)
    assert not plant.server.routes
    reporter.step(3)
    assert plant.server.routes


def test_a_route_learned_while_its_report_is_under_way_is_sent_too(database):
    unknown = record(1, Route.UNKNOWN)
    Store(database).save([unknown, *routed(1)])
    Outbox(database).delivered([unknown], unknown.created_at)
    assert Outbox(database).due(9) == routed(1)

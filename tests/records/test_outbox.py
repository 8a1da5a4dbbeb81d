"""The store, the outbox and the reporter, on a real file and a real HTTP server."""

import json
import math
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from linesvc.cli import main
from linesvc.domain import faults
from linesvc.domain.errors import InputError
from linesvc.domain.values import Route
from linesvc.records.database import (
    MIGRATIONS,
    database_path,
    decode,
    open_for_reading,
    open_for_writing,
)
from linesvc.records.outbox import REPORTS_SQL, Outbox, reports_from
from linesvc.records.store import Store
from linesvc.station.reporter import Reporter
from sim.faults import SimFault
from tests.drivers.mes.raw import answering, reply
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
    findings = replace(GOOD, surface=replace(GOOD.surface, coverage=0.95))
    assert stored == replace(record(route=Route.RELEASED), findings=findings)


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


def test_new_reports_go_ahead_of_refused_ones_also_after_an_outage(database):
    outbox, old, new = Outbox(database), routed(*range(1, 200)), routed(200, 201, 202)
    Store(database).save(old)
    for each in old:
        outbox.refused(each, "no")
    outbox.resend_refused()
    for each in new:
        Store(database).save([each])
        for _ in range(5):
            outbox.postpone(*outbox.due(1))
    assert set(new) < set(outbox.due(4))


def test_a_report_that_chokes_the_mes_does_not_hold_back_refused_ones(database, plant):
    Store(database).save(routed(1, 2, 3))
    for each in routed(1, 2):
        Outbox(database).refused(each, "no")
    answer = plant.server.answer
    plant.server.answer = lambda *call: (500, {}) if b"result-3" in call[2] else answer(*call)
    drain(database, plant)
    assert set(plant.server.routes) == {"result-1", "result-2"}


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


def real(number):
    return replace(record(number, Route.RELEASED), simulated=False)


def standing(events):
    return {
        error.fault for errors in {e.part: e.errors for e in events}.values() for error in errors
    }


def test_a_simulated_mes_never_consumes_a_real_report(database, plant):
    Store(database).save([*map(real, range(60)), *routed(60)])
    events = []
    drain(database, plant, events)
    assert (set(plant.server.routes), Outbox(database).counts()) == ({"result-60"}, (60, 0))
    assert standing(events) == {faults.REPORTS_HELD}


def test_nor_does_one_that_takes_the_plants_address_until_the_plant_is_back(database):
    simulated, events = [], []

    def answer(connection, _):
        connection.sendall(reply(204, b"", *simulated))

    with answering(answer, receipt="status") as mes:
        reporter = Reporter(Outbox(database), mes, events.append)
        for number, headers, owed in (1, [], 0), (2, ["X-Linesvc-Simulated: 1"], 1), (3, [], 0):
            simulated[:] = headers
            Store(database).save([real(number)])
            reporter.step(10 * number)
            assert Outbox(database).counts() == (owed, 0)
            assert bool(standing(events)) == bool(owed)


@pytest.mark.parametrize(
    "body", ["'{'", "'{}'", "CAST(x'ff' AS TEXT)", "replace(body, 't-1', 't-9')"]
)
def test_a_damaged_record_is_set_aside_and_the_rest_go_on(database, plant, body):
    Store(database).save(routed(1, 2))
    with database:
        database.execute(f"UPDATE records SET body = {body} WHERE id = 1")
    events = []
    drain(database, plant, events)
    assert (set(plant.server.routes), Outbox(database).damaged(9)) == ({"result-2"}, [1])
    assert standing(events) == {faults.RECORD_DAMAGED}


def test_so_are_the_records_on_a_damaged_page(tmp_path, plant):
    with closing(open_for_writing(tmp_path)) as database:
        Store(database).save(routed(*range(40)))
    data = bytearray(database_path(tmp_path).read_bytes())
    start = data.rindex(b'"result-20"') // 4096 * 4096
    data[start : start + 4096] = bytes(4096)
    database_path(tmp_path).write_bytes(data)
    with closing(open_for_writing(tmp_path)) as database:
        drain(database, plant)
        waiting, set_aside = Outbox(database).counts()
    assert (waiting, len(plant.server.routes) + set_aside) == (0, 40)
    assert 1 <= set_aside <= 4


def reports(database):
    rows = database.execute(f"SELECT {REPORTS_SQL} FROM records ORDER BY id")
    return [{name: r.state for name, r in reports_from(row).items()} for (row,) in rows]


def test_each_destination_has_its_own_queue(database, plant):
    Store(database, ("mes", "mqtt")).save([record(1, Route.UNKNOWN)])
    Store(database, ()).save(routed(2))
    drain(database, plant)
    assert reports(database) == [{"mes": "delivered", "mqtt": "waiting"}, {}]
    Store(database).save(routed(1))  # A correction, after the broker has left the config.
    assert reports(database)[0] == {"mes": "waiting", "mqtt": "waiting"}
    assert Outbox(database, "mqtt").due(9) == routed(1)


def test_schema_1_migrates_and_delivers_what_was_waiting_once(tmp_path, plant):
    body = (Path(__file__).parent / "record-schema-1.json").read_text()
    with closing(sqlite3.connect(database_path(tmp_path))) as old, old:
        old.executescript(f"{MIGRATIONS[0]} PRAGMA user_version = 1;")
        for number in range(1, 6):
            own = body.replace("result-1", f"result-{number}")
            own = {4: own.replace('"simulated":true', '"simulated":false'), 5: "{"}.get(number, own)
            old.execute(
                "INSERT INTO records VALUES (?, ?, 0, '1', 'PASS', 'released', ?, ?)",
                (number, f"result-{number}", 1 if number == 1 else None, own),
            )
        old.execute(
            "INSERT INTO outbox VALUES (2, 2, NULL), (3, 3, '422'), (4, 4, NULL), (5, 5, NULL)"
        )
    posted, answer = [], plant.server.answer
    plant.server.answer = lambda *call: posted.append(call[2]) or answer(*call)
    for _ in range(2):
        with closing(open_for_writing(tmp_path)) as database:
            drain(database, plant)
            states = [each["mes"] for each in reports(database)]
    assert [json.loads(each)["resultId"] for each in posted if each] == ["result-2", "result-3"]
    assert states == ["delivered"] * 3 + ["waiting", "refused"]


def test_the_command_lists_each_queue_and_resends(database, tmp_path):
    Store(database, ("mes", "mqtt")).save(routed(1, 2))
    Outbox(database).refused(record(1), "HTTP 422 \x1b[2J")
    (tmp_path / "c.toml").write_text('[station]\ndata_dir = "."')

    def outbox(*options):
        return (
            CliRunner().invoke(main, ["outbox", "--config", tmp_path / "c.toml", *options]).stdout
        )

    assert outbox().splitlines() == [
        "3 waiting, 1 refused.",
        "mes: 1 waiting, 1 refused",
        "  0000000001  result-1  HTTP 422 \\x1b[2J",
        "mqtt: 2 waiting, 0 refused",
    ]
    queues = {name: {"waiting": 2, "refused": 0} for name in ("mes", "mqtt")}
    wanted = {"waiting": 4, "refused": 0, "resent": 1, "queues": queues}
    assert json.loads(outbox("--resend", "--json")) == wanted

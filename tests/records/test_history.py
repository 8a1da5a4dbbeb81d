import re
import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linesvc.domain.errors import InputError
from linesvc.domain.period import Period
from linesvc.domain.values import Verdict
from linesvc.records.database import MIGRATIONS, database_path, encode
from linesvc.records.history import History, open_history
from linesvc.records.store import Store
from tests.quality.samples import Site, record

CODES = st.text("01aAbé%_", max_size=13)


def in_memory(*records):
    db = sqlite3.connect(":memory:")
    db.executescript("\n".join(MIGRATIONS))
    Store(db).save(records)
    return closing(db)


@settings(max_examples=60)
@given(st.lists(CODES, max_size=6), CODES.filter(bool))
def test_a_search_by_the_end_finds_what_endswith_finds(starts, tail):
    barcodes = [*starts, *(start + tail[cut:] for start in starts for cut in (0, 1))]
    with in_memory(*map(record, barcodes)) as db:
        found = [each.record.tire.barcode for each in History(db).ending_in(tail, 99)]
    assert found == [code for code in barcodes[::-1] if code.lower().endswith(tail.lower())]


@pytest.mark.parametrize(
    ("ask", "index"),
    [
        (lambda history: history.ending_in("3977", 9), "records_by_tail"),
        (lambda history: history.not_passed(Verdict.REJECT, Period(), 9), "records_not_passed"),
        (lambda history: history.escaped(Period(), 9), "records_not_passed"),
        (lambda history: history.verdicts(Period()), "records_not_passed"),
    ],
)
def test_the_page_s_questions_are_answered_by_an_index(ask, index):
    with in_memory() as db:
        asked = []
        db.set_trace_callback(asked.append)
        ask(History(db))
        plan = str(db.execute(f"EXPLAIN QUERY PLAN {asked[0]}").fetchall())
    assert index in plan
    assert "SCAN records" not in plan


def test_a_record_of_schema_1_is_found_by_its_end_after_the_upgrade(tmp_path):
    (tmp_path / "data").mkdir()
    with closing(sqlite3.connect(database_path(tmp_path / "data"))) as db, db:
        db.executescript(f"{MIGRATIONS[0]} PRAGMA user_version = 1;")
        body = encode(record("0048213977"))
        db.execute("INSERT INTO records VALUES (1, 'a', 0, '0048213977', 'PASS', '', 5, ?)", [body])
    with open_history(Site(tmp_path).data_dir) as history:
        assert [each.report_state("mes") for each in history.ending_in("977", 9)] == ["delivered"]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("whole"))
    site.save(*(record(f"T{n}", at_s=n) for n in range(1, 31)))
    return site


def pages_of(site):
    return database_path(site.data_dir).stat().st_size // 4096


def with_damaged_page(whole, folder, page):
    (folder := folder / str(page)).mkdir()
    site = Site(folder, 'surface.mode = "off"')
    with shutil.copy(database_path(whole.data_dir), database_path(site.data_dir)).open(
        "rb+"
    ) as file:
        file.seek(4096 * page)
        file.write(b"\xff" * 4096)
    return site


def test_whichever_page_is_damaged_each_record_is_read_or_named(whole, tmp_path):
    losses = []
    for page in range(pages_of(whole)):
        try:
            with open_history(with_damaged_page(whole, tmp_path, page).data_dir) as history:
                history.beginning(), history.alarms(Period()), history.runs(), history.backlog()
                read = [each.id for each in history.during(Period())]
                assert history.count(Period()) == 30
                assert len(history.of_barcode("T15")) == (15 in read)
        except InputError:
            losses.append("all")
        else:
            assert sorted([*read, *history.damage.lost_ids]) == [*range(1, 31)]
            losses.append(30 - len(read))
    # Only the schema's pages and the table's root cost more than the few records on a page.
    assert sum(loss == "all" or loss > 4 for loss in losses) <= 3
    assert any(loss in (1, 2, 3, 4) for loss in losses)


@pytest.mark.parametrize("harm", ["page", "text", "bytes"])
def test_the_commands_name_the_damage_and_go_on(whole, tmp_path, harm):
    data = database_path(whole.data_dir).read_bytes()
    page = data.index(b"summary of T15") // 4096 if harm == "page" else pages_of(whole)
    site = with_damaged_page(whole, tmp_path, page)
    if harm != "page":
        body = "'{'" if harm == "text" else "CAST(x'ff00fe' AS TEXT)"
        site.sql(f"UPDATE records SET body = {body} WHERE id = 15")
    for command, done in (
        (("export", "--out", tmp_path / "r.csv"), r"Wrote 2\d records"),
        (("report", "--out", tmp_path / "r.html"), r"on 2\d records"),
        (("replay",), r"of 2\d tires"),
        (("trace", "T15"), "^$"),
    ):
        result = site.run(*command)
        assert result.exit_code == 1
        assert re.search(done, result.stdout)
        assert re.search(r"Damaged: records? 1\d", result.stderr)
    assert "The database is damaged" in (tmp_path / "r.html").read_text("utf-8")
    assert site.run("trace", "T1").exit_code == 0

"""Damaged databases, and the commands that mend, save and restore one."""

import itertools
import random
import shutil
import sqlite3
import zipfile
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import timedelta

import pytest
from click.testing import CliRunner

from linesvc.app.lock import only_copy
from linesvc.cli import main
from linesvc.domain.values import Route
from linesvc.records.damage import Damage
from linesvc.records.database import MIGRATIONS, database_path, encode, open_for_writing
from linesvc.records.file_watch import open_files
from linesvc.records.live import LiveDatabase, damage_in, rebuild
from linesvc.records.outbox import Outbox
from linesvc.records.replacement import install
from linesvc.records.salvage import salvage
from linesvc.records.store import Store
from tests.killing import killed_at, needs_fork
from tests.samples import GOOD, record

PAGE = 4096
CONFIG = """
[station]
recipe_file = "recipes/tires.toml"
[surface]
model = "línea.model"
[mes]
url = "http://127.0.0.1:1"
token_file = "token.txt"
"""
RECORDS = [
    replace(each := record(n, Route.RELEASED), created_at=each.created_at + timedelta(seconds=n))
    for n in range(1, 121)
]


def fill(data_dir, records=RECORDS, delivered=100):
    with closing(open_for_writing(data_dir)) as connection:
        Store(connection).save(replace(each, route=None) for each in records)
        Store(connection).save(records)
        Outbox(connection).delivered(records[:delivered], records[0].created_at)


def contents(data_dir):
    assert not damage_in(data_dir)
    with closing(open_for_writing(data_dir, create=False)) as connection:
        return Store(connection).latest(999), Outbox(connection).due(999)


def linesvc(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    return result.exit_code, result.output


@pytest.fixture
def config(tmp_path):
    (folder := tmp_path / "station" / "recipes").mkdir(parents=True)
    (folder / "tires.toml").write_text("[recipe]\nmm_per_px = 0.5\n")
    for name, text in (("línea.model", "weights"), ("token.txt", "secret"), ("a.toml", CONFIG)):
        (folder.parent / name).write_text(text, encoding="utf-8")
    return folder.parent / "a.toml"


def test_whichever_page_is_destroyed_only_its_own_records_are_lost(tmp_path):
    fill(tmp_path / "sound")
    sound = database_path(tmp_path / "sound").read_bytes()
    pages = range(len(sound) // PAGE)
    for page in (*pages[:18], *random.Random(1).sample(pages[18:], 4)):
        (data_dir := tmp_path / str(page)).mkdir()
        start, end = page * PAGE, (page + 1) * PAGE
        data = sound[:start] + random.Random(page).randbytes(PAGE) + sound[end:]
        database_path(data_dir).write_bytes(data)
        assert damage_in(data_dir), page
        with closing(LiveDatabase(data_dir, ["mes"], lambda _: None)) as database:
            assert "records saved" in database.damage
        intact = [each for each in RECORDS if encode(each).encode() in data]
        records, owed = contents(data_dir)
        assert [each for each in records if each.route] == intact, page
        assert set(owed) >= set(RECORDS[100:]) & set(intact), page
        assert [path.read_bytes() for path in data_dir.glob("set-aside/*.sqlite")] == [data]


def test_damage_that_only_resuming_meets_is_mended_too(tmp_path, monkeypatch):
    fill(tmp_path)
    with closing(sqlite3.connect(database_path(tmp_path))) as connection:
        query = "SELECT rootpage FROM sqlite_master WHERE name = 'records_on_the_way'"
        (page,) = connection.execute(query).fetchone()
    with database_path(tmp_path).open("rb+") as file:
        file.seek((page - 1) * PAGE)
        file.write(bytes(PAGE))
    monkeypatch.setattr("linesvc.records.live.damage_in", lambda *_: Damage())
    with closing(LiveDatabase(tmp_path, ["mes"], lambda _: None)) as database:
        assert database.resume(999).records == RECORDS
        assert "120 records saved" in database.damage


@pytest.mark.parametrize("in_log", [False, True])
def test_records_that_are_longer_than_a_page_are_carved_whole(tmp_path, in_log):
    rng = random.Random(2)
    long = [
        replace(each, findings=replace(GOOD, marks=GOOD.marks * rng.randrange(4, 40)))
        for each in RECORDS[:40]
    ]
    with closing(open_for_writing(tmp_path / "live")) as keeps_the_log:
        fill(tmp_path / "live", long)
        if not in_log:
            keeps_the_log.close()
        shutil.copytree(tmp_path / "live", data_dir := tmp_path / "copy")
    with closing(sqlite3.connect(":memory:")) as unreadable, ExitStack() as stack:
        files = map(stack.enter_context, open_files(database_path(data_dir)))
        salvage(data_dir, unreadable, files, ["mes"])
    install(data_dir)
    assert contents(data_dir)[0] == long


def test_a_file_that_was_cut_short_gives_what_is_left(tmp_path):
    fill(tmp_path)
    data = database_path(tmp_path).read_bytes()[: 50 * PAGE + 99]
    database_path(tmp_path).write_bytes(data)
    rebuild(tmp_path, ["mes"])
    assert contents(tmp_path)[0] == [each for each in RECORDS if encode(each).encode() in data]


def test_a_damaged_file_of_schema_1_is_salvaged_and_upgraded(tmp_path):
    with closing(sqlite3.connect(database_path(tmp_path))) as connection, connection:
        connection.executescript(MIGRATIONS[0] + "PRAGMA user_version = 1")
        for number, body in enumerate((encode(RECORDS[0]), "{", encode(RECORDS[2])), 1):
            row = (number, f"result-{number}", body)
            connection.execute(
                "INSERT INTO records VALUES (?, ?, 0, '', '', 'released', NULL, ?)", row
            )
            connection.execute("INSERT INTO outbox VALUES (?, ?, NULL)", (number, number))
    assert rebuild(tmp_path, ["mes"]).startswith("2 records saved, at least 1 unreadable")
    assert contents(tmp_path) == ([RECORDS[0], RECORDS[2]],) * 2


def test_the_salvage_command_names_the_damage_and_ends_it(config):
    assert "no records here" in linesvc("salvage", "--config", config)[1]
    fill(data_dir := config.parent / "data")
    assert "is sound" in linesvc("salvage", "--config", config)[1]
    with closing(open_for_writing(data_dir)) as connection, connection:
        connection.execute("UPDATE records SET body = substr(body, 9) WHERE id = 110")
    assert "run 'linesvc salvage'" in linesvc("backup", config.parent, "--config", config)[1]
    with only_copy(data_dir):
        assert "already running" in linesvc("salvage", "--config", config)[1]
    status, words = linesvc("salvage", "--config", config)
    assert (status, "Damaged: record 110." in words) == (0, True)
    rest = RECORDS[:109] + RECORDS[110:]
    records, owed = contents(data_dir)
    assert ([each for each in records if each.route], owed) == (rest, rest[100:])


@needs_fork
def test_a_salvage_that_is_killed_at_any_step_loses_nothing(config):
    data_dir, rest = config.parent / "data", RECORDS[:109] + RECORDS[110:]
    for step in itertools.count():
        shutil.rmtree(data_dir, ignore_errors=True)
        fill(data_dir)
        with closing(open_for_writing(data_dir)) as connection, connection:
            connection.execute("UPDATE records SET body = substr(body, 9) WHERE id = 110")
        killed = killed_at(step, lambda: linesvc("salvage", "--config", config))
        with closing(LiveDatabase(data_dir, ["mes"], print)) as database:
            assert [each for each in database.resume(200).records if each.route] == rest, step
        if not killed:
            break
    assert step > 2


def test_a_running_station_is_backed_up_and_restored_on_a_new_pc(config, tmp_path):
    archive, new = tmp_path / "usb" / "b.zip", tmp_path / "new pc" / "linesvc.toml"
    with closing(LiveDatabase(config.parent / "data", ["mes"], print)) as database:
        database.save(RECORDS)  # They are in the write-ahead log alone.
        assert linesvc("backup", archive, "--config", config)[0] == 0
    with zipfile.ZipFile(archive) as zipped:
        assert b"secret" not in b"".join(map(zipped.read, zipped.namelist()))
    assert linesvc("restore", archive, "--config", new)[0] == 0
    assert contents(new.parent / "data") == (RECORDS, RECORDS)
    assert new.read_bytes() == config.read_bytes()
    for name in ("línea.model", "recipes/tires.toml"):
        assert (new.parent / name).read_bytes() == (config.parent / name).read_bytes()


def test_a_restore_loses_neither_newer_records_nor_newer_files(config, tmp_path):
    data_dir, model = config.parent / "data", config.parent / "línea.model"
    fill(data_dir, RECORDS[:100])
    linesvc("backup", tmp_path / "b.zip", "--config", config)
    fill(data_dir, RECORDS[100:], delivered=0)
    model.write_text("newer")
    with only_copy(data_dir):
        assert linesvc("restore", tmp_path / "b.zip", "--config", config)[0] == 1
    assert model.read_text() == "newer"
    assert linesvc("restore", tmp_path / "b.zip", "--config", config)[0] == 0
    assert contents(data_dir) == (RECORDS, RECORDS[100:])
    assert model.read_text() == "weights"
    assert [path.read_text() for path in config.parent.glob("línea-*.model")] == ["newer"]


@pytest.mark.parametrize("spoil", [lambda z: z[:-99], lambda z: z[:900] + bytes(99) + z[999:]])
def test_a_damaged_backup_changes_nothing(config, tmp_path, spoil):
    fill(config.parent / "data")
    linesvc("backup", archive := tmp_path / "b.zip", "--config", config)
    archive.write_bytes(spoil(archive.read_bytes()))
    status, words = linesvc("restore", archive, "--config", tmp_path / "new" / "a.toml")
    assert (status, "damaged" in words, list((tmp_path / "new").iterdir())) == (1, True, [])

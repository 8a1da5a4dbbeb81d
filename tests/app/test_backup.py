"""A restore only adds to the records, wherever it is cut short."""

import itertools
import random
import re
import shutil
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest

from linesvc.app.backup import back_up, restore
from linesvc.app.lock import only_copy
from linesvc.app.rewriting import settle
from linesvc.domain import faults
from linesvc.domain.period import Period
from linesvc.domain.recipe import Recipe
from linesvc.domain.status import Alarm, Uptime
from linesvc.domain.values import Route, Versions
from linesvc.records.database import database_path, open_for_reading, open_for_writing
from linesvc.records.history import open_history
from linesvc.records.live import LiveDatabase
from linesvc.records.outbox import Outbox
from linesvc.records.version_merge import merge_versions
from linesvc.records.versions import VersionStore
from tests.killing import killed_at, needs_fork
from tests.quality.samples import NOON, Site, mark, record, words

MES = 'mes = { url = "http://127.0.0.1:1", token_file = "token.txt" }\n'
OLD = [record(f"old{n}", at_s=n) for n in range(5)]
NEW = [record(f"new{n}", at_s=100 + n, marks=(mark(),) * 30) for n in range(5)]


def station(folder, *items):
    folder.mkdir()
    (folder / "recipe.toml").write_text("recipe.mm_per_px = 0.5")
    site = Site(folder, MES + "station.recipe_file = 'recipe.toml'")
    site.save(*items)
    return site


@pytest.fixture
def archive(tmp_path):
    site = station(tmp_path / "first", *OLD, Uptime(NOON, NOON + timedelta(seconds=5)))
    site.deliver(*OLD[:3])
    back_up(site.config, tmp_path / "usb" / "b.zip")
    return tmp_path / "usb" / "b.zip"


def started(data_dir):
    with closing(LiveDatabase(data_dir, ["mes"], print)) as database:
        return database.resume(99)


def owed(data_dir):
    with closing(open_for_reading(data_dir)) as connection:
        return Outbox(connection).due(99)


@pytest.mark.parametrize("own", [OLD, [], OLD[1::2]], ids=["same PC", "new PC", "with gaps"])
def test_newer_records_alarms_and_runs_stay_with_their_receipts(archive, tmp_path, own):
    later = NOON + timedelta(seconds=100)
    wrong_release = Alarm(faults.PLC_WRONG_RELEASE, "barcode 7", later)
    outage = Alarm(faults.CAMERA_LINK_DOWN, "", later, later + timedelta(seconds=9))
    run = Uptime(later, later + timedelta(seconds=60), stopped=True)
    site = station(tmp_path / "now", *own, *NEW, wrong_release, outage, run)
    site.deliver(*own, NEW[0])
    assert site.run("restore", archive).exit_code == 0
    assert "records.sqlite: unchanged" in site.run("restore", archive).stdout
    assert owed(site.data_dir) == [each for each in OLD[3:] if each not in own] + NEW[1:]
    with open_history(site.data_dir) as history:
        assert {each.code for each in history.alarms(Period())} == {"PLC-12", "CAM-01"}
        assert history.runs()[1:] == [run]
    past = started(site.data_dir)
    assert (past.records, past.wrong_release) == (OLD + NEW, "barcode 7")


def test_a_destroyed_file_gives_up_its_newer_records_however_long(archive, tmp_path):
    site = station(tmp_path / "now", *OLD, *NEW)
    with database_path(site.data_dir).open("rb+") as file:
        file.write(bytes(4096))
    assert "damaged" in site.run("restore", archive).stdout
    assert started(site.data_dir).records == OLD + NEW


def test_a_tire_on_its_way_is_left_to_the_station_that_ran_on(tmp_path):
    """Its report must not replace one with the true route, nor be lost if none was made."""
    first = station(tmp_path / "first", tire := record(route=None), Uptime(NOON, NOON))
    with only_copy(first.data_dir):
        back_up(first.config, tmp_path / "running.zip")
    back_up(first.config, tmp_path / "dead.zip")
    config, data_dir = tmp_path / "new" / "a.toml", tmp_path / "new" / "data"
    list(restore(tmp_path / "running.zip", config))
    assert started(data_dir).records == [replace(tire, route=Route.UNKNOWN)]
    assert owed(data_dir) == []
    list(restore(tmp_path / "dead.zip", config))
    assert started(data_dir).records == [tire]  # The next start takes it up, and reports it.


def test_a_report_that_is_owed_outlasts_a_backup_that_left_it_to_this_station(tmp_path):
    first = station(tmp_path / "first", tire := record(route=None), Uptime(NOON, NOON))
    with only_copy(first.data_dir):
        back_up(first.config, tmp_path / "running.zip")
    list(restore(tmp_path / "running.zip", spare := tmp_path / "spare" / "a.toml"))
    back_up(spare, tmp_path / "spare.zip")
    list(restore(tmp_path / "spare.zip", first.config))
    assert started(first.data_dir).records == [tire]


@pytest.mark.parametrize("blind_first", [False, True])
@pytest.mark.parametrize("onto_blind", [False, True])
def test_a_route_that_another_pc_reported_as_unknown_is_sent_again(
    tmp_path, blind_first, onto_blind
):
    tire, sites = record(), []
    for copy, at_s in ((tire, blind_first), (replace(tire, route=Route.UNKNOWN), not blind_first)):
        sites.append(station(tmp_path / copy.route, copy))
        with closing(open_for_writing(sites[-1].data_dir)) as connection:
            Outbox(connection).delivered([copy], NOON + timedelta(seconds=at_s))
    source, target = sites if onto_blind else sites[::-1]
    back_up(source.config, tmp_path / "b.zip")
    list(restore(tmp_path / "b.zip", target.config))
    assert owed(target.data_dir) == ([] if blind_first else [tire])


def test_the_time_after_a_backup_is_no_downtime_on_a_new_pc(tmp_path):
    def at(minutes):
        return NOON + timedelta(minutes=minutes)

    def first_hour(site):
        site.run("report", "--out", tmp_path / "r.html", "--last", "1h", "--to", at(60).isoformat())
        return words((tmp_path / "r.html").read_text("utf-8"))

    old, new = station(tmp_path / "old", Uptime(NOON, at(10))), station(tmp_path / "new")
    with only_copy(old.data_dir):
        back_up(old.config, tmp_path / "running.zip")
    new.run("restore", tmp_path / "running.zip")
    new.save(Uptime(at(40), at(70)))
    assert re.search("0 s downtime .* Not on record: .* restored 1 30 min", first_hour(new))
    old.save(Uptime(NOON, at(35)))
    back_up(old.config, tmp_path / "last.zip")
    new.run("restore", tmp_path / "last.zip")
    assert "5 min downtime" in first_hour(new) and "Not on record" not in first_hour(new)


def judged_by_a_new_version(site, scale):
    criteria = site.settings.model_copy(update={"recipe": Recipe(mm_per_px=scale)}).criteria(None)
    change = VersionStore(site.data_dir).record(criteria, {}, "A", "why")
    return record(versions=Versions("1", change.recipe, None, change.version))


def test_versions_that_a_new_pc_made_before_its_restore_move_to_the_end(tmp_path):
    old, new = station(tmp_path / "old"), station(tmp_path / "new")
    scales = [0.31, 0.32, 0.41, 0.42, 0.43]
    tires = [judged_by_a_new_version(old if scale < 0.4 else new, scale) for scale in scales]
    back_up(old.config, tmp_path / "b.zip")
    for _ in range(2):
        list(restore(tmp_path / "b.zip", new.config))
    store = VersionStore(new.data_dir)
    assert [store.criteria(number).recipe.mm_per_px for number in store.numbers()] == scales
    assert [store.behind(tire)[1].recipe.mm_per_px for tire in tires] == scales


@pytest.mark.parametrize("seed", range(3))
def test_each_version_is_kept_once_and_found_however_pcs_exchange_backups(tmp_path, seed):
    rng, sites, tires = random.Random(seed), [station(tmp_path / name) for name in "abc"], {}

    def hand_over(source, target):
        merge_versions(VersionStore(target.data_dir), VersionStore(source.data_dir))

    for scale in (0.3 + step / 100 for step in range(10)):
        judged_by_a_new_version(rng.choice(sites), scale)
        source, target = rng.sample(sites, 2)
        hand_over(source, target)
        for site in sites:
            if latest := VersionStore(site.data_dir).latest():
                tires[record(versions=Versions("1", latest.recipe, None, latest.version))] = latest
    for site in sites[1:]:
        hand_over(site, sites[0])
    store = VersionStore(sites[0].data_dir)
    assert len(store.numbers()) == 10
    assert all(store.behind(tire)[0].time == change.time for tire, change in tires.items())


@needs_fork
@pytest.mark.parametrize("command", ["restore", "salvage"])
def test_a_kill_at_any_step_loses_nothing_and_mixes_no_files(archive, tmp_path, command):
    model = station(tmp_path / "model", *NEW, spoiled := record(at_s=200))
    model.sql("UPDATE records SET body = '{' WHERE result_id = ?", spoiled.result_id)
    model.config.write_text(model.config.read_text() + "\n# Newer.")
    (model.folder / "recipe.toml").write_text("recipe.mm_per_px = 0.6  # Newer.")
    for step in itertools.count():
        shutil.copytree(model.folder, folder := tmp_path / str(step))
        model.config, arguments = folder / "linesvc.toml", [archive] * (command == "restore")
        killed = killed_at(step, lambda: model.run(command, *arguments))  # noqa: B023
        with open_history(folder / "data") as history:
            assert {each.record for each in history.latest(99)} >= set(NEW), step
        settle(model.config, print)
        files = [(folder / name).read_text() for name in ("linesvc.toml", "recipe.toml")]
        assert len({"Newer" in text for text in files}) == 1, step
        assert started(folder / "data").records in (NEW, OLD + NEW), step
        if not killed:
            break
    assert step > 4


@needs_fork
def test_the_next_backup_clears_what_a_killed_one_left(archive, tmp_path):
    config = tmp_path / "first" / "linesvc.toml"
    for step in itertools.count():
        if not killed_at(step, lambda: back_up(config, archive)):
            break
        back_up(config, archive)
        assert [
            path for path in archive.parent.rglob("*.*") if path.suffix in (".zip", ".sqlite")
        ] == [archive]


def test_a_start_says_so_if_the_records_are_gone(tmp_path):
    site, notices = station(tmp_path / "station", *OLD), []
    site.photograph(OLD[0])
    database_path(site.data_dir).unlink()
    LiveDatabase(site.data_dir, [], notices.append).close()
    assert "Restore the latest backup" in notices[0]


def test_only_the_latest_three_databases_stay_set_aside(tmp_path, archive):
    site = station(tmp_path / "second", *NEW)
    (aside := site.data_dir / "set-aside").mkdir()
    older = [f"records-2020010{day}-060000.sqlite{end}" for day in "123" for end in ("", "-wal")]
    for name in (*older, "notes.txt"):
        (aside / name).write_text("old")
    list(restore(archive, site.config))
    left = {path.name for path in aside.iterdir()}
    assert left > {*older[2:], "notes.txt"} and left.isdisjoint(older[:2])

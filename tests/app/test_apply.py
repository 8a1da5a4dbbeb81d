"""`apply` and `changes` beside a stopped station, and the desk of a running one."""

import itertools
from contextlib import closing, contextmanager
from queue import SimpleQueue
from types import SimpleNamespace

import pytest

from drivers.mes.product_table import ProductTable
from linesvc.app.apply import hand_over
from linesvc.app.backup import back_up, restore
from linesvc.app.changes import ChangeDesk, others_of, version_at_start
from linesvc.app.factories.plant import make_products
from linesvc.app.lock import only_copy
from linesvc.app.rewriting import only_change, settle
from linesvc.app.signature import Signature
from linesvc.config import load_station_config
from linesvc.config.tables import SurfaceConfig
from linesvc.domain.errors import InputError
from linesvc.domain.recipe import Recipe
from linesvc.files.account import os_user
from linesvc.records.versions import PRODUCTS, TABLE_SAVED, VersionStore
from linesvc.station.messages import Prepared
from tests.killing import killed_at, needs_fork
from tests.quality.samples import Site

STATION = """\
station.recipe_file = "recipe.toml"
camera = { driver = "sim-direct", sim_port = 1 }
strobe = { driver = "none" }
plc = { host = "127.0.0.1", db = 1 }
mes.fixed.marks = []

[surface]
mode = "shadow"  # Until the audit.
"""
RECIPE = "# Line 2.\n[recipe.marks]\ncircle_above = 91  # Agreed.\n"
SIGNED = ("--by", "Zoë", "--reason", "audit 7")


@pytest.fixture
def site(tmp_path):
    (tmp_path / "recipe.toml").write_text(RECIPE)
    site = Site(tmp_path, STATION)
    site.recipe, site.store = tmp_path / "recipe.toml", VersionStore(site.data_dir)
    start(site)
    return site


def start(site, simulate_camera=False):
    config = load_station_config(site.config)
    file = make_products(config, print)
    others = others_of(config, file and file.current().as_table())
    if simulate_camera:
        config = config.model_copy(update={"surface": SurfaceConfig(mode="off")})
    model = config.surface.model and config.surface.model.read_text()
    return version_at_start(config, model, others, print, simulate_camera).versions.criteria


@contextmanager
def running(site):
    config, adopted = load_station_config(site.config), []
    journal = SimpleNamespace(notice=lambda _line: None)
    desk = ChangeDesk(config, config.criteria(None), False, None, None, adopted.append, journal)
    with only_copy(site.data_dir), closing(desk):
        yield desk, adopted


def keys_of(change):
    return {each["key"]: (each["old"], each["new"]) for each in change["keys"]}


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_keys_that_need_a_restart_go_on_record_then_under_the_name_that_applied_them(site):
    edit(site.config, "mes.fixed.marks = []", "mes.fixed = {marks = [], size = '205/55R16'}")
    assert start(site) == start(site) == 2
    assert keys_of(site.json("changes")[-1])["mes.fixed.size.width_mm"] == (None, 205)
    with running(site):
        edit(site.config, "camera =", "station.barcode_pattern = '0.*'\ncamera =")
        (outcome,) = site.json("apply", *SIGNED)
    assert (outcome["version"], outcome["needs_restart"]) == (2, ["station"])
    site.recipe.write_text(RECIPE.replace("91", "93"))
    assert start(site) == 4
    assert [(each["by"], keys_of(each)) for each in site.json("changes")[2:]] == [
        ("Zoë", {"station.barcode_pattern": (None, "0.*")}),
        (None, {"recipe.marks.circle_above": (91, 93)}),
    ]
    assert [each["user"] for each in site.json("changes")[2:]] == [os_user(), None]


def test_a_saved_table_is_on_record_before_it_judges_and_can_be_signed(site):
    (table := site.folder / "products.csv").write_text("barcode,product,marks\n1*,P,none\n")
    edit(site.config, "mes.fixed.marks = []", "mes.products_file = 'products.csv'")
    assert start(site) == 2
    products = ProductTable(make_products(load_station_config(site.config), print), 60)
    row = {"mes.products_file.1*": ("P, none", "P, red ring")}
    with running(site) as (desk, adopted), closing(products):
        products.follow(desk.table_saved)
        edit(table, "none", "red ring")
        assert products.look_up("12").marks
        assert (adopted[-1].versions.criteria, keys_of(site.json("changes")[-1])) == (3, row)
        assert "nothing that --back puts back" in site.run("apply", "--back", *SIGNED).stderr
        assert [site.json("apply", *SIGNED)[0]["version"] for _ in range(2)] == [4, 4]
    assert (site.json("changes")[-1]["by"], keys_of(site.json("changes")[-1])) == ("Zoë", row)
    assert site.json("changes")[-1]["user"] == os_user()
    assert start(site) == 4
    edit(table, "1*", "2*")
    assert start(site) == 5


def test_going_back_never_returns_to_what_a_simulated_camera_set(site):
    site.recipe.write_text(RECIPE.replace("91", "93"))
    site.run("apply", *SIGNED)
    assert [start(site, simulate_camera=True) for _ in range(2)] == [3, 3]
    assert [start(site) for _ in range(2)] == [4, 4]
    assert keys_of(site.json("changes")[-1]) == {"surface.mode": ("off", "shadow")}
    assert "simulated camera" in site.run("apply", "--back", 3, *SIGNED).stderr
    assert keys_of(*site.json("apply", "--back", *SIGNED)) == {
        "recipe.marks.circle_above": (93, 91)
    }
    edit(site.store.folder / "000003.json", ',"trial":true', "")  # As the last release wrote it.
    assert site.run("apply", "--back", 3, *SIGNED).exit_code == 1
    assert 'mode = "shadow"' in site.config.read_text()


def test_a_change_found_at_start_up_is_recorded_as_unsigned(site):
    assert start(site) == 1
    site.recipe.write_text(RECIPE + "[recipe.products.K7]\nangle_tolerance_deg = 4\n")
    assert start(site) == 2
    change = site.json("changes")[-1]
    assert change["by"] is None and "unsigned" in change["reason"]
    assert change["keys"] == [
        {"key": "recipe.products.K7.angle_tolerance_deg", "old": None, "new": 4}
    ]


def test_a_stopped_station_starts_with_the_signed_change(site):
    site.recipe.write_text(RECIPE.replace("91", "93"))
    assert "circle_above: 91.0 -> 93.0" in site.run("apply", "--dry-run").stdout
    assert site.run("apply", "--by", " ", "--reason", "x").exit_code == 2
    assert site.store.numbers() == [1]
    assert "stopped" in site.run("apply", *SIGNED).stdout
    assert "No change" in site.run("apply", *SIGNED).stdout
    assert start(site) == 2
    assert f"by Zoë (user {os_user()}): audit 7" in site.run("changes").stdout


def test_going_back_keeps_the_comments_and_the_challenge_tires(site):
    config = site.config.read_text()
    site.recipe.write_text(
        RECIPE.replace("91", "93")
        + "[recipe.inks]\nblue = [0, 90, 250]\n[recipe.products.K7.stamps]\nsquare_mm = 8\n"
    )
    site.config.write_text(config + "sensitivity = 0.7\n[challenge.tires.1]\nverdict = 'PASS'\n")
    assert site.run("apply", *SIGNED).exit_code == 0
    for number, same_as, how in ((3, 1, ["--back"]), (4, 2, ["--back", 2])):
        assert site.run("apply", *how, *SIGNED).exit_code == 0
        assert start(site) == number
        now, then = map(site.store.criteria, (number, same_as))
        assert (now.recipe, now.surface) == (then.recipe, then.surface)
        assert list(now.challenge.tires) == ["1"]
    assert "# Agreed." in site.recipe.read_text() and "# Until" in site.config.read_text()


def test_going_back_mends_a_broken_recipe_file(site):
    site.recipe.write_text("[recipe")
    assert site.run("apply", "--back", 9, *SIGNED).exit_code == 1
    assert site.run("apply", "--back", 1, *SIGNED).exit_code == 0
    assert start(site) == 1
    assert site.recipe.with_name("recipe.toml.bak").read_text() == "[recipe"


def test_going_back_that_fails_leaves_the_files_as_they_were(site):
    site.recipe.write_text(edited := RECIPE.replace("91", "93"))
    site.config.write_text(site.config.read_text() + "[timing]\ndelay = 1\n")
    assert site.run("apply", "--back", 1, *SIGNED).exit_code == 2
    assert site.recipe.read_text() == edited


@pytest.fixture
def model(site, monkeypatch):
    """A file whose text is its ID. The station has had "first", and has "second"."""

    def load(path):
        return SimpleNamespace(id=path.read_text())

    monkeypatch.setattr("linesvc.app.apply.surface_model", lambda s: load(s.surface.model))
    monkeypatch.setattr("linesvc.app.changes.load_model", load)
    site.config.write_text(site.config.read_text() + 'model = "m.model"\n')
    for content in ("first", "second"):
        (site.folder / "m.model").write_text(content)
        assert site.run("apply", *SIGNED).exit_code == 0
    return site.folder / "m.model"


def test_a_model_is_kept_and_put_back(site, model):
    (outcome,) = site.json("apply", "--back", *SIGNED)
    assert outcome["keys"] == [{"key": "surface.model", "old": "second", "new": "first"}]
    assert model.read_text() == "first"


def test_a_model_that_is_replaced_during_apply_spoils_no_kept_one(site, model, monkeypatch):
    monkeypatch.setattr("linesvc.cli.apply._replayed", lambda *_: model.write_text("third") * [])
    site.recipe.write_text(RECIPE.replace("91", "93"))
    assert "replaced just now" in site.run("apply", *SIGNED).stderr
    assert site.store.model_path("second").read_text() == "second"
    assert site.store.numbers() == [1, 2, 3]


def test_going_back_to_a_kept_model_that_is_another_is_refused(site, model):
    site.store.model_path("first").write_text("third")
    assert site.run("apply", "--back", *SIGNED).exit_code == 1
    assert (model.read_text(), site.store.numbers()) == ("second", [1, 2, 3])


@needs_fork
def test_going_back_is_whole_or_not_at_all_wherever_it_is_killed(site, model):
    site.recipe.write_text(RECIPE.replace("91", "93"))
    edit(site.config, "shadow", "enforce")
    assert site.run("apply", *SIGNED).exit_code == 0
    outcomes = set()
    for step in itertools.count():
        killed = killed_at(step, lambda: site.run("apply", "--back", 2, "--tires", 0, *SIGNED))
        settle(site.config, print)  # As `run` does.
        criteria = site.store.criteria(start(site))
        outcomes.add((criteria.model, criteria.surface.mode, criteria.recipe.marks.circle_above))
        assert site.store.latest().by == "Zoë", step
        if not killed:
            break
        if criteria.model == "first":
            assert site.run("apply", "--back", 4, "--tires", 0, *SIGNED).exit_code == 0
    assert outcomes == {("first", "shadow", 91), ("second", "enforce", 93)}


def test_a_second_change_at_the_same_time_is_refused(site, model):
    with only_change(site.config, site.data_dir, print):
        result = site.run("apply", "--back", *SIGNED)
    assert (result.exit_code, "another apply" in result.stderr) == (1, True)
    assert (model.read_text(), site.store.numbers()) == ("second", [1, 2, 3])


def test_versions_share_a_large_recipe_and_compress_a_large_change(site):
    products = {f"K{n}": {"angle_tolerance_deg": 4} for n in range(300)}
    criteria = site.settings.model_copy(update={"recipe": Recipe(products=products)}).criteria(None)

    def size_after(marks):
        table = {f"{n:010}": f"K{n}, {marks}" for n in range(2000)}
        site.store.record(criteria, {PRODUCTS: table}, None, TABLE_SAVED)
        return sum(path.stat().st_size for path in site.store.files())

    before = size_after("red circle")
    assert size_after("red square") - before < 40_000  # Its keys are 180 kB as text.
    assert len(site.json("changes")[-1]["keys"]) == 2000
    assert site.store.criteria(3) == criteria
    back_up(site.config, site.folder / "b.zip")
    list(restore(site.folder / "b.zip", site.folder / "new" / "linesvc.toml"))
    assert VersionStore(site.folder / "new" / "data").latest() == site.store.latest()


def test_a_model_that_the_worker_cannot_load_changes_nothing(site):
    config, prepared, adopted = load_station_config(site.config), SimpleQueue(), []

    def worker(order):
        prepared.put(Prepared(order.model, "out of memory"))

    desk = ChangeDesk(config, config.criteria(None), False, worker, prepared, adopted.append, None)
    with only_copy(site.data_dir), closing(desk), pytest.raises(InputError, match="out of memory"):
        hand_over(config, config.criteria("new"), {}, Signature("Zoë", "why"))
    assert (adopted, site.store.numbers()) == ([], [1])


def test_a_damaged_version_is_named_and_the_rest_are_listed(site):
    (site.store.folder / "000001.json").write_text("{")
    assert start(site) == 2
    result = site.run("changes")
    assert result.exit_code == 1 and "000001.json: damaged" in result.stderr
    assert "Version 2" in result.stdout


def test_old_models_give_way_and_their_versions_stay(site, model):
    site.config.write_text(
        site.config.read_text().replace("web.", "evidence.max_models_gb = 25e-9\nweb.")
    )

    def kept_after(*contents):
        for content in contents:
            model.write_text(content)
            assert site.run("apply", "--tires", 0, *SIGNED).exit_code == 0
        return {path.stem for path in site.store.folder.glob("*.model")}

    assert kept_after("third", "fourth") == {"first", "second", "third", "fourth"}
    assert kept_after("first", "fifth") == {"third", "fourth", "first", "fifth"}
    assert kept_after("larger-than-the-whole-limit") == {
        "first",
        "fifth",
        "larger-than-the-whole-limit",
    }
    assert site.run("apply", "--back", *SIGNED).exit_code == 0
    assert "model is gone" in site.run("apply", "--back", 3, *SIGNED).stderr
    assert site.json("changes")[2]["model"] == "second"

"""The pages write the ordinary config: signed, whole or not at all, and with its comments."""

import itertools
import re
import sys
from functools import partial
from pathlib import Path

import pytest

from linesvc.app.rewriting import settle
from linesvc.app.signature import Signature
from linesvc.config import load_station_config
from linesvc.domain.recipe import Recipe
from linesvc.records.versions import VersionStore
from linesvc.setup.station_files import StationFiles
from tests.killing import killed_at, needs_fork
from tests.quality.samples import HOSTILE, Commands

EXAMPLE = (Path(__file__).parents[2] / "deploy" / "linesvc.example.toml").read_text("utf-8")
TERSE = """\
station.name = "line 2"  # By the door.
camera = { driver = "sim-direct", sim_port = 1 }
strobe.driver = "none"
plc = { host = "127.0.0.1", db = 1 }
mes.fixed.marks = []
surface.mode = "shadow"

[recipe.marks]
circle_above = 91  # Agreed.
"""
SAVED = {"example": EXAMPLE, "terse": TERSE, "notepad": "\ufeff" + EXAMPLE.replace("\n", "\r\n")}
SIGNED = Signature("Zoë", "why")


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setattr("linesvc.setup.pages.links.run_checks", lambda *_: [])  # No link is tried.
    (tmp_path / "linesvc.toml").write_text(TERSE)
    return tmp_path / "linesvc.toml"


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_config_keeps_every_comment_however_it_is_written(config, text):
    config.write_bytes(text.encode())
    features = [{"BalanceRatioSelector": "Red", "BalanceRatio": 1.5}]
    tables = {
        "camera": {"features": features},
        "timing": {"delay_ms": 250},
        "plc": {"slot": 2},
        "surface": {"mold_names": {"12e345": 'M "7".a'}},
    }
    StationFiles(config).change(SIGNED, tables, recipe=Recipe(mm_per_px=0.5))
    read = load_station_config(config)
    assert (read.camera.features, read.timing.delay_ms, read.plc.slot) == ((*features,), 250, 2)
    assert (read.recipe.mm_per_px, read.surface.name_of("12e345")) == (0.5, 'M "7".a')
    comments = (line.partition("#")[2].strip() for line in text.splitlines())
    assert all(comment in config.read_text("utf-8") for comment in comments)


def test_a_refused_form_changes_nothing_and_keeps_what_was_typed(config, open_pages):
    pages = open_pages(config)
    job = pages.post("/links/save", {"plc.slot": "two", "plc.rack": "3"}, secret="s3cret")
    assert (job.ok, "plc.slot" in job.words) == (False, True)
    assert config.read_text() == TERSE and not config.with_name("mes-token.txt").exists()
    shown = pages.client.get("/links").text
    assert 'name="plc.rack" value="3"' in shown and "s3cret" not in shown


def test_the_form_explains_a_key_without_the_manuals_markup(config, open_pages):
    shown = open_pages(config).client.get("/links").text
    assert "a shot under each" in shown and "lights.md" not in shown and "`" not in shown


def test_a_form_sets_and_removes_keys_and_keeps_the_token_apart(config, open_pages):
    pages = open_pages(config)
    signals = {
        "trigger": "M1.0",
        "barcode": "DB7.DBB12",
        "ready": "M1.1",
        "done": "M1.2",
        "ok": "M1.3",
    }
    handshake = {f"plc.signals.{name}": address for name, address in signals.items()}
    form = {"plc.driver": "handshake", "plc.db": "", "mes.url": "http://127.0.0.1:1", **handshake}
    assert pages.post("/links/save", form, secret=" s3cret ").ok
    read = load_station_config(config)
    assert (read.plc.signals.ok, read.plc.db, read.mes.token()) == ("M1.3", None, "s3cret")
    assert sys.platform == "win32" or not read.mes.token_file.stat().st_mode & 0o077
    assert pages.post(
        "/links/save", dict.fromkeys(form, "") | {"plc.db": "5", "mes.token_file": ""}
    ).ok
    assert load_station_config(config).plc.signals is None


def test_a_form_that_was_left_open_undoes_no_change_made_meanwhile(config, open_pages):
    pages = open_pages(config)
    fields = re.findall(
        r'<input[^>]* name="([^"]+\.[^"]+)" value="([^"]*)"', pages.client.get("/links").text
    )
    assert pages.post("/links/save", {"camera.exposure_us": "900", "plc.db": "2"}).ok
    assert pages.post("/links/save", dict(fields) | {"plc.slot": "3"}).ok
    read = load_station_config(config)
    assert (read.camera.exposure_us, read.plc.db, read.plc.slot) == (900, 2, 3)


def test_nobody_signs_anothers_edit_unawares(config, open_pages):
    pages = open_pages(config)
    assert pages.post("/go-live/mode", mode="shadow").ok
    config.write_text(TERSE.replace("91", "80"))
    assert "recipe.marks.circle_above: 91.0 -&gt; 80.0" in pages.read("/molds")
    assert "first apply or undo" in pages.post("/links/save", {"plc.slot": "2"}).words
    assert pages.post("/edits/apply").ok
    assert Commands(config).json("changes")[-1]["keys"][0]["new"] == 80


def test_nothing_is_enforced_without_a_model(config, open_pages):
    pages = open_pages(config)
    assert pages.post("/go-live/mode", mode="shadow").ok
    assert "has no model" in pages.post("/go-live/mode", mode="enforce").words
    assert config.read_text() == TERSE


def test_it_is_guarded_and_outside_text_stays_text(config, open_pages):
    pages, form = open_pages(config), {"plc.slot": "2", "by": "Zoë"}
    assert pages.client.post("/links/save", data=form).status_code == 403
    assert pages.client.get("/links", headers={"Host": "other.example"}).status_code == 400
    unsigned = pages.client.post("/links/save", data=form | {"token": pages.token, "by": " "})
    assert "needs your name" in unsigned.text and config.read_text() == TERSE
    assert pages.post("/links/save", {"station.name": HOSTILE[1]}, by=HOSTILE[0]).ok
    for shown in (
        pages.client.get("/links"),
        pages.client.get("/repairs", query_string={"barcode": HOSTILE[1]}),
    ):
        assert shown.status_code == 200 and not any(each in shown.text for each in HOSTILE[:2])


@needs_fork
def test_a_change_is_whole_and_signed_or_not_at_all_wherever_it_is_killed(config):
    config.write_text(TERSE.partition("[recipe")[0])
    files, outcomes = StationFiles(config), set()
    files.change(SIGNED, {}, recipe=Recipe())
    for step in itertools.count():
        new = 0.6 + step / 100
        tables, recipe = {"surface": {"sensitivity": new}}, Recipe(mm_per_px=new)
        killed = killed_at(step, partial(files.change, SIGNED, tables, recipe))
        settle(config, print)
        read = load_station_config(config)
        outcomes.add((read.surface.sensitivity == new, read.recipe.mm_per_px == new))
        assert VersionStore(read.station.data_dir).latest().led_to(read.criteria(None))
        if not killed:
            break
    assert outcomes == {(False, False), (True, True)}

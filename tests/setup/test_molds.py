"""The Molds page beside a stopped station. `daily_work.py` does the learning, on a running one."""

import itertools
from dataclasses import replace
from hashlib import sha256

import pytest

from linesvc.app.demo_model import demo_model_path
from linesvc.config import load_settings
from linesvc.domain.place import Place
from linesvc.domain.progress import silent
from linesvc.domain.surface import Region, Surface
from linesvc.training.good_tires import KeptTire, TireFacts
from linesvc.training.model_file import load_model, save_model, unpack_tires
from linesvc.vision.surface.recognition import MoldLibrary
from tests.quality.samples import Site, recent, with_surface
from tests.samples import TIRE

STATION = """\
camera = { driver = "sim-direct", sim_port = 1 }
strobe.driver = "none"
plc = { host = "127.0.0.1", db = 1 }
mes.fixed.marks = []
[surface]
model = "surface.model"
"""
_barcodes = itertools.count()


@pytest.fixture
def site(tmp_path):
    model = load_model(demo_model_path(silent))
    first, second, *others = model.library.molds
    twins = first, replace(second, size_mm=first.size_mm)
    model = replace(model, library=MoldLibrary((*twins, *others)))
    facts = TireFacts(name="kept", checksum=sha256(b"").hexdigest(), tire=TIRE, simulated=True)
    kept = {mold.name: [KeptTire.stored(facts, b"", tmp_path)] for mold in model.library.molds}
    save_model(model, tmp_path / "surface.model", kept)
    site = Site(tmp_path, STATION)
    site.molds = [mold.name for mold in model_of(site).library.molds]
    assert site.run("apply", "--by", "Ann", "--reason", "first", "--tires", 0).exit_code == 0
    return site


def model_of(site):
    return load_model(site.folder / "surface.model")


def tires(mold, count, place=None):
    regions = (Region(0, 0, 9, 9, 2, place=place),) if place else ()
    surface = Surface(2 * bool(place), 1, 1, regions, mold=mold)
    verdict = "REJECT" if place else "PASS"
    return [with_surface(recent(str(next(_barcodes)), verdict), surface) for _ in range(count)]


def test_molds_are_named_merged_and_retired_each_under_a_name(site, open_pages, tmp_path):
    first, second, *others = site.molds
    site.save(*tires(first, 3), *tires(second, 6), *tires(second, 1, Place(250, 0, 9, 9)))
    site.config.write_text(site.config.read_text() + f"other_side_molds = ['{second}']\n")
    pages = open_pages(site.config)
    assert pages.post("/edits/apply").ok
    assert " 7 14.3% " in pages.read("/molds")
    assert pages.client.get(f"/molds/{first}.jpg").data.startswith(b"\xff\xd8")

    def rename(old, new):
        return pages.post("/molds/rename", {f"name of {old}": new}, mold=old).words

    assert rename(first, "M-104").startswith("Saved.")
    assert rename(second, "M-104").startswith("Merged into M-104")
    assert rename("M-104", "").startswith("Saved.")
    assert rename(second, first).startswith(f"Merged into {first}")
    assert rename(first, "M-104").startswith("Saved.")
    assert "of another size" in rename(others[0], "M-104")
    shown = pages.read("/molds")
    assert f"ID {first}, {second}" in shown and " 10 10.0% " in shown

    assert pages.post("/molds/retire", mold="M-104").ok
    assert [mold.name for mold in model_of(site).library.molds] == others
    assert unpack_tires(site.folder / "surface.model", tmp_path).keys() == set(others)
    assert load_settings(site.config).surface.other_side_molds is None
    change = site.json("changes")[-1]
    assert (change["by"], change["reason"]) == ("Zoë", "retired mold M-104")
    assert "no longer has" in pages.post("/molds/retire", mold="M-104").words


def test_a_small_place_where_tires_keep_failing_may_vary_and_a_large_one_may_not(site, open_pages):
    small, large = site.molds[:2]
    site.save(*tires(small, 4, Place(250, 10, 30, 10)), *tires(large, 4, Place(250, 10, 200, 10)))
    pages = open_pages(site.config)
    assert pages.read("/molds").count("have failed at one place") == 2
    assert "at most" in pages.post("/molds/let-vary", mold=large).words
    assert "at least 8" in pages.post("/molds/learn-change", mold=large).words
    assert pages.post("/molds/let-vary", mold=small).ok
    assert model_of(site).library.molds[0].varying == (Place(250, 10, 42, 22),)
    assert pages.read("/molds").count("have failed at one place") == 1
    assert pages.post("/molds/check-whole", mold=small).ok
    assert not any(mold.varying for mold in model_of(site).library.molds)

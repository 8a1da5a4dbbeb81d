"""A new mold, a changed insert, a date plate, a repair and a flipped tire, all on a running line.

It takes minutes, so only `pytest tests/setup/daily_work.py` runs it.
"""

import itertools
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from linesvc.app.demo_model import demo_model_path
from linesvc.domain.progress import silent
from linesvc.domain.values import Reason, Verdict
from sim.folder import SimFolder
from sim.render.scene import Damage
from tests.setup.rehearsal import PACE, TOKEN, rehearsal, tires_of
from tests.waiting import eventually

APPLIED = "judges from the next tire on"


@pytest.fixture
def station(tmp_path, page):
    """With the demo's model, enforced."""
    page.set_viewport_size({"width": 1400, "height": 900})
    with rehearsal(tmp_path, page, tires_of(0, 1)) as station:
        SimFolder(tmp_path).write_config(
            station.line.ports, PACE, "direct", demo_model_path(silent)
        )
        (tmp_path / "sim-mes-token.txt").write_text(TOKEN)
        station.start_station()
        station.open("molds")
        page.fill("[name=by]", "Zoë")
        yield station


def reasons(records):
    return {each.judgment.reasons for each in records}


def test_a_new_mold_is_learned_with_one_click(station):
    *tires, unseen = tires_of(6, 11)
    diverted = [each.judgment.reasons for each in station.send(tires)]
    assert () not in diverted  # The plain search may reject one, which is then not kept.
    kept = diverted.count((Reason.NEW_MOLD,))
    expect(station.page.get_by_text(f"{kept} tires", exact=True)).to_be_visible()
    station.page.get_by_label("The new mold's name").fill("M-6")
    station.click("Learn and apply", APPLIED)
    (record,) = station.send([unseen])
    assert (record.judgment.verdict, record.findings.surface.mold_name) == (Verdict.PASS, "M-6")
    expect(station.page.get_by_text("None is waiting")).to_be_visible()


def test_a_changed_insert_is_told_of_and_learned(station):
    *tires, unseen = tires_of(1, 11, plate="XW8")
    assert reasons(station.send(tires)) == {(Reason.SURFACE_DEFECT,)}
    eventually(lambda: any("QLT-08" in line for line in station.log))
    expect(station.page.get_by_text("10 tires of mold")).to_be_visible()
    station.click("Learn the change", APPLIED)
    assert reasons(station.send([unseen])) == {()}
    eventually(lambda: any("CLEARED" in line and "QLT-08" in line for line in station.log))


def test_a_plate_that_varies_passes_with_any_date_and_hides_no_crack_elsewhere(station):
    assert reasons(station.send(tires_of(2, 5, plate="0127"))) == {(Reason.SURFACE_DEFECT,)}
    expect(station.page.get_by_text("have failed at one place")).to_be_visible()
    station.click("This place varies", APPLIED)
    assert reasons(station.send(tires_of(2, 3, 20, plate="0227"))) == {()}
    cracked = tires_of(2, 1, 30, plate="0227", cracks=1)
    assert reasons(station.send(cracked)) == {(Reason.SURFACE_DEFECT,)}


def test_a_repaired_tire_passes_once_it_is_accepted(station):
    (tire,) = tires_of(0, 1, damage=Damage.GOUGE)
    station.line.belt.barcodes = itertools.repeat("0048213977")
    assert reasons(station.send([tire])) == {(Reason.SURFACE_DEFECT,)}
    station.open("repairs")
    station.page.get_by_label("Barcode").fill("0048213977")
    station.page.keyboard.press("Enter")
    station.page.get_by_label("Reason").fill("repair 17")
    station.page.fill("[name=by]", "Zoë")
    station.click("Accept these findings", "Accepted")
    (record,) = station.send([tire])
    assert (record.judgment.verdict, "accepted by Zoë" in record.judgment.summary) == ("PASS", True)
    station.open(f"tire?attempt={record.result_id}")


def test_a_tire_of_the_other_sides_mold_lies_upside_down(station):
    right, other = tires_of(0, 1)[0], tires_of(1, 1, marks=())[0]
    flipped = replace(other, expectation=replace(other.expectation, marks=right.expectation.marks))
    (record,) = station.send([flipped])
    assert Reason.MARK_MISSING in record.judgment.reasons
    listed = f"[surface]\nother_side_molds = ['{record.findings.surface.mold}']"
    station.config.write_text(station.config.read_text().replace("[surface]", listed))
    station.click("Apply these edits", APPLIED)
    assert [each.judgment.reasons for each in station.send([flipped, right])] == [
        (Reason.UPSIDE_DOWN,),
        (),
    ]
    eventually(lambda: any("BLT-11" in line for line in station.log))

"""From an empty folder to an enforced check, with no editor."""

import math

from playwright.sync_api import expect

from linesvc.config import load_station_config
from linesvc.domain.surface import SurfaceMode, SurfaceState
from linesvc.domain.values import Verdict
from linesvc.files.account import os_user
from sim.faults import SimFault
from sim.render.presets import LINE_CAMERA
from sim.render.view import USUAL_WIDTH_MM
from tests.setup.rehearsal import PACE, TOKEN, rehearsal, tires_of


def test_a_line_that_is_blurred_tinted_and_badly_timed_is_set_up_with_no_editor(tmp_path, page):
    *tires, unseen = tires_of(mold=0, count=12)
    page.set_viewport_size({"width": 1400, "height": 900})
    with rehearsal(tmp_path, page, [*tires]) as station:
        station.line.faults.update({SimFault.CAMERA_OUT_OF_FOCUS, SimFault.LIGHT_TINTED})
        station.open("")
        page.fill("[name=by]", "Zoë")
        station.fill_in_links()
        station.click("Save and check", "Every link works.")

        station.open("picture")
        page.fill("[name='timing.delay_ms']", "60")
        page.fill("[name='timing.window_ms']", "300")
        station.click("Save", "Saved.")
        station.feed(math.inf)
        for item in ("focus", "color", "delay"):
            expect(page.locator(f"#check-{item}.bad")).to_be_visible()
        blurred = int(page.inner_text("#sharpness"))
        station.line.faults.remove(SimFault.CAMERA_OUT_OF_FOCUS)  # A turn of the focus ring.
        expect(page.locator("#check-focus.good")).to_be_visible()
        assert int(page.inner_text("#sharpness")) > 2 * blurred
        station.click("Set the delay", "Saved.")
        station.click("Set the white balance", "Saved.")
        for item in ("exposure", "focus", "color", "room", "delay"):
            expect(page.locator(f"#check-{item}.good")).to_be_visible()

        station.open("teach")
        expect(page.locator(".tick").nth(2)).to_be_visible()
        station.feed(0)
        page.fill("[name=size]", "185/55R14")
        page.fill("[name=camera_height_mm]", str(LINE_CAMERA.distance_mm + USUAL_WIDTH_MM))
        page.fill("[name=tire_mm]", str(unseen.expectation.size.outer_diameter_mm))
        station.click("Teach", "intact marks")

        station.open("molds")
        station.start_station()
        station.send(tires)
        page.get_by_label("The new mold's name").fill("M-104")
        station.click("Learn 1 mold", "judges from the next tire on")
        expect(page.get_by_label("Name of mold M-104")).to_be_visible()

        station.open("go-live")
        (shadowed,) = station.send([unseen])
        station.click("Enforce", "judges from the next tire on")
        (enforced,) = station.send([unseen])

    assert (shadowed.surface_mode, enforced.surface_mode) == (SurfaceMode.SHADOW, "enforce")
    assert (enforced.judgment.verdict, enforced.surface_state) == (Verdict.PASS, SurfaceState.OK)
    assert enforced.findings.surface.mold_name == "M-104"
    config = load_station_config(station.config)
    assert abs(config.recipe.mm_per_px_at(USUAL_WIDTH_MM) / LINE_CAMERA.mm_per_px - 1) < 0.01
    assert abs(config.timing.delay_ms - PACE.delay_ms) < 40  # The tires lie 20 ms off center.
    assert "# In shadow" in station.config.read_text() and TOKEN not in station.config.read_text()
    assert {(each["by"], each["user"]) for each in station.json("changes")} == {("Zoë", os_user())}

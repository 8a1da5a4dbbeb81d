"""The pages under a finger, a mouse, a keyboard and a hand scanner.

The browser's clock is the test's, so that nothing here waits for it.
"""

import itertools
import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from linesvc.domain import faults
from linesvc.domain.status import Alarm
from linesvc.domain.values import Route
from linesvc.web.server import StatusServer
from tests.quality.samples import recent
from tests.web.test_browser import cracked

pytestmark = pytest.mark.peer


def open_paused(page, url):
    page.clock.install(time=0)
    page.clock.pause_at(1)
    page.goto(url)


def tire_comes(site, page, barcode, after_s=1):
    site.save(recent(barcode))
    page.clock.fast_forward(1000 * after_s)
    expect(page.locator("#last .barcode")).to_have_text(barcode)


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@pytest.mark.parametrize(
    ("part", "waits_s"), [("#latest", [1]), ("#latest", [1, 15]), ("#last", [1])]
)
def test_a_tap_opens_the_tire_that_was_there_a_second_before(site, url, tablet, part, waits_s):
    site.save(recent("older"), recent("seen"))
    open_paused(tablet, url)
    spot = middle(tablet.locator(f"{part} .barcode").first)
    for number, after_s in enumerate(waits_s):
        tire_comes(site, tablet, f"new-{number}", after_s)
    top_row = tablet.locator("#latest .barcode").first
    expect(top_row).to_have_text("new-1" if sum(waits_s) > 15 else "seen")
    tablet.touchscreen.tap(*spot)
    expect(tablet.locator("h1:has(.barcode)")).to_have_text("seen")


def test_a_restless_mouse_never_stops_the_last_tire_nor_a_list_for_long(site, url, page):
    site.save(recent("first"))
    open_paused(page, url)
    x, y = middle(page.locator("#latest .row").first)
    for second in range(1, 17):
        page.mouse.move(x + second, y)
        tire_comes(site, page, f"T{second}")
        if second == 10:
            expect(page.locator("#latest .row")).to_have_count(1)
    expect(page.locator("#latest .barcode").first).to_have_text("T16")


def test_a_record_stays_readable_without_the_service(site, loop, page):
    site.save(recent("0042", "REJECT"))
    with StatusServer(site.settings, loop) as server:
        page.goto(f"{server.url}tire?barcode=0042")
    page.evaluate("document.getAnimations().forEach(timer => timer.finish())")
    expect(page.get_by_text("No contact with the service")).to_be_in_viewport(ratio=1)
    stale, verdict = (page.locator(part).bounding_box() for part in (".expired", ".banner.REJECT"))
    assert stale["y"] + stale["height"] <= verdict["y"]


def test_each_scan_replaces_the_last_and_one_match_opens(site, url, page):
    site.save(*map(recent, ("0048213977", "0048213978", "0048213979")))
    page.goto(url)
    box = page.get_by_label("Barcode")
    for typed, barcode, clicks in (("0048213977", "0048213977", 0), ("3978", "0048213978", 2)):
        for _ in range(clicks):
            box.click()
        with page.expect_navigation():
            page.keyboard.type(f"{typed}\n")
        expect(page.locator("h1:has(.barcode)")).to_have_text(barcode)
    # A scanner that sends no Enter, and whose keys come 10 ms apart.
    keys = page.context.new_cdp_session(page)
    start_s = datetime.now(UTC).timestamp()
    for at_s, barcode in ((1, "0048213977"), (2, "0048213979")):
        for index, key in enumerate(barcode):
            event = {"key": key, "text": key, "timestamp": start_s + at_s + index / 100}
            keys.send("Input.dispatchKeyEvent", {"type": "keyDown", **event})
    expect(box).to_have_value("0048213979")


def test_three_alarms_and_four_escaped_tires_are_all_seen(site, loop, url, page):
    site.save(*(recent(f"004821397{n}", "REJECT", route=Route.RELEASED) for n in range(4)))
    loop.faults = [faults.PLC_WRONG_RELEASE, faults.MES_TOKEN_REFUSED, faults.NEW_MOLD_FRAMES]
    loop.simulated = True
    page.goto(url)
    for width, height in ((768, 1024), (1920, 1080)):
        page.set_viewport_size({"width": width, "height": height})
        parts = page.locator(".worst, .alarm, #escapes > a").all()
        assert len(parts) == 3 + 4
        for part in parts:
            expect(part).to_be_in_viewport(ratio=0.99)


@pytest.mark.parametrize("frame_kept", [True, False])
def test_a_key_zooms_to_the_defect_and_escape_back(site, url, page, frame_kept):
    site.save(tire := cracked("007"))
    site.photograph(tire)
    for frame in () if frame_kept else site.data_dir.glob("evidence/frames/*/*/*.png"):
        frame.unlink()
    page.goto(f"{url}tire?barcode=007")
    view, picture = page.locator(".zoom"), page.locator(".zoom img")
    before = picture.bounding_box()
    view.press("Enter")
    zoomed = picture.bounding_box()
    defect = zoomed["x"] + zoomed["width"] * 160 / 320, zoomed["y"] + zoomed["height"] * 200 / 240
    assert defect == pytest.approx(middle(view), abs=10)
    page.keyboard.press("Escape")
    assert picture.bounding_box() == pytest.approx(before, abs=1)
    expect(picture).to_have_attribute("src", re.compile("overlay.jpg"))


def test_a_start_reads_as_one_and_a_wrong_address_leads_back(loop, url, page):
    loop.ready, loop.links["camera"], loop.links["strobe"] = False, False, False
    assert page.goto(f"{url}no/such/page").status == 404
    page.get_by_role("link", name="Back to the live page").click()
    expect(page.locator(".live.plain h1")).to_have_text("STARTING")
    expect(page.locator("#links")).to_contain_text("Camera Starting")
    assert page.request.get(f"{url}healthz").json()["state"] == "not_ready"
    loop.faults = [faults.CAMERA_LINK_DOWN]
    page.reload()
    expect(page.locator("#links")).to_contain_text("Camera DOWN")


def test_a_barcode_released_twice_has_a_notice_for_an_hour(site, url, page):
    site.save(recent("old", ago_s=5000), recent("old", ago_s=4000), recent("twice", ago_s=90))
    site.save(recent("twice"), *(recent(f"later-{n}") for n in range(20)))
    page.goto(url)
    expect(page.locator("#repeats a")).to_have_text(["twice"])
    page.locator("#repeats a").click()
    expect(page.get_by_text("this barcode was already released")).to_be_visible()


def test_the_reports_time_labels_never_touch(site, page):
    site.save(*(recent(ago_s=10 * 3**n) for n in range(12)))
    site.save(Alarm(faults.CAMERA_LINK_DOWN, "", datetime.now(UTC) - timedelta(days=30)))
    rows = """() => [...document.querySelectorAll(".plot, th.when")].map((axis) =>
        [...axis.querySelectorAll(".time")].map((label) => label.getBoundingClientRect())
            .filter((box) => box.width).map((box) => [box.left, box.right]))"""
    for last in ("4m", "8h", "1d", "2d", "4d", "8d"):
        site.run("report", "--out", report := site.folder / f"{last}.html", "--last", last)
        page.goto(report.as_uri())
        for width in (1920, 768, 390):
            page.set_viewport_size({"width": width, "height": 900})
            axes = page.evaluate(rows)
            assert len(axes[0]) >= 2
            for labels in axes:
                gaps = [after[0] - one[1] for one, after in itertools.pairwise(labels)]
                assert min(gaps, default=9) >= 4, (last, width)

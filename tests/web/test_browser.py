import re
import shutil
import subprocess
from dataclasses import replace
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from linesvc.config import Settings
from linesvc.domain import faults
from linesvc.domain.recipe import Recipe, Shape
from linesvc.domain.status import Alarm
from linesvc.domain.surface import Region, Surface
from linesvc.domain.values import Reason, Route
from linesvc.records.versions import VersionStore
from linesvc.web.server import StatusServer
from tests.quality.samples import HOSTILE, NOON, Site, mark, recent, record, with_surface
from tests.web.station import on_port_of

pytestmark = pytest.mark.peer

SCREENS = ((1920, 1080), (768, 1024), (390, 844))
# Words that stick out of the window or of their box, or that a line's end breaks in two.
CUT_WORDS = """() => {
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), cut = [];
  while (texts.nextNode()) {
    const text = texts.currentNode;
    if (!text.parentElement.checkVisibility({ visibilityProperty: true })) continue;
    const box = text.parentElement.closest(".panel, .banner, .card, td, body");
    for (const word of text.data.matchAll(/\\w+/g)) {
      const range = new Range();
      range.setStart(text, word.index);
      range.setEnd(text, word.index + word[0].length);
      const parts = range.getClientRects(), edge = box.getBoundingClientRect().right;
      if (parts.length > 1 || parts[0].right > Math.min(innerWidth, edge) + 1) cut.push(word[0]);
    }
  }
  return cut;
}"""


def next_refresh(page):
    """Return when the page has taken in all that was saved before."""
    for _ in range(2):
        with page.expect_request(page.url):
            pass


def cracked(barcode):
    surface = Surface(2, 1, 1, (Region(150, 195, 20, 10, 2, size_mm=23, bearing_deg=90),))
    surface = replace(surface, label_bearing_deg=30)
    return with_surface(recent(barcode, "REJECT"), surface, (Reason.SURFACE_DEFECT,))


def test_the_page_follows_the_line_and_goes_stale_without_it(site, loop, page):
    banner, asked = page.locator("h1:visible"), []
    page.on("request", lambda request: asked.append(request.url))
    with StatusServer(site.settings, loop) as server:
        page.goto(server.url)
        expect(banner).to_have_text("WAITING")
        page.get_by_label("Barcode").fill("half typed")

        site.photograph(tire := recent("0042", ago_s=-30))
        site.save(tire)
        loop.faults, loop.simulated = [faults.CAMERA_NO_FRAME], True
        expect(banner).to_have_text("FAULT")
        expect(page.get_by_text(faults.CAMERA_NO_FRAME.action)).to_be_visible()
        expect(page.get_by_text("SIMULATED", exact=True)).to_be_visible()
        expect(page.locator("#last img")).to_have_js_property("naturalWidth", 320)
        expect(page.get_by_label("Barcode")).to_have_value("half typed")

        loop.faults, loop.age_s = [], 10
        expect(page.get_by_text("The control loop is not responding")).to_be_visible()
        loop.age_s = 0
    expect(page.get_by_text("No contact with the service")).to_be_visible()
    expect(banner).to_have_text("STALE")
    expect(page).to_have_title("STALE · linesvc")
    with StatusServer(on_port_of(server, site.settings), loop):
        expect(banner).to_have_text("RUNNING")
        expect(page).to_have_title("RUNNING · linesvc")
    assert all(url.startswith(server.url) for url in asked)


def test_state_worst_alarm_and_last_tire_stay_in_view_under_every_alarm(site, loop, url, page):
    site.save(recent("0048213977"))
    loop.faults = [fault for fault in faults.CATALOGUE[::-1] if not fault.code.startswith("PLC")]
    loop.simulated = True
    page.goto(url)
    for width, height in SCREENS:
        page.set_viewport_size({"width": width, "height": height})
        expect(page.locator(".live")).to_contain_text("FAULT CAM-01")
        for part in (".live", "#last" if width > 400 else "#last .title"):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
    is_red = page.locator(".alarm").evaluate_all("all => all.map(one => one.matches('.bad'))")
    assert len(is_red) == len(loop.faults) - 1
    assert is_red == sorted(is_red, reverse=True)


def test_a_standing_belt_is_not_green_and_says_for_how_long(site, loop, url, page):
    site.save(recent(ago_s=185))
    page.goto(url)
    expect(page.locator(".live.plain")).to_contain_text("WAITING No tire for 3 min")
    expect(page.locator("#last .old")).to_contain_text("ago")
    loop.faults = [faults.STAMP_WEARING]
    page.reload()
    expect(page.locator(".live.warn")).to_contain_text("No tire for 3 min")


def test_what_is_pointed_at_opens_and_a_reject_stays_put(site, url, page):
    site.save(recent("bad", "REJECT"), recent("aimed-at"))
    page.goto(url)
    reject_box = page.locator("#rejects .card").bounding_box()
    page.locator("#latest .row").first.hover()
    site.save(*(recent(f"later-{n}") for n in range(30)))
    expect(page.locator("#last")).to_contain_text("later-29")
    assert page.locator("#rejects .card").bounding_box() == reject_box
    page.mouse.down()
    page.mouse.up()
    expect(page.locator("h1:visible")).to_have_text("aimed-at")


def test_focus_survives_and_a_list_moves_on_once_the_hand_is_gone(site, url, page):
    site.save(recent("chosen"))
    page.clock.install()
    page.goto(url)
    page.locator("#latest h2 a").focus()
    page.keyboard.press("Tab")
    site.save(recent("later"))
    expect(page.locator("#latest")).to_have_class(re.compile("held"))
    page.clock.fast_forward(30_000)
    expect(page.locator("#latest .row").first).to_contain_text("later")
    page.keyboard.press("Enter")
    expect(page.locator("h1:visible")).to_have_text("chosen")


def test_a_tire_on_its_way_is_followed_to_its_route_and_report(site, url, page):
    site.save(tire := recent(route=None))
    page.goto(f"{url}tire?barcode=007")
    expect(page.locator("dl")).to_contain_text("on its way")
    site.photograph(tire)
    site.save(tire := replace(tire, route=Route.RELEASED))
    site.deliver(tire)
    expect(page.locator("dl")).to_contain_text(re.compile(r"released\s*MES report\s*delivered"))
    expect(page.locator(".zoom img")).to_be_visible()


def test_the_last_digits_give_a_list_and_stay_in_the_box(site, url, page):
    site.save(*map(recent, ("0048213977", "0048213978", "0099993977")))
    page.goto(url)
    page.get_by_label("Barcode").fill("3977")
    page.keyboard.press("Enter")
    expect(page.locator(".card .barcode")).to_have_text(["0099993977", "0048213977"])
    expect(page.get_by_label("Barcode")).to_have_value("3977")


def test_a_tire_without_a_barcode_opens_that_attempt(site, url, page):
    site.save(older := recent("", "UNINSPECTED"), recent("", "UNINSPECTED"))
    page.goto(url)
    page.locator("#latest .row").last.click()
    expect(page.locator("dd").last).to_have_text(older.result_id)


@pytest.mark.parametrize("route", [Route.BYPASSED, Route.DIVERT_FAILED, Route.RELEASED])
def test_a_reject_that_was_not_sorted_out_stands_out(site, url, page, route):
    site.save(recent("escaped", "REJECT", route=route), recent("sorted", "REJECT"))
    for verdict in ("PASS", "UNINSPECTED"):
        site.save(*(recent("other", verdict, route=Route.BYPASSED) for _ in range(9)))
    page.goto(url)
    expect(page.locator("#escapes")).to_contain_text(re.compile(r"find these 10 All\s*escaped"))
    expect(page.locator("#escapes")).to_be_in_viewport(ratio=1)
    page.locator("#escapes > a").first.click()
    expect(page.get_by_text("FIND THIS TIRE")).to_be_visible()


def test_a_defect_has_its_close_up_and_the_picture_zooms(site, url, page):
    site.save(tire := cracked("007"))
    site.photograph(tire)
    page.goto(f"{url}tire?barcode=007")
    first, picture = page.locator(".close-ups figure").first, page.locator(".zoom img")
    expect(first).to_contain_text("crack or cut 23 mm, 60 degrees clockwise from the label")
    expect(first.locator("img")).to_have_js_property("naturalWidth", 480)
    before = picture.bounding_box()
    picture.click(position={"x": 0.6 * before["width"], "y": 0.7 * before["height"]})
    next_refresh(page)
    expect(picture).to_have_attribute("src", re.compile("frame.jpg"))
    after = picture.bounding_box()
    assert after["width"] == pytest.approx(3 * before["width"], abs=3)
    for start, size, share in (("x", "width", 0.6), ("y", "height", 0.7)):
        middle = before[start] + before[size] / 2
        assert after[start] + share * after[size] == pytest.approx(middle, abs=10)


def test_no_word_is_cut_on_any_page_or_screen(site, loop, url, page):
    site.save(tire := cracked("0048213977"), recent("0048213978", "UNINSPECTED"))
    site.save(recent("0048213979", "UNINSPECTED", route=Route.DIVERT_FAILED))
    site.save(Alarm(faults.CAMERA_LINK_DOWN, "", NOON))
    site.photograph(tire)
    for circle_above in (90, 93):
        criteria = Settings(recipe=Recipe(marks={"circle_above": circle_above})).criteria(None)
        VersionStore(site.data_dir).record(criteria, {}, "Zoë", "asked for by the customer")
    site.run("report", "--out", report := site.folder / "report.html")
    assert "circle_above" in report.read_text("utf-8")
    loop.faults, loop.ready = [faults.CAMERA_LINK_DOWN, faults.MES_TOKEN_REFUSED], False
    paths = ("", "tires", "tire?barcode=0048213977", "tire?barcode=0048213979")
    for address in (*(url + path for path in paths), report.as_uri()):
        page.goto(address)
        for width, height in SCREENS:
            page.set_viewport_size({"width": width, "height": height})
            assert page.evaluate(CUT_WORDS) == [], (address, width)
            assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_markup_stays_text_in_the_list_the_links_and_the_search(site, loop, url, page):
    loop.faults = [faults.MES_REPORT_REFUSED]
    site.save(*(record(text, result_id=text) for text in HOSTILE))
    site.sql("UPDATE outbox SET refusal = ?", HOSTILE[0])
    for index, barcode in enumerate(reversed(HOSTILE)):
        page.goto(url)
        assert page.locator("main script, main img").count() == 0
        page.locator("#latest .row").nth(index).click()
        expect(page.locator("h1:has(.barcode)")).to_have_text(barcode.replace("\n", r"\n"))
        expect(page.get_by_text(f"refused: {HOSTILE[0]}")).to_be_visible()
    page.get_by_label("Barcode").fill(HOSTILE[1])
    page.get_by_role("button", name="Find").click()
    expect(page.get_by_text(f"summary of {HOSTILE[1]}")).to_be_visible()
    assert page.locator("body script, main img").count() == 0


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_the_printed_report_is_legible_and_labelled_on_every_page(tmp_path, page, paper):
    reader = shutil.which("pdftotext") or pytest.skip("pdftotext is not installed")
    site = Site(tmp_path, "station.name = 'Line \"2\" </style>'")
    marks = [replace(mark(color=c), shape=s) for c in ("red", "white") for s in Shape]
    site.save(*(record(at_s=60 * n, marks=tuple(marks)) for n in range(60)))
    hour = "--from", NOON.isoformat(), "--to", (NOON + timedelta(hours=1)).isoformat()
    site.run("report", "--out", tmp_path / "r.html", *hour)
    page.goto((tmp_path / "r.html").as_uri())
    text = subprocess.check_output([reader, "-layout", "-", "-"], input=page.pdf(format=paper))
    sheets = [sheet.strip().splitlines() for sheet in text.decode().split("\f")[:-1]]
    headings = page.locator("h2, h3").all_inner_texts()
    assert len(sheets) > 1
    for lines in sheets:
        assert re.search(f'Line "2" </style> +{NOON.astimezone():%F %H:%M} to', lines[0])
        assert "Page" in lines[-1]
        last = " ".join(next(filter(str.strip, reversed(lines[:-1]))).split())
        assert not last.startswith(tuple(headings))

    page.emulate_media(media="print")
    style = "all => all.map(one => getComputedStyle(one).%s)"
    sizes = page.locator("svg text").evaluate_all(style % "fontSize")
    assert min(float(size.removesuffix("px")) for size in sizes) * 72 / 96 >= 8
    values = page.locator("text.value").all_text_contents()
    assert {"100%", "1,000 ms"} <= set(values)
    dashes = [
        set(page.locator(f"polyline.{kind}").evaluate_all(style % "strokeDasharray"))
        for kind in ("main", "tail", "limit")
    ]
    assert [len(each) for each in dashes] == [1, 1, 1]  # Keys are drawn as their lines are.
    assert len(set.union(*dashes)) == 3

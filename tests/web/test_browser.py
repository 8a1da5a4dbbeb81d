import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from linesvc.domain import faults
from linesvc.web.server import StatusServer
from tests.quality.samples import HOSTILE, Site, record
from tests.web.station import Loop, on_port_of

pytestmark = pytest.mark.peer
expect.set_options(timeout=30_000)

_OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_OFFLINE)


@pytest.fixture
def page(browser):
    with browser.new_page(viewport={"width": 1920, "height": 1080}) as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors


def test_the_page_follows_the_line_and_goes_stale_without_it(tmp_path, page):
    site, loop, tire, asked = Site(tmp_path), Loop(), record("0042"), []
    banner = page.locator("h1:visible")
    page.on("request", lambda request: asked.append(request.url))
    with StatusServer(site.settings, loop) as server:
        page.goto(server.url)
        expect(banner).to_have_text("RUNNING")
        page.get_by_label("Barcode").fill("half typed")

        site.photograph(tire)
        site.save(tire)
        loop.faults, loop.simulated = [faults.CAMERA_NO_FRAME], True
        expect(banner).to_have_text("FAULT")
        expect(page.get_by_text(faults.CAMERA_NO_FRAME.action)).to_be_visible()
        expect(page.get_by_text("SIMULATED", exact=True)).to_be_visible()
        expect(page.locator("#latest img")).to_have_js_property("naturalWidth", 320)
        expect(page.get_by_label("Barcode")).to_have_value("half typed")

        loop.faults, loop.age_s = [], 10
        expect(page.get_by_text("The control loop is not responding")).to_be_visible()
        loop.age_s = 0
        expect(banner).to_have_text("RUNNING")
    expect(banner).to_have_text("STALE")
    with StatusServer(on_port_of(server, site.settings), loop):
        expect(banner).to_have_text("RUNNING")
    assert all(url.startswith(server.url) for url in asked)


def test_markup_stays_text_in_the_list_the_links_and_the_search(tmp_path, page):
    site, loop = Site(tmp_path), Loop()
    loop.faults = [faults.MES_REPORT_REFUSED]
    site.save(*map(record, HOSTILE))
    site.sql("UPDATE outbox SET refusal = ?", HOSTILE[0])
    with StatusServer(site.settings, loop) as server:
        for index, barcode in enumerate(reversed(HOSTILE)):
            page.goto(server.url)
            assert page.locator("main script, main img").count() == 0
            page.locator("#latest a").nth(index).click()
            expect(page.locator("h1")).to_have_text(barcode.replace("\n", r"\n"))
            expect(page.get_by_text(f"refused: {HOSTILE[0]}")).to_be_visible()
        page.get_by_label("Barcode").fill(HOSTILE[1])
        page.get_by_role("button").click()
        expect(page.get_by_text(f"summary of {HOSTILE[1]}")).to_be_visible()
        assert page.locator("main script, main img").count() == 0

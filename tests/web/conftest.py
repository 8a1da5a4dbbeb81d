import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from linesvc.web.server import StatusServer
from tests.quality.samples import Site
from tests.web.station import Loop

expect.set_options(timeout=30_000)

_OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_OFFLINE)


@pytest.fixture
def tablet(browser):
    with browser.new_page(viewport={"width": 768, "height": 1024}, has_touch=True) as page:
        yield page


@pytest.fixture
def page(browser):
    with browser.new_page(viewport={"width": 1920, "height": 1080}) as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.fixture
def loop():
    return Loop()


@pytest.fixture
def url(site, loop):
    with StatusServer(site.settings, loop) as server:
        yield server.url

"""Photographs the status page while the demo runs. It needs chromium."""

import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

_TIRES_TO_FILL_THE_LIST = 16


@contextmanager
def demo_log():
    demo = [sys.executable, "-m", "linesvc", "demo", "--keep-running", "--interval-ms", "2000"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen([*demo, "--data-dir", folder], stdout=subprocess.PIPE, text=True) as run,
    ):
        try:
            yield run.stdout
        finally:
            run.send_signal(signal.SIGINT)
            run.communicate()


def next_line(log, words):
    return next(line for line in log if words in line)


def photograph_pages(images):
    with demo_log() as log, sync_playwright() as playwright:
        url = next_line(log, "Status page:").split()[-1]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1600, "height": 900})
        for _ in range(_TIRES_TO_FILL_THE_LIST):
            next_line(log, " ms ")
        page.goto(url)
        page.locator("#last .REJECT:has-text('needs over') img").wait_for(timeout=120_000)
        page.wait_for_timeout(300)
        page.screenshot(path=images / "status-page.png")
        barcode = next_line(log, "surface defect").split()[2]
        next_line(log, " ms ")  # By the next tire, this one has its route and its pictures.
        page.set_viewport_size({"width": 1600, "height": 1000})
        page.goto(f"{url}tire?barcode={barcode}")
        page.screenshot(path=images / "tire-page.png")

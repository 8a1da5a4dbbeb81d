"""A person at the set-up pages, beside a simulated line."""

import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from playwright.sync_api import expect

from linesvc.records.history import open_history
from sim.defects import expectation_of
from sim.lights import LIGHTS
from sim.line import Line, Pace, Ports
from sim.plc.memory import DB
from sim.pool import pool_tire
from sim.render.presets import line_scene
from sim.service_process import ServiceProcess
from tests.quality.samples import Commands
from tests.waiting import eventually

PACE = Pace(interval_ms=1000)
TOKEN = "s3cret"


def tires_of(mold, count, first_seed=0, **changes):
    """Good ones, each with a mark or more."""
    scenes = (line_scene(100 * mold + seed, mold) for seed in range(first_seed, 100))
    chosen = [replace(scene, **changes) for scene in scenes if scene.marks][:count]
    with ThreadPoolExecutor(2) as studio:
        return list(studio.map(lambda scene: pool_tire(scene, expectation_of(scene), ""), chosen))


class Rehearsal(Commands):
    """`tires` is what the line plays."""

    def __init__(self, folder, page, line, tires, url, stack):
        super().__init__(folder / "linesvc.toml")
        self.folder, self.page, self.line, self.tires, self.url = folder, page, line, tires, url
        self.log = []
        self._stack = stack

    def open(self, path):
        self.page.goto(self.url + path)

    def click(self, button, outcome, within=None):
        """Press it, and wait until the job has ended well with these words."""
        with self.page.expect_navigation():
            (within or self.page).get_by_role("button", name=button).click()
        ending = self.page.locator("#job.good, #job.bad, [role=alert]")
        expect(ending).to_be_visible(timeout=90_000)
        assert outcome in ending.inner_text()

    def said(self):
        """What the page says of the job and of each link, and the station's log."""
        lines = self.page.locator(".note, [role=alert], .check").all_text_contents()
        return "\n".join(" ".join(line.split()) for line in [*lines, *self.log])

    def fill_in_links(self):
        ports, local = self.line.ports, "127.0.0.1"
        for name in ("camera", "plc"):
            self.page.locator(f"section:has([name='{name}.driver']) summary").click()
        self.page.select_option("[name='camera.driver']", "sim-direct")
        registers = {f"strobe.registers.{k}": v for k, v in LIGHTS["standard"].places.items()}
        for name, value in {
            "camera.sim_port": ports.camera,
            "camera.frame_timeout_ms": 2000,
            "strobe.host": local,
            "strobe.port": ports.strobe,
            "strobe.pulse_ms": 150,
            **registers,
            "plc.host": local,
            "plc.port": ports.plc,
            "plc.db": DB,
            "mes.url": f"http://{local}:{ports.mes}",
            "secret": TOKEN,
            "web.port": 0,
        }.items():
            self.page.fill(f"[name='{name}']", str(value))

    def start_station(self):
        service = self._stack.enter_context(ServiceProcess(self.config, self.log.append))
        eventually(lambda: self.line.belt.plc.station_ready or not service.running)
        assert service.running, eventually(lambda: self.log)

    def feed(self, count):
        with self.line.paused():
            self.line.belt.to_feed = count

    def send(self, tires):
        """Each of them through the running station, until it is judged. Returns their records."""
        records = []
        for tire in tires:
            records.append(next(filter(_was_judged, iter(lambda t=tire: self._send(t), None))))
        return records

    def _send(self, tire):
        def latest():
            with open_history(self.folder / "data") as history:
                return [each.record for each in history.latest(1)]

        known = [each.result_id for each in latest()]
        with self.line.paused():
            self.tires[:], self.line.belt.to_feed = [tire], 1
            self.line.belt.shuffle()
        return eventually(lambda: [each for each in latest() if each.result_id not in known])[0]


def _was_judged(record):
    """A busy PC may miss a tire's window. Such a tire goes round again."""
    return not {
        "too_late",
        "outside_window",
        "missed",
        "no_expectation",
        "no_light",
        "no_frame",
    } & {*record.judgment.reasons}


@contextmanager
def rehearsal(folder, page, tires):
    """`linesvc setup`, started in that folder."""
    command = [sys.executable, "-P", "-m", "linesvc", "setup", "--port", "0"]
    with ExitStack() as stack:
        line = stack.enter_context(Line(tires, PACE, 1, TOKEN, Ports()))
        setup = stack.enter_context(
            subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)
        )
        stack.callback(setup.send_signal, signal.SIGTERM)
        url = re.search(r"http\S+", setup.stdout.readline())[0]
        station = Rehearsal(folder, page, line, tires, url, stack)
        try:
            yield station
        except Exception as failure:
            failure.add_note(station.said())
            raise

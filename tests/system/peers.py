"""A station whose devices are not the simulator's, on which to try `run --simulate`.

The PLC is the C snap7 server, with the block's logic behind it as a real CPU runs it. The light
and the MES are written from their specifications. The camera is a folder with one picture.
"""

import json
import mmap
import os
import random
import socket
import subprocess
import threading
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import combinations
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import tomlkit

from linesvc.domain.clock import now_s
from linesvc.domain.expectation import Expectation, ExpectedMark, TireSize
from linesvc.domain.frame import Frame
from linesvc.domain.recipe import Recipe, Shape
from linesvc.files.pictures import write_frame
from linesvc.records.database import decode, open_for_reading
from sim.belt import GEOMETRY, Belt
from sim.plc.program import BLOCK_SIZE, Program
from sim.posed_tire import PosedTires
from sim.service_process import ServiceProcess
from tests.drivers.strobe.controller import Controller, over_tcp
from tests.waiting import eventually

DEVICES = ("camera", "strobe", "plc", "mes")
SWAPS = [each for count in range(1, 5) for each in combinations(DEVICES, count)]

# Nothing like the simulator's own line, and small, so that pictures are quick.
RECIPE = {
    "mm_per_px": 0.5,
    "min_tire_mm": 380,
    "max_tire_mm": 440,
    "inks": {"green": [50, 200, 80], "blue": [70, 120, 240]},
    "stamps": {"solid_circle_mm": 15, "hollow_circle_mm": 16, "hole_mm": 7},
    "light": {"background_level": 0.7},
}
MARKS = (ExpectedMark("green", Shape.SOLID_CIRCLE), ExpectedMark("blue", Shape.HOLLOW_CIRCLE))
EXPECTED = Expectation("K410", MARKS, TireSize(410, 254, 130), 140)

_C_SERVER = """
import ctypes, mmap, sys, snap7
with open(sys.argv[2], "r+b") as file:
    shared = mmap.mmap(file.fileno(), 0)
server = snap7.server.Server(log=False)
block = (ctypes.c_uint8 * len(shared)).from_buffer(shared)
server.register_area(snap7.type.SrvArea.DB, 7, block)
server.start_to("127.0.0.1", int(sys.argv[1]))
print("ready", flush=True)
sys.stdin.read()
"""


@contextmanager
def real_plc(folder):
    """Gives its table of the config, and its belt."""
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    (path := folder / "block").write_bytes(bytes(BLOCK_SIZE))
    belt = Belt([SimpleNamespace(expectation=EXPECTED)], set(), random.Random(1), 1.2, 0.3, 5)
    belt.plc, belt.gone = Program(GEOMETRY, 5, simulated=False), []
    belt.on_exit = belt.gone.append
    with path.open("r+b") as file:
        belt.plc.block = mmap.mmap(file.fileno(), 0)
    closing_time = threading.Event()

    def scan():
        while not closing_time.wait(0.01):
            belt.to_feed = belt.plc.station_ready
            belt.advance(now_s())

    command = [os.environ["LINESVC_SNAP7_PEER"], "-c", _C_SERVER, str(port), path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdout.readline() == b"ready\n"
        threading.Thread(target=scan, daemon=True).start()
        try:
            yield {"host": "127.0.0.1", "port": port, "db": 7}, belt
        finally:
            closing_time.set()


@contextmanager
def real_mes():
    """Gives its table of the config, and the reports that it gets."""
    reports = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.reply(
                partId=parse_qs(urlsplit(self.path).query)["partId"][0],
                productId=EXPECTED.product_code,
                marks=[{"color": mark.color, "shape": mark.shape} for mark in MARKS],
                angleDeg=EXPECTED.angle_deg,
                size={"outerDiameterMm": 410, "rimDiameterMm": 254, "widthMm": 130},
            )

        def do_POST(self):
            reports.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.reply(resultId=reports[-1]["resultId"])

        def reply(self, **fields):
            body = json.dumps(fields).encode()
            self.send_response(200)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield {"url": f"http://127.0.0.1:{server.server_port}"}, reports
        finally:
            server.shutdown()


def photograph(folder):
    tires = PosedTires(Recipe.model_validate(RECIPE), 0)
    tires.overhear(lambda _barcode: EXPECTED)("")
    write_frame(folder / "tire.png", Frame(tires.expose(0), "BayerRG8"))


@contextmanager
def peer_station(folder, pictures):
    light = Controller()
    with ExitStack() as stack:
        plc, belt = stack.enter_context(real_plc(folder))
        mes, reports = stack.enter_context(real_mes())
        tables = {
            "timing": {"window_ms": 600, "deadline_ms": 1400},
            "recipe": RECIPE,
            "surface": {"mode": "shadow"},
            "web": {"enabled": False},
            "camera": {"driver": "folder", "folder": str(pictures)},
            "strobe": stack.enter_context(over_tcp(light)) | {"registers": {"fire_coil": 16}},
            "plc": plc,
            "mes": mes,
        }
        config = folder / "linesvc.toml"
        config.write_text(tomlkit.dumps(tables))
        yield SimpleNamespace(config=config, belt=belt, light=light, reports=reports)


def run_swapped(station, devices, passes=1):
    """All records, after a run that lasts until so many tires have passed and left the belt."""
    log, before, started_at = [], station.config.read_bytes(), datetime.now(UTC)
    service = ServiceProcess(station.config, log.append)
    service.command += ["--simulate", *devices]

    def routed():
        assert service.running, log
        if not any("Ready to inspect" in line for line in log):
            return []
        with closing(open_for_reading(station.config.with_name("data"))) as database:
            records = [decode(body) for (body,) in database.execute("SELECT body FROM records")]
        new = [each for each in records if each.created_at > started_at and each.route]
        done = [each for each in new if each.judgment.verdict == "PASS"]
        assert done or len(new) < 20, log
        return records if len(done) >= passes else []

    with service:
        records = eventually(routed, 180)
    assert service.process.returncode == 0, log
    assert station.config.read_bytes() == before
    return records

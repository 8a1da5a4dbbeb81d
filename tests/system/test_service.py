"""The real service in its own processes, against the simulated line over the real protocols."""

import json
import select
import shutil
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import psutil
import pytest
import tomlkit

from linesvc.domain.values import Reason, Route, Verdict
from sim.demo import Demo
from sim.faults import SimFault
from sim.folder import SimFolder
from sim.line import Line, Pace, Ports
from sim.pool import BACKGROUND_LEVEL, render_pool
from sim.service_process import ServiceProcess
from tests.waiting import eventually

PACE = Pace(interval_ms=500)


def linesvc(*arguments):
    command = [sys.executable, "-m", "linesvc", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


@pytest.fixture(scope="module")
def good_tires():
    return [tire for tire in render_pool(1, 4, lambda *_: None) if tire.good]


@pytest.fixture
def station(tmp_path, good_tires):
    """Starts the service with the surface check off, after an edit to its config."""

    @contextmanager
    def start(old="", new="", command=None):
        folder, log = SimFolder(tmp_path), []
        with Line(good_tires, PACE, 1, folder.token(), Ports()) as line:
            folder.write_config(line.ports, PACE, "direct", model=None)
            folder.config.write_text(folder.config.read_text().replace(old, new))
            service = ServiceProcess(folder.config, log.append)
            service.command = command or service.command
            with service:
                demo = Demo(line, service, tmp_path / "data", lambda: False)
                demo.log, demo.folder = log, folder
                demo.await_ready()
                demo.feed(float("inf"))
                yield demo

    return start


def await_release(demo):
    count = len(demo.tires)
    eventually(lambda: any(tire.exit.name == "RELEASED" for tire in demo.tires[count:]))


def await_line(demo, words):
    return eventually(lambda: [line for line in demo.log if words in line])


def finish(demo):
    demo.feed(0)
    score = demo.finish()
    assert not score.broken_promises
    assert (score.wrongly_diverted, score.diverted_without_record) == (0, 0)
    assert not [line for line in demo.log if "Traceback" in line]


def test_the_demo_sorts_tires_and_leaves_a_usable_config(tmp_path):
    folder = tmp_path / "línea 1"
    demo = linesvc("demo", "--tires", 14, "--interval-ms", 500, "--data-dir", folder, "--json")
    assert demo.returncode == 0, demo.stderr
    (score,) = map(json.loads, demo.stdout.splitlines())
    assert score["tires"] == score["released"] + score["diverted"] == 14
    assert 0 < score["released"] <= score["good"] < 14
    assert score["wrongly_released"] == score["mes_missing"] == 0

    config = folder / "linesvc.toml"
    attempt = json.loads(
        linesvc("trace", score["barcodes"][0], "--config", config, "--json").stdout
    )
    assert attempt["route"] == ("released" if attempt["verdict"] == "PASS" else "diverted")
    assert linesvc("report", "--config", config, "--out", tmp_path / "r.html").returncode == 0
    assert all(f"SIM-{letter}" in (tmp_path / "r.html").read_text("utf-8") for letter in "ABC")
    replay = json.loads(linesvc("replay", "--config", config, "--json").stdout.splitlines()[-1])
    assert replay["replayed"] > 0
    assert replay["changed"] == 0

    token = SimFolder(folder).token()
    logs = [path.read_text(encoding="utf-8") for path in (folder / "data/logs").iterdir()]
    assert len(logs) >= 2
    assert token not in "".join([*logs, demo.stderr])

    for old, new, cause in (
        ('"sim-' + score["camera"] + '"', '"genicam"\nserial = "1"', "simulated"),
        ('model = "sim-surface.model"', "", "linesvc train --good-frames"),
        ("\n[recipe.light]\nbackground_level", 'mode = "off"\n#', "linesvc teach"),
    ):
        config.write_text(config.read_text().replace(old, new))
        refusal = linesvc("run", "--config", config)
        assert (refusal.returncode, cause in refusal.stderr) == (2, True), refusal.stderr
    assert linesvc("demo", "--data-dir", folder).returncode == 2

    assert score["wrongly_diverted"] == 0


def test_it_outlives_its_worker_and_its_own_death(station):
    with station() as demo:
        for fault, code in ((SimFault.CAMERA_HANG, "SYS-03"), (SimFault.CAMERA_CRASH, "crashed")):
            await_release(demo)
            demo.line.faults.add(fault)
            await_line(demo, code)
            demo.line.faults.clear()
        await_release(demo)

        second = linesvc("run", "--config", demo.folder.config)
        assert (second.returncode, "already running" in second.stderr) == (1, True)

        children = psutil.Process(demo.service.process.pid).children()
        demo.service.kill()
        eventually(lambda: not any(map(is_alive, children)))
        demo.service.start()
        eventually(lambda: len(await_line(demo, "starting:")) == 2)
        await_release(demo)
        finish(demo)
    assert demo.service.process.returncode == 0
    assert "Stopped." in demo.log[-1]


def test_a_second_station_and_its_check_leave_light_and_camera_alone(station, tmp_path):
    with station() as demo, socket.create_server(("127.0.0.1", 0)) as devices:
        copy, log = tmp_path / "copy.toml", []
        tables = tomlkit.parse(demo.folder.config.read_text())
        tables["station"]["data_dir"], tables["web"]["enabled"] = "other", False
        tables["strobe"]["port"] = tables["camera"]["sim_port"] = devices.getsockname()[1]
        copy.write_text(tomlkit.dumps(tables))
        with ServiceProcess(copy, log.append):
            eventually(lambda: any("PLC-13" in line for line in log))
            await_release(demo)
        assert "Not tried: another station" in linesvc("check", "--config", copy).stdout
        assert not select.select([devices], [], [], 0)[0]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows refuses to delete an open file")
def test_it_outlives_its_database_and_stops_with_a_whole_file(station, tmp_path):
    with station() as demo:
        await_release(demo)
        for path in demo.data_dir.glob("records.sqlite*"):
            path.unlink()
        await_line(demo, "ALARM       SYS-09")
        await_line(demo, "CLEARED     SYS-09")
        await_release(demo)
        finish(demo)
        demo.line.faults.add(SimFault.BYPASS_KEY)
        await_line(demo, "PLC-08")
    assert "Stopped. The bypass key is on" in demo.log[-1]
    with closing(sqlite3.connect(shutil.copy(demo.data_dir / "records.sqlite", tmp_path))) as copy:
        assert copy.execute("SELECT count(*) FROM records").fetchone() == (len(demo.tires),)
        assert copy.execute("SELECT stopped FROM runs").fetchall() == [(1,)]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_faults_of_the_picture_divert_tires_under_their_own_names(station):
    with station("[web]", f"[recipe.light]\nbackground_level = {BACKGROUND_LEVEL}\n[web]") as demo:
        for fault, code in (
            (SimFault.CAMERA_SAME_PICTURE, "CAM-04"),
            (SimFault.STROBE_DEAD, "LGT-03"),
            (SimFault.LIGHT_OVEREXPOSED, "LGT-04"),
            (SimFault.NO_TIRE, "BLT-02"),
            (SimFault.TIRE_OUT_OF_FRAME, "BLT-03"),
        ):
            demo.line.faults.add(fault)
            await_line(demo, f"ALARM       {code}")
            demo.line.faults.clear()
        await_line(demo, "CLEARED     BLT-03")
        finish(demo)


def test_a_camera_wired_to_the_beam(station):
    with station("[camera]", '[camera]\ntrigger = "line0"') as demo:
        await_release(demo)
        demo.line.faults.add(SimFault.CAMERA_LOST_FRAME)
        await_line(demo, "CAM-02")
        demo.line.faults.clear()
        await_release(demo)
        finish(demo)


def test_fixed_expectations_need_no_look_up(station):
    fixed = '[mes.fixed]\nmarks = [{color = "white", shape = "square"}]\n[web]'
    with station("[web]", fixed) as demo:
        demo.line.faults.add(SimFault.MES_DOWN)
        (record, *_) = eventually(
            lambda: [
                each
                for each in demo.records()
                if each.judgment.verdict is Verdict.REJECT and each.route is Route.DIVERTED
            ]
        )
    assert Reason.NO_EXPECTATION not in record.judgment.reasons
    assert record.expectation.marks[0].color == "white"


HANGS_ON_REQUEST = """
import pathlib, sys, time
from linesvc.cli import main
from linesvc.station.control import Control
folder, step = pathlib.Path(sys.argv[1]), Control.step
def step_or_hang(*arguments):
    while (folder / "hang").exists():
        (folder / "hanging").touch()
        time.sleep(0.05)
    step(*arguments)
Control.step = step_or_hang
main(["run", "--config", str(folder / "linesvc.toml")])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="systemd's watchdog")
def test_the_watchdog_goes_quiet_when_the_control_loop_hangs(station, tmp_path, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("")
        monkeypatch.setenv("NOTIFY_SOCKET", "@" + systemd.getsockname()[1:].decode())
        with station(command=[sys.executable, "-c", HANGS_ON_REQUEST, str(tmp_path)]):
            assert systemd.recv(99).split() == [b"READY=1", b"WATCHDOG=1"]
            (tmp_path / "hang").touch()
            eventually((tmp_path / "hanging").exists)
            systemd.settimeout(2)  # Four feeding periods.
            with pytest.raises(TimeoutError):
                for _ in range(20):  # The socket queues 10 at most, from before the hang.
                    systemd.recv(99)
            (tmp_path / "hang").unlink()
            systemd.settimeout(60)
            assert b"WATCHDOG=1" in systemd.recv(99)

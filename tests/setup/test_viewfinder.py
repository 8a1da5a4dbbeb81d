"""The page never takes a device from a running station, and does not keep one from starting."""

from contextlib import closing
from threading import Event, Thread

import pytest

from linesvc.app.factories.plc import make_plc
from linesvc.app.lock import is_running, only_copy, sole_use_of_devices
from linesvc.config import load_station_config
from linesvc.domain.errors import InputError
from linesvc.domain.ports.plc import Writer
from linesvc.setup.viewfinder import Viewfinder
from sim.folder import SimFolder
from sim.line import Line, Pace, Ports
from sim.pool import PoolTire, _empty_belt
from tests.samples import EXPECTATION
from tests.waiting import eventually


@pytest.fixture
def line(tmp_path):
    folder, pace = SimFolder(tmp_path), Pace(1200)
    with Line([PoolTire(EXPECTATION, True, "", _empty_belt())], pace, 1, "", Ports()) as line:
        folder.write_config(line.ports, pace, "direct", None)
        line.config = load_station_config(folder.config)
        yield line


def until(condition, finder, config):
    return eventually(lambda: finder.watch(config, standing=True) or condition())


def has_devices(config):
    try:
        with sole_use_of_devices(config.station.data_dir):
            return False
    except InputError:
        return True


def other_station(config, stop):
    with closing(make_plc(config)) as plc:
        while not stop.wait(0.1):
            if plc.poll().writer is Writer.THIS_STATION:
                plc.send_heartbeat(True, 0)


def test_a_running_station_keeps_its_devices_on_this_pc_or_another(line):
    finder, stop = Viewfinder(), Event()
    with only_copy(line.config.station.data_dir):
        assert "already running" in until(lambda: finder.trouble, finder, line.config).message
    finder = Viewfinder()
    (other := Thread(target=other_station, args=(line.config, stop))).start()
    try:
        eventually(lambda: line.belt.plc.station_ready)
        assert "Another station" in until(lambda: finder.trouble, finder, line.config).message
    finally:
        stop.set()
        other.join()
    assert not line._strobe.in_use and not finder.views


def test_a_wired_camera_gives_a_standing_picture_and_is_let_go_when_nobody_looks(line, monkeypatch):
    wired = line.config.camera.model_copy(update={"trigger": "line0", "frame_timeout_ms": 2000})
    finder, config = Viewfinder(), line.config.model_copy(update={"camera": wired})
    (view,) = until(lambda: finder.views, finder, config).values()
    assert view.whole.startswith(b"\xff\xd8") and not view.can_teach
    assert has_devices(config) and not is_running(config.station.data_dir)
    monkeypatch.setattr("linesvc.setup.viewfinder._UNWATCHED_S", 0)
    eventually(lambda: not has_devices(config))


def test_a_page_that_is_left_open_gives_the_devices_to_a_station_that_starts(line):
    finder, config = Viewfinder(), line.config
    until(lambda: finder.views or finder.trouble, finder, config)
    assert has_devices(config)
    with only_copy(config.station.data_dir, patience_s=5):
        until(lambda: finder.trouble and not has_devices(config), finder, config)
        assert "already running" in finder.trouble.message

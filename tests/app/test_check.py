"""`linesvc check` against the simulated line, with each mistake provoked."""

import itertools
import json
import operator
import socket
import time
import tomllib
from contextlib import closing, contextmanager
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from linesvc.app.checks import imaging, local, plant, plc, runner
from linesvc.app.factories.camera import make_camera
from linesvc.app.factories.strobe import make_strobe
from linesvc.app.lock import only_copy
from linesvc.app.startup import refusals
from linesvc.cli import main
from linesvc.config import StationConfig
from linesvc.domain.faults import OPCUA_DOWN, PLC_OTHER_WRITER
from linesvc.domain.status import Alarm
from linesvc.files.pictures import read_frame
from linesvc.records.database import open_for_writing
from linesvc.records.store import Store
from sim.camera.shim import genicam_available
from sim.faults import SimFault
from sim.folder import SimFolder
from sim.line import Line, Pace, Ports
from sim.plc.cpus import CPUS
from sim.plc.memory import Memory
from sim.plc.program import PC_BYTES
from sim.plc.server import PlcServer
from sim.pool import render_pool
from tests.samples import record
from tests.waiting import eventually


@pytest.fixture(scope="module")
def tires():
    return render_pool(1, 1, lambda *_: None)


@contextmanager
def running_line(tires, path):
    folder, pace = SimFolder(path), Pace(1200)
    with Line(tires, pace, 1, folder.token(), Ports()) as line:
        folder.write_config(line.ports, pace, "direct", None)
        yield line


@pytest.fixture
def line(tires, tmp_path):
    with running_line(tires, tmp_path) as running:
        yield running


@pytest.fixture
def config(tmp_path):
    def edited(**changes):
        tables = tomllib.loads((tmp_path / "linesvc.toml").read_text())
        for name, keys in {"evidence": {"min_free_gb": 0}, **changes}.items():
            tables[name] = tables.get(name, {}) | keys
        return StationConfig.model_validate(tables, context={"folder": tmp_path})

    return edited


def check(tmp_path, *options):
    result = CliRunner().invoke(
        main, ["check", "--config", str(tmp_path / "linesvc.toml"), "--json", *options]
    )
    items = map(json.loads, result.stdout.splitlines())
    return result.exit_code, {item["device"]: item for item in items}


def image(config, picture=None, wait_s=20):
    items = []
    imaging.check_imaging(config, picture, wait_s, items.append)
    return {item.device: item for item in filter(None, items)}


def assert_fails(item, words):
    assert not item.ok
    assert words in item.message


def test_a_sound_line_passes_and_nothing_is_written_or_reported(line, tmp_path):
    status, items = check(tmp_path)
    assert status == 0, items
    assert list(items) == ["camera", "strobe", "plc", "mes", "model", "disk", "web"]
    assert all(items[device]["simulated"] for device in ("camera", "strobe", "plc", "mes"))
    assert not any(line.belt.plc.block[at] for at in PC_BYTES)
    assert not line.mes.routes


def test_with_the_simulator_stopped_every_link_is_reported_in_one_run(tires, tmp_path):
    with running_line(tires, tmp_path):
        pass
    status, items = check(tmp_path)
    assert status == 1
    codes = {device: item["message"][:6] for device, item in items.items() if not item["ok"]}
    assert codes == {"camera": "CAM-01", "strobe": "LGT-01", "plc": "PLC-01", "mes": "MES-01"}


@pytest.mark.parametrize(
    ("switch", "keys", "words"),
    [
        (SimFault.PLC_PUT_GET_OFF, {}, "permit PUT/GET"),
        (SimFault.PLC_OPTIMIZED_BLOCK, {}, "Optimized block access"),
        (SimFault.PLC_SHORT_BLOCK, {}, "too short"),
        (SimFault.PLC_WRONG_LAYOUT, {}, "another layout"),
        (SimFault.PLC_STOP, {}, "RUN"),
        (SimFault.BYPASS_KEY, {}, "bypass key"),
        (SimFault.TEST_KEY, {}, "test key"),
        (None, {"slot": 2}, "plc.slot"),
        (None, {"db": 9}, "plc.db"),
    ],
)
def test_each_plc_mistake_has_its_own_remedy(line, config, switch, keys, words):
    with line.paused():
        line.faults.add(switch)
    assert_fails(plc.check_plc(config(plc=keys)), words)


def test_each_mes_mistake_has_its_own_remedy(line, config, tmp_path):
    assert_fails(plant.check_mes(config(), "0042"), "does not know")
    line.faults.add(SimFault.MES_MALFORMED)
    assert_fails(plant.check_mes(config(), None), "MES-04")
    (tmp_path / "sim-mes-token.txt").write_text("expired")
    assert_fails(plant.check_mes(config(), None), "refuses the station's login")


def test_each_camera_and_strobe_mistake_has_its_own_remedy(line, config, monkeypatch):
    monkeypatch.delenv("GENICAM_GENTL64_PATH", raising=False)
    items = image(config(camera={"driver": "genicam", "serial": "7"}, strobe={"pulse_ms": 900}))
    assert_fails(items["camera"], "no GenTL producer")
    assert_fails(items["strobe"], "within the controller's limits")
    items = image(config(camera={"serial": "7"}, strobe={"pulse_ms": 0.1}))
    assert_fails(items["camera"], "set camera.serial to one of: SIM0001")
    assert_fails(items["strobe"], "lengthen strobe.pulse_ms")


def test_a_crashing_camera_driver_spares_the_other_checks(line, config):
    line.faults.add(SimFault.CAMERA_CRASH)
    failed = [item for item in runner.run_checks(config(), None, 0, None) if not item.ok]
    assert [item.device for item in failed] == ["camera"]
    assert "crashed" in failed[0].message


class LoadsSlowly:
    """A config that holds up the process which receives it."""

    def __init__(self, config, delay_s):
        self.parts = config, self.Pause(delay_s)

    def __reduce__(self):
        return operator.getitem, (self.parts, 0)

    class Pause(float):
        def __reduce__(self):
            return time.sleep, (float(self),)


def test_a_pc_that_loads_slowly_is_not_taken_for_a_hung_device(line, config, monkeypatch):
    monkeypatch.setattr(runner, "PATIENCE_S", 2)
    items = runner._check_imaging(LoadsSlowly(config(), 2), None, 0)
    assert [item.message for item in items if not item.ok] == []


def test_a_running_service_keeps_its_camera_and_light(line, config, tmp_path):
    changes = {"surface": {"mode": "enforce"}, "evidence": {"min_free_gb": 1e6}}
    with only_copy(tmp_path / "data"):
        items = {item.device: item for item in runner.run_checks(config(**changes), None, 0, None)}
    assert_fails(items["strobe"], "already running")
    assert_fails(items["model"], "linesvc train")
    assert_fails(items["disk"], "min_free_gb")
    assert items["plc"].ok


def test_with_five_signals_a_camera_in_use_keeps_the_check_from_the_light(line, config):
    signals = {"trigger": "M1.0", "barcode": "MB9", "ready": "M1.1", "done": "M1.2", "ok": "M1.3"}
    station = config(plc={"driver": "handshake", "signals": signals})
    with closing(make_camera(station)) as camera, closing(make_strobe(station)) as strobe:
        camera.open()
        strobe.open()
        assert_fails(image(station)["camera"], "another program")
        strobe.check()
    eventually(lambda: all(item.ok for item in image(station).values()))


def test_an_unusable_folder_or_port_is_named(line, config):
    assert_fails(local.check_disk(config(station={"data_dir": "linesvc.toml"})), "data_dir")
    assert_fails(local.check_web(config(web={"port": line.ports.mes}), False), "web.port")


def test_a_cpu_that_refuses_writes_is_named(line, config):
    memory = Memory(line.belt.plc.block, set())
    with PlcServer(memory, line.paused, set(), cpu=CPUS["read-only"]) as server:
        assert_fails(plc.check_plc(config(plc={"port": server.port})), "refuses writing")


def test_a_moving_heartbeat_is_another_station_unless_our_service_runs(line, config):
    counts = itertools.count(1)

    def written_by_another():
        line.belt.plc.block[72:76] = b"L\1" + next(counts).to_bytes(2)
        return line.paused()

    with PlcServer(Memory(line.belt.plc.block, set()), written_by_another, set()) as server:
        station = config(plc={"port": server.port})
        assert_fails(plc.check_plc(station), "Another station")
        assert plc.check_plc(station, service_running=True).ok
        with closing(open_for_writing(station.station.data_dir)) as database:
            Store(database).save([Alarm(PLC_OTHER_WRITER, "", datetime.now(UTC))])
        assert_fails(plc.check_plc(station, service_running=True), "Another station")


def test_a_damaged_record_is_named(line, config):
    with closing(open_for_writing(config().station.data_dir)) as database, database:
        Store(database).save([record(1), record(2)])
        database.execute("UPDATE records SET body = '' WHERE id = 1")
    assert_fails(local.check_disk(config()), "damaged: record 1")


def test_whatever_run_refuses_fails_the_check(line, config, monkeypatch):
    with closing(open_for_writing(config().station.data_dir)) as database:
        database.execute("PRAGMA user_version = 999")
    station = config(
        camera={"driver": "genicam", "serial": "7"},
        mes={"token_file": "none.txt"},
        web={"password_file": "none.txt"},
    )
    monkeypatch.setattr(runner, "_check_imaging", lambda *_: [])
    said = " ".join(
        item.message for item in runner.run_checks(station, None, 0, None) if not item.ok
    )
    assert [said.count(str(refusal)) for refusal in refusals(station)] == [1] * 4


def test_a_simulator_beside_a_real_plc_is_reported(line, config):
    line.belt.plc.simulated = False
    assert_fails(runner.run_checks(config(), None, 0, None)[-1], "camera, strobe, mes")


@pytest.mark.parametrize("trigger", ["software", "line0"])
def test_the_test_picture_is_saved_and_judged(line, config, tmp_path, trigger):
    line.belt.to_feed = 99
    roomy = config(camera={"trigger": trigger, "frame_timeout_ms": 2000}, strobe={"pulse_ms": 500})
    items = image(roomy, tmp_path / "test.png")
    assert all(item.ok for item in items.values()), items
    assert {"exposure", "delay"} <= set(items)
    assert read_frame(tmp_path / "test.png").simulated


def test_a_wrong_delay_is_measured_and_the_right_one_given(line, config, tmp_path):
    line.belt.to_feed = 99
    changes = {"camera": {"frame_timeout_ms": 2000}, "strobe": {"pulse_ms": 500}}
    item = image(config(timing={"delay_ms": 60}, **changes), tmp_path / "test.png")["delay"]
    assert_fails(item, "short of the middle")
    advised_ms = float(item.message.partition("delay_ms = ")[2].partition(",")[0])
    assert advised_ms == pytest.approx(Pace(1200).delay_ms, abs=25)


@pytest.mark.parametrize(("exposure_us", "words"), [(10, "too dark"), (9000, "too bright")])
def test_a_wrong_exposure_is_named(line, config, tmp_path, exposure_us, words):
    camera = {"exposure_us": exposure_us, "frame_timeout_ms": 2000}
    lit = config(
        camera=camera, recipe={"light": {"background_level": 0.5}}, strobe={"pulse_ms": 500}
    )
    items = image(lit, tmp_path / "test.png", wait_s=0)
    assert_fails(items["exposure"], words)
    assert_fails(items["delay"], "saw no tire")


@pytest.mark.parametrize("driver", ["sim-direct", "sim-genicam"])
def test_a_blurred_green_picture_fails_and_the_advised_keys_mend_its_color(
    line, config, tmp_path, monkeypatch, driver
):
    if driver == "sim-genicam" and not genicam_available():
        pytest.skip("there is no C compiler")

    def judged(**camera):
        camera |= {"driver": driver, "frame_timeout_ms": 2000}
        return image(config(camera=camera, strobe={"pulse_ms": 500}), tmp_path / "t.png", wait_s=0)

    line.faults.update({SimFault.CAMERA_OUT_OF_FOCUS, SimFault.LIGHT_TINTED})
    monkeypatch.setattr("sim.line._ABANDONED_AFTER_S", -1)  # A tire lies under the camera.
    items = judged(features=[{"BalanceRatioSelector": "Red", "BalanceRatio": 1.1}])
    assert_fails(items["focus"], "out of focus")
    assert_fails(items["color"], "white balance")
    assert judged(**items["color"].fix["camera"])["color"].ok


def test_another_program_on_the_opc_ua_port_does_not_pass_for_the_service(line, config):
    with socket.create_server(("127.0.0.1", 0)) as other:
        station = config(opcua={"enabled": True, "port": other.getsockname()[1]})
        with closing(open_for_writing(station.station.data_dir)) as database:
            Store(database).save([Alarm(OPCUA_DOWN, "address in use", datetime.now(UTC))])
        assert_fails(plant.check_opcua(station, service_runs=True), "no other program")

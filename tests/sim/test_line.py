"""The simulated line with other equipment, and with only some of its devices in use."""

import json
import tomllib
from contextlib import contextmanager

import pytest
from click.testing import CliRunner

from linesvc.app.checks.imaging import check_imaging
from linesvc.app.swap import Swap
from linesvc.cli import main
from linesvc.config import StationConfig, load_station_config
from sim.camera.models import CAMERAS
from sim.folder import SimFolder
from sim.lights import LIGHTS
from sim.line import Equipment, Line, Pace, Ports
from sim.pool import render_pool

PACE = Pace(1200)


@pytest.fixture(scope="module")
def tires():
    return render_pool(1, 1)


@contextmanager
def line_with(tires, path, camera="standard", light="standard"):
    folder, equipment = SimFolder(path), Equipment(CAMERAS[camera], LIGHTS[light])
    with Line(tires, PACE, 1, folder.token(), Ports(), equipment) as line:
        folder.write_config(line.ports, PACE, "direct", None, equipment.light)
        line.belt.to_feed = 99
        yield line


def check_picture(path, strobe=None, **camera):
    tables = tomllib.loads((path / "linesvc.toml").read_text())
    tables["camera"] |= {"frame_timeout_ms": 2000, **camera}
    tables["strobe"] = strobe or tables["strobe"] | {"pulse_ms": 500}
    items = []
    config = StationConfig.model_validate(tables, context={"folder": path})
    check_imaging(config, path / "tire.png", 20, items.append)
    return {item.device: item for item in items if item}


@pytest.mark.parametrize(
    ("camera", "light", "trigger"),
    [("hikrobot", "coil", "software"), ("basler-ace-2", "wired", "line0")],
)
def test_the_written_config_fits_the_equipment(tires, tmp_path, camera, light, trigger):
    with line_with(tires, tmp_path, camera, light):
        items = check_picture(tmp_path, trigger=trigger)
    assert all(item.ok for item in items.values()), items
    assert "exposure" in items


def test_the_camera_is_lit_if_the_station_has_some_other_light(tires, tmp_path):
    with line_with(tires, tmp_path):
        assert check_picture(tmp_path, strobe={"driver": "none"})["exposure"].ok


@pytest.mark.parametrize(("lag_ms", "fits"), [(90, True), (280, False)])
def test_check_measures_how_far_the_plc_lags_a_wired_camera(tires, tmp_path, lag_ms, fits):
    with line_with(tires, tmp_path) as line:
        pulse = line.belt.on_beam
        line.belt.on_beam = lambda at_s: pulse(at_s - lag_ms / 1000)
        item = check_picture(tmp_path, trigger="line0")["trigger"]
    measured_ms = float(item.message.partition("lags the camera by ")[2].split()[0])
    assert (item.ok, "max_beam_lag_ms" in item.message) == (fits, not fits)
    assert measured_ms == pytest.approx(lag_ms, abs=50)


def test_the_status_page_keeps_its_port_from_run_to_run(tmp_path):
    folder = SimFolder(tmp_path)
    (tmp_path / "sim.json").write_text(json.dumps({"web_port": "0"}))  # Any that is free.
    ports = []
    for _ in range(2):
        folder.write_config(Ports(), PACE, "direct", None)
        ports.append(tomllib.loads(folder.config.read_text())["web"]["port"])
    assert ports[0] == ports[1] != 0


def test_every_model_is_listed_and_on_the_page_of_families(request):
    listed = CliRunner().invoke(main, ["sim", "--list-models"]).stdout.split()
    page = (request.config.rootpath / "docs" / "devices.md").read_text(encoding="utf-8")
    for name in (*CAMERAS, *LIGHTS):
        assert name in listed
        assert f"`{name}`" in page


@pytest.mark.parametrize("light", sorted(LIGHTS.keys() - {"always-on"}))
def test_a_config_for_four_lights_loads_and_keeps_one_when_a_device_is_swapped(tmp_path, light):
    folder = SimFolder(tmp_path)
    folder.write_config(Ports(*range(1, 8)), PACE, "direct", None, LIGHTS[light], lights=4)
    config = load_station_config(folder.config)
    assert (config.burst.lights, config.burst.switched) == (4, not LIGHTS[light].steps)
    swap = Swap(config, ["camera"])
    swap._keep_one_light()
    assert swap.config.burst.lights == 1
    assert swap.config.strobe.maps == config.strobe.maps[:1]

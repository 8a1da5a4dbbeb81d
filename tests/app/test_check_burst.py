"""`linesvc check` on a simulated line with four lights."""

import tomllib

import numpy as np
import pytest

from linesvc.app.checks.burst import judge_pace
from linesvc.app.checks.imaging import check_imaging
from linesvc.app.checks.local import check_model
from linesvc.app.checks.photo import Photo
from linesvc.app.model import surface_model
from linesvc.config import StationConfig
from linesvc.domain.errors import ConfigError, InputError
from linesvc.domain.frame import Frame
from linesvc.domain.surface import SurfaceMode
from linesvc.files.pictures import read_frame
from linesvc.training.teaching import example_of
from linesvc.vision.surface.model import Origin, SurfaceModel
from sim.bursts import BACKGROUND_LEVEL
from sim.faults import SimFault
from sim.folder import SimFolder
from sim.lights import LIGHTS
from sim.line import Equipment, Line, Pace, Ports
from sim.pool import render_pool
from tests.drivers.camera.rig import station

PACE = Pace(1200)
ARMED = {"host": "127.0.0.1", "lights": 4, "channels": [{"mode": mode} for mode in range(4)]}


@pytest.fixture(scope="module")
def tires():
    return render_pool(1, 1, lights=4)


def checked(tires, path, light, trigger="software", fault=None, max_tire_mm=760):
    folder, equipment = SimFolder(path), Equipment(light=LIGHTS[light], lights=4)
    with Line(tires, PACE, 1, folder.token(), Ports(), equipment) as line:
        folder.write_config(line.ports, PACE, "direct", None, equipment.light, lights=4)
        tables = tomllib.loads(folder.config.read_text())
        tables["camera"] |= {"frame_timeout_ms": 2000, "trigger": trigger}
        tables["timing"] |= {"window_ms": 500, "deadline_ms": 5000}  # For a busy PC.
        tables["recipe"] = {
            "max_tire_mm": max_tire_mm,
            "light": {"background_level": BACKGROUND_LEVEL},
        }
        line.faults.update(filter(None, [fault]))
        line.belt.to_feed, items = 99, []
        config = StationConfig.model_validate(tables, context={"folder": path})
        check_imaging(config, path / "tire.tif", 20, items.append)
    return {item.device: item for item in items if item}


def test_a_sound_line_passes_and_its_picture_can_be_taught_from(tires, tmp_path):
    items = checked(tires, tmp_path, "wired", "line0")
    assert all(item.ok for item in items.values()), items
    assert {"burst", "lights", "travel", "delay", "blur"} <= items.keys()
    assert "moves 7" in items["travel"].message
    assert "At 5" in items["delay"].message or "At 49" in items["delay"].message
    frame = read_frame(path := tmp_path / "tire.tif")
    assert (len(frame.shots), frame.pixel_format, frame.simulated) == (4, "RGB8", True)
    assert example_of(path, frame).light.background_level == pytest.approx(BACKGROUND_LEVEL, 0.05)


def test_a_tire_that_would_leave_the_picture_during_its_burst_fails(tires, tmp_path):
    item = checked(tires, tmp_path, "wired", "line0", max_tire_mm=930)["travel"]
    assert not item.ok and "Slow the belt" in item.message


def test_a_dead_light_is_named_and_nothing_is_taught_from_its_picture(tires, tmp_path):
    items = checked(tires, tmp_path, "armed", fault=SimFault.ONE_LIGHT_DEAD)
    assert (items["lights"].code, "delay" in items) == ("LGT-06", False)
    assert "light 2" in items["lights"].message
    with pytest.raises(InputError, match="light 2"):
        example_of(path := tmp_path / "tire.tif", read_frame(path))


@pytest.mark.parametrize(
    ("trigger", "gap_ms", "transfer_ms", "timing", "fix"),
    [
        ("software", 51, 45, {}, None),
        ("line0", 50, 40, {}, None),
        ("software", 140, 130, {}, {"shot_gap_ms": 140}),
        ("line0", 50, 45, {}, {"shot_gap_ms": 53}),
        ("software", 50, 45, {"delay_ms": 600}, {"deadline_ms": 1145}),
    ],
)
def test_frame_rate_and_deadline_must_fit(trigger, gap_ms, transfer_ms, timing, fix):
    camera = {"driver": "folder", "folder": ".", "trigger": trigger}
    config = station(camera, ARMED, **{"delay_ms": 300} | timing)
    times_s = tuple(shot * gap_ms / 1000 for shot in range(4))
    photo = Photo(Frame(np.zeros((2048, 2448), np.uint8)), times_s, transfer_ms / 1000)
    item = judge_pace(config, photo)
    assert item.ok == (fix is None)
    if fix:
        assert item.fix["timing"] == pytest.approx(fix, abs=1)
    else:
        assert "stays in view up to 11" in item.message


def test_with_one_light_the_check_says_that_blisters_are_not_covered():
    for strobe, said in ((None, True), (ARMED, False)):
        config = station(strobe=strobe)
        config = config.model_copy(
            update={"surface": config.surface.model_copy(update={"mode": SurfaceMode.OFF})}
        )
        assert ("blisters are NOT covered" in check_model(config).message) == said


@pytest.mark.parametrize(
    ("lights_deg", "strobe"), [((), ARMED), ((0, 120, 240), ARMED), ((0, 90, 180, 270), None)]
)
def test_a_model_of_other_lights_is_refused(monkeypatch, lights_deg, strobe):
    model = SurfaceModel(Origin(good=8, defective=0, mm_per_px=0.4, lights_deg=lights_deg))
    monkeypatch.setattr("linesvc.app.model.load_model", lambda _: model)
    config = station(strobe=strobe)
    config = config.model_copy(update={"surface": config.surface.model_copy(update={"model": "m"})})
    with pytest.raises(ConfigError, match=r"it was trained on .* of each tire"):
        surface_model(config)

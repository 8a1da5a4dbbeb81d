"""The one driver against cameras that differ as the makers' do."""

import re
from dataclasses import replace

import numpy as np
import pytest

from linesvc.app.checks.imaging import _try_camera
from linesvc.domain import faults
from linesvc.domain.clock import now_s
from sim.camera.features import Feature, one_of, switch
from sim.camera.models import CAMERAS
from tests.drivers.camera.rig import DELAY_S, camera_rig, raises, station

BOTH_FACES = pytest.mark.parametrize("driver", ["sim-genicam", "sim-direct"])
NO_CONTROLLER = {"driver": "none"}


class Scene:
    """A dull red, which gamma would change. It notes when it is exposed."""

    def __init__(self):
        self.times_s = []

    def __call__(self, at_s):
        self.times_s.append(at_s)
        return np.tile(np.array([[120, 60], [60, 30]], np.uint8), (24, 32))


def changed(**features):
    return {"changes": features}


@BOTH_FACES
@pytest.mark.parametrize("model", CAMERAS)
def test_each_model_gives_one_true_frame_a_tire_with_no_setting(driver, model):
    with camera_rig(driver, model=model, scene=(scene := Scene()), strobe=NO_CONTROLLER) as rig:
        for _ in range(2):
            rgb = rig.shoot()[0].rgb()
            rig.camera.check()
        assert (rgb.shape, rgb[20, 20].tolist()) == ((48, 64, 3), [120, 60, 30])
        assert len(scene.times_s) == 2
        assert rig.server.sensor.fires_light
        assert ("no clock" in str(rig.camera.remarks)) == (model == "no-clock")


@pytest.mark.parametrize("model", sorted(CAMERAS.keys() - {"no-clock"}))
def test_each_model_with_a_clock_works_on_line0(model):
    with camera_rig("sim-genicam", model=model, scene=(scene := Scene()), trigger="line0") as rig:
        plc_delays = "have the PLC pulse its input 50 ms after" in str(rig.camera.remarks)
        assert plc_delays == (model == "basler-ace-2")
        due_s = now_s() + DELAY_S
        rig.server.pulse_line0(due_s - DELAY_S * (not plc_delays))
        rig.camera.capture(due_s - 0.5, due_s + 0.5)
        assert scene.times_s == pytest.approx([due_s], abs=1e-4)
        assert rig.server.sensor.fires_light


def test_a_line0_frame_ahead_of_its_window_is_not_blamed_on_the_cable():
    with camera_rig(
        "sim-direct", model="basler-ace-2", trigger="line0", frame_timeout_ms=500
    ) as rig:
        rig.server.pulse_line0(beam_s := now_s())
        with raises(faults.CAMERA_SETUP, r"triggered \d+ ms before the tire's window"):
            rig.camera.capture(beam_s + 0.2, beam_s + 0.3)


@pytest.mark.parametrize("model", ["slow", "no-clock"])
def test_nothing_but_the_trigger_comes_after_the_flash(model):
    with camera_rig("sim-genicam", model=model) as rig:
        steps, answer = [], rig.server._answer
        rig.server._answer = lambda *request: steps.append(request[1]) or answer(*request)
        opens_s = now_s() + 0.1
        rig.camera.capture(opens_s, opens_s + 5, lambda _: steps.append(now_s() >= opens_s))
        assert steps[-2:] == [True, "TriggerSoftware"]


@BOTH_FACES
def test_a_gain_in_the_makers_own_units_is_explained_and_can_be_set(driver):
    with (
        camera_rig(driver, model="basler-ace", gain_db=6, opened=False) as rig,
        raises(faults.CAMERA_SETUP, r"from 0 to 240.*features = \[\{ GainRaw = "),
    ):
        rig.camera.open()
    features = [{"GainRaw": 60}]
    with camera_rig(driver, model="basler-ace", scene=Scene(), features=features) as rig:
        assert rig.shoot()[0].rgb()[20, 20].tolist() == [239, 120, 60]


@BOTH_FACES
def test_numbers_are_fitted_to_the_cameras_steps_and_least_values(driver):
    traits = changed(
        Gain=Feature("Float", 3.0, 1, 24),
        ExposureTime=Feature("Integer", 30, 30, 9000, step=35),
        Width=Feature("Integer", 16, 16, 64, step=20),
    )
    with camera_rig(driver, traits=traits) as rig:
        values = rig.server.sensor.values
        assert (values["Gain"], values["ExposureTime"], values["Width"]) == (1, 485, 56)


@pytest.mark.parametrize("name", ["RGB8", "RGB8Packed", "BGR8", "BGR8Packed", "BGRA8Packed"])
def test_a_color_format_goes_by_either_of_its_names(name):
    asked = {"RGB8": "RGB8Packed", "BGR8Packed": "BGR8", "BGRA8Packed": "BGRa8"}.get(name, name)
    traits = changed(PixelFormat=one_of("Mono8", "BayerRG8", name))
    with camera_rig("sim-genicam", traits=traits, scene=Scene(), pixel_format=asked) as rig:
        assert rig.shoot()[0].pixels[20, 20].tolist() == [120, 60, 30]


def test_a_mono_camera_is_named():
    with (
        camera_rig("sim-genicam", traits=changed(PixelFormat=one_of("Mono8")), opened=False) as rig,
        raises(faults.CAMERA_SETUP, "Mono8 is not 8-bit color"),
    ):
        rig.camera.open()


@BOTH_FACES
def test_features_replace_the_drivers_own_settings(driver):
    traits = changed(
        TriggerSelector=one_of("FrameStart", "ExposureStart"),
        TriggerActivation=one_of("LevelHigh", "AnyEdge"),
        LineSource=one_of("Off", "Timer1Active", selector="LineSelector"),
        Gamma=Feature("Float", 1.0, 0, 4),
        GammaEnable=switch(True),
    )
    features = [
        {"TriggerSelector": "ExposureStart", "TriggerActivation": "AnyEdge", "TriggerDelay": 7},
        {"TriggerSelector": "FrameStart", "TriggerMode": "Off"},
        {"LineSelector": "Line1", "LineSource": "Timer1Active", "Gamma": 0.5},
    ]
    with camera_rig(driver, traits=traits, trigger="line0", features=features) as rig:
        rig.camera.check()
        wanted = {
            "TriggerMode ExposureStart": "On",
            "TriggerSource ExposureStart": "Line0",
            "TriggerDelay": 7,
            "LineMode Line1": "Output",
            "LineSource Line1": "Timer1Active",
            "Gamma": 0.5,
            "GammaEnable": 1,
        }
        assert wanted.items() <= rig.server.sensor.values.items()


@BOTH_FACES
def test_what_cannot_be_switched_off_is_reported(driver):
    traits = changed(Gamma=Feature("Float", 0.7, writable=False))
    with camera_rig(driver, traits=traits) as rig:
        assert rig.camera.remarks == ["Gamma is 0.7, and cannot be changed."]


@BOTH_FACES
@pytest.mark.parametrize(
    ("feature", "stubborn", "keys", "words"),
    [
        ("ExposureTime", Feature("Float", 3000.0), {}, "ExposureTime = 500.*keeps 3000"),
        ("Gain", Feature("Float", 0.0), {"gain_db": 6}, "Gain = 6.*keeps 0.*gain_db"),
        ("TriggerMode", one_of("Off", "On"), {}, "TriggerMode = On, but keeps Off"),
        ("Hue", Feature("Integer", 9), {"features": [{"Hue": 0}]}, "Hue = 0, but keeps 9"),
    ],
)
def test_a_value_that_is_taken_but_not_kept_is_named(driver, feature, stubborn, keys, words):
    traits = changed(**{feature: replace(stubborn, ignores_writes=True)})
    with (
        camera_rig(driver, traits=traits, opened=False, **keys) as rig,
        raises(faults.CAMERA_SETUP, words),
    ):
        rig.camera.open()


@BOTH_FACES
def test_rounding_a_command_and_an_automatic_that_runs_once_are_no_faults(driver):
    traits = changed(
        ExposureTime=Feature("Float", 512.0, ignores_writes=True),
        BalanceWhiteAuto=replace(one_of("Off", "Once"), ignores_writes=True),
        Gamma=Feature("Float", 0.7, ignores_writes=True),
        CounterReset=Feature("Command"),
    )
    features = [{"BalanceWhiteAuto": "Once", "CounterReset": True}]
    with camera_rig(driver, traits=traits, features=features) as rig:
        assert rig.camera.remarks == ["Gamma is 0.7, and cannot be changed."]


@BOTH_FACES
def test_an_offset_takes_its_room_from_the_width_at_each_opening(driver):
    with camera_rig(driver, features=[{"OffsetX": 16, "OffsetY": 2}]) as rig:
        rig.camera.open()
        assert rig.shoot()[0].pixels.shape == (46, 48)


@BOTH_FACES
def test_packets_are_described_and_the_streams_own_features_can_be_set(driver):
    features = [{"GevSCPSPacketSize": 8192, "ReceiveWindowSize": 64}]
    with camera_rig(driver, model="basler-ace", features=features) as rig:
        assert rig.server.sensor.values["ReceiveWindowSize"] == 64
        assert re.search(
            "8192 bytes.*jumbo.*None was lost", _try_camera(rig.camera, station())[0].message
        )
    with camera_rig(driver, model="basler-ace") as rig:
        rig.server.sensor.values["Statistic_Failed_Packet_Count"] = 7
        assert "1500 bytes. 7 were lost" in _try_camera(rig.camera, station())[0].message


def test_an_input_is_turned_into_an_output_only_with_line0_or_by_name():
    traits = changed(
        LineSelector=one_of("Line0", "Line2"),
        LineMode=one_of("Input", "Output", selector="LineSelector"),
        LineSource=one_of("Off", "ExposureActive", selector="LineSelector"),
    )
    for keys in ({}, {"trigger": "line0"}, {"flash_line": "Line2"}):
        with camera_rig("sim-direct", traits=traits, strobe=NO_CONTROLLER, **keys) as rig:
            assert rig.server.sensor.fires_light == bool(keys)
            assert rig.server.sensor.values["LineMode Line0"] == "Input"
            assert ("set camera.flash_line" in str(rig.camera.remarks)) == (not keys)

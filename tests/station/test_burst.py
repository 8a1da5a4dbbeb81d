"""A burst from the trigger to the picture: the drivers, with a simulated camera and lights."""

from contextlib import closing, contextmanager
from dataclasses import dataclass

import numpy as np
import pytest

from linesvc.app.factories.camera import make_camera
from linesvc.app.factories.strobe import make_strobe
from linesvc.domain import faults
from linesvc.domain.clock import now_s
from linesvc.domain.values import TireId
from linesvc.station.messages import Shoot, Window
from linesvc.station.worker.acquisition import Acquisition
from sim.camera.models import CAMERAS
from sim.camera.server import CameraServer
from sim.camera.shim import genicam_available
from sim.camera.shot_counter import ShotCounter
from sim.faults import SimFault
from sim.lights import LIGHTS
from sim.strobe import StrobeServer
from tests.drivers.camera.rig import DELAY_S, raises, station

# Slow, so that a busy PC keeps up.
GAP_S = 0.15
IN_TURN = [[0], [1], [2], [3]]


@dataclass
class Rig:
    acquisition: Acquisition
    server: CameraServer
    faults: set
    wired: bool
    remarks: str

    def shoot(self):
        beam_s = now_s() + 0.1 * self.wired
        if "have the PLC pulse its input 4 times" in self.remarks:
            for shot in range(4):
                self.server.pulse_line0(beam_s + DELAY_S + shot * GAP_S)
        elif self.wired:
            self.server.pulse_line0(beam_s)
        return self.acquisition.shoot(Shoot(TireId(1, 1, "1"), Window(now_s(), beam_s + 1.5)))

    def lamps(self):
        """Those that lit each shot."""
        return [np.flatnonzero(shot.pixels[2, :4]).tolist() for shot in self.shoot().frame.shots]


@contextmanager
def burst_rig(light="armed", camera="standard", trigger="software", lights=4, driver="sim-direct"):
    switches, model, counter = set(), LIGHTS[light], ShotCounter()

    def scene(at_s):
        mosaic = np.random.default_rng().integers(255, size=(48, 64), dtype=np.uint8)
        mosaic[2] = 0
        mosaic[2, controller.lamps_on(at_s, counter.count(at_s))] = 200
        return mosaic

    with (
        CameraServer(scene, switches, size_px=(64, 48), model=CAMERAS[camera]) as server,
        StrobeServer(switches, 0, model, lambda: server.sensor.fires_light, lights) as controller,
    ):
        strobe = {"lights": lights, "channels": model.channels(lights) or None}
        strobe |= {"pulse_ms": 1000 if light == "coil" else 1000 * GAP_S, "registers": model.places}
        strobe |= (
            {"host": "127.0.0.1", "port": controller.port} if model.places else {"driver": "none"}
        )
        keys = {"driver": driver, "sim_port": server.port, "trigger": trigger}
        keys |= {"frame_timeout_ms": 300}
        config = station(keys, strobe, shot_gap_ms=1000 * GAP_S)
        device = make_camera(config)
        with closing(Acquisition(device, make_strobe(config), lambda _: None)) as acquisition:
            acquisition.use_devices(True)
            yield Rig(acquisition, server, switches, config.is_wired, " ".join(device.remarks))


@pytest.mark.parametrize(
    ("light", "camera", "trigger"),
    [
        ("standard", "no-clock", "software"),
        ("by-number", "hikrobot", "software"),
        ("coil", "standard", "software"),
        ("armed", "slow", "software"),
        ("wired", "standard", "software"),
        ("standard", "standard", "line0"),
        ("coil", "hikrobot", "line0"),
        ("dimmer", "flir-grasshopper", "line0"),
    ],
)
def test_each_shot_is_lit_by_its_own_light_alone(light, camera, trigger):
    with burst_rig(light, camera, trigger) as rig:
        assert rig.lamps() == IN_TURN


def test_three_shots_come_through_harvesters_a_gap_apart():
    if not genicam_available():
        pytest.skip("needs a C compiler")
    with burst_rig(trigger="line0", lights=3, driver="sim-genicam") as rig:
        assert np.diff(rig.shoot().exposed_s) == pytest.approx([GAP_S] * 2, abs=1e-4)


@pytest.mark.parametrize("trigger", ["software", "line0"])
@pytest.mark.parametrize(
    ("switch", "fault"),
    [
        (SimFault.BURST_FRAME_LOST, faults.CAMERA_NO_FRAME),
        (SimFault.BURST_FRAME_DOUBLED, faults.CAMERA_EXTRA_FRAME),
    ],
)
def test_a_lost_or_doubled_frame_names_its_light(trigger, switch, fault):
    with burst_rig(trigger=trigger) as rig:
        rig.faults.add(switch)
        with raises(fault, ": light 2$"):
            rig.shoot()


def test_an_old_buffer_in_a_burst_is_refused_and_the_next_burst_is_whole():
    with burst_rig() as rig:
        rig.faults.add(SimFault.CAMERA_SAME_PICTURE)
        with raises(faults.CAMERA_REPEATED_FRAME, ": light 2$"):
            rig.shoot()
        rig.faults.clear()
        assert rig.lamps() == IN_TURN

"""A small simulated camera whose pictures say when they were taken."""

from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pytest

from linesvc.app.factories.camera import make_camera
from linesvc.config import StationConfig
from linesvc.domain.clock import now_s
from linesvc.domain.faults import FaultError
from sim.camera.models import CAMERAS
from sim.camera.server import CameraServer
from sim.camera.shim import genicam_available

DELAY_S = 0.05


def station(camera=None, strobe=None, **timing):
    """A config whose other devices are never opened."""
    return StationConfig.model_validate(
        {
            "timing": {"delay_ms": 1000 * DELAY_S, **timing},
            "camera": camera or {"driver": "folder", "folder": "."},
            "strobe": strobe or {"host": "127.0.0.1"},
            "plc": {"host": "127.0.0.1", "db": 1},
            "mes": {"url": "http://127.0.0.1"},
        }
    )


def red_scene(at_s):
    mosaic = np.zeros((48, 64), np.uint8)
    mosaic[0::2, 0::2] = 200
    mosaic[-1, :8] = np.array([at_s]).view(np.uint8)
    return mosaic


def taken_s(frame):
    return frame.pixels[-1, :8].view(np.float64)[0]


@dataclass
class Rig:
    camera: object
    server: CameraServer
    faults: set

    def shoot(self):
        return self.camera.capture(now_s(), now_s() + 5)


@contextmanager
def camera_rig(
    driver, *, model="standard", traits=None, scene=red_scene, opened=True, strobe=None, **keys
):
    if driver == "sim-genicam" and not genicam_available():
        pytest.skip("needs a C compiler")
    size_px = keys.pop("size_px", (64, 48))
    faults, model = set(), replace(CAMERAS[model], **(traits or {}))
    with CameraServer(scene, faults, size_px=size_px, model=model) as running:
        keys = {"frame_timeout_ms": 2000, **keys}
        camera = make_camera(station({"driver": driver, "sim_port": running.port, **keys}, strobe))
        try:
            if opened:
                camera.open()
            yield Rig(camera, running, faults)
        finally:
            camera.close()


@contextmanager
def raises(fault, match=None):
    with pytest.raises(FaultError, match=match) as caught:
        yield caught
    assert caught.value.fault is fault, caught.value

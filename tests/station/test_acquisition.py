"""One bad frame or reply costs one tire at most."""

from contextlib import closing, contextmanager

import numpy as np
import pytest

from linesvc.app.factories.strobe import make_strobe
from linesvc.domain import faults
from linesvc.domain.clock import now_s
from linesvc.domain.values import TireId
from linesvc.station.messages import Health, Shoot, Window
from linesvc.station.worker.acquisition import Acquisition
from tests.drivers.camera.rig import camera_rig, raises, station
from tests.drivers.strobe.controller import Controller, over_tcp


def noise(_at_s):
    return np.random.default_rng().integers(255, size=(48, 64), dtype=np.uint8)


@contextmanager
def imaging():
    controller, heard = Controller(), []
    with over_tcp(controller) as address, camera_rig("sim-direct", scene=noise) as rig:
        strobe = make_strobe(station(strobe=address | {"registers": {"mode": 0, "fire": 4}}))
        with closing(Acquisition(rig.camera, strobe, heard.append)) as acquisition:
            acquisition.use_devices(True)
            shoot(acquisition)
            heard.clear()
            yield acquisition, rig.server.sensor, controller, heard


def shoot(acquisition):
    return acquisition.shoot(Shoot(TireId(1, 1, "1"), Window(now_s(), now_s() + 5)))


def test_a_lost_reply_of_the_light_is_mended_before_the_next_tire():
    with imaging() as (acquisition, _, controller, heard):
        controller.spoil = lambda request, reply: None if request[2] == 4 else reply
        with raises(faults.STROBE_LINK_DOWN):
            shoot(acquisition)
        controller.spoil = lambda request, reply: reply
        acquisition.tend()
        shoot(acquisition)
        assert [(each.part, bool(each.errors)) for each in heard] == [("strobe", 1), ("strobe", 0)]


def test_a_station_that_gives_way_leaves_the_light_armed_and_asks_it_nothing():
    with imaging() as (acquisition, _, controller, _heard):
        controller.requests.clear()
        acquisition.use_devices(False)
        acquisition.tend()
        assert not controller.requests
        acquisition.use_devices(True)
        shoot(acquisition)


@pytest.mark.parametrize("in_a_row", [1, 2])
def test_the_camera_is_opened_again_only_after_a_second_odd_frame(monkeypatch, in_a_row):
    with imaging() as (acquisition, sensor, _, heard):
        with monkeypatch.context() as patch:
            patch.setattr(sensor, "read_out", lambda mosaic: mosaic[:20])
            for _ in range(in_a_row):
                with raises(faults.CAMERA_SETUP, "it sent 64 x 20"):
                    shoot(acquisition)
        acquisition.tend()
        shoot(acquisition)
        assert any(isinstance(each, Health) for each in heard) == (in_a_row == 2)

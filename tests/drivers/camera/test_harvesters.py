"""What is particular to harvesters and GenTL producers."""

import os
import signal
from pathlib import Path

import genicam
import numpy as np
import pytest
from genicam.gentl import BUFFER_INFO_CMD_LIST, STREAM_INFO_CMD_LIST

from linesvc.app.factories.camera import make_camera
from linesvc.domain import faults
from linesvc.domain.clock import now_s
from linesvc.domain.errors import ConfigError
from sim.camera import abi, producer, shim
from sim.camera.data_stream import DataStream
from sim.faults import SimFault
from tests.drivers.camera.rig import camera_rig, raises, station

VIKY = Path(genicam.__file__).with_name("viky.cti")


def viky(**keys):
    camera = {"driver": "genicam", "producer": VIKY, "serial": "1", "pixel_format": "RGBa8"}
    return make_camera(station(camera | keys))


@pytest.mark.peer
@pytest.mark.skipif(not VIKY.is_file(), reason="this genicam wheel has no viky.cti")
class TestViky:
    """The genicam wheel's own producer: a green ball, with no trigger and no clock."""

    def test_it_delivers_frames_and_counts_as_simulated(self):
        camera = viky(width_px=320, height_px=240, frame_timeout_ms=3000)
        for _ in range(2):
            camera.open()
            try:
                camera.check()
                frames = [camera.capture(now_s(), now_s() + 10)[0] for _ in range(2)]
            finally:
                camera.close()
            assert frames[0].pixels.shape == (240, 320, 3)
            assert frames[0].pixels.sum(axis=(0, 1)).argmax() == 1
            assert frames[0].simulated

    def test_further_features_of_each_type_are_set_in_order(self):
        features = [{"ChunkModeActive": False, "AcquisitionFrameRate": 50.5, "Width": 200}]
        camera = viky(features=[*features, {"Width": 160}], frame_timeout_ms=3000)
        camera.open()
        try:
            assert camera.capture(now_s(), now_s() + 10)[0].pixels.shape[1] == 160
        finally:
            camera.close()

    def test_a_wrong_serial_lists_the_cameras_that_are_there(self):
        with raises(faults.CAMERA_LINK_DOWN, r"no camera has serial 9.* 0 \(.*Viky.* 2 \("):
            viky(serial="9").open()

    def test_a_setting_that_it_lacks_is_refused(self):
        with raises(faults.CAMERA_SETUP, "no feature ExposureTime"):
            viky(exposure_us=300).open()
        with raises(faults.CAMERA_SETUP, "no trigger"):
            viky(trigger="line0").open()

    def test_the_producer_is_found_on_the_search_path(self, monkeypatch, tmp_path):
        monkeypatch.setenv("GENICAM_GENTL64_PATH", f"{tmp_path}{os.pathsep}{VIKY.parent}")
        camera = viky(producer=None)
        camera.open()
        camera.close()
        assert camera.simulated


def test_a_missing_or_broken_producer_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("GENICAM_GENTL64_PATH", str(tmp_path))
    with raises(faults.CAMERA_SETUP, "no GenTL producer is on GENICAM_GENTL64_PATH"):
        viky(producer=None).open()
    with raises(faults.CAMERA_SETUP, "no GenTL producer at .*gone.cti"):
        viky(producer=tmp_path / "gone.cti").open()
    (tmp_path / "text.cti").write_text("not a library")
    with raises(faults.CAMERA_SETUP, "cannot be loaded"):
        viky(producer=tmp_path / "text.cti").open()


@pytest.mark.parametrize("serial", [None, "", " "])
def test_a_blank_serial_is_refused_since_it_would_match_any_camera(serial):
    with pytest.raises(ValueError, match="serial"):
        viky(serial=serial)


def test_sigint_stays_ours():
    before = signal.getsignal(signal.SIGINT)
    with camera_rig("sim-genicam"):
        assert signal.getsignal(signal.SIGINT) is before


def test_waiting_for_a_frame_never_waits_inside_the_binding(monkeypatch):
    waits_s = []
    receive = DataStream._receive
    monkeypatch.setattr(
        DataStream, "_receive", lambda self, wait_s: (waits_s.append(wait_s), receive(self, wait_s))
    )
    with camera_rig("sim-genicam") as rig:
        rig.shoot()
    assert set(waits_s) == {0}


def test_a_producer_without_a_delivery_counter_works(monkeypatch):
    info = DataStream.info
    counter = STREAM_INFO_CMD_LIST.STREAM_INFO_NUM_AWAIT_DELIVERY
    monkeypatch.setattr(DataStream, "info", lambda self: info(self) | {counter: None})
    with camera_rig("sim-genicam", frame_timeout_ms=500) as rig:
        assert rig.shoot()[0].pixels[0, 0] == 200
        rig.faults.add(SimFault.CAMERA_INCOMPLETE_FRAME)
        with raises(faults.CAMERA_INCOMPLETE_FRAME):
            rig.shoot()


def _with_buffer_info(monkeypatch, key, value):
    fill = DataStream._fill

    def fill_differently(self, link, header):
        fill(self, link, header)
        self._buffers[self._filled[-1]].info[key] = value

    monkeypatch.setattr(DataStream, "_fill", fill_differently)


def test_a_pixel_format_unknown_to_harvesters_does_not_use_up_the_buffers(monkeypatch):
    with camera_rig("sim-genicam") as rig:
        with monkeypatch.context() as patch:
            key = BUFFER_INFO_CMD_LIST.BUFFER_INFO_PIXELFORMAT
            _with_buffer_info(patch, key, abi.uint64(0x81080001))
            for _ in range(7):
                with raises(faults.CAMERA_SETUP, "format 0x81080001"):
                    rig.shoot()
        rig.shoot()


def test_a_producer_that_drops_the_timestamps_falls_back_to_the_rule_without_them(monkeypatch):
    _with_buffer_info(monkeypatch, BUFFER_INFO_CMD_LIST.BUFFER_INFO_TIMESTAMP, None)
    with camera_rig("sim-genicam") as rig:
        with raises(faults.CAMERA_SETUP, "no timestamp"):
            rig.shoot()
        rig.camera.open()
        assert np.any(rig.shoot()[0].pixels)


def test_without_a_compiler_the_direct_driver_is_recommended(monkeypatch, tmp_path):
    for variable in ("PATH", "XDG_CACHE_HOME", "LOCALAPPDATA"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.setattr(producer, "_loaded", producer._loaded.__wrapped__)
    assert not shim.genicam_available()
    with pytest.raises(ConfigError, match=r"C compiler.*sim-direct"):
        make_camera(station({"driver": "sim-genicam", "sim_port": 1}))

"""What is particular to harvesters and GenTL producers."""

import os
import signal
from pathlib import Path

import genicam
import numpy as np
import pytest
from genicam import gentl
from genicam.gentl import BUFFER_INFO_CMD_LIST, STREAM_INFO_CMD_LIST

from drivers.camera import producers
from drivers.camera.harvesters_device import HarvestersDevice
from linesvc.app.factories.camera import make_camera
from linesvc.domain import faults
from linesvc.domain.clock import now_s
from linesvc.domain.errors import ConfigError
from sim.camera import abi, node_map, producer, shim
from sim.camera.data_stream import DataStream
from sim.camera.sensor import Sensor
from sim.camera.wire import RefusedError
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


@pytest.mark.parametrize("stamp", [None, abi.uint64(2**60)], ids=["none", "another clock's"])
def test_useless_timestamps_cost_one_tire_and_good_ones_are_trusted_again(monkeypatch, stamp):
    with camera_rig("sim-genicam", frame_timeout_ms=500) as rig:
        with monkeypatch.context() as patch:
            _with_buffer_info(patch, BUFFER_INFO_CMD_LIST.BUFFER_INFO_TIMESTAMP, stamp)
            with raises(faults.CAMERA_SETUP, "no usable timestamp"):
                rig.shoot()
            assert np.any(rig.shoot()[0].pixels)
        rig.shoot()
        monkeypatch.setattr(HarvestersDevice, "stop", lambda _: pytest.fail("restarted"))
        rig.shoot()


def test_without_a_compiler_the_direct_driver_is_recommended(monkeypatch, tmp_path):
    for variable in ("PATH", "XDG_CACHE_HOME", "LOCALAPPDATA"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.setattr(producer, "_loaded", producer._loaded.__wrapped__)
    assert not shim.genicam_available()
    with pytest.raises(ConfigError, match=r"C compiler.*sim-direct"):
        make_camera(station({"driver": "sim-genicam", "sim_port": 1}))


def _inquiries(*lists):
    return [name for each in lists for name in dir(each) if "_INFO_" in name]


# Without these, GenTL has no way to name a device, or to hand over a whole picture.
_ESSENTIAL = {"DEVICE_INFO_ID", "BUFFER_INFO_BASE", "BUFFER_INFO_SIZE", "BUFFER_INFO_IS_INCOMPLETE"}
_OPTIONAL = set(_inquiries(gentl.DEVICE_INFO_CMD_LIST, STREAM_INFO_CMD_LIST, BUFFER_INFO_CMD_LIST))
_OPTIONAL -= _ESSENTIAL


@pytest.mark.parametrize("code", [-1001, -1003, -1005, -1008, -1009, -1010, -1014])
def test_every_optional_inquiry_may_fail_with_any_error(code):
    traits = {"unanswered": tuple(_OPTIONAL), "error_code": code}
    with camera_rig("sim-genicam", model="no-clock", traits=traits) as rig:
        frame, _ = rig.shoot()
        assert frame.pixels[0, 0] == 200
        assert frame.simulated


@pytest.mark.parametrize("code", [-1001, -1014])
def test_the_producers_own_xml_files_and_events_are_not_needed(monkeypatch, code):
    def xml(self, port):
        if port != producer._CAMERA:
            raise abi.GenTLError(code)
        return describe(self, port)

    describe = producer.Producer._xml
    monkeypatch.setattr(producer.Producer, "_xml", xml)
    with camera_rig("sim-genicam") as rig:
        rig.shoot()


@pytest.mark.parametrize("serial", ["SIM0001", "linesvc"], ids=["its own", "its ID"])
def test_a_camera_that_is_listed_without_a_serial_is_found(serial):
    with camera_rig("sim-genicam", model="daheng", serial=serial) as rig:
        rig.shoot()


def test_a_wrong_serial_lists_the_one_that_only_the_camera_knows():
    with (
        camera_rig("sim-genicam", model="daheng", serial="7", opened=False) as rig,
        raises(faults.CAMERA_LINK_DOWN, r"one of: SIM0001 \(linesvc Simulated"),
    ):
        rig.camera.open()


def test_texts_that_are_not_utf_8_are_survived_and_shown(monkeypatch):
    latin_1 = "Gerät belegt".encode("latin-1").decode(errors="surrogateescape")
    write = Sensor.set

    def refuse_gain(self, name, value, streaming):
        if name == "Gain":
            raise RefusedError(latin_1)
        write(self, name, value, streaming)

    monkeypatch.setattr(producer, "VENDOR", latin_1)
    with camera_rig("sim-genicam", gain_db=3) as rig:
        rig.shoot()
        monkeypatch.setattr(Sensor, "set", refuse_gain)
        with raises(faults.CAMERA_SETUP, "setting Gain to 3.*Ger.t belegt") as caught:
            rig.camera.open()
        str(caught.value).encode()


@pytest.mark.parametrize("damage", [(b"</Category>", b""), (b">GainRegister<", b">Nothing<")])
def test_an_xml_file_that_does_not_parse_is_named_and_the_camera_let_go(monkeypatch, damage):
    describe = node_map.describe
    with camera_rig("sim-genicam", opened=False) as rig:
        with monkeypatch.context() as patch:
            patch.setattr(node_map, "describe", lambda table: describe(table).replace(*damage))
            for _ in range(2):
                with raises(faults.CAMERA_SETUP, "XML file cannot be read"):
                    rig.camera.open()
        rig.camera.open()


def test_a_broken_producer_does_not_hide_the_others(monkeypatch, tmp_path):
    (tmp_path / "a-text.cti").write_text("not a library")
    (tmp_path / "b-library.CTI").write_bytes(Path(np.random._common.__file__).read_bytes())
    monkeypatch.setenv("GENICAM_GENTL64_PATH", str(tmp_path))
    with raises(faults.CAMERA_SETUP, r"a-text.cti cannot be loaded.*b-library.CTI cannot"):
        viky(producer=None).open()
    monkeypatch.setenv("GENICAM_GENTL64_PATH", f'{tmp_path}{os.pathsep}"{VIKY.parent}"')
    camera = viky(producer=None)
    camera.open()
    camera.close()
    with raises(faults.CAMERA_LINK_DOWN, "no camera has serial 9.*a-text.cti cannot be loaded"):
        viky(producer=None, serial="9").open()


@pytest.mark.parametrize(("limit_mb", "said"), [("16\n", True), ("0\n", False), ("64\n", False)])
def test_too_little_usb_memory_is_remarked(monkeypatch, tmp_path, limit_mb, said):
    (tmp_path / "limit").write_text(limit_mb)
    monkeypatch.setattr(producers, "_USBFS_LIMIT", tmp_path / "limit")
    with camera_rig("sim-genicam", model="flir-blackfly", size_px=(2448, 2048)) as rig:
        assert ("30 MB, but usbfs_memory_mb is 16" in str(rig.camera.remarks)) == said

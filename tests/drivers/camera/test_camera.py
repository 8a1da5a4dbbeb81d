"""The camera driver against the simulated camera, through harvesters and directly."""

import multiprocessing
import time

import numpy as np
import pytest

from linesvc.app.factories.camera import make_camera
from linesvc.domain import faults
from linesvc.domain.clock import now_s
from sim.camera.server import TRANSFER_S
from sim.faults import SimFault
from tests.drivers.camera.rig import DELAY_S, camera_rig, raises, red_scene, station, taken_s
from tests.waiting import eventually

pytestmark = pytest.mark.parametrize("driver", ["sim-genicam", "sim-direct"])


def test_a_frame_arrives_whole_with_its_time_and_says_that_it_is_simulated(driver):
    with camera_rig(driver) as rig:
        asked_s = now_s()
        frame, (exposed_s,) = rig.shoot()
        assert now_s() - taken_s(frame) >= TRANSFER_S
        assert asked_s <= taken_s(frame) == pytest.approx(exposed_s, abs=0.1)
        assert np.array_equal(frame.pixels, red_scene(taken_s(frame)))
        assert frame.simulated
        assert rig.camera.simulated


def test_pixels_outlive_their_buffer_and_the_camera(driver):
    with camera_rig(driver) as rig:
        frames = [rig.shoot()[0] for _ in range(8)]
    assert len({taken_s(frame) for frame in frames}) == 8
    assert all(frame.pixels[0, 0] == 200 and frame.pixels.flags.writeable for frame in frames)


@pytest.mark.parametrize("pixel_format", ["BayerRG8", "BayerGR8", "BayerGB8", "BayerBG8"])
def test_red_stays_red_in_every_bayer_format(driver, pixel_format):
    with camera_rig(driver, pixel_format=pixel_format) as rig:
        assert rig.shoot()[0].rgb()[20, 20].tolist() == [200, 0, 0]


def test_row_padding_is_removed(driver):
    with camera_rig(driver, traits={"row_padding": 12}) as rig:
        frame, _ = rig.shoot()
    assert np.array_equal(frame.pixels, red_scene(taken_s(frame)))


def test_size_exposure_and_gain_reach_the_camera(driver):
    with camera_rig(driver, width_px=32, height_px=16, exposure_us=125, gain_db=6.02) as rig:
        frame, _ = rig.shoot()
    assert frame.pixels.shape == (16, 32)
    assert frame.pixels[0, 0] == 100


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"gain_db": 40}, "Gain.*24"),
        ({"trigger": "line0", "trigger_line": "Line3"}, "TriggerSource cannot be Line3"),
        ({"trigger": "line0", "flash_source": "Strobe"}, "LineSource cannot be Strobe"),
        ({"pixel_format": "RGB8"}, "only Mono8, BayerGR8"),
        ({"features": [{"Sharpness": 1}]}, "no feature Sharpness"),
        ({"features": [{"Gain": "high"}]}, "Gain"),
        ({"features": [{"WidthMax": 20}]}, "WidthMax"),
    ],
)
def test_a_refused_setting_is_named(driver, keys, message):
    with camera_rig(driver, opened=False, **keys) as rig, raises(faults.CAMERA_SETUP, message):
        rig.camera.open()


def test_a_setting_changed_behind_our_back_fails_the_check(driver):
    with camera_rig(driver) as rig:
        rig.camera.check()
        rig.server.sensor.values["ExposureTime"] = 900.0
        with raises(faults.CAMERA_SETUP, "ExposureTime has changed"):
            rig.camera.check()


@pytest.mark.parametrize("change", [{"PixelFormat": "Mono8"}, {"Width": 32}])
def test_a_frame_of_another_format_or_size_is_refused_and_its_buffer_returned(driver, change):
    with camera_rig(driver) as rig:
        before = dict(rig.server.sensor.values)
        rig.server.sensor.values |= change
        for _ in range(7):
            with raises(faults.CAMERA_SETUP, "it sent"):
                rig.shoot()
        rig.server.sensor.values = before
        rig.shoot()


@pytest.mark.parametrize(
    ("switch", "fault"),
    [
        (SimFault.CAMERA_LOST_FRAME, faults.CAMERA_NO_FRAME),
        (SimFault.CAMERA_INCOMPLETE_FRAME, faults.CAMERA_INCOMPLETE_FRAME),
    ],
)
def test_a_spoiled_frame_costs_one_tire(driver, switch, fault):
    with camera_rig(driver, frame_timeout_ms=500) as rig:
        rig.faults.add(switch)
        with raises(fault):
            rig.shoot()
        rig.faults.clear()
        asked_s = now_s()
        assert taken_s(rig.shoot()[0]) >= asked_s


@pytest.mark.parametrize("model", ["standard", "no-clock"])
@pytest.mark.parametrize("age_s", [0, 3 * TRANSFER_S], ids=["in flight", "waiting"])
def test_a_stray_frame_is_never_returned(driver, model, age_s):
    seen = []
    with camera_rig(
        driver, model=model, scene=lambda at_s: seen.append(at_s) or red_scene(at_s)
    ) as rig:
        rig.faults.add(SimFault.CAMERA_STRAY_TRIGGER)
        eventually(lambda: seen)
        time.sleep(age_s)
        asked_s = now_s()
        assert taken_s(rig.shoot()[0]) >= asked_s


@pytest.mark.parametrize("model", ["standard", "no-clock"])
def test_a_late_frame_is_not_given_to_the_next_tire(driver, model):
    delays_s = [0.7]

    def scene(at_s):
        time.sleep(delays_s.pop() if delays_s else 0)
        return red_scene(at_s)

    with camera_rig(driver, model=model, scene=scene, frame_timeout_ms=500) as rig:
        with raises(faults.CAMERA_NO_FRAME):
            rig.shoot()
        asked_s = now_s()
        assert taken_s(rig.shoot()[0]) >= asked_s


def test_a_trigger_that_would_miss_its_window_is_not_sent(driver):
    seen = []
    with camera_rig(driver, scene=seen.append) as rig:
        with raises(faults.OUTSIDE_WINDOW):
            rig.camera.capture(now_s() - 1, now_s() - 0.001)
        time.sleep(TRANSFER_S)
    assert not seen


def test_without_timestamps_the_frame_must_also_arrive_within_the_window(driver):
    with camera_rig(driver, model="no-clock") as rig, raises(faults.OUTSIDE_WINDOW):
        rig.camera.capture(now_s(), now_s() + TRANSFER_S / 2)


def test_line0_gives_each_tire_its_own_frame_however_late_it_is_asked_for(driver):
    with camera_rig(driver, trigger="line0") as rig:
        beams_s = [now_s() + 0.2 * tire for tire in range(4)]
        for beam_s in (beams_s[0], beams_s[1], beams_s[3]):
            rig.server.pulse_line0(beam_s)
        time.sleep(0.8)
        rig.camera.check()

        def capture(tire):
            due_s = beams_s[tire] + DELAY_S
            return taken_s(rig.camera.capture(due_s - 0.09, due_s + 0.09)[0]) - due_s

        assert capture(1) == pytest.approx(0, abs=1e-6)
        with raises(faults.CAMERA_NO_FRAME):
            capture(2)
        assert capture(3) == pytest.approx(0, abs=1e-6)


def test_line0_is_refused_without_timestamps(driver):
    with (
        camera_rig(driver, trigger="line0", model="no-clock", opened=False) as rig,
        raises(faults.CAMERA_SETUP, "no timestamps"),
    ):
        rig.camera.open()


def test_an_unplugged_camera_is_noticed_and_set_up_again(driver):
    with camera_rig(driver) as rig:
        for notice in (rig.camera.check, rig.shoot):
            rig.faults.add(SimFault.CAMERA_UNPLUGGED)
            with raises(faults.CAMERA_LINK_DOWN, "^.{,100}$"):  # Short enough for a log line.
                notice()
            rig.camera.close()
            with raises(faults.CAMERA_LINK_DOWN):
                rig.camera.open()
            with raises(faults.CAMERA_LINK_DOWN):
                rig.shoot()
            rig.faults.clear()
            assert rig.server.sensor.values["PixelFormat"] == "Mono8"
            rig.camera.open()
            assert rig.shoot()[0].pixels[0, 0] == 200


def test_the_same_picture_fault_repeats_the_bytes(driver):
    with camera_rig(driver) as rig:
        first, _ = rig.shoot()
        rig.faults.add(SimFault.CAMERA_SAME_PICTURE)
        assert np.array_equal(rig.shoot()[0].pixels, first.pixels)


def _shoot_once(driver, port):
    camera = make_camera(station({"driver": driver, "sim_port": port, "frame_timeout_ms": 200}))
    camera.open()
    camera.capture(now_s(), now_s() + 5)


@pytest.mark.parametrize(
    ("switch", "exit_code"), [(SimFault.CAMERA_CRASH, 139), (SimFault.CAMERA_HANG, None)]
)
def test_a_crash_or_hang_takes_the_client_and_leaves_the_camera_usable(driver, switch, exit_code):
    seen = []
    with camera_rig(
        driver, opened=False, scene=lambda at_s: seen.append(at_s) or red_scene(at_s)
    ) as rig:
        rig.faults.add(switch)
        client = multiprocessing.get_context("spawn").Process(
            target=_shoot_once, args=(driver, rig.server.port)
        )
        client.start()
        try:
            eventually(lambda: seen)
            client.join(20 if exit_code else 0.7)
            assert client.exitcode == exit_code
            if exit_code is None:
                with raises(faults.CAMERA_SETUP, "another program"):
                    rig.camera.open()
        finally:
            client.kill()
            client.join()
        rig.faults.clear()
        rig.camera.open()
        rig.shoot()


def test_a_clock_that_ticks_at_another_rate_is_not_trusted(driver):
    with (
        camera_rig(driver, trigger="line0", traits={"ticks_per_s": 10**8}, opened=False) as rig,
        raises(faults.CAMERA_SETUP, "no timestamps"),
    ):
        rig.camera.open()

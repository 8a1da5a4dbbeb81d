import os
import shutil
import subprocess
import threading
import time
from contextlib import closing

import pytest

from drivers.strobe.modbus import ModbusStrobe
from linesvc.config.strobe import StrobeConfig
from linesvc.domain import faults
from linesvc.domain.clock import now_s
from sim.faults import SimFault
from sim.strobe import StrobeServer
from tests.drivers.camera.rig import raises
from tests.drivers.strobe.controller import Controller, over_serial, over_tcp

FIRE = bytes([6, 0, 4, 0, 1])


def strobe_at(address, wired=False, **keys):
    config = StrobeConfig.model_validate({"timeout_ms": 400, **address, **keys})
    return closing(ModbusStrobe(config, wired))


@pytest.fixture
def switches():
    return set()


@pytest.fixture
def server(switches):
    with StrobeServer(switches) as running:
        running.address = {"host": "127.0.0.1", "port": running.port}
        yield running


@pytest.fixture(params=[over_tcp, over_serial], ids=["tcp", "rtu"])
def controller(request):
    if request.param is over_serial and not hasattr(os, "openpty"):
        pytest.skip("needs a pseudo-terminal")
    device = Controller()
    with request.param(device) as device.address:
        yield device


def test_the_controller_ends_the_pulse_itself(server, switches):
    assert not server.ever_used
    with strobe_at(server.address, pulse_ms=500) as strobe:
        strobe.open()
        before_s = now_s()
        strobe.fire()
        fired_s = now_s()
        assert (strobe.simulated, server.ever_used, server.brightness) == (True, True, 1)
        assert [server.lit(at_s) for at_s in (before_s, fired_s, fired_s + 0.51)] == [0, 1, 0]
        switches.add(SimFault.STROBE_DEAD)
        strobe.check()
        assert not server.lit(fired_s)


def test_line0_arms_the_light_until_it_is_closed(server):
    with strobe_at(server.address, wired=True) as strobe:
        strobe.open()
        strobe.fire()
        assert server.lit(now_s())
    assert not server.lit(now_s())


def test_a_clamped_setting_is_found_before_the_light_is_armed(server):
    with strobe_at(server.address, wired=True, pulse_ms=900) as strobe:
        with raises(faults.STROBE_REFUSES, "pulse_ms"):
            strobe.open()
        assert not server.lit(now_s())


def test_a_wrong_register_or_unit_is_named(server):
    moved = strobe_at(server.address, registers={"intensity": 77})
    with moved as strobe, raises(faults.STROBE_REFUSES, "register 77"):
        strobe.open()
    with strobe_at(server.address, unit=9) as strobe, raises(faults.STROBE_LINK_DOWN, "unit"):
        strobe.open()


def test_a_link_that_comes_back_must_be_opened_again(server, switches):
    with strobe_at(server.address) as strobe:
        strobe.open()
        switches.add(SimFault.STROBE_LINK_DOWN)
        with raises(faults.STROBE_LINK_DOWN):
            strobe.check()
        with raises(faults.STROBE_LINK_DOWN):
            strobe.open()
        switches.clear()
        with raises(faults.STROBE_LINK_DOWN, "closed"):
            strobe.fire()
        strobe.open()
        strobe.fire()
        assert strobe.simulated


def test_a_simulator_whose_identification_is_lost_still_reads_as_simulated(monkeypatch):
    def lose_identification(self, sending, packet):
        return b"" if sending and packet[7] == 43 else packet

    monkeypatch.setattr(StrobeServer, "_through_cable", lose_identification)
    with (
        StrobeServer(set()) as server,
        strobe_at({"host": "127.0.0.1", "port": server.port}) as strobe,
    ):
        strobe.open()
        assert strobe.simulated


def test_nobody_listening():
    with StrobeServer(set()) as server:
        address = {"host": "127.0.0.1", "port": server.port}
    with strobe_at(address) as strobe, raises(faults.STROBE_LINK_DOWN, "cannot connect"):
        strobe.open()


@pytest.mark.parametrize("silent", [False, True])
def test_a_controller_without_identification_is_real(controller, silent):
    controller.spoil = lambda request, reply: None if silent and request[0] == 43 else reply
    with strobe_at(controller.address) as strobe:
        strobe.open()
        strobe.fire()
        assert not strobe.simulated


def test_map_scale_and_word_order_come_from_the_config(controller):
    registers = {"mode": 10, "intensity": 11, "pulse": 20, "fire": 30, "mode_software": 7}
    registers |= {"word_order": "low-first", "counts_per_percent": 2.55, "fire_value": 9}
    with strobe_at(controller.address, pulse_ms=70, registers=registers, unit=17) as strobe:
        strobe.open()
        strobe.fire()
        assert controller.registers == {10: 7, 11: 204, 20: 70_000 - 65536, 21: 1, 30: 9}


def test_a_controller_that_was_reset_fails_the_check(controller):
    with strobe_at(controller.address) as strobe:
        strobe.open()
        controller.registers.clear()
        with raises(faults.STROBE_REFUSES, "mode"):
            strobe.check()


@pytest.mark.parametrize(
    "reply",
    [None, bytes([6, 0, 4, 0, 2]), bytes([6, 0, 5, 0, 1]), bytes([3, 2, 0, 1]), bytes([0x86, 4])],
    ids=["silence", "wrong value", "wrong address", "wrong function", "device failure"],
)
def test_a_flash_that_is_not_confirmed_is_a_fault_and_is_never_repeated(controller, reply):
    with strobe_at(controller.address) as strobe:
        strobe.open()
        controller.spoil = lambda request, _: reply
        with raises(faults.STROBE_LINK_DOWN):
            strobe.fire()
    assert controller.requests.count(FIRE) == 1


def test_a_short_read_is_a_fault(controller):
    controller.spoil = lambda request, reply: b"\3\2\0\0" if reply[:2] == b"\3\4" else reply
    with strobe_at(controller.address) as strobe, raises(faults.STROBE_LINK_DOWN, "1 registers"):
        strobe.open()


def test_a_late_reply_is_not_taken_for_the_next_one(controller):
    gave_up = threading.Event()
    with strobe_at(controller.address) as strobe:
        strobe.open()
        controller.spoil = lambda request, reply: gave_up.wait(20) and reply
        with raises(faults.STROBE_LINK_DOWN):
            strobe.fire()
        gave_up.set()
        time.sleep(0.2)
        strobe.open()
        controller.spoil = lambda request, reply: None
        with raises(faults.STROBE_LINK_DOWN):
            strobe.fire()


@pytest.mark.peer
@pytest.mark.skipif(not shutil.which("mbpoll"), reason="needs mbpoll")
def test_mbpoll_reads_what_the_driver_wrote_and_fires_the_light(server):
    def mbpoll(*options, write=()):
        command = ["mbpoll", "-m", "tcp", "-p", str(server.port), "-0", "-1", "-o", "5", *options]
        return subprocess.check_output([*command, "127.0.0.1", *write], text=True).split()

    with strobe_at(server.address, pulse_ms=450, intensity_percent=62.5) as strobe:
        strobe.open()
        assert mbpoll("-r", "1")[-1] == "625"
        assert mbpoll("-r", "2", "-t", "4:int", "-B")[-1] == "450000"
        before_s = now_s()
        mbpoll("-r", "4", write=["1"])
        assert not server.lit(before_s)
        assert any(server.lit(before_s + step / 10) for step in range(100))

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
from sim.lights import LIGHTS
from sim.listener import Listener
from sim.strobe import StrobeServer
from tests.drivers.camera.rig import raises
from tests.drivers.strobe.controller import Controller, over_serial, over_tcp
from tests.waiting import eventually

MAP = {"mode": 0, "intensity": 1, "pulse": 2, "fire": 4}
COIL = {"fire_coil": 16}
FIRE = bytes([6, 0, 4, 0, 1])


def strobe_at(address, wired=False, **keys):
    config = StrobeConfig.model_validate({"timeout_ms": 400, "registers": MAP, **address, **keys})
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
    assert not server.in_use
    with strobe_at(server.address, pulse_ms=500) as strobe:
        strobe.open()
        before_s = now_s()
        strobe.fire()
        fired_s = now_s()
        assert (strobe.simulated, server.in_use, server.brightness) == (True, True, 1)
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


@pytest.mark.parametrize("name", [name for name, model in LIGHTS.items() if model.places])
def test_each_model_of_light_is_fired_with_no_setting_but_its_map(name):
    model = LIGHTS[name]
    with StrobeServer(set(), model=model) as server:
        address = {"host": "127.0.0.1", "port": server.port}
        wired = name in ("dimmer", "armed")
        with strobe_at(address, wired, registers=model.places, pulse_ms=450) as strobe:
            strobe.open()
            assert server.lit(now_s()) == wired
            strobe.fire()
            fired_s = now_s()
            strobe.check()
            assert (strobe.simulated, server.lit(fired_s), server.brightness) == (True, True, 1)
            assert server.lit(now_s() + 0.46) == wired


def test_without_a_map_only_the_simulator_is_written_to(server, controller):
    with strobe_at(server.address, registers={}) as strobe:
        strobe.open()
        strobe.fire()
        assert strobe.simulated
    with (
        strobe_at(controller.address, registers={"pulse_words": 1}) as strobe,
        raises(faults.STROBE_REFUSES, r"\[strobe.registers\] names no register"),
    ):
        strobe.open()
    assert {request[0] for request in controller.requests} == {3}


@pytest.mark.parametrize("functions", [{1, 5}, {15}])
def test_a_coil_is_on_for_the_pulse_and_nothing_else_is_touched(controller, functions):
    controller.functions, controller.coils[16] = functions, True
    with strobe_at(controller.address, registers=COIL, pulse_ms=300) as strobe:
        strobe.open()
        assert not controller.coils[16]
        strobe.fire()
        assert controller.coils[16]
        eventually(lambda: not controller.coils[16])
        strobe.check()
        assert (strobe.simulated, controller.registers, [*controller.coils]) == (False, {}, [16])


def test_a_coil_whose_confirmation_was_lost_is_not_left_on(controller):
    with strobe_at(controller.address, registers=COIL) as strobe:
        strobe.open()
        controller.spoil = lambda request, reply: None if controller.coils[16] else reply
        with raises(faults.STROBE_LINK_DOWN):
            strobe.fire()
    assert not controller.coils[16]


@pytest.mark.parametrize("silent", [False, True], ids=["refuses", "ignores"])
@pytest.mark.parametrize("functions", [{3, 6}, {3, 16}, {6}, {16}], ids=str)
def test_a_controller_needs_only_one_way_to_write(functions, silent):
    controller = Controller()
    controller.functions = functions
    controller.spoil = lambda request, reply: None if silent and reply[0] & 0x80 else reply
    with over_tcp(controller) as address, strobe_at(address, timeout_ms=120) as strobe:
        strobe.open()
        strobe.fire()
        strobe.check()
        assert controller.registers == {0: 1, 1: 800, 2: 0, 3: 20_000, 4: 1}
        assert ("can be read back" in str(strobe.remarks)) == (3 not in functions)
        assert not strobe.simulated


def test_a_lone_fire_register_on_a_silent_controller_costs_one_tire(controller):
    controller.functions = {3, 16}
    controller.spoil = lambda request, reply: None if reply[0] & 0x80 else reply
    with strobe_at(controller.address, registers={"fire": 4}, timeout_ms=200) as strobe:
        strobe.open()
        with raises(faults.STROBE_LINK_DOWN):
            strobe.fire()
        strobe.open()
        strobe.fire()
        assert controller.registers == {4: 1}


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_an_adapters_echo_is_never_taken_for_the_controllers_reply():
    controller = Controller()
    with over_serial(controller, echo=True) as address:
        with strobe_at(address, timeout_ms=200) as strobe:
            strobe.open()
            strobe.fire()
            assert controller.requests.count(FIRE) == 1
        controller.spoil = lambda request, reply: None
        dead = strobe_at(address, registers=COIL, timeout_ms=50)
        with dead as strobe, raises(faults.STROBE_LINK_DOWN):
            strobe.open()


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


@pytest.mark.parametrize("unit", [0, 255])
def test_a_controller_that_signs_every_reply_as_another_unit_works(unit):
    controller = Controller()
    controller.signs_as = bytes([unit])
    with over_tcp(controller) as address, strobe_at(address) as strobe:
        strobe.open()
        strobe.fire()
    assert FIRE in controller.requests


def test_a_reply_that_fits_no_request_is_shown():
    def serve(connection):
        while connection.recv(260):
            connection.sendall(bytes.fromhex("7777 0000 0005 01 03 02 0000"))

    with Listener(0, serve, lambda: False) as server:
        address = {"host": "127.0.0.1", "port": server.port}
        with (
            strobe_at(address, timeout_ms=60) as strobe,
            pytest.raises(faults.FaultError) as raised,
        ):
            strobe.open()
    assert "the reply 77 77 00" in raised.value.detail

"""The handshake's driver over real connections: our simulated CPU, and the C snap7 server."""

import os
import socket
import subprocess
import time
from contextlib import ExitStack, closing, contextmanager, nullcontext
from types import SimpleNamespace

import pytest

from linesvc.app.checks.plc import check_plc
from linesvc.app.factories.plc import make_plc
from linesvc.config import Settings
from linesvc.domain import faults
from linesvc.domain.clock import now_s
from linesvc.domain.faults import FaultError
from sim.belt import GEOMETRY
from sim.plc.cpus import CPUS, Cpu
from sim.plc.plant_program import PlantProgram
from sim.plc.program import PASS as PASS_CODE
from sim.plc.server import PlcServer
from sim.plc.wirings import BLOCK, WIRINGS
from sim.sensors import PhotoEyeServer, ReaderServer
from tests.samples import PASS
from tests.waiting import eventually

PATIENT = {"delay_ms": 1000, "deadline_ms": 10_000}


@pytest.fixture(autouse=True)
def busy_test_machine(monkeypatch):
    monkeypatch.setattr("drivers.plc.arrivals.LONGEST_LAPSE_S", 10)
    monkeypatch.setattr("sim.plc.plant_program.TIMEOUT_S", 10)
    monkeypatch.setattr("sim.plc.plant_program.COVERS_EYE_S", 10)
    monkeypatch.setattr("sim.plc.wirings.COVERS_EYE_S", 10)


@contextmanager
def serving(name, cpu=CPUS["s7-1200"]):
    program = PlantProgram(GEOMETRY, 1, WIRINGS[name], set())

    def scan():
        program.scan(now_s(), 0, True)
        return nullcontext()

    with ExitStack() as stack:
        plc = stack.enter_context(PlcServer(program, scan, set(), cpu=cpu))
        eye = stack.enter_context(PhotoEyeServer(lambda: program.eye_covered, set()))
        reader = stack.enter_context(ReaderServer(program.codes_due, set()))
        keys = WIRINGS[name].keys(eye.port, reader.port, 1000)
        keys |= {"host": "127.0.0.1", "port": plc.port, "slot": cpu.slot}
        yield SimpleNamespace(program=program, keys=keys)


def station(keys, **signals):
    return Settings(plc=keys | {"signals": keys["signals"] | signals}, timing=PATIENT)


@pytest.mark.parametrize(
    ("name", "cpu"),
    [("handshake", Cpu("S7-300", slot=2)), ("handshake-full", Cpu("")), ("photo-eye", Cpu(""))],
)
def test_a_tire_is_answered_and_the_neighboring_bits_are_left_alone(name, cpu):
    with serving(name, cpu) as line, closing(make_plc(station(line.keys))) as plc:
        line.program.areas[BLOCK][10] = neighbors = 0b11010010
        state = plc.poll()
        assert (state.trigger, state.simulated_sensor) == (None, name == "photo-eye")
        plc.send_heartbeat(True, 0)
        time.sleep(0.35 * state.simulated_sensor)  # A reader's backlog is not believed.
        plc.poll()
        tracked = line.program.beam(now_s(), 0, "\x020048213977")
        tire = eventually(lambda: plc.poll().trigger).tire
        assert (tire.barcode, tire.number) == ("0048213977", 1)
        plc.send_verdict(tire, PASS, simulated=True)
        assert plc.poll().acknowledged == (tire.boot, 1)
        eventually(lambda: plc.poll().passages)
        assert (tracked.verdict, line.program["ok"], line.program["done"]) == (PASS_CODE, 0, 0)
        plc.close()
        assert line.program.areas[BLOCK][10] == neighbors


def test_check_shows_each_signal_and_changes_none():
    with serving("handshake-full") as line:
        line.program.beam(now_s(), 0, "0048213977")
        line.program["ok"] = 1
        item = check_plc(station(line.keys))
        assert (line.program["ok"], line.program["ready"]) == (1, 0)
    shown = [row.split() for row in item.message.splitlines()]
    assert (item.ok, item.simulated, len(shown)) == (True, True, 1 + len(line.keys["signals"]))
    assert ["trigger", "DB7.DBX10.0", "1"] in shown
    assert ["barcode", "DB7.DBB12", "'0048213977'"] in shown


@pytest.mark.parametrize(
    ("signals", "words"),
    [
        ({"ok": "DB7.DBX40.0"}, "overlap, in a STRING[32]"),
        ({"ok": "DB8.DBX0.0"}, "no such ok (DB8.DBX0.0)"),
        ({"barcode": "DB7.DBB90"}, "no such barcode"),
    ],
)
def test_check_names_an_address_that_cannot_be_used(signals, words):
    with serving("handshake") as line:
        item = check_plc(station(line.keys, **signals))
    assert (item.code, words in item.message) == ("PLC-17", True)


@pytest.mark.parametrize("code", ["0048213977", "1948213977"])
def test_an_array_of_characters_is_read_whole_or_named_but_never_taken_for_a_string(code):
    with serving("handshake") as line:
        line.program.areas[BLOCK][12:22] = code.encode()
        assert "is no STRING" in check_plc(station(line.keys)).message
        assert f"'{code}'" in check_plc(station(line.keys, barcode="P#DB7.DBX12.0 BYTE 20")).message


def test_check_names_a_cpu_that_refuses_writes_and_a_sensor_that_fails():
    with serving("handshake", Cpu("", write_error=0x8304)) as line:
        assert check_plc(station(line.keys)).code == "PLC-14"
    with serving("photo-eye") as line:
        line.keys["photo_eye"]["input"] = 4
        assert "its module has no input 4" in check_plc(station(line.keys)).message


C_SERVER = """
import ctypes, sys, snap7
server, areas = snap7.server.Server(log=False), {}
for name, number in ("DB", 7), ("MK", 0), ("PE", 0), ("PA", 0):
    areas[name] = (ctypes.c_uint8 * 64)(*[0xAA] * 64)
    server.register_area(snap7.type.SrvArea[name], number, areas[name])
server.start_to("127.0.0.1", int(sys.argv[1]))
globals().update(areas)
for line in sys.stdin:
    exec(line)
    print(DB[10], MK[3], PA[4], MK[20] << 8 | MK[21], flush=True)
"""


@pytest.mark.peer
@pytest.mark.skipif("LINESVC_SNAP7_PEER" not in os.environ, reason="needs python-snap7 2.0.2")
def test_the_handshake_against_the_c_server():
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    signals = {"trigger": "E0.0", "barcode": "DB7.DBB12", "ready": "M3.0", "done": "A4.2"}
    signals |= {"ok": "DB7.DBX10.1", "verdict": "MW20"}
    keys = {"driver": "handshake", "host": "127.0.0.1", "port": port, "signals": signals}
    command = [os.environ["LINESVC_SNAP7_PEER"], "-c", C_SERVER, str(port)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as server, closing(make_plc(station(keys))) as plc:

        def program(line="pass"):
            print(line, file=server.stdin, flush=True)
            return [*map(int, server.stdout.readline().split())]

        program("DB[12:14] = 20, 0")
        assert not plc.poll().simulated
        plc.send_heartbeat(True, 0)
        assert program() == [0xA8, 0xAB, 0xAA, 0]  # The ok that was left standing is gone.
        for barcode, simulated, answer in ("7", False, [0xAA, 1]), ("8", True, [0xA8, 3]):
            program(f"DB[13:15] = 1, ord('{barcode}'); PE[0] |= 1")
            tire = plc.poll().trigger.tire
            plc.send_verdict(tire, PASS, simulated)
            plc.poll()
            assert (tire.barcode, program()) == (barcode, [answer[0], 0xAB, 0xAE, answer[1]])
            program("PE[0] &= ~1")
            plc.poll()
            assert program() == [0xA8, 0xAB, 0xAA, 0]
        with (
            closing(make_plc(station(keys, ok="DB9.DBX0.0"))) as wrong,
            pytest.raises(FaultError) as raised,
        ):
            wrong.poll()
        assert raised.value.fault == faults.PLC_BAD_SIGNAL

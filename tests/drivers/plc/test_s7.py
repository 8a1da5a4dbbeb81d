"""The S7 driver, against our simulated CPU and against the C snap7 library."""

import os
import socket
import subprocess
from contextlib import closing, contextmanager, nullcontext
from types import SimpleNamespace

import pytest

from drivers.plc import layout
from drivers.plc.s7 import S7Plc
from linesvc.config.plc import PlcConfig
from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from linesvc.domain.ports.plc import Passage, Writer
from linesvc.domain.values import Reason, Route, TireId
from sim.belt import GEOMETRY
from sim.faults import SimFault
from sim.listener import Listener
from sim.plc.cpus import CPUS, PG, Cpu
from sim.plc.memory import DB, Memory
from sim.plc.program import PC_BYTES, Exit, Program
from sim.plc.server import PlcServer
from tests.samples import PASS
from tests.waiting import eventually

TIRE = TireId(9, 1, "00é 1/2")


def connect(port, **changes):
    return closing(S7Plc(PlcConfig(**{"host": "127.0.0.1", "port": port, "db": DB} | changes)))


def outcome(plc):
    try:
        return plc.poll()
    except FaultError as error:
        return error.fault


@contextmanager
def serving(model):
    program, switches = Program(GEOMETRY, boot=9), set()
    program.beam(0, 0, TIRE.barcode)

    def scan():
        program.scan(0.25, 0, True)
        return nullcontext()

    with PlcServer(Memory(program.block, switches), scan, switches, cpu=model) as server:
        yield SimpleNamespace(program=program, faults=switches, port=server.port, server=server)


@pytest.fixture
def cpu():
    with serving(CPUS["s7-1200"]) as running:
        yield running


@pytest.mark.parametrize("name", [name for name, model in CPUS.items() if not model.write_error])
def test_a_tire_from_the_beam_to_its_route(name):
    with serving(CPUS[name]) as cpu, connect(cpu.port) as plc:
        state = plc.poll()
        plc.probe_writing()
        assert not any(cpu.program.block[PC_BYTES.start : PC_BYTES.stop])
        assert PG not in cpu.server.connection_types
        assert (state.trigger.tire, state.trigger.since_beam_s) == (TIRE, 0.25)
        assert state.simulated
        assert state.trigger.belt_ran
        plc.send_heartbeat(True, 0)
        plc.send_verdict(TIRE, PASS, simulated=True)
        assert plc.poll().acknowledged == (9, 1)
        assert cpu.program.station_ready
        assert cpu.program.gate(GEOMETRY.gate_mm) is Exit.RELEASED
        eventually(lambda: Passage(TIRE, Route.RELEASED) in plc.poll().passages)


def test_the_ring_brings_the_last_32_tires_whole_through_torn_reads(cpu):
    for number in range(2, 41):
        cpu.program.beam(0, 0, f"tire {number}")
    cpu.faults.add(SimFault.PLC_TORN_READ)
    with connect(cpu.port) as plc:
        states = [plc.poll() for _ in range(40)]
    assert {state.trigger.tire for state in states} == {TireId(9, 40, "tire 40")}
    seen = {passage.tire for state in states for passage in state.passages}
    assert seen == {TireId(9, number, f"tire {number}") for number in range(9, 41)}


@pytest.mark.parametrize(
    ("switch", "fault"),
    [
        (SimFault.PLC_LINK_DOWN, faults.PLC_LINK_DOWN),
        (SimFault.PLC_BLACK_HOLE, faults.PLC_LINK_DOWN),
        (SimFault.PLC_PUT_GET_OFF, faults.PLC_PUT_GET_OFF),
        (SimFault.PLC_OPTIMIZED_BLOCK, faults.PLC_BLOCK_UNUSABLE),
        (SimFault.PLC_SHORT_BLOCK, faults.PLC_BLOCK_SHORT),
        (SimFault.PLC_WRONG_LAYOUT, faults.PLC_WRONG_LAYOUT),
    ],
)
def test_each_fault_is_named_blocks_writes_and_is_recovered_from(cpu, switch, fault):
    with connect(cpu.port) as plc:
        plc.poll()
        cpu.faults.add(switch)
        eventually(lambda: outcome(plc) == fault)
        with pytest.raises(FaultError):
            plc.send_verdict(TIRE, PASS, False)
        assert not any(cpu.program.block[PC_BYTES.start : PC_BYTES.stop])
        cpu.faults.clear()
        eventually(lambda: outcome(plc) not in faults.CATALOGUE)


@pytest.mark.parametrize(
    ("changes", "fault"),
    [({"slot": 2}, faults.PLC_WRONG_SLOT), ({"db": 7}, faults.PLC_BLOCK_UNUSABLE)],
)
def test_a_wrong_address_is_named(cpu, changes, fault):
    with connect(cpu.port, **changes) as plc:
        assert outcome(plc) == fault


def test_the_programmers_connection_is_taken_only_if_no_other_is_free():
    with serving(Cpu("", connection_types=(PG,))) as cpu, connect(cpu.port) as plc:
        assert plc.poll().trigger.tire == TIRE
    with serving(Cpu("", connection_types=())) as cpu, connect(cpu.port) as plc:
        assert "connection free" in outcome(plc).remedy


@pytest.mark.parametrize("code", [0x8304, 0x8104, 0xD241])
def test_a_cpu_that_refuses_only_writes_is_named_and_still_read(code):
    with serving(Cpu("", write_error=code)) as cpu, connect(cpu.port) as plc:
        plc.poll()
        for write in (plc.probe_writing, lambda: plc.send_heartbeat(True, 0)):
            with pytest.raises(FaultError, match=f"refuses writing: S7 error 16#{code:X}"):
                write()
        assert plc.poll().passages
        assert len(cpu.server.connection_types) == 1


def test_a_server_that_speaks_no_s7_is_named():
    def serve(connection):
        connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        while connection.recv(99):
            pass

    with Listener(0, serve, lambda: False) as server, connect(server.port) as plc:
        assert outcome(plc) == faults.PLC_BAD_REPLY


def test_a_second_station_cannot_write(cpu):
    with connect(cpu.port) as first, connect(cpu.port) as second:
        first.poll()
        for writer in (Writer.UNKNOWN, Writer.ANOTHER):
            first.send_heartbeat(True, 0)
            assert second.poll().writer is writer
            with pytest.raises(FaultError, match="Another station"):
                second.send_verdict(TIRE, PASS, False)
        assert first.poll().writer is Writer.THIS_STATION


def test_a_write_that_timed_out_may_still_land(cpu):
    with connect(cpu.port, timeout_ms=300) as plc:
        plc.poll()
        plc.send_heartbeat(True, 0)
        cpu.faults.add(SimFault.PLC_LATE_WRITE)
        with pytest.raises(FaultError, match="no reply in time"):
            plc.send_verdict(TIRE, PASS, False)
        eventually(lambda: plc.poll().acknowledged == (9, 1))


def test_every_reason_has_a_code_of_its_own():
    assert len({layout.REASON_CODES[reason] for reason in Reason}) == len(Reason)


C_SERVER = """
import ctypes, sys, snap7
block = (ctypes.c_uint8 * 1760).from_buffer_copy(bytes.fromhex(input()))
server = snap7.server.Server(log=False)
server.register_area(snap7.type.SrvArea.DB, 100, block)
server.start_to("127.0.0.1", int(sys.argv[1]))
print("ready", flush=True)
input()
print(bytes(block).hex(), flush=True)
"""
C_CLIENT = """
import sys, snap7
client = snap7.client.Client()
client.connect("127.0.0.1", 0, 1, int(sys.argv[1]))
client.db_write(100, 78, bytearray(b"hi"))
print(client.db_read(100, 0, 1760).hex())
"""


@pytest.fixture
def c_python():
    if "LINESVC_SNAP7_PEER" not in os.environ:
        pytest.skip("LINESVC_SNAP7_PEER does not name a Python with python-snap7 2.0.2")
    return os.environ["LINESVC_SNAP7_PEER"]


@pytest.mark.peer
def test_the_driver_against_the_c_server(cpu, c_python):
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    cpu.program.scan(0, 0, True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([c_python, "-c", C_SERVER, str(port)], **pipes) as server:
        print(cpu.program.block.hex(), file=server.stdin, flush=True)
        assert server.stdout.readline() == "ready\n"
        with connect(port, db=7) as plc:
            assert outcome(plc) == faults.PLC_BLOCK_UNUSABLE
        with connect(port) as plc:
            assert plc.poll().trigger.tire == TIRE
            assert plc.poll().passages == (Passage(TIRE, None),)
            plc.probe_writing()
            plc.send_heartbeat(True, 0)
            plc.send_verdict(TIRE, PASS, False)
        cpu.program.block[:] = bytes.fromhex(server.communicate("\n")[0])
    cpu.program.scan(0, 0, True)
    assert cpu.program.gate(GEOMETRY.gate_mm) is Exit.RELEASED


@pytest.mark.peer
def test_the_c_client_against_our_server(cpu, c_python):
    block = bytes.fromhex(
        subprocess.check_output([c_python, "-c", C_CLIENT, str(cpu.port)], text=True)
    )
    assert block[78:80] == b"hi"
    assert block[4:] == cpu.program.block[4:]

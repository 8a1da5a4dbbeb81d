"""Just enough of S7 over ISO-on-TCP to read and write bytes, and to write bits."""

import contextlib
import random
import socket
import struct
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from threading import Timer

from sim.faults import SimFault, Switches
from sim.listener import Listener
from sim.plc.cpus import CPUS, Cpu
from sim.plc.memory import NO_SUCH_OBJECT, OUT_OF_RANGE, PUT_GET_REFUSED, Areas, RefusedError

RACK = 0
LATE_WRITE_S = 0.8

_CONNECT, _CONFIRM, _DATA = 0xE0, 0xD0, 0xF0
_CALLED_TSAP = 0xC2
_SETUP, _READ, _WRITE = 0xF0, 0x04, 0x05
_DB_AREA = 0x84
_AREAS = {0x81: "I", 0x82: "Q", 0x83: "M"}
_BIT = 0x01
_SUCCESS = 0xFF

_Write = tuple[int | str, int, bytes, int | None]


class PlcServer(Listener):
    """`between_scans` brings the program up to date, and holds it still for one request.

    `connection_types` lists what each client so far connected as.
    """

    def __init__(
        self,
        memory: Areas,
        between_scans: Callable[[], AbstractContextManager[object]],
        faults: Switches,
        port: int = 0,
        cpu: Cpu = CPUS["s7-1200"],
    ) -> None:
        super().__init__(port, self._session, lambda: SimFault.PLC_LINK_DOWN in faults)
        self.connection_types: list[int] = []
        self._cpu = cpu
        self._memory = memory
        self._between_scans = between_scans
        self._faults = faults

    def _session(self, connection: socket.socket) -> None:
        with connection.makefile("rb") as stream, contextlib.suppress(struct.error, IndexError):
            while header := stream.read(4):
                packet = stream.read(max(int.from_bytes(header[2:]) - 4, 0))
                if SimFault.PLC_BLACK_HOLE in self._faults:
                    continue
                if packet[1] == _CONNECT and self._admits(packet):
                    pieces = [bytes([packet[0], _CONFIRM]) + packet[4:6] + b"\0\1" + packet[6:]]
                elif packet[1] == _DATA:
                    self._dawdle()
                    if not (answer := self._answer(packet[3:])):
                        continue
                    self._dawdle()
                    pieces = self._pieces(answer)
                else:
                    return
                for piece in pieces:
                    connection.sendall(struct.pack(">BxH", 3, len(piece) + 4) + piece)

    def _admits(self, request: bytes) -> bool:
        at = 7
        while request[at] != _CALLED_TSAP:
            at += 2 + request[at + 1]
        kind, place = request[at + 2 : at + 4]
        if admitted := kind in self._cpu.connection_types and divmod(place, 32) == (
            RACK,
            self._cpu.slot,
        ):
            self.connection_types.append(kind)
        return admitted

    def _pieces(self, answer: bytes) -> list[bytes]:
        parts = [answer]
        if size := self._cpu.fragment_size:
            parts = [b"", *(answer[at : at + size] for at in range(0, len(answer), size))]
        ends = [0] * (len(parts) - 1) + [0x80]
        return [bytes([2, _DATA, end]) + part for end, part in zip(ends, parts, strict=True)]

    def _dawdle(self) -> None:
        if self._cpu.reply_s:
            time.sleep(self._cpu.reply_s / 2)
        if SimFault.PLC_LATE_REPLIES in self._faults:
            time.sleep(random.uniform(0, 0.3))

    def _answer(self, job: bytes) -> bytes | None:
        reference, parameters_size = struct.unpack_from(">HH", job, 4)
        parameters, data = job[10 : 10 + parameters_size], job[10 + parameters_size :]
        function = parameters[0]

        def reply(parameters: bytes = b"", data: bytes = b"", error: int = 0) -> bytes:
            sizes = (len(parameters), len(data))
            return struct.pack(">BBxxHHHH", 0x32, 3, reference, *sizes, error) + parameters + data

        if function == _SETUP:
            return reply(struct.pack(">BxHHH", _SETUP, 1, 1, self._cpu.pdu_size))
        if function not in (_READ, _WRITE) or parameters[1] != 1:
            return reply(error=PUT_GET_REFUSED)
        if function == _WRITE and self._cpu.write_error:
            return reply(error=self._cpu.write_error)
        kind, size, db, address = struct.unpack_from(">BHHI", parameters, 5)
        block = db if address >> 24 == _DB_AREA else _AREAS.get(address >> 24)
        start, bit = divmod(address & 0xFFFFFF, 8)
        try:
            if block is None:
                raise RefusedError(NO_SUCH_OBJECT)
            if size + 18 > self._cpu.pdu_size:
                raise RefusedError(OUT_OF_RANGE)
            if function == _READ:
                with self._between_scans():
                    content = self._memory.read(block, start, size)
                return reply(parameters[:2], struct.pack(">BBH", _SUCCESS, 4, size * 8) + content)
            write = (block, start, data[4 : 4 + size], bit if kind == _BIT else None)
            if SimFault.PLC_LATE_WRITE in self._faults and self._memory.is_answer(*write):
                Timer(LATE_WRITE_S, self._write_late, (write,)).start()
                return None
            self._write(write)
            return reply(parameters[:2], bytes([_SUCCESS]))
        except RefusedError as refusal:
            if refusal.code == PUT_GET_REFUSED:
                return reply(error=refusal.code)
            return reply(parameters[:2], bytes([refusal.code]) + bytes(3 * (function == _READ)))

    def _write(self, write: _Write) -> None:
        with self._between_scans():
            self._memory.write(*write)

    def _write_late(self, write: _Write) -> None:
        with contextlib.suppress(RefusedError):
            self._write(write)

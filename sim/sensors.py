"""A photo-eye on a Modbus I/O module, and a barcode reader that is a TCP server."""

import socket
import struct
from collections.abc import Callable

from sim.faults import SimFault, Switches
from sim.listener import Listener

EYE_INPUT = 3

_READ_INPUTS, _IDENTIFY = 2, 43
_NO_FUNCTION, _NO_ADDRESS = 1, 2
_IDENTITY = b"Simulated photo-eye"
_LOOK_EVERY_S = 0.005


class PhotoEyeServer(Listener):
    def __init__(self, covered: Callable[[], bool], faults: Switches, port: int = 0) -> None:
        super().__init__(port, self._session, lambda: SimFault.PHOTO_EYE_DOWN in faults)
        self._covered = covered

    def _session(self, connection: socket.socket) -> None:
        while len(frame := connection.recv(260)) > 7:
            reply = self._answer(frame[7], frame[8:])
            connection.sendall(frame[:4] + struct.pack(">HB", len(reply) + 1, frame[6]) + reply)

    def _answer(self, function: int, data: bytes) -> bytes:
        if function == _IDENTIFY:
            return bytes([function, 14, 1, 1, 0, 0, 1, 0, len(_IDENTITY)]) + _IDENTITY
        if function != _READ_INPUTS:
            return bytes([function | 0x80, _NO_FUNCTION])
        if data != struct.pack(">HH", EYE_INPUT, 1):
            return bytes([function | 0x80, _NO_ADDRESS])
        return bytes([function, 1, self._covered()])


class ReaderServer(Listener):
    """`codes_due` gives what there is to send, once."""

    def __init__(self, codes_due: Callable[[], bytes], faults: Switches, port: int = 0) -> None:
        super().__init__(port, self._session, lambda: SimFault.READER_DOWN in faults)
        self._codes_due = codes_due

    def _session(self, connection: socket.socket) -> None:
        connection.sendall(b"linesvc-simulated\r\n")
        connection.settimeout(_LOOK_EVERY_S)
        while _is_open(connection):
            connection.sendall(self._codes_due())


def _is_open(connection: socket.socket) -> bool:
    try:
        return bool(connection.recv(64))
    except TimeoutError:
        return True

"""The simulated camera without GenTL in between, for machines with no C compiler."""

import json
import os
import select
import socket
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from drivers.camera.device import Shot, Value, no_such_camera, unpack
from linesvc.domain.faults import CAMERA_LINK_DOWN, CAMERA_SETUP, FaultError

_HEADER = struct.Struct("<cQ16sIII")  # Fate, ticks, pixel format, width, height, padding.
_TIMEOUT_S = 2


class DirectDevice:
    """Speaks the protocol that `sim.camera.wire` describes."""

    def __init__(self, port: int, serial: str | None) -> None:
        self._serial = serial
        self._port = port
        self._about: dict[str, Any] = {}
        self._control: socket.socket | None = None
        self._stream: socket.socket | None = None

    def connect(self) -> None:
        self.disconnect()
        self._control = self._dial()
        self._about = self._ask(self._control, "control")
        if self._serial not in (None, self._about["serial"]):
            raise no_such_camera(self._serial, [self.identity()])

    def identity(self) -> str:
        return "{serial} ({vendor} {model})".format_map(self._about)

    def has(self, feature: str) -> bool:
        return feature in self._about["features"]

    def get(self, feature: str) -> Value:
        value: Value = self._ask(self._control, "get", feature)
        return value

    def set(self, feature: str, value: Value) -> None:
        self._ask(self._control, "set", feature, value)

    def maximum(self, feature: str) -> int:
        return int(self.get(f"{feature}Max"))

    def execute(self, feature: str) -> None:
        self.set(feature, 1)

    def start(self) -> None:
        if self._stream:
            self._stream.close()
        self._stream = self._dial()
        self._ask(self._stream, "stream")

    def fetch(self) -> Shot | None:
        assert self._stream is not None
        with self._translated():
            if not select.select([self._stream], [], [], 0)[0]:
                return None
            fate, ticks, name, width, height, padding = _HEADER.unpack(
                _receive(self._stream, _HEADER.size)
            )
            if fate == b"C":  # These two act out what a native camera library can do to us.
                os._exit(139)
            if fate == b"H":
                threading.Event().wait()
            if fate == b"I":
                return Shot(None, None)
            data = _receive(self._stream, (width + padding) * height)
        frame = unpack(data, name.rstrip(b"\0").decode(), width, height, padding)
        return Shot(frame, ticks or None)

    def disconnect(self) -> None:
        for link in filter(None, (self._stream, self._control)):
            link.close()
        self._stream = self._control = None

    def _dial(self) -> socket.socket:
        with self._translated():
            return socket.create_connection(("127.0.0.1", self._port), _TIMEOUT_S)

    def _ask(self, link: socket.socket | None, *request: Value) -> Any:
        assert link is not None
        with self._translated():
            link.sendall(json.dumps(request).encode() + b"\n")
            size = int.from_bytes(_receive(link, 2))
            refusal, answer = json.loads(bytes(_receive(link, size)))
        if refusal:
            raise FaultError(CAMERA_SETUP, refusal)
        return answer

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError):
            detail = f"no simulated camera answers on port {self._port}"
            raise FaultError(CAMERA_LINK_DOWN, detail) from None


def _receive(link: socket.socket, size: int) -> memoryview:
    data = rest = memoryview(bytearray(size))
    while rest:
        if not (count := link.recv_into(rest)):
            raise ConnectionError("the link closed")
        rest = rest[count:]
    return data

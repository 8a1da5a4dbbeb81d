"""The simulated camera's own protocol, and a client for it.

A request is a JSON list on one line. A reply is two bytes of length, then the JSON list
`[refusal, answer]`. The first request says what the connection is for: "identify"; "control",
which one client at a time may hold, followed by "get" and "set"; or "stream", after which the
camera sends a `HEADER` for each frame, and the rows of each whole one.
"""

import json
import os
import select
import socket
import struct
import threading
from enum import Enum
from typing import Any, NamedTuple

from sim.camera.features import Feature, Value

HEADER = struct.Struct("<cQ16sIIII")


class Fate(bytes, Enum):
    WHOLE = b"W"
    INCOMPLETE = b"I"
    HANG = b"H"
    CRASH = b"C"


class Header(NamedTuple):
    fate: bytes
    ticks: int
    pixel_format: bytes
    width: int
    height: int
    padding: int
    size: int
    """The bytes that follow: none for an incomplete frame."""

    @property
    def format_name(self) -> str:
        return self.pixel_format.rstrip(b"\0").decode()


class RefusedError(Exception):
    """The camera understood, and said no."""


def encode_reply(answer: object, refusal: str | None = None) -> bytes:
    body = json.dumps([refusal, answer]).encode()
    return len(body).to_bytes(2) + body


class Connection:
    """Raises `OSError` when the camera is gone."""

    def __init__(self, port: int, purpose: str) -> None:
        self._socket = socket.create_connection(("127.0.0.1", port), timeout=2)
        try:
            self.about: dict[str, Any] = self.ask(purpose)
        except (OSError, RefusedError):
            self.close()
            raise
        self.features = {name: Feature(**each) for name, each in self.about["features"].items()}

    def ask(self, *request: Value) -> Any:
        self._socket.sendall(f"{json.dumps(request)}\n".encode())
        refusal, answer = json.loads(self._read(int.from_bytes(self._read(2))))
        if refusal:
            raise RefusedError(refusal)
        return answer

    def next_header(self, wait_s: float) -> Header | None:
        """Acts out what a native camera library can do to its process, if that is its fate."""
        if not select.select([self._socket], [], [], wait_s)[0]:
            return None
        header = Header(*HEADER.unpack(self._read(HEADER.size)))
        if header.fate == Fate.CRASH:
            os._exit(139)
        if header.fate == Fate.HANG:
            threading.Event().wait()
        return header

    def read_into(self, target: memoryview) -> None:
        filled = 0
        while filled < len(target):
            count = self._socket.recv_into(target[filled:])
            if count == 0:
                raise ConnectionError("the camera closed the link")
            filled += count

    def close(self) -> None:
        self._socket.close()

    def _read(self, size: int) -> bytearray:
        data = bytearray(size)
        self.read_into(memoryview(data))
        return data

"""The simulated camera without GenTL in between, for machines with no C compiler."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from drivers.camera.device import Offer, Shot, Value, no_such_camera
from drivers.camera.pixel_formats import unpack
from linesvc.domain.faults import CAMERA_LINK_DOWN, CAMERA_SETUP, FaultError
from sim.camera.features import MODEL, SERIAL, VENDOR
from sim.camera.wire import Connection, RefusedError


class DirectDevice:
    def __init__(self, port: int, serial: str | None) -> None:
        self._serial = serial
        self._port = port
        self._control: Connection | None = None
        self._stream: Connection | None = None

    def connect(self) -> None:
        self.disconnect()
        with self._translated():
            self._control = Connection(self._port, "control")
        if self._serial not in (None, SERIAL):
            raise no_such_camera(self._serial, [self.identity()])

    def identity(self) -> str:
        return f"{SERIAL} ({VENDOR} {MODEL})"

    def offer(self, feature: str) -> Offer | None:
        assert self._control
        if found := self._control.features.get(feature):
            step = found.step if found.kind == "Integer" else 0
            return Offer(tuple(found.choices), found.low, found.high, step)
        return None

    def get(self, feature: str) -> Value:
        assert self._control
        if (found := self._control.features.get(feature)) and found.kind == "Command":
            raise FaultError(CAMERA_SETUP, f"{feature} has no value")
        value: Value = self._ask("get", feature)
        return value

    def set(self, feature: str, value: Value) -> None:
        self._ask("set", feature, value)

    def execute(self, feature: str) -> None:
        self.set(feature, 1)

    def stream_features(self) -> list[str]:
        assert self._control
        return [name for name, each in self._control.features.items() if each.of_stream]

    def start(self) -> list[str]:
        with self._translated():
            self._stream = Connection(self._port, "stream")
        return []

    def stop(self) -> None:
        if self._stream:
            self._stream.close()
        self._stream = None

    def fetch(self) -> Shot | None:
        with self._translated():
            if not (self._stream and (header := self._stream.next_header(0))):
                return None
            data = memoryview(bytearray(header.size))
            self._stream.read_into(data)
        if not data:
            return Shot(None, None)
        frame = unpack(data, header.format_name, header.width, header.height, header.padding)
        return Shot(frame, header.ticks or None)

    def disconnect(self) -> None:
        self.stop()
        if self._control:
            self._control.close()
        self._control = None

    def _ask(self, *request: Value) -> Any:
        assert self._control
        with self._translated():
            return self._control.ask(*request)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except RefusedError as refusal:
            raise FaultError(CAMERA_SETUP, str(refusal)) from None
        except (OSError, ValueError):
            detail = f"no simulated camera answers on port {self._port}"
            raise FaultError(CAMERA_LINK_DOWN, detail) from None

"""The simulated camera on 127.0.0.1, with its timing and its faults."""

import json
import queue
import socket
import socketserver
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from typing import Self

from linesvc.domain.clock import now_s
from linesvc.domain.frame import Pixels
from sim.camera.features import CameraModel, Value
from sim.camera.models import CAMERAS
from sim.camera.sensor import Sensor
from sim.camera.shot_counter import ShotCounter
from sim.camera.wire import HEADER, Fate, RefusedError, encode_reply
from sim.faults import SimFault, Switches

TRANSFER_S = 0.040
"""From exposure to delivery: 5 MB over 1 GbE."""

_TICK_S = 0.05
_STRAY_EVERY_S = 0.35
_LATE_FRAME_S = 0.35
_FRAME_MEMORY = 8
_FATES = {
    SimFault.CAMERA_CRASH: Fate.CRASH,
    SimFault.CAMERA_HANG: Fate.HANG,
    SimFault.CAMERA_INCOMPLETE_FRAME: Fate.INCOMPLETE,
}

_Exposures = queue.SimpleQueue[float | None]


class CameraServer(socketserver.ThreadingTCPServer):
    """`expose(at_s)` gives the scene at that time on `linesvc.domain.clock`, as an RGGB mosaic."""

    allow_reuse_address = sys.platform != "win32"  # There it would share a busy port.
    daemon_threads = True

    def __init__(
        self,
        expose: Callable[[float], Pixels],
        faults: Switches,
        port: int = 0,
        *,
        size_px: tuple[int, int] = (2448, 2048),
        model: CameraModel = CAMERAS["standard"],
    ) -> None:
        super().__init__(("127.0.0.1", port), socketserver.BaseRequestHandler)
        self.port = self.server_address[1]
        self.sensor = Sensor(model, size_px)
        self._about = {
            "features": {name: asdict(each) for name, each in self.sensor.features.items()},
            "transport": model.transport,
            "unanswered": model.unanswered,
            "error_code": model.error_code,
        }
        self._expose = expose
        self._faults = faults
        self._links: set[socket.socket] = set()
        self._control = threading.Lock()
        self._exposures: _Exposures | None = None
        self._last_mosaic: Pixels | None = None
        self._next_stray_s = 0.0
        self._triggered, self._sent = ShotCounter(), ShotCounter()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[_TICK_S], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self._cut_links()
        self.server_close()

    def pulse_line0(self, now_s: float) -> None:
        """The beam broke at `now_s`. Returns at once."""
        self._trigger(now_s, wired=True)

    def service_actions(self) -> None:
        if SimFault.CAMERA_UNPLUGGED in self._faults:
            self._cut_links()
            self.sensor.power_on()
        elif SimFault.CAMERA_STRAY_TRIGGER in self._faults and now_s() >= self._next_stray_s:
            self._next_stray_s = now_s() + _STRAY_EVERY_S
            self._expose_when(now_s())

    def finish_request(self, request: object, client_address: object) -> None:
        assert isinstance(request, socket.socket)
        request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._links.add(request)
        try:
            with suppress(OSError, ValueError), request.makefile("rb") as lines:
                self._serve(request, lambda: json.loads(lines.readline(4096)))
        finally:
            self._links.discard(request)

    def _serve(self, link: socket.socket, next_request: Callable[[], list[Value]]) -> None:
        purpose = next_request()
        if SimFault.CAMERA_UNPLUGGED in self._faults:
            return
        hello = encode_reply(self._about)
        if purpose == ["stream"]:
            self._end_stream()
            self._exposures = exposures = _Exposures()
            time.sleep(self.sensor.model.stream_start_s)
            link.sendall(encode_reply({"features": {}}))
            self._stream(link, exposures)
        elif purpose != ["control"]:
            link.sendall(hello)
        elif not self._control.acquire(timeout=0.5):
            link.sendall(encode_reply(None, "another program is using it"))
        else:
            try:
                link.sendall(hello)
                while True:
                    link.sendall(self._answer(*next_request()))
            finally:
                self._end_stream()
                self._control.release()

    def _answer(self, verb: Value, name: Value, value: Value = 0) -> bytes:
        if SimFault.CAMERA_UNPLUGGED in self._faults:
            self.sensor.power_on()
            raise ConnectionError
        if access_s := self.sensor.model.access_s:
            time.sleep(access_s)
        try:
            if verb == "get":
                return encode_reply(self.sensor.get(str(name)))
            self.sensor.set(str(name), value, streaming=self._exposures is not None)
        except RefusedError as refusal:
            return encode_reply(None, str(refusal))
        if name == "TriggerSoftware":
            self._trigger(now_s(), wired=False)
        elif name == "AcquisitionStop":
            self._end_stream()
        return encode_reply(None)

    def _trigger(self, at_s: float, wired: bool) -> None:
        gap_s = self.sensor.frame_gap_s or TRANSFER_S
        for frame in range(self.sensor.frames_for(wired)):
            due_s = at_s + self.sensor.delay_s + frame * gap_s
            second = self._triggered.count(due_s) == 1
            self._expose_when(
                due_s + _LATE_FRAME_S * (second and SimFault.BURST_FRAME_LATE in self._faults)
            )
            if second and SimFault.BURST_FRAME_DOUBLED in self._faults:
                self._expose_when(due_s)

    def _expose_when(self, at_s: float) -> None:
        exposures = self._exposures
        if exposures is None or exposures.qsize() >= _FRAME_MEMORY:
            return
        if (wait_s := at_s - now_s()) <= 0:
            exposures.put(at_s)
        else:
            timer = threading.Timer(wait_s, exposures.put, [at_s])
            timer.daemon = True
            timer.start()

    def _stream(self, link: socket.socket, exposures: _Exposures) -> None:
        wire_free_s = 0.0
        while (at_s := exposures.get()) is not None:
            if self._last_mosaic is None or SimFault.CAMERA_SAME_PICTURE not in self._faults:
                self._last_mosaic = self._expose(at_s)
            lost = self._sent.count(at_s) == 1 and SimFault.BURST_FRAME_LOST in self._faults
            if lost or SimFault.CAMERA_LOST_FRAME in self._faults:
                continue
            fate = next((_FATES[fault] for fault in _FATES if fault in self._faults), Fate.WHOLE)
            rows = self.sensor.read_out(self._last_mosaic)
            padding = self.sensor.model.row_padding
            header = HEADER.pack(
                fate.value,
                self.sensor.ticks(at_s),
                str(self.sensor.values["PixelFormat"]).encode(),
                (rows.shape[1] - padding) // self.sensor.depth,
                rows.shape[0],
                padding,
                rows.size if fate is Fate.WHOLE else 0,
            )
            wire_free_s = max(wire_free_s, at_s) + TRANSFER_S
            time.sleep(max(0.0, wire_free_s - now_s()))
            link.sendall(header)
            if fate is Fate.WHOLE:
                link.sendall(rows.data)

    def _end_stream(self) -> None:
        exposures, self._exposures = self._exposures, None
        if exposures is not None:
            exposures.put(None)

    def _cut_links(self) -> None:
        for link in self._links.copy():
            with suppress(OSError):
                link.shutdown(socket.SHUT_RDWR)

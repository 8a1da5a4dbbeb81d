"""Takes each tire's picture at the right moment, and keeps the camera and strobe connected."""

import zlib
from collections import deque
from dataclasses import dataclass

from linesvc.domain import clock, faults
from linesvc.domain.burst import light_name
from linesvc.domain.faults import FaultError
from linesvc.domain.frame import Frame
from linesvc.domain.ports.imaging import Camera, Strobe
from linesvc.domain.values import TireId
from linesvc.station.messages import Health, Shoot, Simulated
from linesvc.station.worker.signals import Send

_CHECK_EVERY_S = 0.5
_REOPEN_AFTER_S = 1.0
_REMEMBERED_SHOTS = 64
_PER_FRAME_FAULTS = (
    faults.CAMERA_NO_FRAME,
    faults.CAMERA_INCOMPLETE_FRAME,
    faults.CAMERA_EXTRA_FRAME,
    faults.OUTSIDE_WINDOW,
)


@dataclass(frozen=True)
class Picture:
    """`exposed_s` has the time of each shot."""

    tire: TireId
    frame: Frame
    exposed_s: tuple[float, ...]


class _Link:
    """One device, and whether it is open."""

    def __init__(self, part: str, device: Camera | Strobe, send: Send) -> None:
        self.error: FaultError | None = None
        self._part = part
        self._device = device
        self._send = send
        self._open = False
        self.worked = False  # Whether it has, since it was opened.
        self._due_s = float("-inf")

    def tend(self) -> None:
        if clock.now_s() < self._due_s:
            return
        try:
            if self._open:
                self._device.check()
                self.worked = True
            else:
                self._device.open()
                self._open, self.error = True, None
                if self._device.simulated:
                    self._send(Simulated())
                self._send(Health(self._part))
            self._due_s = clock.now_s() + _CHECK_EVERY_S
        except FaultError as error:
            self.doubt(error)

    def doubt(self, error: FaultError) -> None:
        """Opening takes seconds, so one bad reply is forgiven if the device then checks out."""
        try:
            self._device.check()
        except FaultError:
            self.fail(error)

    def reset(self) -> None:
        self._device.close()
        self._open, self.worked, self._due_s = False, False, float("-inf")

    def fail(self, error: FaultError) -> None:
        self._device.close()
        # The first try comes at once, so that a passing fault is over before the next tire.
        self._due_s = clock.now_s() + (0 if self.worked else _REOPEN_AFTER_S)
        self._open, self.worked, self.error = False, False, error
        self._send(Health(self._part, (error,)))


class Acquisition:
    """One thread owns it. Call `use_devices` first, and `tend` whenever no tire is waiting."""

    def __init__(self, camera: Camera, strobe: Strobe, send: Send) -> None:
        self._camera = camera
        self._strobe = strobe
        self._camera_link = _Link("camera", camera, send)
        self._strobe_link = _Link("strobe", strobe, send)
        self._fingerprints: deque[int] = deque(maxlen=_REMEMBERED_SHOTS)
        self._stumbled = self._allowed = False

    def use_devices(self, allowed: bool) -> None:
        """If not, another station has them: let go, and write nothing more."""
        self._allowed = allowed
        if not allowed:
            self._strobe.let_go()
            self._strobe_link.reset()
            self._camera_link.reset()
        self.tend()

    def tend(self) -> None:
        if self._allowed:
            self._strobe_link.tend()  # First, since opening it switches the light off.
            self._camera_link.tend()

    def shoot(self, order: Shoot) -> Picture:
        if error := self._camera_link.error or self._strobe_link.error:
            raise FaultError(error.fault, error.detail)
        window = order.window
        if window.not_before_s > window.not_after_s:
            raise FaultError(faults.OUTSIDE_WINDOW, "the PLC answered too slowly")
        try:
            frame, exposed_s = self._camera.capture(
                window.not_before_s, window.not_after_s, self._flash
            )
        except FaultError as error:
            if error.fault not in _PER_FRAME_FAULTS and not self._strobe_link.error:
                (self._camera_link.fail if self._stumbled else self._camera_link.doubt)(error)
                self._stumbled = True
            raise
        self._stumbled = False
        self._camera_link.worked = self._strobe_link.worked = True
        for light, shot in enumerate(frame.shots):
            self._refuse_repeat(shot, light_name(light) if frame.later else "")
        return Picture(order.tire, frame, exposed_s)

    def close(self) -> None:
        self._strobe.close()
        self._camera.close()

    def _flash(self, light: int) -> None:
        try:
            self._strobe.fire(light)
        except FaultError as error:
            self._strobe_link.fail(error)
            raise

    def _refuse_repeat(self, shot: Frame, light: str) -> None:
        """Sensor noise makes every exposure unique, so an identical one is an old buffer."""
        rows = shot.pixels[::16]
        fingerprint = zlib.crc32(rows.tobytes())
        # All black or all white has no noise: that is the light's fault, not the camera's.
        if fingerprint in self._fingerprints and rows.min() != rows.max():
            raise FaultError(faults.CAMERA_REPEATED_FRAME, light)
        self._fingerprints.append(fingerprint)

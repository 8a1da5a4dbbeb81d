"""The GenICam camera: one frame for each tire, and never another tire's.

Every frame is given the span of time in which it must have been exposed, and is returned only
if that whole span lies in the tire's window. The span comes from the camera's timestamp. For
a camera without one the stream is begun afresh, and the span runs from then until arrival.
"""

import re
import time
from collections import deque
from dataclasses import replace

from drivers.camera.device import Device, Shot, Value
from drivers.camera.settings import apply_settings
from drivers.camera.timestamps import CameraClock, Reading, find_clock
from linesvc.config.camera import CameraConfig
from linesvc.domain.clock import now_s
from linesvc.domain.faults import (
    CAMERA_INCOMPLETE_FRAME,
    CAMERA_LINK_DOWN,
    CAMERA_NO_FRAME,
    CAMERA_SETUP,
    OUTSIDE_WINDOW,
    FaultError,
)
from linesvc.domain.frame import Frame

# Ours, and the names that camera makers give their own stand-ins.
_SIMULATORS = re.compile("simu|emulat|fake|viky", re.IGNORECASE)
_POLL_S = 0.001
_MAX_HELD = 4
_MAX_BACKLOG = 32


class GenicamCamera:
    def __init__(self, device: Device, config: CameraConfig, delay_ms: float) -> None:
        self._device = device
        self._config = config
        self._delay_ms = delay_ms
        self._wired = config.trigger == "line0"
        self._simulated = False
        self._settings: dict[str, Value] = {}
        self._clock: CameraClock | None = None
        self._frames_are_stamped = True
        self._held: deque[Shot] = deque(maxlen=_MAX_HELD)

    @property
    def simulated(self) -> bool:
        return self._simulated

    def open(self) -> None:
        self.close()
        try:
            self._device.connect()
            self._simulated = bool(_SIMULATORS.search(self._device.identity()))
            self._settings = apply_settings(self._device, self._config, self._delay_ms)
            self._clock = find_clock(self._device) if self._frames_are_stamped else None
            if self._wired and self._clock is None:
                raise FaultError(
                    CAMERA_SETUP,
                    "it gives no timestamps, so a Line0 picture cannot be tied to its tire; "
                    'set camera.trigger = "software"',
                )
            self._device.start()
        except FaultError:
            self.close()
            raise

    def check(self) -> None:
        self._require_open()
        for feature, value in self._settings.items():
            if (found := self._device.get(feature)) != value:
                raise FaultError(CAMERA_SETUP, f"{feature} has changed from {value} to {found}")
        self._collect()

    def capture(self, not_before_s: float, not_after_s: float) -> tuple[Frame, float]:
        self._require_open()
        if not self._wired:
            while (early_s := not_before_s - now_s()) > 0:
                time.sleep(early_s)
            self._collect()
        begun_s = now_s()
        if self._clock is None:
            self._device.start()
        reading = self._clock.read() if self._clock else None
        timeout_s = self._config.frame_timeout_ms / 1000
        if self._wired:
            give_up_s = max(not_after_s + timeout_s, now_s())
        else:
            self._trigger(not_after_s)
            give_up_s = now_s() + timeout_s

        failure = FaultError(CAMERA_NO_FRAME)
        while shot := self._next_shot(give_up_s):
            if shot.frame is None:
                # It has no time. Ours may still follow, so this is only the likeliest cause.
                failure = FaultError(CAMERA_INCOMPLETE_FRAME)
                continue
            earliest_s, latest_s = self._exposure_span(shot, reading, begun_s)
            if latest_s > not_after_s:
                if self._wired:
                    self._held.appendleft(shot)  # It may be the next tire's.
                    break
                raise _too_late(latest_s - not_after_s)
            if earliest_s >= not_before_s:
                return self._verified(shot.frame), (earliest_s + latest_s) / 2
        self.check()  # An unplugged camera is as silent as one that lost a frame.
        raise failure

    def close(self) -> None:
        self._settings = {}
        self._clock = None
        self._held.clear()
        self._device.disconnect()

    def _require_open(self) -> None:
        if not self._settings:
            raise FaultError(CAMERA_LINK_DOWN, "it has not been opened")

    def _collect(self) -> None:
        """Free the buffers. With Line0, keep the newest frames: their tire may still be due."""
        for _ in range(_MAX_BACKLOG):
            if (shot := self._device.fetch()) is None:
                return
            if self._wired:
                self._held.append(shot)

    def _trigger(self, not_after_s: float) -> None:
        if (late_s := now_s() - not_after_s) > 0:
            raise _too_late(late_s)
        if "TriggerMode" in self._settings:  # A camera without it runs by itself.
            self._device.execute("TriggerSoftware")

    def _next_shot(self, give_up_s: float) -> Shot | None:
        if self._held:
            return self._held.popleft()
        while True:
            # Read before the fetch, so that a pause of this process cannot hide a frame.
            expired = now_s() > give_up_s
            shot = self._device.fetch()
            if shot or expired:
                return shot
            time.sleep(_POLL_S)

    def _exposure_span(
        self, shot: Shot, reading: Reading | None, begun_s: float
    ) -> tuple[float, float]:
        if reading is None:
            return begun_s, now_s()
        if shot.ticks is None:
            self._frames_are_stamped = False
            raise FaultError(CAMERA_SETUP, "its pictures carry no timestamp; opening it again")
        return reading.place(shot.ticks)

    def _verified(self, frame: Frame) -> Frame:
        height, width = frame.pixels.shape[:2]
        wanted = self._settings
        wanted_format = str(wanted["PixelFormat"]).replace("RGBa8", "RGB8")
        if (width, height, frame.pixel_format) != (
            wanted["Width"],
            wanted["Height"],
            wanted_format,
        ):
            raise FaultError(CAMERA_SETUP, f"it sent {width} x {height} {frame.pixel_format}")
        return replace(frame, simulated=self._simulated)


def _too_late(late_s: float) -> FaultError:
    return FaultError(OUTSIDE_WINDOW, f"{1000 * late_s:.0f} ms after timing.window_ms ran out")

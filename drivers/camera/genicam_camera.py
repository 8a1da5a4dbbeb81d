"""The GenICam camera: one frame for each tire and light, and never another tire's.

Every frame is given the span of time in which it must have been exposed, and is returned only
if that whole span lies in the tire's window. The span comes from the camera's timestamp. For
a camera without one the stream is begun afresh, and the span runs from then until arrival.
"""

import re
import time
from collections import deque
from dataclasses import replace

from drivers.camera.balance import balancing_features
from drivers.camera.device import Device, Shot, Value
from drivers.camera.matching import Fit, Matching
from drivers.camera.packets import describe_packets
from drivers.camera.pixel_formats import frame_format
from drivers.camera.settings import apply_settings
from drivers.camera.setup import Setup, unless_refused
from drivers.camera.timestamps import CameraClock, Reading, find_clock
from linesvc.config.camera import CameraConfig
from linesvc.domain.burst import Burst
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
from linesvc.domain.ports.imaging import Flash

# Ours, and the names that camera makers give their own stand-ins.
_SIMULATORS = re.compile("simu|emulat|fake|viky", re.IGNORECASE)
_POLL_S = 0.001
_MAX_HELD_TIRES = 4
_MAX_BACKLOG = 32
_OLDEST_FRAME_S = 3600
_NEAR_MISS_S = 0.5


class GenicamCamera:
    """With `fires_light`, one of its outputs signals the exposure."""

    def __init__(
        self, device: Device, config: CameraConfig, delay_ms: float, fires_light: bool, burst: Burst
    ) -> None:
        self.remarks: list[str] = []
        self._device = device
        self._config = config
        self._delay_ms = delay_ms
        self._fires_light = fires_light
        self._burst = burst
        self._wired = config.trigger == "line0"
        self._simulated = False
        self._settings: dict[str, Value] = {}
        self._clock: CameraClock | None = None
        self._stamps_fit_clock = True
        self._held: deque[Shot] = deque(maxlen=_MAX_HELD_TIRES * burst.lights)

    @property
    def simulated(self) -> bool:
        return self._simulated

    def open(self) -> None:
        self.close()
        try:
            self._device.connect()
            self._simulated = bool(_SIMULATORS.search(self._device.identity()))
            setup = Setup(self._device, self._config)
            self._settings = apply_settings(setup, self._delay_ms, self._fires_light, self._burst)
            self._clock = find_clock(self._device)
            if self._wired and self._clock is None:
                raise FaultError(
                    CAMERA_SETUP,
                    "it gives no timestamps, so a Line0 picture cannot be tied to its tire; "
                    'set camera.trigger = "software"',
                )
            if self._clock is None:
                setup.remarks.append("It has no clock, so a picture must arrive within the window.")
            self.remarks = setup.remarks + self._device.start()
        except FaultError:
            self.close()
            raise

    def check(self) -> None:
        self._require_open()
        for feature, value in self._settings.items():
            if (found := self._device.get(feature)) != value:
                raise FaultError(CAMERA_SETUP, f"{feature} has changed from {value} to {found}")
        self._collect()

    def link_remarks(self) -> list[str]:
        return describe_packets(self._device) if self._settings else []

    def balancing(self, red: float, blue: float) -> list[dict[str, Value]]:
        self._require_open()
        with unless_refused():
            return balancing_features(self._device, red, blue)
        return []

    def capture(
        self, not_before_s: float, not_after_s: float, flash: Flash = lambda _: None
    ) -> tuple[Frame, tuple[float, ...]]:
        self._require_open()
        reading = self._clock.read() if self._clock else None
        stamped = reading is not None and (self._wired or self._stamps_fit_clock)
        matching = Matching(self._burst, self._wired, not_before_s, not_after_s)
        # Later by the clock's doubt, or the frame could not be shown to lie in the window.
        due_s = not_before_s + (reading.doubt_s if reading and stamped else 0)
        frames: list[Frame] = []
        for light in range(self._burst.lights):
            restarted_s = None
            if not stamped:
                self._device.stop()
            _sleep_until(due_s)
            if not self._wired:  # A wired camera keeps its own pace.
                due_s = now_s() + self._burst.gap_s
            if not stamped:
                restarted_s = now_s()
                self._device.start()
            elif light == 0:  # From here on, a frame that was not asked for spoils the burst.
                self._collect()
            flash(light)
            matching.lit(now_s())
            if not self._wired:
                self._trigger(matching)
            frames.append(self._receive(matching, reading, restarted_s))
        later = tuple(frame.pixels for frame in frames[1:])
        return replace(frames[0], later=later), matching.exposed_s

    def close(self) -> None:
        self._settings, self.remarks = {}, []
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

    def _trigger(self, matching: Matching) -> None:
        if (late_s := now_s() - matching.not_after_s) > 0:
            raise matching.with_light(_too_late(late_s))
        if self._settings.get("TriggerMode") == "On":  # A camera without it runs by itself.
            self._device.execute("TriggerSoftware")

    def _receive(
        self, matching: Matching, reading: Reading | None, restarted_s: float | None
    ) -> Frame:
        """The frame of the shot that is awaited."""
        due_s = matching.not_after_s if self._wired else now_s()
        give_up_s = max(due_s + self._config.frame_timeout_ms / 1000, now_s())
        failure = FaultError(CAMERA_NO_FRAME)
        while shot := self._next_shot(give_up_s):
            # Ours may still follow a bad one, so that is only the likeliest cause.
            if shot.frame is None:
                failure = FaultError(CAMERA_INCOMPLETE_FRAME)
            elif (span := self._exposure_span(shot, reading, restarted_s)) is None:
                failure = FaultError(CAMERA_SETUP, "its picture carries no usable timestamp")
            elif (fit := matching.place(*span)) is Fit.RIGHT:
                return self._verified(shot.frame)
            elif fit is Fit.LATER:
                if not self._wired:
                    raise matching.with_light(_too_late(span[1] - matching.not_after_s))
                self._held.appendleft(shot)  # It may be the next tire's.
                break
            elif self._wired:
                early_s = matching.not_before_s - span[0]
                if early_s < self._delay_ms / 1000 + _NEAR_MISS_S:
                    failure = _too_early(early_s)
        self.check()  # An unplugged camera is as silent as one that lost a frame.
        raise matching.with_light(failure)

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
        self, shot: Shot, reading: Reading | None, restarted_s: float | None
    ) -> tuple[float, float] | None:
        """Also learns whether timestamps will do for the next tire: a producer may drop them,
        or put another clock's in their place."""
        stamped = reading.place(shot.ticks) if reading and shot.ticks else None
        oldest_s = now_s() - _OLDEST_FRAME_S if restarted_s is None else restarted_s
        self._stamps_fit_clock = bool(stamped and oldest_s <= stamped[1] and stamped[0] <= now_s())
        if restarted_s is not None:
            return restarted_s, now_s()
        return stamped if self._stamps_fit_clock else None

    def _verified(self, frame: Frame) -> Frame:
        height, width = frame.pixels.shape[:2]
        asked = self._settings
        wanted = (asked["Width"], asked["Height"], frame_format(str(asked["PixelFormat"])))
        if (width, height, frame.pixel_format) != wanted:
            raise FaultError(CAMERA_SETUP, f"it sent {width} x {height} {frame.pixel_format}")
        return replace(frame, simulated=self._simulated)


def _sleep_until(moment_s: float) -> None:
    while (early_s := moment_s - now_s()) > 0:
        time.sleep(early_s)


def _too_early(early_s: float) -> FaultError:
    return FaultError(
        CAMERA_SETUP,
        f"it was triggered {1000 * early_s:.0f} ms before the tire's window; "
        "check --picture measures the delay",
    )


def _too_late(late_s: float) -> FaultError:
    return FaultError(OUTSIDE_WINDOW, f"{1000 * late_s:.0f} ms after timing.window_ms ran out")

"""What the simulated camera does with its settings: no sockets and no threads."""

import cv2
import numpy as np

from linesvc.domain.clock import now_s
from linesvc.domain.frame import Pixels
from sim.camera.features import NOMINAL_EXPOSURE_US, Value, feature_table
from sim.camera.wire import RefusedError

# How far each pattern lies from the sensor's own, which has red at row 0, column 0.
_SHIFTS = {"BayerGR8": (0, 1), "BayerGB8": (1, 0), "BayerBG8": (1, 1)}
_LOCKED_WHILE_STREAMING = ("Width", "Height", "PixelFormat")


class Sensor:
    def __init__(self, size_px: tuple[int, int], clock: bool, row_padding: int) -> None:
        self.features = feature_table(*size_px, clock)
        self.row_padding = row_padding
        self._has_clock = clock
        self.power_on()

    def power_on(self) -> None:
        self.values = {name: feature.default for name, feature in self.features.items()}
        self._powered_s = now_s()

    def ticks(self, at_s: float) -> int:
        """Nanoseconds since power-on, or 0 from a camera without a clock."""
        return max(1, round((at_s - self._powered_s) * 1e9)) if self._has_clock else 0

    def get(self, name: str) -> Value:
        if name == "PayloadSize":
            return (int(self.values["Width"]) + self.row_padding) * int(self.values["Height"])
        if name not in self.features:
            raise RefusedError(f"it has no feature {name}")
        return self.values[name]

    def set(self, name: str, value: Value, streaming: bool) -> None:
        self.get(name)
        if refusal := self.features[name].refusal(value):
            raise RefusedError(f"{name} {refusal}")
        if streaming and name in _LOCKED_WHILE_STREAMING:
            raise RefusedError(f"{name} is locked while the stream runs")
        if name == "TimestampLatch":
            self.values["TimestampLatchValue"] = self.ticks(now_s())
        elif self.features[name].kind != "Command":
            self.values[name] = value

    def listens_to(self, source: str) -> bool:
        return self.values["TriggerMode"] == "On" and self.values["TriggerSource"] == source

    def read_out(self, mosaic: Pixels) -> Pixels:
        """The rows that go on the wire, given an RGGB mosaic of the scene at nominal exposure."""
        values = self.values
        if shift := _SHIFTS.get(str(values["PixelFormat"])):
            mosaic = np.roll(mosaic, shift, axis=(0, 1))
        rows = mosaic[: int(values["Height"]), : int(values["Width"])]
        exposure = float(values["ExposureTime"]) / NOMINAL_EXPOSURE_US
        gain = exposure * 10 ** (float(values["Gain"]) / 20)
        if gain != 1:
            rows = np.asarray(cv2.convertScaleAbs(rows, alpha=gain))
        if self.row_padding:
            rows = np.pad(rows, ((0, 0), (0, self.row_padding)))
        return np.ascontiguousarray(rows)

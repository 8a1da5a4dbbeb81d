"""What the simulated camera does with its settings: no sockets and no threads."""

import cv2
import numpy as np

from linesvc.domain.clock import now_s
from linesvc.domain.frame import Pixels
from sim.camera.features import NOMINAL_EXPOSURE_US, PIXEL_FORMATS, CameraModel, Value
from sim.camera.optics import tinted
from sim.camera.wire import RefusedError

# How far each pattern lies from the sensor's own, which has red at row 0, column 0.
_SHIFTS = {"BayerGR8": (0, 1), "BayerGB8": (1, 0), "BayerBG8": (1, 1)}
_LOCKED_WHILE_STREAMING = ("Width", "Height", "PixelFormat")
_SPANS = (("OffsetX", "Width"), ("OffsetY", "Height"))
_EXPOSURE_SIGNALS = ("ExposureActive", "ExposureStartActive", "Exposing", "Strobe")


class Sensor:
    """`values` is keyed by a feature's name, followed by its selection if it has a selector."""

    def __init__(self, model: CameraModel, size_px: tuple[int, int]) -> None:
        self.model = model
        self.features = model.features(*size_px)
        self._players = {feature.plays or name: name for name, feature in self.features.items()}
        self.power_on()

    def power_on(self) -> None:
        self.values = {
            f"{name} {selection}".strip(): feature.defaults.get(selection, feature.default)
            for name, feature in self.features.items()
            for selection in self._selections(name)
        }
        self._powered_s = now_s()

    def ticks(self, at_s: float) -> int:
        """Since power-on, or 0 from a camera without a clock."""
        if "TimestampLatch" not in self._players:
            return 0
        return max(1, round((at_s - self._powered_s) * self.model.ticks_per_s))

    def get(self, name: str) -> Value:
        if name == "PayloadSize":
            row_bytes = int(self.values["Width"]) * self.depth + self.model.row_padding
            return row_bytes * int(self.values["Height"])
        if name not in self.features:
            raise RefusedError(f"it has no feature {name}")
        return self.values[f"{name} {self._selection(name)}".strip()]

    def set(self, name: str, value: Value, streaming: bool) -> None:
        before, feature, selection = self.get(name), self.features[name], self._selection(name)
        if value == before and feature.kind != "Command":
            return
        if feature.only_for and selection not in feature.only_for:
            raise RefusedError(f"{name} is fixed for {selection}")
        if refusal := feature.refusal(value):
            raise RefusedError(f"{name} {refusal}")
        if streaming and name in _LOCKED_WHILE_STREAMING:
            raise RefusedError(f"{name} is locked while the stream runs")
        for offset, size in _SPANS:
            after = self.values | {name: value}
            if int(after.get(offset, 0)) + int(after[size]) > self.features[size].high:
                raise RefusedError(f"{offset} and {size} together pass the sensor's edge")
        if name == self._players.get("TimestampLatch"):
            self.values[self._players["TimestampLatchValue"]] = self.ticks(now_s())
        elif feature.kind != "Command" and not feature.ignores_writes:
            self.values[f"{name} {selection}".strip()] = value

    @property
    def depth(self) -> int:
        """Bytes a pixel."""
        return (PIXEL_FORMATS[str(self.values["PixelFormat"])] >> 16 & 0xFF) // 8

    @property
    def delay_s(self) -> float:
        return self.level("TriggerDelay", 0) * self.level("TriggerDelayEnabled", 1) / 1e6

    @property
    def frame_gap_s(self) -> float:
        """Within a burst. 0 is as fast as the link allows."""
        return self.level("AcquisitionFrameRateEnable", 0) / self.level("AcquisitionFrameRate", 1)

    @property
    def longest_delay_s(self) -> float:
        return self.features[self._players["TriggerDelay"]].high / 1e6

    @property
    def fires_light(self) -> bool:
        """Whether an output is high during the exposure."""
        source = self._players["LineSource"]
        return any(
            self.values[f"{source} {line}"] in _EXPOSURE_SIGNALS
            and self.values.get(f"LineMode {line}") != "Input"
            and self.values.get(f"StrobeEnabled {line}", True)
            for line in self._selections(source)
        )

    def level(self, standard_name: str, otherwise: float) -> float:
        name = self._players.get(standard_name)
        return float(self.values[name]) * self.features[name].scale if name else otherwise

    def frames_for(self, wired: bool) -> int:
        """How many frames a pulse on the first input gives, or else the software trigger."""
        lines = [each for each in self.features["TriggerSource"].choices if "Line" in each]
        on = [
            trigger
            for trigger in self._selections("TriggerMode")
            if self.values[f"TriggerMode {trigger}"] == "On"
        ]
        # With a second trigger on, the frame waits for that one too.
        if len(on) != 1 or not (wired or on == [self.values["TriggerSelector"]]):
            return 0
        listens = self.values[f"TriggerSource {on[0]}"] == (lines[0] if wired else "Software")
        bursts = on == ["FrameBurstStart"]
        return listens * (round(self.level("AcquisitionBurstFrameCount", 1)) if bursts else 1)

    def read_out(self, mosaic: Pixels) -> Pixels:
        """The rows that go on the wire, given an RGGB mosaic of the scene at nominal exposure."""
        name = str(self.values["PixelFormat"])
        balance = [float(self.values.get(f"BalanceRatio {each}", 1)) for each in ("Red", "Blue")]
        if balance != [1, 1]:
            mosaic = tinted(mosaic, *balance)
        rows = np.roll(mosaic, _SHIFTS[name], axis=(0, 1)) if name in _SHIFTS else mosaic
        if self.depth > 1:
            rgba = np.asarray(cv2.cvtColor(mosaic, cv2.COLOR_BayerRGGB2RGBA), np.uint8)
            rows = rgba[..., ["RGBA".index(each) for each in name[: self.depth]]]
        down, across = (round(self.level(f"Binning{way}", 1)) for way in ("Vertical", "Horizontal"))
        top, left = (round(self.level(offset, 0)) for offset in ("OffsetY", "OffsetX"))
        rows = rows[top::down, left::across][
            : int(self.values["Height"]), : int(self.values["Width"])
        ]
        rows = rows.reshape(len(rows), -1)
        exposure = self.level("ExposureTime", NOMINAL_EXPOSURE_US) / NOMINAL_EXPOSURE_US
        gain = exposure * 10 ** (self.level("Gain", 0) / 20)
        gamma = self.level("Gamma", 1) if self.level("GammaEnable", 1) else 1
        if (gain, gamma) != (1, 1):
            curve = 255 * np.minimum(np.arange(256) * gain / 255, 1) ** gamma
            rows = np.asarray(cv2.LUT(rows, curve.round().astype(np.uint8)))
        if self.model.row_padding:
            rows = np.pad(rows, ((0, 0), (0, self.model.row_padding)))
        return np.ascontiguousarray(rows)

    def _selection(self, name: str) -> Value:
        return self.values.get(self.features[name].selector, "")

    def _selections(self, name: str) -> tuple[str, ...]:
        selector = self.features.get(self.features[name].selector)
        return selector.choices if selector else ("",)

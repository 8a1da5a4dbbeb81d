"""The simulated camera's GenICam features, as it has them after power-on."""

from dataclasses import dataclass
from typing import Literal

Value = int | float | str

VENDOR, MODEL, SERIAL = "linesvc", "Simulated camera", "SIM0001"
NOMINAL_EXPOSURE_US = 500.0
PIXEL_FORMATS = {
    "Mono8": 0x01080001,
    "BayerGR8": 0x01080008,
    "BayerRG8": 0x01080009,
    "BayerGB8": 0x0108000A,
    "BayerBG8": 0x0108000B,
}


@dataclass(frozen=True)
class Feature:
    kind: Literal["Integer", "Float", "Enumeration", "Command"]
    default: Value = 0
    low: int = 0
    high: int = 2**62
    choices: tuple[str, ...] = ()
    writable: bool = True

    def refusal(self, value: Value) -> str | None:
        """Why the feature cannot take this value."""
        if not self.writable:
            return "is read-only"
        if self.choices:
            known = value in self.choices
            return None if known else f"cannot be {value}, only {', '.join(self.choices)}"
        if isinstance(value, str) or not self.low <= value <= self.high:
            return f"cannot be {value}, only {self.low} to {self.high}"
        return None


def _one_of(*choices: str) -> Feature:
    return Feature("Enumeration", choices[0], choices=choices)


def feature_table(width_px: int, height_px: int, clock: bool) -> dict[str, Feature]:
    features = {
        "WidthMax": Feature("Integer", width_px, writable=False),
        "HeightMax": Feature("Integer", height_px, writable=False),
        "Width": Feature("Integer", width_px, 16, width_px),
        "Height": Feature("Integer", height_px, 16, height_px),
        "PayloadSize": Feature("Integer", writable=False),
        "PixelFormat": _one_of(*PIXEL_FORMATS),
        "ExposureAuto": _one_of("Continuous", "Off"),
        "ExposureTime": Feature("Float", 5000.0, 10, 50_000),
        "Gain": Feature("Float", 0.0, 0, 24),
        "AcquisitionMode": _one_of("Continuous"),
        "AcquisitionStart": Feature("Command"),
        "AcquisitionStop": Feature("Command"),
        "TriggerSelector": _one_of("FrameStart"),
        "TriggerMode": _one_of("Off", "On"),
        "TriggerSource": _one_of("Software", "Line0"),
        "TriggerActivation": _one_of("RisingEdge", "FallingEdge"),
        "TriggerDelay": Feature("Float", 0.0, 0, 10_000_000),
        "TriggerSoftware": Feature("Command"),
        "LineSelector": _one_of("Line0", "Line1"),
        "LineMode": _one_of("Input", "Output"),
        "LineSource": _one_of("Off", "ExposureActive"),
    }
    if clock:
        features["TimestampLatch"] = Feature("Command")
        features["TimestampLatchValue"] = Feature("Integer", writable=False)
    return features

"""A simulated camera as data: its GenICam features after power-on, and its other traits."""

from collections.abc import Mapping
from dataclasses import dataclass, field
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
    "RGB8": 0x02180014,
    "RGB8Packed": 0x02180014,
    "BGR8": 0x02180015,
    "BGR8Packed": 0x02180015,
    "BGRA8Packed": 0x02200017,
}


@dataclass(frozen=True)
class Feature:
    """`plays` is the standard feature whose job it does, and `scale` turns it into that one's unit.

    With a `selector` it has a value for each selection, and may be writable `only_for` some.
    `defaults` are those selections that do not start at `default`. One that `ignores_writes`
    takes any value that is in range, and keeps its own. One `of_stream` is the producer's.
    """

    kind: Literal["Integer", "Float", "Boolean", "Enumeration", "Command", "String"]
    default: Value = 0
    low: int = 0
    high: int = 2**62
    step: int = 1
    choices: tuple[str, ...] = ()
    writable: bool = True
    plays: str = ""
    scale: float = 1.0
    selector: str = ""
    only_for: tuple[str, ...] = ()
    defaults: Mapping[str, Value] = field(default_factory=dict)
    ignores_writes: bool = False
    of_stream: bool = False

    def refusal(self, value: Value) -> str | None:
        """Why the feature cannot take this value."""
        if not self.writable:
            return "is read-only"
        if self.choices:
            known = value in self.choices
            return None if known else f"cannot be {value}, only {', '.join(self.choices)}"
        if isinstance(value, str) or not self.low <= value <= self.high:
            return f"cannot be {value}, only {self.low} to {self.high}"
        if self.kind == "Integer" and (value - self.low) % self.step:
            return f"cannot be {value}, only steps of {self.step}"
        return None


def one_of(*choices: str, selector: str = "", plays: str = "", only_for: str = "") -> Feature:
    """An enumeration, which starts at its first choice."""
    only = tuple(only_for.split())
    return Feature(
        "Enumeration", choices[0], choices=choices, selector=selector, plays=plays, only_for=only
    )


def switch(on: bool, plays: str = "", selector: str = "") -> Feature:
    return Feature("Boolean", int(on), 0, 1, plays=plays, selector=selector)


@dataclass(frozen=True)
class CameraModel:
    """How a camera differs from the standard one. A feature that maps to None is missing.

    `unanswered` names the GenTL inquiries that its producer fails, with `error_code`.
    """

    about: str
    changes: Mapping[str, Feature | None] = field(default_factory=dict)
    ticks_per_s: int = 1_000_000_000
    access_s: float = 0.0
    stream_start_s: float = 0.0
    row_padding: int = 0
    transport: str = "Custom"
    unanswered: tuple[str, ...] = ()
    error_code: int = -1003

    def features(self, width_px: int, height_px: int) -> dict[str, Feature]:
        table = {**_standard_features(width_px, height_px), **self.changes}
        return {name: feature for name, feature in table.items() if feature}


def _standard_features(width_px: int, height_px: int) -> dict[str, Feature]:
    trigger, line = "TriggerSelector", "LineSelector"
    return {
        "DeviceModelName": Feature("String", MODEL, writable=False),
        "DeviceSerialNumber": Feature("String", SERIAL, writable=False),
        "WidthMax": Feature("Integer", width_px, writable=False),
        "HeightMax": Feature("Integer", height_px, writable=False),
        "Width": Feature("Integer", width_px, 16, width_px, step=2),
        "Height": Feature("Integer", height_px, 16, height_px, step=2),
        "OffsetX": Feature("Integer", 0, 0, width_px, step=2),
        "OffsetY": Feature("Integer", 0, 0, height_px, step=2),
        "PayloadSize": Feature("Integer", writable=False),
        "PixelFormat": one_of("Mono8", "BayerGR8", "BayerRG8", "BayerGB8", "BayerBG8"),
        "ExposureAuto": one_of("Continuous", "Off"),
        "ExposureTime": Feature("Float", 5000.0, 10, 50_000),
        "Gain": Feature("Float", 0.0, 0, 24),
        "BalanceRatioSelector": one_of("Red", "Blue"),
        "BalanceRatio": Feature("Float", 1.0, 0, 8, selector="BalanceRatioSelector"),
        "AcquisitionMode": one_of("Continuous"),
        "AcquisitionStart": Feature("Command"),
        "AcquisitionStop": Feature("Command"),
        "AcquisitionBurstFrameCount": Feature("Integer", 1, 1, 255),
        "AcquisitionFrameRateEnable": switch(False),
        "AcquisitionFrameRate": Feature("Float", 10.0, 1, 24),
        trigger: one_of("FrameStart", "FrameBurstStart"),
        "TriggerMode": one_of("Off", "On", selector=trigger),
        "TriggerSource": one_of("Software", "Line0", selector=trigger),
        "TriggerActivation": one_of("RisingEdge", "FallingEdge", selector=trigger),
        "TriggerDelay": Feature("Float", 0.0, 0, 10_000_000),
        "TriggerSoftware": Feature("Command"),
        line: one_of("Line0", "Line1"),
        "LineMode": one_of("Input", "Output", selector=line, only_for="Line1"),
        "LineSource": one_of("Off", "ExposureActive", selector=line, only_for="Line1"),
        "TimestampLatch": Feature("Command"),
        "TimestampLatchValue": Feature("Integer", writable=False),
    }

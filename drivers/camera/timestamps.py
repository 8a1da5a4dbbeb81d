"""Places the camera's timestamps on the station's clock."""

import time
from dataclasses import dataclass

from drivers.camera.device import Device
from drivers.camera.setup import unless_refused
from linesvc.domain.clock import now_s

# The command that freezes the camera's time, and the feature that then holds it.
_LATCHES = (
    ("TimestampLatch", "TimestampLatchValue"),
    ("TimestampLatch", "Timestamp"),
    ("GevTimestampControlLatch", "GevTimestampValue"),
    ("timestampControlLatch", "timestampValue"),
)
_STATED_RATES = ("GevTimestampTickFrequency", "DeviceTimestampFrequency")
_TIGHT_S = 0.003
_TRIES = 3
_TRIAL_S = 0.03
_SLACK_S = 0.001


@dataclass(frozen=True)
class Reading:
    """The camera's clock showed `ticks` at some moment between `asked_s` and `answered_s`."""

    ticks: int
    ticks_per_s: int
    asked_s: float
    answered_s: float

    @property
    def doubt_s(self) -> float:
        return self.answered_s - self.asked_s

    def place(self, ticks: int) -> tuple[float, float]:
        """The earliest and the latest moment at which it can have shown `ticks`."""
        later_s = (ticks - self.ticks) / self.ticks_per_s
        return self.asked_s + later_s, self.answered_s + later_s


class CameraClock:
    """Read afresh for each tire, so that drift between the two clocks never adds up."""

    def __init__(self, device: Device, latch: str, value: str, ticks_per_s: int) -> None:
        self._device, self._latch, self._value = device, latch, value
        self._ticks_per_s = ticks_per_s
        self._usual_doubt_s = 0.0

    def read(self) -> Reading:
        readings = []
        for _ in range(_TRIES):
            asked_s = now_s()
            self._device.execute(self._latch)
            answered_s = now_s()
            ticks = int(self._device.get(self._value))
            readings.append(Reading(ticks, self._ticks_per_s, asked_s, answered_s))
            if answered_s - asked_s < self._usual_doubt_s + _TIGHT_S:
                break
        best = min(readings, key=lambda reading: reading.doubt_s)
        self._usual_doubt_s = best.doubt_s
        return best

    def keeps_time(self) -> bool:
        """Whether it ticks at the rate that we assume. If not, old frames would look new."""
        first = self.read()
        time.sleep(_TRIAL_S)
        second = self.read()
        earliest_s, latest_s = first.place(second.ticks)
        return earliest_s - _SLACK_S <= second.answered_s and second.asked_s <= latest_s + _SLACK_S


def find_clock(device: Device) -> CameraClock | None:
    rates = []
    for feature in filter(device.offer, _STATED_RATES):
        with unless_refused():
            rates.append(int(device.get(feature)))
    for latch, value in _LATCHES:
        if device.offer(latch) and device.offer(value):
            for ticks_per_s in dict.fromkeys(filter(None, [*rates, 1_000_000_000])):
                with unless_refused():
                    if (clock := CameraClock(device, latch, value, ticks_per_s)).keeps_time():
                        return clock
    return None

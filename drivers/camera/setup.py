"""Writes a camera's features, knowing that makers differ in which they have, and their names."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from drivers.camera.device import Device, Offer, Value
from linesvc.config.camera import CameraConfig
from linesvc.domain.faults import CAMERA_SETUP, FaultError

# A camera rounds a number to its sensor's steps, without saying so. By how much it may: a share
# of the number or, where that is more, an amount in the feature's own unit.
_ROUNDING_SHARE = 0.05
_ROUNDING = {"ExposureTime": 30.0, "TriggerDelay": 100.0, "Gain": 0.5}


@contextmanager
def unless_refused() -> Iterator[None]:
    """For what the job can do without. A camera that has gone is still a fault."""
    try:
        yield
    except FaultError as error:
        if error.fault is not CAMERA_SETUP:
            raise


class Setup:
    """One pass over the camera. Ask before each step: a setting changes what is offered next."""

    def __init__(self, device: Device, config: CameraConfig) -> None:
        self.device = device
        self.config = config
        self.overridden = {feature for table in config.features for feature in table}
        self.written: dict[str, Value] = {}
        self.remarks: list[str] = []

    def find(self, *names: str) -> tuple[str, Offer] | None:
        """The first of a feature's names that this camera knows."""
        return next(((name, offer) for name in names if (offer := self.device.offer(name))), None)

    def choices(self, feature: str) -> tuple[str, ...]:
        return (self.device.offer(feature) or Offer()).choices

    def first_choice(self, feature: str, wanted: Iterable[str]) -> str | None:
        choices = self.choices(feature)
        return next((each for each in wanted if each in choices), None)

    def write(self, feature: str, value: Value) -> None:
        """Set it, and fail if the camera takes the value but keeps another."""
        self.device.set(feature, value)
        self.confirm(feature, value)
        self.written[feature] = value

    def confirm(self, feature: str, value: Value) -> None:
        kept = value
        with unless_refused():  # Some can only be written.
            kept = self.device.get(feature)
        if _differs(feature, value, kept):
            raise FaultError(CAMERA_SETUP, f"it took {feature} = {value}, but keeps {kept}")

    def require(self, feature: str, value: Value, key: str = "features") -> None:
        """Set it or fail, naming the key to change. One that `features` sets may be refused."""
        try:
            self.write(feature, value)
        except FaultError as error:
            if error.fault is not CAMERA_SETUP:
                raise
            if feature not in self.overridden or feature.endswith("Selector"):
                raise FaultError(CAMERA_SETUP, f"{error.detail}; set camera.{key}") from None

    def prefer(self, feature: str, value: Value) -> bool:
        """Set it if the camera can, and say whether it did."""
        if offer := self.device.offer(feature):
            if offer.choices and isinstance(value, bool):
                value = "On" if value else "Off"
            elif offer.choices and isinstance(value, int):  # Binning, as BinningVertical1 or X1.
                value = next((each for each in offer.choices if each.endswith(str(value))), value)
            with unless_refused():
                self.device.set(feature, value)
                self.confirm(feature, value)
                return True
        return False


def _differs(feature: str, asked: Value, kept: Value) -> bool:
    if isinstance(asked, str) and isinstance(kept, str):
        return asked not in (kept, "Once")  # An automatic that runs once switches itself off.
    if isinstance(asked, str) or isinstance(kept, str):
        return False
    amount = _ROUNDING.get(feature.removesuffix("Abs"), 0.0)
    return not math.isclose(asked, kept, rel_tol=_ROUNDING_SHARE, abs_tol=amount)

"""Turns the config into GenICam features, by their standard (SFNC) names."""

from collections.abc import Iterator

from drivers.camera.device import Device, Value
from linesvc.config.camera import CameraConfig
from linesvc.domain.faults import CAMERA_SETUP, FaultError

# Whatever would let the camera change the picture by itself.
_STEADY: dict[str, Value] = {
    "AcquisitionMode": "Continuous",
    "ExposureMode": "Timed",
    "ExposureAuto": "Off",
    "GainAuto": "Off",
    "BalanceWhiteAuto": "Off",
    "ReverseX": False,
    "ReverseY": False,
    "OffsetX": 0,
    "OffsetY": 0,
}
# A reset shows in these; reading every feature twice a second would only load the link.
_WATCHED = ("Width", "Height", "PixelFormat", "Exposure", "Gain", "Trigger")


def apply_settings(device: Device, config: CameraConfig, delay_ms: float) -> dict[str, Value]:
    """Set the camera up. Returns the features to watch, as the camera has rounded them."""
    written = []
    for feature, value in _settings(device, config, delay_ms):
        device.set(feature, value)
        written.append(feature)
    return {feature: device.get(feature) for feature in written if feature.startswith(_WATCHED)}


def _settings(device: Device, config: CameraConfig, delay_ms: float) -> Iterator[tuple[str, Value]]:
    """Lazy, because each setting changes what the camera offers next."""
    for feature, value in _STEADY.items():
        if device.has(feature):
            yield feature, value
    yield "PixelFormat", config.pixel_format
    yield "Width", config.width_px or device.maximum("Width")
    yield "Height", config.height_px or device.maximum("Height")
    for key, feature in (("exposure_us", _name(device, "ExposureTime")), ("gain_db", "Gain")):
        if device.has(feature) or key in config.model_fields_set:
            yield feature, getattr(config, key)
    yield from _trigger(device, config, delay_ms)
    for features in config.features:
        yield from features.items()


def _trigger(device: Device, config: CameraConfig, delay_ms: float) -> Iterator[tuple[str, Value]]:
    wired = config.trigger == "line0"
    if not device.has("TriggerMode"):
        if wired:
            raise FaultError(CAMERA_SETUP, 'it has no trigger; set camera.trigger = "software"')
        return
    yield "TriggerSelector", "FrameStart"
    yield "TriggerMode", "On"
    yield "TriggerSource", config.trigger_line if wired else "Software"
    delay = _name(device, "TriggerDelay")
    if wired or device.has(delay):
        yield delay, 1000 * delay_ms if wired else 0
    if wired:
        yield "TriggerActivation", "RisingEdge"
        yield "LineSelector", config.flash_line
        yield "LineMode", "Output"
        yield "LineSource", config.flash_source


def _name(device: Device, feature: str) -> str:
    """Cameras from before SFNC 2 add "Abs" to the names of times."""
    return f"{feature}Abs" if not device.has(feature) and device.has(f"{feature}Abs") else feature

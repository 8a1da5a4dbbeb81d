"""Turns the config into GenICam features."""

import math
from dataclasses import replace

from drivers.camera.device import Offer, Value
from drivers.camera.pixel_formats import COLOR_FORMATS, standard_name
from drivers.camera.setup import Setup, unless_refused
from drivers.camera.wiring import set_flash_output, set_trigger, trigger_selection
from linesvc.domain.burst import Burst
from linesvc.domain.faults import CAMERA_SETUP, FaultError

# Whatever a saved user set may have left on that changes the picture, or holds it back.
# Each entry is one thing, by the names that makers give it: any one of them switches it off.
_PLAIN: tuple[dict[str, Value], ...] = (
    {"SequencerMode": "Off", "SequenceEnable": False},
    {"AcquisitionMode": "Continuous"},
    {"AcquisitionFrameRateEnable": False, "AcquisitionFrameRateEnabled": False},
    {"StreamHoldEnable": False},
    {"ExposureMode": "Timed"},
    {"ExposureAuto": "Off"},
    {"GainAuto": "Off"},
    {"BalanceWhiteAuto": "Off"},
    {"BlackLevelAuto": "Off"},
    {"Gamma": 1.0, "GammaEnable": False, "GammaEnabled": False},
    {"LUTEnable": False},
    {"SharpeningEnable": False, "SharpnessEnabled": False},
    {"TestPattern": "Off", "TestImageSelector": "Off"},
    {"ImageCompressionMode": "Off"},
    {"ChunkModeActive": False},
    {"BinningHorizontal": 1},
    {"BinningVertical": 1},
    {"DecimationHorizontal": 1},
    {"DecimationVertical": 1},
    {"ReverseX": False},
    {"ReverseY": False},
    {"CenterX": False, "OffsetAutoCenter": "Off"},
    {"CenterY": False},
)
_OFFSETS = {"Width": "OffsetX", "Height": "OffsetY"}
# A reset shows in these; reading every feature twice a second would only load the link.
_WATCHED = ("Exposure", "Gain", "Trigger")


def apply_settings(
    setup: Setup, delay_ms: float, fires_light: bool, burst: Burst
) -> dict[str, Value]:
    """Set the camera up. Returns the features to watch, as the camera has rounded them."""
    device, config = setup.device, setup.config
    with unless_refused():  # A program that crashed may have left it running, and so locked.
        device.execute("AcquisitionStop")
    _make_plain(setup)
    _set_format(setup)
    _set_size(setup, "Width", config.width_px)
    _set_size(setup, "Height", config.height_px)
    _set_level(setup, "exposure_us", ("ExposureTime", "ExposureTimeAbs"), "ExposureTimeRaw")
    setup.prefer("GainSelector", "All")
    _set_level(setup, "gain_db", ("Gain", "GainAbs"), "GainRaw")
    selection = trigger_selection(setup, burst)
    trigger_line = set_trigger(setup, selection, delay_ms, burst)
    if fires_light:
        set_flash_output(setup, trigger_line)
    if not all(map(device.offer, setup.overridden)):
        device.stream_features()
    for table in config.features:
        for feature, value in table.items():
            setup.write(feature, value)
    if selection:  # The software trigger goes to whichever trigger is selected.
        device.set("TriggerSelector", selection)

    watched = {feature: device.get(feature) for feature in ("Width", "Height", "PixelFormat")}
    if standard_name(str(watched["PixelFormat"])) not in COLOR_FORMATS:
        offered = ", ".join(setup.choices("PixelFormat"))
        detail = f"{watched['PixelFormat']} is not 8-bit color, which marks need"
        raise FaultError(CAMERA_SETUP, f"{detail}; it offers {offered}")
    for feature, value in setup.written.items():
        if feature.startswith("ExposureTime"):  # A later frame rate may have cut it short.
            setup.confirm(feature, value)
        if feature.startswith(_WATCHED):
            with unless_refused():
                watched[feature] = device.get(feature)
    return watched


def _make_plain(setup: Setup) -> None:
    for switches in _PLAIN:
        offered = [feature for feature in switches if setup.device.offer(feature)]
        if offered and setup.overridden.isdisjoint(switches):
            done = [setup.prefer(feature, switches[feature]) for feature in offered]
            if not any(done):
                _name_stuck(setup, offered[0])


def _name_stuck(setup: Setup, feature: str) -> None:
    with unless_refused():
        setup.remarks.append(f"{feature} is {setup.device.get(feature)}, and cannot be changed.")


def _set_format(setup: Setup) -> None:
    offered = {standard_name(name): name for name in setup.choices("PixelFormat")}
    asked = setup.config.pixel_format
    wanted = [standard_name(asked)] if asked else COLOR_FORMATS
    if name := next((offered[each] for each in wanted if each in offered), asked):
        setup.require("PixelFormat", name, "pixel_format")


def _set_size(setup: Setup, feature: str, size_px: int | None) -> None:
    """Unless it is given, the size is whatever the offset in `features` leaves of the sensor."""
    offset = _OFFSETS[feature]
    if setup.device.offer(offset) and not setup.prefer(offset, 0):
        _name_stuck(setup, offset)
    offer = setup.device.offer(feature) or Offer()
    if size_px:
        setup.require(feature, size_px, f"{feature.lower()}_px")
    elif math.isfinite(offer.high):
        asked = (table.get(offset) for table in setup.config.features)
        offset_px = max((each for each in asked if isinstance(each, int | float)), default=0)
        setup.prefer(feature, replace(offer, high=offer.high - offset_px).nearest(math.inf))


def _set_level(setup: Setup, key: str, names: tuple[str, ...], raw_name: str) -> None:
    """Exposure or gain. Older cameras have it only in units of their own, as `raw_name`."""
    level, asked = getattr(setup.config, key), key in setup.config.model_fields_set
    if found := setup.find(*names):
        feature, offer = found
        out_of_range = level and not offer.low <= level <= offer.high
        setup.require(feature, level if out_of_range else offer.nearest(level), key)
    elif raw := setup.device.offer(raw_name):
        if raw_name in setup.overridden:
            return
        cause = f"has only {raw_name}, from {raw.low:g} to {raw.high:g} in units of its own"
        remedy = f"features = [{{ {raw_name} = {raw.low:g} }}]"
        if asked and level:
            raise FaultError(CAMERA_SETUP, f"it {cause}; instead of camera.{key}, set {remedy}")
        if asked:
            setup.require(raw_name, raw.low)
        now = setup.device.get(raw_name)
        setup.remarks.append(f"It {cause}, now {now}. To change it, set {remedy}.")
    elif asked and level:
        raise FaultError(CAMERA_SETUP, f"it has no feature {names[0]}; remove camera.{key}")

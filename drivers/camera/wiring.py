"""Sets up the camera's trigger, and the output that fires the light."""

import math

from drivers.camera.device import Offer
from drivers.camera.setup import Setup, unless_refused
from linesvc.domain.burst import Burst
from linesvc.domain.faults import CAMERA_SETUP, FaultError

# Each starts one frame, given that bursts are one frame long. In order of preference.
_TRIGGERS = ("FrameStart", "ExposureStart", "FrameBurstStart", "AcquisitionStart")
_BURST_LENGTHS = ("AcquisitionBurstFrameCount", "AcquisitionFrameCount")
_FRAME_RATES = ("AcquisitionFrameRate", "AcquisitionFrameRateAbs")
_FRAME_RATE_SWITCHES = ("AcquisitionFrameRateEnable", "AcquisitionFrameRateEnabled")
_OUTPUT_MODES = ("Output", "Strobe")
_EXPOSURE_SIGNALS = ("ExposureActive", "Exposing", "ExposureStartActive", "Strobe")
_OUTPUT_SOURCES = {"LineSelector": "LineSource", "SyncOutSelector": "SyncOutSource"}


def trigger_selection(setup: Setup, burst: Burst) -> str | None:
    """Which of the camera's triggers to use: the one that `features` asks for, if it does."""
    asked = [
        str(table["TriggerSelector"])
        for table in setup.config.features
        if "TriggerSelector" in table and table.get("TriggerMode") != "Off"
    ]
    choices = setup.choices("TriggerSelector")
    for_burst = ["FrameBurstStart"] if _wants_own_burst(setup, burst) else []
    return setup.first_choice("TriggerSelector", [*asked[-1:], *for_burst, *_TRIGGERS, *choices])


def _wants_own_burst(setup: Setup, burst: Burst) -> bool:
    """Whether one pulse should start all the shots, and the camera can count and pace them."""
    wired = setup.config.trigger == "line0"
    if not (wired and burst.lights > 1 and setup.overridden.isdisjoint(_BURST_LENGTHS)):
        return False
    return bool(setup.find(_BURST_LENGTHS[0]) and setup.find(*_FRAME_RATE_SWITCHES, *_FRAME_RATES))


def set_trigger(setup: Setup, selection: str | None, delay_ms: float, burst: Burst) -> str | None:
    """Returns the line that triggers the camera, if one does."""
    config, wired = setup.config, setup.config.trigger == "line0"
    # Any other trigger that is on would hold back the frame.
    for each in setup.choices("TriggerSelector"):
        if setup.prefer("TriggerSelector", each):
            setup.prefer("TriggerMode", "Off")
    if selection:
        setup.require("TriggerSelector", selection)
    if not setup.device.offer("TriggerMode"):
        if wired:
            raise FaultError(CAMERA_SETUP, 'it has no trigger; set camera.trigger = "software"')
        if burst.lights > 1:
            raise FaultError(CAMERA_SETUP, "it has no trigger, which several lights need")
        setup.remarks.append("It has no trigger, and runs by itself: the light must stay on.")
        return None

    sources = setup.choices("TriggerSource")
    setup.prefer("TriggerSource", _source(setup, sources))  # Some take it only while off,
    setup.require("TriggerMode", "On")  # and some offer it only while on.
    source = _source(setup, sources or setup.choices("TriggerSource"))
    setup.require("TriggerSource", source, "trigger_line" if wired else "trigger")
    for feature in _BURST_LENGTHS:
        setup.prefer(feature, 1)
    own_burst = selection == "FrameBurstStart" and _wants_own_burst(setup, burst)
    # A camera that is waiting out its delay ignores the pulse for the next shot.
    one_pulse = own_burst or burst.lights == 1
    _set_delay(setup, delay_ms if wired and one_pulse else 0)
    if own_burst:
        _set_burst(setup, burst)
    elif wired and not one_pulse:
        setup.remarks.append(
            f"It takes one shot for each pulse: have the PLC pulse its input {burst.lights} times, "
            f"{1000 * burst.gap_s:g} ms apart, from {delay_ms:g} ms after the beam."
        )
    if not wired:
        return None
    if setup.prefer("LineSelector", source):
        setup.prefer("LineMode", "Input")
    if setup.device.offer("TriggerActivation"):
        setup.require("TriggerActivation", "RisingEdge")
    if not config.trigger_line:
        setup.remarks.append(f"It is triggered on {setup.device.get('TriggerSource')}.")
    return source


def _set_burst(setup: Setup, burst: Burst) -> None:
    setup.require(_BURST_LENGTHS[0], burst.lights)
    for switch in _FRAME_RATE_SWITCHES:
        setup.prefer(switch, True)
    feature, offer = setup.find(*_FRAME_RATES) or (_FRAME_RATES[0], Offer())
    if 1 / burst.gap_s > offer.high:
        raise FaultError(
            CAMERA_SETUP,
            f"it takes at most {offer.high:.1f} frames a second; "
            f"set timing.shot_gap_ms = {math.ceil(1000 / offer.high)}",
        )
    setup.require(feature, 1 / burst.gap_s)
    setup.remarks.append(f"One pulse starts {burst.lights} shots, {1000 * burst.gap_s:g} ms apart.")


def _source(setup: Setup, sources: tuple[str, ...]) -> str:
    if setup.config.trigger != "line0":
        return "Software"
    lines = sorted(source for source in sources if source.startswith("Line"))
    return setup.config.trigger_line or next(iter(lines), "Line0")


def _set_delay(setup: Setup, delay_ms: float) -> None:
    """A camera that cannot wait so long does not wait at all: then the PLC must."""
    setup.prefer("TriggerDelayEnabled", bool(delay_ms))
    found = setup.find("TriggerDelay", "TriggerDelayAbs")
    longest_ms = found[1].high / 1000 if found else 0
    if found:
        feature, offer = found
        if feature in setup.overridden:
            return
        if 0 < delay_ms <= longest_ms:
            setup.require(feature, offer.nearest(1000 * delay_ms))
        else:
            setup.prefer(feature, offer.nearest(0))
    if delay_ms > longest_ms:
        setup.remarks.append(
            f"It can delay a trigger by only {longest_ms:g} ms, so it does not: have the PLC "
            f"pulse its input {delay_ms:g} ms after the beam, or move the beam and set "
            "timing.delay_ms = 0."
        )


def set_flash_output(setup: Setup, trigger_line: str | None) -> None:
    """The light may also be always on, so only an output that the config names is a must."""
    config = setup.config
    found = setup.find(*_OUTPUT_SOURCES)
    if found is None and setup.prefer("StrobeEnable", True):  # One output, which does only this.
        setup.prefer("StrobeOperation", "Exposure")
        return
    selector = found[0] if found else "LineSelector"
    if config.flash_line:
        _drive(setup, selector, config.flash_line)
        return
    failure = None
    for line in _likely_outputs(setup, selector, trigger_line):
        try:
            _drive(setup, selector, line)
        except FaultError as error:
            failure = failure or error
        else:
            setup.remarks.append(f"It signals the exposure on {line}.")
            return
    if failure and config.flash_source:
        raise failure
    if setup.overridden.isdisjoint(_OUTPUT_SOURCES.values()):
        setup.remarks.append(
            "No output signals the exposure. If the light is wired to one, set camera.flash_line."
        )


def _likely_outputs(setup: Setup, selector: str, trigger_line: str | None) -> list[str]:
    """Line1, then those that are outputs already. An input may have something driving it, so
    another is turned around only with Line0, where the one input in use is known."""
    lines = [line for line in setup.choices(selector) if line != trigger_line]
    if selector != "LineSelector":
        return lines
    likely = [line for line in lines if line == "Line1"]
    for line in lines:
        with unless_refused():
            setup.device.set(selector, line)
            if not setup.device.offer("LineMode") or setup.device.get("LineMode") != "Input":
                likely.append(line)
    return list(dict.fromkeys(likely + lines * bool(trigger_line)))


def _drive(setup: Setup, selector: str, line: str) -> None:
    setup.require(selector, line, "flash_line")
    if setup.device.offer("LineMode"):
        mode = setup.first_choice("LineMode", _OUTPUT_MODES) or "Output"
        setup.require("LineMode", mode, "flash_line")
    source = _OUTPUT_SOURCES[selector]
    signal = setup.config.flash_source or setup.first_choice(source, _EXPOSURE_SIGNALS)
    setup.require(source, signal or _EXPOSURE_SIGNALS[0], "flash_source")
    setup.prefer("StrobeEnabled", True)

"""Says whether a burst's lights, frame rate, deadline, belt speed and field of view agree."""

import math

from linesvc.app.checks.item import Item, failed
from linesvc.app.checks.photo import Measured, Photo, largest_radius_px
from linesvc.config import StationConfig
from linesvc.domain.decision import lamp_fault

_SWITCHING_MS = 8  # For Modbus to disarm one light and arm the next.
_LEAST_FOR_VERDICT_MS = 350  # For the analysis of four 5 MP shots, the commit and the PLC.
_ARRIVAL_SPREAD_MM = 20  # Tires do not all lie at one place when their first shot is taken.


def judge_pace(config: StationConfig, photo: Photo) -> Item:
    """From the times alone, so it needs no tire."""
    timing, lights = config.timing, config.strobe.lights
    gap_ms, transfer_ms = 1000 * photo.length_s / (lights - 1), 1000 * photo.transfer_s
    left_ms = timing.deadline_ms - timing.delay_ms - 1000 * photo.length_s - transfer_ms
    seen = (
        f"{lights} shots came {gap_ms:.0f} ms apart, and a frame takes {transfer_ms:.0f} ms to "
        f"arrive. That leaves {left_ms:.0f} ms of the deadline for the verdict."
    )
    if config.is_wired:
        too_slow = config.burst.switched and transfer_ms + _SWITCHING_MS > gap_ms
    else:  # The other half of the window is for a PC or a PLC that is late.
        too_slow = 1000 * (photo.length_s - config.burst.length_s) > timing.window_ms / 2
    if too_slow:
        needed_ms = math.ceil(max(gap_ms, transfer_ms + _SWITCHING_MS))
        advice = f"Set timing.shot_gap_ms = {needed_ms}, or use a faster camera or link."
        return Item("burst", False, f"{seen} {advice}", fix={"timing": {"shot_gap_ms": needed_ms}})
    if left_ms < _LEAST_FOR_VERDICT_MS:
        deadline_ms = math.ceil(timing.deadline_ms + _LEAST_FOR_VERDICT_MS - left_ms)
        advice = (
            f"Set timing.deadline_ms = {deadline_ms}, if the gate is far enough, "
            "or move the beam nearer to the camera."
        )
        return Item(
            "burst", False, f"{seen} {advice}", fix={"timing": {"deadline_ms": deadline_ms}}
        )
    recipe = config.recipe
    along_mm = max(photo.frame.pixels.shape[:2]) * recipe.mm_per_px
    room_mm = max(along_mm - recipe.max_tire_mm - 2 * _ARRIVAL_SPREAD_MM, 0)
    speed_mm_s = room_mm / max(photo.length_s, config.burst.length_s)
    in_view = f"A tire of {recipe.max_tire_mm:g} mm stays in view up to {speed_mm_s:.0f} mm/s."
    return Item("burst", True, f"{seen} {in_view}")


def judge_lights(seen: Measured) -> Item:
    if error := lamp_fault(seen.shots):
        return failed("lights", error)
    if seen.tire is None:
        return Item("lights", False, "Not tried: it needs a whole tire in each shot.")
    lights = (
        f"light {number} from {shot.bearing_deg:.0f} degrees, with the rubber at {shot.level:.0%}"
        for number, shot in enumerate(seen.shots, 1)
    )
    return Item("lights", True, f"With 0 to the right and 90 below: {'; '.join(lights)}.")


def judge_travel(config: StationConfig, seen: Measured) -> Item:
    """Along the belt, which runs along the picture's long side."""
    assert seen.tire
    room_px = max(seen.rgb.shape[:2]) - 2 * largest_radius_px(config, seen.tire)
    travel_mm = abs(seen.travel_px) * seen.tire.mm_per_px
    spare_mm = room_px * seen.tire.mm_per_px - travel_mm
    words = (
        f"The tire moves {travel_mm:.0f} mm from the first shot to the last. "
        f"A tire of {config.recipe.max_tire_mm:g} mm would"
    )
    if spare_mm >= 2 * _ARRIVAL_SPREAD_MM:
        return Item("travel", True, f"{words} have {spare_mm:.0f} mm to spare along the belt.")
    advice = "Slow the belt, raise the camera, shorten timing.shot_gap_ms, or use 3 lights."
    lacking_mm = 2 * _ARRIVAL_SPREAD_MM - spare_mm
    return Item("travel", False, f"{words} need {lacking_mm:.0f} mm more room. {advice}")

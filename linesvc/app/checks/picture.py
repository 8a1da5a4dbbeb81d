"""Says from a test picture whether exposure, focus, color, room and trigger delay are right."""

import math
from collections.abc import Iterator

import numpy as np

from linesvc.app.checks.item import Item
from linesvc.app.checks.photo import Measured, Photo, largest_radius_px
from linesvc.config import StationConfig
from linesvc.domain import faults
from linesvc.domain.decision import focus_fault, light_fault
from linesvc.domain.findings import Light, Tire
from linesvc.domain.frame import Pixels
from linesvc.domain.ports.imaging import Camera
from linesvc.vision.light import sidewall_pixels
from linesvc.vision.tire import find_tire

_MAX_BLUR_PX = 1.5
_MIN_SPEED_MM_S = 20
_OFF_CENTER_MM = 50
_MOST_TINT = 0.12  # Rubber is gray. Its red or blue may differ from its green by this share.
_GOOD_RUBBER_LEVEL = 0.12  # White ink, eight times as bright, then just stays unsaturated.
_LARGEST_STEP = 8.0  # A picture that is nearly black or white says little about the right exposure.


def judge_picture(config: StationConfig, camera: Camera, seen: Measured) -> Iterator[Item]:
    """All that a tire shows which lies still."""
    yield (exposure := _exposure(config, seen.light, seen.tire))
    if seen.tire:
        yield _focus(seen.tire)
        if exposure.ok:
            yield _color(config, camera, seen.rgb, seen.tire)
        yield _room(config, seen.rgb, seen.tire)


def judge_timing(
    config: StationConfig, seen: Measured, later: Photo | None, beam_s: float
) -> Iterator[Item]:
    """`later` shows the same tire a moment after. A burst needs none."""
    if (tire := seen.tire) is None:
        yield Item(
            "delay",
            False,
            "The picture shows no tire. If the light is right, set timing.delay_ms to the time "
            "that a tire's center needs from the beam's breaking to the middle of the picture. "
            "If you can see a whole tire in it, correct recipe.mm_per_px.",
        )
        return
    mm_per_px = config.recipe.mm_per_px
    height, width = seen.rgb.shape[:2]
    offset_mm = (_center(tire) - complex(width - 1, height - 1) / 2) * mm_per_px
    velocity = _velocity_px_s(config, seen, later) * mm_per_px
    if abs(velocity) < _MIN_SPEED_MM_S:
        yield _place(tire, offset_mm)
        return
    # It is the middle of a burst that belongs in the middle of the picture.
    offset_mm += seen.travel_px * mm_per_px / 2
    yield _delay(config, tire, offset_mm, velocity, 1000 * (seen.photo.exposed_s[0] - beam_s))
    yield _blur(config, abs(velocity))


def _velocity_px_s(config: StationConfig, seen: Measured, later: Photo | None) -> complex:
    """0 if nothing shows it."""
    if seen.photo.length_s:
        return seen.travel_px / seen.photo.length_s
    if seen.tire and later and (moved := find_tire(later.frame.rgb(), config.recipe)):
        return (_center(moved) - _center(seen.tire)) / (
            later.exposed_s[0] - seen.photo.exposed_s[0]
        )
    return 0


def _center(tire: Tire) -> complex:
    return complex(tire.outer.x, tire.outer.y)


def _exposure(config: StationConfig, light: Light, tire: Tire | None) -> Item:
    limits = config.recipe.light
    error = light_fault(light, limits, tire is not None)
    levels = (
        f"{'The rubber' if tire else 'The picture'} is at {light.rubber_level:.0%} of white, "
        f"and {light.saturated_share:.1%} of it is saturated."
    )
    if error is None:
        return Item("exposure", True, levels)
    wanted, found = _GOOD_RUBBER_LEVEL, light.rubber_level
    if limits.background_level:
        wanted, found = limits.background_level, light.background_level
    factor = min(max(wanted / max(found, 1e-3), 1 / _LARGEST_STEP), _LARGEST_STEP)
    if error.fault is faults.LIGHT_TOO_DARK:
        remedy = (
            "See that the light flashes and that strobe.pulse_ms outlasts the trigger; "
            "then raise strobe.intensity_percent, the aperture or camera.exposure_us."
        )
    else:
        remedy = "Lower camera.exposure_us or camera.gain_db, or close the aperture."
    fix = {"camera": {"exposure_us": max(round(config.camera.exposure_us * factor), 1)}}
    return Item("exposure", False, f"{error}. {levels} {remedy}", fix=fix)


def _focus(tire: Tire) -> Item:
    if error := focus_fault(tire):
        return Item("focus", False, f"{error}. Clean the window, and focus on the sidewall.")
    return Item("focus", True, f"The tire's edges are blurred by {tire.blur_px:.1f} pixels.")


def _color(config: StationConfig, camera: Camera, rgb: Pixels, tire: Tire) -> Item:
    """By the rubber's darker half, where there is no ink and no glare."""
    samples = sidewall_pixels(rgb, tire.outer, tire.bore).astype(float)
    darker = samples[np.argsort(samples.sum(axis=1))[: len(samples) // 2 + 1]]
    red, green, blue = np.maximum(darker.mean(axis=0), 1).tolist()
    seen = f"The rubber's red is {red / green:.0%} of its green, and its blue {blue / green:.0%}."
    if max(abs(red / green - 1), abs(blue / green - 1)) <= _MOST_TINT:
        return Item("color", True, seen)
    if not (tables := camera.balancing(green / red, green / blue)):
        return Item(
            "color", False, f"{seen} Set the white balance in the camera, or use white light."
        )
    others = [table for table in config.camera.features if table.keys() != tables[0].keys()]
    ratios = " and ".join(" ".join(map(str, table.values())) for table in tables)
    remedy = (
        f"Set the white balance to {ratios}, with {' and '.join(tables[0])} in camera.features."
    )
    return Item("color", False, f"{seen} {remedy}", fix={"camera": {"features": others + tables}})


def _room(config: StationConfig, rgb: Pixels, tire: Tire) -> Item:
    """Across the belt, which runs along the picture's long side. Along it, the delay decides."""
    height, width = rgb.shape[:2]
    across_px, at_px = (height, tire.outer.y) if height <= width else (width, tire.outer.x)
    spare_px = min(at_px, across_px - at_px) - largest_radius_px(config, tire)
    spare_mm = spare_px * tire.diameter_mm / (2 * tire.outer.semi_major_px)
    largest = f"A tire of {config.recipe.max_tire_mm:g} mm"
    if spare_mm >= 0:
        return Item(
            "room", True, f"{largest} would have {spare_mm:.0f} mm to spare across the belt."
        )
    remedy = "Center the guides or raise the camera, or correct recipe.max_tire_mm and mm_per_px."
    return Item("room", False, f"{largest} would be cut off by {-spare_mm:.0f} mm. {remedy}")


def _delay(
    config: StationConfig, tire: Tire, offset_mm: complex, velocity: complex, taken_ms: float
) -> Item:
    speed_mm_s = abs(velocity)
    turned_mm = offset_mm * speed_mm_s / velocity  # Real along the belt, imaginary across it.
    past_mm, aside_mm = turned_mm.real, abs(turned_mm.imag)
    # The beam sees a tire's front edge, so a larger tire's center is further behind.
    # The largest has the least room, and is the one to center.
    larger_ms = 1000 * max(config.recipe.max_tire_mm - tire.diameter_mm, 0) / 2 / speed_mm_s
    centered_ms = taken_ms - 1000 * past_mm / speed_mm_s
    seen = (
        f"At {speed_mm_s:.0f} mm/s, this {tire.diameter_mm:.0f} mm tire was {abs(past_mm):.0f} mm "
        f"{'past' if past_mm > 0 else 'short of'} the middle, and {aside_mm:.0f} mm to one side."
    )
    slack_ms = 1000 * _OFF_CENTER_MM / speed_mm_s
    if not centered_ms - slack_ms <= config.timing.delay_ms <= centered_ms + larger_ms + slack_ms:
        delay_ms = round(max(centered_ms, 0))
        advice = f"Set timing.delay_ms = {delay_ms}, and repeat with your largest tire."
        return Item("delay", False, f"{seen} {advice}", fix={"timing": {"delay_ms": delay_ms}})
    if tire.clipped:
        return Item(
            "delay", False, f"{seen} It is cut off: center the guides, or raise the camera."
        )
    return Item("delay", True, seen)


def _place(tire: Tire, offset_mm: complex) -> Item:
    """With one picture, the belt's direction and speed are unknown."""
    across = f"{abs(offset_mm.real):.0f} mm {'right' if offset_mm.real > 0 else 'left'} of"
    down = f"{abs(offset_mm.imag):.0f} mm {'below' if offset_mm.imag > 0 else 'above'}"
    seen = f"The tire is {across} and {down} the middle of the picture."
    if tire.clipped or abs(offset_mm) > 2 * _OFF_CENTER_MM:
        advice = "Change timing.delay_ms by the distance along the belt, divided by its speed."
        return Item("delay", False, f"{seen} {advice}")
    return Item("delay", True, seen)


def _blur(config: StationConfig, speed_mm_s: float) -> Item:
    exposure_us = config.camera.exposure_us
    blur_px = speed_mm_s * exposure_us / 1e6 / config.recipe.mm_per_px
    seen = f"The tire moves {blur_px:.1f} px during the exposure."
    if blur_px > _MAX_BLUR_PX:
        advice = f"Lower camera.exposure_us to {exposure_us / blur_px:.0f}, and add light."
        gain_db = round(config.camera.gain_db + 20 * math.log10(blur_px), 1)
        fix = {"camera": {"exposure_us": round(exposure_us / blur_px), "gain_db": gain_db}}
        return Item("blur", False, f"{seen} {advice}", fix=fix)
    return Item("blur", True, seen)

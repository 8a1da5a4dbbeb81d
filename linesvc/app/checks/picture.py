"""Says from a test picture whether the exposure, the focus and the trigger delay are right."""

from collections.abc import Iterator
from dataclasses import dataclass

from linesvc.app.checks.item import Item
from linesvc.config import StationConfig
from linesvc.domain import faults
from linesvc.domain.decision import focus_fault, light_fault
from linesvc.domain.findings import Light, Tire
from linesvc.domain.frame import Frame
from linesvc.vision.light import measure_light
from linesvc.vision.tire import find_tire

_MAX_BLUR_PX = 1.5
_MIN_SPEED_MM_S = 20
_OFF_CENTER_MM = 50


@dataclass(frozen=True)
class Photo:
    frame: Frame
    exposed_s: float

    def developed(self) -> Frame:
        """In color, so that any viewer can show it."""
        return Frame(self.frame.rgb(), simulated=self.frame.simulated)


def judge_picture(
    config: StationConfig, photo: Photo, later: Photo | None, beam_s: float | None
) -> Iterator[Item]:
    """`later` shows the same tire a moment after. `beam_s` is None if no tire broke the beam."""
    rgb = photo.frame.rgb()
    tire = find_tire(rgb, config.recipe)
    yield _exposure(config, measure_light(rgb, tire), tire)
    if tire:
        yield _focus(tire)
    if beam_s is None:
        yield Item("delay", False, "Not tried: the PLC saw no tire. Send one, or raise --wait-s.")
        return
    if tire is None:
        yield Item(
            "delay",
            False,
            "The picture shows no tire. If the light is right, set timing.delay_ms to the time "
            "that a tire's center needs from the beam's breaking to the middle of the picture. "
            "If you can see a whole tire in it, correct recipe.mm_per_px.",
        )
        return
    mm_per_px = config.recipe.mm_per_px
    height, width = rgb.shape[:2]
    offset_mm = (_center(tire) - complex(width - 1, height - 1) / 2) * mm_per_px
    moved = later and find_tire(later.frame.rgb(), config.recipe)
    if later and moved:
        velocity = (
            (_center(moved) - _center(tire)) * mm_per_px / (later.exposed_s - photo.exposed_s)
        )
        if abs(velocity) >= _MIN_SPEED_MM_S:
            taken_ms = 1000 * (photo.exposed_s - beam_s)
            yield _delay(config, tire, offset_mm, velocity, taken_ms)
            yield _blur(config, abs(velocity))
            return
    yield _place(tire, offset_mm)


def _center(tire: Tire) -> complex:
    return complex(tire.outer.x, tire.outer.y)


def _exposure(config: StationConfig, light: Light, tire: Tire | None) -> Item:
    error = light_fault(light, config.recipe.light, tire is not None)
    levels = (
        f"{'The rubber' if tire else 'The picture'} is at {light.rubber_level:.0%} of white, "
        f"and {light.saturated_share:.1%} of it is saturated."
    )
    if error is None:
        return Item("exposure", True, levels)
    if error.fault is faults.LIGHT_TOO_DARK:
        remedy = (
            "See that the light flashes and that strobe.pulse_ms outlasts the trigger; "
            "then raise strobe.intensity_percent, the aperture or camera.exposure_us."
        )
    else:
        remedy = "Lower camera.exposure_us or camera.gain_db, or close the aperture."
    return Item("exposure", False, f"{error}. {levels} {remedy}")


def _focus(tire: Tire) -> Item:
    if error := focus_fault(tire):
        return Item("focus", False, f"{error}. Clean the window, and focus on the sidewall.")
    return Item("focus", True, f"The tire's edges are blurred by {tire.blur_px:.1f} pixels.")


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
        advice = (
            f"Set timing.delay_ms = {max(centered_ms, 0):.0f}, and repeat with your largest tire."
        )
        return Item("delay", False, f"{seen} {advice}")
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
        return Item("blur", False, f"{seen} {advice}")
    return Item("blur", True, seen)

"""Names an ink, whatever the brightness and the cast of the light."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from linesvc.domain.recipe import UNKNOWN_COLOR, Ink

Color = Iterable[float]
"""Red, green and blue."""

_NEUTRAL_BELOW = 0.25
_PALING = 1.5  # Gray rubber under thin ink pales the color that the ink shows.
_HUE_TOLERANCE_DEG = 16.0
_DEG_PER_SATURATION = 30.0  # Only settles between inks of like hue, such as red and pink.
_MAX_CAST = 1.35
_HUES_DEG = {
    "red": 0,
    "orange": 28,
    "yellow": 52,
    "green": 125,
    "blue": 215,
    "purple": 275,
    "pink": 325,
}


def name_of_ink(ink: Color, rubber: Color, inks: Mapping[str, Ink]) -> str:
    """The recipe's name for an ink, or `unknown`.

    A tint of the rubber may be the light's or its own, so the ink is judged both as it looks
    and by what it adds to rubber made gray.
    """
    hue_deg, saturation = _hue_and_saturation(ink)
    added_hue_deg = _hue_and_saturation(_added(ink, rubber))[0]
    neutral = not is_colored(ink, rubber)
    costs = {}
    for name, taught in inks.items():
        taught_hue_deg, taught_saturation = _hue_and_saturation(taught)
        turn_deg = min(
            abs(math.remainder(seen_deg - taught_hue_deg, 360))
            for seen_deg in (hue_deg, added_hue_deg)
        )
        if (taught_saturation < _NEUTRAL_BELOW) == neutral and (
            neutral or turn_deg < _HUE_TOLERANCE_DEG
        ):
            costs[name] = _DEG_PER_SATURATION * abs(saturation - taught_saturation)
            costs[name] += 0.0 if neutral else turn_deg
    return min(costs, key=costs.__getitem__, default=UNKNOWN_COLOR)


def common_name(color: Color) -> str:
    """What people call a color, whatever the recipe's inks are."""
    hue_deg, saturation = _hue_and_saturation(color)
    if saturation < _NEUTRAL_BELOW / _PALING:
        return "white"
    return min(_HUES_DEG, key=lambda name: abs(math.remainder(hue_deg - _HUES_DEG[name], 360)))


def is_colored(ink: Color, rubber: Color) -> bool:
    saturation, added = (_hue_and_saturation(each)[1] for each in (ink, _added(ink, rubber)))
    return min(_PALING * saturation, added) >= _NEUTRAL_BELOW


def ink_contrast(ink: Color, rubber: Color, taught: Ink | None) -> float:
    """How far the ink has come on the way from this rubber (0) to the recipe's ink (1).

    A colored ink gets no more than its chroma shows, which sheen cannot raise.
    """
    seen, base = np.fromiter(ink, float), np.fromiter(rubber, float)
    goal = np.array(taught) if taught else 255 * seen / max(seen.max(), 1)
    way = goal - base
    contrast = max(float(way @ (seen - base)), 0.0) / max(float(way @ way), 1.0)
    if taught is None or _hue_and_saturation(taught)[1] < _NEUTRAL_BELOW:
        return contrast
    return min(contrast, float(np.ptp(seen - base) / np.ptp(goal)))


def _added(ink: Color, rubber: Color) -> list[float]:
    """What the ink adds to the rubber, under the light that would make the rubber gray."""
    floor = 8.0  # The tint of nearly black rubber is noise.
    ink, rubber = [*map(float, ink)], [*map(float, rubber)]
    gray = sum(rubber) / 3 + floor
    return [
        (seen - base) * min(max(gray / (base + floor), 1 / _MAX_CAST), _MAX_CAST)
        for seen, base in zip(ink, rubber, strict=True)
    ]


def _hue_and_saturation(color: Color) -> tuple[float, float]:
    """Unlike `colorsys`, this takes a difference of colors, which may be negative."""
    red, green, blue = color = [float(each) for each in color]
    hue_deg = math.degrees(math.atan2(math.sqrt(3) * (green - blue), 2 * red - green - blue))
    return hue_deg, (max(color) - min(color)) / max(*color, 1.0)

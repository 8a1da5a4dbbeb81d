"""Names an ink, whatever the brightness and the cast of the light."""

import math
from collections.abc import Mapping, Sequence

from linesvc.domain.recipe import UNKNOWN_COLOR, Ink

_NEUTRAL_BELOW = 0.25
_PALING = 1.5  # Gray rubber under thin ink pales the color that the ink shows.
_HUE_TOLERANCE_DEG = 16.0
_DEG_PER_SATURATION = 30.0  # Only settles between inks of like hue, such as red and pink.
_MAX_CAST = 1.35


def identify_ink(
    ink: Sequence[float], rubber: Sequence[float], inks: Mapping[str, Ink]
) -> tuple[str, float]:
    """The recipe's name for an ink (or `unknown`), and its contrast.

    A tint of the rubber may be the light's or its own, so the ink is judged both as it looks
    and by what it adds to rubber made gray.
    """
    hue_deg, saturation = _hue_and_saturation(ink)
    added_hue_deg, added_saturation = _hue_and_saturation(_added(ink, rubber))
    neutral = min(_PALING * saturation, added_saturation) < _NEUTRAL_BELOW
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
    if not costs:
        return (
            UNKNOWN_COLOR,
            _contrast(ink, rubber, [255 * each / max(*ink, 1) for each in ink]),
        )
    name = min(costs, key=costs.__getitem__)
    return name, _contrast(ink, rubber, inks[name])


def chroma_contrast(ink: Sequence[float], rubber: Sequence[float], taught: Ink | None) -> float:
    """The contrast by color alone, which sheen cannot raise. Infinite for an ink without color."""
    if taught is None or _hue_and_saturation(taught)[1] < _NEUTRAL_BELOW:
        return math.inf
    added = [seen - base for seen, base in zip(ink, rubber, strict=True)]
    return (max(added) - min(added)) / (max(taught) - min(taught))


def _contrast(ink: Sequence[float], rubber: Sequence[float], taught: Sequence[float]) -> float:
    """How far the ink has come on the way from this rubber (0) to the recipe's ink (1)."""
    way = [goal - base for goal, base in zip(taught, rubber, strict=True)]
    come = sum(step * (seen - base) for step, seen, base in zip(way, ink, rubber, strict=True))
    return max(come, 0.0) / max(sum(step * step for step in way), 1.0)


def _added(ink: Sequence[float], rubber: Sequence[float]) -> list[float]:
    """What the ink adds to the rubber, under the light that would make the rubber gray."""
    floor = 8.0  # The tint of nearly black rubber is noise.
    gray = sum(rubber) / 3 + floor
    return [
        (seen - base) * min(max(gray / (base + floor), 1 / _MAX_CAST), _MAX_CAST)
        for seen, base in zip(ink, rubber, strict=True)
    ]


def _hue_and_saturation(color: Sequence[float]) -> tuple[float, float]:
    """Unlike `colorsys`, this takes a difference of colors, which may be negative."""
    red, green, blue = color
    hue_deg = math.degrees(math.atan2(math.sqrt(3) * (green - blue), 2 * red - green - blue))
    return hue_deg, (max(color) - min(color)) / max(*color, 1.0)

"""Names an ink, whatever the brightness and the cast of the light."""

import colorsys
import math
from collections.abc import Mapping, Sequence

from linesvc.recipe import UNKNOWN_COLOR, Ink

_NEUTRAL_BELOW = 0.3
_HUE_TOLERANCE_DEG = 25.0
_DEG_PER_SATURATION = 30.0  # Only settles between inks of like hue, such as red and pink.
_MAX_CAST = 1.35


def name_color(ink: Sequence[float], rubber: Sequence[float], inks: Mapping[str, Ink]) -> str:
    """The recipe's name for an ink seen on this rubber, or `unknown`."""
    hue_deg, saturation = _hue_and_saturation(ink)
    added_hue_deg, _ = _hue_and_saturation(_added(ink, rubber))
    neutral = is_neutral(ink, rubber)
    best, best_cost = UNKNOWN_COLOR, math.inf
    for name, taught in inks.items():
        if is_neutral(taught, (0, 0, 0)) != neutral:
            continue
        taught_hue_deg, taught_saturation = _hue_and_saturation(taught)
        turn_deg = min(
            abs(math.remainder(seen_deg - taught_hue_deg, 360))
            for seen_deg in (hue_deg, added_hue_deg)
        )
        if neutral or turn_deg < _HUE_TOLERANCE_DEG:
            cost = _DEG_PER_SATURATION * abs(saturation - taught_saturation)
            cost += 0.0 if neutral else turn_deg
            if cost < best_cost:
                best, best_cost = name, cost
    return best


def is_neutral(ink: Sequence[float], rubber: Sequence[float]) -> bool:
    """Whether the ink is white, in itself or under the cast that the rubber shows.

    Both readings are tried, since a tint of the rubber may be the light's or its own.
    """
    own = 1.5 * _hue_and_saturation(ink)[1]  # Gray rubber under thin ink pales its own color.
    return min(own, _hue_and_saturation(_added(ink, rubber))[1]) < _NEUTRAL_BELOW


def contrast(ink: Sequence[float], rubber: Sequence[float], taught: Ink) -> float:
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
    low = min(color)
    hue, _, chroma = colorsys.rgb_to_hsv(*(channel - low for channel in color))
    return 360 * hue, chroma / max(*color, 1.0)

"""Looks for a sidewall near one hypothesis after another, until one is convincing."""

import math

import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.ellipse import Doubles
from linesvc.vision.tire.hypotheses import hypotheses
from linesvc.vision.tire.polar import harmonics
from linesvc.vision.tire.sidewall import TALL, Sidewall, sidewall_near

_WORTH_A_LOOK, _LEAST_BELIEF, _CONVINCING, _CERTAIN = 0.25, 0.4, 0.9, 0.97  # Beliefs.
_MOST_LOOKS, _MOST_SKEW = 4, 0.035
CLOSE_FANS = 4  # For a last look, with more rays, if nothing was convincing.
_MIN_RADIUS_PX = 32
_WIDTHS = (0.13, 0.92)  # In log radius.
_BRIGHTEST_RUBBER, _MOST_SATURATION = 215, 0.45
_AROUND = harmonics(32)[:, [1, 2, 0]].T


def best_sidewall(rgb: Pixels) -> Sidewall | None:
    found: list[Sidewall] = []
    for start in hypotheses(rgb):
        sidewall = _settled(rgb, start)
        if sidewall.belief > _LEAST_BELIEF and _could_be_a_tire(rgb, sidewall):
            if sidewall.belief > _CONVINCING and _off_center(rgb, sidewall) < 1:
                return sidewall
            found.append(sidewall)
    if not found:
        return None
    # Of two tires, the one under the camera is meant.
    best = max(found, key=lambda each: _merit(each) - 0.3 * _off_center(rgb, each))
    closer = sidewall_near(rgb, best.middle, CLOSE_FANS)
    return closer if closer.belief > 0.7 * best.belief and _could_be_a_tire(rgb, closer) else best


def _settled(rgb: Pixels, start: Doubles) -> Sidewall:
    """Look again from the middle of what was found, since parallel edges are the easiest to see."""
    looks = [sidewall_near(rgb, start)]
    while len(looks) < _MOST_LOOKS and max(looks[-1].beliefs) > _WORTH_A_LOOK:
        last = looks[-1]
        certain = last.belief > _CERTAIN and last.skew < 2 * _MOST_SKEW
        if certain or (last.skew < _MOST_SKEW and len(looks) > 1):
            break
        looks.append(sidewall_near(rgb, last.middle))
    return max(looks, key=_merit)


def _merit(sidewall: Sidewall) -> float:
    tall = max(sidewall.width - TALL, 0.0)
    return math.sqrt(math.prod(sidewall.beliefs)) - sidewall.skew - 2 * tall


def _off_center(rgb: Pixels, sidewall: Sidewall) -> float:
    """In radii."""
    outer = sidewall.outer
    return math.hypot(outer.x - rgb.shape[1] / 2, outer.y - rgb.shape[0] / 2) / outer.semi_major_px


def _could_be_a_tire(rgb: Pixels, sidewall: Sidewall) -> bool:
    x, y = np.maximum(sidewall.middle @ _AROUND, 0).astype(int)
    pixels = rgb[np.minimum(y, rgb.shape[0] - 1), np.minimum(x, rgb.shape[1] - 1)]
    low, _, high = sorted(np.sort(pixels, axis=0)[len(pixels) // 2].tolist())
    return bool(
        high - low < _MOST_SATURATION * (high + 20)  # The color of black means nothing.
        and low < _BRIGHTEST_RUBBER
        and sidewall.outer.semi_minor_px > _MIN_RADIUS_PX
        and _WIDTHS[0] < sidewall.width < _WIDTHS[1]
    )

"""Tries the rubber beside one RANSAC hypothesis after another, until a sidewall is convincing."""

import math
from collections.abc import Iterator

import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.ellipse import Doubles, from_affine
from linesvc.vision.tire.hypotheses import hypotheses
from linesvc.vision.tire.polar import harmonics, snapped
from linesvc.vision.tire.sidewall import Sidewall, sidewall_through

_ROUNDS = ((120, 1), (400, 4), (1200, 8))
_LEAST_SUPPORT, _ENOUGH_FROM_ABOVE, _ENOUGH = 0.15, 0.4, 0.66
_LEAST_SCORE, _CLEAR_SCORE = 0.88, 1.6
_MIN_RADIUS_PX = 32
_WIDTHS, _USUAL_WIDTH = (0.13, 0.92), 0.22  # In log radius.
_BRIGHTEST_RUBBER, _MOST_SATURATION = 160, 0.45
_AROUND = harmonics(32)[:, [1, 2, 0]].T


def best_sidewall(rgb: Pixels) -> Sidewall | None:
    found: list[Sidewall] = []

    def edges() -> Iterator[Doubles]:
        yield from hypotheses(rgb, _ROUNDS)
        for _ in range(2 if found else 0):  # The best bead so far is a better hypothesis than most.
            yield found[0].bead

    for tried, edge in enumerate(edges()):
        rough = from_affine(edge)
        if not tried and rough.semi_minor_px > 0.95 * rough.semi_major_px:
            # From above, the upper and lower bead together can pass for one slanted ellipse.
            radius = (rough.semi_major_px + rough.semi_minor_px) / 2
            circle = np.array([[radius, 0, rough.x], [0, radius, rough.y]])
            refined = snapped(rgb, circle, 0.008, 64, 1.0)
        else:
            refined = snapped(rgb, snapped(rgb, edge, 0.008, 64, 0.0), 0.006, 64, 0.0)
        for start in _beside(rgb, refined):
            found += _sidewalls(rgb, start, max((each.score for each in found), default=0.0))
            found.sort(key=lambda sidewall: -_merit(rgb, sidewall))
            if found and _is_conclusive(rgb, found[0]):
                return found[0]
    return found[0] if found else None


def _beside(rgb: Pixels, edge: Doubles) -> list[Doubles]:
    """Ellipses outside and inside an edge that may run on rubber, the darker first."""
    levels = {factor: _rubber_level(rgb, _grown(edge, factor)) for factor in (1.15, 0.88)}
    if not levels[1.15]:  # The edge may be well inside a wheel.
        levels[1.55] = _rubber_level(rgb, _grown(edge, 1.55))
    return [_grown(edge, each) for each in sorted(levels, key=levels.__getitem__) if levels[each]]


def _sidewalls(rgb: Pixels, start: Doubles, best_score: float) -> Iterator[Sidewall]:
    """The ring through `start`, and the one around it if that is darker, as around a wheel."""
    for _ in range(2):
        rough = sidewall_through(rgb, start, 0.1)
        if rough.support < 0.2 * _LEAST_SUPPORT:
            return
        if rough.score > 0.4 * best_score and _rubber_level(rgb, rough.middle):
            sidewall = sidewall_through(rgb, rough.middle, rough.width)
            if sidewall.score < 0.75 * rough.score:
                sidewall = rough
            if _could_be_a_tire(sidewall):
                yield sidewall
        level, start = _rubber_level(rgb, start), _grown(rough.shoulder, 1.22)
        if not 0 < _rubber_level(rgb, start) < 0.75 * level:
            return


def _grown(ellipse: Doubles, factor: float) -> Doubles:
    return np.asarray(ellipse * (factor, factor, 1))


def _rubber_level(rgb: Pixels, ellipse: Doubles) -> int:
    """The usual brightness along an ellipse, or 0 if its color is not rubber's."""
    x, y = np.maximum(ellipse @ _AROUND, 0).astype(int)
    pixels = rgb[np.minimum(y, rgb.shape[0] - 1), np.minimum(x, rgb.shape[1] - 1)]
    low, middle, high = sorted(np.sort(pixels, axis=0)[len(pixels) // 2].tolist())
    gray = high - low < _MOST_SATURATION * (high + 20)  # The color of black means nothing.
    # In an overexposed picture rubber is bright, but the conveyor is brighter.
    dark = low < _BRIGHTEST_RUBBER or middle < 0.85 * np.median(rgb[::64, ::64, 1])
    return int(middle) + 1 if gray and dark else 0


def _could_be_a_tire(sidewall: Sidewall) -> bool:
    return (
        sidewall.support > _LEAST_SUPPORT
        and sidewall.score > _LEAST_SCORE
        and sidewall.outer.semi_minor_px > _MIN_RADIUS_PX
        and _WIDTHS[0] < sidewall.width < _WIDTHS[1]
    )


def _merit(rgb: Pixels, sidewall: Sidewall) -> float:
    """Of nested rings the outer is the tire. Of two tires, the one under the camera is meant."""
    outer = sidewall.outer
    off_center = math.hypot(outer.x / rgb.shape[1] - 0.5, outer.y / rgb.shape[0] - 0.5)
    size = 1.5 * math.log(outer.semi_major_px)
    return sidewall.score + size - 0.6 * off_center


def _is_conclusive(rgb: Pixels, sidewall: Sidewall) -> bool:
    """A slanted tire has several rings that are nearly right. One seen from above does not."""
    outer, bore = sidewall.outer, sidewall.bore
    if math.hypot(outer.x - rgb.shape[1] / 2, outer.y - rgb.shape[0] / 2) > outer.semi_major_px:
        return False  # It may be the next tire.
    if sidewall.score < _CLEAR_SCORE or sidewall.width < _USUAL_WIDTH:
        return False
    slant = max(
        math.hypot(outer.x - bore.x, outer.y - bore.y) / outer.semi_major_px / 1.5,
        *(1 - edge.semi_minor_px / edge.semi_major_px for edge in (outer, bore)),
    )
    return sidewall.support > (_ENOUGH_FROM_ABOVE if slant < 0.01 else _ENOUGH)

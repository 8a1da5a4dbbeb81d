"""Describes a line, with its surroundings straightened along it.

A tile's histograms cannot tell a crack from a molded groove. Along the line they can: a crack
meanders, ends in plain rubber, and crosses the relief where a groove runs beside it.
"""

import functools
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.surface.profiles import Points, as_rows, compressed, depths_at, quantiles
from linesvc.vision.surface.shading import PLAIN
from linesvc.vision.surface.svm import Features, Floats

_NEAR_PX = np.arange(-4, 5, dtype=np.float32)[:, None]
_HALF_PX = np.array([1, 2, 3, 4, 5.5, 7, 9, 11, 14, 17, 20], np.float32)
_ACROSS_PX = np.concatenate([-_HALF_PX[::-1], [0], _HALF_PX], dtype=np.float32)[:, None]
_FLOOR = len(_HALF_PX)
_FLANKS = np.repeat(np.eye(4, dtype=np.float32), (3, 4, 4, 3), axis=0) / 3.5
_OUTSIDE = np.r_[:7, -7:0]
_SCALES_PX = (0.8, 1.6, 3.2, 6.4, 12.8)
_LBP_LIMITS = np.array([3, 5, 9, 14, 22], np.float32)[:, None, None]
_MOLDED_SHARES = (0.1, 0.25, 0.4, 0.6, 0.85)
_SAMPLES, _SHORTEST_PX = 32, 10
_BEYOND_PX = np.arange(3, 14)
_FAINTEST_SHARE, _GAP_COST = 0.4, 4  # A crack may fade, but what lies past a gap is another line.
_GAPING = 20  # So deep a line may be too wide to show its banks.


@dataclass(frozen=True)
class Lines:
    """`points` is (lines, points), along the part of each traced line that stands out."""

    points: Points
    features: Features


def describe_lines(pixels: Pixels, edges: Pixels | None, traced: Floats, signs: Floats) -> Lines:
    """A sign is 1 for a dark line and -1 for a bright one.

    `edges` are the mold's, if it is known, at half the resolution.
    """
    smoothing, derivatives = _filters(traced.shape[1])
    rough = _filtered(traced.view(np.complex64)[..., 0], smoothing)
    normals = 1j * _unit(_filtered(rough, derivatives[1]))
    near = depths_at(pixels, rough[:, None] + _NEAR_PX * normals[:, None], signs)
    weights = (near[:, 1:-1] - np.maximum(near[:, 1], near[:, -2])[:, None]).clip(0) ** 2 + 1e-3
    points = rough + normals * (weights * _NEAR_PX[1:-1]).sum(axis=1) / weights.sum(axis=1)
    floor = near[:, 3:6].max(axis=1)
    banks = np.maximum(near[:, :3].min(axis=1), near[:, -3:].min(axis=1))
    strength = np.asarray(cv2.blur(floor - banks + (floor - _GAPING).clip(0), (3, 1)), np.float32)

    first, last = _extent(strength)
    line = np.arange(len(points))[:, None]
    along = first + (last - first) * np.arange(_SAMPLES) // (_SAMPLES - 1)
    headings = _unit(_filtered(points, derivatives)[:, line, along].swapaxes(0, 1))
    points = points[line, along]
    tile = depths_at(pixels, points[:, None] + _ACROSS_PX * 1j * headings[:, 2, None], signs)
    mirrored = tile[:, :_FLOOR].sum(axis=(1, 2)) < tile[:, _FLOOR + 1 :].sum(axis=(1, 2))
    tile[mirrored] = tile[mirrored, ::-1]  # The darker side comes first.

    within = strength[line, along]
    course = as_rows(
        _meander(headings), _ends(strength, first, last, within), _molded(edges, points)
    )
    hog = as_rows(_gradients(tile), course)
    return Lines(points, Features(hog, as_rows(_patterns(tile, last - first), course)))


@functools.cache
def _filters(count: int) -> tuple[Floats, Floats]:
    """As matrices on a line's points: a light smoothing, and the derivative at each scale."""

    def smoothing(sigma_px: float) -> Floats:
        size, same = (int(6 * sigma_px) | 1, 1), np.eye(count, dtype=np.float32)
        return np.asarray(cv2.GaussianBlur(same, size, sigma_px, borderType=cv2.BORDER_REPLICATE))

    return smoothing(1), np.stack([np.gradient(smoothing(each), axis=1) for each in _SCALES_PX])


def _filtered(points: Points, matrix: Floats) -> Points:
    x, y = (np.ascontiguousarray(part) @ matrix for part in (points.real, points.imag))
    return np.asarray(x + 1j * y)


def _unit(steps: Points) -> Points:
    return np.asarray(steps * (1 / (abs(steps) + 1e-6)))


def _extent(strength: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first and last point, (lines, 1), of what is about as strong as the middle."""
    count = strength.shape[1]
    level = quantiles(strength[:, count // 2 - 20 : count // 2 + 21], 0.75)
    excess = np.minimum(strength, level) - _FAINTEST_SHARE * level
    gain = np.cumsum(np.minimum(excess, _GAP_COST * excess), axis=1)
    last = np.argmax(gain - np.minimum.accumulate(gain, axis=1), axis=1, keepdims=True)
    first = np.argmin(np.where(np.arange(count) <= last, gain, np.inf), axis=1, keepdims=True)
    lacking = (_SHORTEST_PX - (last - first)).clip(0) // 2
    return (first - lacking).clip(0), (last + lacking).clip(0, count - 1)


def _meander(headings: Points) -> Floats:
    """How far the heading at each scale strays from the next, and whether it bends both ways."""
    strays = np.angle(headings[:, :-1] * headings[:, 1:].conj())[..., 2:-2]
    both_ways = np.minimum(strays.clip(0).mean(axis=2), (-strays).clip(0).mean(axis=2))
    radial = abs(headings[:, 2].imag).mean(axis=1)
    return np.sqrt(as_rows(quantiles(abs(strays), 0.25, 0.5, 0.8), both_ways, radial / 8))


def _ends(
    strength: Floats, first: NDArray[np.intp], last: NDArray[np.intp], within: Floats
) -> Floats:
    """The line's length, how evenly strong it is, and how much of it goes on at either end."""
    spread = quantiles(within, 0.1, 0.3, 0.9, 0.5)
    usual = spread[:, -1:].clip(0) + 1
    beyond = np.stack([first - _BEYOND_PX, last + _BEYOND_PX], axis=1).clip(
        0, strength.shape[1] - 1
    )
    left = strength[np.arange(len(strength))[:, None, None], beyond].mean(axis=2)
    shares = np.hstack([np.sort(left), spread[:, :-1]]) / usual
    return as_rows(np.log(last - first + 1), np.log(usual), shares.clip(0, 2))


def _molded(edges: Pixels | None, points: Points) -> Floats:
    """How much of the line lies on the mold's own edges. A poor fit leaves lines only there."""
    if edges is None:
        return np.zeros((len(points), len(_MOLDED_SHARES)), np.float32)
    places = ((points - (0.5 + 0.5j)) / 2).astype(np.complex64)[..., None].view(np.float32)
    on_edges = cv2.remap(edges, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    return compressed(quantiles(on_edges - np.float32(PLAIN), *_MOLDED_SHARES))


def _gradients(tile: Floats) -> Floats:
    """The usual profile across the line, and in four bands the relief along it and athwart."""
    profile = quantiles(tile, 0.5)[..., 0]
    depth = (profile[:, [_FLOOR]] - profile[:, [_FLOOR - 4, _FLOOR + 4]].mean(1)[:, None]).clip(3)
    shape = (profile[:, [_FLOOR]] - profile[:, _FLOOR - 5 : _FLOOR + 6]) / depth
    slopes = np.diff(tile, axis=1)[:, _OUTSIDE]
    parallel = np.diff(profile)[:, _OUTSIDE]
    athwart = abs(slopes - parallel[..., None]).mean(axis=2)
    bands = np.log(np.stack([abs(parallel), athwart], axis=1) @ _FLANKS + 0.7)
    sides = np.sort(np.stack([bands[..., :2], bands[..., :1:-1]], axis=-1))
    return as_rows(compressed(profile[:, 3:-3]) / 2, shape.clip(-1, 3), sides)


def _patterns(tile: Floats, length_px: NDArray[np.intp]) -> Floats:
    """LBP across the line at three radii: over what length both banks are higher by each limit."""
    floor = tile[:, _FLOOR, None]
    left, right = (tile[:, _FLOOR + side * np.array([2, 4, 6])] for side in (-1, 1))
    rises = floor - np.maximum(left, right)
    shares = (rises[:, None] > _LBP_LIMITS).mean(axis=3)
    contrasts = np.concatenate([rises, floor, (left - right)[:, 1:2]], axis=1)
    return as_rows(
        np.sqrt(shares * length_px[..., None]) / 3,
        compressed(quantiles(contrasts, 0.15, 0.5, 0.85)) / 2,
    )

"""Fits the edge spread function to a mark's undamaged edge: its exact place, blur and gamma.

A camera that applies gamma shows a half-inked pixel as about 70% ink, and would hide thin
scratches. The edge betrays it: by its skew, by its color, and by lying outside the stamp's.
"""

import math
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from linesvc.domain.recipe import Recipe, Stamps
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.ellipse import Doubles
from linesvc.vision.least_squares import least_squares
from linesvc.vision.marks.arrays import Mask, Plane, dilated
from linesvc.vision.marks.ink import Unmixed
from linesvc.vision.marks.outline import EDGE_COUNTS, RING, Outline, nearest_side
from linesvc.vision.marks.view import View

_SRGB_GAMMA = 2.2
_STEPS = 32
_INKED = np.linspace(0.0, 1.0, _STEPS + 1)
_CORNER_PX = 3.0
_SHEAR_PER_TILT = 0.06  # Its deviation, for a camera about three tire diameters away.

# The normal distribution from -4 to 4, in rows of its integral and its density.
_PER_SIGMA = 128
_NORMAL = np.array(
    [
        ((1 + math.erf(z / math.sqrt(2))) / 2, math.exp(-z * z / 2) / math.sqrt(math.tau))
        for z in np.linspace(-4, 4, 8 * _PER_SIGMA + 1)
    ]
)

# What is fitted, after the four numbers of the outline's pose.
_BLUR, _GAMMA, _LOW, _HIGH, _PLUS, _CROSS = range(4, 10)


@dataclass(frozen=True)
class EdgeSpread:
    """`levels` are the fractions that pixels show when they are `_INKED`."""

    outline: Outline
    view: View
    blur_px: float
    levels: Doubles
    gamma_stated: bool

    def intact(self, distances: Plane) -> Plane:
        """The share of each pixel that an intact mark would ink, at these distances from it."""
        spread_px = math.sqrt(max(self.blur_px**2 - 1 / 12, 0.01))  # Less a pixel's own width.
        return np.asarray(cv2.GaussianBlur((0.5 - distances).clip(0, 1), (0, 0), spread_px))

    def inked(self, fraction: Plane) -> Plane:
        """The share of each pixel that is inked. Noise may take it beyond 0 and 1."""
        low, high = self.levels[[0, -1]].tolist()
        beyond = (fraction - np.minimum(np.maximum(fraction, low), high)) / (high - low)
        return np.asarray(np.interp(fraction, self.levels, _INKED) + beyond, np.float32)


def fit_edge_spread(
    mix: Unmixed, distances: Plane, found: Outline, view: View, recipe: Recipe
) -> EdgeSpread:
    """`distances` are those from the outline as `found`."""
    gamma = recipe.camera_gamma
    exponent = gamma or _SRGB_GAMMA
    ink, rubber = mix.ink**exponent, mix.rubber**exponent
    mixed = (rubber + _INKED[:, None] * (ink - rubber)) ** (1 / exponent) - mix.rubber
    bow = mixed @ mix.weights - _INKED

    sound = _sound_edge(mix.fraction, distances)
    places = np.argwhere(sound)[:, ::-1] @ view.to_upright
    error = 0.04 + 0.5 * mix.relief
    edges = EDGE_COUNTS[found.shape]
    fit = partial(_fit, places, mix.fraction[sound], mix.clipped[sound], edges, bow, error)
    fitted = np.array([*found.pose(), 0.9, 1.0, 0.0, 1.0, 0.0, 0.0])
    expected, deviations, relations = _priors(fitted, found, view, recipe.stamps)
    if gamma is None:
        by_color = _gamma_by_color(mix.colors[sound] - mix.rubber, distances[sound], mixed)
        expected[_GAMMA], deviations[_GAMMA] = by_color
        fitted[_GAMMA] = expected[_GAMMA]
        fitted = fit(fitted, relations, deviations, expected, 4)
        # A camera either applies gamma or does not, so a clear lean decides.
        expected[_GAMMA] = min(max(0.5 + (fitted[_GAMMA] - 0.55) / 0.15, 0.0), 1.0)
    deviations[_GAMMA] = 1e-4
    fitted = fit(fitted, relations, deviations, expected, 4 if gamma else 2)

    blur_px, share, low, high, plus, cross = fitted[4:].tolist()
    if view.tilt:
        local = view.sheared(plus, cross)
        fitted[:2] = local.to_upright @ view.to_picture @ fitted[:2]
        fitted[2 : 4 if found.hole_px else 3] *= view.mm_per_px / local.mm_per_px
        view = local
    levels = np.maximum.accumulate(low + (high - low) * (_INKED + share * bow))
    return EdgeSpread(found.with_pose(fitted[:4]), view, blur_px, levels, gamma is not None)


def _priors(
    start: Doubles, found: Outline, view: View, stamps: Stamps
) -> tuple[Doubles, Doubles, Doubles]:
    """What is expected, with what deviations, of which combinations of the fitted numbers.

    Gamma fattens the ink all round, which shows against the stamp's size, and more so its hole.
    """
    stamp = Outline.of_stamp(found.shape, stamps, view.mm_per_px)
    tolerance = max(view.size_tolerance(stamps), 0.03)
    shear = 1e-4 + _SHEAR_PER_TILT * view.tilt
    expected, relations = start.copy(), np.eye(len(start))
    deviations = np.array([0.3, 0.3, 1.0, 1.0, 0.2, 0.7, 0.1, 0.1, shear, shear])
    if abs(found.radius_px / stamp.radius_px - 1.015) < 0.08:
        expected[2], deviations[2] = stamp.radius_px, tolerance / 3 * stamp.radius_px
        if found.hole_px and abs(found.hole_px - stamp.hole_px) < 1.2:
            expected[3], deviations[3] = stamp.hole_px, 2 * tolerance
            relations[3, 2] = -stamp.hole_px / stamp.radius_px
    return expected, deviations, relations


def _sound_edge(fraction: Plane, distances: Plane) -> Mask:
    """The pixels along an outline that are clear of gaps and smears."""
    damaged = (distances < -0.4) & (fraction < 0.5)
    smeared = (distances > 1.2) & (fraction > 0.5)
    return (abs(distances) < 3.0) & ~dilated(damaged | smeared, 5)


def _gamma_by_color(colors: Doubles, distances: Plane, mixed: Doubles) -> tuple[float, float]:
    """The share of gamma and its deviation, by how far half-inked pixels lie off the straight mix.

    `colors` are those of pixels at these distances, and `mixed` those of `_INKED`, less rubber's.
    """
    step, half, (even, doubt) = mixed[-1], mixed[_STEPS // 2], (0.5, 0.7)
    off = half - step * (half @ step / max(float(step @ step), 1.0))
    if len(distances) < 30 or off @ off < 0.5:
        return even, doubt
    seen, side = colors @ (off / (off @ off)), np.tanh(distances / np.float64(1.1))
    # The odd terms take up color that is more blurred than brightness.
    terms = np.column_stack([1 - side * side, side**0, side, side * (1 - side * side)])
    fit = least_squares(terms, seen, np.ones(len(seen)), np.full(4, 0.1))
    misses = seen - terms @ fit
    trust = doubt**2 / (doubt**2 + 15 * (misses @ misses) / len(seen) ** 2 + 0.15**2)
    return even + trust * (fit[0] - even), doubt * math.sqrt(1 - trust)


@fast_kernel
def _fit(
    places: Doubles,
    fractions: Plane,
    clipped: Mask,
    edges: int,
    bow: Doubles,
    error: float,
    start: Doubles,
    relations: Doubles,
    deviations: Doubles,
    expected: Doubles,
    rounds: int,
) -> Doubles:
    """Gauss-Newton with Tukey's weights. `bow` is what gamma adds to each level."""
    count, fitted = len(places), start.copy()
    rows, misses, weights = np.zeros((count + 10, 10)), np.zeros(count + 10), np.zeros(count + 10)
    for turn in range(rounds):
        outlier = 4 * error + 0.15 * max(rounds - 3 - turn, 0)
        radius, blur, plus, cross = fitted[2], fitted[_BLUR], fitted[_PLUS], fitted[_CROSS]
        cos, sin, span = math.cos(fitted[3]), math.sin(fitted[3]), fitted[_HIGH] - fitted[_LOW]
        half_side = radius * math.tan(math.pi / edges) - _CORNER_PX if edges > RING else 1.0
        for i in range(count):
            u, v = places[i, 0] - fitted[0], places[i, 1] - fitted[1]
            x, y = u + plus * u + cross * v, v - plus * v + cross * u
            reach, normal_x, normal_y = nearest_side(edges, x, y, cos, sin)
            reach += (edges <= RING) * blur * blur / (2 * reach + blur)  # Blur shrinks a circle.
            aside = x * normal_y - y * normal_x
            outer = min(max((radius - reach) / blur, -4.0), 4.0)
            inner = min(max((fitted[3] - reach) / blur, -4.0), 4.0) if edges == RING else -4.0
            at_outer = int((outer + 4) * _PER_SIGMA + 0.5)
            at_inner = int((inner + 4) * _PER_SIGMA + 0.5)
            inked = max(_NORMAL[at_outer, 0] - _NORMAL[at_inner, 0], 0.0)
            index = int(inked * _STEPS)
            rise = (bow[index + 1] - bow[index]) * _STEPS
            bend = bow[index] + rise * (inked - index / _STEPS)
            level, slope = inked + fitted[_GAMMA] * bend, span * (1 + fitted[_GAMMA] * rise) / blur
            by_outer, by_inner = slope * _NORMAL[at_outer, 1], slope * _NORMAL[at_inner, 1]
            inward = by_outer - by_inner
            rows[i, 0], rows[i, 1], rows[i, 2] = inward * normal_x, inward * normal_y, by_outer
            rows[i, 3] = inward * aside - by_inner
            rows[i, _BLUR], rows[i, _GAMMA] = inner * by_inner - outer * by_outer, span * bend
            rows[i, _LOW], rows[i, _HIGH] = 1 - level, level
            rows[i, _PLUS] = inward * (normal_y * v - normal_x * u)
            rows[i, _CROSS] = -inward * (normal_x * v + normal_y * u)
            misses[i] = fractions[i] - fitted[_LOW] - span * level
            # An overexposed pixel says only that the truth is no lower.
            counts = abs(aside) < half_side and not (clipped[i] and misses[i] < 0)
            limit = outlier / 2 if misses[i] < 0 else outlier  # Wear only darkens.
            weights[i] = counts * max(1 - (misses[i] / limit) ** 2, 0.0) ** 2
        for j in range(10):
            misses[count + j], weights[count + j] = 0.0, (0.85 * error / deviations[j]) ** 2
            for k in range(10):
                rows[count + j, k] = relations[j, k]
                misses[count + j] += relations[j, k] * (expected[k] - fitted[k])
        step = least_squares(rows, misses, weights, np.zeros(10))
        for j in range(10):
            fitted[j] += step[j]
        fitted[2] = max(fitted[2], 0.7 * start[2])
        fitted[_BLUR] = min(max(fitted[_BLUR], 0.35), 4.0)
        fitted[_GAMMA] = min(max(fitted[_GAMMA], -0.3), 1.3)
        fitted[_LOW], fitted[_HIGH] = min(fitted[_LOW], 0.3), max(fitted[_HIGH], 0.6)
    return fitted

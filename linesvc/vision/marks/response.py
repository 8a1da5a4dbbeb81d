"""Measures, on a mark's own intact edge, how the camera turns ink into levels.

A camera that applies gamma shows a half-inked pixel as about 70% ink, and would hide thin
scratches. Blur is symmetric and gamma is not, so the profile of the edge tells them apart, roughly.
A gamma given in the recipe is better.
"""

import math
from dataclasses import dataclass

import numpy as np

from linesvc.vision.compiled import kernel
from linesvc.vision.marks.arrays import Floats, Plane
from linesvc.vision.marks.least_squares import normal_equations, solve
from linesvc.vision.marks.segment import Segment

_GAMMA = 2.2
_STEPS = 32
_INKED = np.linspace(0.0, 1.0, _STEPS + 1)
# For each round of the fit: the error beyond which a pixel has no say, and how far gamma may move.
# Gamma is the finest detail of the profile, so it waits until the rest has settled.
_ROUNDS = ((0.4, 0.0), (0.25, 0.0), (0.15, 0.4), (0.12, 0.3), (0.12, 0.15), (0.12, 0.0))

# The normal distribution from -4 to 4, in rows of its integral and its density.
_PER_SIGMA = 128
_NORMAL = np.array(
    [
        ((1 + math.erf(z / math.sqrt(2))) / 2, math.exp(-z * z / 2) / math.sqrt(math.tau))
        for z in np.linspace(-4, 4, 8 * _PER_SIGMA + 1)
    ]
)

# Shift, blur, share of gamma, rubber level and ink level: where each starts, and how firmly.
_START = (0.0, 0.9, 0.3, 0.0, 1.0)
_FIRMNESS = (0.003, 0.02, 0.002, 0.5, 0.5)
_LOWEST = (-1.5, 0.3, 0.0, -0.3, 0.7)
_HIGHEST = (1.5, 4.0, 1.0, 0.3, 1.5)


@dataclass(frozen=True)
class Response:
    """The true edge lies `shift_px` outside the fitted one. `levels` are those of `_INKED`."""

    shift_px: float
    blur_px: float
    levels: Floats

    def inked(self, amount: Plane) -> Plane:
        """The share of each pixel that is inked. Noise may take it beyond 0 and 1."""
        levels = self.levels.copy()
        levels[0] += _STEPS * (levels[0] - levels[1])
        levels[-1] += _STEPS * (levels[-1] - levels[-2])
        shares = _INKED.copy()
        shares[0], shares[-1] = -1.0, 2.0
        return np.interp(amount, levels, shares).astype(np.float32)


def measure_response(
    segment: Segment, amounts: Plane, distances: Plane, camera_gamma: float | None
) -> Response:
    """Fit a blurred step to pixels along an undamaged edge, given their distances from it."""
    exponent = camera_gamma or _GAMMA
    ink, rubber = segment.ink**exponent, segment.rubber**exponent
    mixed = (rubber + _INKED[:, None] * (ink - rubber)) ** (1 / exponent)
    bow = (mixed - segment.rubber) @ segment.weights - _INKED
    # With no sound edge left, what remains known is that the outline was fitted at one half.
    amounts, distances = np.append(amounts, np.float32(0.5)), np.append(distances, np.float32(0))
    fitted = _fit_step(amounts, distances, bow, camera_gamma is not None, segment.ceiling)
    shift_px, blur_px, gamma, low, high = fitted.tolist()
    return Response(shift_px, blur_px, low + (high - low) * (_INKED + gamma * bow))


@kernel
def _fit_step(amounts: Plane, distances: Plane, bow: Floats, known: bool, ceiling: float) -> Floats:
    """`bow` is what gamma adds to each level. Unless `known`, only a share of it may apply.

    An amount over `ceiling` says only that the true one is no lower.
    """
    fitted, rows = np.empty(5), np.empty((len(amounts), 7))
    for k in range(5):
        fitted[k] = _START[k]
    for outlier, stride in _ROUNDS:
        shift, blur, gamma, low, high = fitted[0], fitted[1], fitted[2], fitted[3], fitted[4]
        for i in range(len(amounts)):
            z = min(max((shift - distances[i]) / blur, -4.0), 4.0)
            entry = int((z + 4) * _PER_SIGMA + 0.5)
            inked, density = _NORMAL[entry, 0], _NORMAL[entry, 1]
            index = int(inked * _STEPS)
            rise = (bow[index + 1] - bow[index]) * _STEPS
            bend = bow[index] + rise * (inked - index / _STEPS)
            level = inked + gamma * bend
            error = amounts[i] - low - (high - low) * level
            if amounts[i] > ceiling and error < 0:
                error = outlier
            rows[i, 0] = (high - low) * (1 + gamma * rise) * density / blur
            rows[i, 1], rows[i, 2] = -z * rows[i, 0], (high - low) * bend
            rows[i, 3], rows[i, 4], rows[i, 5] = 1 - level, level, error
            rows[i, 6] = max(1 - (error / outlier) ** 2, 0.0) ** 2
        system = normal_equations(rows, len(amounts))
        for k in range(5):
            firmness = _FIRMNESS[k] / 20 if k == 4 and ceiling < 1 else _FIRMNESS[k]
            system[k, k] += firmness
            system[k, 5] += firmness * (_START[k] - fitted[k])
        # Shift and gamma trade against each other, so the rest must follow a gamma that is cut.
        free = system.copy()
        solve(free)
        system[2, 2] += 1e9
        wanted = 1.0 if known else gamma + min(max(free[2, 5], -stride), stride)
        system[2, 5] += 1e9 * (min(max(wanted, _LOWEST[2]), _HIGHEST[2]) - gamma)
        solve(system)
        for k in range(5):
            fitted[k] = min(max(fitted[k] + system[k, 5], _LOWEST[k]), _HIGHEST[k])
    return fitted

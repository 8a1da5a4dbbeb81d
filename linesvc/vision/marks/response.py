"""Measures, on a mark's own intact edge, how the camera turns ink into levels.

A camera that applies gamma shows a half-inked pixel as about 70% ink, and would hide thin
scratches. Blur is symmetric and gamma is not, so the profile of the edge tells them apart.
"""

import math
from dataclasses import dataclass

import numpy as np

from linesvc.vision.marks.arrays import Floats, Plane, kernel
from linesvc.vision.marks.fit import add_equation, solve
from linesvc.vision.marks.segment import Segment

_GAMMA = 2.2
_STEPS = 32
_INKED = np.linspace(0.0, 1.0, _STEPS + 1)
_BAND_PX = 4.0
_ROUNDS = 7

# Shift, blur, gamma, rubber level and ink level: where each starts, and how firmly.
_START = (0.0, 0.9, 0.3, 0.0, 1.0)
_FIRMNESS = (0.002, 0.002, 0.002, 0.5, 0.5)
_LOWEST = (-1.5, 0.3, 0.0, -0.3, 0.7)
_HIGHEST = (1.5, 4.0, 1.0, 0.3, 1.3)


@dataclass(frozen=True)
class Response:
    """The true edge lies `shift_px` outside the fitted one. `levels` are those of `_INKED`."""

    shift_px: float
    blur_px: float
    levels: Floats

    def inked(self, amount: Plane) -> Plane:
        """The share of each pixel that is inked. Noise may take it beyond 0 and 1."""
        levels = np.concatenate([self.levels[:1] - 1, self.levels, self.levels[-1:] + 1])
        ends = np.diff(self.levels)[[0, -1]] * _STEPS
        shares = np.concatenate([[-1 / ends[0]], _INKED, [1 + 1 / ends[1]]])
        return np.interp(amount, levels, shares).astype(np.float32)


def measure_response(segment: Segment, amount: Plane, distances: Plane) -> Response:
    """Fit a blurred step to the pixels of `amount` that lie along an undamaged edge."""
    ink, rubber = segment.ink**_GAMMA, segment.rubber**_GAMMA
    mixed = (rubber + _INKED[:, None] * (ink - rubber)) ** (1 / _GAMMA)
    bow = (mixed - segment.rubber) @ segment.weights - _INKED
    shift_px, blur_px, gamma, low, high = _fit_step(amount, distances, bow).tolist()
    return Response(shift_px, blur_px, low + (high - low) * (_INKED + gamma * bow))


@kernel
def _fit_step(amount: Plane, distances: Plane, bow: Floats) -> Floats:
    fitted, slope = np.empty(5), np.empty(6)
    for k in range(5):
        fitted[k] = _START[k]
    for turn in range(_ROUNDS):
        system = np.zeros((5, 6))
        shift, blur, gamma, low, high = fitted[0], fitted[1], fitted[2], fitted[3], fitted[4]
        outlier = max(0.4 * 0.7**turn, 0.1)
        for row in range(amount.shape[0]):
            for column in range(amount.shape[1]):
                if abs(distances[row, column]) > _BAND_PX:
                    continue
                z = (shift - distances[row, column]) / blur
                inked = 0.5 + 0.5 * math.erf(z / math.sqrt(2))
                index = min(int(inked * _STEPS), _STEPS - 1)
                rise = (bow[index + 1] - bow[index]) * _STEPS
                bend = bow[index] + rise * (inked - index / _STEPS)
                level = inked + gamma * bend
                error = amount[row, column] - low - (high - low) * level
                if abs(error) < outlier:
                    density = math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
                    slope[0] = (high - low) * (1 + gamma * rise) * density / blur
                    slope[1], slope[2] = -z * slope[0], (high - low) * bend
                    slope[3], slope[4], slope[5] = 1 - level, level, error
                    add_equation(system, slope, (1 - (error / outlier) ** 2) ** 2)
        for k in range(5):
            system[k, k] += _FIRMNESS[k]
            system[k, 5] += _FIRMNESS[k] * (_START[k] - fitted[k])
        _step_within_limits(system, fitted)
    return fitted


@kernel
def _step_within_limits(system: Floats, fitted: Floats) -> None:
    """Shift and gamma trade against each other, so a gamma at its limit is held for the rest."""
    free = system.copy()
    solve(free)
    step = min(max(fitted[2] + free[2, 5], _LOWEST[2]), _HIGHEST[2]) - fitted[2]
    system[2, 2] += 1e9
    system[2, 5] += 1e9 * step
    solve(system)
    for k in range(5):
        fitted[k] = min(max(fitted[k] + system[k, 5], _LOWEST[k]), _HIGHEST[k])

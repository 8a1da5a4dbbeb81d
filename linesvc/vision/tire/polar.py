"""The picture in log-polar coordinates around an ellipse, where a nearby ellipse is a gentle wave.

A row is a ray, and each column lies a fixed share farther out than the last. An ellipse near
this one is five harmonics: its size, its shift in x and y, and its stretch along two diagonals.
"""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.ellipse import Doubles
from linesvc.vision.least_squares import least_squares

Profiles = NDArray[np.float32]

# Edges are measured as ratios, since black rubber on a dark belt has little else to show.
# The pedestal keeps the noise of the darkest pixels from looking like edges.
LOG_LEVEL = np.log(np.arange(256, dtype=np.float32) + 5)
UNSEEN = 0.0  # No level is this low.

_CLEAR_STEP = 0.115
_MARGIN = 4  # Samples at either end of a ray, for which no step can be measured.
_REACH = 6


@functools.cache
def harmonics(rays: int) -> Doubles:
    """For each ray: 1, the cosine and sine of its bearing, and those of twice that."""
    turn = (np.arange(rays) + 0.5) * math.tau / rays
    waves = [np.cos(turn), np.sin(turn), np.cos(2 * turn), np.sin(2 * turn)]
    return np.column_stack([np.ones(rays), *waves])


def moved(ellipse: Doubles, wave: Doubles) -> Doubles:
    """The ellipse whose log radius, in the frame of this one, has these harmonics."""
    size, x, y, a, b = wave.tolist()
    size += (x * x + y * y) / 2  # A shift lowers the mean log radius.
    result = math.exp(size) * ellipse[:, :2] @ np.array([[1 + a, b, x], [b, 1 - a, y]])
    result[:, 2] += ellipse[:, 2]
    return np.asarray(result)


def snapped(rgb: Pixels, ellipse: Doubles, step: float) -> Doubles:
    """The ellipse moved onto the subpixel edges within a few samples, which are `step` apart."""
    basis, middle = harmonics(128), _REACH + _MARGIN
    levels = sample(rgb, ellipse, basis, -middle * step, step, 2 * middle + 1)
    strength = edge_strength(levels)
    wave = fit_wave(strength, basis, np.array([middle, 0.0, 0, 0, 0]), _REACH, 0.01)
    wave[0] -= middle
    return moved(ellipse, wave * step)


@fast_kernel
def sample(
    rgb: Pixels, ellipse: Doubles, basis: Doubles, first: float, step: float, count: int
) -> Profiles:
    """Log levels (rays, count), each of three pixels. Red is left out, and most rust with it."""
    levels = np.zeros((len(basis), count), np.float32)
    growth, aside = math.exp(step), min(step, 0.004) * 1.5
    for k in range(len(basis)):
        ux, uy = basis[k, 1], basis[k, 2]
        dx, dy = ellipse[0, 0] * ux + ellipse[0, 1] * uy, ellipse[1, 0] * ux + ellipse[1, 1] * uy
        sx, sy = -aside * dy, aside * dx
        margin, radius = abs(sx) + abs(sy), math.exp(first)
        for i in range(count):
            x, y = ellipse[0, 2] + 0.5 + radius * dx, ellipse[1, 2] + 0.5 + radius * dy
            radius *= growth
            if margin < x < rgb.shape[1] - margin and margin < y < rgb.shape[0] - margin:
                total = 3
                for side in (-1, 0, 1):
                    row, column = np.uint32(y + side * sy), np.uint32(x + side * sx)
                    total += rgb[row, column, 1] + rgb[row, column, 2]
                levels[k, i] = LOG_LEVEL[np.uint32(total) // 6]
    return levels


@fast_kernel
def edge_strength(levels: Profiles) -> Profiles:
    """From 0 to 1: is there a step that lasts, unlike a rib's, and is sharp, unlike sheen's?"""
    strength = np.zeros(levels.shape, np.float32)
    for k in range(len(levels)):
        ray, out = levels[k], strength[k]
        for i in range(len(ray) - 2 * _MARGIN):
            sharp = ray[i + 5] - ray[i + 3]
            lasting = (ray[i + 6] + ray[i + 7] + ray[i + 8] - ray[i] - ray[i + 1] - ray[i + 2]) / 3
            step = min(abs(sharp), abs(lasting)) ** 2 * (sharp * lasting > 0)
            seen = min(ray[i], ray[i + 8]) > UNSEEN
            out[i + _MARGIN] = seen * step / (step + _CLEAR_STEP**2)
    return strength


@fast_kernel
def fit_wave(
    strength: Profiles, basis: Doubles, start: Doubles, reach: int, stiffness: float
) -> Doubles:
    """Robust refinement of a wave, in columns, onto the peaks within `reach` of it.

    Rays with a chunk missing, or with something lying over the edge, lose their say.
    `stiffness` is the weight, as a share of the rays, with which the stretch stays as it was.
    """
    wave, offsets, weights = start.copy(), np.zeros(len(basis)), np.zeros(len(basis))
    damping = np.zeros(5)
    for j in range(5):
        damping[j] = len(basis) * (0.002 + (stiffness if j > 2 else 0.0))
    for turn in range(5):
        tolerance = max(1.5 * reach * 0.65**turn, 1.5)
        for k in range(len(basis)):
            was = now = 0.0
            for j in range(5):
                was, now = was + basis[k, j] * start[j], now + basis[k, j] * wave[j]
            weights[k] = 0.0
            end = min(int(now + tolerance) + 2, strength.shape[1] - 1)
            for i in range(max(int(now - tolerance), 1), end):
                before, here, after = strength[k, i - 1], strength[k, i], strength[k, i + 1]
                if here > before and here >= after:
                    # The odds undo the leveling off, which would flatten the peak.
                    a, b, c = before / (1 - before), here / (1 - here), after / (1 - after)
                    peak = i + 0.5 * (c - a) / (2 * b - a - c + 1e-9)
                    weight = here * max(1 - ((peak - now) / tolerance) ** 2, 0.0) ** 2
                    if weight > weights[k]:
                        offsets[k], weights[k] = peak - was, weight
        change = least_squares(basis, offsets, weights, damping)
        for j in range(5):
            wave[j] = start[j] + change[j]
    return wave

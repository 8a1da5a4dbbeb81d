"""How well the thumbnail's edges bear out an outline, and how to make them bear it out better."""

import math

import numpy as np

from linesvc.vision.compiled import fast_kernel
from linesvc.vision.tire.outline import Numbers, Outline, directions, moved, point_on
from linesvc.vision.tire.thumbnail import Plane

FAINTEST_SLOPE = 0.01

_HALF_SURE_SLOPE = 0.04
_FULL_SKEW, _MAX_SKEW = math.tan(math.radians(10)), math.tan(math.radians(30))
_FEW, _MANY = directions(32), directions(64)


@fast_kernel
def sureness(slope: float) -> float:
    """From 0 to 1. It levels off, so that a faint whole edge beats half of a strong one."""
    return slope / (slope + _HALF_SURE_SLOPE)


@fast_kernel
def in_view(slope: Plane, x: float, y: float, margin: float) -> bool:
    return margin <= x < slope.shape[1] - 1 - margin and margin <= y < slope.shape[0] - 1 - margin


@fast_kernel
def rough_support(slope: Plane, outline: Outline) -> float:
    """From 0 to 1: how much of the outline runs along some edge, within a pixel or two."""
    total, seen = 0.0, 0
    for k in range(len(_FEW)):
        x, y, nx, ny = point_on(outline, _FEW[k, 0], _FEW[k, 1])
        if in_view(slope, x, y, 0.0):
            seen += 1
            row, column = np.uint32(y + 0.5), np.uint32(x + 0.5)
            gx, gy = slope[row, column, 0], slope[row, column, 1]
            across = abs(gx * nx + gy * ny)
            total += sureness(across) * _alignment(across, abs(gx * ny - gy * nx))
    return total / _judged(seen, len(_FEW))


@fast_kernel
def settle(
    level: Plane, slope: Plane, outline: Outline, shape_hold: float
) -> tuple[Outline, float]:
    """Pull an outline onto the edges near it. Also returns its support there, from 0 to 1."""
    offsets, weights = np.empty(len(_MANY)), np.empty(len(_MANY))
    for reach in (3, 1):
        _probe(slope, outline, reach, offsets, weights)
        outline = moved(outline, _MANY, offsets, weights, 0.5 + 0.3 * reach, shape_hold)
    seen = _probe(slope, outline, 1, offsets, weights)
    total = 0.0
    for k in range(len(_MANY)):
        if weights[k]:
            nearness = max(1 - (offsets[k] / 1.2) ** 2, 0.0)
            total += weights[k] * nearness * _lasting(level, slope, outline, k, offsets[k])
    return outline, total / _judged(seen, len(_MANY))


@fast_kernel
def _lasting(level: Plane, slope: Plane, outline: Outline, k: int, offset: float) -> float:
    """1 where one surface meets another, and less on a rib, which has rubber on both sides."""
    x, y, nx, ny = point_on(outline, _MANY[k, 0], _MANY[k, 1])
    x, y = x + offset * nx, y + offset * ny
    if not in_view(slope, x, y, 3.5):
        return 1.0
    gx, gy = _between_pixels(slope, x, y)
    outside = level[round(y + 3 * ny), round(x + 3 * nx)]
    inside = level[round(y - 3 * ny), round(x - 3 * nx)]
    return min(max(0.5 + 0.3 * (outside - inside) / (gx * nx + gy * ny + 1e-6), 0.5), 1.0)


@fast_kernel
def _alignment(across: float, along: float) -> float:
    """1 for an edge that runs with the outline. Rollers that end at a tire twist its edge."""
    return min(max((_MAX_SKEW - along / (across + 1e-6)) / (_MAX_SKEW - _FULL_SKEW), 0.0), 1.0)


@fast_kernel
def _judged(seen: int, count: int) -> float:
    """What lies outside the frame counts against an outline, but only a little."""
    return max(seen + 0.25 * (count - seen), 0.5 * count)


@fast_kernel
def _probe(slope: Plane, outline: Outline, reach: int, offsets: Numbers, weights: Numbers) -> int:
    """Find the best parallel edge beside each point. Returns how many points are in view."""
    seen = 0
    for k in range(len(_MANY)):
        x, y, nx, ny = point_on(outline, _MANY[k, 0], _MANY[k, 1])
        offsets[k] = weights[k] = 0.0
        if not in_view(slope, x, y, 1.0):
            continue
        seen += 1
        before = here = skew = best = 0.0
        for step in range(-reach - 1, reach + 2):
            gx, gy = _between_pixels(slope, x + step * nx, y + step * ny)
            after = abs(gx * nx + gy * ny)
            is_peak = step > -reach and here > max(before, after, FAINTEST_SLOPE)
            if is_peak and skew < _MAX_SKEW * here:
                offset = step - 1 + 0.5 * (after - before) / (2 * here - before - after)
                weight = sureness(here) * _alignment(here, skew)
                merit = weight / (1 + (offset / reach) ** 2)
                if merit > best:
                    best, offsets[k], weights[k] = merit, offset, weight
            before, here, skew = here, after, abs(gx * ny - gy * nx)
    return seen


@fast_kernel
def _between_pixels(slope: Plane, x: float, y: float) -> tuple[float, float]:
    x, y = min(max(x, 0.0), slope.shape[1] - 1.001), min(max(y, 0.0), slope.shape[0] - 1.001)
    top, left = np.uint32(y), np.uint32(x)
    bottom, right = np.uint32(top + 1), np.uint32(left + 1)
    u, v = x - left, y - top
    gx = (1 - v) * ((1 - u) * slope[top, left, 0] + u * slope[top, right, 0])
    gy = (1 - v) * ((1 - u) * slope[top, left, 1] + u * slope[top, right, 1])
    gx += v * ((1 - u) * slope[bottom, left, 0] + u * slope[bottom, right, 0])
    gy += v * ((1 - u) * slope[bottom, left, 1] + u * slope[bottom, right, 1])
    return gx, gy

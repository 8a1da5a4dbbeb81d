"""Finds the deepest spot of a patch, and how far the patch reaches from it in each direction."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.surface.profiles import Points
from linesvc.vision.surface.shading import PLAIN
from linesvc.vision.surface.svm import Floats
from linesvc.vision.surface.tracing import CUE_PX, PAD_PX

RAYS = np.exp(2j * np.pi * np.arange(24) / 24).astype(np.complex64)
REACH_PX = 128

_CORE_PX, _SHALLOWEST = 3, 3.0
_PAST_EDGE_PX = 20


class Rays(NamedTuple):
    """`depths` is (patches, rays, `REACH_PX`), and known up to a little past `radii_px`."""

    origins: Points
    cores: Floats
    depths: Floats
    radii_px: NDArray[np.intp]


def cast_rays(pixels: Pixels, near: Points, signs: Floats) -> Rays:
    """`pixels` has a border of `PAD_PX`. A sign is 1 for a dark patch and -1 for a bright one."""
    count = len(near)
    depths = np.empty((count, len(RAYS), REACH_PX), np.float32)
    rays = Rays(near.copy(), np.empty(count, np.float32), depths, np.empty(depths.shape[:2], int))
    _cast(pixels, signs, *rays)
    return rays


@fast_kernel
def _cast(
    pixels: Pixels,
    signs: Floats,
    origins: Points,
    cores: Floats,
    depths: Floats,
    radii_px: NDArray[np.intp],
) -> None:
    for i in range(len(signs)):
        sign, origin, core = signs[i], origins[i] + 0j, float(-PLAIN)
        for down in range(-CUE_PX, CUE_PX + 1, 2):
            for right in range(-CUE_PX, CUE_PX + 1, 2):
                place = origins[i] + complex(right, down)
                depth = _mean_depth(pixels, place, sign)
                if depth > core:
                    origin, core = place, depth
        origins[i], cores[i] = origin, max(core, _SHALLOWEST)
        for k in range(len(RAYS)):
            radii_px[i, k] = _to_edge(pixels, origin, RAYS[k], sign, cores[i], depths[i, k])


@fast_kernel
def _to_edge(
    pixels: Pixels, start: complex, step: complex, sign: float, core: float, depths: Floats
) -> int:
    """The last pixel of the stretch that is, on the whole, half as deep as the core."""
    radius_px, gain, best = 0, 0.0, -1e9
    for px in range(len(depths)):
        x, y = start.real + px * step.real + PAD_PX, start.imag + px * step.imag + PAD_PX
        level = float(PLAIN)
        if 0 <= x < pixels.shape[1] - 1 and 0 <= y < len(pixels) - 1:
            column, row = int(x), int(y)
            upper, lower, right, down = pixels[row], pixels[row + 1], x - column, y - row
            level = (1 - down) * ((1 - right) * upper[column] + right * upper[column + 1])
            level += down * ((1 - right) * lower[column] + right * lower[column + 1])
        depths[px] = sign * (PLAIN - level)
        gain += min(depths[px], core) - core / 2
        if gain > best:
            radius_px, best = px, gain
        elif px >= radius_px + _PAST_EDGE_PX:
            break
    return radius_px


@fast_kernel
def _mean_depth(pixels: Pixels, place: complex, sign: float) -> float:
    row = min(max(int(place.imag + 0.5) + PAD_PX, _CORE_PX), len(pixels) - _CORE_PX - 1)
    column = min(max(int(place.real + 0.5) + PAD_PX, _CORE_PX), pixels.shape[1] - _CORE_PX - 1)
    total = 0
    for y in range(row - _CORE_PX, row + _CORE_PX + 1, 2):
        for x in range(column - _CORE_PX, column + _CORE_PX + 1, 2):
            total += pixels[y, x]
    return sign * (PLAIN - total / (_CORE_PX + 1) ** 2)

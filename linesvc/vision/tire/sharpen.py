"""Moves outlines from the thumbnail onto the picture's own edges, to a fraction of a pixel."""

import numpy as np
from numba import njit

from linesvc.pictures import Pixels
from linesvc.vision.tire.outline import Numbers, Outline, directions, moved, point_on
from linesvc.vision.tire.thumbnail import LOG_LEVEL

_RAYS = directions(96)
_REACH = 14
_HALF_SURE_STEP = 0.25


def sharpen(rgb: Pixels, outline: Outline, step_px: int) -> Outline:
    """`outline` is in the picture's pixels, and within about `step_px` of its edge."""
    spacing_px = max(step_px / 9, 0.5)
    steps = np.abs(steps_along(rgb, outline, -_REACH * spacing_px, spacing_px, 2 * _REACH + 1))
    return _snap(outline, steps, spacing_px)


@njit(cache=True, fastmath=True)
def steps_along(
    rgb: Pixels, outline: Outline, first_px: float, spacing_px: float, count: int
) -> Numbers:
    """The outward rise in log level (rays, count), at places from `first_px` outside the outline.

    It is zero where a ray leaves the picture.
    """
    steps = np.zeros((len(_RAYS), count))
    levels = np.empty(count + 4)
    right, bottom = rgb.shape[1] - 1, rgb.shape[0] - 1
    for k in range(len(_RAYS)):
        x0, y0, nx, ny = point_on(outline, _RAYS[k, 0], _RAYS[k, 1])
        run = 0
        for i in range(count + 4):
            out_px = first_px + (i - 2) * spacing_px
            levels[i] = 0.0
            run += 1
            for aside in (-3.3, -1.1, 1.1, 3.3):
                x = x0 + out_px * nx - aside * spacing_px * ny
                y = y0 + out_px * ny + aside * spacing_px * nx
                if 0 <= x <= right and 0 <= y <= bottom:
                    levels[i] += rgb[np.uintp(y + 0.5), np.uintp(x + 0.5), 1]
                else:
                    run = 0
            levels[i] = LOG_LEVEL[np.uintp(levels[i] / 4 + 0.5)]
            if run > 4:
                steps[k, i - 4] = (levels[i] + levels[i - 1] - levels[i - 3] - levels[i - 4]) / 2
    return steps


@njit(cache=True, fastmath=True)
def _snap(start: Outline, steps: Numbers, spacing_px: float) -> Outline:
    outline = start
    offsets, weights = np.zeros(len(_RAYS)), np.zeros(len(_RAYS))
    for reach in (12.0, 6.0, 3.0):
        for k in range(len(_RAYS)):
            x0, y0, nx, ny = point_on(start, _RAYS[k, 0], _RAYS[k, 1])
            x, y, _, _ = point_on(outline, _RAYS[k, 0], _RAYS[k, 1])
            now = ((x - x0) * nx + (y - y0) * ny) / spacing_px + _REACH
            weights[k] = 0.0
            for i in range(1, 2 * _REACH):
                before, here, after = steps[k, i - 1], steps[k, i], steps[k, i + 1]
                if here > before and here >= after:
                    offset = i - now + 0.5 * (after - before) / (2 * here - before - after)
                    merit = here**2 / (here**2 + _HALF_SURE_STEP**2) / (1 + (offset / reach) ** 2)
                    if merit > weights[k]:
                        offsets[k], weights[k] = offset * spacing_px, merit
        outline = moved(outline, _RAYS, offsets, weights, 0.6 * reach * spacing_px, 0.0)
    return outline

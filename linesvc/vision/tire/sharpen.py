"""Moves outlines from the thumbnail onto the picture's own edges, to a fraction of a pixel."""

import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import fast_kernel, kernel
from linesvc.vision.tire.outline import Numbers, Outline, directions, moved, point_on
from linesvc.vision.tire.thumbnail import LOG_LEVEL

RAYS = directions(96)

_REACH = 14
_HALF_SURE_STEP = 0.25


def sharpened(rgb: Pixels, outline: Outline, step_px: int) -> Outline:
    """`outline` is in the picture's pixels, and within about `step_px` of its edge."""
    spacing_px = max(step_px / 9, 0.5)
    levels = levels_across(rgb, outline, -(_REACH + 5) * spacing_px, spacing_px, 2 * _REACH + 11)
    # The flank of a rib is as steep as an edge, but its rise does not last.
    rise, lasting = rises(levels[:, 3:-3]), np.nan_to_num(levels[:, 10:] - levels[:, :-10])
    steps = np.minimum(abs(rise), 0.3 * abs(rise) + np.maximum(lasting * np.sign(rise), 0))
    return _snap(outline, steps, spacing_px)


def rises(levels: Numbers) -> Numbers:
    """The outward rise over the five levels around each but the first and last two; 0 if unseen."""
    rise = (levels[:, 4:] + levels[:, 3:-1] - levels[:, 1:-3] - levels[:, :-4]) / 2
    rise[np.isnan(rise)] = 0
    return rise


@kernel
def levels_across(
    rgb: Pixels, outline: Outline, first_px: float, spacing_px: float, count: int
) -> Numbers:
    """Log levels (rays, count) along the outline's normals, and NaN outside the picture."""
    levels = np.empty((len(RAYS), count))
    right, bottom = rgb.shape[1] - 1 - 2 * spacing_px, rgb.shape[0] - 1 - 2 * spacing_px
    for k in range(len(RAYS)):
        x0, y0, nx, ny = point_on(outline, RAYS[k, 0], RAYS[k, 1])
        aside_x, aside_y = -2 * spacing_px * ny, 2 * spacing_px * nx
        for i in range(count):
            out_px = first_px + i * spacing_px
            x, y = x0 + out_px * nx + 0.5, y0 + out_px * ny + 0.5
            if 2 * spacing_px <= x <= right and 2 * spacing_px <= y <= bottom:
                total = rgb[np.uint32(y - aside_y), np.uint32(x - aside_x), 1] + 1
                total += rgb[np.uint32(y), np.uint32(x), 1]
                total += rgb[np.uint32(y + aside_y), np.uint32(x + aside_x), 1]
                levels[k, i] = LOG_LEVEL[np.uint32(total) // 3]
            else:
                levels[k, i] = np.nan
    return levels


@fast_kernel
def _snap(start: Outline, steps: Numbers, spacing_px: float) -> Outline:
    outline = start
    offsets, weights = np.zeros(len(RAYS)), np.zeros(len(RAYS))
    for reach in (9.0, 5.0, 3.0):
        for k in range(len(RAYS)):
            x0, y0, nx, ny = point_on(start, RAYS[k, 0], RAYS[k, 1])
            x, y, _, _ = point_on(outline, RAYS[k, 0], RAYS[k, 1])
            now = ((x - x0) * nx + (y - y0) * ny) / spacing_px + _REACH
            weights[k] = 0.0
            for i in range(1, 2 * _REACH):
                before, here, after = steps[k, i - 1], steps[k, i], steps[k, i + 1]
                if here > before and here >= after:
                    offset = i - now + 0.5 * (after - before) / (2 * here - before - after)
                    merit = here**2 / (here**2 + _HALF_SURE_STEP**2) / (1 + (offset / reach) ** 2)
                    if merit > weights[k]:
                        offsets[k], weights[k] = offset * spacing_px, merit
        outline = moved(outline, RAYS, offsets, weights, 0.6 * reach * spacing_px, 0.0)
    return outline

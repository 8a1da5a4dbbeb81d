"""Looks beyond the shoulder for more rubber, since a bold ridge may pass for the tire's edge."""

import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Doubles, median
from linesvc.vision.tire.rays import UNSEEN, moved, sample

_RAYS = 24
_LOG_RADII = np.arange(-0.1, 0.26, 0.004)
_NEAREST = 0.024  # In log radius. What is nearer is the same edge.
_LIKE_RUBBER = (-0.7, 0.4)  # This and the step are in log level, from the sidewall's.
_UNEVEN = 0.4  # In log level: so much more between the quartiles of the rays is no rubber.
_MOSTLY = 0.7
_LEAST_STEP = 0.09
_SHARP_SHARE = 0.6  # Of a step, within two samples. A shadow's edge is softer.


def outermost(rgb: Pixels, shoulder: Doubles) -> Doubles | None:
    """A larger ellipse (2, 3), if rubber goes on up to a sharp edge that runs all around."""
    levels = sample(rgb, shoulder, _RAYS, _LOG_RADII)
    ranked = np.log(np.sort(levels, axis=0) + 5)
    ranked -= median(ranked[_RAYS // 2, _LOG_RADII < 0])
    dark, log, bright = ranked[[_RAYS // 4, _RAYS // 2, 3 * _RAYS // 4]]
    beyond = np.flatnonzero(_LOG_RADII > _NEAREST)[:-4]
    # Rollers and their gaps may be as gray as rubber on the whole, but are far less even.
    is_even = bright - dark < _UNEVEN + median((bright - dark)[_LOG_RADII < 0])
    is_rubber = (_LIKE_RUBBER[0] < log) & (log < _LIKE_RUBBER[1]) & is_even
    inside = is_rubber[beyond - 2]
    rubber_so_far = inside & (inside.cumsum() > _MOSTLY * np.arange(1, len(inside) + 1))
    sharp, lasting = (abs(log[beyond + by] - log[beyond - by]) for by in (1, 4))
    # A conveyor's pattern moves the median, but not most of the rays at once.
    rises = np.log(levels[:, beyond + 2] + 5) - np.log(levels[:, beyond - 2] + 5)
    all_around = (abs(rises) > _LEAST_STEP).mean(axis=0) > _MOSTLY
    seen = (levels[:, beyond + 4] > UNSEEN).mean(axis=0) > _MOSTLY
    is_edge = rubber_so_far & all_around & seen & (lasting > _LEAST_STEP)
    is_edge &= sharp > _SHARP_SHARE * lasting
    if not is_edge.any():
        return None
    return moved(shoulder, np.array([_LOG_RADII[beyond[is_edge][-1]], 0, 0, 0, 0]))

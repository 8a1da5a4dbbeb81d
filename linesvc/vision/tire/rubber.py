"""Whether a ring is made of rubber, and not a cup's rim or a coin."""

import numpy as np

from linesvc.pictures import Pixels
from linesvc.vision.tire.outline import Outline, directions, points_of

_SPOKES = directions(48)
_ACROSS = np.linspace(0.2, 0.8, 5)[:, None, None]
_BRIGHTEST = 145
_MOST_SATURATION = 0.45
_NOISE = 20  # The color of nearly black rubber means nothing.


def rubber_green(rgb: Pixels, outer: Outline, bore: Outline) -> int | None:
    """The usual green level between two outlines, or None if its color is not rubber's."""
    inner = points_of(bore, _SPOKES)
    x, y = (inner + _ACROSS * (points_of(outer, _SPOKES) - inner)).reshape(-1, 2).T.astype(int)
    seen = (x >= 0) & (x < rgb.shape[1]) & (y >= 0) & (y < rgb.shape[0])
    samples = np.sort(rgb[y[seen], x[seen]], axis=0)
    color: list[int] = samples[len(samples) // 2].tolist()
    gray = max(color) - min(color) < _MOST_SATURATION * (max(color) + _NOISE)
    # In an overexposed picture rubber is bright, but the conveyor is brighter.
    dark = min(color) < _BRIGHTEST or color[1] < 0.85 * np.median(rgb[::16, ::16, 1])
    return color[1] if gray and dark else None

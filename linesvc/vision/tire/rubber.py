"""Samples a sidewall, and tells rubber from a cup's rim or a coin."""

import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.tire.outline import Outline, directions, point_on

_SPOKES = directions(96)
_ACROSS = np.linspace(0.15, 0.85, 6)
_BRIGHTEST = 145
_MOST_SATURATION = 0.45
_NOISE = 20  # The color of nearly black rubber means nothing.


def rubber_green(rgb: Pixels, outer: Outline, bore: Outline) -> int | None:
    """The usual green level between two outlines, or None if its color is not rubber's."""
    samples = np.sort(samples_between(rgb, outer, bore), axis=0, kind="stable")
    color: list[int] = samples[len(samples) // 2].tolist()
    gray = max(color) - min(color) < _MOST_SATURATION * (max(color) + _NOISE)
    # In an overexposed picture rubber is bright, but the conveyor is brighter.
    dark = min(color) < _BRIGHTEST or color[1] < 0.85 * np.median(rgb[::16, ::16, 1])
    return color[1] if gray and dark else None


@fast_kernel
def samples_between(rgb: Pixels, outer: Outline, bore: Outline) -> Pixels:
    """A few hundred pixels (n, 3), spread over the part of a ring that is in the picture."""
    samples = np.empty((len(_SPOKES) * len(_ACROSS), 3), np.uint8)
    count = 0
    for k in range(len(_SPOKES)):
        x0, y0, _, _ = point_on(bore, _SPOKES[k, 0], _SPOKES[k, 1])
        x1, y1, _, _ = point_on(outer, _SPOKES[k, 0], _SPOKES[k, 1])
        for across in _ACROSS:
            x, y = x0 + across * (x1 - x0), y0 + across * (y1 - y0)
            if 0 <= x < rgb.shape[1] and 0 <= y < rgb.shape[0]:
                for channel in range(3):
                    samples[count, channel] = rgb[int(y), int(x), channel]
                count += 1
    return samples[:count]

"""Picks the few blobs that are worth reading, by a radial profile that costs a microsecond.

Its network is fitted on rendered pictures alone, with that of `reading_judge`.
"""

import math

import numpy as np

from linesvc.domain.findings import Tire
from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.ellipse import Doubles
from linesvc.vision.marks.arrays import Plane, within
from linesvc.vision.marks.view import View
from linesvc.vision.network import Layer, stored_layers

_FITTED = stored_layers(__package__)
_RINGS = np.array([0.08, 0.22, 0.33, 0.42, 0.52, 0.64, 0.8, 1.0, 1.3])  # In blob sizes.
_ON_BLOB = 4  # So many of the rings.
_SPOKES = np.exp(1j * math.tau * np.arange(16) / 16)


def blob_odds(profiles: Plane, layer: Layer = _FITTED) -> Plane:
    """The log odds that each blob is a mark."""
    hidden = layer("blob/first", profiles[:, None, None], 64, raw=True)
    return layer("blob/out", layer("blob/second", hidden, 32), 1).reshape(-1)


def radial_profiles(rgb: Pixels, blobs: Doubles, tire: Tire, beside: bool) -> Plane:
    """For each blob: the ink on each ring, and how broken, oblong and lopsided it lies."""
    axis = complex(tire.bore.x, tire.bore.y)
    profiles = _profiles(rgb, blobs, axis, View.of(tire).to_picture, tire.mm_per_px)
    return np.column_stack([profiles, np.full(len(blobs), beside)]).astype(np.float32)


@fast_kernel
def _profiles(
    rgb: Pixels, blobs: Doubles, axis: complex, to_picture: Doubles, mm_per_px: float
) -> Doubles:
    rings, spokes = len(_RINGS), len(_SPOKES)
    profiles, values = np.zeros((len(blobs), 2 * rings + 12)), np.empty((rings, spokes), np.float32)
    for n, out in enumerate(profiles):
        x, y, size_px, white = blobs[n, 0], blobs[n, 1], blobs[n, 2], blobs[n, 3]
        outward = (complex(x, y) - axis) * (size_px / (abs(complex(x, y) - axis) + 1e-9))
        other = 0.0
        for j in range(spokes):
            way = _SPOKES[j] * outward
            dx = to_picture[0, 0] * way.real + to_picture[0, 1] * way.imag
            dy = to_picture[1, 0] * way.real + to_picture[1, 1] * way.imag
            for i in range(rings):
                row = within(y + 0.5 + _RINGS[i] * dy, rgb.shape[0])
                column = within(x + 0.5 + _RINGS[i] * dx, rgb.shape[1])
                red, green, blue = rgb[row, column, 0], rgb[row, column, 1], rgb[row, column, 2]
                high, low = max(red, green, blue), min(red, green, blue)
                values[i, j] = low if white else high - low
                other += (i < _ON_BLOB) * (high - low if white else low) / (_ON_BLOB * spokes)
        floor, top = -_upper_mean(values, -1.0), _upper_mean(values[:_ON_BLOB], 1.0)
        span, lean = max(top - floor, 2.0), 0j
        for i in range(rings):
            last = min(max((values[i, -1] - floor) / span, 0.0), 1.2) / spokes
            for j in range(spokes):
                ink = min(max((values[i, j] - floor) / span, 0.0), 1.2) / spokes
                out[i] += ink
                out[rings + i] += abs(ink - last)
                out[2 * rings + i // 3] += ink * (_SPOKES[j] * _SPOKES[j]).real
                out[-6] += max(ink * (1 - spokes * ink), 0.0) * (i < 6)
                lean, last = lean + ink * _SPOKES[j], ink
            if i % 3 == 2:
                out[2 * rings + 3 + i // 3], lean = abs(lean), 0j
        out[-5], out[-4], out[-3] = math.log(span), math.log(floor + 5), math.log(other + 5)
        out[-2], out[-1] = white, math.log(size_px * mm_per_px)
    return profiles


@fast_kernel
def _upper_mean(values: Plane, sign: float) -> float:
    """The mean of those of `sign * values` that are not under the mean of all."""
    mean, total, count = sign * values.sum() / values.size, 0.0, 0
    for value in values.flat:
        over = sign * value > mean - 1e-3
        total, count = total + over * sign * value, count + over
    return total / count

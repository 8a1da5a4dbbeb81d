"""Picks the few blobs that are worth reading, by samples on rings around each.

That costs a blob a few microseconds. The network is fitted with that of `reading_judge`.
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


def blob_odds(levels: Plane, rings: Plane, layer: Layer = _FITTED) -> Plane:
    """The log odds that each blob is a mark."""
    look = rings.reshape(len(rings), 1, 1, 2 * len(_RINGS) * len(_SPOKES))
    both = layer("blob/first", levels[:, None, None], 128, raw=True)
    hidden = layer("blob/second", both + layer("blob/rings", look, 128, raw=True), 64)
    return layer("blob/out", hidden + layer("blob/third", hidden, 64), 1).reshape(-1)


def ring_samples(rgb: Pixels, blobs: Doubles, tire: Tire, beside: bool) -> tuple[Plane, Plane]:
    """Each blob's levels and size, and its samples without them: (blobs, 2, rings, spokes).

    The plane in which the blob was found, chroma or whiteness, comes before the other.
    """
    rings = _sampled(rgb, blobs, complex(tire.bore.x, tire.bore.y), View.of(tire).to_picture)
    levels = _normalize(rings)
    size, white = np.log(blobs[:, 2] * tire.mm_per_px), blobs[:, 3]
    measured = np.column_stack([levels, size, white, np.full(len(blobs), beside)])
    return measured.astype(np.float32), rings


@fast_kernel
def _sampled(rgb: Pixels, blobs: Doubles, axis: complex, to_picture: Doubles) -> Plane:
    """The first spoke points away from the tire's axis, so lettering always lies the same way."""
    rings = np.empty((len(blobs), 2, len(_RINGS), len(_SPOKES)), np.float32)
    for n in range(len(blobs)):
        x, y, size_px, white = blobs[n, 0], blobs[n, 1], blobs[n, 2], int(blobs[n, 3])
        outward = (complex(x, y) - axis) * (size_px / (abs(complex(x, y) - axis) + 1e-9))
        for j in range(len(_SPOKES)):
            way = _SPOKES[j] * outward
            dx = to_picture[0, 0] * way.real + to_picture[0, 1] * way.imag
            dy = to_picture[1, 0] * way.real + to_picture[1, 1] * way.imag
            for i in range(len(_RINGS)):
                row = within(y + 0.5 + _RINGS[i] * dy, rgb.shape[0])
                column = within(x + 0.5 + _RINGS[i] * dx, rgb.shape[1])
                red, green, blue = rgb[row, column, 0], rgb[row, column, 1], rgb[row, column, 2]
                high, low = max(red, green, blue), min(red, green, blue)
                rings[n, white, i, j], rings[n, 1 - white, i, j] = high - low, low
    return rings


@fast_kernel
def _normalize(rings: Plane) -> Doubles:
    """Scale the samples in place, from 0 on rubber to 1 on the blob. Returns the scales."""
    levels = np.empty((len(rings), 3))
    for n in range(len(rings)):
        own, other = rings[n, 0].ravel(), rings[n, 1].ravel()
        floor, usual = -_upper_mean(own, -1.0), other.mean()
        span = max(_upper_mean(own[: _ON_BLOB * len(_SPOKES)], 1.0) - floor, 2.0)
        for i in range(len(own)):
            own[i] = min(max((own[i] - floor) * (1 / span), -0.5), 1.5)
            other[i] = min(max((other[i] - usual) * (1 / (span + 10)), -1.5), 1.5)
        levels[n] = math.log(span), math.log(floor + 5), math.log(usual + 5)
    return levels


@fast_kernel
def _upper_mean(values: Plane, sign: float) -> float:
    """The mean of those of `sign * values` that are not under the mean of all."""
    mean, total, count = sign * values.sum() / values.size, 0.0, 0
    for i in range(len(values)):
        over = sign * values[i] > mean - 1e-3
        total, count = total + over * sign * values[i], count + over
    return total / count

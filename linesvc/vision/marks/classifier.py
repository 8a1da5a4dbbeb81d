"""Tells marks from lettering, codes, labels, glare and damage, by physical measurements.

A blob's radial profile costs a microsecond, and picks the few blobs that are worth reading. The
ink of those is then measured against its outline. `weights` says how both judges were fitted.
"""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from linesvc.domain.findings import Tire
from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Shape
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.ellipse import Doubles
from linesvc.vision.marks.arrays import Plane, within
from linesvc.vision.marks.reading import Recognition
from linesvc.vision.marks.view import View

_RINGS = np.array([0.08, 0.22, 0.33, 0.42, 0.52, 0.64, 0.8, 1.0, 1.3])  # In blob sizes.
_ON_BLOB, JUST_OUTSIDE = 4, 7  # The number of rings on a blob, and the one on its neighbors.
_SPOKES = np.exp(1j * math.tau * np.arange(16) / 16)
_TURNS = np.arange(32)[:, None] * math.tau / 32
_CIRCLES = np.dstack([np.cos(_TURNS), np.sin(_TURNS)]) * np.c_[[0.2, 0.45, 0.68, 0.88, 1.15]]


def log_odds(network: Doubles, features: ArrayLike) -> Doubles:
    """A row of `network` is a hidden unit: its weights, its bias, and its own weight."""
    hidden = np.maximum(np.asarray(features) @ network[:, :-2].T + network[:, -2], 0)
    return np.asarray(hidden @ network[:, -1])


def measurements(seen: Recognition, blob_odds: float) -> list[float]:
    """What the ink is like, how well a stamp explains it, and how the rest was lost."""
    outline, stamp, fit, ink = seen.outline, seen.stamp, seen.fit, seen.mix.ink
    fraction, distances, radius_px = seen.mix.fraction.clip(0, 1), seen.distances, outline.radius_px
    size, along, inside = math.log(seen.scale), abs(distances) < 1.5, fraction[distances < -1.5]
    misfit = abs(fraction[along] - np.clip(0.5 - distances[along] / 2.4, 0, 1))

    # The ink's angular spectrum on five circles, which no turn changes.
    center = outline.pose()[:2]
    reach_px = math.sqrt(outline.perimeter_px * radius_px / math.tau)
    places = ((reach_px * _CIRCLES + center) @ seen.view.to_picture).astype(np.float32)
    around = cv2.remap(fraction, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    spectrum = abs(np.fft.rfft(around, axis=0)) / len(around)

    # Wear leaves edges that run any way. Those of a code are square, and those of a letter long.
    columns, rows = np.rint(seen.view.to_picture @ seen.points[:2]).astype(int)
    depths, normals = -distances[rows, columns], seen.points[2] + 1j * seen.points[3]
    inner, own = seen.points[4] * (depths > 1.2), seen.points[4] * (depths > -0.35 * radius_px)
    inner_px, own_px = inner.sum() + 3, own.sum() + 3
    return [
        min(max(blob_odds, -6), 10),
        float(ink.max() - ink.min()) / (ink.max() + 1),  # Saturation.
        min(seen.contrast, 1.2),
        size,
        min(max(abs(size) - seen.tolerance, 0.0), 0.15),
        outline.hole_px / radius_px - stamp.hole_px / stamp.radius_px,
        outline.shape is Shape.SQUARE,
        outline.shape is Shape.TRIANGLE,
        min(fit.support, 1.2),
        min(fit.stray_px / outline.perimeter_px, 1.5),
        float(misfit.sum()) / (misfit.size + 1),
        float(inside @ (1 - inside)) / (inside.size + 1),  # Half tones.
        *spectrum[0, [0, 3, 4]],  # The ink in the middle, on the rim, and beyond it.
        float(np.linalg.norm(spectrum[6:, :4], axis=0).sum()) / 4,  # Fine detail.
        float(spectrum[2, :4].sum()) / 4,  # Elongation.
        inner_px / outline.perimeter_px,
        abs(inner @ normals**2) / inner_px,
        abs(own @ normals**4) / own_px,
        abs(own @ normals**2) / own_px,
        math.hypot(*(seen.points[:2] @ own - center * own.sum())) / radius_px / own_px,  # Lopsided.
    ]


def radial_profiles(rgb: Pixels, blobs: Doubles, tire: Tire) -> Doubles:
    """For each blob: the ink on each ring, and how broken, oblong and lopsided it lies."""
    axis = complex(tire.bore.x, tire.bore.y)
    return _profiles(rgb, blobs, axis, View.of(tire).to_picture, tire.mm_per_px)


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

"""Tells marks from lettering, codes, labels, glare and damage, by physical measurements.

A blob's radial profile costs a microsecond, and picks the few blobs that are worth reading. The
ink of those is then measured against its outline. Both judges are fitted on rendered pictures
alone, by `python -m tests.benchmarks.mark_classifier`.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from linesvc.domain.findings import Tire
from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import UNKNOWN_COLOR, Shape
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.ellipse import Doubles
from linesvc.vision.marks.arrays import Plane, within
from linesvc.vision.marks.reading import Recognition
from linesvc.vision.marks.view import View
from linesvc.vision.network import Layer, stored_layers

_FITTED = stored_layers(__package__)
_RINGS = np.array([0.08, 0.22, 0.33, 0.42, 0.52, 0.64, 0.8, 1.0, 1.3])  # In blob sizes.
_ON_BLOB = 4  # So many of the rings.
_SPOKES = np.exp(1j * math.tau * np.arange(16) / 16)
_CIRCLES = np.array([0.2, 0.45, 0.68, 0.88, 1.15, 1.5])  # In a mark's radii.
_TURNS = np.exp(1j * math.tau * np.arange(32) / 32)
_BANDS = np.array([0, 1, 2, 3, 4, 5, 5, 5, 6, 6, 6, 6, 6, 6])  # Of each angular harmonic.
_HARMONICS = _TURNS ** np.arange(len(_BANDS))[:, None] / len(_TURNS)


def log_odds(judge: str, features: Plane, layer: Layer = _FITTED) -> Plane:
    """That each row of features is a mark's, by the judge of a "blob" or of a "reading"."""
    hidden = layer(f"{judge}/first", features[:, None, None], 64, raw=True)
    return layer(f"{judge}/out", layer(f"{judge}/second", hidden, 32), 1).reshape(-1)


def prior(blob_odds: ArrayLike) -> Doubles:
    """The first of the measurements."""
    return np.asarray(np.minimum(np.maximum(blob_odds, -6), 10) / 4)


def measurements(seen: Recognition, blob_odds: float, beside: bool) -> Plane:
    """What the ink is like, how well a stamp explains it, and how the rest was lost.

    `beside` says that it was looked for next to a mark, whose ink may then lie on its rim.
    """
    outline, stamp, fit, mix = seen.outline, seen.stamp, seen.fit, seen.mix
    size, perimeter_px, ink = math.log(seen.scale), outline.perimeter_px, mix.ink.tolist()
    rubber, step = float(mix.rubber.sum()) / 3, math.dist(ink, mix.rubber)
    center, to_picture = complex(outline.x, outline.y), seen.view.to_picture
    reach_px = math.sqrt(perimeter_px * outline.radius_px / math.tau)
    named: list[float] = [
        float(prior(blob_odds)),
        beside,
        (max(ink) - min(ink)) / (max(ink) + 1),  # Saturation.
        max(ink) / 255,
        rubber / 128,
        math.log(step / (mix.relief * rubber + 4) + 1),  # How far the ink stands out.
        seen.color == UNKNOWN_COLOR,
        min(seen.contrast, 1.2),
        size,
        min(max(abs(size) - seen.tolerance, 0.0), 0.15),
        math.log(reach_px / 14),
        math.log(reach_px * seen.view.mm_per_px / 5.5),
        outline.hole_px / outline.radius_px - stamp.hole_px / stamp.radius_px,
        *(outline.shape is shape for shape in (Shape.HOLLOW_CIRCLE, Shape.SQUARE, Shape.TRIANGLE)),
        seen.sure,
        min(fit.support, 1.2),
        fit.inner_px / (math.tau * outline.hole_px + 1),
        min(fit.stray_px / perimeter_px, 1.5),
    ]
    tones = _tones(mix.fraction, seen.distances)
    spectrum = _spectrum(mix.fraction, center, reach_px, to_picture)
    edges = _edges(seen.points, seen.distances, center, outline.radius_px, to_picture)
    return np.concatenate([named, tones, edges, spectrum], dtype=np.float32)[None]


@fast_kernel
def _tones(fraction: Plane, distances: Plane) -> tuple[float, float, float, float]:
    """How the edge misfits; within it, the ink and its half tones; and the unevenness around it."""
    misfit = inked = halves = uneven = 0.0
    along = inside = around = 1
    for row, column in np.ndindex(fraction.shape):
        ink, off = min(max(float(fraction[row, column]), 0), 1), float(distances[row, column])
        if off < -1.5:
            inked, halves, inside = inked + ink, halves + ink * (1 - ink), inside + 1
        elif off < 1.5:
            misfit, along = misfit + abs(ink - min(max(0.5 - off / 2.4, 0.0), 1.0)), along + 1
        elif off < 4:
            uneven, around = uneven + min(abs(float(fraction[row, column])), 0.5), around + 1
    return misfit / along, inked / inside, halves / inside, uneven / around


@fast_kernel
def _spectrum(fraction: Plane, center: complex, reach_px: float, to_picture: Doubles) -> Doubles:
    """The ink's angular spectrum on each circle, which no turn changes."""
    power, inks = np.zeros((len(_CIRCLES), _BANDS[-1] + 1)), np.empty(len(_TURNS))
    for i, circle in enumerate(_CIRCLES):
        for j, turn in enumerate(_TURNS):
            inks[j] = min(max(_at(fraction, center + reach_px * circle * turn, to_picture), 0), 1)
        for k, band in enumerate(_BANDS):
            total = 0j
            for j, ink in enumerate(inks):
                total += ink * _HARMONICS[k, j]
            power[i, band] += total.real**2 + total.imag**2
    return np.sqrt(power).ravel()


@fast_kernel
def _edges(
    points: Doubles, distances: Plane, center: complex, radius_px: float, to_picture: Doubles
) -> Doubles:
    """Wear leaves edges that run any way. Those of a code are square, and those of a letter long.

    For the edges within the outline, and for those along it: their length, how lopsided they lie,
    and how far their directions repeat two, three and four times a turn.
    """
    sums = np.zeros((2, 5), np.complex128)
    for i in range(points.shape[1]):
        at, normal = complex(points[0, i], points[1, i]), complex(points[2, i], points[3, i])
        off, twice = _at(distances, at, to_picture), normal * normal
        terms = 1 + 0j, (at - center) / radius_px, twice, twice * normal, twice * twice
        for k, term in enumerate(terms):
            sums[0, k] += term * points[4, i] * (off < -1.2)
            sums[1, k] += term * points[4, i] * (off < 0.35 * radius_px)
    shares = np.empty((2, 5))
    for k in range(10):
        length_px = sums[k // 5, 0].real + 3 if k % 5 else math.tau * radius_px
        shares[k // 5, k % 5] = abs(sums[k // 5, k % 5]) / length_px
    return shares.ravel()


@fast_kernel
def _at(plane: Plane, upright: complex, to_picture: Doubles) -> float:
    """Interpolated between the four nearest pixels."""
    x = to_picture[0, 0] * upright.real + to_picture[0, 1] * upright.imag
    y = to_picture[1, 0] * upright.real + to_picture[1, 1] * upright.imag
    left, right = within(x, plane.shape[1]), within(x + 1, plane.shape[1])
    upper, lower = plane[within(y, len(plane))], plane[within(y + 1, len(plane))]
    above = upper[left] + x % 1 * (upper[right] - upper[left])
    return float(above + y % 1 * (lower[left] + x % 1 * (lower[right] - lower[left]) - above))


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

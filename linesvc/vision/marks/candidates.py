"""Blob candidates: places on the sidewall that are brighter, or more colorful, than their surround.

The sidewall is unwrapped at about six cells a stamp, whatever the camera's resolution, and
filtered at each size from a stamp's to the largest dot's. Each peak is described by how its ink
lies on rings around it, which costs a few microseconds, against a millisecond for a reading.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.findings import Tire
from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Stamps
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.ellipse import Doubles, points_on
from linesvc.vision.marks.arrays import Plane
from linesvc.vision.marks.view import View

_LARGEST_DOT_MM = 25.0

_CELLS_A_STAMP, _BOXES = 6.5, ((7, 7), (11, 11))
_OVERLAP = 16  # Cells by which the strip's two ends repeat each other.
_EDGE_PX = 2.0
_FAINTEST = (2.0, 3.5)  # The filter's response to chroma and to whiteness, in levels.
_NEIGHBORS = np.ones((5, 5), np.uint8)
_RINGS = np.array([0.05, 0.15, 0.25, 0.33, 0.41, 0.49, 0.58, 0.68, 0.8, 0.95, 1.15, 1.4])
_ON_BLOB = 6  # Rings.
_SPOKES = np.exp(1j * math.tau * np.arange(16) / 16)
_FEATURES = 2 * len(_RINGS) + 12


def blob_candidates(rgb: Pixels, tire: Tire, stamps: Stamps) -> Doubles:
    """Rows of x, y, size in pixels, and plane: 0 for chroma, 1 for whiteness."""
    size_mm = min(max(min(stamps.solid_circle_mm, stamps.hollow_circle_mm), 6.0), 12.0)
    cell_px = size_mm / tire.mm_per_px / _CELLS_A_STAMP
    inner, outer = _rays(rgb, tire, cell_px)
    width_px = tire.outer.semi_major_px - tire.bore.semi_major_px
    rows = round(width_px / cell_px)
    if min(rows, inner.shape[1]) < 4:
        return np.empty((0, 4))
    margin = (_EDGE_PX + 0.4 * cell_px) / width_px
    across = np.linspace(margin, 1 - margin, rows)
    planes = list(_unwrap(rgb, inner, outer, across, max(int(0.75 * cell_px), 1)))
    found, zoom = [], 1
    while zoom * size_mm < 1.65 * max(_LARGEST_DOT_MM, *stamps.sizes_mm.values()):
        for index, plane in enumerate(planes):
            row, ray = _peaks(plane, _FAINTEST[index]) * zoom
            start, end = inner[:, ray], outer[:, ray]
            places = start + across[row] * (end - start)
            sizes = np.full(len(ray), zoom * size_mm / tire.mm_per_px)
            found.append(np.column_stack([*places, sizes, np.full(len(ray), index)]))
        planes, zoom = [cv2.pyrDown(plane) for plane in planes], 2 * zoom
    candidates = np.concatenate(found)
    x, y = candidates[:, :2].T
    seen = (x >= 0) & (x < rgb.shape[1] - 1) & (y >= 0) & (y < rgb.shape[0] - 1)
    return np.asarray(candidates[seen])


def ring_features(rgb: Pixels, candidates: Doubles, tire: Tire) -> Plane:
    """A row for each candidate."""
    axis = complex(tire.bore.x, tire.bore.y)
    return _describe(rgb, candidates, axis, View.of(tire).to_picture, tire.mm_per_px)


def has_neighbor(features: Plane) -> bool:
    """Whether more of a candidate's kind of ink lies right beside it."""
    return bool(features[8:11].max() > 0.03)


def _rays(rgb: Pixels, tire: Tire, cell_px: float) -> tuple[Doubles, Doubles]:
    """Both ends (2, n) of the rays across the sidewall that are in the picture, a cell apart."""
    count = max(round(math.pi * (tire.outer.semi_major_px + tire.bore.semi_major_px) / cell_px), 1)
    bearings = (np.arange(count + _OVERLAP) * math.tau / count).astype(np.float32)
    inner, outer = points_on(tire.bore, bearings), points_on(tire.outer, bearings)
    right, bottom = np.maximum(inner, outer)
    left, top = np.minimum(inner, outer)
    seen = (right >= 0) & (left < rgb.shape[1]) & (bottom >= 0) & (top < rgb.shape[0])
    return np.ascontiguousarray(inner[:, seen]), np.ascontiguousarray(outer[:, seen])


@fast_kernel
def _unwrap(rgb: Pixels, inner: Doubles, outer: Doubles, across: Doubles, stride: int) -> Pixels:
    """Two planes (across, rays): chroma, and the darkest channel.

    Only every `stride`th row is read, since most of the time goes into fetching rows.
    """
    planes = np.empty((2, len(across), inner.shape[1]), np.uint8)
    for ray in range(inner.shape[1]):
        x, y = inner[0, ray] + 0.5, inner[1, ray] / stride + 0.5
        dx, dy = outer[0, ray] - inner[0, ray], (outer[1, ray] - inner[1, ray]) / stride
        for i in range(len(across)):
            row = _within(stride * int(y + across[i] * dy), rgb.shape[0])
            column = _within(x + across[i] * dx, rgb.shape[1])
            red, green, blue = rgb[row, column, 0], rgb[row, column, 1], rgb[row, column, 2]
            planes[1, i, ray] = low = min(red, green, blue)
            planes[0, i, ray] = max(red, green, blue) - low
    return planes


@fast_kernel
def _within(place: float, size: int) -> np.uint32:
    return np.uint32(min(max(place, 0.0), size - 1.0))


def _peaks(plane: Pixels, faintest: float) -> NDArray[np.intp]:
    """Rows and columns (2, n) at which a center-surround filter is greatest."""
    inner, outer = (cv2.boxFilter(plane, cv2.CV_16U, box, normalize=False) for box in _BOXES)
    surround = cv2.addWeighted(inner, 1 / 49, outer, -1 / 121, 0, dtype=cv2.CV_32F)
    response = cv2.GaussianBlur(surround, (5, 5), 1.2)
    found = np.flatnonzero(response >= cv2.max(cv2.dilate(response, _NEIGHBORS), faintest))
    return np.array(np.divmod(found, plane.shape[1]))


@fast_kernel
def _describe(
    rgb: Pixels, candidates: Doubles, axis: complex, to_picture: Doubles, mm_per_px: float
) -> Plane:
    """For each ring its ink and how often that changes, then lopsidedness, contrast and size."""
    features = np.zeros((len(candidates), _FEATURES), np.float32)
    rings, spokes = len(_RINGS), len(_SPOKES)
    values = np.empty((rings, spokes))
    for n in range(len(candidates)):
        x, y, size_px, white = (
            candidates[n, 0],
            candidates[n, 1],
            candidates[n, 2],
            candidates[n, 3],
        )
        outward, out = complex(x, y) - axis, features[n]
        mean = blob = other = 0.0
        for j in range(spokes):
            way = _SPOKES[j] * outward * (size_px / (abs(outward) + 1e-9))
            dx = to_picture[0, 0] * way.real + to_picture[0, 1] * way.imag
            dy = to_picture[1, 0] * way.real + to_picture[1, 1] * way.imag
            for i in range(rings):
                row = _within(y + 0.5 + _RINGS[i] * dy, rgb.shape[0])
                column = _within(x + 0.5 + _RINGS[i] * dx, rgb.shape[1])
                red, green, blue = rgb[row, column, 0], rgb[row, column, 1], rgb[row, column, 2]
                high, low = max(red, green, blue), min(red, green, blue)
                values[i, j] = low if white else high - low
                mean += values[i, j] / values.size
                if i < _ON_BLOB:
                    blob += values[i, j] / (_ON_BLOB * spokes)
                    other += (high - low if white else low) / (_ON_BLOB * spokes)
        floor, top, lows, highs = 0.0, 0.0, 1e-9, 1e-9
        for i in range(rings):
            for j in range(spokes):
                if values[i, j] <= mean:
                    floor, lows = floor + values[i, j], lows + 1
                if i < _ON_BLOB and values[i, j] >= max(blob, mean):
                    top, highs = top + values[i, j], highs + 1
        floor, span = floor / lows, max(top / highs - floor / lows, 2.0)
        lean = 0j
        for i in range(rings):
            last = min(max((values[i, -1] - floor) / span, 0.0), 1.2)
            for j in range(spokes):
                ink = min(max((values[i, j] - floor) / span, 0.0), 1.2)
                out[i] += ink / spokes
                out[rings + i] += abs(ink - last) / spokes
                out[2 * rings + i // 4] += ink * (_SPOKES[j] * _SPOKES[j]).real / spokes
                out[-6] += max(ink * (1 - ink), 0.0) / spokes * (i < 8)
                lean, last = lean + ink * _SPOKES[j] / spokes, ink
            if i % 4 == 3:
                out[2 * rings + 3 + i // 4], lean = abs(lean), 0j
        out[-5], out[-4], out[-3] = math.log(span), math.log(floor + 5), math.log(other + 5)
        out[-2], out[-1] = white, math.log(size_px * mm_per_px)
    return features

"""Blob candidates: places on the sidewall that are brighter, or more colorful, than their surround.

The sidewall is unwrapped at about six cells a stamp, whatever the camera's resolution. Each level
of its pyramid is searched for blobs three cells wide, from a stamp's size to the largest dot's.
"""

import math

import cv2
import numpy as np

from linesvc.domain.findings import Tire
from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Stamps
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.ellipse import Doubles, points_on
from linesvc.vision.marks.arrays import Plane, within

_LARGEST_DOT_MM = 25.0
_CELLS_A_STAMP = 6.5
_OVERLAP = 16  # Cells by which the strip's two ends repeat each other.
_EDGE_PX = 2.0
_FAINTEST = (2.0, 3.5)  # The filter's response to chroma and to whiteness, in levels.
_CENTER, _SURROUND = np.array([0, 1, 4, 4, 4, 1, 0]) / 14, np.array([1, 4, 4, 4, 4, 4, 1]) / 22
_FILTER = np.outer(_CENTER, _CENTER) - np.outer(_SURROUND, _SURROUND)
_AROUND = np.exp(1j * math.tau * np.arange(36) / 36) * np.tile((1.05, 1.35), 18)  # In stamps.


def blob_candidates(rgb: Pixels, tire: Tire, stamps: Stamps) -> Doubles:
    """Rows of x, y, size in pixels, and plane: 0 for chroma, 1 for whiteness."""
    size_mm = min(max(min(stamps.solid_circle_mm, stamps.hollow_circle_mm), 6.0), 12.0)
    cell_px = size_mm / tire.mm_per_px / _CELLS_A_STAMP
    width_px = tire.outer.semi_major_px - tire.bore.semi_major_px
    count = round(math.pi * (tire.outer.semi_major_px + tire.bore.semi_major_px) / cell_px)
    if (rows := round(width_px / cell_px)) < 4:
        return np.empty((0, 4))
    bearings = np.arange(count + _OVERLAP, dtype=np.float32) * (math.tau / count)
    inner, outer = points_on(tire.bore, bearings), points_on(tire.outer, bearings)
    margin = (outer - inner) * ((_EDGE_PX + 0.4 * cell_px) / width_px)
    starts, steps = inner + margin, (outer - inner - 2 * margin) / (rows - 1)
    strip = _unwrap(rgb, starts, steps, rows, max(int(0.75 * cell_px), 1))
    found, zoom = [], 1
    while zoom * size_mm < 1.65 * max(_LARGEST_DOT_MM, *stamps.sizes_mm.values()):
        strip = np.asarray(cv2.pyrDown(strip))
        response = cv2.filter2D(strip.astype(np.float32), -1, _FILTER)
        padded = np.asarray(cv2.copyMakeBorder(response, 1, 1, 0, 0, cv2.BORDER_CONSTANT), "f4")
        found.append(_peaks(padded, starts, steps, 2 * zoom, zoom * size_mm / tire.mm_per_px))
        zoom *= 2
    return _in_view(np.concatenate(found), rgb)


def candidates_beside(rgb: Pixels, x: float, y: float, stamps: Stamps, tire: Tire) -> Doubles:
    """The places of a mark that leans on this one, where it makes no blob of its own."""
    size_px = stamps.solid_circle_mm / tire.mm_per_px
    places = np.tile(complex(x, y) + size_px * _AROUND, 2)
    sizes, planes = np.full(len(places), size_px), np.repeat((0, 1), len(_AROUND))
    return _in_view(np.column_stack([places.real, places.imag, sizes, planes]), rgb)


def _in_view(blobs: Doubles, rgb: Pixels) -> Doubles:
    x, y = blobs[:, 0], blobs[:, 1]
    return np.asarray(blobs[(x >= 0) & (x < rgb.shape[1] - 1) & (y >= 0) & (y < len(rgb) - 1)])


@fast_kernel
def _unwrap(rgb: Pixels, starts: Doubles, steps: Doubles, rows: int, stride: int) -> Pixels:
    """The strip (rows, rays, 2) of chroma and of the darkest channel.

    Only every `stride`th row of the picture is read, since most of the time goes into fetching.
    """
    (height, width, _), rays, flat = rgb.shape, starts.shape[1], rgb.ravel()
    strip, places = np.empty((rows, rays, 2), np.uint8), np.empty(rays, np.uint32)
    for i in range(rows):
        for ray in range(rays):  # A loop of its own, which the compiler can vectorize.
            x, y = starts[0, ray] + i * steps[0, ray], starts[1, ray] + i * steps[1, ray]
            row, column = within(stride * int(y / stride + 0.5), height), within(x + 0.5, width)
            places[ray] = 3 * (row * width + column)
        for ray, at in enumerate(places):
            red, green, blue = flat[at], flat[at + np.uint32(1)], flat[at + np.uint32(2)]
            strip[i, ray, 1] = low = min(red, green, blue)
            strip[i, ray, 0] = max(red, green, blue) - low
    return strip


@fast_kernel
def _peaks(response: Plane, starts: Doubles, steps: Doubles, zoom: int, size_px: float) -> Doubles:
    """The local maxima, placed between cells. `response` has an empty row above and below."""
    blobs, count = np.empty((response.size, 4)), 0
    for row in range(1, response.shape[0] - 1):
        for column in range(1, response.shape[1] - 1):
            for plane in range(2):
                top = response[row, column, plane]
                if top < _FAINTEST[plane]:
                    continue
                above, below = response[row - 1, column, plane], response[row + 1, column, plane]
                left, right = response[row, column - 1, plane], response[row, column + 1, plane]
                if top <= max(above, left) or top < max(below, right):
                    continue
                across = zoom * (row - 1 + (below - above) / (4 * top - 2 * (above + below)))
                ray = round(zoom * (column + (right - left) / (4 * top - 2 * (left + right))))
                for axis in range(2):
                    blobs[count, axis] = starts[axis, ray] + across * steps[axis, ray]
                blobs[count, 2], blobs[count, 3], count = size_px, plane, count + 1
    return blobs[:count]

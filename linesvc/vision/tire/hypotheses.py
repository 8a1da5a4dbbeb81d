"""Ellipses near which to look: the usual places, then those that RANSAC finds in a thumbnail.

Any circle of the tire will do, be it bead, rib, shoulder or wheel. `sidewall` tells them apart.
"""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.ellipse import Doubles
from linesvc.vision.least_squares import least_squares
from linesvc.vision.tire.polar import LOG_LEVEL

Plane = NDArray[np.float32]

_USUAL_RADII = (0.33, 0.43)  # Of the picture's shorter side, around its middle.
_THUMBNAIL_PIXELS = 45_000
_MIN_RADIUS_PX = 9.0  # In the thumbnail.
_MAX_STRETCH = 0.2  # Half the difference of the semi-axes over their mean: 48 degrees off axis.
_SECTORS, _SECTOR_SIZE = 12, 1024
_FAINT_SLOPE, _CLEAR_SLOPE = 0.018, 0.04
_DRAWN, _TRIES_EACH, _KEPT = 600, 20, 5
_AROUND = np.exp(1j * math.tau * (np.arange(32) + 0.5) / 32)


def hypotheses(rgb: Pixels) -> Iterator[Doubles]:
    """As affine maps, the likeliest first."""
    for radius in np.multiply(_USUAL_RADII, min(rgb.shape[:2])):
        yield np.array([[radius, 0, rgb.shape[1] / 2], [0, radius, rgb.shape[0] / 2]])
    step = max(round(math.sqrt(rgb.shape[0] * rgb.shape[1] / _THUMBNAIL_PIXELS)), 1)
    level = cv2.GaussianBlur(cv2.LUT(_thumbnail(rgb, step), LOG_LEVEL), (3, 3), 0.6)
    slopes = [cv2.Scharr(level, cv2.CV_32F, dx, 1 - dx, scale=1 / 32) for dx in (1, 0)]
    slope = np.asarray(cv2.merge(slopes), np.float32)
    ellipses, supports = _draw(slope, *_edge_points(slope))
    for _ in range(_KEPT):
        if supports.any():
            x, y, r, a, b = ellipse = ellipses[supports.argmax()]
            supports[abs(ellipses - ellipse).max(axis=1) < 1 + 0.1 * r] = 0
            middle = (1 - 1 / step) / 2
            yield step * np.array([[r + a, b, x + middle], [b, r - a, y + middle]])


@fast_kernel
def _thumbnail(rgb: Pixels, step: int) -> Pixels:
    """Green, from four pixels of each block, no two in one row or column, for smooth edges."""
    small = np.empty((rgb.shape[0] // step, rgb.shape[1] // step), np.uint8)
    a, b = step // 8, 3 * step // 8
    c, d = step - 1 - b, step - 1 - a
    for row in range(small.shape[0]):
        top = row * step
        first, second, third, fourth = rgb[top + a], rgb[top + b], rgb[top + c], rgb[top + d]
        for column in range(small.shape[1]):
            left = column * step
            total = first[np.uint32(left + b), 1] + second[np.uint32(left + d), 1]
            total += third[np.uint32(left + a), 1] + fourth[np.uint32(left + c), 1]
            small[row, column] = (total + 2) >> 2
    return small


@fast_kernel
def _edge_points(slope: Plane) -> tuple[Plane, NDArray[np.int64]]:
    """Points (x, y, nx, ny) on smooth edges, sorted into sectors by direction, and their counts.

    Drawing evenly from the sectors keeps rollers, whose edges all run one way, from taking over.
    A stronger edge is entered more often.
    """
    points = np.empty((_SECTORS, _SECTOR_SIZE, 4), np.float32)
    counts = np.zeros(_SECTORS, np.int64)
    for y in range(3, slope.shape[0] - 3):
        for x in range(3 + 2 * y % 5, slope.shape[1] - 3, 5):  # By knight's moves.
            gx, gy = slope[y, x, 0], slope[y, x, 1]
            size = math.sqrt(gx * gx + gy * gy)
            if size < _FAINT_SLOPE:
                continue
            nx, ny = gx / size, gy / size
            dx, dy = round(nx), round(ny)
            ahead = slope[y + dy, x + dx, 0] * nx + slope[y + dy, x + dx, 1] * ny
            behind = slope[y - dy, x - dx, 0] * nx + slope[y - dy, x - dx, 1] * ny
            if size <= max(ahead, behind):
                continue
            for side in (-3, 3):
                column, row = x - round(side * ny), y + round(side * nx)
                sx, sy = slope[row, column, 0], slope[row, column, 1]
                if sx * nx + sy * ny < max(0.4 * size, 2.5 * abs(sx * ny - sy * nx)):
                    break
                gx, gy = gx + sx, gy + sy
            else:
                shift = 0.5 * (ahead - behind) / (2 * size - ahead - behind)
                cosine = (gx if gy > 0 else -gx) / math.hypot(gx, gy)
                sector = int(math.acos(0.9999 * cosine) * (_SECTORS / math.pi))
                for _ in range(1 + int(4 * (size / (size + _CLEAR_SLOPE)) ** 2)):
                    point = points[sector, counts[sector] % _SECTOR_SIZE]
                    point[0], point[1] = x + shift * nx, y + shift * ny
                    point[2], point[3] = cosine, math.sqrt(max(1 - cosine * cosine, 0.0))
                    counts[sector] += 1
    return points, counts


@fast_kernel
def _draw(slope: Plane, points: Plane, counts: NDArray[np.int64]) -> tuple[Doubles, Doubles]:
    """Ellipses (x, y, r, a, b) that touch three edge points drawn by lot, and their support."""
    ellipses, supports = np.zeros((_DRAWN, 5)), np.zeros(_DRAWN)
    at, normal = np.empty(3, np.complex128), np.empty(3, np.complex128)
    found, state = 0, 1
    for _ in range(_TRIES_EACH * _DRAWN):
        sector, alike = 0, True
        for i in range(3):
            state = state * 48271 % 2147483647  # Its own generator: the same picture, same answer.
            sector = (sector + (2 + state % 4 if i else state)) % _SECTORS
            point = points[sector, (state >> 8 & 0xFFFF) * min(counts[sector], _SECTOR_SIZE) >> 16]
            at[i], normal[i] = complex(point[0], point[1]), complex(point[2], point[3])
            alike = counts[sector] > 0
            for j in range(i):
                # On a circle two normals meet their chord at equal angles; on an ellipse, nearly.
                chord = (at[j] - at[i]).conjugate()
                turn = normal[i] * normal[j] * chord * chord
                alike &= abs(turn.imag) < 0.55 * abs(turn.real)
            if not alike:
                break
        if alike:
            fitted = _touching(at, normal)
            if max(_MIN_RADIUS_PX, math.hypot(fitted[3], fitted[4]) / _MAX_STRETCH) < fitted[2]:
                for j in range(5):
                    ellipses[found, j] = fitted[j]
                supports[found] = _support(slope, fitted)
                found += 1
                if found == _DRAWN:
                    break
    return ellipses, supports


@fast_kernel
def _touching(at: NDArray[np.complex128], normal: NDArray[np.complex128]) -> Doubles:
    """To first order in a and b, each tangent gives its distance from the origin and its turn."""
    rows, values, weights = np.empty((6, 5)), np.empty(6), np.empty(6)
    for i in range(3):
        inward = ((at[0] + at[1] + at[2] - 3 * at[i]) * normal[i].conjugate()).real > 0
        n = -normal[i] if inward else normal[i]
        twice, along = n * n, at[i] * n.conjugate()
        by_a, by_b = twice.real + 2j * twice.imag, twice.imag - 2j * twice.real
        for j, term in enumerate((n, -1j * n, 1 + 0j, by_a, by_b)):
            rows[i, j], rows[i + 3, j] = term.real, -term.imag
        values[i], values[i + 3], weights[i], weights[i + 3] = along.real, along.imag, 1.0, 0.05
    return least_squares(rows, values, weights, np.zeros(5))


@fast_kernel
def _support(slope: Plane, ellipse: Doubles) -> float:
    """How much of an ellipse runs along some edge. A faint whole edge beats half a bold one."""
    center, stretch = complex(ellipse[0] + 0.5, ellipse[1] + 0.5), complex(ellipse[3], ellipse[4])
    total = 0.0
    for unit in _AROUND:
        at = center + ellipse[2] * unit + stretch * unit.conjugate()
        if 0 <= at.real < slope.shape[1] and 0 <= at.imag < slope.shape[0]:
            row, column = np.uint32(at.imag), np.uint32(at.real)
            normal = unit - stretch * unit.conjugate() * (1 / ellipse[2])
            edge = complex(slope[row, column, 0], -slope[row, column, 1]) * normal
            total += max(abs(edge.real) - 2 * abs(edge.imag), 0.0) / (abs(edge.real) + _CLEAR_SLOPE)
    return total

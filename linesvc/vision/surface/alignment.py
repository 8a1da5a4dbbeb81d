"""Lays one strip over another: a turn of the tire, and a small smooth warp (Lucas-Kanade).

The warp has a hundred numbers in all: enough for perspective and sag, and too few to make a
defect look like the mold.
"""

import functools
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.surface.shading import middle
from linesvc.vision.surface.svm import Floats
from linesvc.vision.surface.unwrap import STRIP_MM_PER_PX

_DEGREES, _HARMONICS = 4, 6
_WAVES = 2 * _HARMONICS + 1
_TILES = (6, 48)
_RUN_PX = 512
_LARGEST_DIFFERENCE = 24
# How far each term may be expected to move the rubber, in millimeters.
_LEEWAY_MM = 4 / np.outer(
    1 + np.arange(_DEGREES), np.maximum((np.arange(_WAVES) + 1) // 2, 1) ** 1.5
)
_STIFFNESS = np.tile(_LEEWAY_MM.ravel() ** -2.0, 2)


@dataclass(frozen=True)
class Warp:
    """Where each place of a mold's strip lies in a tire's.

    `shifts_mm` is (along and outward, Legendre terms across, Fourier terms around).
    """

    turn: float
    shape: tuple[int, int]
    shifts_mm: NDArray[np.float64] = field(default_factory=lambda: np.zeros((2, _DEGREES, _WAVES)))

    def apply(self, picture: Pixels, shape: tuple[int, ...]) -> Pixels:
        """A picture of the tire's strip, at any resolution, as the mold's of that shape."""
        rows, columns = picture.shape
        zoom = np.array([columns / self.shape[1], rows / self.shape[0]]) / STRIP_MM_PER_PX
        x, y = (self.shifts_mm * zoom[:, None, None]).astype(np.float32) @ _around(shape[1])
        # The first term across is 1 and the second runs from -1 to 1, so they take the rest.
        x[0] += (_centers(shape[1]) + self.turn % 1) * columns - 0.5
        y[0] += rows / 2 - 0.5
        y[1] += rows / 2
        # Each of these overlapping words holds a pixel and its right neighbor.
        pairs = np.ndarray((picture.size - 1,), "<u2", np.ascontiguousarray(picture), strides=(1,))
        pairs.flags.writeable = False  # Numba would compile once for each state of the flag.
        return _resampled(pairs, rows, columns, x, y, _across(shape[0]))

    def to_tire(self, points: Floats, source: tuple[int, ...]) -> Floats:
        """Points (n, 2) of the mold's strip, as x and y in the tire's."""
        around, across = ((points + 0.5) / self.shape[::-1]).T
        shifts_mm = np.einsum("nd,sdw,wn->ns", _legendre(across), self.shifts_mm, _fourier(around))
        shares = (points + 0.5 + shifts_mm / STRIP_MM_PER_PX) / self.shape[::-1]
        shares[:, 0] += self.turn
        return np.asarray(shares * source[::-1] - 0.5, np.float32)

    def improved(self, warped: Pixels, target: Pixels, doubt: float) -> "Warp":
        """One Gauss-Newton step, from a picture that this warp has made and the one to match.

        `doubt` is how many pixels count as one independent observation.
        """
        sums = _tile_sums(warped, target, *_TILES).reshape(7, -1)
        error = sums[5] / sums[6]
        # A tile that fits badly, as one with a defect does, has little say.
        sums /= (error + middle(error) + 1) * doubt
        px_per_mm = target.shape[1] / self.shape[1] / STRIP_MM_PER_PX
        around, across, around_pairs, across_pairs = _tile_bases()
        blocks = across_pairs @ (sums[:3].reshape(-1, _TILES[1]) @ around_pairs).reshape(
            3, _TILES[0], -1
        )
        by_term = blocks[[0, 1, 1, 2]].reshape(2, 2, _DEGREES, _DEGREES, _WAVES, _WAVES)
        system = by_term.transpose(0, 2, 4, 1, 3, 5).reshape(len(_STIFFNESS), -1) * px_per_mm**2
        system.flat[:: len(system) + 1] += _STIFFNESS
        pull = (across @ sums[3:5].reshape(2, *_TILES) @ around).ravel() * px_per_mm
        pull -= _STIFFNESS * self.shifts_mm.ravel()
        step = cv2.solve(system, pull[:, None], flags=cv2.DECOMP_CHOLESKY)[1]
        return replace(self, shifts_mm=self.shifts_mm + step.reshape(self.shifts_mm.shape))


def _centers(count: int) -> NDArray[np.float64]:
    return (np.arange(count) + 0.5) / count


def _legendre(shares: NDArray[np.floating]) -> Floats:
    return np.asarray(np.polynomial.legendre.legvander(2 * shares - 1, _DEGREES - 1), np.float32)


def _fourier(turns: NDArray[np.floating]) -> Floats:
    terms = np.arange(_WAVES)[:, None]
    return np.asarray(np.cos(2 * np.pi * ((terms + 1) // 2 * turns + terms % 2 / 4)), np.float32)


@functools.lru_cache(maxsize=64)
def _across(rows: int) -> Floats:
    return _legendre(_centers(rows))


@functools.lru_cache(maxsize=64)
def _around(columns: int) -> Floats:
    return _fourier(_centers(columns))


@functools.cache
def _tile_bases() -> tuple[NDArray[np.float64], ...]:
    """The terms at each tile, around and across, and their products two by two."""
    around, across = _around(_TILES[1]).T.astype(float), _across(_TILES[0]).T.astype(float)
    around_pairs = (around[:, :, None] * around[:, None]).reshape(len(around), -1)
    return around, across, around_pairs, (across[:, None] * across).reshape(-1, _TILES[0])


@fast_kernel
def _resampled(
    pairs: NDArray[np.uint16], rows: int, columns: int, x: Floats, y: Floats, across: Floats
) -> Pixels:
    """Bilinear, at the places `across @ x` and `across @ y`, and around the seam.

    Three short loops, so that all but the fetching runs on many pixels at once.
    """
    warped = np.empty((len(across), x.shape[1]), np.uint8)
    turn, last_y, zero = np.float32(columns), np.float32(rows - 1.002), np.float32(0)
    last_place = np.int32((rows - 1) * columns - 2)
    places = np.empty(_RUN_PX, np.uint32)
    right, down = np.empty(_RUN_PX, np.float32), np.empty(_RUN_PX, np.float32)
    upper, lower = np.empty(_RUN_PX, np.uint16), np.empty(_RUN_PX, np.uint16)
    for start in range(0, x.shape[1], _RUN_PX):
        x0, x1, x2, x3 = x[0][start:], x[1][start:], x[2][start:], x[3][start:]
        y0, y1, y2, y3 = y[0][start:], y[1][start:], y[2][start:], y[3][start:]
        for row in range(len(across)):
            a, b, c = across[row, 1], across[row, 2], across[row, 3]
            out = warped[row][start : start + _RUN_PX]
            for i in range(len(out)):
                at_x = x0[i] + a * x1[i] + b * x2[i] + c * x3[i]
                at_x -= turn * np.floor(at_x / turn)
                at_y = min(max(zero, y0[i] + a * y1[i] + b * y2[i] + c * y3[i]), last_y)
                right[i], down[i] = at_x - np.floor(at_x), at_y - np.floor(at_y)
                place = np.int32(np.int32(at_y) * np.int32(columns) + np.int32(at_x))
                places[i] = min(max(place, np.int32(0)), last_place)
            for i in range(len(out)):
                upper[i], lower[i] = pairs[places[i]], pairs[places[i] + np.uint64(columns)]
            for i in range(len(out)):
                top, bottom = _between(upper[i], right[i]), _between(lower[i], right[i])
                out[i] = np.int32(top + (bottom - top) * down[i] + np.float32(0.5))
    return warped


@fast_kernel
def _between(pair: int, share: float) -> np.float32:
    left = np.float32(np.uint8(pair))
    return left + (np.float32(np.uint8(pair >> 8)) - left) * share


@fast_kernel
def _tile_sums(warped: Pixels, target: Pixels, down: int, along: int) -> NDArray[np.float64]:
    """The products of slopes and differences that Lucas-Kanade needs, and a count, by tile."""
    rows, columns = target.shape
    sums = np.zeros((7, down, along))
    band = np.empty((6, columns - 2), np.float32)
    xx, xy, yy, xd, yd, dd = band[0], band[1], band[2], band[3], band[4], band[5]
    most, quarter = np.float32(_LARGEST_DIFFERENCE), np.float32(0.25)
    for tile_row in range(down):
        top, bottom = max(tile_row * rows // down, 1), min((tile_row + 1) * rows // down, rows - 1)
        band[:] = 0
        for y in range(top, bottom):
            w, w_left, w_right = warped[y][1:], warped[y], warped[y][2:]
            t, t_left, t_right = target[y][1:], target[y], target[y][2:]
            w_up, w_down = warped[y - 1][1:], warped[y + 1][1:]
            t_up, t_down = target[y - 1][1:], target[y + 1][1:]
            for x in range(columns - 2):
                gx = quarter * np.float32(np.int32(w_right[x] + t_right[x] - w_left[x] - t_left[x]))
                gy = quarter * np.float32(np.int32(w_down[x] + t_down[x] - w_up[x] - t_up[x]))
                d = min(max(np.float32(t[x]) - np.float32(w[x]), -most), most)
                xx[x], xy[x], yy[x] = xx[x] + gx * gx, xy[x] + gx * gy, yy[x] + gy * gy
                xd[x], yd[x], dd[x] = xd[x] + gx * d, yd[x] + gy * d, dd[x] + d * d
        for tile in range(along):
            left, right = tile * (columns - 2) // along, (tile + 1) * (columns - 2) // along
            for i in range(6):
                total, part = np.float32(0), band[i][left:]
                for x in range(right - left):
                    total += part[x]
                sums[i, tile_row, tile] = total
            sums[6, tile_row, tile] = max((bottom - top) * (right - left), 1)
    return sums

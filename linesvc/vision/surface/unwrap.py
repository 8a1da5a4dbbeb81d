"""Turns the ring of the sidewall into a straight strip, at one scale whatever the camera's."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from linesvc.domain.findings import Tire
from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import fast_kernel, prefetch
from linesvc.vision.ellipse import to_affine
from linesvc.vision.surface.svm import Floats

STRIP_MM_PER_PX = 0.5
CELL_PX = 16
SEGMENT_PX = 32
_RUN_PX = 64  # Columns sampled together: their part of the picture stays in the cache.
_AHEAD = 0.06  # Of the sidewall's width.
_EDGE_MM = 1.0  # Left out at the bore and at the shoulder, where rubber and background mix.


@dataclass(frozen=True)
class Grid:
    """Where a strip's pixels lie in the picture.

    Row 0 runs along the bore and the last row along the shoulder; the last column adjoins the
    first. The scale is true across the strip and along its middle row.
    """

    tire: Tire
    rows: int
    columns: int
    edge_share: float

    @classmethod
    def of(cls, tire: Tire) -> "Grid":
        outer_mm = tire.outer.semi_major_px * tire.mm_per_px
        bore_mm = tire.bore.semi_major_px * tire.mm_per_px
        width_mm = outer_mm - bore_mm
        if not width_mm > 2 * _EDGE_MM:
            raise ValueError(f"a sidewall {width_mm:.1f} mm wide cannot be unwrapped")
        cells = round((width_mm - 2 * _EDGE_MM) / STRIP_MM_PER_PX / CELL_PX)
        segments = round(math.pi * (outer_mm + bore_mm) / STRIP_MM_PER_PX / SEGMENT_PX)
        return cls(tire, max(cells, 1) * CELL_PX, segments * SEGMENT_PX, _EDGE_MM / width_mm)

    @property
    def size_mm(self) -> tuple[float, float]:
        """From bead to shoulder, and around the middle."""
        outer_px, bore_px = self.tire.outer.semi_major_px, self.tire.bore.semi_major_px
        scale = self.tire.mm_per_px
        return (outer_px - bore_px) * scale, math.pi * (outer_px + bore_px) * scale

    def bearing_deg(self, column: float) -> float:
        return 360 * (column + 0.5) / self.columns % 360

    def to_picture(self, points: NDArray[np.float32]) -> NDArray[np.float64]:
        """Where points (n, 2) of the strip lie in the picture. Both are x, then y."""
        bore, outer = self.ends(points[:, 0])
        return np.transpose(bore + self.outward(points[:, 1]) * (outer - bore))

    def blocks_in_picture(self, block_px: int) -> NDArray[np.float32]:
        """The picture's x and y at the center of each square block: (2, rows, columns)."""
        middle = (block_px - 1) / 2
        outward = self.outward(np.arange(middle, self.rows, block_px))
        ends = self.ends(np.arange(middle, self.columns, block_px)).astype(np.float32)
        shares = np.stack([1 - outward, outward], axis=1, dtype=np.float32)
        return np.asarray(shares @ ends.swapaxes(0, 1))

    def outward(self, rows: NDArray[np.floating]) -> NDArray[np.floating]:
        """How far out rows lie, from 0 at the bore to 1 at the shoulder."""
        return self.edge_share + (rows + 0.5) / self.rows * (1 - 2 * self.edge_share)

    def ends(self, columns: NDArray[np.floating]) -> NDArray[np.float64]:
        """Where columns meet the bore and the shoulder in the picture: (2, x and y, n)."""
        # Single precision is good to a thousandth of a pixel, and its sines are far faster.
        turn = ((columns + 0.5) * (2 * np.pi / self.columns)).astype(np.float32)
        return np.asarray(self._affines @ np.array([np.cos(turn), np.sin(turn), turn**0], float))

    @cached_property
    def _affines(self) -> NDArray[np.float64]:
        return np.array([to_affine(self.tire.bore), to_affine(self.tire.outer)])


def unwrap(rgb: Pixels, grid: Grid) -> Pixels:
    """The sidewall as (R + 2 G + B) / 4, which weighs a Bayer sensor's pixels alike.

    Sampling is bilinear. What lies outside the picture repeats its edge.
    """
    height, width, _ = rgb.shape
    # Each of these overlapping words starts at a pixel, and holds it and its right neighbor.
    words = np.ndarray((height * width - 2,), "<u8", np.ascontiguousarray(rgb), strides=(3,))
    words.flags.writeable = False  # Numba would compile once for each state of the flag.
    bore, outer = grid.ends(np.arange(0.0, grid.columns))
    rays = np.concatenate([bore, outer - bore], dtype=np.float32)
    outward = grid.outward(np.arange(0.0, grid.rows)).astype(np.float32)
    gray = np.empty((grid.rows, grid.columns), np.uint8)
    _sample(words, width, height, rays, outward, gray)
    return gray


@fast_kernel
def _sample(
    words: NDArray[np.uint64], width: int, height: int, rays: Floats, outward: Floats, gray: Pixels
) -> None:
    """Three short loops, so that all but the fetching runs on eight pixels at once."""
    last_x, last_y, zero = np.float32(width - 3), np.float32(height - 2), np.float32(0)
    places = np.empty(_RUN_PX, np.uint32)
    right, down = np.empty(_RUN_PX, np.float32), np.empty(_RUN_PX, np.float32)
    upper, lower = np.empty(_RUN_PX, np.uint64), np.empty(_RUN_PX, np.uint64)
    upper_halves, lower_halves = upper.view(np.uint32), lower.view(np.uint32)
    for start in range(0, gray.shape[1], _RUN_PX):
        run = slice(start, start + _RUN_PX)
        x0, y0, dx, dy = rays[0][run], rays[1][run], rays[2][run], rays[3][run]
        # The processor cannot foresee a slanted path through memory, and would mostly wait.
        ahead = words.ctypes.data + 3 * (int(_AHEAD * dy[0]) * width + int(_AHEAD * dx[0]))
        for row in range(len(outward)):
            share, out = outward[row], gray[row][run]
            for i in range(len(out)):
                x = min(max(zero, x0[i] + share * dx[i]), last_x)
                y = min(max(zero, y0[i] + share * dy[i]), last_y)
                right[i], down[i] = x - np.floor(x), y - np.floor(y)
                places[i] = np.int32(y) * width + np.int32(x)
            for i in range(len(out)):
                upper[i], lower[i] = words[places[i]], words[places[i] + np.uint64(width)]
            for i in range(row % 4, len(out), 4):
                prefetch(ahead + 3 * int(places[i]))
            for i in range(len(out)):
                top = _between(upper_halves[2 * i], upper_halves[2 * i + 1], right[i])
                bottom = _between(lower_halves[2 * i], lower_halves[2 * i + 1], right[i])
                out[i] = np.int32(top + (bottom - top) * down[i] + np.float32(2)) >> 2


@fast_kernel
def _between(rgbr: int, gb: int, share: float) -> np.float32:
    """Four times the gray between two pixels whose six bytes come in two words."""
    first = np.float32(np.int32(np.uint8(rgbr) + 2 * np.uint8(rgbr >> 8) + np.uint8(rgbr >> 16)))
    second = np.float32(np.int32(np.uint8(rgbr >> 24) + 2 * np.uint8(gb) + np.uint8(gb >> 8)))
    return first + (second - first) * share

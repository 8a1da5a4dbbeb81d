"""Unwraps the ring of the sidewall into a straight strip.

A strip is (rows, columns): row 0 runs along the bead, and the last column adjoins the first. Gray
strips hold the logarithm of brightness, so that a defect looks the same in any light.
"""

import functools
import math
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from linesvc.domain.findings import Tire
from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Doubles, Floats, Mask, wrapped
from linesvc.vision.ellipse import half_extent, to_affine
from linesvc.vision.shape import SLOPE_PX, height_of

Shape = tuple[int, int]

STRIP_MM_PER_PX = 0.8
BLOCK_PX = 16
"""A strip's rows are a multiple of this, and its columns of four times this."""

STEPS_PER_E = 60
"""Steps of a strip for a factor of e in brightness: one step is 1.7%."""

_NOISE_FLOOR = 4  # Added to gray, so that the logarithm does not blow up noise in the dark.
LOG = np.rint(STEPS_PER_E * np.log1p(np.arange(256) / _NOISE_FLOOR)).astype(np.uint8)

DEGREES = 4
"""Legendre terms of a warp across the strip."""
WAVES = 13
"""Fourier terms of a warp around the ring."""

_EDGE_MM = 1.2  # Left out at bead and shoulder, where rubber and background mix.
_SEAM_PX = 16
_ROUGH_ROWS = 2
_MARGIN_MM = 12.0  # A warp or a mold may reach so far beyond the shoulder.


@dataclass(frozen=True, eq=False)
class Grid:
    """Where a strip of `shape` lies in the picture.

    Column 0 lies at the share `turn` of a full turn. `shifts_mm` (around and outward, `DEGREES`,
    `WAVES`) is a smooth warp: enough for perspective and sag, and too stiff to make a defect look
    like the mold.
    """

    tire: Tire
    shape: Shape
    turn: float = 0.0
    shifts_mm: Doubles = field(default_factory=lambda: np.zeros((2, DEGREES, WAVES)))

    @classmethod
    def of(cls, tire: Tire) -> "Grid":
        """At about `STRIP_MM_PER_PX`, across the strip and along its middle."""
        width_mm, length_mm = size_mm(tire)
        rows = max(round(width_mm / STRIP_MM_PER_PX / BLOCK_PX), 2) * BLOCK_PX
        columns = max(round(length_mm / STRIP_MM_PER_PX / BLOCK_PX / 4), 4) * BLOCK_PX * 4
        return cls(tire, (rows, columns))

    def shrunk(self, factor: int) -> Shape:
        return self.shape[0] // factor, self.shape[1] // factor

    def maps(self, factor: int, corner: tuple[int, int] = (0, 0)) -> Floats:
        """The x and y (2, rows, columns) in the picture of the strip shrunk by `factor`.

        Or in a piece of the picture that starts at `corner`.
        """
        rows, columns = self.shrunk(factor)
        terms = self._terms_at((np.arange(columns) + 0.5) / columns, fourier(columns))
        terms[:, 0] -= np.array(corner, np.float32)[:, None]
        return np.asarray(legendre(rows) @ terms)

    def rewrapped(self, plain: Floats | Pixels, factor: int) -> Floats:
        """A map (rows, columns) that was made with `Grid.of`, on this grid shrunk by `factor`."""
        (rows, columns), (width_mm, length_mm) = self.shrunk(factor), size_mm(self.tire)
        height, width = plain.shape
        x, y = self.shifts_mm.astype(np.float32) @ fourier(columns)
        x *= width / length_mm
        y *= height / (width_mm - 2 * _EDGE_MM)
        x[0] += ((np.arange(columns) + 0.5) / columns + self.turn % 1) * width - 0.5 + width // 8
        y[:2] += ((height / 2 - 0.5,), (height / 2,))  # The second term runs from -1 to 1.
        x[0] -= width * (x[0] > width + width // 8)
        ring: np.ndarray = wrapped(plain, width // 8)
        return np.asarray(_sampled(ring, legendre(rows) @ x, legendre(rows) @ y), np.float32)

    def to_picture(self, points: Doubles) -> Doubles:
        """Where points (n, 2) of the strip lie in the picture. Both are x, then y."""
        around, across = ((points + 0.5) / self.shape[::-1]).T
        weights = np.polynomial.legendre.legvander(2 * across - 1, DEGREES - 1)
        return np.asarray(
            np.einsum("nd,xdn->nx", weights, self._terms_at(around, fourier_at(around)))
        )

    def _terms_at(self, around: Doubles, waves: Floats) -> Floats:
        """(x and y, `DEGREES`, n): each column's path through the picture, as a polynomial."""
        width_mm, length_mm = size_mm(self.tire)
        along_mm, outward_mm = (legendre(DEGREES) @ self.shifts_mm).astype(np.float32) @ waves
        edge = min(_EDGE_MM / width_mm, 0.1)
        nodes = edge + (np.arange(DEGREES, dtype=np.float32)[:, None] + 0.5) / DEGREES * (
            1 - 2 * edge
        )
        outward = nodes + outward_mm / width_mm
        bearing = math.tau * ((around + self.turn).astype(np.float32) + along_mm / length_mm)
        circle = np.array([np.cos(bearing), np.sin(bearing), np.ones_like(bearing)])
        bead, shoulder = np.tensordot(self._affines, circle, 1)
        return np.asarray(_FROM_NODES @ (bead + outward * (shoulder - bead)))

    @cached_property
    def _affines(self) -> Floats:
        return np.array([to_affine(self.tire.bore), to_affine(self.tire.outer)], np.float32)


class Sidewall:
    """One tire in its picture (height, width, 3), from which strips are cut.

    What lies outside the picture repeats its edge. Only a burst has `slopes`.
    """

    def __init__(self, rgb: Pixels, tire: Tire, slopes: Pixels | None = None) -> None:
        self.rgb, self.tire, self.slopes = rgb, tire, slopes
        reach = np.add(half_extent(tire.outer), _MARGIN_MM / tire.mm_per_px)
        center, size = (tire.outer.x, tire.outer.y), rgb.shape[1::-1]
        left, top = np.clip(center - reach, 0, np.subtract(size, 1)).astype(int).tolist()
        right, bottom = np.maximum(center + reach, 1).astype(int).tolist()
        self._box, self._corner = np.s_[top : bottom + 1, left : right + 1], (left, top)

    def gray(self, grid: Grid) -> Pixels:
        """(rows, columns)"""
        return np.asarray(cv2.LUT(_sampled(self._smooth_gray, *grid.maps(1, self._corner)), LOG))

    def heights(self, grid: Grid, hidden: Mask) -> list[Pixels]:
        """The strip (rows, columns) of its shape, or none. `hidden` has half that resolution."""
        if self.slopes is None:
            return []
        x, y = (grid.maps(1) + 0.5) / SLOPE_PX - 0.5
        right, down = (_sampled(each, x, y) - np.float32(128) for each in self.slopes)
        turns = (np.arange(grid.shape[1], dtype=np.float32) + 0.5) / grid.shape[1] + grid.turn
        sine, cosine = np.sin(math.tau * turns), np.cos(math.tau * turns)
        around = wrapped(down * cosine - right * sine, 2 * _SEAM_PX)
        outward = wrapped(right * cosine + down * sine, 2 * _SEAM_PX)
        for each in (around, outward):  # There the ground may show, and its shadows are steep.
            each[:_ROUGH_ROWS], each[-_ROUGH_ROWS:] = each[_ROUGH_ROWS], each[-_ROUGH_ROWS - 1]
        height = height_of(around, outward, wrapped(hidden, _SEAM_PX))
        return [height[:, 2 * _SEAM_PX : -2 * _SEAM_PX].copy()]

    def color(self, maps: Floats) -> Pixels:
        """(rows, columns, 3) at a grid's `maps`, as the picture has it."""
        x, y = maps
        return np.asarray(cv2.remap(self.rgb, x, y, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE))

    @cached_property
    def _smooth_gray(self) -> Pixels:
        """Hatching that is finer than the strip would make moire, so it is blurred away."""
        gray = cv2.cvtColor(self.rgb[self._box], cv2.COLOR_RGB2GRAY)
        side = 2 * round(STRIP_MM_PER_PX / self.tire.mm_per_px - 0.9) + 1
        return np.asarray(cv2.GaussianBlur(gray, (side, side), 0) if side > 1 else gray)


def size_mm(tire: Tire) -> tuple[float, float]:
    """From bead to shoulder, and around the middle."""
    outer_mm, bore_mm = (each.semi_major_px * tire.mm_per_px for each in (tire.outer, tire.bore))
    return outer_mm - bore_mm, math.pi * (outer_mm + bore_mm)


@functools.lru_cache(maxsize=256)
def legendre(rows: int) -> Floats:
    """(rows, `DEGREES`), at the middle of each row."""
    across = (2 * np.arange(rows) + 1) / rows - 1
    return np.asarray(np.polynomial.legendre.legvander(across, DEGREES - 1), np.float32)


@functools.lru_cache(maxsize=256)
def fourier(columns: int) -> Floats:
    """(`WAVES`, columns), at each column's middle: 1, then each order's sine and cosine."""
    return fourier_at((np.arange(columns) + 0.5) / columns)


def fourier_at(turns: Doubles) -> Floats:
    """(`WAVES`, n)"""
    terms, angles = np.arange(WAVES, dtype=np.float32)[:, None], (turns % 1).astype(np.float32)
    return np.asarray(np.cos(math.tau * ((terms + 1) // 2 * angles + terms % 2 / 4)))


def _sampled(picture: cv2.typing.MatLike, x: Floats, y: Floats) -> Pixels:
    return np.asarray(cv2.remap(picture, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE))


_FROM_NODES = np.linalg.inv(legendre(DEGREES))

"""Turns the ring of the sidewall into a straight strip, at one scale whatever the camera's."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.findings import Ellipse, Tire
from linesvc.pictures import Pixels

STRIP_MM_PER_PX = 0.5
CELL_PX = 16
SEGMENT_PX = 32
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

    def to_picture(self, points: NDArray[np.float32]) -> NDArray[np.float64]:
        """Where points (n, 2) of the strip lie in the picture. Both are x, then y."""
        bore, outer = self._ends(points[:, 0])
        return np.transpose(bore + self._outward(points[:, 1]) * (outer - bore))

    def blocks_in_picture(self, block_px: int) -> NDArray[np.float32]:
        """The picture's x and y at the center of each square block: (2, rows, columns)."""
        middle = (block_px - 1) / 2
        outward = self._outward(np.arange(middle, self.rows, block_px))
        ends = np.stack(self._ends(np.arange(middle, self.columns, block_px)), 1, dtype=np.float32)
        return np.asarray(np.stack([1 - outward, outward], axis=1, dtype=np.float32) @ ends)

    def _outward(self, rows: NDArray[np.floating]) -> NDArray[np.floating]:
        return self.edge_share + (rows + 0.5) / self.rows * (1 - 2 * self.edge_share)

    def _ends(self, columns: NDArray[np.floating]) -> list[NDArray[np.float64]]:
        turn = (columns + 0.5) * (2 * np.pi / self.columns)
        return [_outline(self.tire.bore, turn), _outline(self.tire.outer, turn)]


def unwrap(rgb: Pixels, grid: Grid) -> Pixels:
    """The sidewall in gray, (rows, columns). What lies outside the picture is 0."""
    x, y = grid.blocks_in_picture(1)
    return np.asarray(cv2.remap(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), x, y, cv2.INTER_LINEAR))


def _outline(ellipse: Ellipse, turn: NDArray[np.floating]) -> NDArray[np.float64]:
    """Points (2, n) of a circle squeezed into the ellipse, which keeps `turn` from the x axis."""
    tilt = math.radians(ellipse.angle_deg)
    along = ellipse.semi_major_px * np.cos(turn - tilt)
    across = ellipse.semi_minor_px * np.sin(turn - tilt)
    cos, sin = math.cos(tilt), math.sin(tilt)
    return np.stack(
        [ellipse.x + along * cos - across * sin, ellipse.y + along * sin + across * cos]
    )

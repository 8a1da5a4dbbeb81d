"""Follows a tire from shot to shot.

Its outlines show its travel. But the crest of a sidewall is nearer to the lens than its
edges, and moves farther. So each shot's strip is then aligned, as a tire is to its mold.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from linesvc.domain.findings import Ellipse, Tire
from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Calibration
from linesvc.vision.arrays import Doubles
from linesvc.vision.ellipse import to_affine
from linesvc.vision.strip import Grid, Sidewall
from linesvc.vision.surface.alignment import Start, best_aligned
from linesvc.vision.surface.relief import edges_of, relief_of
from linesvc.vision.tire import find_tire

_USUAL_DIAMETER_MM = 650.0  # The scale matters little here, so no recipe is asked for it.
_NODE_PX = 32  # The warp is worked out so far apart, and interpolated.


@dataclass(frozen=True, eq=False)
class Followed:
    """One shot's `strip` (rows, columns), roughly as the others'.

    Its `grid` shows the same rubber as the `first` shot's grid does, exactly.
    """

    strip: Pixels
    grid: Grid
    first: Grid

    @property
    def travel_px(self) -> tuple[float, float]:
        own, first = self.grid.tire.outer, self.first.tire.outer
        return own.x - first.x, own.y - first.y

    def laid_on_the_first(self, picture: Pixels) -> Pixels:
        """Beyond the sidewall, the picture moves as the nearest edge does."""
        height, width = picture.shape[:2]
        rows, columns = math.ceil(height / _NODE_PX), math.ceil(width / _NODE_PX)
        nodes = (np.indices((rows + 2, columns + 2))[::-1] - 0.5) * _NODE_PX - 0.5
        nodes = nodes.reshape(2, -1).T
        on_strip = _on_strip(nodes, self.first)
        nodes += self.grid.to_picture(on_strip) - self.first.to_picture(on_strip)
        coarse = nodes.reshape(rows + 2, columns + 2, 2).astype(np.float32)
        places = cv2.resize(coarse, None, fx=_NODE_PX, fy=_NODE_PX)[_NODE_PX:, _NODE_PX:]
        return np.asarray(
            cv2.remap(
                picture, places[:height, :width], None, cv2.INTER_NEAREST, None, cv2.BORDER_REFLECT
            )
        )


def follow(pictures: Sequence[Pixels]) -> list[Followed] | None:
    """None unless each of the pictures (height, width, 3) shows the tire."""
    tires = [tire for each in pictures if (tire := find_tire(each, Calibration()))]
    if len(tires) < len(pictures):
        return None
    # A shadow may spoil one outline. Most agree on the tire's size.
    sizes = np.array([(each.outer.semi_major_px, each.bore.semi_major_px) for each in tires])
    usual = tires[abs(sizes[:, None] - sizes).sum(axis=(1, 2)).argmin()]
    usual = replace(usual, mm_per_px=_USUAL_DIAMETER_MM / 2 / usual.outer.semi_major_px)
    grids = [Grid.of(_moved_to(usual, each.outer)) for each in tires]
    strips = [
        Sidewall(picture, grid.tire).gray(grid)
        for picture, grid in zip(pictures, grids, strict=True)
    ]
    target, *reliefs = (edges_of(relief_of(each)) for each in strips)
    grids[1:] = (
        best_aligned([Start(grid.tire, relief, 0, target, plain=False)])[1]
        for grid, relief in zip(grids[1:], reliefs, strict=True)
    )
    return [Followed(strip, grid, grids[0]) for strip, grid in zip(strips, grids, strict=True)]


def _moved_to(tire: Tire, to: Ellipse) -> Tire:
    x, y = to.x - tire.outer.x, to.y - tire.outer.y
    outer, bore = (replace(each, x=each.x + x, y=each.y + y) for each in (tire.outer, tire.bore))
    return replace(tire, outer=outer, bore=bore)


def _polar(points: Doubles, ellipse: Ellipse) -> np.ndarray:
    """Points (n, 2) as complex numbers (n,), for which the ellipse is the unit circle."""
    affine = to_affine(ellipse)
    x, y = np.linalg.solve(affine[:, :2], (points - affine[:, 2]).T)
    return np.asarray(x + 1j * y)


def _on_strip(points: Doubles, grid: Grid) -> Doubles:
    """About where points (n, 2) of the picture lie on an unwarped strip, or its nearest edge."""
    outer, bore = _polar(points, grid.tire.outer), _polar(points, grid.tire.bore)
    radius, bead = abs(outer), abs(outer) / (abs(bore) + 1e-9)
    across = ((radius - bead) / (1 - bead)).clip(0, 1)
    shares = np.column_stack([np.angle(outer) / math.tau % 1, across])
    return np.asarray(shares * grid.shape[::-1] - 0.5)

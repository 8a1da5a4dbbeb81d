"""Follows a tire from shot to shot.

Its outlines show its travel. But the crest of a sidewall is nearer to the lens than its
edges, and moves farther. So each shot's strip is then aligned, as a tire is to its mold.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from linesvc.domain.findings import Ellipse, Tire
from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Calibration
from linesvc.vision.arrays import Doubles, Floats, Mask, solved
from linesvc.vision.ellipse import from_affine, to_affine
from linesvc.vision.strip import DEGREES, WAVES, Grid, Sidewall
from linesvc.vision.surface.alignment import normal_equations
from linesvc.vision.surface.relief import RELIEF_PX, relief_of
from linesvc.vision.tire import find_tire

_USUAL_DIAMETER_MM = 650.0  # The scale matters little here, so no recipe is asked for it.
_MOST_WOBBLE_MM = 0.8
_SHORT_TRAVEL_PX = 100.0  # Over less, a trend is mostly chance.
_LIKELY_MM = 0.6
_NOISE = 9  # The power of edges on smooth rubber.
_BOLDNESS = 8
_STEPS = 2
_TILE_PX = 128
_CELLS = 4  # Along a tile's side. The warp is worked out at their corners, the nodes.
_CELL_PX = _TILE_PX // _CELLS
# (pixels, nodes): the weights of linear interpolation along a tile's side.
_BETWEEN = 1 - abs(np.arange(_TILE_PX)[:, None] / _CELL_PX - np.arange(_CELLS + 1))
_BETWEEN = _BETWEEN.clip(0).astype(np.float32)
_NEAR_SIDEWALL = 0.04  # In radii. So far beyond its edges, they are sought again.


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
        """All of it moves back by the travel. The tiles that show the sidewall are warped too."""
        laid = _moved_back(picture, *map(round, self.travel_px))
        tiles = [math.ceil(side / _TILE_PX) for side in picture.shape[:2]]
        nodes = np.indices([count * _CELLS + 1 for count in tiles], float)[::-1] * _CELL_PX
        on_strip, is_near = _on_strip(nodes.reshape(2, -1).T, self.first)
        moves = self.grid.to_picture(on_strip) - self.first.to_picture(on_strip)
        sources = _by_tile((nodes + moves.T.reshape(nodes.shape)).astype(np.float32))
        shows_sidewall = _by_tile(is_near.reshape(nodes.shape[1:])).any(axis=(2, 3))
        for row, column in np.argwhere(shows_sidewall).tolist():
            tile = laid[row * _TILE_PX :, column * _TILE_PX :][:_TILE_PX, :_TILE_PX]
            x, y = _BETWEEN[: len(tile)] @ sources[:, row, column] @ _BETWEEN[: tile.shape[1]].T
            cv2.remap(picture, x, y, cv2.INTER_NEAREST, tile, cv2.BORDER_REPLICATE)
        return laid


def _by_tile(at_nodes: np.ndarray) -> np.ndarray:
    """From (..., y, x) to (..., rows of tiles, tiles in a row, y, x). Tiles share their edges."""
    windows = sliding_window_view(at_nodes, (_CELLS + 1,) * 2, axis=(-2, -1))
    return windows[..., ::_CELLS, ::_CELLS, :, :]


def _moved_back(picture: Pixels, x: int, y: int) -> Pixels:
    height, width = picture.shape[:2]
    kept = picture[max(y, 0) : height + min(y, 0), max(x, 0) : width + min(x, 0)]
    top, bottom, left, right = (max(each, 0) for each in (-y, y, -x, x))
    return np.asarray(cv2.copyMakeBorder(kept, top, bottom, left, right, cv2.BORDER_REFLECT))


def follow(pictures: Sequence[Pixels]) -> list[Followed] | None:
    """None unless each of the pictures (height, width, 3) shows the tire."""
    tires = []
    for picture in pictures:
        if (tire := find_tire(picture, Calibration())) is None:
            return None
        tires.append(tire)
    grids = _grids_of(tires)
    strips = [
        Sidewall(picture, grid.tire).gray(grid)
        for picture, grid in zip(pictures, grids, strict=True)
    ]
    target, *letterings = map(_lettering, strips)
    grids[1:] = (_aligned(*pair, target) for pair in zip(grids[1:], letterings, strict=True))
    return [Followed(strip, grid, grids[0]) for strip, grid in zip(strips, grids, strict=True)]


def _grids_of(tires: Sequence[Tire]) -> list[Grid]:
    """All of one shape. The shoulder carries the bead along, unless shadows have spoiled it.

    A rounded bead seems to lie a little away from each lamp. Only what changes in step with the
    travel is the lens's doing, and is kept.
    """
    mm_per_px = _USUAL_DIAMETER_MM / 2 / tires[0].outer.semi_major_px
    edges = np.array([[to_affine(each.outer), to_affine(each.bore)] for each in tires])
    shoulder_mm, bead_mm = (_wobble_px(edges[:, edge]) * mm_per_px for edge in (0, 1))
    steady, other = (1, 0) if shoulder_mm > bead_mm + _MOST_WOBBLE_MM else (0, 1)
    square = np.concatenate([edges, np.tile((0, 0, 1), (len(tires), 2, 1, 1))], axis=2)
    within = np.linalg.solve(square[:, steady], square[:, other]).reshape(len(tires), -1)
    if abs(shoulder_mm - bead_mm) > _MOST_WOBBLE_MM:
        within = np.median(within, axis=0, keepdims=True)
    else:
        travels = edges[:, steady, :, 2] - edges[:, steady, :, 2].mean(axis=0)
        along = travels @ np.linalg.svd(travels)[2][0]
        trend = along @ within / (along @ along + _SHORT_TRAVEL_PX**2)
        within = within.mean(axis=0) + np.outer(along, trend)
    edges[:, other] = (square[:, steady] @ within.reshape(-1, 3, 3))[:, :2]
    outlines = [
        Tire(from_affine(outer), from_affine(bore), False, mm_per_px, _USUAL_DIAMETER_MM)
        for outer, bore in edges
    ]
    return [Grid(each, Grid.of(outlines[0]).shape) for each in outlines]


def _wobble_px(ellipses: Doubles) -> float:
    """How far ellipses (shots, 2, 3) are from keeping their shape along one straight way."""
    changes = ellipses - ellipses.mean(axis=0)
    sideways = np.linalg.svd(changes[..., 2])[2][1]
    return float(max(abs(changes[..., :2]).max(), abs(changes[..., 2] @ sideways).max()))


def _lettering(strip: Pixels) -> Floats:
    """Its edges across the ring, as bold on the dim side as on the bright one.

    A rib tells nothing, since each lamp lights another flank of it.
    """
    edges = relief_of(strip)[0].astype(np.float32)
    edges -= cv2.blur(edges, (15, 5))
    return np.asarray(edges / np.sqrt(cv2.blur(edges * edges, (31, 15)) + _NOISE) * _BOLDNESS)


def _aligned(grid: Grid, lettering: Floats, target: Floats) -> Grid:
    ways = _ways()
    amounts = np.zeros(len(ways))
    for _ in range(_STEPS):
        system, pull, _ = normal_equations(grid, grid.rewrapped(lettering, RELIEF_PX), target)
        amounts += solved(ways @ system @ ways.T + np.eye(len(ways)), ways @ pull - amounts)
        grid = replace(grid, shifts_mm=(amounts @ ways).reshape(grid.shifts_mm.shape))
    return grid


@functools.cache
def _ways() -> Doubles:
    """(5, terms of a warp): all that may happen between bead and shoulder, by a likely amount.

    The tire turns a little. The lens moves its sides unlike its ends. The crest runs ahead.
    """
    ways = np.zeros((5, 2, DEGREES, WAVES))
    ways[[0, 1, 2], 0, 0, [0, 1, 2]] = _LIKELY_MM
    crest = np.array([1, 0, -1, 0]) * 2 / 3 * _LIKELY_MM
    ways[3, 0, :, 1] = ways[3, 1, :, 2] = ways[4, 0, :, 2] = crest
    ways[4, 1, :, 1] = -crest
    return ways.reshape(len(ways), -1)


def _polar(points: Doubles, ellipse: Ellipse) -> np.ndarray:
    """Points (n, 2) as complex numbers (n,), for which the ellipse is the unit circle."""
    affine = to_affine(ellipse)
    x, y = np.linalg.solve(affine[:, :2], (points - affine[:, 2]).T)
    return np.asarray(x + 1j * y)


def _on_strip(points: Doubles, grid: Grid) -> tuple[Doubles, Mask]:
    """About where points (n, 2) of the picture lie on an unwarped strip, or its nearest edge.

    With that comes whether each (n,) is on the sidewall or near it.
    """
    outer, bore = _polar(points, grid.tire.outer), _polar(points, grid.tire.bore)
    radius, bead = abs(outer), abs(outer) / (abs(bore) + 1e-9)
    across = ((radius - bead) / (1 - bead)).clip(0, 1)
    shares = np.column_stack([np.angle(outer) / math.tau % 1, across])
    is_near = (bead - _NEAR_SIDEWALL < radius) & (radius < 1 + _NEAR_SIDEWALL)
    return np.asarray(shares * grid.shape[::-1] - 0.5), is_near

"""Warps a grid so that a tire's relief lies on its mold's (Lucas-Kanade)."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from linesvc.domain.findings import Tire
from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Doubles, Floats, median, solved
from linesvc.vision.strip import DEGREES, WAVES, Grid, fourier, legendre, size_mm
from linesvc.vision.surface.relief import RELIEF_PX

_TILES = (6, 48)
_LARGEST_DIFFERENCE = 25.0
_NEW_RELIEF = 20.0
_GLARE = (15, 15)  # In cells. What is broader than this may be the light's doing.
_AROUND = np.ones((7, 7), np.uint8)
_CELLS_PER_OBSERVATION = 12  # Neighboring cells do not err independently.
# How far each term may be expected to move the rubber, in millimeters.
_LEEWAY_MM = 4 / np.outer(1 + np.arange(DEGREES), np.maximum((np.arange(WAVES) + 1) // 2, 1) ** 1.5)
# The outline says where bead and shoulder are. Left free, they would follow any rib or cut.
_EDGE_LEEWAY_MM = 0.3
_EDGES = np.polynomial.legendre.legvander([-1, 1], DEGREES - 1) / _EDGE_LEEWAY_MM
_STIFFNESS = np.diag(np.tile(_LEEWAY_MM.ravel() ** -2.0, 2)) + np.kron(
    np.diag([0, 1]), np.kron(_EDGES.T @ _EDGES, np.eye(WAVES))
)
_PLAIN_STIFFNESS = 2000
_LEADS = (np.inf, 1.2, 1.05, 1)  # After each step, what is so much farther than the best drops out.
_WORST_TILES = 0.25  # This share may be damaged or hidden, and the mold is still recognized.


class Distance(NamedTuple):
    """The mean squared difference of two relief maps: `whole`, and without the worst sectors.

    The first tells which of two turns is right. It leaves glare out, or the lamps would choose.
    The second tells whether a damaged tire is a mold's. It keeps glare, and so all broad relief.
    """

    whole: float
    trimmed: float


class Start(NamedTuple):
    """A tire with its `edges_of`, and a turn at which it may lie on a mold's, the `target`."""

    tire: Tire
    edges: Pixels
    turn: float
    target: Pixels
    plain: bool


def best_aligned(starts: Sequence[Start]) -> tuple[int, Grid, Distance]:
    """The index of the start that ends nearest to its target. Those that fall behind drop out."""
    running = {index: _steps(start) for index, start in enumerate(starts)}
    for lead in _LEADS:
        reached = {index: next(steps) for index, steps in running.items()}
        best = min(reached, key=lambda index: reached[index][1])
        farthest = lead * reached[best][1].whole
        running = {n: each for n, each in running.items() if not reached[n][1].whole > farthest}
    return best, *reached[best]


def _steps(start: Start) -> Iterator[tuple[Grid, Distance]]:
    """Two coarse steps, and two fine ones."""
    rows, columns = start.target.shape
    grid = Grid(start.tire, (rows * RELIEF_PX, columns * RELIEF_PX), start.turn)
    fine = start.edges.astype(np.float32), start.target.astype(np.float32)
    coarse = [np.asarray(cv2.pyrDown(each), np.float32) for each in fine]
    for (own, target), factor in zip((coarse, coarse, fine, fine), (2, 2, 1, 1), strict=True):
        system, pull, distance = normal_equations(
            grid, grid.rewrapped(own, factor * RELIEF_PX), target
        )
        # On a plain mold the warp is stiffer, since it would follow glints.
        stiffness = _STIFFNESS * (_PLAIN_STIFFNESS if start.plain else 1)
        step = solved(system + stiffness, pull - stiffness @ grid.shifts_mm.ravel())
        grid = replace(grid, shifts_mm=grid.shifts_mm + step.reshape(grid.shifts_mm.shape))
        yield grid, distance


def normal_equations(
    grid: Grid, relief: Floats, target: Floats
) -> tuple[Doubles, Doubles, Distance]:
    """For one Gauss-Newton step, from a relief map made with this grid and the one to match.

    They are (terms, terms) and (terms,), for the grid's `shifts_mm`. The distance is that before.
    """
    rows, columns = target.shape
    width_mm, length_mm = size_mm(grid.tire)
    both = relief + target
    along = cv2.Sobel(both, -1, 1, 0, ksize=1, scale=columns / length_mm / 4)
    across = cv2.Sobel(both, -1, 0, 1, ksize=1, scale=rows / width_mm / 4)
    # A mark or a label that lies on lettering would pull the warp to itself.
    new = cv2.subtract(relief, cv2.dilate(target, _AROUND)) > _NEW_RELIEF
    molded = cv2.dilate(new.view(np.uint8), _AROUND) == 0
    along *= molded
    across *= molded
    error = target - relief
    error, with_glare = (
        (error - level).clip(-_LARGEST_DIFFERENCE, _LARGEST_DIFFERENCE)
        for level in (cv2.blur(error, _GLARE), cv2.mean(error)[0])
    )
    pairs = (along, along), (along, across), (across, across), (along, error), (across, error)
    squares = (error, error), (with_glare, with_glare)
    by_row = _pooling(rows, _TILES[0])
    terms = np.concatenate([by_row @ (a * b) for a, b in (*pairs, *squares)])
    means = (terms @ _pooling(columns, _TILES[1]).T).astype(float).reshape(-1, *_TILES)
    misfit = means[5]
    # A tile that fits badly, as one with a defect does, has little say.
    sums = means[:5] * (
        target.size / misfit.size / _CELLS_PER_OBSERVATION / (misfit + median(misfit) + 1)
    )

    around, down, around_pairs, down_pairs = _tile_terms()
    blocks = (down_pairs @ sums[:3] @ around_pairs)[[0, 1, 1, 2]]
    by_term = blocks.reshape(2, 2, DEGREES, DEGREES, WAVES, WAVES)
    system = by_term.transpose(0, 2, 4, 1, 3, 5).reshape(len(_STIFFNESS), -1)
    pull = (down @ sums[3:] @ around).ravel()
    by_sector = np.sort(means[6].mean(axis=0))
    best = by_sector[: round(len(by_sector) * (1 - _WORST_TILES))]
    distance = Distance(float(misfit.mean()), float(best.mean()))
    return system, pull, distance


@functools.lru_cache(maxsize=256)
def _pooling(cells: int, tiles: int) -> Floats:
    """(tiles, cells): takes the mean of each tile."""
    member = np.arange(cells) * tiles // cells == np.arange(tiles)[:, None]
    return np.asarray(member / np.maximum(member.sum(axis=1, keepdims=True), 1), np.float32)


@functools.cache
def _tile_terms() -> tuple[Doubles, ...]:
    """The warp's terms at each tile, around and across, and their products two by two."""
    around, down = fourier(_TILES[1]).T.astype(float), legendre(_TILES[0]).T.astype(float)
    around_pairs = (around[:, :, None] * around[:, None]).reshape(len(around), -1)
    return around, down, around_pairs, (down[:, None] * down).reshape(-1, _TILES[0])

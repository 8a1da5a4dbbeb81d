"""Finds which of many molds a tire is from, and how it lies."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from linesvc.domain.findings import Tire
from linesvc.vision.arrays import Floats
from linesvc.vision.strip import Grid, Sidewall
from linesvc.vision.surface.alignment import Distance, improved
from linesvc.vision.surface.mold import Mold, relief_of_mold, same_outline
from linesvc.vision.surface.relief import (
    RELIEF_PX,
    TURNS,
    Signature,
    edges_of,
    products,
    relief_of,
    signature_of,
    squared_length,
)

_MISPLACED_BEAD = 0.18  # As a share of the sidewall's width.
_MOST_HYPOTHESES = 3
_RIVAL = 1.2  # A hypothesis no more than this many times as far as the best gets its try.
_SAME_TURN = 12  # In `TURNS`.
_FARTHEST = 2.5  # Times the distance that the mold's own tires usually have,
_FARTHEST_MORE = 3.0  # and this much more, since they may have been nearly identical.


@dataclass(frozen=True)
class Match:
    """With this grid, the tire's strip lies on the mold's."""

    mold: Mold
    grid: Grid


@dataclass(frozen=True, eq=False)
class MoldLibrary:
    molds: tuple[Mold, ...] = ()

    def match(self, sidewall: Sidewall) -> Match | None:
        """None if no mold has this outline and this relief."""
        signatures, sizes_mm = self._index
        fitting = np.flatnonzero(same_outline(sidewall.tire, sizes_mm, _MISPLACED_BEAD))
        if not fitting.size:
            return None
        seen = functools.cache(lambda tire: relief_of(sidewall.gray(Grid.of(tire))))
        signature, plain = signature_of(seen(sidewall.tire)), [self.molds[n].plain for n in fitting]
        tried = []
        for index, turn in hypotheses(signature, signatures[fitting], plain):
            mold = self.molds[fitting[index]]
            if tire := mold.with_own_bead(sidewall.tire):
                target = edges_of(relief_of_mold(mold))
                tried.append((*align(tire, edges_of(seen(tire)), turn, target, mold.plain), mold))
        if not tried:
            return None
        grid, distance, mold = min(tried, key=lambda each: each[1])
        return Match(mold, grid) if is_near(distance.trimmed, mold.distance) else None

    @functools.cached_property
    def _index(self) -> tuple[Signature, Floats]:
        signatures = np.array([signature_of(relief_of_mold(mold)) for mold in self.molds])
        return signatures, np.array([mold.size_mm for mold in self.molds]).reshape(-1, 2)


def is_near(distance: float, usual: float) -> bool:
    return distance <= _FARTHEST * usual + _FARTHEST_MORE


def hypotheses(
    signature: Signature, molds: Signature, plain: Sequence[bool]
) -> Iterator[tuple[int, float]]:
    """The molds and turns that deserve an alignment, by circular cross-correlation.

    There may be several: molds have sisters, and most bear their lettering twice.
    """
    distances = (
        squared_length(signature) + squared_length(molds)[:, None] - 2 * products(signature, molds)
    )
    distances[np.array(plain), 1:] = np.inf
    farthest = _RIVAL * distances.min() + 1e-3

    def nearest() -> Iterator[tuple[int, float]]:
        while distances.min() <= farthest:
            index, turn = divmod(int(distances.argmin()), TURNS)
            yield index, turn / TURNS
            distances[index, (turn + np.arange(-_SAME_TURN, _SAME_TURN + 1)) % TURNS] = np.inf

    return islice(nearest(), _MOST_HYPOTHESES)


def align(
    tire: Tire, edges: Floats, turn: float, target: Floats, plain: bool
) -> tuple[Grid, Distance]:
    """The grid that lays a tire's `edges_of` on a mold's, coarse to fine, and their distance."""
    grid = Grid(tire, (target.shape[0] * RELIEF_PX, target.shape[1] * RELIEF_PX), turn)
    coarse, coarse_target = (np.asarray(cv2.pyrDown(each), np.float32) for each in (edges, target))
    for _ in range(2):
        grid, _ = improved(grid, grid.rewrapped(coarse, 2 * RELIEF_PX), coarse_target, plain)
    grid, _ = improved(grid, grid.rewrapped(edges, RELIEF_PX), target, plain)
    return improved(grid, grid.rewrapped(edges, RELIEF_PX), target, plain)

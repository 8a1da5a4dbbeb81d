"""Finds which of many molds a tire is from, and how it lies."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from linesvc.vision.arrays import Floats
from linesvc.vision.strip import Grid, Sidewall
from linesvc.vision.surface.alignment import Start, best_aligned
from linesvc.vision.surface.mold import MISPLACED_EDGE, Mold, likely_outlines, same_outline
from linesvc.vision.surface.relief import (
    TURNS,
    Signature,
    cross_spectra,
    edges_of,
    products,
    relief_of,
    signature_of,
    squared_length,
    whitened,
)

_MOST_LIKELY = 12  # So many molds are tried at every turn.
_MOST_HYPOTHESES = 3
_RIVAL = 1.2  # A hypothesis no more than this many times as far as the best gets its try.
_SAME_TURN = 12  # In `TURNS`.
_WHITE = 0.6  # Nearly phase correlation, or the shoulder's blocks would fit a block too far.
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
        signatures, lengths, sizes_mm = self._index
        fitting = same_outline(sidewall.tire, sizes_mm, MISPLACED_EDGE)
        if not fitting.any():
            return None
        seen = functools.cache(lambda tire: relief_of(sidewall.gray(Grid.of(tire))))
        signature = signature_of(seen(sidewall.tire))
        at_best = lengths - 2 * abs(cross_spectra(signature, signatures)).sum(axis=1)
        likely = [n for n in at_best.argsort().tolist() if fitting[n]][:_MOST_LIKELY]
        plain, molds, starts = [self.molds[n].plain for n in likely], [], []
        for index, turn in hypotheses(signature, signatures[likely], plain):
            mold = self.molds[likely[index]]
            for tire in likely_outlines(sidewall.tire, mold.size_mm):
                molds.append(mold)
                starts.append(Start(tire, edges_of(seen(tire)), turn, mold.relief, mold.plain))
        if not starts:
            return None
        best, grid, distance = best_aligned(starts)
        return Match(molds[best], grid) if is_near(distance.trimmed, molds[best].distance) else None

    @functools.cached_property
    def _index(self) -> tuple[Signature, Floats, Floats]:
        """The molds' signatures, their squared lengths (n,), and their sizes (n, 2)."""
        signatures = np.array([mold.signature for mold in self.molds], np.complex64, ndmin=3)
        sizes_mm = np.array([mold.size_mm for mold in self.molds]).reshape(-1, 2)
        return signatures, squared_length(signatures), sizes_mm


def is_near(distance: float, usual: float) -> bool:
    return distance <= _FARTHEST * usual + _FARTHEST_MORE


def hypotheses(
    signature: Signature, molds: Signature, plain: Sequence[bool]
) -> Iterator[tuple[int, float]]:
    """The molds and turns that deserve an alignment, by circular cross-correlation.

    There may be several: molds have sisters, and most bear their lettering twice.
    """
    signature, molds = whitened(signature, _WHITE), whitened(molds, _WHITE)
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

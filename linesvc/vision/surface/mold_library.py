"""Finds which of many molds a tire is from, and how it is turned."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from linesvc.vision.surface.alignment import Warp
from linesvc.vision.surface.mold import Fit, Mold, appearance_of, relief_map_of
from linesvc.vision.surface.relief_map import ReliefMap
from linesvc.vision.surface.sidewall import Sidewall
from linesvc.vision.surface.svm import Floats

LEAST_LIKENESS_SHARE = 0.6

_SIZE_TOLERANCE = 0.08  # A wider tire lies nearer to the camera.
_MOST_HYPOTHESES = 3
_RIVAL_SHARE = 0.85
_LEAST_CORRELATION = 0.25


@dataclass(frozen=True)
class Match:
    mold: Mold
    fit: Fit


@dataclass(frozen=True, eq=False)
class MoldLibrary:
    molds: tuple[Mold, ...] = ()

    def match(self, sidewall: Sidewall) -> Match | None:
        if not self.molds:
            return None
        relief = ReliefMap.of(sidewall.pixels, sidewall.masked)
        turns = hypotheses(relief, sidewall.grid.size_mm, *self._index)
        if not (best := best_alignment(relief, turns, lambda at: relief_map_of(self.molds[at]))):
            return None
        mold = self.molds[best.place]
        fit = appearance_of(mold).fit(sidewall.pixels, best.warp)
        return Match(mold, fit) if fit.likeness >= LEAST_LIKENESS_SHARE * mold.likeness else None

    @cached_property
    def _index(self) -> tuple[NDArray[np.complex64], ArrayLike]:
        signatures = np.array([mold.signature for mold in self.molds])
        return signatures, np.array([mold.size_mm for mold in self.molds])


class Alignment(NamedTuple):
    warp: Warp
    correlation: float
    place: int


def best_alignment(
    relief: ReliefMap, turns: Iterable[tuple[int, float]], map_at: Callable[[int], ReliefMap]
) -> Alignment | None:
    """Of some `hypotheses`, the one that aligns best."""
    tried = (Alignment(*relief.aligned(map_at(place), turn), place) for place, turn in turns)
    return max(tried, key=lambda alignment: alignment.correlation, default=None)


def hypotheses(
    relief: ReliefMap,
    size_mm: tuple[float, float],
    signatures: NDArray[np.complex64],
    sizes_mm: ArrayLike,
    length_tolerance: float = _SIZE_TOLERANCE,
) -> Iterator[tuple[int, float]]:
    """The indices and turns that deserve an alignment, by circular cross-correlation.

    There may be several: molds have sisters, and most bear their lettering twice.
    """
    misfit = abs(np.reshape(sizes_mm, (-1, 2)) / size_mm - 1)
    fitting = np.flatnonzero((misfit < (_SIZE_TOLERANCE, length_tolerance)).all(axis=1))
    if not fitting.size:
        return
    correlation = relief.turned_against(signatures[fitting])
    enough = max(_RIVAL_SHARE * float(correlation.max()), _LEAST_CORRELATION)
    for row, turn in islice(peaks(correlation, enough), _MOST_HYPOTHESES):
        yield int(fitting[row]), turn


def peaks(correlation: Floats, least: float) -> Iterator[tuple[int, float]]:
    """The row and the turn of each, the highest first. `correlation` is used up."""
    columns = correlation.shape[1]
    while correlation.max() >= least:
        row, column = divmod(int(correlation.argmax()), columns)
        yield row, column / columns
        correlation[row, (column + np.arange(-8, 9)) % columns] = 0

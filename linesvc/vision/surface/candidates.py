"""Picks the places of a residual that deserve the judge's time.

Each cue has its own share of them, so that a tire full of one thing cannot hide another.
"""

from dataclasses import dataclass
from enum import IntEnum

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.surface.profiles import Points
from linesvc.vision.surface.relief_map import halved
from linesvc.vision.surface.residual import Residual
from linesvc.vision.surface.saliency import (
    around,
    dark_patches,
    levels_and_slopes,
    lines,
    sharpness,
)
from linesvc.vision.surface.shading import PLAIN, middle
from linesvc.vision.surface.svm import Floats
from linesvc.vision.surface.tracing import CUE_PX, PAD_PX, trace_each, trace_strongest

Places = NDArray[np.intp]
"""A row for each candidate: its cue, and its row and column in the cue's map."""


class Cue(IntEnum):
    """Lines, then patches, then roughness."""

    DARK_LINE = 0
    BRIGHT_LINE = 1
    DARK_PATCH = 2
    BRIGHT_PATCH = 3
    ROUGHNESS = 4


LINES = (Cue.DARK_LINE, Cue.BRIGHT_LINE)
BRIGHT = (Cue.BRIGHT_LINE, Cue.BRIGHT_PATCH)

Shares = tuple[int, int, int, int, int]
"""How many candidates each cue gives."""

_KNOWN_MOLD: Shares = (13, 3, 3, 6, 3)
_NEW_MOLD: Shares = (56, 12, 12, 16, 2)  # It leaves far more to look at, and needs no aligning.

_APART, _LINES_APART = 5, 3
_STARTS_PER_LINE = _PEAKS_PER_PATCH = 5
_CROWD_SQUARES, _CROWDED_SHARE = 10, 0.6


@dataclass(frozen=True)
class Candidates:
    """`places` are in the order of their cues. The first of them have been `traced`."""

    places: Places
    traced: Floats


class Cues:
    """`maps` has a value for each cue and each square of `CUE_PX`.

    `pyramid` is the residual, and a half and a quarter of it. The first, and `undamped`, have a
    border of `PAD_PX`.
    """

    def __init__(self, residual: Residual) -> None:
        self.residual = residual
        pixels = _padded(residual.pixels)
        self.undamped = (
            pixels if residual.undamped is residual.pixels else _padded(residual.undamped)
        )
        self.pyramid = (pixels, half := halved(pixels), halved(half))
        linear, self._floors = zip(*(lines(pixels, cue in BRIGHT) for cue in LINES), strict=True)
        level, self._roughness = levels_and_slopes(pixels)
        sharp = sharpness(self._roughness)
        patches = sharp * dark_patches(level), sharp * dark_patches(2 * PLAIN - level)
        self.maps = np.stack([*linear, *patches, around(self._roughness, 11)])

    def candidates(self, shares: Shares | None = None) -> Candidates:
        """The highest peaks of each map. One that lines cross may come more than once."""
        shares = shares or (_NEW_MOLD if self.residual.expected is None else _KNOWN_MOLD)
        places, traced = [], []
        for cue, values, share in zip(Cue, self.maps, shares, strict=True):
            if cue in LINES:
                squares = _peaks(values, _LINES_APART, share * _STARTS_PER_LINE)
                strengths = values[*squares.T]
                starts, found = trace_strongest(self._floors[cue], squares, strengths, share)
                squares = squares[starts]
                traced.append(found)
            else:
                squares = _spread(values, _peaks(values, _APART, share * _PEAKS_PER_PATCH))[:share]
            places.append(np.column_stack([np.full(len(squares), cue), squares]))
        return Candidates(np.concatenate(places), np.concatenate(traced))

    def at(self, places: Places) -> Candidates:
        places = places[np.argsort(places[:, 0], kind="stable")]
        traced = [trace_each(self._floors[cue], places[places[:, 0] == cue, 1:]) for cue in LINES]
        return Candidates(places, np.concatenate(traced))

    def context(self, candidates: Places) -> Floats:
        """How rough it is around the candidates, against this tire's usual and against the mold."""
        _, rows, columns = candidates.T
        usual = middle(self._roughness[::2, ::8]) + 0.1
        rough = (around(self._roughness, side)[rows, columns] / usual for side in (3, 7, 15))
        from_edge = np.minimum(rows, len(self._roughness) - 1 - rows).clip(0, 4)
        measures = [*np.log1p([*self.maps[:, rows, columns].clip(0), *rough, from_edge])]
        energies = self.residual.expected_energy, self.residual.seen_energy
        noise = middle(energies[1][::2, ::8]) + 1
        for side in (3, 9):
            expected, seen = (around(each, side)[rows, columns] / noise for each in energies)
            measures += [np.log1p(expected), np.log((seen + 1) / (expected + 1))]
        return np.stack(measures, axis=1, dtype=np.float32)


def centers_of(places: Places) -> Points:
    return np.asarray((places[:, 1:] * CUE_PX + CUE_PX // 2) @ np.array([1j, 1]), np.complex64)


def _peaks(values: Floats, apart: int, count: int) -> NDArray[np.intp]:
    """The rows and columns of the highest."""
    peaks = np.flatnonzero(values >= cv2.dilate(values, np.ones((apart, apart), np.uint8)))
    if len(peaks) > count:
        peaks = peaks[np.argpartition(-values.ravel()[peaks], count)[:count]]
    best = peaks[np.argsort(-values.ravel()[peaks], kind="stable")]
    return np.column_stack(np.divmod(best, values.shape[1]))


def _spread(values: Floats, peaks: NDArray[np.intp]) -> NDArray[np.intp]:
    """The peaks in another order, in which each counts for less the more higher ones are near it.

    This is soft non-maximum suppression. Without it, one word in white would take every place.
    """
    crowds = np.tril(abs(peaks[:, 1, None] - peaks[:, 1]) <= _CROWD_SQUARES, -1).sum(axis=1)
    return peaks[np.argsort(-values[*peaks.T].clip(0) * _CROWDED_SHARE**crowds, kind="stable")]


def _padded(strip: Pixels) -> Pixels:
    padded = np.empty(np.add(strip.shape, 2 * PAD_PX), np.uint8)
    padded[:PAD_PX] = padded[-PAD_PX:] = PLAIN
    cv2.copyMakeBorder(strip, 0, 0, PAD_PX, PAD_PX, cv2.BORDER_WRAP, dst=padded[PAD_PX:-PAD_PX])
    return padded

"""Picks the places of a residual that deserve the judge's time.

Each cue has its own share of them, so that a tire full of one thing cannot hide another.
"""

from enum import IntEnum

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.surface.relief_map import halved
from linesvc.vision.surface.residual import Residual
from linesvc.vision.surface.saliency import (
    CUE_PX,
    around,
    dark_patches,
    levels_and_slopes,
    lines,
)
from linesvc.vision.surface.shading import PLAIN, middle
from linesvc.vision.surface.svm import Floats
from linesvc.vision.surface.tracing import PAD_PX

Candidates = NDArray[np.intp]
"""A row for each: its cue, and its row and column in the cue's map."""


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

KNOWN_MOLD: Shares = (13, 3, 3, 4, 3)
NEW_MOLD: Shares = (56, 12, 12, 16, 2)  # It leaves far more to look at, and needs no aligning.

_APART = np.ones((5, 5), np.uint8)


class Cues:
    """`maps` has a value for each cue and each square of `CUE_PX`.

    `pyramid` is the residual, and a half and a quarter of it. `floors` says how much each pixel
    looks like the middle of a dark line, and of a bright one. These, and `undamped`, have a
    border of `PAD_PX`.
    """

    def __init__(self, residual: Residual) -> None:
        self._residual = residual
        pixels = _padded(residual.pixels)
        self.undamped = (
            pixels if residual.undamped is residual.pixels else _padded(residual.undamped)
        )
        self.edges = residual.edges
        self.pyramid = (pixels, half := halved(pixels), halved(half))
        linear, self.floors = zip(*(lines(pixels, cue in BRIGHT) for cue in LINES), strict=True)
        level, self._roughness = levels_and_slopes(pixels)
        patches = dark_patches(level), dark_patches(2 * PLAIN - level)
        self.maps = np.stack([*linear, *patches, around(self._roughness, 11)])

    def candidates(self, shares: Shares) -> Candidates:
        """The highest peaks of each map."""
        chosen = []
        for cue, (values, share) in enumerate(zip(self.maps, shares, strict=True)):
            peaks = np.flatnonzero(values >= cv2.dilate(values, _APART))
            best = peaks[np.argsort(-values.flat[peaks], kind="stable")[:share]]
            chosen.append(np.stack([np.full_like(best, cue), *np.divmod(best, values.shape[1])], 1))
        return np.concatenate(chosen)

    def context(self, candidates: Candidates) -> Floats:
        """How rough it is around the candidates, against this tire's usual and against the mold."""
        _, rows, columns = candidates.T
        usual = middle(self._roughness[::2, ::8]) + 0.1
        rough = (around(self._roughness, side)[rows, columns] / usual for side in (3, 7, 15))
        from_edge = np.minimum(rows, len(self._roughness) - 1 - rows).clip(0, 4)
        measures = [*np.log1p([*self.maps[:, rows, columns].clip(0), *rough, from_edge])]
        energies = self._residual.expected_energy, self._residual.seen_energy
        noise = middle(energies[1][::2, ::8]) + 1
        for side in (3, 9):
            expected, seen = (around(each, side)[rows, columns] / noise for each in energies)
            measures += [np.log1p(expected), np.log((seen + 1) / (expected + 1))]
        return np.stack(measures, axis=1, dtype=np.float32)


def centers_px(candidates: Candidates) -> NDArray[np.intp]:
    """Rows and columns in the strip."""
    return candidates[:, 1:] * CUE_PX + CUE_PX // 2


def _padded(strip: Pixels) -> Pixels:
    padded = np.empty(np.add(strip.shape, 2 * PAD_PX), np.uint8)
    padded[:PAD_PX] = padded[-PAD_PX:] = PLAIN
    cv2.copyMakeBorder(strip, 0, 0, PAD_PX, PAD_PX, cv2.BORDER_WRAP, dst=padded[PAD_PX:-PAD_PX])
    return padded

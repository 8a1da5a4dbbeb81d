"""Turns all the tires of a mold the same way, though the mold bears its lettering more than once.

Two tires in the same light can be more alike half a turn apart than two in different light are
when turned right. Tires placed one by one then fall into two camps, and their mean fits both.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from linesvc.vision.surface.alignment import Warp
from linesvc.vision.surface.mold_library import peaks
from linesvc.vision.surface.relief_map import ReliefMap

_LEAST_SYMMETRY = 0.5
_SWEEPS = 3


def turned_alike(mean: ReliefMap, placed: Sequence[tuple[ReliefMap, Warp]]) -> list[Warp]:
    """For each tire, that turn of the mold's symmetry at which it agrees with all the others."""
    symmetries = [turn for _, turn in peaks(mean.turned_against(mean.signature), _LEAST_SYMMETRY)]
    if len(symmetries) < 2:
        return [warp for _, warp in placed]
    rivals = [
        [own.aligned(mean, warp.turn + turn)[0] for turn in symmetries] for own, warp in placed
    ]
    patterns = np.array(
        [
            [own.layout(warp, mean) for warp in warps]
            for (own, _), warps in zip(placed, rivals, strict=True)
        ]
    )
    # What a tire shows at every turn says nothing of which is right, nor does a tire of itself.
    telling = (patterns - patterns.mean(axis=1, keepdims=True)).reshape(-1, patterns.shape[2])
    others = np.kron(1 - np.eye(len(placed)), np.ones((len(symmetries),) * 2))
    choices = _agreed(telling @ telling.T * others, len(placed))
    return [warps[choice] for warps, choice in zip(rivals, choices, strict=True)]


def _agreed(agreements: NDArray[np.float64], tires: int) -> list[int]:
    """A turn for each tire. `agreements` has a row and a column for each tire at each turn.

    The leading eigenvector unites the camps (spectral synchronization). Among more than two turns
    it leaves some open, so each tire then follows the others (coordinate ascent).
    """
    choices = np.linalg.eigh(agreements)[1][:, -1].reshape(tires, -1).argmax(axis=1)
    by_tire = agreements.reshape(tires, len(agreements) // tires, tires, -1)
    for tire in [*range(tires)] * _SWEEPS:
        choices[tire] = by_tire[tire][:, range(tires), choices].sum(axis=1).argmax()
    return [*choices]

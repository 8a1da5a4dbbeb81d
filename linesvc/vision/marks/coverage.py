"""K-means sorts a mark's pixels into ink, thin ink and rubber, and the clusters give the grade.

As in the published method, a cluster weighs its center's share of the way from rubber to ink, and
completeness is the mean weight within the outline. Only the space differs: not brightness, which
any shadow changes, but the share that each pixel has of the ink that it should have.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import BESIDE, Doubles, Floats

CLUSTERS = 4
RUBBER, TRACES, THIN_INK, INK = range(CLUSTERS)

_START = (0.0, 0.4, 0.8, 1.0)
_MAX_ROUNDS = 30
_GRAIN = 0.05  # Solid ink is this uneven.
_WHOLLY_SEEN = 0.99  # Pixels count an area no better than this.


@dataclass(frozen=True, eq=False)
class Coverage:
    """`kinds` (side, side) is each pixel's cluster, and `missing` the share of ink that it lacks.

    `inked` is the share of the outline that has its ink.
    """

    kinds: Pixels
    missing: Floats
    inked: float
    largest_gap_px: float


def measure_coverage(shares: Floats, intact: Floats, area_px: float) -> Coverage:
    """Both are (side, side). What the tile does not show of the outline's area is not inked."""
    inside = intact > 0.02
    kinds, missing = np.zeros(shares.shape, np.uint8), np.zeros_like(shares)
    kinds[inside], weights = classify(shares[inside], intact[inside])
    missing[inside] = intact[inside] * (1 - weights)
    lost = cv2.dilate((missing > np.maximum(intact, 0.3) / 2).view(np.uint8), BESIDE)
    by_gap = np.bincount(cv2.connectedComponents(lost)[1].ravel(), missing.ravel())
    seen_px = float(intact.sum())
    inked = (seen_px - float(missing.sum())) / max(seen_px, _WHOLLY_SEEN * area_px)
    return Coverage(kinds * (intact > 0.5), missing, inked, float(by_gap[1:].max(initial=0.0)))


def classify(shares: Floats, counts: Floats) -> tuple[Pixels, Doubles]:
    """For pixels (n,) that count so much: each one's cluster, and that cluster's weight."""
    centers = kmeans(shares, counts)
    weights = centers / centers[INK]
    kinds = np.where(weights > 1 - _GRAIN, INK, range(CLUSTERS))
    nearest = kinds[((centers[1:] + centers[:-1]) / 2).searchsorted(shares)]
    return nearest.astype(np.uint8), weights[nearest]


def kmeans(values: Floats, counts: Floats) -> Doubles:
    """The centers (`CLUSTERS`,), ascending, by Lloyd's algorithm on running sums.

    The first is bare rubber, and stays at 0 even if no pixel is bare. The start is fixed, so the
    same pixels always give the same answer.
    """
    order = np.argsort(values)
    ranked = values[order]
    sums = np.zeros((2, len(values) + 1))
    sums[:, 1:] = np.cumsum([counts[order], counts[order] * ranked], axis=1, dtype=float)
    centers, ends = np.array(_START), [0]
    for _ in range(_MAX_ROUNDS):
        before, ends = ends, [*ranked.searchsorted((centers[1:] + centers[:-1]) / 2), len(values)]
        if ends == before:
            break
        sizes, totals = np.diff(sums[:, ends])
        np.divide(totals, sizes, out=centers[1:], where=sizes > 0)
    return centers

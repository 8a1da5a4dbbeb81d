"""K-means on a histogram: the clusters of the pixels themselves, at the cost of a few bins."""

import numpy as np

from linesvc.vision.compiled import fast_kernel
from linesvc.vision.ellipse import Doubles
from linesvc.vision.marks.arrays import Plane

CLUSTERS = 4
_BINS, _PER_UNIT = 257, 256
_MAX_ROUNDS = 50
_START = (0.0, 0.4, 0.8, 1.0)


@fast_kernel
def kmeans(fractions: Plane, weights: Plane) -> Doubles:
    """The four centers, ascending, of a flat array of weighted ink fractions.

    The first center is bare rubber, and stays at 0 even if no pixel is bare. The start is
    fixed, so the same pixels always give the same answer.
    """
    counts = np.zeros(_BINS)
    for i, fraction in enumerate(fractions):
        counts[min(max(int(fraction * _PER_UNIT + 0.5), 0), _BINS - 1)] += weights[i]
    centers = np.array(_START)
    for _ in range(_MAX_ROUNDS):
        start, moved = 0, False
        for k in range(CLUSTERS):
            last = k == CLUSTERS - 1
            end = _BINS if last else int((centers[k] + centers[k + 1]) * _PER_UNIT / 2) + 1
            total = size = 0.0
            for value in range(start, end):
                size += counts[value]
                total += counts[value] * value / _PER_UNIT
            if k and size and abs(total / size - centers[k]) > 1e-6:
                centers[k], moved = total / size, True
            start = end
        if not moved:
            break
    return centers

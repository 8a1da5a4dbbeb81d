"""K-means on a histogram: the clusters of the pixels themselves, at the cost of a few bins."""

import numpy as np

from linesvc.vision.compiled import fast_kernel
from linesvc.vision.ellipse import Doubles
from linesvc.vision.marks.arrays import Plane

CLUSTERS = 4
_BINS, _PER_UNIT = 192, 128
_MAX_ROUNDS = 50
_START = (0.0, 0.45, 0.88, 1.0)  # Rubber, thin ink, shaded ink, ink.


@fast_kernel
def kmeans(fractions: Plane) -> tuple[Doubles, Doubles]:
    """The four centers, ascending, of a flat array of ink fractions, and each one's pixel count.

    The first center is bare rubber, and stays at 0 even if no pixel is bare. The start is
    fixed, so the same pixels always give the same answer.
    """
    counts = np.zeros(_BINS)
    for fraction in fractions:
        counts[min(max(int(fraction * _PER_UNIT + 0.5), 0), _BINS - 1)] += 1
    centers, sizes = np.array(_START), np.zeros(CLUSTERS)
    for _ in range(_MAX_ROUNDS):
        start, moved = 0, False
        for k in range(CLUSTERS):
            last = k == CLUSTERS - 1
            end = _BINS if last else int((centers[k] + centers[k + 1]) * _PER_UNIT / 2) + 1
            total = sizes[k] = 0.0
            for value in range(start, end):
                sizes[k] += counts[value]
                total += counts[value] * value / _PER_UNIT
            if k and sizes[k] and abs(total / sizes[k] - centers[k]) > 1e-6:
                centers[k], moved = total / sizes[k], True
            start = end
        if not moved:
            break
    return centers, sizes

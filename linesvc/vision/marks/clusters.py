"""K-means on a histogram: the clusters of the pixels themselves, at the cost of 256 bins."""

import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import kernel
from linesvc.vision.marks.arrays import Floats

CLUSTERS = 4
_MAX_ROUNDS = 50


@kernel
def cluster_centers(levels: Pixels) -> Floats:
    """The four centers, ascending, of a flat array of levels that is not empty.

    They start evenly spread over the range, so the same levels always give the same answer.
    """
    counts = np.zeros(256)
    low, high = 255, 0
    for level in levels:
        counts[level] += 1
        low, high = min(low, int(level)), max(high, int(level))
    centers = np.zeros(CLUSTERS)
    for k in range(CLUSTERS):
        centers[k] = low + (high - low) * (k + 0.5) / CLUSTERS
    for _ in range(_MAX_ROUNDS):
        start, moved = low, False
        for k in range(CLUSTERS):
            end = high if k == CLUSTERS - 1 else int((centers[k] + centers[k + 1]) / 2)
            count = total = 0.0
            for value in range(start, end + 1):
                count += counts[value]
                total += counts[value] * value
            if count > 0 and total / count != centers[k]:
                centers[k], moved = total / count, True
            start = end + 1
        if not moved:
            break
    return centers

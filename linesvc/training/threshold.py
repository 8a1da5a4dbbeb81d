"""Sets the threshold from the scores of the plant's good tires.

The highest of 100 good scores would reject about one good tire in a hundred. So the tail of the
scores is fitted, and followed out to a rate that 100 tires cannot show.
"""

import math
from statistics import NormalDist

import numpy as np

from linesvc.vision.arrays import Floats

AIMED_FALSE_REJECT_RATE = 0.001

_TAIL_SHARE = 0.4
_MAX_TAIL_TIRES = 100  # The more tires there are, the farther out the fit can start.
_ENOUGH_TIRES = 100  # Fewer do not show how long the tail is, so the threshold keeps its distance.
_STRANGE = 0.8  # What resembles nothing learned scores 1, and must never pass.


def tail_threshold(scores: Floats, defect_score: float) -> float:
    """Where a normal tail, fitted to the highest scores (tires,), leaves the aimed share."""
    highest = min(_STRANGE, defect_score - 0.1)
    # A damaged tire among the good ones must not lift the threshold.
    ranked = np.sort(scores[scores < highest])[::-1].astype(float)
    count = min(math.ceil(len(ranked) * _TAIL_SHARE), _MAX_TAIL_TIRES)
    if count >= len(ranked):
        return highest
    sigmas = np.array([_sigmas((rank + 0.5) / len(ranked)) for rank in range(count + 1)])
    deviation = (ranked[:count] - ranked[count]).sum() / (sigmas[:count] - sigmas[count]).sum()
    reach = deviation * (_sigmas(AIMED_FALSE_REJECT_RATE) - sigmas[count])
    unproven = max(1 - len(ranked) / _ENOUGH_TIRES, 0)
    return min(float(ranked[count] + reach) + unproven, highest)


def _sigmas(share_above: float) -> float:
    return -NormalDist().inv_cdf(share_above)

"""Sets a judge's threshold from the scores of good tires.

The highest of 100 good scores would reject about one good tire in a hundred. So the tail of the
scores is fitted, and followed out to a rate that 100 tires cannot show.
"""

import math
from statistics import NormalDist

import numpy as np

from linesvc.vision.surface.svm import Floats

AIMED_FALSE_REJECT_RATE = 0.001  # For each of five cues.
# However alike the good tires score, stay on the defects' side of the SVMs' boundary. However
# they scatter, stay short of the margin at 1, which is the score of what resembles nothing learned.
LOWEST, HIGHEST = 0.75, 0.85

_TAIL_SHARE = 0.25
_MAX_TAIL_TIRES = 100  # The more tires there are, the farther out the fit can start.
_SURE_DEFECT = 1.0


def tail_threshold(scores: Floats) -> float:
    """Where a normal tail, fitted to the highest scores, leaves the aimed share of tires."""
    # A damaged tire among the good ones must not lift the threshold.
    ranked = np.sort(scores[scores < _SURE_DEFECT])[::-1].astype(float)
    count = min(math.ceil(len(ranked) * _TAIL_SHARE), _MAX_TAIL_TIRES)
    if count >= len(ranked):
        return HIGHEST
    sigmas = np.array([_sigmas((rank + 0.5) / len(ranked)) for rank in range(count + 1)])
    deviation = (ranked[:count] - ranked[count]).sum() / (sigmas[:count] - sigmas[count]).sum()
    reach = deviation * (_sigmas(AIMED_FALSE_REJECT_RATE) - sigmas[count])
    return float(np.clip(ranked[count] + reach, LOWEST, HIGHEST))


def _sigmas(share_above: float) -> float:
    return -NormalDist().inv_cdf(share_above)

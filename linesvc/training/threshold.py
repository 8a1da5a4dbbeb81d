"""Sets the threshold from the scores of good tires.

The highest of 100 good scores would reject about one good tire in a hundred. So the tail of the
scores is fitted, and followed out to a rate that 100 tires cannot show.
"""

import math
from statistics import NormalDist

import numpy as np

from linesvc.vision.surface.svm import Floats

AIMED_FALSE_REJECT_RATE = 0.002
MARGIN = 0.25
LOWEST = 0.2  # However alike the good tires score, stay on the cracks' side of the SVMs' boundary.

_TAIL_SHARE = 0.25
_MAX_TAIL_TIRES = 100  # The more tires there are, the farther out the fit can start.
_STRAY_SIGMAS = 4.5
_SURE_CRACK = 1.0  # No score below this is taken for a stray.


def tail_threshold(scores: Floats) -> float:
    """A threshold with a margin over both the fitted tail and the good scores themselves.

    The tail is taken as that of a normal law. On rendered tires an exponential one overshot,
    and missed cracks for nothing.
    """
    ranked = np.sort(scores)[::-1].astype(float)
    count = min(math.ceil(len(ranked) * _TAIL_SHARE), _MAX_TAIL_TIRES)
    sigmas = np.array([_sigmas((rank + 0.5) / len(ranked)) for rank in range(count + 1)])
    excess, expected = ranked[:count] - ranked[count], sigmas[:count] - sigmas[count]
    # A cracked tire among the good ones must not lift the threshold over every crack. The median
    # is deaf to it, and tells which scores the tail could not have produced.
    rough = np.median(excess) / np.median(expected)
    ordinary = excess <= max(rough * (_STRAY_SIGMAS - sigmas[count]), _SURE_CRACK - ranked[count])
    deviation = excess[ordinary].sum() / expected[ordinary].sum()
    reach = deviation * (_sigmas(AIMED_FALSE_REJECT_RATE) - sigmas[count])
    highest = excess[ordinary][: int(len(ranked) * AIMED_FALSE_REJECT_RATE) + 1][-1]
    return float(max(ranked[count] + max(reach + MARGIN, highest + MARGIN / 4), LOWEST))


def _sigmas(share_above: float) -> float:
    return -NormalDist().inv_cdf(share_above)

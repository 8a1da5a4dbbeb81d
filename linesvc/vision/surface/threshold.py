"""Sets the threshold from the scores of good tires.

The highest of 100 good scores would reject about one good tire in a hundred. So the tail of the
scores is fitted, and followed out to a rate that 100 tires cannot show.
"""

import math

import numpy as np

from linesvc.vision.surface.svm import Floats

AIMED_FALSE_REJECT_RATE = 0.002
MARGIN = 0.1

_TAIL_SHARE = 0.25
_MAX_TAIL_TIRES = 100  # The more tires there are, the farther out the fit can start.
_STRAY_ODDS = 0.001


def tail_threshold(scores: Floats) -> float:
    """A threshold above the fitted tail, every good score and the SVMs' own boundary."""
    ranked = np.sort(scores)[::-1].astype(float)
    count = min(math.ceil(len(ranked) * _TAIL_SHARE), _MAX_TAIL_TIRES)
    start, excess = ranked[count], ranked[:count] - ranked[count]
    # A cracked tire among the good ones must not lift the threshold over every crack. The median
    # is deaf to it, and tells which scores the tail could not have produced.
    stray = excess > np.median(excess) / math.log(2) * math.log(count / _STRAY_ODDS)
    ordinary = excess[~stray]
    reach = ordinary.mean() * math.log(count / len(ranked) / AIMED_FALSE_REJECT_RATE)
    highest = ordinary[min(int(len(ranked) * AIMED_FALSE_REJECT_RATE), len(ordinary) - 1)]
    return float(max(start + reach, start + highest, 0) + MARGIN)

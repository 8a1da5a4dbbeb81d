import numpy as np
import pytest
from scipy.stats import norm

from linesvc.training.threshold import AIMED_FALSE_REJECT_RATE, tail_threshold


def test_a_hundred_tires_set_a_threshold_that_their_maximum_could_not():
    deviation = 0.04
    right = norm.isf(AIMED_FALSE_REJECT_RATE, 0.68, deviation)
    trials = np.random.default_rng(0).normal(0.68, deviation, (200, 100))
    assert np.median(trials.max(axis=1)) < right - deviation / 2
    assert np.median([*map(tail_threshold, trials)]) == pytest.approx(right, abs=deviation / 5)


def test_a_damaged_tire_among_the_good_does_not_lift_the_threshold():
    scores = np.random.default_rng(1).normal(0.65, 0.05, 100)
    assert tail_threshold(np.append(scores, [1.5, 2.4])) == tail_threshold(scores)


@pytest.mark.parametrize("scores", [np.full(50, -1.2), np.linspace(-1, 3, 50), np.full(9, 2.0)])
def test_any_tires_get_a_threshold_between_sound_and_damaged(scores):
    assert 0 < tail_threshold(scores) < 1

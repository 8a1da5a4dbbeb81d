import numpy as np
import pytest
from scipy.stats import norm

from linesvc.training.threshold import AIMED_FALSE_REJECT_RATE, tail_threshold

DEFECT_SCORE = 1.2


def test_a_hundred_tires_set_a_threshold_that_their_maximum_could_not():
    deviation = 0.04
    right = norm.isf(AIMED_FALSE_REJECT_RATE, 0.28, deviation)
    trials = np.random.default_rng(0).normal(0.28, deviation, (200, 100))
    assert np.median(trials.max(axis=1)) < right - deviation / 2
    thresholds = [tail_threshold(scores, DEFECT_SCORE) for scores in trials]
    assert np.median(thresholds) == pytest.approx(right, abs=deviation / 5)


def test_tires_that_all_score_low_set_a_low_threshold():
    scores = np.random.default_rng(0).normal(-0.95, 0.05, 60)
    assert scores.max() < tail_threshold(scores, DEFECT_SCORE) < 0.3


def test_a_damaged_tire_among_the_good_does_not_lift_the_threshold():
    scores = np.random.default_rng(1).normal(0.25, 0.05, 100)
    mixed = np.append(scores, [1.5, 2.4])
    assert tail_threshold(mixed, DEFECT_SCORE) == tail_threshold(scores, DEFECT_SCORE)


@pytest.mark.parametrize("scores", [np.linspace(-1, 3, 50), np.full(9, 2.0)])
@pytest.mark.parametrize("defect_score", [0.5, 3])
def test_no_tires_make_a_usual_defect_pass_or_anything_strange(scores, defect_score):
    assert tail_threshold(scores, defect_score) < min(defect_score, 1)

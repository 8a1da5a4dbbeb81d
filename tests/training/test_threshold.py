import numpy as np
import pytest

from linesvc.training.threshold import tail_threshold


@pytest.mark.parametrize("law", ["normal", "gumbel"])
def test_a_hundred_tires_set_a_threshold_that_their_maximum_could_not(law):
    rng = np.random.default_rng(0)
    draw = getattr(rng, law)
    line, trials = draw(-0.7, 0.22, 100_000), draw(-0.7, 0.22, (200, 100))
    assert np.mean([np.mean(line > scores.max()) for scores in trials]) > 0.008
    assert np.mean([np.mean(line > tail_threshold(scores)) for scores in trials]) < 0.007


def test_a_damaged_tire_among_the_good_does_not_lift_the_threshold():
    scores = np.random.default_rng(1).normal(-0.5, 0.35, 100)
    assert tail_threshold(np.append(scores, [1.5, 2.4])) == tail_threshold(scores)


@pytest.mark.parametrize("scores", [np.full(50, -1.2), np.linspace(-1, 3, 50), np.full(9, 2.0)])
def test_any_tires_get_a_threshold_between_sound_and_damaged(scores):
    assert 0 < tail_threshold(scores) < 1

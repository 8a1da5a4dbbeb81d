import numpy as np
import pytest

from linesvc.training.threshold import tail_threshold


@pytest.mark.parametrize("law", ["normal", "gumbel"])
def test_a_hundred_tires_set_a_threshold_that_their_maximum_could_not(law):
    rng = np.random.default_rng(0)
    draw = getattr(rng, law)
    line, trials = draw(-0.8, 0.3, 100_000), draw(-0.8, 0.3, (200, 100))
    assert np.mean([np.mean(line > scores.max()) for scores in trials]) > 0.008
    assert np.mean([np.mean(line > tail_threshold(scores)) for scores in trials]) < 0.003


def test_a_cracked_tire_among_the_good_does_not_lift_the_threshold_over_cracks():
    scores = np.random.default_rng(1).gumbel(-0.8, 0.3, 100)
    assert tail_threshold(np.append(scores, [3.5, 4.0])) < tail_threshold(scores) + 0.3


def test_identical_tires_get_a_threshold_between_sound_and_cracked():
    assert 0 < tail_threshold(np.full(50, -1.2)) < 1

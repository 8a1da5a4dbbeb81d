import numpy as np

from linesvc.vision.tire.rays import fit_wave, harmonics


def test_a_third_of_the_rays_may_follow_something_else():
    bead, wave = np.array([[-25.0, 3, -2, 1, 0], [20, 4, -2, 1, 0]])
    columns = harmonics(32) @ wave + 80
    columns[:11] += 6  # The tread of a slanted tire.
    votes = np.maximum(1 - abs(np.arange(160) - columns[:, None]), 0)
    np.testing.assert_allclose(fit_wave(votes.astype(np.float32), bead), wave, atol=0.7)

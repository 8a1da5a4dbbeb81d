import numpy as np
from skimage.feature import hog, local_binary_pattern

from linesvc.training.closeups import paper
from tests.training.samples import rubber

GRAY = rubber(0, (64, 64), grain=25)


def test_hog_is_every_second_block_of_scikit_image():
    blocks = hog(GRAY, 9, (8, 8), (2, 2), "L2", transform_sqrt=True, feature_vector=False)
    assert np.allclose(paper.hog(GRAY), blocks[::2, ::2].ravel(), atol=1e-5)


def test_lbp_agrees_with_scikit_image_on_the_neighbors_that_it_does_not_interpolate():
    # Its bit is "at least as bright", so on the negative it is the opposite of ours.
    theirs = 15 - local_binary_pattern(255 - GRAY, 4, 1).astype(int)
    ours = sum((paper.lbp_codes(GRAY) >> 2 * bit & 1) << bit for bit in range(4))
    assert np.array_equal(ours[1:-1, 1:-1], theirs[1:-1, 1:-1])


def test_lbp_by_hand():
    gray = np.array([[9, 5, 1], [5, 5, 6], [4, 4, 7]], np.uint8)
    assert paper.lbp_codes(gray)[1, 1] == 0b10001001


def test_the_features_have_the_published_lengths():
    features = paper.paper_features(np.dstack([rubber(1, (200, 333))] * 3))
    assert (features.hog.shape, features.lbp.shape) == ((1, 576), (1, 4096))
    assert np.allclose(features.lbp.reshape(16, 256).sum(axis=1), 1)

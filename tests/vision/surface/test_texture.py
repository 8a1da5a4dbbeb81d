import numpy as np
import pytest
from skimage.feature import local_binary_pattern

from linesvc.vision.surface import texture
from linesvc.vision.surface.candidates import Band
from linesvc.vision.surface.texture import SIDE_PX
from tests.training.samples import rubber

INSIDE = range(2, SIDE_PX - 2)


def test_the_classes_are_the_uniform_ones_of_scikit_image():
    ring = [(1, 2), (0, 2), (0, 1), (0, 0), (1, 0), (2, 0), (2, 1), (2, 2)]
    for code in range(256):
        picture = np.full((3, 3), 100, np.uint8)
        for bit, place in enumerate(ring):
            # A diagonal sample is interpolated, so the corners have to outweigh their neighbors.
            picture[place] = 100 + (80 if bit % 2 else 2) * (1 if code >> bit & 1 else -1)
        theirs = local_binary_pattern(picture, 8, 1, "uniform")[1, 1]
        assert min(texture.uniform_class(code), 9) == theirs


def test_patterns_are_those_counted_pixel_by_pixel():
    patch = rubber(1, (SIDE_PX, SIDE_PX), grain=14).astype(int)
    expected = np.zeros((len(texture.LBP_LIMITS), 2, 11))
    for y, x in ((y, x) for y in INSIDE for x in INSIDE):
        rises = np.array([patch[y + down, x + right] for down, right in texture.RING]) - patch[y, x]
        for level, limit in enumerate(texture.LBP_LIMITS):
            for side, bits in enumerate((rises >= limit, rises <= -limit)):
                expected[level, side, texture.uniform_class(int(bits @ 2 ** np.arange(8)))] += 1
    counted = texture.local_binary_patterns(patch.astype(np.uint8)[None])
    assert np.array_equal(counted.ravel(), expected[..., 1:].ravel())


@pytest.mark.parametrize(("turns", "from_the_ring"), [(0, 0), (1, 6)])
def test_all_gradients_of_an_edge_have_one_direction(turns, from_the_ring):
    edge = np.tile(np.uint8(100 + 25 * (np.arange(SIDE_PX) >= 20)), (SIDE_PX, 1))
    gentle, *steeper = texture.oriented_gradients(np.rot90(edge, turns)[None]).reshape(3, 2, 7)
    assert np.argwhere(gentle).tolist() == [[0, 0], [1, from_the_ring]]
    assert not np.any(steeper)


def test_a_place_is_described_alike_across_the_seam():
    levels = rubber(2, (80, 256), grain=14)
    spread = np.ones((1, 1), np.float32)
    rolled = np.roll(levels, 100, axis=1)
    (one,) = texture.describe([Band(levels, spread)], [np.array([[10, 3, -1]])], levels)
    (other,) = texture.describe([Band(rolled, spread)], [np.array([[10, 103, -1]])], rolled)
    assert all(map(np.array_equal, one, other))

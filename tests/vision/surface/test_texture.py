import numpy as np
import pytest
from skimage.feature import local_binary_pattern

from linesvc.vision.surface import texture
from linesvc.vision.surface.relief_map import halved
from linesvc.vision.surface.texture import MARGIN_PX, SIDE_PX
from linesvc.vision.surface.tracing import PAD_PX
from tests.training.samples import rubber

INSIDE = range(MARGIN_PX, SIDE_PX - MARGIN_PX)


def test_the_classes_are_the_uniform_ones_of_scikit_image():
    ring = [(1, 2), (0, 2), (0, 1), (0, 0), (1, 0), (2, 0), (2, 1), (2, 2)]
    for code in range(256):
        picture = np.full((3, 3), 100, np.uint8)
        for bit, place in enumerate(ring):
            # A diagonal sample is interpolated, so the corners have to outweigh their neighbors.
            picture[place] = 100 + (80 if bit % 2 else 2) * (1 if code >> bit & 1 else -1)
        assert (
            min(texture.uniform_class(code), 9)
            == local_binary_pattern(picture, 8, 1, "uniform")[1, 1]
        )


def test_ternary_patterns_are_those_counted_pixel_by_pixel():
    patch = rubber(1, (SIDE_PX, SIDE_PX), grain=14).astype(int)
    expected = np.zeros((len(texture.LBP_LIMITS), 2, 11))
    for y, x in ((y, x) for y in INSIDE for x in INSIDE if (x + y) % 2 == 0):
        rises = np.array([patch[y + down, x + right] for down, right in texture.RING]) - patch[y, x]
        for level, limit in enumerate(texture.LBP_LIMITS):
            for side, bits in enumerate((rises >= limit, rises <= -limit)):
                expected[level, side, texture.uniform_class(int(bits @ 2 ** np.arange(8)))] += 1
    counted = texture.ternary_patterns(patch.astype(np.uint8).reshape(1, -1))
    assert np.array_equal(counted.reshape(expected.shape), expected)


def test_gradients_on_a_ramp_pair_up_as_parallel():
    ramp = np.tile(np.arange(SIDE_PX, dtype=np.uint8) * 5, SIDE_PX)[None]
    counts = texture.gradient_pairs(ramp).reshape(len(texture.SLOPES), 4, 5)
    samples = len(INSIDE) ** 2 / 2
    assert counts[1, :, 0].tolist() == [samples] * 4
    assert counts.sum() == 4 * samples


@pytest.mark.parametrize("turns", [1, 2])
def test_lbp_hardly_depends_on_which_way_a_place_is_turned(turns):
    side = 2 * PAD_PX + 16
    pixels, middle = rubber(2, (side, side), grain=4), np.array([8 + 8j])
    pixels[side // 2 - 1 : side // 2 + 1, 40:-40] = 40
    turned, plain = np.rot90(pixels, turns).copy(), rubber(2, (side, side), grain=4)
    one, same, other = (
        texture.describe_textures([each, halved(each)], middle, (0, 1)).lbp
        for each in (pixels, turned, plain)
    )
    assert np.linalg.norm(one - same) < 0.5 * np.linalg.norm(one - other)

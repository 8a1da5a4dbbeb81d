import numpy as np
import pytest

from linesvc.training.closeups import texture


def test_close_up_patterns_are_counted_by_patch():
    codes = np.random.default_rng(6).integers(0, 256, (20, 20), dtype=np.uint8)
    patches = texture.CLASS_OF_CODE[codes].reshape(5, 4, 5, 4).swapaxes(1, 2).reshape(25, 16)
    expected = [np.bincount(patch, minlength=30) / 16 for patch in patches]
    assert np.allclose(texture.count_by_patch(codes), expected)


def test_gradients_on_a_ramp_pair_up_as_parallel():
    ramp = np.add.outer(np.arange(80), 2 * np.arange(80)).astype(np.float32)
    for pairs in texture.gradient_pairs(ramp):
        assert pairs.reshape(3, 3, 9)[:, 0, 0] == pytest.approx([1, 1, 2], abs=0.06)

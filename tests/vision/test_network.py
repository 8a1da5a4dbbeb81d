import numpy as np
import pytest
from scipy import signal

from linesvc.vision.network import FittedLayers


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize(
    ("kernel", "stride", "depth", "channels"), [(8, 4, 1, 32), (4, 2, 6, 16), (3, 1, 5, 19)]
)
def test_a_layer_is_a_correlation(kernel, stride, depth, channels, raw):
    rng, rim = np.random.default_rng(0), (kernel - stride) // 2
    weights = rng.standard_normal((kernel * kernel * depth + 1, channels), np.float32)
    source = rng.standard_normal((2, 12, 28, depth), np.float32)
    found = FittedLayers({"only": weights})("only", source, channels, kernel, stride, raw)
    for picture, channel in np.ndindex(2, channels):
        padded = np.pad(source[picture].clip(None if raw else 0), ((rim, rim), (rim, rim), (0, 0)))
        taps = weights[:-1, channel].reshape(kernel, kernel, depth)
        expected = signal.correlate(padded, taps, "valid")[::stride, ::stride, 0]
        assert found[picture, ..., channel] == pytest.approx(
            expected + weights[-1, channel], abs=1e-4
        )


def test_weights_of_another_shape_are_refused_before_memory_is_read():
    layers = FittedLayers({"only": np.zeros((10, 16), np.float32)})
    with pytest.raises(ValueError, match="another network"):
        layers("only", np.zeros((1, 8, 8, 2), np.float32), 16, 3)

import numpy as np
import pytest

from linesvc.vision.network import stored_weights
from linesvc.vision.tire.consensus import consensus
from linesvc.vision.tire.convolution import CHANNELS, add_convolved
from linesvc.vision.tire.network import COLUMNS, RAYS, crossings
from linesvc.vision.tire.polar import harmonics
from tests.benchmarks.tire_network import BESIDE, add_gradients, first_weights, from_sketch


@pytest.mark.parametrize("dilation", [1, 3])
def test_the_layer_is_the_sum_of_its_five_taps(dilation):
    rng = np.random.default_rng(dilation)
    total, source = rng.standard_normal((2, 8, RAYS, CHANNELS), np.float32)
    taps = rng.standard_normal((5, CHANNELS, CHANNELS), np.float32)
    bias = rng.standard_normal(CHANNELS, np.float32)
    padded = np.pad(source, ((dilation, dilation), (0, 0), (0, 0)))
    seen = source, padded[:8], padded[-8:], BESIDE @ source, source.mean(axis=1, keepdims=True)
    expected = total + bias + sum(each @ tap for each, tap in zip(seen, taps, strict=True))
    add_convolved(total, source, taps, bias, dilation)
    np.testing.assert_allclose(total, expected, atol=1e-4)


@pytest.mark.parametrize("name", ["stem", "taps", "bias", "head"])
def test_the_gradient_is_the_slope_of_the_loss(name):
    rng = np.random.default_rng(1)
    weights, example = first_weights(rng), from_sketch(rng)

    def loss_and_gradient(change):
        totals = {key: np.zeros_like(each) for key, each in weights.items()}
        loss = add_gradients(totals, weights | {name: weights[name] + change}, *example)
        return loss, totals[name] / (2 * RAYS)

    gradient = loss_and_gradient(0)[1]
    change = 0.003 * gradient / np.linalg.norm(gradient)
    rise = loss_and_gradient(change)[0] - loss_and_gradient(-change)[0]
    assert rise == pytest.approx(2 * (gradient * change).sum(), rel=0.03)


def test_the_weights_suit_the_sketches():
    """Fails if the features or the sketches change much, and the network is not fitted again."""
    rng, weights, misses = np.random.default_rng(5), stored_weights("linesvc.vision.tire"), []
    for _ in range(40):
        levels, wanted = from_sketch(rng)
        apart = crossings(levels, weights).argmax(axis=2) - wanted.argmax(axis=2)
        misses += list(abs(apart[wanted.any(axis=2)]) > 1)
    assert np.mean(misses) < 0.15


def test_a_third_of_the_rays_may_follow_something_else():
    waves = np.array([[55.0, 3, -2, 1, 0], [100, 4, -2, 1, 0]])
    columns = waves @ harmonics(RAYS).T
    columns[1, :11] += 6  # The tread of a slanted tire.
    probabilities = np.maximum(1 - abs(np.arange(COLUMNS) - columns[..., None]), 0)
    np.testing.assert_allclose(consensus(probabilities.astype(np.float32)), waves, atol=0.7)

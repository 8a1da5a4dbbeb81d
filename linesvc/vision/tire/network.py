"""A small convolutional network that says where each ray crosses the bead and the shoulder.

No one edge can tell: a rib, a white wall, a wheel and the lower bead are as round, and often
bolder. So it sees the whole ray, the rays beside it, and what all rays have in common.
`python -m tests.benchmarks.tire_network` fits its weights, on rendered tires alone.
"""

from collections import deque
from collections.abc import Iterator, Mapping

import numpy as np

from linesvc.vision.tire.convolution import add_convolved, rectified
from linesvc.vision.tire.polar import UNSEEN, Profiles

Weights = Mapping[str, Profiles]

RAYS, COLUMNS, STEP = 32, 160, 0.01  # The step is in log radius.
FEATURES, STRIDE, DILATIONS = 5, 4, (1, 2, 4, 8, 12, 3, 1)

_CLEAR_STEP, _CLEARLY_UNLIKE = 0.15, 0.6  # In log level.


def crossings(levels: Profiles, weights: Weights) -> Profiles:
    """Probabilities (bead and shoulder, rays, columns). A ray that has neither sums to 0."""
    (last,) = deque(activations(levels, weights), maxlen=1)  # The others' memory is used again.
    return probabilities(last, weights)


def activations(levels: Profiles, weights: Weights) -> Iterator[Profiles]:
    """The input of each layer, as (columns / STRIDE, rays, channels). The layers are residual."""
    yield (features := _features(levels))
    state = features @ weights["stem"]
    for taps, bias, dilation in zip(weights["taps"], weights["bias"], DILATIONS, strict=True):
        yield (active := rectified(state))
        add_convolved(state, active, taps, bias, dilation)
    yield rectified(state)


def probabilities(last: Profiles, weights: Weights) -> Profiles:
    """A softmax along each ray, in which "nowhere" has the logit 0."""
    logits = (last @ weights["head"]).reshape(-1, RAYS, 2, STRIDE).transpose(2, 1, 0, 3)
    odds = np.exp(logits.reshape(2, RAYS, COLUMNS).clip(-30, 60))
    return np.asarray(odds / (1 + odds.sum(axis=2, keepdims=True)))


def _features(levels: Profiles) -> Profiles:
    """Of each sample: its step and how large that is, its level, and that beside the middle's."""
    seen = levels > UNSEEN
    step = np.zeros_like(levels)
    step[:, 1:] = (levels[:, 1:] - levels[:, :-1]) * (seen[:, 1:] & seen[:, :-1])
    step *= 2 / (abs(step) + _CLEAR_STEP)
    middle = np.sort(levels[:, COLUMNS // 2 - 8 : COLUMNS // 2 + 8])[:, 6:7]
    unlike = (levels - middle) * (seen & (middle > UNSEEN))
    unlike *= 3 / (abs(unlike) + _CLEARLY_UNLIKE)
    features = np.array([step, abs(step), (levels - 4) * seen, seen, unlike], np.float32)
    by_place = features.reshape(FEATURES, RAYS, -1, STRIDE).transpose(2, 1, 0, 3)
    return by_place.reshape(-1, RAYS, FEATURES * STRIDE)

"""The layer of which the tire's network is built."""

import numpy as np

from linesvc.vision.compiled import fast_kernel
from linesvc.vision.convolution import LANES, convolved
from linesvc.vision.tire.polar import Profiles

CHANNELS = 32
NEXT_RAY, NEXT_BUT_ONE = np.float32(0.3), np.float32(0.2)
_INPUTS = 4 * CHANNELS


@fast_kernel
def add_convolved(
    total: Profiles, source: Profiles, taps: Profiles, bias: Profiles, dilation: int
) -> None:
    """`total` and `source` are (places along a ray, rays, channels).

    `taps` (5, channels in, channels out) weigh: the place itself, those `dilation` inward and
    outward of it, the same place on the rays beside it, and its mean over all rays.
    """
    places, rays, _ = source.shape
    weights = np.empty((CHANNELS // LANES, _INPUTS + 1, LANES), np.float32)
    for i in range(_INPUTS):
        for j in range(CHANNELS):
            weights[j // LANES, i, j % LANES] = taps[i // CHANNELS, i % CHANNELS, j]
    inputs, nothing = np.empty((rays, _INPUTS), np.float32), np.zeros_like(source[0])
    mean, common = np.empty(CHANNELS, np.float32), np.empty(CHANNELS, np.float32)
    for at in range(places):
        own = source[at]
        inner = source[at - dilation] if at >= dilation else nothing
        outer = source[at + dilation] if at + dilation < places else nothing
        mean[:] = 0
        for k in range(rays):
            row, here, inward, outward = inputs[k], own[k], inner[k], outer[k]
            a, b, c, d = own[k - 2], own[k - 1], own[k + 1 - rays], own[k + 2 - rays]
            for i in range(CHANNELS):
                mean[i] += here[i]
            for i in range(CHANNELS):
                row[i], row[CHANNELS + i], row[2 * CHANNELS + i] = here[i], inward[i], outward[i]
                row[3 * CHANNELS + i] = NEXT_RAY * (b[i] + c[i]) + NEXT_BUT_ONE * (a[i] + d[i])
        for j in range(CHANNELS):
            common[j] = bias[j]
        for i in range(CHANNELS):
            share = mean[i] / np.float32(rays)
            for j in range(CHANNELS):
                common[j] += share * taps[4, i, j]
        weights[:, -1] = common.reshape(-1, LANES)
        sums = convolved(inputs.reshape(1, 1, rays, -1), weights, 1, 1, np.float32(-1e30)).ravel()
        flat = total[at].ravel()
        for i in range(len(flat)):
            flat[i] += sums[i]


@fast_kernel
def rectified(values: Profiles) -> Profiles:
    result = np.empty_like(values)
    source, target = values.reshape(-1), result.reshape(-1)
    for i in range(len(source)):
        target[i] = max(source[i], np.float32(0))
    return result

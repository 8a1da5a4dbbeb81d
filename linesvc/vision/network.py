"""The layer of which small convolutional networks are built, and their fitted weights.

The fitting scripts run the networks' own functions with another `Layer`, so those use only what
PyTorch's tensors share with NumPy's arrays.
"""

import functools
from collections.abc import Mapping
from importlib import resources
from typing import Protocol

import numpy as np

from linesvc.vision.convolution import LANES, Tensor, convolved


class Layer(Protocol):
    def __call__(
        self,
        name: str,
        source: Tensor,
        channels: int,
        kernel: int = 1,
        stride: int = 1,
        raw: bool = False,
    ) -> Tensor:
        """A convolution of the source, which is first rectified unless it is `raw`."""


class FittedLayers:
    """`weights` has a column a channel for each layer. The last row holds the biases."""

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        self._blocks: dict[str, Tensor] = {}
        self.update(weights)

    def update(self, weights: Mapping[str, Tensor]) -> None:
        self._blocks |= {name: _in_blocks(each) for name, each in weights.items()}

    def __call__(
        self,
        name: str,
        source: Tensor,
        channels: int,
        kernel: int = 1,
        stride: int = 1,
        raw: bool = False,
    ) -> Tensor:
        blocks, floor = self._blocks[name], np.float32(-1e30 if raw else 0)
        if blocks.shape[1] != kernel * kernel * source.shape[3] + 1:
            raise ValueError(f"the weights of the layer {name!r} were fitted to another network")
        result = convolved(np.ascontiguousarray(source), blocks, kernel, stride, floor)
        return result[..., :channels]


@functools.cache
def stored_weights(package: str) -> dict[str, Tensor]:
    with (resources.files(package) / "weights.npz").open("rb") as file:
        return {name: each.astype(np.float32) for name, each in np.load(file).items()}


@functools.cache
def stored_layers(package: str) -> FittedLayers:
    return FittedLayers(stored_weights(package))


def unfolded(state: Tensor) -> Tensor:
    """Each pixel becomes four, with a quarter of the channels each."""
    count, rows, columns, _ = state.shape
    quarters = state.reshape(count, rows, columns, 2, -1).swapaxes(2, 3)
    return quarters.reshape(count, 2 * rows, 2 * columns, -1)


def _in_blocks(weights: Tensor) -> Tensor:
    padded = np.pad(weights, ((0, 0), (0, -weights.shape[1] % LANES)))
    return np.ascontiguousarray(padded.reshape(len(padded), -1, LANES).swapaxes(0, 1))

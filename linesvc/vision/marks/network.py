"""The layer of which this package's networks are built, and their fitted weights.

The fitting scripts run the networks' own functions with another `Layer`, so those use only what
PyTorch's tensors share with NumPy's arrays. Arrays are (pictures, rows, columns, channels).
"""

import functools
from importlib import resources
from typing import Protocol

import numpy as np

from linesvc.vision.compiled import fast_kernel
from linesvc.vision.marks.arrays import Plane


class Layer(Protocol):
    def __call__(
        self,
        name: str,
        source: Plane,
        channels: int,
        kernel: int = 1,
        stride: int = 1,
        raw: bool = False,
    ) -> Plane:
        """A convolution of the source, which is first rectified unless it is `raw`."""


def stored_layer(
    name: str, source: Plane, channels: int, kernel: int = 1, stride: int = 1, raw: bool = False
) -> Plane:
    """One product of matrices, whose rows are the neighborhoods of the output's pixels."""
    weights, (count, height, width, _) = stored_weights()[name], source.shape
    rows = _neighborhoods(
        np.ascontiguousarray(source), kernel, stride, np.float32(-1e30 if raw else 0)
    )
    return np.asarray(rows @ weights).reshape(count, height // stride, width // stride, channels)


@fast_kernel
def _neighborhoods(source: Plane, kernel: int, stride: int, floor: np.float32) -> Plane:
    """A row for each pixel of the output, with zeros beyond the picture and a 1 for the bias."""
    (count, height, width, depth), rim = source.shape, (kernel - stride) // 2
    span, lines = kernel * depth, source.reshape(count, height, -1)
    padded = np.zeros((height + 2 * rim, (width + 2 * rim) * depth), np.float32)
    rows = np.empty((count, height // stride, width // stride, kernel * span + 1), np.float32)
    for picture in range(count):
        for y in range(height):
            line, into = lines[picture, y], padded[y + rim, rim * depth :]
            for i in range(len(line)):
                into[i] = max(line[i], floor)
        for y, x in np.ndindex(rows.shape[1:3]):
            rows[picture, y, x, -1] = 1
            for down in range(kernel):
                line = padded[y * stride + down, x * stride * depth :]
                into = rows[picture, y, x, down * span :]
                for i in range(span):
                    into[i] = line[i]
    return rows.reshape(-1, kernel * span + 1)


@functools.cache
def stored_weights() -> dict[str, Plane]:
    """For each layer, a column a channel. The last row holds the biases."""
    with (resources.files(__package__) / "weights.npz").open("rb") as file:
        return {name: each.astype(np.float32) for name, each in np.load(file).items()}

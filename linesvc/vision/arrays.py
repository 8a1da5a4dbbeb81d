"""The array types of vision. Every docstring that takes or gives one states its shape."""

from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Mask = NDArray[np.bool_]
_Value = TypeVar("_Value", bound=np.generic)

BESIDE = np.ones((3, 3), np.uint8)
"""For morphology: a pixel and those beside it."""


def wrapped(strip: NDArray[_Value], columns: int) -> NDArray[_Value]:
    """A strip (rows, columns), carried on around its seam by so many columns at either end."""
    return np.concatenate([strip[:, -columns:], strip, strip[:, :columns]], axis=1)


def finite(values: Floats) -> Floats:
    """A NaN is beyond no limit, so it would read as sound rubber or whole ink if it got further."""
    if not np.isfinite(values).all():
        raise FloatingPointError("a model gave a value that is not a number")
    return values


def median(values: NDArray[np.number]) -> float:
    """The upper median of all values, at a fraction of NumPy's cost for small arrays."""
    return float(np.sort(values.astype(np.float32), axis=None)[values.size // 2])


def solved(matrix: Doubles, values: Doubles) -> Doubles:
    """For a positive definite matrix (n, n), at a fraction of NumPy's cost for small ones."""
    return np.asarray(cv2.solve(matrix, values[:, None], flags=cv2.DECOMP_CHOLESKY)[1][:, 0])

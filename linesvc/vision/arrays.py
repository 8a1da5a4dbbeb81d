"""The array types of vision. Every docstring that takes or gives one states its shape."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Mask = NDArray[np.bool_]


def finite(values: Floats) -> Floats:
    """A NaN is beyond no limit, so it would read as sound rubber or whole ink if it got further."""
    if not np.isfinite(values).all():
        raise FloatingPointError("a model gave a value that is not a number")
    return values


def median(values: NDArray[np.number]) -> float:
    """The upper median of all values, at a fraction of NumPy's cost for small arrays."""
    return float(np.sort(values.astype(np.float32), axis=None)[values.size // 2])

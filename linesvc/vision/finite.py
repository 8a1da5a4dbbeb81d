"""Stops a number that is none, before it can become a verdict."""

import numpy as np
from numpy.typing import NDArray


def finite(values: NDArray[np.float32]) -> NDArray[np.float32]:
    """A NaN is beyond no limit, so it would read as sound rubber or whole ink if it got further."""
    if not np.isfinite(values).all():
        raise FloatingPointError("a model gave a value that is not a number")
    return values

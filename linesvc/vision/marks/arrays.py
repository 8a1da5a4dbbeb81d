"""The array types of this package, and how its loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Plane = NDArray[np.float32]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

_F = TypeVar("_F", bound=Callable[..., Any])


def kernel(function: _F) -> _F:
    """Compile on first use, keep the result on disk, and run without the GIL."""
    return cast(_F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))

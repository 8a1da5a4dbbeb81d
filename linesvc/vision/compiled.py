"""How hot loops are compiled: on first use, kept on disk, and run without the GIL.

numba notices an edit to a kernel's own file only. After editing a kernel that one in another
file calls, delete that package's `__pycache__`.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_F = TypeVar("_F", bound=Callable[..., Any])


def kernel(function: _F) -> _F:
    return _compile(function, fastmath=False)


def fast_kernel(function: _F) -> _F:
    """For a loop that never meets NaN or infinity, and whose sums may be reordered."""
    return _compile(function, fastmath=True)


def _compile(function: _F, fastmath: bool) -> _F:
    return cast(
        _F, numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=fastmath)(function)
    )

"""How hot loops are compiled: on first use, kept on disk, and run without the GIL."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

from linesvc.domain.sources import fingerprint

_F = TypeVar("_F", bound=Callable[..., Any])


def fast_kernel(function: _F) -> _F:
    """For a loop that never meets NaN or infinity, and whose sums may be reordered."""
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath=True)(function)
    # With cache=True, numba would watch the kernel's own file only, although the machine code
    # also holds the kernels and constants of other files. An upgrade would leave it stale.
    compiled._cache = FunctionCache(function)
    compiled._cache._cache_file._source_stamp = fingerprint(Path(function.__code__.co_filename))
    return cast(_F, compiled)

"""How hot loops are compiled: on first use, kept on disk, and run without the GIL."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core.caching import FunctionCache
from numba.extending import intrinsic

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


def _prefetch(_typing: Any, _address: Any) -> tuple[Any, Callable[..., None]]:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        form = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        to_read, to_keep, as_data = number(0), number(2), number(1)
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], form)
        builder.call(hint, [builder.inttoptr(arguments[0], pointer), to_read, to_keep, as_data])

    return numba.void(numba.int64), emit


prefetch = cast(Callable[[int], None], intrinsic(_prefetch))
"""In a kernel, asks the processor to start loading an address. A wrong one does no harm."""

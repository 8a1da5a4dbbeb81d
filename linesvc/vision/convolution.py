"""Convolution for the small networks. BLAS would first need a copy of every neighborhood."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, codegen
from numba.extending import intrinsic
from numpy.typing import NDArray

from linesvc.vision.compiled import fast_kernel

Tensor = NDArray[np.float32]
"""(Pictures, rows, columns, channels)."""

LANES = 16
_FUSE = ("contract",)
# The sums of so many pixels and lanes fit the registers. Numba's cache knows the processor too.
_PIXELS = 12 if "+avx512f" in codegen.get_host_cpu_features() else 6


@fast_kernel
def convolved(
    source: Tensor, weights: Tensor, kernel: int, stride: int, floor: np.float32
) -> Tensor:
    """The source is first raised to `floor`, and is zero beyond its edges.

    `weights` is (channels / `LANES`, kernel rows x kernel columns x depth and a bias, `LANES`).
    """
    (count, height, width, depth), rim = source.shape, (kernel - stride) // 2
    rows, columns, length = height // stride, width // stride, (width + 2 * rim) * depth
    padded = np.zeros((count, height + 2 * rim, length), np.float32)
    for picture, y in np.ndindex((count, height)):
        line, into = source[picture, y].ravel(), padded[picture, y + rim, rim * depth :]
        for i in range(len(line)):
            into[i] = max(line[i], floor)
    pixels = count * rows * columns
    starts = np.zeros(pixels + _PIXELS, np.intp)
    for i, (picture, y, x) in enumerate(np.ndindex((count, rows, columns))):
        starts[i] = (picture * padded.shape[1] + y * stride) * length + x * stride * depth
    sums = np.empty((len(starts), len(weights) * LANES), np.float32)
    for block, taps in enumerate(weights):
        for i in range(0, pixels, _PIXELS):
            _weigh(sums[i:, block * LANES :], padded, starts[i:], kernel, kernel * depth, taps)
    return sums[:pixels].reshape(count, rows, columns, len(weights) * LANES)


def _weighing(
    _typing: Any, sums: Any, padded: Any, starts: Any, rows: Any, span: Any, taps: Any
) -> tuple[Any, Callable[..., None]]:
    """For the first `_PIXELS` of the `starts`, weighs `span` values in each of so many rows.

    It is written as vectors, since the compiler would not keep an array of sums in registers.
    """
    types = sums, padded, starts, rows, span, taps

    def emit(context: Any, code: Any, _signature: Any, arguments: Any) -> None:
        sums, padded, starts, taps = (
            context.make_array(types[i])(context, code, arguments[i]) for i in (0, 1, 2, 5)
        )
        rows, span = arguments[3:5]
        vector, index = ir.VectorType(ir.FloatType(), LANES).as_pointer(), rows.type
        first_lane = ir.VectorType(ir.IntType(32), LANES)(None)
        length = code.extract_value(padded.shape, 2)
        origins = [
            code.gep(padded.data, [code.load(code.gep(starts.data, [index(pixel)]))])
            for pixel in range(_PIXELS)
        ]

        def weights_at(place: Any) -> Any:
            return code.load(code.gep(code.bitcast(taps.data, vector), [place]), align=4)

        bias = weights_at(code.mul(rows, span))
        totals = [cgutils.alloca_once_value(code, bias) for _ in origins]
        with cgutils.for_range(code, rows) as row, cgutils.for_range(code, span) as along:
            weights = weights_at(code.add(code.mul(row.index, span), along.index))
            place = code.add(code.mul(row.index, length), along.index)
            for origin, total in zip(origins, totals, strict=True):
                one = code.insert_element(bias, code.load(code.gep(origin, [place])), index(0))
                product = code.fmul(code.shuffle_vector(one, one, first_lane), weights, flags=_FUSE)
                code.store(code.fadd(code.load(total), product, flags=_FUSE), total)
        for pixel, total in enumerate(totals):
            offset = code.mul(code.extract_value(sums.strides, 0), index(pixel))
            code.store(code.load(total), cgutils.pointer_add(code, sums.data, offset, vector), 4)

    return numba.void(*types), emit


_weigh = cast(Callable[..., None], intrinsic(_weighing))

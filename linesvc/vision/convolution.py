"""Convolution for the small networks. BLAS would first need a copy of every neighborhood."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from linesvc.vision.compiled import fast_kernel

Tensor = NDArray[np.float32]
"""(Pictures, rows, columns, channels)."""

LANES = 16
_FUSE = ("contract",)
_PIXELS = 6  # The sums of so many pixels and lanes just fit the registers of AVX2.


@fast_kernel
def convolved(
    source: Tensor, weights: Tensor, kernel: int, stride: int, floor: np.float32
) -> Tensor:
    """The source is first raised to `floor`, and is zero beyond its edges.

    `weights` is (channels / `LANES`, kernel rows x kernel columns x depth and a bias, `LANES`).
    """
    (count, height, width, depth), rim = source.shape, (kernel - stride) // 2
    result = np.empty((count, height // stride, width // stride, len(weights) * LANES), np.float32)
    window = np.zeros((kernel, (width + 2 * rim + _PIXELS * stride) * depth), np.float32)
    sums = np.empty((_PIXELS, LANES), np.float32)
    for picture, y in np.ndindex(result.shape[:2]):
        for down in range(kernel):
            row, into = y * stride + down - rim, window[down, rim * depth :]
            if 0 <= row < height:
                line = source[picture, row].ravel()
                for i in range(len(line)):
                    into[i] = max(line[i], floor)
            else:
                into[:] = 0
        out = result[picture, y]
        for block, taps in enumerate(weights):
            for x in range(0, len(out), _PIXELS):
                _weigh(sums, window, x * stride * depth, stride * depth, kernel * depth, taps)
                for pixel in range(min(_PIXELS, len(out) - x)):
                    for lane in range(LANES):
                        out[x + pixel, block * LANES + lane] = sums[pixel, lane]
    return result


def _weighing(
    _typing: Any, sums: Any, window: Any, start: Any, step: Any, span: Any, taps: Any
) -> tuple[Any, Callable[..., None]]:
    """Each pixel's `sums` over `span` values in each row of the window, the next `step` farther on.

    It is written as vectors, since the compiler would not keep an array of sums in registers.
    """
    types = sums, window, start, step, span, taps

    def emit(context: Any, code: Any, _signature: Any, arguments: Any) -> None:
        sums, window, taps = (
            context.make_array(types[i])(context, code, arguments[i]) for i in (0, 1, 5)
        )
        start, step, span = arguments[2:5]
        rows, length = cgutils.unpack_tuple(code, window.shape)
        vector, index = ir.VectorType(ir.FloatType(), LANES), start.type
        first_lane = ir.VectorType(ir.IntType(32), LANES)(None)

        def vector_at(array: Any, place: Any) -> Any:
            return code.gep(code.bitcast(array.data, vector.as_pointer()), [place])

        bias = code.load(vector_at(taps, code.mul(rows, span)), align=4)
        totals = [cgutils.alloca_once_value(code, bias) for _ in range(_PIXELS)]
        with cgutils.for_range(code, rows) as row, cgutils.for_range(code, span) as along:
            tap = vector_at(taps, code.add(code.mul(row.index, span), along.index))
            weights = code.load(tap, align=4)
            place = code.add(code.add(code.mul(row.index, length), start), along.index)
            for pixel, total in enumerate(totals):
                own = code.add(place, code.mul(step, index(pixel)))
                one = code.insert_element(bias, code.load(code.gep(window.data, [own])), index(0))
                product = code.fmul(code.shuffle_vector(one, one, first_lane), weights, flags=_FUSE)
                code.store(code.fadd(code.load(total), product, flags=_FUSE), total)
        for pixel, total in enumerate(totals):
            code.store(code.load(total), vector_at(sums, index(pixel)), align=4)

    return numba.void(*types), emit


_weigh = cast(Callable[[Tensor, Tensor, int, int, int, Tensor], None], intrinsic(_weighing))

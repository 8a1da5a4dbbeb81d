"""A pair of SVMs as arrays and as part of a header."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat

from linesvc.domain.section import Section
from linesvc.vision.surface.svm import Floats, Kernel, Svm, SvmPair, Thresholds

Arrays = dict[str, NDArray[Any]]

_PARTS = ("mean", "spread", "support", "weights")


class _SvmHeader(Section):
    kernel: Kernel
    gamma: PositiveFloat
    bias: float


class PairHeader(Section):
    hog: _SvmHeader
    lbp: _SvmHeader
    hog_weight: Annotated[float, Field(ge=0, le=1)]
    thresholds: Thresholds

    def svms(self, arrays: Arrays, prefix: str = "") -> SvmPair:
        hog, lbp = _svm(self.hog, arrays, f"{prefix}hog"), _svm(self.lbp, arrays, f"{prefix}lbp")
        return SvmPair(hog, lbp, self.hog_weight, self.thresholds)


def header_fields(svms: SvmPair) -> dict[str, Any]:
    """Those of a `PairHeader`."""
    hog, lbp = (
        _SvmHeader(kernel=s.kernel, gamma=s.gamma, bias=s.bias) for s in (svms.hog, svms.lbp)
    )
    return {"hog": hog, "lbp": lbp, "hog_weight": svms.hog_weight, "thresholds": svms.thresholds}


def svm_arrays(svms: SvmPair, prefix: str = "") -> Arrays:
    named = {"hog": svms.hog, "lbp": svms.lbp}
    return {
        f"{prefix}{name}_{part}": getattr(named[name], part) for name in named for part in _PARTS
    }


def header_array(header: Section) -> Arrays:
    return {"header": np.frombuffer(header.model_dump_json().encode(), np.uint8)}


def floats(arrays: Arrays, name: str) -> Floats:
    if arrays[name].dtype != np.float32 or not np.isfinite(arrays[name]).all():
        raise ValueError(name)
    return arrays[name]


def _svm(header: _SvmHeader, arrays: Arrays, name: str) -> Svm:
    mean, spread, support, weights = (floats(arrays, f"{name}_{part}") for part in _PARTS)
    fits = support.shape == (*weights.shape, *mean.shape) and mean.shape == spread.shape
    if not (fits and support.size and weights.any() and (spread > 0).all()):
        raise ValueError(name)
    return Svm(header.kernel, header.gamma, header.bias, mean, spread, support, weights)

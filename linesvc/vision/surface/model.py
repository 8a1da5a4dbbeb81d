"""A trained surface model, and its form as plain arrays with a JSON header."""

import hashlib
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt, PositiveFloat

from linesvc import __version__
from linesvc.domain.section import Section
from linesvc.vision.surface.svm import Floats, Kernel, Svm

SCALE_TOLERANCE = 0.05

FORMAT_VERSION = 1
_SVM_ARRAYS = ("mean", "spread", "support", "weights")
_TRAIN = "train one with `linesvc train --good-frames DIR --out MODEL`"


class Kind(StrEnum):
    """Which features a model was trained on."""

    PAPER = "paper"
    CLOSE_UP = "close-up"
    WHOLE_TIRE = "whole-tire"


class Thresholds(Section):
    """A score above `fused` is a defect. The others say how each SVM would do by itself."""

    fused: float = 0.5
    hog: float = 0.5
    lbp: float = 0.5


class Origin(Section):
    """What a model was trained on. Close-ups have no scale."""

    good: NonNegativeInt
    defective: NonNegativeInt
    source: str = ""
    simulated: bool = False
    mm_per_px: PositiveFloat | None = None
    software: str = __version__


@dataclass(frozen=True, eq=False)
class SurfaceModel:
    """`screen` weighs a tile's histograms to pick the candidates, and is empty for close-ups."""

    kind: Kind
    hog: Svm
    lbp: Svm
    hog_weight: float
    thresholds: Thresholds
    origin: Origin
    screen: Floats

    @cached_property
    def id(self) -> str:
        """A name that changes whenever anything in the model does."""
        digest = hashlib.sha256()
        for array in to_arrays(self).values():
            digest.update(array.tobytes())
        return digest.hexdigest()[:12]

    def misfit(self, mm_per_px: float, camera_simulated: bool) -> str | None:
        """Why the model cannot judge whole tires from this camera, or None if it can."""
        trained_at = self.origin.mm_per_px
        if self.kind is not Kind.WHOLE_TIRE or trained_at is None:
            return f"it was trained on close-ups and cannot judge whole tires; {_TRAIN}"
        if not abs(mm_per_px / trained_at - 1) <= SCALE_TOLERANCE:
            return (
                f"it was trained at another scale, {trained_at:g} mm per pixel, and these "
                f"pictures have {mm_per_px:g}; {_TRAIN}"
            )
        if self.origin.simulated and not camera_simulated:
            return f"it was trained on simulated frames and the camera is real; {_TRAIN}"
        return None


class _SvmHeader(Section):
    kernel: Kernel
    gamma: PositiveFloat
    bias: float


class Header(Section):
    format_version: int
    kind: Kind
    hog: _SvmHeader
    lbp: _SvmHeader
    hog_weight: Annotated[float, Field(ge=0, le=1)]
    thresholds: Thresholds
    origin: Origin


def to_arrays(model: SurfaceModel) -> dict[str, NDArray[Any]]:
    svms = {"hog": model.hog, "lbp": model.lbp}
    header = Header(
        format_version=FORMAT_VERSION,
        kind=model.kind,
        hog_weight=model.hog_weight,
        thresholds=model.thresholds,
        origin=model.origin,
        **{
            name: _SvmHeader(kernel=s.kernel, gamma=s.gamma, bias=s.bias)
            for name, s in svms.items()
        },
    )
    return {
        "header": np.frombuffer(header.model_dump_json().encode(), np.uint8),
        "screen": model.screen,
        **{f"{name}_{part}": getattr(svms[name], part) for name in svms for part in _SVM_ARRAYS},
    }


def from_arrays(header: Header, arrays: dict[str, NDArray[Any]]) -> SurfaceModel:
    def floats(name: str) -> Floats:
        if arrays[name].dtype != np.float32 or not np.isfinite(arrays[name]).all():
            raise ValueError(name)
        return arrays[name]

    def svm(name: str, numbers: _SvmHeader) -> Svm:
        mean, spread, support, weights = (floats(f"{name}_{part}") for part in _SVM_ARRAYS)
        fits = support.shape == (*weights.shape, *mean.shape) and mean.shape == spread.shape
        if not (fits and support.size and (spread > 0).all()):
            raise ValueError(name)
        return Svm(numbers.kernel, numbers.gamma, numbers.bias, mean, spread, support, weights)

    hog, lbp = svm("hog", header.hog), svm("lbp", header.lbp)
    return SurfaceModel(
        header.kind, hog, lbp, header.hog_weight, header.thresholds, header.origin, floats("screen")
    )

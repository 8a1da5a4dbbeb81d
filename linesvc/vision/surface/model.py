"""A trained surface model, and its file: a NumPy archive of plain arrays and a JSON header."""

import hashlib
import io
import json
import os
import zipfile
import zlib
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt, PositiveFloat

from linesvc import __version__
from linesvc.errors import InputError
from linesvc.section import Section
from linesvc.vision.surface.svm import Floats, Kernel, Svm

# Features are part of the format: a release that computes them otherwise needs a new `Kind`.
FORMAT_VERSION = 1
MAX_MEGABYTES = 500
SCALE_TOLERANCE = 0.05

_TRAIN = "train one with `linesvc train --good-frames DIR --out MODEL`"
_SVM_ARRAYS = ("mean", "spread", "support", "weights")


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
    """`screen` weighs a tile's histograms to pick the suspects, and is empty for close-ups."""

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
        for array in _to_arrays(self).values():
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


class _Header(Section):
    format_version: int
    kind: Kind
    hog: _SvmHeader
    lbp: _SvmHeader
    hog_weight: Annotated[float, Field(ge=0, le=1)]
    thresholds: Thresholds
    origin: Origin


def save_model(model: SurfaceModel, path: Path) -> None:
    """Replace the file in one step, so that a power cut leaves the old model or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            np.savez(file, allow_pickle=False, **_to_arrays(model))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def load_model(path: Path) -> SurfaceModel:
    """Read a model, or raise an `InputError` that says why the file is not one."""
    try:
        arrays = _read_arrays(path)
        fields = json.loads(arrays["header"].tobytes())
        if fields["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{path}: a model in format {fields['format_version']}, from a newer release; "
                f"this one reads up to {FORMAT_VERSION}. Update linesvc or train again"
            )
        return _from_arrays(_Header.model_validate(fields), arrays)
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, MemoryError,
            KeyError, TypeError, ValueError):  # fmt: skip
        raise InputError(
            f"{path}: not a surface model, or a damaged one; copy it again or train a new one"
        ) from None


def _read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_MEGABYTES * 10**6:
            raise InputError(f"{path}: larger than the limit of {MAX_MEGABYTES} MB for a model")
        # Reading an entry whole has its checksum tested before anything in it is believed.
        entries = {name: io.BytesIO(archive.read(name)) for name in archive.namelist()}
    return {
        name.removesuffix(".npy"): np.lib.format.read_array(entry, allow_pickle=False)
        for name, entry in entries.items()
    }


def _to_arrays(model: SurfaceModel) -> dict[str, NDArray[Any]]:
    svms = {"hog": model.hog, "lbp": model.lbp}
    header = _Header(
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


def _from_arrays(header: _Header, arrays: dict[str, NDArray[Any]]) -> SurfaceModel:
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

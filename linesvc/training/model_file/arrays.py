"""Formats 1 and 2: NumPy archives of plain arrays with a JSON header, and no pickle.

Close-up models are still written in format 1. Of a line's model in either format only the origin
is read: it holds no good tires, and was fitted to features that saw less than today's.
"""

import hashlib
import io
import json
import zipfile
from typing import Annotated, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat

from linesvc.domain.section import Section
from linesvc.training.closeups.model import CloseUpModel, Kind
from linesvc.vision.arrays import Floats
from linesvc.vision.surface.model import Origin, SurfaceModel
from linesvc.vision.surface.svm import Kernel, Svm, SvmPair, Thresholds

Arrays = dict[str, NDArray[Any]]

HEADER = "header.npy"

_PARTS = ("mean", "spread", "support", "weights")


class _SvmHeader(Section):
    kernel: Kernel
    gamma: PositiveFloat
    bias: float


class _CloseUpHeader(Section):
    hog: _SvmHeader
    lbp: _SvmHeader
    hog_weight: Annotated[float, Field(ge=0, le=1)]
    thresholds: Thresholds
    format_version: int = 1
    kind: Kind
    origin: Origin


def write(model: CloseUpModel, file: BinaryIO) -> str:
    """Returns the model's ID."""
    pair = model.svms
    svms = {"hog": pair.hog, "lbp": pair.lbp}
    hog, lbp = (_SvmHeader(kernel=s.kernel, gamma=s.gamma, bias=s.bias) for s in svms.values())
    header = _CloseUpHeader(
        hog=hog,
        lbp=lbp,
        hog_weight=pair.hog_weight,
        thresholds=pair.thresholds,
        kind=model.kind,
        origin=model.origin,
    )
    arrays: Arrays = {"header": np.frombuffer(header.model_dump_json().encode(), np.uint8)}
    arrays |= {f"{name}_{part}": getattr(svms[name], part) for name in svms for part in _PARTS}
    np.savez(file, allow_pickle=False, **arrays)
    return _id_of(arrays)


def read(archive: zipfile.ZipFile) -> SurfaceModel | CloseUpModel:
    # Reading an entry whole has its checksum tested before anything in it is believed.
    arrays = {
        name.removesuffix(".npy"): np.lib.format.read_array(
            io.BytesIO(archive.read(name)), allow_pickle=False
        )
        for name in archive.namelist()
    }
    fields = json.loads(arrays["header"].tobytes())
    if fields["kind"] == Kind.WHOLE_TIRE:
        origin = Origin.model_validate(fields["origin"])
        if origin.mm_per_px is None:
            raise ValueError("no scale")
        return SurfaceModel(origin, outdated=True, id=_id_of(arrays))
    header = _CloseUpHeader.model_validate(fields)
    hog, lbp = _svm(header.hog, arrays, "hog"), _svm(header.lbp, arrays, "lbp")
    pair = SvmPair(hog, lbp, header.hog_weight, header.thresholds)
    return CloseUpModel(header.origin, header.kind, pair, _id_of(arrays))


def _svm(header: _SvmHeader, arrays: Arrays, name: str) -> Svm:
    mean, spread, support, weights = (_floats(arrays, f"{name}_{part}") for part in _PARTS)
    fits = support.shape == (*weights.shape, *mean.shape) and mean.shape == spread.shape
    if not (fits and support.size and weights.any() and (spread > 0).all()):
        raise ValueError(name)
    return Svm(header.kernel, header.gamma, header.bias, mean, spread, support, weights)


def _floats(arrays: Arrays, name: str) -> Floats:
    if arrays[name].dtype != np.float32 or not np.isfinite(arrays[name]).all():
        raise ValueError(name)
    return arrays[name]


def _id_of(arrays: Arrays) -> str:
    digest = hashlib.sha256()
    for array in arrays.values():
        digest.update(array.tobytes())
    return digest.hexdigest()[:12]

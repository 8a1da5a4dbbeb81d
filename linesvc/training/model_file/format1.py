"""Format 1: one pair of SVMs, for close-ups or, from release 0.1.0, for cracks in whole tires."""

from typing import Any

import numpy as np

from linesvc.training.closeups.model import CloseUpModel, Kind
from linesvc.training.model_file.svms import (
    Arrays,
    PairHeader,
    floats,
    header_array,
    header_fields,
    svm_arrays,
)
from linesvc.vision.surface.format1.judge import CrackJudge
from linesvc.vision.surface.model import Origin, SurfaceModel


class _Header(PairHeader):
    format_version: int = 1
    kind: Kind
    origin: Origin


def encode(model: CloseUpModel) -> Arrays:
    header = _Header(kind=model.kind, origin=model.origin, **header_fields(model.svms))
    return header_array(header) | {"screen": np.empty(0, np.float32)} | svm_arrays(model.svms)


def decode(fields: dict[str, Any], arrays: Arrays) -> SurfaceModel | CloseUpModel:
    header = _Header.model_validate(fields)
    if header.kind is not Kind.WHOLE_TIRE:
        return CloseUpModel(header.origin, header.kind, header.svms(arrays))
    if header.origin.mm_per_px is None:
        raise ValueError("no scale")
    return SurfaceModel(header.origin, CrackJudge(header.svms(arrays), floats(arrays, "screen")))

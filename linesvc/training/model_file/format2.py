"""Format 2: the judges and the molds of a line."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from linesvc.domain.expectation import TireSize
from linesvc.domain.section import Section
from linesvc.training.model_file.svms import (
    Arrays,
    PairHeader,
    floats,
    header_array,
    header_fields,
    svm_arrays,
)
from linesvc.vision.surface.candidates import Cue
from linesvc.vision.surface.judge import KINDS, CueJudge, Judge
from linesvc.vision.surface.model import Origin, SurfaceModel
from linesvc.vision.surface.mold import LEAST_TRUST, Mold, unpacked
from linesvc.vision.surface.mold_library import MoldLibrary
from linesvc.vision.surface.unwrap import CELL_PX, SEGMENT_PX

_JudgeHeader = dict[str, PairHeader]
"""By cue."""


class _MoldHeader(Section):
    name: str
    tires: PositiveInt
    size_mm: tuple[PositiveFloat, PositiveFloat]
    likeness: Annotated[float, Field(ge=0.2, le=1)]
    planes: PositiveInt
    stated_size: TireSize | None = None


class _Header(Section):
    format_version: int = 2
    kind: Literal["whole-tire"] = "whole-tire"
    origin: Origin
    general: _JudgeHeader
    known: _JudgeHeader | None
    molds: tuple[_MoldHeader, ...]


def encode(model: SurfaceModel) -> Arrays:
    arrays: Arrays = {}
    judges: dict[str, _JudgeHeader] = {}
    for name, judge in (("general", model.general), ("known", model.known)):
        if isinstance(judge, Judge):
            judges[name] = {}
            for cue, each in judge.by_cue.items():
                judges[name][cue.name.lower()] = PairHeader(**header_fields(each.svms))
                prefix = f"{name}_{cue.name.lower()}_"
                arrays |= svm_arrays(each.svms, prefix) | {f"{prefix}namer": each.namer}
    molds = []
    for place, mold in enumerate(model.library.molds):
        molds.append(
            _MoldHeader(
                name=mold.name,
                tires=mold.tires,
                size_mm=mold.size_mm,
                likeness=mold.likeness,
                planes=len(mold.planes),
                stated_size=mold.stated_size,
            )
        )
        pictures = (mold.energy, mold.edges, mold.trust, *mold.planes)
        arrays |= {f"mold_{place}_{index}": picture for index, picture in enumerate(pictures)}
    header = _Header(
        origin=model.origin,
        general=judges["general"],
        known=judges.get("known"),
        molds=tuple(molds),
    )
    return header_array(header) | arrays


def decode(fields: dict[str, Any], arrays: Arrays) -> SurfaceModel:
    header = _Header.model_validate(fields)
    if header.origin.mm_per_px is None or bool(header.molds) != bool(header.known):
        raise ValueError("incomplete")
    known = _judge(header.known, arrays, "known_") if header.known else None
    library = MoldLibrary(
        tuple(_mold(each, arrays, place) for place, each in enumerate(header.molds))
    )
    return SurfaceModel(header.origin, _judge(header.general, arrays, "general_"), known, library)


def _judge(header: _JudgeHeader, arrays: Arrays, prefix: str) -> Judge:
    names = {cue: cue.name.lower() for cue in Cue}
    return Judge({cue: _cue_judge(header[n], arrays, f"{prefix}{n}_") for cue, n in names.items()})


def _cue_judge(header: PairHeader, arrays: Arrays, prefix: str) -> CueJudge:
    svms, namer = header.svms(arrays, prefix), floats(arrays, f"{prefix}namer")
    if namer.shape != (len(svms.hog.mean) + len(svms.lbp.mean) + 1, len(KINDS)):
        raise ValueError(prefix)
    return CueJudge(svms, namer)


def _mold(header: _MoldHeader, arrays: Arrays, place: int) -> Mold:
    """The kernels check no bounds, so every picture's size is checked here."""
    energy, edges, trust, *planes = (
        arrays[f"mold_{place}_{index}"] for index in range(3 + header.planes)
    )
    rows, columns = np.multiply(unpacked(energy).shape, 4)
    trusted = unpacked(trust)
    if (
        rows % CELL_PX
        or columns % SEGMENT_PX
        or not trusted.shape == unpacked(edges).shape == (rows // 2, columns // 2)
        or trusted.mean() < 2 * LEAST_TRUST
        or any(unpacked(plane).shape != (rows, columns) for plane in planes)
    ):
        raise ValueError(header.name)
    about = header.name, header.tires, header.size_mm, header.likeness
    return Mold(*about, energy, edges, trust, (*planes,), header.stated_size)

"""Format 3: a line's molds and classifier, and the good tires from which they can be made again.

The header lists every other entry with its SHA-256, and the archive's comment is the header's.
"""

import hashlib
import io
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from typing import BinaryIO, Literal

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from linesvc.domain.expectation import TireSize
from linesvc.domain.place import Place
from linesvc.domain.section import Section
from linesvc.training.good_tires import KeptTire, TireFacts
from linesvc.training.model_file.spill import Spill
from linesvc.vision.surface.classifier import Classifier
from linesvc.vision.surface.model import InkKind, Origin, SurfaceModel
from linesvc.vision.surface.mold import Look, Mold
from linesvc.vision.surface.recognition import MoldLibrary
from linesvc.vision.surface.residual import BANDS, Appearance, Modes
from linesvc.vision.surface.spread import Spread

HEADER = "header.json"

_CLASSIFIER = "classifier.npz"
_MOLD_ARRAYS = ("relief", "signature", "ink", "least_power", "cut_steps")
_APPEARANCE_ARRAYS = ("mean", "light", "leeway")


class _MoldFacts(Section):
    name: str
    tires: PositiveInt
    size_mm: tuple[PositiveFloat, PositiveFloat]
    plain: bool
    distance: NonNegativeFloat
    band_steps: PositiveFloat
    stated_size: TireSize | None
    varying: tuple[Place, ...]


class _MoldHeader(_MoldFacts):
    kept: tuple[TireFacts, ...]


class _Header(Section):
    format_version: Literal[3] = 3
    origin: Origin
    inks: tuple[InkKind, ...]
    search_threshold: float
    molds: tuple[_MoldHeader, ...]
    checksums: dict[str, str]


def write(model: SurfaceModel, kept: Mapping[str, Sequence[KeptTire]], file: BinaryIO) -> str:
    """`kept` has the tires of each mold, by its name. Returns the model's ID."""
    assert model.classifier, "an outdated model is never written"
    checksums = {}
    with zipfile.ZipFile(file, "w") as archive:

        def add(name: str, content: bytes) -> None:
            archive.writestr(zipfile.ZipInfo(name), content)
            checksums[name] = hashlib.sha256(content).hexdigest()

        add(_CLASSIFIER, model.classifier.to_file())
        molds = []
        for mold in model.library.molds:
            add(f"molds/{mold.name}.npz", _arrays_of(mold))
            tires = kept.get(mold.name, ())
            for tire in tires:
                add(_entry_of(mold.name, tire.facts), tire.file.read_bytes())
            about = {name: getattr(mold, name) for name in _MoldFacts.model_fields}
            molds.append(_MoldHeader(**about, kept=tuple(tire.facts for tire in tires)))
        header = _Header(
            origin=model.origin,
            inks=model.inks,
            search_threshold=model.search_threshold,
            molds=tuple(molds),
            checksums=checksums,
        )
        add(HEADER, header.model_dump_json().encode())
        archive.comment = checksums[HEADER].encode()
    return checksums[HEADER][:12]


def read(archive: zipfile.ZipFile) -> SurfaceModel:
    """The kept tires stay on disk."""
    header = _header_of(archive)

    def entry(name: str) -> bytes:
        return _checked(archive.read(name), header.checksums[name])

    spill = Spill()
    molds = (_mold_of(each, entry(f"molds/{each.name}.npz"), spill) for each in header.molds)
    classifier, library = Classifier.from_file(entry(_CLASSIFIER)), MoldLibrary(tuple(molds))
    model_id = archive.comment.decode()[:12]
    return SurfaceModel(
        header.origin, library, classifier, header.inks, header.search_threshold, id=model_id
    )


def kept_tires(archive: zipfile.ZipFile) -> Iterator[tuple[str, TireFacts, bytes]]:
    """Each with the name of its mold, and its JPEG."""
    for mold in _header_of(archive).molds:
        for facts in mold.kept:
            yield (
                mold.name,
                facts,
                _checked(archive.read(_entry_of(mold.name, facts)), facts.checksum),
            )


def _arrays_of(mold: Mold) -> bytes:
    """A NumPy archive without pickles. It is not compressed, so that hundreds load at once."""
    arrays: dict[str, np.ndarray] = {name: getattr(mold, name) for name in _MOLD_ARRAYS}
    for layer, look in enumerate(mold.looks):
        assert look.appearance.modes, "only the stand-in for an unknown mold has none"
        own = {name: getattr(look.appearance, name) for name in _APPEARANCE_ARRAYS}
        own |= vars(look.appearance.modes)
        for band, spread in enumerate(look.spreads):
            own |= {f"{part}_{band}": array for part, array in vars(spread).items()}
        arrays |= {f"{layer}_{name}": array for name, array in own.items()}
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    return file.getvalue()


def _mold_of(facts: _MoldFacts, file: bytes, spill: Spill) -> Mold:
    arrays = np.load(io.BytesIO(file), allow_pickle=False)

    def look(layer: int) -> Look:
        modes = Modes(*(arrays[f"{layer}_{part.name}"] for part in fields(Modes)))
        mean, light, leeway = (arrays[f"{layer}_{name}"] for name in _APPEARANCE_ARRAYS)
        spreads = (
            Spread(*(arrays[f"{layer}_{part.name}_{band}"] for part in fields(Spread)))
            for band in range(BANDS)
        )
        return Look(Appearance(mean, light, leeway, modes), tuple(spreads))

    return Mold(
        **{name: getattr(facts, name) for name in _MoldFacts.model_fields},
        **{name: arrays[name] for name in _MOLD_ARRAYS},
        looks=spill.keep((look(0), look(1)) if "1_mean" in arrays else (look(0),)),
    )


def _header_of(archive: zipfile.ZipFile) -> _Header:
    return _Header.model_validate_json(_checked(archive.read(HEADER), archive.comment.decode()))


def _entry_of(mold: str, tire: TireFacts) -> str:
    return f"tires/{mold}/{tire.checksum[:16]}.jpg"


def _checked(content: bytes, checksum: str) -> bytes:
    if hashlib.sha256(content).hexdigest() != checksum:
        raise ValueError("altered")
    return content

"""Format 3: a line's molds and classifier, and the good tires from which they can be made again.

The header lists every other entry with its SHA-256, and the archive's comment is the header's.
"""

import hashlib
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from typing import BinaryIO, Literal

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from linesvc.domain.expectation import TireSize
from linesvc.domain.section import Section
from linesvc.training.good_tires import KeptTire, TireFacts
from linesvc.vision.surface.classifier import Classifier
from linesvc.vision.surface.model import InkKind, Origin, SurfaceModel
from linesvc.vision.surface.mold import Mold
from linesvc.vision.surface.recognition import MoldLibrary

HEADER = "header.json"

_CLASSIFIER = "classifier.npz"


class _MoldHeader(Section):
    name: str
    tires: PositiveInt
    size_mm: tuple[PositiveFloat, PositiveFloat]
    plain: bool
    distance: NonNegativeFloat
    light_limits: tuple[float, ...]
    stated_size: TireSize | None
    files: tuple[str, ...]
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
            for name, content in mold.files.items():
                add(f"molds/{mold.name}/{name}", content)
            tires = kept.get(mold.name, ())
            for tire in tires:
                add(_entry_of(mold.name, tire.facts), tire.file.read_bytes())
            fields = vars(mold) | {"files": [*mold.files], "kept": [tire.facts for tire in tires]}
            molds.append(_MoldHeader.model_validate(fields))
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

    molds = []
    for each in header.molds:
        files = {name: entry(f"molds/{each.name}/{name}") for name in each.files}
        about = each.name, each.tires, each.size_mm, each.plain, each.distance, each.light_limits
        molds.append(Mold(*about, files, each.stated_size))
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


def _header_of(archive: zipfile.ZipFile) -> _Header:
    return _Header.model_validate_json(_checked(archive.read(HEADER), archive.comment.decode()))


def _entry_of(mold: str, tire: TireFacts) -> str:
    return f"tires/{mold}/{tire.checksum[:16]}.jpg"


def _checked(content: bytes, checksum: str) -> bytes:
    if hashlib.sha256(content).hexdigest() != checksum:
        raise ValueError("altered")
    return content

"""A model's file: a ZIP archive, in one of three formats."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from linesvc.domain.errors import ConfigError, InputError
from linesvc.files.atomic import replacing
from linesvc.training.closeups.model import CloseUpModel
from linesvc.training.good_tires import KeptTire
from linesvc.training.model_file import arrays, format3
from linesvc.vision.surface.model import HOW_TO_TRAIN, SurfaceModel

MAX_MEGABYTES = 4000

_NEWEST_FORMAT = 3


def save_model(
    model: SurfaceModel | CloseUpModel,
    path: Path,
    kept: Mapping[str, Sequence[KeptTire]] | None = None,
) -> str:
    """`kept` has the good tires of each mold, by its name. Returns the model's ID."""
    with replacing(path) as draft, draft.open("wb") as file:
        if isinstance(model, CloseUpModel):
            return arrays.write(model, file)
        model_id = format3.write(model, kept or {}, file)
        if file.tell() > MAX_MEGABYTES * 10**6:
            raise InputError(f"{path}: the model would pass the limit of {MAX_MEGABYTES} MB")
        return model_id


def load_model(path: Path) -> SurfaceModel:
    """A model for whole tires."""
    model = load_any_model(path)
    if isinstance(model, CloseUpModel):
        raise ConfigError(
            f"{path}: it was trained on close-ups and cannot judge whole tires; {HOW_TO_TRAIN}"
        )
    return model


def load_any_model(path: Path) -> SurfaceModel | CloseUpModel:
    """Raises an `InputError` that says why the file is not a sound model."""
    with _opened(path) as archive:
        if arrays.HEADER in archive.namelist():
            return arrays.read(archive)
        if (version := json.loads(archive.read(format3.HEADER))["format_version"]) > _NEWEST_FORMAT:
            raise InputError(
                f"{path}: a model in format {version}, from a newer release; "
                f"this one reads up to {_NEWEST_FORMAT}. Update linesvc or train again"
            )
        return format3.read(archive)


def unpack_tires(path: Path, folder: Path) -> dict[str, list[KeptTire]]:
    """Copy the good tires that a model keeps into a folder. They come by the name of their mold."""
    unpacked: dict[str, list[KeptTire]] = {}
    with _opened(path) as archive:
        for mold, facts, jpeg in format3.kept_tires(archive):
            unpacked.setdefault(mold, []).append(KeptTire.stored(facts, jpeg, folder))
    return unpacked


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_MEGABYTES * 10**6:
                raise InputError(f"{path}: larger than the limit of {MAX_MEGABYTES} MB for a model")
            yield archive
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, MemoryError,
            ArithmeticError, KeyError, TypeError, ValueError):  # fmt: skip
        raise InputError(
            f"{path}: not a surface model, or a damaged or altered one; "
            "copy it again or train a new one"
        ) from None

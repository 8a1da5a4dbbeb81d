"""A model's file: a NumPy archive of plain arrays with a JSON header, and no pickle.

Features are part of a format: a release that computes them otherwise needs a new one.
"""

import hashlib
import io
import json
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from linesvc.domain.errors import ConfigError, InputError
from linesvc.files.atomic import replacing
from linesvc.training.closeups.model import CloseUpModel
from linesvc.training.model_file import format1, format2
from linesvc.training.model_file.self_test import blindness
from linesvc.training.model_file.svms import Arrays
from linesvc.vision.surface.model import HOW_TO_TRAIN, SurfaceModel

MAX_MEGABYTES = 500

_FORMATS = {1: format1, 2: format2}


def save_model(model: SurfaceModel | CloseUpModel, path: Path) -> str:
    """Returns the model's ID."""
    arrays = format1.encode(model) if isinstance(model, CloseUpModel) else format2.encode(model)
    if sum(array.nbytes for array in arrays.values()) > 0.99 * MAX_MEGABYTES * 10**6:
        raise InputError(f"{path}: the model would pass the limit of {MAX_MEGABYTES} MB")
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
    return _id_of(arrays)


def load_model(path: Path) -> SurfaceModel:
    """A model that can judge whole tires, and has just shown that it finds a defect."""
    model = load_any_model(path)
    if isinstance(model, CloseUpModel):
        raise ConfigError(
            f"{path}: it was trained on close-ups and cannot judge whole tires; {HOW_TO_TRAIN}"
        )
    return model


def load_any_model(path: Path) -> SurfaceModel | CloseUpModel:
    """Raises an `InputError` that says why the file is not a sound model."""
    try:
        arrays = _read_arrays(path)
        fields = json.loads(arrays["header"].tobytes())
        if (version := fields["format_version"]) > max(_FORMATS):
            raise InputError(
                f"{path}: a model in format {version}, from a newer release; "
                f"this one reads up to {max(_FORMATS)}. Update linesvc or train again"
            )
        model: SurfaceModel | CloseUpModel = _FORMATS[version].decode(fields, arrays)
        # This also proves that every array has the shape which the features need.
        if isinstance(model, SurfaceModel) and (missed := blindness(model)):
            raise InputError(
                f"{path}: {missed}, so it was altered; copy it again or train a new one"
            )
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, MemoryError,
            ArithmeticError, KeyError, TypeError, ValueError):  # fmt: skip
        raise InputError(
            f"{path}: not a surface model, or a damaged one; copy it again or train a new one"
        ) from None
    return replace(model, id=_id_of(arrays))


def _id_of(arrays: Arrays) -> str:
    digest = hashlib.sha256()
    for array in arrays.values():
        digest.update(array.tobytes())
    return digest.hexdigest()[:12]


def _read_arrays(path: Path) -> Arrays:
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_MEGABYTES * 10**6:
            raise InputError(f"{path}: larger than the limit of {MAX_MEGABYTES} MB for a model")
        # Reading an entry whole has its checksum tested before anything in it is believed.
        entries = {name: io.BytesIO(archive.read(name)) for name in archive.namelist()}
    return {
        name.removesuffix(".npy"): np.lib.format.read_array(entry, allow_pickle=False)
        for name, entry in entries.items()
    }

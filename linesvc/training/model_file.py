"""A surface model's file: a NumPy archive of its arrays."""

import io
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linesvc.domain.errors import InputError
from linesvc.files.atomic import replacing
from linesvc.vision.surface.model import (
    FORMAT_VERSION,
    Header,
    SurfaceModel,
    from_arrays,
    to_arrays,
)

MAX_MEGABYTES = 500


def save_model(model: SurfaceModel, path: Path) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, allow_pickle=False, **to_arrays(model))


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
        return from_arrays(Header.model_validate(fields), arrays)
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

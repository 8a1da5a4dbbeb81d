"""Kinds of value that several tables share."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, ValidationInfo

from linesvc.domain.errors import ConfigError


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = info.context["folder"] if info.context else Path()
    return folder / path


ConfigPath = Annotated[Path, AfterValidator(_beside_config)]
Host = Annotated[str, Field(min_length=1)]
Port = Annotated[int, Field(ge=1, le=65535)]


def read_secret(key: str, file: Path | None, variable: str | None) -> str | None:
    """The secret that `<key>_file` or `<key>_env` points at, or None if neither is set.

    No message repeats the key's value, in case someone has pasted the secret itself there.
    """
    if file is not None:
        try:
            secret = file.read_text(encoding="utf-8-sig").strip()
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or "not UTF-8 text"
            raise ConfigError(f"{key}_file: {cause} (looked in {file.parent})") from None
        source = f"The file that {key}_file names"
    elif variable is not None:
        secret = os.environ.get(variable, "").strip()
        source = f"The environment variable that {key}_env names"
    else:
        return None
    if not secret or not secret.isprintable():
        raise ConfigError(f"{source} must hold the secret alone, on one line")
    return secret

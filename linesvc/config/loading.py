"""Reads a config file, and says what is wrong with it."""

import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from linesvc.config.tables import Settings, StationConfig
from linesvc.errors import ConfigError

_S = TypeVar("_S", bound=Settings)


def load_settings(path: Path | None) -> Settings:
    """Read a config that may lack devices. Without a file, every default applies."""
    return Settings() if path is None else _load(path, Settings)


def load_station_config(path: Path) -> StationConfig:
    return _load(path, StationConfig)


def _load(path: Path, kind: type[_S]) -> _S:
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        settings = kind.model_validate(tables, context={"folder": path.absolute().parent})
    except (OSError, UnicodeError, tomllib.TOMLDecodeError, ValidationError) as error:
        raise ConfigError(f"{path}: {error}") from None
    if settings.station.recipe_file:
        recipe = _load(settings.station.recipe_file, Settings).recipe
        return settings.model_copy(update={"recipe": recipe})
    return settings

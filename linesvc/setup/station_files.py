"""The station's config, recipe and model. Each change to them is an `apply` of its own."""

import functools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Array

from linesvc.app.apply import checked, hand_over
from linesvc.app.rewriting import SIGNED, as_bak, only_change, rewritten
from linesvc.app.signature import Signature
from linesvc.config import Settings, StationConfig, load_settings, load_station_config
from linesvc.domain.criteria import KeyChange
from linesvc.domain.errors import ConfigError, InputError
from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import SurfaceMode
from linesvc.files.atomic import replacing
from linesvc.records.versions import VersionStore
from linesvc.training.model_file import load_model
from linesvc.vision.surface.model import SurfaceModel

Tables = Mapping[str, Any]
"""Keys of the config, in nested tables. None removes a key."""

_NEW_CONFIG = """\
# A linesvc station. 'linesvc setup' wrote this file, and keeps what you add to it by hand.
# docs/config.md has each key's meaning.

[surface]
mode = "shadow"  # In shadow, a defect is recorded and diverts nothing.
"""
_RECIPE_NAME, _MODEL_NAME = "recipe.toml", "surface.model"


class StationFiles:
    """Reads a file anew when it has changed, since people may edit it. The config may be absent."""

    def __init__(self, config_path: Path) -> None:
        self.path = config_path
        self._load_model = functools.lru_cache(1)(lambda path, _as_of: load_model(path))
        self._load_settings = functools.lru_cache(1)(lambda _as_of: load_settings(config_path))
        self._recipe_file: Path | None = None

    def settings(self) -> Settings:
        if self.path.exists():
            settings = self._load_settings((_as_of(self.path), _as_of(self._recipe_file)))
            self._recipe_file = settings.station.recipe_file
            return settings
        tables = {"station": {}, "surface": {"mode": SurfaceMode.SHADOW}}
        return Settings.model_validate(tables, context={"folder": self.path.absolute().parent})

    def config(self) -> StationConfig:
        """Raises `ConfigError` until every device has its address."""
        if not self.path.exists():
            raise ConfigError("There is no config yet. Fill in the page Links first.")
        return load_station_config(self.path)

    def tables(self) -> dict[str, Any]:
        """The config as it is written, with no defaults."""
        return _document(self.path, _NEW_CONFIG).unwrap()

    def model(self) -> SurfaceModel | None:
        path = self.settings().surface.model
        return self._load_model(path, _as_of(path)) if path else None

    def unapplied(self) -> tuple[KeyChange, ...]:
        """What somebody has edited in the recipe, the model or their policy, and not applied."""
        settings = self.settings()
        latest = VersionStore(settings.station.data_dir).latest()
        model = None if settings.surface.mode is SurfaceMode.OFF else self.model()
        return latest.keys_toward(settings.criteria(model.id if model else None)) if latest else ()

    def change(
        self,
        signature: Signature,
        tables: Tables,
        recipe: Recipe | None = None,
        model: Path | None = None,
    ) -> str:
        """Write and apply it, or raise and leave the files as they were. Says what came of it."""
        with only_change(self.path, self.settings().station.data_dir, lambda _: None):
            if self.unapplied():
                raise InputError("Nothing changed: first apply or undo the edits in the files.")
            return self._apply(self._contents(tables, recipe, model), signature)

    def apply_edits(self, signature: Signature) -> str:
        with only_change(self.path, self.settings().station.data_dir, lambda _: None):
            return self._apply({}, signature)

    def write_secret(self, name: str, secret: str) -> None:
        """With no copy of the old one. A new file is for this account alone."""
        path = self.path.parent / name
        with replacing(path) as draft:
            mode = path.stat().st_mode if path.exists() else 0o600
            with open(
                draft, "w", encoding="utf-8", opener=lambda p, f: os.open(p, f, mode)
            ) as file:
                file.write(secret)

    def _contents(
        self, tables: Tables, recipe: Recipe | None, model: Path | None
    ) -> dict[Path, bytes]:
        folder, config, contents = self.path.parent, _document(self.path, _NEW_CONFIG), {}
        _merge(config, tables)
        if recipe:
            keys = {"recipe": recipe.model_dump(mode="json", exclude={"products"})}
            if "recipe" in config:
                _merge(config, keys)
            else:
                path = folder / _named(config, "station", "recipe_file", _RECIPE_NAME)
                _merge(recipe_file := _document(path, ""), keys)
                contents[path] = tomlkit.dumps(recipe_file).encode()
        if model:
            contents[folder / _named(config, "surface", "model", _MODEL_NAME)] = model.read_bytes()
        return contents | {self.path: tomlkit.dumps(config).encode()}

    def _apply(self, contents: Mapping[Path, bytes], signature: Signature) -> str:
        data_dir = self.settings().station.data_dir
        with rewritten(self.path, data_dir, contents, as_bak, SIGNED):
            config = self.config()
            try:
                criteria, _, others = checked(config)
            except ConfigError:
                if VersionStore(data_dir).numbers():
                    raise
                return "Saved."  # A station that is not taught yet has no version to change.
            reply = hand_over(config, criteria, others, signature)
        if reply.waiting:
            return f"Saved. Restart the station, for [{'] and ['.join(reply.waiting)}]."
        when = "judges from the next tire on" if reply.running else "is on record"
        return f"Saved. Version {reply.version} {when}."


def _as_of(path: Path | None) -> tuple[int, int, int] | None:
    found = path.stat() if path and path.exists() else None
    return found and (found.st_ino, found.st_mtime_ns, found.st_size)


def _document(path: Path, otherwise: str) -> tomlkit.TOMLDocument:
    return tomlkit.parse(path.read_bytes().decode("utf-8-sig") if path.exists() else otherwise)


def _named(config: tomlkit.TOMLDocument, table: str, key: str, otherwise: str) -> str:
    """The file that a key names. It gets one if it has none."""
    name = str(config.get(table, {}).get(key, otherwise))
    _merge(config, {table: {key: name}})
    return name


def _merge(document: tomlkit.TOMLDocument, changes: Tables, *path: str) -> None:
    """Only what differs is touched, so that comments stay. A table that loses its last key goes."""
    for key, value in changes.items():
        if isinstance(value, Mapping):
            _merge(document, value, *path, key)
        elif value is None:
            _remove(document, (*path, key))
        elif (table := _table_at(document, path)).get(key) != value:
            table[key] = _on_one_line(value) if isinstance(value, list) else value


def _table_at(document: tomlkit.TOMLDocument, path: Sequence[str]) -> Any:
    """Looked up for each edit, since tomlkit's view of a table of dotted keys outlasts none."""
    table: Any = document
    for name in path:
        table = table.setdefault(name, {})
    return table


def _remove(document: tomlkit.TOMLDocument, path: Sequence[str]) -> None:
    *tables, key = path
    found: Any = document
    for name in tables:
        found = found.get(name, {})
    if key in found:
        if tables and len(found) == 1:
            _remove(document, tables)
        else:
            del found[key]


def _on_one_line(values: list[Any]) -> Array:
    """As the manual writes a list of tables."""
    array = tomlkit.array()
    array.extend(values)
    return array

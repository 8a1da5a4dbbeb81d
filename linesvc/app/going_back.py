"""Puts a kept version back into the config's files, so that it outlasts a restart."""

import itertools
from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from linesvc.app.rewriting import as_bak, goal_of, rewritten
from linesvc.config import load_settings
from linesvc.domain.criteria import Criteria
from linesvc.domain.errors import ConfigError, InputError
from linesvc.domain.surface import SurfaceMode
from linesvc.records.versions import VersionStore


def data_dir_of(config_path: Path) -> Path:
    """Read without checking the rest, which may be what is broken."""
    station = _document(config_path).get("station", {})
    station = station if isinstance(station, Mapping) else {}
    return config_path.parent / str(station.get("data_dir", "data"))


@contextmanager
def files_as_of(
    config_path: Path, number: int | None
) -> Iterator[tuple[Criteria, dict[Path, Path | None]]]:
    """Yields that version, and the files rewritten with their copies. The block must record it."""
    store = VersionStore(data_dir := data_dir_of(config_path))
    criteria = _criteria_of(store, number)
    files = _files_of(config_path, store, criteria)
    with rewritten(config_path, data_dir, files, as_bak, goal_of(criteria)) as changed:
        yield criteria, changed


def _criteria_of(store: VersionStore, number: int | None) -> Criteria:
    """Those of a version that the line has had; with no number, of the one before the latest."""
    if number is None:
        made = (change for change in store.of_the_line() if not change.ends_trial)
        latest, before, *_ = *itertools.islice(made, 2), None, None
        if not (latest and before):
            raise InputError("there is no earlier version to go back to")
        if before.criteria == latest.criteria:
            raise InputError(
                f"version {latest.version} changed nothing that --back puts back; undo its keys "
                "by hand, or name a version that 'linesvc changes' lists"
            )
        number = before.version
    if store.change(number).is_trial:
        raise InputError(f"version {number} was only for a run with a simulated camera")
    return store.criteria(number)


def _files_of(config_path: Path, store: VersionStore, criteria: Criteria) -> dict[Path, bytes]:
    """What each file must hold. Comments and all other tables stay.

    So does the list of challenge tires: one that fell off it would be released.
    """
    folder, config, files = config_path.parent, _document(config_path), {}
    wanted = criteria.model_dump(mode="json", exclude_none=True)
    # So that a key at its default is not written where the user had left it out.
    given = criteria.model_dump(mode="json", exclude_none=True, exclude_defaults=True)
    if not wanted["recipe"]["products"]:
        del wanted["recipe"]["products"]
    if name := config.get("station", {}).get("recipe_file"):
        try:
            recipe = _document(folder / name)
        except ConfigError:  # Such as the one that the user is going back from.
            recipe = tomlkit.document()
        _set(recipe, {"recipe": wanted["recipe"]}, given)
        files[folder / name] = tomlkit.dumps(recipe).encode()
    tables = ["surface", *["recipe"] * (not name)]
    model_name = config.get("surface", {}).get("model")
    if criteria.model:
        if not (kept := store.model_path(criteria.model)).is_file():
            raise InputError(f"{kept}: that version's model is gone; take it from a backup")
        model_name = model_name or "surface.model"
        files[folder / model_name] = kept.read_bytes()
    if model_name and (criteria.model or criteria.surface.mode is SurfaceMode.OFF):
        wanted["surface"]["model"] = given["surface"]["model"] = model_name
    for table in tables:
        if table in config or given.get(table):
            _set(config.setdefault(table, {}), wanted[table], given.get(table, {}))
    return files | {config_path: tomlkit.dumps(config).encode()}


def _document(path: Path) -> Any:
    try:
        return tomlkit.parse(path.read_bytes().decode("utf-8-sig"))
    except (OSError, ValueError, TOMLKitError) as error:
        load_settings(path)  # It says what is wrong, and where.
        raise ConfigError(f"{path}: {error}") from None


def _set(
    table: MutableMapping[str, Any], wanted: Mapping[str, Any], given: Mapping[str, Any]
) -> None:
    for key in table.keys() - wanted.keys():
        del table[key]
    for key, value in wanted.items():
        if isinstance(value, Mapping) and isinstance(table.get(key), MutableMapping):
            # Inks have no defaults of their own: a table of them replaces all.
            _set(table[key], value, value if key == "inks" else given.get(key, {}))
        elif key in table:
            if table[key] != value:
                table[key] = value
        elif key in given:
            table[key] = given[key]

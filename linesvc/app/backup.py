"""Backs a running station up into one zip file, and restores a stopped one from it."""

import shutil
import sqlite3
import tempfile
import tomllib
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from linesvc.app.lock import only_copy
from linesvc.config import Settings, load_settings
from linesvc.domain.errors import InputError
from linesvc.files.atomic import replacing
from linesvc.records.damage import find_damage
from linesvc.records.database import database_path, open_for_reading
from linesvc.records.live import rebuild
from linesvc.records.reviews import restore_reviews, reviews_path
from linesvc.records.salvage import unused_name
from linesvc.records.versions import VersionStore

_CONFIG, _RECORDS, _REVIEWS = "linesvc.toml", "records.sqlite", "reviews.jsonl"
_VERSIONS = "versions"
# Each file that the config names and that decides verdicts, with its table and key.
_LINKED = {
    "recipe.toml": ("station", "recipe_file"),
    "surface.model": ("surface", "model"),
    "products.csv": ("mes", "products_file"),
}


def back_up(config_path: Path, archive_path: Path) -> list[Path]:
    """Returns the files that went in. Secrets and pictures stay out."""
    settings = load_settings(config_path)
    data_dir = settings.station.data_dir
    sources = {_CONFIG: config_path, **_linked_files(settings)}
    if reviews_path(data_dir).exists():
        sources[_REVIEWS] = reviews_path(data_dir)
    versions = VersionStore(data_dir).folder
    kept = [path for pattern in ("*.json", "*.model") for path in sorted(versions.glob(pattern))]
    with (
        replacing(archive_path) as draft,
        zipfile.ZipFile(
            draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive,
    ):
        for name, path in sources.items():
            archive.write(path, name)
        for path in kept:
            archive.write(path, f"{_VERSIONS}/{path.name}")
        if database_path(data_dir).exists():
            # Beside the archive, so that a backup to another disk cannot fill the station's.
            with tempfile.TemporaryDirectory(dir=archive_path.parent) as folder:
                archive.write(_snapshot(data_dir, Path(folder)), _RECORDS)
            sources[_RECORDS] = database_path(data_dir)
    return [*sources.values(), *[versions] * bool(kept)]


def _linked_files(settings: Settings) -> dict[str, Path]:
    paths = {
        name: getattr(getattr(settings, table), key, None) for name, (table, key) in _LINKED.items()
    }
    return {name: path for name, path in paths.items() if path}


def _snapshot(data_dir: Path, folder: Path) -> Path:
    """One consistent copy, which holds up no commit meanwhile."""
    path = database_path(folder)
    try:
        with (
            closing(open_for_reading(data_dir, any_version=True)) as live,
            closing(sqlite3.connect(path)) as copy,
        ):
            live.backup(copy)
            if damage := find_damage(copy):
                raise InputError(
                    f"{database_path(data_dir)}: damaged ({damage}); run 'linesvc salvage'"
                )
            copy.execute("PRAGMA journal_mode = DELETE")
            copy.execute("PRAGMA application_id = 0")  # It must not pass for the live file.
    except sqlite3.Error as error:
        raise InputError(f"{database_path(data_dir)} cannot be copied: {error}") from None
    return path


def restore(archive_path: Path, config_path: Path) -> Iterator[str]:
    """Put each file where the backup's config says, and yield what was done.

    Nothing is lost: a file that differs is renamed, and records newer than the backup stay.
    """
    config_path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=config_path.parent) as name:
        folder = Path(name)
        data_dir, targets = _unpack(archive_path, folder, config_path)
        with only_copy(data_dir):
            if (folder / _RECORDS).exists():
                open_for_reading(folder, any_version=True).close()  # Refuses a newer format.
            for member, target in targets.items():
                yield _put_back((folder / member).read_bytes(), target)
            if kept := sorted((folder / _VERSIONS).glob("*.*")):
                versions = VersionStore(data_dir).folder
                for path in kept:
                    _put_back(path.read_bytes(), versions / path.name)
                yield f"{versions}: restored, with any newer versions"
            if (folder / _REVIEWS).exists():
                yield restore_reviews(folder / _REVIEWS, data_dir)
            if (folder / _RECORDS).exists():
                destinations = load_settings(config_path).destinations
                outcome = rebuild(data_dir, destinations, source=folder / _RECORDS)
                yield f"{database_path(data_dir)}: {outcome}"


def _unpack(archive_path: Path, folder: Path, config_path: Path) -> tuple[Path, dict[str, Path]]:
    """Returns the data folder, and where each member belongs."""
    try:
        with zipfile.ZipFile(archive_path) as archive:
            tables = tomllib.loads(archive.read(_CONFIG).decode("utf-8-sig"))
            targets = {
                member: config_path.parent / tables[table][key]
                for member, (table, key) in _LINKED.items()
                if member in archive.namelist()
            } | {_CONFIG: config_path}
            kept = (name for name in archive.namelist() if name.startswith(f"{_VERSIONS}/"))
            archive.extractall(
                folder, {*targets, *kept, _RECORDS, _REVIEWS} & {*archive.namelist()}
            )
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError):
        raise InputError(f"{archive_path}: damaged, or not written by 'linesvc backup'") from None
    return config_path.parent / tables.get("station", {}).get("data_dir", "data"), targets


def _put_back(content: bytes, target: Path) -> str:
    words = "restored"
    if target.exists():
        if target.read_bytes() == content:
            return f"{target}: unchanged"
        words += f"; the one that was there is now {shutil.copy2(target, unused_name(target))}"
    with replacing(target) as draft:
        draft.write_bytes(content)
    return f"{target}: {words}"

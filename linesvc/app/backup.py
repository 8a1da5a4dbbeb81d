"""Backs a running station up into one zip file, and restores a stopped one from it."""

import sqlite3
import tomllib
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from linesvc.app.lock import is_running, only_copy
from linesvc.app.rewriting import Tell, only_change, rewritten, settle
from linesvc.config import Settings, load_settings
from linesvc.domain.errors import InputError
from linesvc.files.atomic import replacing, unused_name
from linesvc.files.line_log import restore_lines
from linesvc.files.scratch import scratch_folder
from linesvc.records.acceptances import acceptances_path
from linesvc.records.damage import find_damage
from linesvc.records.database import database_path, has_records, open_for_reading
from linesvc.records.live import damage_in, rebuild
from linesvc.records.merge import merge
from linesvc.records.replacement import install
from linesvc.records.reviews import reviews_path
from linesvc.records.version_merge import merge_versions
from linesvc.records.versions import VersionStore

_CONFIG, _RECORDS = "linesvc.toml", "records.sqlite"
_LOGS = {"reviews.jsonl": reviews_path, "repairs.jsonl": acceptances_path}
_VERSIONS = "versions"
_STOPPED = "service-was-stopped"  # An empty member.
# Each file that the config names and that the station needs, with its table and key.
_LINKED = {
    "recipe.toml": ("station", "recipe_file"),
    "surface.model": ("surface", "model"),
    "language.po": ("station", "language_file"),
    "font": ("station", "font_file"),
    "products.csv": ("mes", "products_file"),
}


def back_up(config_path: Path, archive_path: Path, tell: Tell = print) -> list[Path]:
    """Returns the files that went in. Secrets and pictures stay out."""
    settle(config_path, tell)
    settings = load_settings(config_path)
    data_dir = settings.station.data_dir
    versions = VersionStore(data_dir)
    sources = {_CONFIG: config_path, **_linked_files(settings)}
    sources |= {
        name: path_in(data_dir) for name, path_in in _LOGS.items() if path_in(data_dir).exists()
    }
    with (
        # Beside the archive, so that a backup to another disk cannot fill the station's.
        scratch_folder(archive_path.parent) as folder,
        replacing(archive_path, draft=folder / "draft.zip") as draft,
        zipfile.ZipFile(
            draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive,
    ):
        for name, path in sources.items():
            archive.write(path, name)
        if has_records(data_dir):
            archive.write(_snapshot(data_dir, folder), _RECORDS)
            sources[_RECORDS] = database_path(data_dir)
            with suppress(PermissionError):  # To read the folder is enough for a backup.
                if not is_running(data_dir):
                    archive.writestr(_STOPPED, b"")
        for path in (kept := versions.files()):  # Last, so that every record finds its version.
            archive.write(path, f"{_VERSIONS}/{path.name}")
    return [*sources.values(), *[versions.folder] * bool(kept)]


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


def restore(archive_path: Path, config_path: Path, tell: Tell = print) -> Iterator[str]:
    """Put each file where the backup's config says, and yield what was done.

    Records, versions, reviews and repairs are only added to. The files come last, all or none,
    and one that differs is kept. So a restore that is cut short loses nothing, and can be repeated.
    """
    with scratch_folder(config_path.parent) as folder:
        data_dir, targets, destinations = _unpack(archive_path, folder, config_path)
        with only_copy(data_dir), only_change(config_path, data_dir, tell):
            if has_records(folder):
                open_for_reading(folder, any_version=True).close()  # Refuses a newer format.
            if (saved := VersionStore(folder)).files():
                merge_versions(versions := VersionStore(data_dir), saved)
                yield f"{versions.folder}: restored, with any newer versions"
            if has_records(folder):
                yield from _restore_records(folder, data_dir, destinations)
            for name, path_in in _LOGS.items():
                if (folder / name).exists():
                    restore_lines(folder / name, path_in(data_dir))
                    yield f"{path_in(data_dir)}: restored, with any newer choices"
            contents = {path: (folder / member).read_bytes() for member, path in targets.items()}
            with rewritten(config_path, data_dir, contents, unused_name) as changed:
                pass
            for path in contents:
                if kept := changed.get(path):
                    yield f"{path}: restored; the one that was there is now {kept}"
                else:
                    yield f"{path}: {'restored' if path in changed else 'unchanged'}"


def _restore_records(folder: Path, data_dir: Path, destinations: Sequence[str]) -> Iterator[str]:
    path = database_path(data_dir)
    install(data_dir)
    if damage := damage_in(data_dir):
        yield f"{path}: damaged ({damage}); {rebuild(data_dir, destinations)}"
    try:
        added = merge(data_dir, folder, was_stopped=(folder / _STOPPED).exists())
    except sqlite3.Error as error:
        raise InputError(f"{path} cannot be restored, and is as it was: {error}") from None
    if added is None:
        yield f"{path}: unchanged; it has all of the backup's records"
    elif aside := install(data_dir):
        yield f"{path}: {added:,} records added; the file that was there is now {aside}"
    else:
        yield f"{path}: {added:,} records restored"


def _unpack(
    archive_path: Path, folder: Path, config_path: Path
) -> tuple[Path, dict[str, Path], list[str]]:
    """Returns the data folder, where each member belongs, and who is owed the records."""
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
                folder, {*targets, *kept, *_LOGS, _RECORDS, _STOPPED} & {*archive.namelist()}
            )
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError):
        raise InputError(f"{archive_path}: damaged, or not written by 'linesvc backup'") from None
    data_dir = config_path.parent / tables.get("station", {}).get("data_dir", "data")
    owed = {"mes": tables.get("mes", {}).get("url"), "mqtt": tables.get("mqtt")}
    return data_dir, targets, [name for name, table in owed.items() if table]

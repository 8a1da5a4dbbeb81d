"""The SQLite file: its place, schema and version."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from pydantic import ConfigDict, TypeAdapter

from linesvc.domain.errors import InputError
from linesvc.domain.values import Record

# NNN_name.sql makes schema version NNN. Never edit a released one: add another.
_SCRIPTS = sorted(Path(__file__).with_name("migrations").glob("[0-9]*.sql"))
MIGRATIONS = tuple(script.read_text(encoding="utf-8") for script in _SCRIPTS)
# By the schema that brought them: what stands in for tables that a reader of an older file needs.
_STAND_INS = {
    2: "CREATE TEMP TABLE runs (started_ms, seen_ms, stopped)",
    3: """CREATE TEMP TABLE deliveries (record_id, destination, delivered_ms);
          CREATE TEMP VIEW outbox AS SELECT *, 'mes' AS destination FROM main.outbox""",
}

CHALLENGE = "CHALLENGE"
"""A challenge tire's value in the verdict column, by which the indexes tell it from production."""

RAN_ON = 2
"""In the column `runs.stopped`, beside 0 and 1: see `Uptime.ran_on`."""

_RECORD = TypeAdapter(list[Record], config=ConfigDict(ser_json_inf_nan="strings"))


# For each file that this process's service has open: what has become of it, if anything.
# SQLite would apply the open file's write-ahead log to any other that took its name.
watched: dict[Path, Callable[[], str | None]] = {}


class DamagedError(InputError):
    """The file is there, but SQLite cannot make sense of it."""


def database_path(data_dir: Path) -> Path:
    return data_dir / "records.sqlite"


def successor_path(data_dir: Path) -> Path:
    """Where a rebuilt database waits to take the place of the old one."""
    return data_dir / "records-rebuilt.sqlite"


def has_records(data_dir: Path) -> bool:
    return database_path(data_dir).is_file() or successor_path(data_dir).is_file()


def open_for_writing(data_dir: Path, *, create: bool = True) -> sqlite3.Connection:
    """Create or upgrade the database. A commit on this connection survives a power cut."""
    path = database_path(data_dir)
    if successor_path(data_dir).exists():
        raise InputError(f"{path}: it is being rebuilt; if that was cut short, start the service")
    if create:
        data_dir.mkdir(parents=True, exist_ok=True)
    with _opening(path, create) as (connection, _):
        connection.execute("PRAGMA wal_autocheckpoint = 0")  # See `checkpoint`.
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = FULL")
        migrate(connection, len(MIGRATIONS))
    return connection


def checkpoint(connection: sqlite3.Connection, guard: sqlite3.Connection) -> bool:
    """Copy the write-ahead log into the file. False if a reader kept part of it from that.

    Before SQLite 3.51.3, a checkpoint that meets another connection's commit can lose data
    ("the WAL-reset bug"). So a second connection, the `guard`, holds the write lock meanwhile.
    """
    guard.execute("BEGIN IMMEDIATE")
    try:
        busy, logged, copied = connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
    finally:
        guard.rollback()
    return bool(not busy and logged == copied)


def open_for_reading(data_dir: Path, *, any_version: bool = False) -> sqlite3.Connection:
    """Open a database of any release, without changing it or blocking the service.

    It reads as one of today's schema, unless `any_version` asks for its tables as they are.
    """
    path = successor_path(data_dir)
    path = path if path.exists() else database_path(data_dir)
    with _opening(path, create=False, access=_harmless_access(path)) as (connection, version):
        if not any_version:
            if not version:
                raise InputError(f"{path}: no records here; check station.data_dir")
            for script in (script for since, script in _STAND_INS.items() if version < since):
                connection.executescript(script)
        connection.execute("PRAGMA query_only = ON")
    return connection


def _harmless_access(path: Path) -> str:
    if Path(f"{path}-wal").exists():
        return "mode=ro"  # Or the last connection to close would move the log into the file.
    # A read-only connection leaves an empty log behind, and in a read-only folder it cannot open.
    return "mode=rw" if os.access(path.parent, os.W_OK) else "immutable=1"


@contextmanager
def _opening(
    path: Path, create: bool, access: str = "mode=rwc"
) -> Iterator[tuple[sqlite3.Connection, int]]:
    """A connection and its schema version. It stays open unless the block fails."""
    if path in watched and (change := watched[path]()):
        raise InputError(f"{path}: {change}; the service is rebuilding it")
    if not (create or path.is_file()):
        raise InputError(f"{path}: no records here; check station.data_dir")
    with ExitStack() as on_failure:
        try:
            # Not `as_uri`, which makes a Windows share's server a host name that SQLite refuses.
            uri = f"file:{quote(os.fsencode(path), safe='')}?{access}"
            connection = sqlite3.connect(uri, uri=True, check_same_thread=False)
            on_failure.callback(connection.close)
            if (version := schema_version(connection)) > len(MIGRATIONS):
                raise InputError(
                    f"{path}: written by a newer linesvc (schema {version}); upgrade this one"
                )
            yield connection, version
        except sqlite3.Error as error:
            if is_damage(error):
                raise DamagedError(f"{path}: {error}; run 'linesvc salvage'") from None
            raise InputError(f"{path}: {error}") from None
        on_failure.pop_all()


def schema_version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def migrate(connection: sqlite3.Connection, to_version: int) -> None:
    version = schema_version(connection)
    for number, script in enumerate(MIGRATIONS[version:to_version], version + 1):
        connection.executescript(f"BEGIN; {script}\nPRAGMA user_version = {number}; COMMIT;")


def is_damage(error: sqlite3.Error) -> bool:
    """Whether the file's content is at fault, and not the disk's space or a lock."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def encode(record: Record) -> str:
    # pydantic takes no config for a bare dataclass, hence the list around it.
    return _RECORD.dump_json([record]).decode()[1:-1]


def decode(body: str | bytes) -> Record:
    """Raises `ValueError` for a damaged one."""
    text = body.decode() if isinstance(body, bytes) else body
    (record,) = _RECORD.validate_json(f"[{text}]")
    return record


def readable(body: object) -> Record | None:
    """The record in what should be a body, or None if it is damaged."""
    try:
        return decode(body) if isinstance(body, str | bytes) else None
    except ValueError:
        return None


def to_ms(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)


def from_ms(ms: int) -> datetime:
    return datetime.fromtimestamp(ms / 1000, UTC)

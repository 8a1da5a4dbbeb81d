"""The SQLite file: its place, schema and version."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter

from linesvc.domain.errors import InputError
from linesvc.domain.values import Record

# NNN_name.sql makes schema version NNN. Never edit a released one: add another.
_SCRIPTS = sorted(Path(__file__).with_name("migrations").glob("[0-9]*.sql"))
MIGRATIONS = tuple(script.read_text(encoding="utf-8") for script in _SCRIPTS)
_READABLE_SINCE = 4  # Later schemas add only what the service alone reads.

CHALLENGE = "CHALLENGE"
"""A challenge tire's value in the verdict column, by which the indexes tell it from production."""

_RECORD = TypeAdapter(list[Record], config=ConfigDict(ser_json_inf_nan="strings"))


# For each file that this process's service has open: what has become of it, if anything.
# SQLite would apply the open file's write-ahead log to any other that took its name.
watched: dict[Path, Callable[[], str | None]] = {}


class DamagedError(InputError):
    """The file is there, but SQLite cannot make sense of it."""


def database_path(data_dir: Path) -> Path:
    return data_dir / "records.sqlite"


def open_for_writing(data_dir: Path, *, create: bool = True) -> sqlite3.Connection:
    """Create or upgrade the database. A commit on this connection survives a power cut."""
    if create:
        data_dir.mkdir(parents=True, exist_ok=True)
    with _opening(database_path(data_dir), create) as (connection, _):
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = FULL")
        migrate(connection, len(MIGRATIONS))
    return connection


def open_for_reading(data_dir: Path, *, any_version: bool = False) -> sqlite3.Connection:
    """Open the database without ever blocking the service that writes to it."""
    path = database_path(data_dir)
    with _opening(path, create=False) as (connection, version):
        connection.execute("PRAGMA query_only = ON")
        if version < _READABLE_SINCE and not any_version:
            raise InputError(f"{path}: an older format; start the service once to upgrade it")
    return connection


@contextmanager
def _opening(path: Path, create: bool) -> Iterator[tuple[sqlite3.Connection, int]]:
    """A connection and its schema version. It stays open unless the block fails."""
    if path in watched and (change := watched[path]()):
        raise InputError(f"{path}: {change}; the service is rebuilding it")
    if not (create or path.is_file()):
        raise InputError(f"{path}: no records here; check station.data_dir")
    with ExitStack() as on_failure:
        try:
            connection = sqlite3.connect(path, check_same_thread=False)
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

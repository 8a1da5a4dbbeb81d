"""The SQLite file: its place, schema and version."""

import sqlite3
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter

from linesvc.domain.errors import InputError
from linesvc.domain.values import Record

# NNN_name.sql makes schema version NNN. Never edit a released one: add another.
_SCRIPTS = sorted(Path(__file__).with_name("migrations").glob("[0-9]*.sql"))
MIGRATIONS = tuple(script.read_text(encoding="utf-8") for script in _SCRIPTS)

_RECORD = TypeAdapter(list[Record], config=ConfigDict(ser_json_inf_nan="strings"))


def database_path(data_dir: Path) -> Path:
    return data_dir / "records.sqlite"


def open_for_writing(data_dir: Path) -> sqlite3.Connection:
    """Create or upgrade the database. A commit on this connection survives a power cut."""
    path = database_path(data_dir)
    data_dir.mkdir(parents=True, exist_ok=True)
    try:
        connection = sqlite3.connect(path, check_same_thread=False)
        version = _version(connection, path)
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = FULL")
        for number, script in enumerate(MIGRATIONS[version:], version + 1):
            connection.executescript(f"BEGIN; {script}\nPRAGMA user_version = {number}; COMMIT;")
    except sqlite3.Error as error:
        raise InputError(f"{path}: {error}") from None
    return connection


def open_for_reading(data_dir: Path) -> sqlite3.Connection:
    """Open the database without ever blocking the service that writes to it."""
    path = database_path(data_dir)
    if not path.is_file():
        raise InputError(f"{path}: no records here; check station.data_dir")
    try:
        connection = sqlite3.connect(path)
        connection.execute("PRAGMA query_only = ON")
        if _version(connection, path) < len(MIGRATIONS):
            raise InputError(f"{path}: an older format; start the service once to upgrade it")
    except sqlite3.Error as error:
        raise InputError(f"{path}: {error}") from None
    return connection


def _version(connection: sqlite3.Connection, path: Path) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise InputError(f"{path}: written by a newer linesvc (schema {version}); upgrade this one")
    return version


def encode(record: Record) -> str:
    # pydantic takes no config for a bare dataclass, hence the list around it.
    return _RECORD.dump_json([record]).decode()[1:-1]


def decode(body: str) -> Record:
    return _RECORD.validate_json(f"[{body}]")[0]


def to_ms(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)


def from_ms(ms: int) -> datetime:
    return datetime.fromtimestamp(ms / 1000, UTC)

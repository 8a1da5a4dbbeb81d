"""Puts a new database in the place of the old one, so that a kill at any moment loses neither.

One rename decides: a finished draft takes the name of the successor. From then on readers open
that file, and whoever next holds the station's lock completes the exchange.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from linesvc.files.atomic import unused_name
from linesvc.records.database import database_path, successor_path

_MOST_SET_ASIDE = 3  # Each is as large as all the records.


@contextmanager
def successor(data_dir: Path) -> Iterator[sqlite3.Connection]:
    """Yield an empty database to fill. If the block ends well, it is ready for `install`."""
    data_dir.mkdir(parents=True, exist_ok=True)
    draft = data_dir / ".salvaged.sqlite"
    draft.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(draft)) as connection:
            connection.execute("PRAGMA journal_mode = OFF")  # A draft that fails is thrown away.
            connection.execute("PRAGMA synchronous = OFF")
            yield connection
            connection.commit()
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(successor_path(data_dir))
    finally:
        draft.unlink(missing_ok=True)  # It may be what has filled the disk.


def install(data_dir: Path) -> Path | None:
    """Complete the exchange, if one is due. Returns where the file that was there has gone."""
    path, new = database_path(data_dir), successor_path(data_dir)
    if not new.exists():
        return None
    # A second try picks the same name, so the old file and its log stay together.
    made_at = datetime.fromtimestamp(new.stat().st_mtime, UTC)
    aside = unused_name(data_dir / "set-aside" / path.name, made_at)
    Path(f"{path}-shm").unlink(missing_ok=True)
    for suffix in ("-wal", ""):
        if Path(f"{path}{suffix}").exists():
            aside.parent.mkdir(exist_ok=True)
            Path(f"{path}{suffix}").replace(f"{aside}{suffix}")
    new.replace(path)
    if not aside.exists():
        return None
    _delete_oldest_beside(aside)
    return aside


def _delete_oldest_beside(latest: Path) -> None:
    """Whatever could be read of them is in the database that took their place."""
    older = sorted(
        set(latest.parent.glob("records-[0-9]*.sqlite")) - {latest}, key=lambda p: p.stem
    )
    for path in older[: 1 - _MOST_SET_ASIDE]:
        with suppress(OSError):
            Path(f"{path}-wal").unlink(missing_ok=True)
            path.unlink()

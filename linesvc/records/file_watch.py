"""Notices when the database that SQLite has open is no longer the one under its name.

SQLite itself does not: it goes on committing to a deleted file, which ends with the process.
"""

import os
import secrets
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import BinaryIO

_APPLICATION_ID_AT = 68  # In the header. Ours is random, and tells one database from another.


def open_files(path: Path) -> list[BinaryIO]:
    """The database and its write-ahead log, as far as they exist.

    Closing them drops every lock that SQLite holds on them in this process.
    """
    paths = (path, Path(f"{path}-wal"))
    return [each.open("rb", buffering=0) for each in paths if each.exists()]


class FileWatch:
    """Any thread may ask for `change`. `files` stay readable even once they are deleted."""

    def __init__(
        self, path: Path, connection: sqlite3.Connection, checkpoint: Callable[[], object]
    ) -> None:
        with suppress(sqlite3.OperationalError):  # A full disk gets its alarm later.
            if not _application_id(connection):
                connection.execute(f"PRAGMA application_id = {1 + secrets.randbelow(2**31 - 1)}")
                checkpoint()
        own_id = _application_id(connection)
        self.files = open_files(path)
        self._own_ids = {own_id, self._id_on_disk()}
        self._size_bytes = os.fstat(self.files[0].fileno()).st_size
        self._lock = Lock()

    def change(self) -> str | None:
        """What has happened to the files, if anything."""
        with self._lock:
            for file in self.files:
                path = Path(file.name)
                try:
                    if file.closed or not os.path.samestat(path.stat(), os.fstat(file.fileno())):
                        return f"{path.name} was replaced"
                except OSError:
                    return f"{path.name} is gone"
            size_bytes = os.fstat(self.files[0].fileno()).st_size
            if size_bytes < self._size_bytes or self._id_on_disk() not in self._own_ids:
                return f"{Path(self.files[0].name).name} was overwritten"  # Ours only grows.
            self._size_bytes = size_bytes
            return None

    def close(self) -> None:
        with self._lock:
            for file in self.files:
                file.close()

    def _id_on_disk(self) -> int:
        self.files[0].seek(_APPLICATION_ID_AT)
        return int.from_bytes(self.files[0].read(4), signed=True)


def _application_id(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA application_id").fetchone()[0])

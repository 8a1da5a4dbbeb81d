"""Looks for damage in the database."""

import sqlite3
from dataclasses import dataclass

from linesvc.domain import clock
from linesvc.records.database import is_damage, readable, schema_version

_MOST_NAMED = 5


@dataclass(frozen=True)
class Damage:
    """`pages` is SQLite's word on a broken structure. `records` are the IDs of unreadable ones."""

    pages: str | None = None
    records: tuple[int, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.pages or self.records)

    def __str__(self) -> str:
        named = [f"record {number}" for number in self.records[:_MOST_NAMED]]
        if unnamed := len(self.records[_MOST_NAMED:]):
            named.append(f"{unnamed} more")
        return ", ".join(filter(None, (self.pages, *named)))


def find_damage(connection: sqlite3.Connection, limit_s: float = float("inf")) -> Damage:
    """Read the records, newest first, and then every page, each for up to `limit_s`."""
    records = []
    try:
        if schema_version(connection):
            give_up_s = clock.now_s() + limit_s
            query = "SELECT id, CAST(body AS BLOB) FROM records ORDER BY id DESC"
            for number, body in connection.execute(query):
                if not readable(body):
                    records.append(number)
                if clock.now_s() > give_up_s:
                    break
        give_up_s = clock.now_s() + limit_s
        connection.set_progress_handler(lambda: clock.now_s() > give_up_s, 1000)
        (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
        pages = None if verdict == "ok" else verdict.splitlines()[-1]
    except sqlite3.Error as error:
        if not (is_damage(error) or error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT):
            raise
        pages = str(error) if is_damage(error) else None
    finally:
        connection.set_progress_handler(None, 0)
    return Damage(pages, tuple(records))

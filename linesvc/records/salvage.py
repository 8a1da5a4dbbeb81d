"""Builds a sound database out of whatever can be read of another.

Rows are copied through SQLite as far as it can read them. Records beyond its reach are then
carved from the file's bytes.
"""

import itertools
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from linesvc.domain.values import Route, Verdict
from linesvc.records import database
from linesvc.records.carving import carve
from linesvc.records.database import MIGRATIONS, decode, readable, to_ms
from linesvc.records.replacement import successor
from linesvc.records.store import Store


@dataclass(frozen=True)
class Salvaged:
    """`unreadable` counts the gaps in the records' IDs, so not any lost after the last one."""

    records: int
    unreadable: int

    def __str__(self) -> str:
        lost = f", at least {self.unreadable:,} unreadable" if self.unreadable else ""
        return f"{self.records:,} records saved{lost}"


def salvage(
    data_dir: Path,
    source: sqlite3.Connection,
    files: Iterable[BinaryIO],
    destinations: Sequence[str],
) -> Salvaged:
    """Prepare a successor for `install`. Records that only `files` hold are reported again."""
    with successor(data_dir) as target:
        return _fill(target, source, files, destinations)


def _fill(
    target: sqlite3.Connection,
    source: sqlite3.Connection,
    files: Iterable[BinaryIO],
    destinations: Sequence[str],
) -> Salvaged:
    broken = _copy_tables(source, target)
    (last_id,) = target.execute("SELECT ifnull(max(id), 0) FROM records").fetchone()
    _drop_unreadable(target)
    store = Store(target, destinations)
    if "outbox" in broken:  # What it owed is lost, so owe all that nobody has confirmed.
        unconfirmed = target.execute(
            """SELECT id FROM records WHERE delivered_ms IS NULL
               AND (SELECT count(*) FROM deliveries WHERE record_id = id) < ?""",
            (len(destinations),),
        ).fetchall()
        query = "SELECT body FROM records WHERE id = ?"
        store.save(decode(*target.execute(query, each).fetchone()) for each in unconfirmed)
    _carve(files, target, store)
    if tire_count := store.tire_count():
        store.save([replace(tire_count, rebuilt=True)])
    count, top_id = target.execute("SELECT count(*), ifnull(max(id), 0) FROM records").fetchone()
    return Salvaged(count, max(last_id, top_id) - count)


def _copy_tables(source: sqlite3.Connection, target: sqlite3.Connection) -> set[str]:
    """Returns the tables that could not be read whole."""
    version = 0
    with suppress(sqlite3.DatabaseError):
        version = database.schema_version(source)
    database.migrate(target, version if 0 < version < len(MIGRATIONS) else len(MIGRATIONS))
    source.text_factory = lambda text: text.decode(errors="replace")
    broken = set()
    for (table,) in target.execute(
        "SELECT name FROM sqlite_master WHERE type = 'table'"
    ).fetchall():
        columns = target.execute("SELECT name, pk FROM pragma_table_info(?)", (table,)).fetchall()
        key = [name for name, place in sorted(columns, key=lambda each: each[1]) if place]
        insert = f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(columns))})"
        for direction in ("ASC", "DESC"):  # Up to the damage from one end, then from the other.
            order = ", ".join(f"{name} {direction}" for name in key or ["rowid"])
            try:
                target.executemany(
                    insert, source.execute(f"SELECT * FROM {table} ORDER BY {order}")
                )
                break
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_BUSY):
                    raise
                broken.add(table)
    target.commit()
    database.migrate(target, len(MIGRATIONS))
    return broken


def _drop_unreadable(target: sqlite3.Connection) -> None:
    target.create_function("is_readable", 1, lambda body: readable(body) is not None)
    target.execute("DELETE FROM records WHERE NOT is_readable(body)")
    links = target.execute(
        """SELECT m.name, k."from" FROM sqlite_master m, pragma_foreign_key_list(m.name) k
           WHERE k."table" = 'records'"""
    )
    for table, column in links.fetchall():
        target.execute(f"DELETE FROM {table} WHERE {column} NOT IN (SELECT id FROM records)")


def _carve(files: Iterable[BinaryIO], target: sqlite3.Connection, store: Store) -> None:
    """Free space holds earlier versions of a record too, so the most advanced one is taken."""
    target.execute("CREATE TEMP TABLE found (result_id, created_ms, progress, body)")
    routed_here = "SELECT 1 FROM records WHERE result_id = ? AND route IS NOT NULL"
    for body in carve(files, lambda each: not target.execute(routed_here, (each,)).fetchone()):
        if record := readable(body):
            routed = {None: 0, Route.UNKNOWN: 2}.get(record.route, 4)
            progress = routed + (record.judgment.verdict is Verdict.UNINSPECTED)
            row = (record.result_id, to_ms(record.created_at), progress, body)
            target.execute("INSERT INTO found VALUES (?, ?, ?, ?)", row)
    # They take the IDs that are missing, so that they come back to their places in time.
    free_ids = (
        number
        for number in itertools.count(1)
        if not target.execute("SELECT 1 FROM records WHERE id = ?", (number,)).fetchone()
    )
    for body, created_ms, _ in target.execute(
        "SELECT body, created_ms, max(progress) FROM found GROUP BY result_id ORDER BY created_ms"
    ):
        record = decode(body)
        if not target.execute(
            "SELECT 1 FROM records WHERE result_id = ?", (record.result_id,)
        ).fetchone():
            target.execute(
                """INSERT INTO records (id, result_id, created_ms, barcode, verdict, body)
                   VALUES (?, ?, ?, ?, '', '')""",
                (next(free_ids), record.result_id, created_ms, record.tire.barcode),
            )
        store.save([record])
    target.commit()

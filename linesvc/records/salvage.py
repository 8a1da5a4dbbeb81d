"""Builds a sound database out of whatever can be read of another.

Rows are copied through SQLite as far as it can read them. Records beyond its reach are then
carved from the file's bytes, which works because a body is JSON and lies within one page.
"""

import itertools
import json
import mmap
import os
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from linesvc.domain.values import Route, Verdict
from linesvc.records import database
from linesvc.records.database import MIGRATIONS, decode, readable, to_ms
from linesvc.records.store import Store

_BODY_START = re.compile(rb'\{"result_id":"([\w.-]{1,64})"')
_PAGE_BYTES = 4096


@dataclass(frozen=True)
class Salvaged:
    """`unreadable` counts the gaps in the records' IDs, so not any lost after the last one."""

    draft: Path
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
    """Write a draft for `install`. Records that only `files` hold are reported again."""
    data_dir.mkdir(parents=True, exist_ok=True)
    draft = data_dir / ".salvaged.sqlite"
    draft.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(draft)) as target:
            counts = _fill(target, source, files, destinations)
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
    except BaseException:
        draft.unlink(missing_ok=True)  # It may be what has filled the disk.
        raise
    return Salvaged(draft, *counts)


def _fill(
    target: sqlite3.Connection,
    source: sqlite3.Connection,
    files: Iterable[BinaryIO],
    destinations: Sequence[str],
) -> tuple[int, int]:
    target.execute("PRAGMA journal_mode = OFF")  # A draft that fails is thrown away.
    target.execute("PRAGMA synchronous = OFF")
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
    count, top_id = target.execute("SELECT count(*), ifnull(max(id), 0) FROM records").fetchone()
    return count, max(last_id, top_id) - count


def install(draft: Path) -> Path | None:
    """Put a draft in the database's place. Returns where the file that was there has gone."""
    path = database.database_path(draft.parent)
    aside = unused_name(draft.parent / "set-aside" / path.name)
    Path(f"{path}-shm").unlink(missing_ok=True)
    for suffix in ("-wal", ""):
        if Path(f"{path}{suffix}").exists():
            aside.parent.mkdir(exist_ok=True)
            Path(f"{path}{suffix}").replace(f"{aside}{suffix}")
    draft.replace(path)
    return aside if aside.exists() else None


def unused_name(path: Path) -> Path:
    """The name with the time in it, for a file that must make way and not be lost."""
    stem = f"{path.stem}-{datetime.now(UTC).astimezone():%Y%m%d-%H%M%S}"
    stems = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(each for each in map(path.with_stem, stems) if not each.exists())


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
    for body in itertools.chain.from_iterable(_missing_bodies(file, target) for file in files):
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


def _missing_bodies(file: BinaryIO, target: sqlite3.Connection) -> Iterator[str]:
    """Those of records that the target lacks, or holds without a route."""
    if not os.fstat(file.fileno()).st_size:
        return
    query = "SELECT 1 FROM records WHERE result_id = ? AND route IS NOT NULL"
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        for start, result_id in ((m.start(), m[1].decode()) for m in _BODY_START.finditer(data)):
            if not target.execute(query, (result_id,)).fetchone():
                text = data[start : start + _PAGE_BYTES].decode(errors="replace")
                with suppress(ValueError):
                    yield text[: json.JSONDecoder().raw_decode(text)[1]]

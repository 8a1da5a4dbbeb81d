"""Questions put to the database. Each read is short, so none holds up the service's log."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from linesvc.domain.errors import InputError
from linesvc.domain.values import Record
from linesvc.records.database import database_path, decode, from_ms, open_for_reading, to_ms

_BATCH = 2000
_SELECT = """SELECT id, body, delivered_ms, refusal, created_ms
             FROM records LEFT JOIN outbox ON record_id = id"""

_Row = tuple[int, str, int | None, str | None, int]


@dataclass(frozen=True)
class Period:
    """From `start` up to, and without, `end`. None leaves that side open."""

    start: datetime | None = None
    end: datetime | None = None

    @property
    def bounds_ms(self) -> tuple[int, int]:
        return to_ms(self.start) if self.start else 0, to_ms(self.end) if self.end else 2**62

    def __contains__(self, moment: datetime) -> bool:
        start_ms, end_ms = self.bounds_ms
        return start_ms <= to_ms(moment) < end_ms


@dataclass(frozen=True)
class StoredRecord:
    """A record, and what became of its report to the MES."""

    id: int
    record: Record
    delivered_at: datetime | None
    refusal: str | None

    @property
    def delivery(self) -> str:
        if self.refusal is not None:
            return "refused"
        return "delivered" if self.delivered_at else "waiting"


@dataclass(frozen=True)
class PastAlarm:
    code: str
    raised_at: datetime
    cleared_at: datetime | None


class History:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def of_barcode(self, barcode: str, limit: int = -1) -> list[StoredRecord]:
        """The latest attempts at one tire, oldest first."""
        # A terminal can hand over bytes that are no text, which SQLite refuses.
        text = barcode.encode(errors="replace").decode()
        return self._select("WHERE barcode = ? ORDER BY id DESC LIMIT ?", text, limit)[::-1]

    def by_id(self, record_id: int) -> StoredRecord | None:
        return next(iter(self._select("WHERE id = ?", record_id)), None)

    def latest(self, count: int) -> list[StoredRecord]:
        """Newest first."""
        return self._select("ORDER BY id DESC LIMIT ?", count)

    def during(self, period: Period) -> Iterator[StoredRecord]:
        """In order of time, a batch in memory at once."""
        (start_ms, end_ms), after_id = period.bounds_ms, -1
        while rows := self._db.execute(
            f"""{_SELECT} WHERE created_ms >= :from AND created_ms < :end
                AND (created_ms > :from OR id > :id) ORDER BY created_ms, id LIMIT {_BATCH}""",
            {"from": start_ms, "end": end_ms, "id": after_id},
        ).fetchall():
            yield from map(_attempt, rows)
            after_id, *_, start_ms = rows[-1]

    def count(self, period: Period) -> int:
        query = "SELECT count(*) FROM records WHERE created_ms >= ? AND created_ms < ?"
        return int(self._db.execute(query, period.bounds_ms).fetchone()[0])

    def span(self, period: Period) -> tuple[datetime, datetime] | None:
        """The times of the first and the last record in a period."""
        inside = "FROM records WHERE created_ms >= :from AND created_ms < :end"
        first_ms, last_ms = self._db.execute(
            f"SELECT (SELECT min(created_ms) {inside}), (SELECT max(created_ms) {inside})",
            dict(zip(("from", "end"), period.bounds_ms, strict=True)),
        ).fetchone()
        return None if first_ms is None else (from_ms(first_ms), from_ms(last_ms))

    def alarms(self, period: Period) -> list[PastAlarm]:
        """Those that stood at any time in the period, in the order raised."""
        rows = self._db.execute(
            """SELECT code, raised_ms, cleared_ms FROM alarms
               WHERE (cleared_ms IS NULL OR cleared_ms >= ?) AND raised_ms < ?
               ORDER BY raised_ms""",
            period.bounds_ms,
        )
        return [PastAlarm(code, from_ms(up), down and from_ms(down)) for code, up, down in rows]

    def backlog(self) -> dict[str, int]:
        """How many reports wait for the MES, and how many it has refused."""
        unsent, refused = self._db.execute(
            """SELECT (SELECT count(*) FROM outbox),
                      (SELECT count(*) FROM outbox WHERE refusal IS NOT NULL)"""
        ).fetchone()
        return {"waiting": unsent - refused, "refused": refused}

    def _select(self, clause: str, *values: object) -> list[StoredRecord]:
        return [_attempt(row) for row in self._db.execute(f"{_SELECT} {clause}", values).fetchall()]


def _attempt(row: _Row) -> StoredRecord:
    record_id, body, delivered_ms, refusal, _ = row
    try:
        record = decode(body)
    except ValueError:
        raise InputError(f"record {record_id} is damaged, or from a newer linesvc") from None
    return StoredRecord(record_id, record, from_ms(delivered_ms) if delivered_ms else None, refusal)


@contextmanager
def open_history(data_dir: Path) -> Iterator[History]:
    """Raises `InputError` for anything that is wrong with the database."""
    with closing(open_for_reading(data_dir)) as connection:
        try:
            yield History(connection)
        except sqlite3.Error as error:
            raise InputError(f"{database_path(data_dir)}: {error}") from None

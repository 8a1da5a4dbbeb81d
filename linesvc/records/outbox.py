"""The reports that the plant has yet to take: one queue for each destination."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from linesvc.domain.values import Record
from linesvc.records.database import decode, from_ms, to_ms

DAMAGED = "damaged record"
"""Stands in place of a refusal's words for a record that cannot be read."""

REPORTS_SQL = """(SELECT json_group_array(json_array(destination, delivered, refusal)) FROM (
    SELECT 'mes' AS destination, records.delivered_ms AS delivered, NULL AS refusal
        WHERE records.delivered_ms IS NOT NULL
    UNION ALL SELECT destination, delivered_ms, NULL FROM deliveries WHERE record_id = records.id
    UNION ALL SELECT destination, NULL, refusal FROM outbox WHERE record_id = records.id))"""
"""A column for any query on `records`, to be read by `reports_from`."""

_SLICE = 1000
_LAST_IN_LINE = 1 << 50  # Turns from here on are those of refused reports that are tried again.
_ID = "(SELECT id FROM records WHERE result_id = :id)"
_ROW = f"destination = :to AND record_id = {_ID}"


@dataclass(frozen=True)
class Report:
    """What became of one record at one destination. One that waits again is a correction."""

    state: str
    delivered_at: datetime | None = None
    refusal: str | None = None


@dataclass(frozen=True)
class Backlog:
    waiting: int
    refused: int


@dataclass(frozen=True)
class Refusal:
    barcode: str
    result_id: str
    words: str


def enqueue(
    db: sqlite3.Connection, record_id: int, record: Record, destinations: Iterable[str]
) -> None:
    """Owe a new or amended record to each destination. Call it in the record's transaction."""
    db.execute("UPDATE outbox SET route = ? WHERE record_id = ?", (record.route, record_id))
    db.executemany(
        "INSERT OR IGNORE INTO outbox VALUES (?, ?, ?, ?, ?, NULL)",
        [(record_id, name, record.route, record.simulated, record_id) for name in destinations],
    )


def reports_from(column: str) -> dict[str, Report]:
    """By destination. One to which the record was never owed is absent."""
    reports: dict[str, Report] = {}
    for name, ms, refusal in json.loads(column):  # Deliveries come first, the latest last.
        if ms:
            reports[name] = Report("delivered", from_ms(ms))
        else:
            delivered_at = reports[name].delivered_at if name in reports else None
            reports[name] = Report(
                "waiting" if refusal is None else "refused", delivered_at, refusal
            )
    return reports


def backlog(db: sqlite3.Connection) -> dict[str, Backlog]:
    """By destination, for those that are owed anything."""
    rows = db.execute("SELECT destination, count(*), count(refusal) FROM outbox GROUP BY 1")
    return {name: Backlog(total - refused, refused) for name, total, refused in rows}


class Outbox:
    """One destination's queue, for one thread at a time. A row leaves only once confirmed."""

    def __init__(self, connection: sqlite3.Connection, destination: str = "mes") -> None:
        self.destination = destination
        self._db = connection
        # Losing one of these commits in a power cut only repeats a report, which is harmless.
        # Not waiting for the disk keeps the write lock free for the verdicts.
        self._db.execute("PRAGMA synchronous = NORMAL")

    def due(self, count: int, only_simulated: bool = False) -> list[Record]:
        """The next reports to send, less any damaged ones, which it sets aside.

        A tire's report waits for its route.
        """
        rows = self._db.execute(
            """SELECT record_id FROM outbox WHERE destination = ? AND refusal IS NULL
               AND route IS NOT NULL AND simulated >= ? ORDER BY turn LIMIT ?""",
            (self.destination, only_simulated, count),
        )
        records = {number: self._read(number) for (number,) in rows.fetchall()}
        if damaged := [(DAMAGED, number) for number, record in records.items() if record is None]:
            with self._db:
                self._db.executemany("UPDATE outbox SET refusal = ? WHERE record_id = ?", damaged)
        return list(filter(None, records.values()))

    def delivered(self, records: Iterable[Record], now: datetime) -> None:
        rows = [self._keys(each, route=each.route, ms=to_ms(now)) for each in records]
        with self._db:
            self._db.executemany(f"REPLACE INTO deliveries VALUES ({_ID}, :to, :ms)", rows)
            # If the route was learned while the report was under way, it goes once more.
            self._db.executemany(f"DELETE FROM outbox WHERE {_ROW} AND route = :route", rows)

    def postpone(self, record: Record) -> None:
        """Let the others go first, so that a report that its receiver chokes on blocks none.

        It stays ahead of the refused ones. If only they are left, one of them moves up.
        """
        waiting = "FROM outbox WHERE destination = :to AND refusal IS NULL"
        ahead = f"{waiting} AND turn < {_LAST_IN_LINE}"
        keys = self._keys(record)
        with self._db:
            self._db.execute(
                f"UPDATE outbox SET turn = (SELECT ifnull(max(turn), 0) + 1 {ahead}) WHERE {_ROW}",
                keys,
            )
            self._db.execute(
                f"""UPDATE outbox SET turn = 0 WHERE destination = :to AND record_id =
                    (SELECT record_id {waiting} AND turn >= {_LAST_IN_LINE} ORDER BY turn LIMIT 1)
                    AND NOT EXISTS
                    (SELECT 1 {ahead} AND route IS NOT NULL AND record_id != {_ID})""",
                keys,
            )

    def refused(self, record: Record, words: str) -> None:
        with self._db:
            self._db.execute(
                f"UPDATE outbox SET refusal = :words WHERE {_ROW}", self._keys(record, words=words)
            )

    def resend_refused(self) -> int:
        """Queue every refused or damaged report again, behind all new ones. Returns how many."""
        total = 0
        while True:  # In slices, so that no verdict waits long for the write lock.
            with self._db:
                changed = self._db.execute(
                    f"""UPDATE outbox SET refusal = NULL, turn = {_LAST_IN_LINE} + record_id
                        WHERE (record_id, destination) IN
                        (SELECT record_id, destination FROM outbox
                         WHERE destination = ? AND refusal IS NOT NULL LIMIT {_SLICE})""",
                    (self.destination,),
                ).rowcount
            total += changed
            if changed < _SLICE:
                return total

    def refusals(self, count: int) -> list[Refusal]:
        """Some of the reports that the destination has refused."""
        rows = self._db.execute(
            """SELECT record_id, refusal FROM outbox
               WHERE destination = ? AND refusal IS NOT NULL AND refusal != ? LIMIT ?""",
            (self.destination, DAMAGED, count),
        )
        return [
            Refusal(record.tire.barcode, record.result_id, words)
            for number, words in rows.fetchall()
            if (record := self._read(number))
        ]

    def damaged(self, count: int) -> list[int]:
        """The numbers of some records that were set aside as unreadable."""
        rows = self._db.execute(
            "SELECT record_id FROM outbox WHERE destination = ? AND refusal = ? LIMIT ?",
            (self.destination, DAMAGED, count),
        )
        return [number for (number,) in rows]

    def counts(self) -> tuple[int, int]:
        """How many reports are waiting, and how many were refused or set aside."""
        owed = backlog(self._db).get(self.destination, Backlog(0, 0))
        return owed.waiting, owed.refused

    def _read(self, number: int) -> Record | None:
        """None for a damaged one."""
        try:
            # As bytes, since text that is no UTF-8 would read as a fault of the disk.
            query = "SELECT CAST(body AS BLOB), CAST(result_id AS BLOB) FROM records WHERE id = ?"
            body, result_id = self._db.execute(query, (number,)).fetchone() or (b"", None)
            record = decode((body or b"").decode())
        except sqlite3.OperationalError:  # A busy or failing disk says nothing of this record.
            raise
        except (sqlite3.DatabaseError, ValueError):
            return None
        return record if record.result_id.encode() == result_id else None

    def _keys(self, record: Record, **more: object) -> dict[str, object]:
        return {"to": self.destination, "id": record.result_id, **more}

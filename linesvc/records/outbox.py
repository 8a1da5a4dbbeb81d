"""The reports that the MES has yet to take."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from linesvc.domain.values import Record
from linesvc.records.database import decode, to_ms

_ID = "(SELECT id FROM records WHERE result_id = :id)"


@dataclass(frozen=True)
class Refusal:
    barcode: str
    result_id: str
    words: str


class Outbox:
    """One thread at a time may call it. A row leaves only when the MES has confirmed it."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        # Losing one of these commits in a power cut only repeats a report, which is harmless.
        # Not waiting for the disk keeps the write lock free for the verdicts.
        self._db.execute("PRAGMA synchronous = NORMAL")

    def due(self, count: int) -> list[Record]:
        """The next reports to send. A tire's report waits for its route."""
        rows = self._db.execute(
            """SELECT body FROM outbox JOIN records ON id = record_id
               WHERE refusal IS NULL AND route IS NOT NULL ORDER BY turn LIMIT ?""",
            (count,),
        )
        return [decode(body) for (body,) in rows.fetchall()]

    def delivered(self, records: Iterable[Record], now: datetime) -> None:
        rows = [{"id": each.result_id, "route": each.route, "ms": to_ms(now)} for each in records]
        with self._db:
            self._db.executemany(
                "UPDATE records SET delivered_ms = :ms WHERE result_id = :id", rows
            )
            # If the route was learned while the report was under way, it goes once more.
            self._db.executemany(
                """DELETE FROM outbox WHERE record_id =
                   (SELECT id FROM records WHERE result_id = :id AND route = :route)""",
                rows,
            )

    def postpone(self, record: Record) -> None:
        """Move a report to the back, so that one that the MES chokes on blocks no other."""
        with self._db:
            self._db.execute(
                f"""UPDATE outbox SET turn = (SELECT max(turn) + 1 FROM outbox
                    WHERE refusal IS NULL) WHERE record_id = {_ID}""",
                {"id": record.result_id},
            )

    def refused(self, record: Record, words: str) -> None:
        with self._db:
            self._db.execute(
                f"UPDATE outbox SET refusal = :words WHERE record_id = {_ID}",
                {"id": record.result_id, "words": words},
            )

    def resend_refused(self) -> int:
        """Queue every refused report again, and return their number."""
        total = 0
        while True:  # In slices, so that no verdict waits long for the write lock.
            with self._db:
                changed = self._db.execute(
                    """UPDATE outbox SET refusal = NULL WHERE record_id IN
                       (SELECT record_id FROM outbox WHERE refusal IS NOT NULL LIMIT 1000)"""
                ).rowcount
            total += changed
            if changed < 1000:
                return total

    def refusals(self, count: int) -> list[Refusal]:
        rows = self._db.execute(
            """SELECT barcode, result_id, refusal FROM outbox JOIN records ON id = record_id
               WHERE refusal IS NOT NULL ORDER BY record_id LIMIT ?""",
            (count,),
        )
        return [Refusal(*row) for row in rows]

    def counts(self) -> tuple[int, int]:
        """How many reports are waiting, and how many were refused."""
        total, refused = self._db.execute("SELECT count(*), count(refusal) FROM outbox").fetchone()
        return total - refused, refused

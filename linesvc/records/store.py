"""The service's writes to the database."""

import sqlite3
from collections.abc import Iterable, Sequence
from datetime import datetime

from linesvc.domain.status import Alarm
from linesvc.domain.values import Record
from linesvc.records.database import decode, encode, to_ms
from linesvc.records.outbox import enqueue


class Store:
    """One thread at a time may call it. Every write is safe to repeat."""

    def __init__(
        self, connection: sqlite3.Connection, destinations: Sequence[str] = ("mes",)
    ) -> None:
        self._db = connection
        self._destinations = destinations

    def save(self, items: Iterable[Record | Alarm]) -> None:
        """Commit new or amended records, each with its outbox rows, and alarms: all or none."""
        with self._db:
            for item in items:
                if isinstance(item, Record):
                    self._save_record(item)
                else:
                    self._save_alarm(item)

    def _save_record(self, record: Record) -> None:
        (record_id,) = self._db.execute(
            """INSERT INTO records (result_id, created_ms, barcode, verdict, route, body)
               VALUES (?, ?, ?, ?, ?, ?)
               ON CONFLICT (result_id) DO UPDATE
               SET verdict = excluded.verdict, route = excluded.route, body = excluded.body
               RETURNING id""",
            (
                record.result_id,
                to_ms(record.created_at),
                record.tire.barcode,
                record.judgment.verdict,
                record.route,
                encode(record),
            ),
        ).fetchone()
        enqueue(self._db, record_id, record, self._destinations)

    def _save_alarm(self, alarm: Alarm) -> None:
        cleared_ms = to_ms(alarm.cleared_at) if alarm.cleared_at else None
        self._db.execute(
            """INSERT INTO alarms (code, detail, raised_ms, cleared_ms) VALUES (?, ?, ?, ?)
               ON CONFLICT (raised_ms, code) DO UPDATE SET cleared_ms = excluded.cleared_ms""",
            (alarm.fault.code, alarm.detail, to_ms(alarm.raised_at), cleared_ms),
        )

    def close_old_alarms(self, now: datetime) -> None:
        """End the alarms that stood when the service last stopped."""
        with self._db:
            self._db.execute(
                "UPDATE alarms SET cleared_ms = ? WHERE cleared_ms IS NULL", (to_ms(now),)
            )

    def latest(self, count: int) -> list[Record]:
        """The newest records and any that still lack a route, oldest first."""
        rows = self._db.execute(
            """SELECT id, body FROM (SELECT id, body FROM records ORDER BY id DESC LIMIT ?)
               UNION SELECT id, body FROM records WHERE route IS NULL ORDER BY id""",
            (count,),
        )
        return [decode(body) for _, body in rows]

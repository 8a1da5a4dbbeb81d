"""The service's writes to the database."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from pydantic import TypeAdapter

from linesvc.domain.faults import PLC_WRONG_RELEASE, Fault
from linesvc.domain.status import Alarm, Past, Uptime
from linesvc.domain.tire_count import TireCount
from linesvc.domain.values import Record, Route, Verdict
from linesvc.records.database import CHALLENGE, encode, from_ms, readable, to_ms
from linesvc.records.outbox import enqueue

Item = Record | Alarm | Uptime | TireCount

_COUNT = TypeAdapter(TireCount)
_RELEASES = (Route.RELEASED, Route.BYPASSED)
# The PLC of `run --simulate plc` has boot count 0, which the function block never has.
_OF_A_STAND_IN = """instr(body, '"tire":{"boot":0,') AND instr(body, '"simulated":true')"""
_LATEST_CHALLENGES = f"""id IN (SELECT id FROM records INDEXED BY records_not_passed
    WHERE verdict != 'PASS' AND verdict = '{CHALLENGE}' ORDER BY +id DESC LIMIT 1000)"""


class Store:
    """One thread at a time may call it. Every write is safe to repeat."""

    def __init__(
        self, connection: sqlite3.Connection, destinations: Sequence[str] = ("mes",)
    ) -> None:
        self._db = connection
        self._destinations = destinations

    def save(self, items: Iterable[Item]) -> list[Record]:
        """Commit new or amended items, each record with its outbox rows: all or none.

        Returns the records as they are stored.
        """
        records = []
        with self._db:
            for item in items:
                match item:
                    case Record():
                        records.append(self._noting_repeat(item))
                        self._save_record(records[-1])
                    case Alarm():
                        self._save_alarm(item)
                    case Uptime():
                        row = (to_ms(item.started_at), to_ms(item.seen_at), item.stopped)
                        self._db.execute("REPLACE INTO runs VALUES (?, ?, ?)", row)
                    case TireCount():
                        body = _COUNT.dump_json(item).decode()
                        self._db.execute("REPLACE INTO tire_count VALUES (1, ?)", (body,))
        return records

    def _noting_repeat(self, record: Record) -> Record:
        # Where the PLC gives no routes, a PASS is all that is known of a release.
        by_verdict = not record.plc_gives_route
        passed = record.route is Route.UNKNOWN and record.judgment.verdict is Verdict.PASS
        if not (record.tire.barcode and (record.route in _RELEASES or (by_verdict and passed))):
            return record
        earlier = self._db.execute(
            """SELECT created_ms FROM records WHERE barcode = ?
               AND (route IN (?, ?) OR (? AND verdict = 'PASS' AND route = 'unknown'))
               AND created_ms BETWEEN 0 AND 1 << 47  -- or it is damaged
               AND id < ifnull((SELECT id FROM records WHERE result_id = ?), 1 << 62)
               ORDER BY id DESC LIMIT 1""",
            (record.tire.barcode, *_RELEASES, by_verdict, record.result_id),
        ).fetchone()
        return replace(record, released_before=from_ms(earlier[0])) if earlier else record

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
                CHALLENGE if record.challenge else record.judgment.verdict,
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

    def resume(self, count: int, stand_in_plc: bool = False) -> Past:
        """What the last run left. The alarms that stood then are ended, as of its end.

        A stand-in PLC lasts for one run: it takes up no tire, and leaves none to the real one.
        """
        past = Past(
            records=[] if stand_in_plc else self.latest(count),
            wrong_release=self.standing(PLC_WRONG_RELEASE),
            challenges=self._records(_LATEST_CHALLENGES),
            count=None if stand_in_plc else self.tire_count(),
            stand_in_plc=stand_in_plc,
        )
        orphans = self._records(f"route IS NULL AND {_OF_A_STAND_IN}")
        with suppress(sqlite3.OperationalError), self._db:  # A full disk gets its alarm later.
            for record in orphans:
                self._save_record(replace(record, route=Route.UNKNOWN))
            self._db.execute(
                """UPDATE alarms SET cleared_ms = max(raised_ms, ifnull(
                       (SELECT max(seen_ms) FROM runs WHERE seen_ms <= ?), 0))
                   WHERE cleared_ms IS NULL""",
                (to_ms(datetime.now(UTC)),),  # A run under a wrong date may lie in the future.
            )
        return past

    def standing(self, fault: Fault) -> str | None:
        """The detail of this fault's alarm, if it stands."""
        row = self._db.execute(
            "SELECT detail FROM alarms WHERE code = ? AND cleared_ms IS NULL", (fault.code,)
        ).fetchone()
        return str(row[0]) if row else None

    def latest(self, count: int) -> list[Record]:
        """The line's newest records and any that still lack a route."""
        own = f"SELECT id FROM records WHERE NOT ({_OF_A_STAND_IN})"
        newest = f"SELECT id FROM ({own} ORDER BY id DESC LIMIT {count:d})"
        return self._records(f"id IN ({newest} UNION {own} AND route IS NULL)")

    def tire_count(self) -> TireCount | None:
        for (body,) in self._db.execute("SELECT CAST(body AS BLOB) FROM tire_count"):
            with suppress(ValueError):  # If it is damaged, the records say nearly as much.
                return _COUNT.validate_json(body)
        return None

    def _records(self, condition: str) -> list[Record]:
        """Oldest first, less damaged ones."""
        query = f"SELECT CAST(body AS BLOB) FROM records WHERE {condition} ORDER BY id"
        return [record for (body,) in self._db.execute(query) if (record := readable(body))]

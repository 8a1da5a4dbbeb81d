"""Questions put to the database. Each read is short, so none holds up the service's log.

An index says which records are meant, and they are then fetched by ID. So a damaged page costs
only the records on it: they are noted in `History.damage`, and the rest are returned.
"""

import itertools
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from linesvc.domain.barcode import bare_barcode
from linesvc.domain.errors import InputError
from linesvc.domain.period import Period
from linesvc.domain.ports.plc import RING_LENGTH
from linesvc.domain.status import Uptime
from linesvc.domain.tire_count import lead
from linesvc.domain.values import Record, Route, Verdict
from linesvc.records.database import (
    RAN_ON,
    database_path,
    decode,
    from_ms,
    open_for_reading,
    to_ms,
)
from linesvc.records.outbox import REPORTS_SQL, Backlog, Report, backlog, reports_from
from linesvc.records.tolerant_reads import TolerantReads

_BATCH = 100  # Few enough that the garbage collector finds them gone.
_ESCAPES = (Route.RELEASED.value, Route.BYPASSED.value, Route.DIVERT_FAILED.value)
_IN_PERIOD = "created_ms >= :start AND created_ms < :end"
# SQLite uses an index on an expression only if the query spells it in the same way.
_NOT_PASSED = f"verdict != 'PASS' AND {_IN_PERIOD}"
_TAIL_LENGTH = 10
_TAIL = " || ".join(f"substr(barcode, -{place}, 1)" for place in range(1, _TAIL_LENGTH + 1))
_ESCAPED = f"{_NOT_PASSED} AND route IN {_ESCAPES}"


@dataclass(frozen=True)
class StoredRecord:
    """A record, and its report to each destination. `reports` is None if they cannot be read."""

    id: int
    record: Record
    reports: Mapping[str, Report] | None

    @property
    def escaped(self) -> bool:
        """Whether the tire did not pass, yet did not go to the reject lane."""
        return self.record.judgment.verdict is not Verdict.PASS and self.record.route in _ESCAPES

    def report_state(self, destination: str) -> str | None:
        """None if no report was ever owed there."""
        if self.reports is None:
            return "unknown"
        return self.reports[destination].state if destination in self.reports else None


@dataclass(frozen=True)
class PastAlarm:
    code: str
    detail: str
    raised_at: datetime
    cleared_at: datetime | None


class History:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._read = TolerantReads(connection)
        self.damage = self._read.damage

    def of_barcode(self, barcode: str, limit: int | None = None) -> list[StoredRecord]:
        """The latest attempts at one tire, oldest first."""
        where, values = "barcode = :barcode", {"barcode": _as_text(barcode)}
        ids = self._read.indexed(f"WHERE {where} ORDER BY id DESC", limit, **values)
        if ids is None:
            ids = list(self._read.scanned(where, values))[::-1][:limit]
        return self._fetch(ids[::-1])

    def of_typed(self, text: str, limit: int | None = None) -> list[StoredRecord]:
        """Likewise, for a barcode as a keyboard or a hand scanner gives it."""
        bare = bare_barcode(text)
        return self.of_barcode(text, limit) or (self.of_barcode(bare, limit) if bare else [])

    def ending_in(self, tail: str, limit: int) -> list[StoredRecord]:
        """The attempts at every barcode with this end, in either letter case, newest first."""
        clause = f"""WHERE upper({_TAIL}) BETWEEN upper(:key) AND upper(:key) || char(0x10FFFF)
                     AND (:whole OR upper(substr(barcode, -length(:tail))) = upper(:tail))
                     ORDER BY +id DESC"""
        tail = _as_text(tail)
        key, whole = tail[::-1][:_TAIL_LENGTH], len(tail) <= _TAIL_LENGTH
        return self._select(clause, limit, key=key, whole=whole, tail=tail)

    def by_result_id(self, result_id: str) -> StoredRecord | None:
        return next(iter(self._select("WHERE result_id = :id", 1, id=_as_text(result_id))), None)

    def latest(self, limit: int) -> list[StoredRecord]:
        """The last on the belt first."""
        return _last_on_the_belt(self._select("ORDER BY id DESC", limit + RING_LENGTH), limit)

    def not_passed(self, verdict: Verdict, period: Period, limit: int) -> list[StoredRecord]:
        """Newest first."""
        clause = f"WHERE {_NOT_PASSED} AND verdict = :verdict ORDER BY created_ms DESC"
        found = self._select(clause, limit + RING_LENGTH, verdict=verdict, **_bounds(period))
        return _last_on_the_belt(found, limit)

    def escaped(
        self, period: Period, limit: int, rejects_first: bool = False
    ) -> list[StoredRecord]:
        """Newest first."""
        clause = f"WHERE {_ESCAPED} ORDER BY {'verdict, ' if rejects_first else ''}created_ms DESC"
        found = self._select(clause, limit + RING_LENGTH, **_bounds(period))
        return found[:limit] if rejects_first else _last_on_the_belt(found, limit)

    def count_escaped(self, period: Period) -> int:
        query = f"SELECT count(*) FROM records WHERE {_ESCAPED}"
        return sum(count for (count,) in self._read.rows("an index", query, _bounds(period)))

    def repeated(self, period: Period, limit: int) -> list[StoredRecord]:
        """Tires whose barcode was released before, newest first. It reads the whole period."""
        clause = f"WHERE {_IN_PERIOD} AND instr(body, :sign) ORDER BY created_ms DESC"
        return self._select(clause, limit, sign='"released_before":"', **_bounds(period))

    def during(self, period: Period, product: str | None = None) -> Iterator[StoredRecord]:
        """In order of time, a batch in memory at once: of one product, or of all."""
        return (a for a in self._during(period) if product in (None, a.record.product_code))

    def _during(self, period: Period) -> Iterator[StoredRecord]:
        values = _bounds(period) | {"id": -1}
        where = f"{_IN_PERIOD} AND (created_ms > :start OR id > :id)"
        query = f"SELECT created_ms, id FROM records WHERE {where} ORDER BY 1, 2 LIMIT {_BATCH}"
        with self.damage.noted_in("an index"):
            while keys := self._db.execute(query, values).fetchall():
                yield from self._fetch([record_id for _, record_id in keys])
                values["start"], values["id"] = keys[-1]
            return
        rest = self._read.scanned(where, values)
        while ids := list(itertools.islice(rest, _BATCH)):
            yield from self._fetch(ids)

    def count(self, period: Period) -> int:
        with self.damage.noted_in("an index"):
            query = f"SELECT count(*) FROM records WHERE {_IN_PERIOD}"
            return int(self._db.execute(query, _bounds(period)).fetchone()[0])
        return sum(1 for _ in self._read.scanned(_IN_PERIOD, _bounds(period)))

    def verdicts(self, period: Period) -> Counter[Verdict]:
        """From the indexes alone. Challenge tires are left out."""
        with self.damage.noted_in("an index"):
            total, not_passed, rejected, uninspected = self._db.execute(
                f"""SELECT (SELECT count(*) FROM records WHERE {_IN_PERIOD}), count(*),
                           count(*) FILTER (WHERE verdict = 'REJECT'),
                           count(*) FILTER (WHERE verdict = 'UNINSPECTED')
                    FROM records WHERE {_NOT_PASSED}""",
                _bounds(period),
            ).fetchone()
            counts = total - not_passed, rejected, uninspected
            return Counter(dict(zip(Verdict, counts, strict=True)))
        return Counter()

    def beginning(self) -> datetime | None:
        """The time of the first record or alarm."""
        times_ms = []
        for table, column in (("records", "created_ms"), ("alarms", "raised_ms")):
            with self.damage.noted_in("an index"):
                times_ms += self._db.execute(f"SELECT min({column}) FROM {table}").fetchone()
                continue
            first = f"SELECT {column} FROM {table} ORDER BY id LIMIT 1"
            times_ms += [ms for (ms,) in self._read.rows(f"the {table}", first, {})]
        return min((from_ms(ms) for ms in times_ms if ms is not None), default=None)

    def alarms(self, period: Period) -> list[PastAlarm]:
        """Those that stood at any time in the period, in the order raised."""
        query = """SELECT code, detail, raised_ms, cleared_ms FROM alarms
                   WHERE (cleared_ms IS NULL OR cleared_ms >= :start) AND raised_ms < :end
                   ORDER BY raised_ms"""
        rows = self._read.rows("the alarms", query, _bounds(period))
        return [
            PastAlarm(code, detail, from_ms(up), down and from_ms(down))
            for code, detail, up, down in rows
        ]

    def runs(self) -> list[Uptime]:
        """Oldest first."""
        query = "SELECT started_ms, seen_ms, stopped FROM runs ORDER BY started_ms"
        rows = self._read.rows("the service's runs", query, {})
        return [
            Uptime(from_ms(start), from_ms(seen), stopped == 1, stopped == RAN_ON)
            for start, seen, stopped in rows
        ]

    def backlog(self) -> Mapping[str, Backlog]:
        """The reports that each destination has yet to take."""
        with self.damage.noted_in("the outbox"):
            return backlog(self._db)
        return {}

    def _select(self, clause: str, limit: int, /, **values: object) -> list[StoredRecord]:
        """For the page, which cannot wait for a scan if an index is damaged."""
        return self._fetch(self._read.indexed(clause, limit, **values) or [])

    def _fetch(self, ids: Sequence[int]) -> list[StoredRecord]:
        rows, failed_ids = self._read.readable(f"id, barcode, body, 1, {REPORTS_SQL}", ids)
        bare_rows, lost_ids = self._read.readable("id, barcode, body, 0, NULL", failed_ids)
        self.damage.lost_ids.update(lost_ids)
        if bare_rows:
            self.damage.parts.add("the outbox")
        found = {}
        for record_id, barcode, body, has_reports, reports in rows + bare_rows:
            try:
                record = decode(body)
            except ValueError:
                self.damage.barcodes[record_id] = str(barcode)
            else:
                known = reports_from(reports) if has_reports else None
                found[record_id] = StoredRecord(record_id, record, known)
        # A page can also lose rows without a complaint from SQLite.
        self.damage.lost_ids.update(set(ids) - found.keys() - self.damage.barcodes.keys())
        return [found[record_id] for record_id in ids if record_id in found]


def _last_on_the_belt(newest_first: Sequence[StoredRecord], limit: int) -> list[StoredRecord]:
    """Missed tires are recorded in the order in which the PLC's ring is read, after later ones."""
    ordered: list[StoredRecord] = []
    for attempt in reversed(newest_first):
        place = len(ordered)
        while place and _came_before(attempt.record, ordered[place - 1].record):
            place -= 1
        ordered.insert(place, attempt)
    return ordered[::-1][:limit]


def _came_before(record: Record, other: Record) -> bool:
    if not (record.tire.boot and other.tire.boot):  # Such numbers start over with the service.
        return False
    return record.run == other.run and lead(other.tire.number, record.tire.number) > 0


def _bounds(period: Period) -> dict[str, int]:
    return {
        "start": to_ms(period.start) if period.start else 0,
        "end": to_ms(period.end) if period.end else 2**62,
    }


def _as_text(typed: str) -> str:
    """A terminal can hand over bytes that are no text, which SQLite refuses."""
    return typed.encode(errors="replace").decode()


@contextmanager
def open_history(data_dir: Path) -> Iterator[History]:
    """Raises `InputError` if the database cannot be read at all."""
    with closing(open_for_reading(data_dir)) as connection:
        try:
            yield History(connection)
        except sqlite3.Error as error:
            raise InputError(f"{database_path(data_dir)}: {error}") from None

"""Reads that go round a damaged page, and the note of what they had to leave out."""

import itertools
import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from linesvc.domain.text import printable
from linesvc.records.database import is_damage

_MOST_NAMED = 20
_BATCH = 2000


class LeftOut:
    """True if anything was damaged."""

    def __init__(self) -> None:
        self.barcodes: dict[int, str] = {}  # Of the records whose text makes no sense, by ID.
        self.lost_ids: set[int] = set()  # Of the records on pages that make none.
        self.parts: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self.barcodes or self.lost_ids or self.parts)

    @contextmanager
    def noted_in(self, part: str) -> Iterator[None]:
        """Leave the block if it meets a damaged page."""
        try:
            yield
        except sqlite3.Error as error:
            if not is_damage(error):
                raise
            self.parts.add(part)

    def lines(self) -> list[str]:
        lines = [f"a page of {part} is damaged" for part in sorted(self.parts)]
        numbered = enumerate(sorted(self.lost_ids))
        for _, run in itertools.groupby(numbered, lambda pair: pair[1] - pair[0]):
            first, *others = (record_id for _, record_id in run)
            which = f"records {first} to {others[-1]} are" if others else f"record {first} is"
            lines.append(f"{which} on a damaged page")
        lines += [
            f"record {record_id} is damaged, or from a newer linesvc (barcode {printable(barcode)})"
            for record_id, barcode in self.barcodes.items()
        ]
        unnamed = len(lines[_MOST_NAMED:])
        return [*lines[:_MOST_NAMED], f"and {unnamed:,} more"] if unnamed else lines


class TolerantReads:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._db.text_factory = lambda data: data.decode(errors="replace")
        self.damage = LeftOut()

    def rows(self, part: str, query: str, values: Mapping[str, object]) -> list[Any]:
        with self.damage.noted_in(part):
            return self._db.execute(query, values).fetchall()
        return []

    def indexed(self, clause: str, limit: int | None, /, **values: object) -> list[int] | None:
        """The IDs of records, or None if the index is damaged."""
        with self.damage.noted_in("an index"):
            rows = self._db.execute(f"SELECT id FROM records {clause} LIMIT {limit or -1}", values)
            return [record_id for (record_id,) in rows]
        return None

    def scanned(self, where: str, values: Mapping[str, object]) -> Iterator[int]:
        """The slow way to find records, which needs no index."""
        (last,) = self._db.execute("SELECT coalesce(max(id), 0) FROM records").fetchone()
        for first in range(1, last + 1, _BATCH):
            ids = range(first, min(first + _BATCH, last + 1))
            rows, lost_ids = self.readable("id", ids, where, values)
            self.damage.lost_ids.update(lost_ids)
            yield from (record_id for (record_id,) in rows)

    def readable(
        self, columns: str, ids: Sequence[int], where: str = "1", values: Mapping[str, object] = {}
    ) -> tuple[list[Any], list[int]]:
        """The rows that can be read and the IDs that cannot, told apart by bisection."""
        if not ids:
            return [], []
        query = f"""SELECT {columns} FROM records NOT INDEXED
                    WHERE id IN (SELECT value FROM json_each(:ids)) AND {where}"""
        try:
            return self._db.execute(query, {**values, "ids": json.dumps([*ids])}).fetchall(), []
        except sqlite3.Error as error:
            if not is_damage(error):
                raise
        if len(ids) == 1:
            return [], [*ids]
        rows, lost_ids = self.readable(columns, ids[: len(ids) // 2], where, values)
        more_rows, more_ids = self.readable(columns, ids[len(ids) // 2 :], where, values)
        return rows + more_rows, lost_ids + more_ids

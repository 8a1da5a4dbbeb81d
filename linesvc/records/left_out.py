"""What a reader of the database had to leave out."""

import itertools
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from linesvc.domain.text import printable
from linesvc.records.database import is_damage

_MOST_NAMED = 20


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

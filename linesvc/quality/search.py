"""Finds a tire by its barcode as a person types it, or as a hand scanner or Excel gives it."""

import re
import unicodedata

from linesvc.domain.barcode import bare_barcode
from linesvc.records.history import History, StoredRecord

SHORTEST_TAIL = 3


def plain(typed: str) -> str:
    """Only its letters and digits: no blanks, dashes, quotes or Code 39's stars."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", bare_barcode(typed)))


def search(history: History, typed: str, limit: int) -> list[StoredRecord]:
    """The attempts that the strictest reading finds, newest first."""
    readings = [each for each in dict.fromkeys((typed.strip(), plain(typed))) if each]
    for reading in (typed, *readings):
        if found := history.of_typed(reading, limit):
            return found[::-1]
    for reading in readings:
        if len(reading) >= SHORTEST_TAIL and (found := history.ending_in(reading, limit)):
            return found
    # Zeros in front are padding. What follows them is the whole code, and not the end of another.
    digits = plain(typed).lstrip("0").upper()
    ends_so = history.ending_in(digits, limit) if len(digits) >= SHORTEST_TAIL else []
    return [each for each in ends_so if each.record.tire.barcode.lstrip("0").upper() == digits]

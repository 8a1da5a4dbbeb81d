"""Reads what inspectors said of tires."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from linesvc.files.csv_input import Row, read_rows

_GOOD = ("pass", "passed", "ok", "good", "accept", "accepted", "qualified")
_BAD = ("reject", "rejected", "fail", "failed", "nok", "ng", "not ok", "bad", "unqualified")


@dataclass(frozen=True)
class Label:
    """A person's judgment. `level` is that of the tire's worst mark."""

    good: bool
    level: int | None


@dataclass(frozen=True)
class InspectorLabel(Label):
    row: Row
    barcode: str


def read_labels(path: Path) -> list[InspectorLabel]:
    rows = read_rows(path, ("barcode", "verdict"), ("level",))
    return [InspectorLabel(_is_good(row), _level(row), row, _barcode(row)) for row in rows]


def _barcode(row: Row) -> str:
    if re.fullmatch(r"\d([.,]\d+)?[Ee]\+\d+", row["barcode"]):
        raise row.error(
            f"a spreadsheet has rounded a barcode to {row['barcode']}; "
            "format that column as text and enter the barcodes again"
        )
    return row["barcode"]


def _is_good(row: Row) -> bool:
    word = unicodedata.normalize("NFKC", row["verdict"]).casefold().rstrip(".")
    if word not in _GOOD + _BAD:
        raise row.error(f"verdict {row['verdict']!r} must be PASS or REJECT")
    return word in _GOOD


def _level(row: Row) -> int | None:
    if row["level"].casefold() in ("", "-", "n/a", "na"):
        return None
    try:
        return (1, 2, 3, 4, 5).index(float(row["level"].replace(",", "."))) + 1
    except ValueError:
        raise row.error(f"level {row['level']!r} must be 1 to 5, or empty") from None

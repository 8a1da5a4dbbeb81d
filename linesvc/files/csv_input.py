"""Reads the CSV files that people type, or save from a spreadsheet."""

import csv
import io
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from linesvc.domain.errors import InputError

MAX_MEGABYTES = 20
_SEPARATORS = ",;\t"
_HEADER_WITHIN_LINES = 30
_SAVE_AS = "save the file as 'CSV UTF-8'"


@dataclass(frozen=True)
class Row:
    """One row's cells by column name: always text, so leading zeros stay.

    `others` holds the columns that were not asked for, under their names in lower case.
    """

    path: Path
    line: int
    cells: Mapping[str, str]
    others: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells[column]

    def error(self, message: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {message}")


def read_rows(
    path: Path,
    required_columns: Sequence[str],
    optional: Sequence[str] = (),
    most: int | None = None,
) -> list[Row]:
    """The rows below the header, which is the first line that names every required column.

    Column names are given in lower case and match in any case and order. Titles, empty rows and
    other columns are passed over. Every row has a value in each required column; an optional
    one that is absent reads as empty. It stops after the `most` rows.
    """
    lines = _read_lines(path)
    start, separator, header = _find_header(path, lines, required_columns)
    for name in (*required_columns, *optional):
        if header.count(name) > 1:
            raise InputError(f"{path}, line {start + 1}: two columns are named '{name}'")
    rows = []
    # A second column of a name gets a space after it, so that neither hides the other.
    before: Counter[str] = Counter()
    for at, name in enumerate(header):
        header[at] += " " * before[name]
        before[name] += bool(name)
    for line, cells in islice(_split(path, lines, start + 1, separator), most):
        named = dict(zip(header, cells, strict=False))
        asked = {name: named.pop(name, "") for name in (*required_columns, *optional)}
        row = Row(path, line, asked, named)
        if any(cells[len(header) :]):
            raise row.error(f"more cells than the header; quote a text that holds {separator!r}")
        for name, cell in row.cells.items():
            if not cell and name in required_columns:
                raise row.error(f"column '{name}' is empty")
            if "\N{REPLACEMENT CHARACTER}" in cell:
                raise row.error(f"column '{name}' is not UTF-8 text; {_SAVE_AS}")
        rows.append(row)
    if not rows:
        raise InputError(f"{path}: no rows below the header")
    return rows


def _read_lines(path: Path) -> list[str]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_MEGABYTES * 10**6 + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(data) > MAX_MEGABYTES * 10**6:
        raise InputError(f"{path}: larger than the limit of {MAX_MEGABYTES} MB")
    # Replacing lets through an accent in a column of remarks, which nobody reads.
    text = unicodedata.normalize("NFC", data.decode("utf-8-sig", errors="replace"))
    return list(io.StringIO(text, newline=None))


def _find_header(path: Path, lines: list[str], names: Sequence[str]) -> tuple[int, str, list[str]]:
    for index, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
            header = [cell.strip().strip('"').strip().casefold() for cell in line.split(separator)]
            if set(names) <= set(header):
                _, cells = next(_split(path, lines, index, separator))
                return index, separator, [cell.casefold() for cell in cells]
    raise InputError(
        f"{path}: no header row that names the columns {', '.join(names)}; "
        f"add one, and from a spreadsheet {_SAVE_AS}"
    )


def _split(
    path: Path, lines: list[str], start: int, separator: str
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row that holds anything, with the number of its first line."""
    # Strict, because a quote left open would swallow the rows below it without a word.
    trimmed = (line.rstrip(" \n") + "\n" for line in lines[start:])
    reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, [_as_shown(cell.strip()) for cell in cells]
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: check its quotation marks ({error})") from None


def _as_shown(cell: str) -> str:
    """Unwrap ="007", the form in which `linesvc export` keeps Excel from dropping zeros."""
    if len(cell) > 2 and cell.startswith('="') and cell.endswith('"'):
        return cell[2:-1].replace('""', '"')
    return cell

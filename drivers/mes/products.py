"""Expectations from a CSV table of products, for a plant with no MES to ask."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from linesvc.config.mes import MesConfig
from linesvc.domain import faults
from linesvc.domain.errors import InputError
from linesvc.domain.expectation import Expectation, Side, StatedSize
from linesvc.domain.faults import FaultError
from linesvc.domain.plant_words import NONE, near_miss, sort_fields, spelling
from linesvc.domain.wording import name_of
from linesvc.files.csv_input import Row, read_rows

MAX_ROWS = 20_000
_OPTIONAL = ("size", "angle_deg", *StatedSize.model_fields)
_EXCEL_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
_NUMBER = re.compile(
    r"(\d+(?:[.,]\d+)?E[+-]?\d+|\d+(?:[.,]\d{1,2}|[.,]\d{4,})?)\s?(?:mm|°|deg)?", re.IGNORECASE
)
_SPELLED_OUT = re.compile(r"[^?*]")
_BETWEEN_MARKS = re.compile(r"[,;+&/|\n]|\band\b", re.IGNORECASE)


class Products:
    """A row's barcode may hold ? for any one character, and end in * for any rest.

    Of the rows that fit a tire, the one that spells out the most of its barcode counts.
    Raises `InputError`.
    """

    def __init__(self, path: Path, config: MesConfig, side: Side | None) -> None:
        self.unknown_columns: set[str] = set()
        self._words = config.vocabulary(side)
        self._ignored = set(map(spelling, config.lookup.ignore))
        # Thousands of rows share a few ways to be marked.
        self._understood: dict[tuple[str, ...], Expectation] = {}
        self._rows: dict[str, tuple[int, Expectation]] = {}
        rows = read_rows(path, ("barcode", "product", "marks"), most=MAX_ROWS + 1)
        if len(rows) > MAX_ROWS:
            raise InputError(f"{path}: more than {MAX_ROWS:,} rows; let a * stand for serials")
        for row in rows:
            try:
                self._add(row, self._expectation(row))
            except ValueError as error:
                raise row.error(str(error)) from None
        self._forms = {_SPELLED_OUT.sub("#", pattern) for pattern in self._rows}

    @property
    def expectations(self) -> list[Expectation]:
        return [expectation for _, expectation in self._rows.values()]

    def as_table(self) -> dict[str, Any]:
        """Each row in words, under the key by which a change to it is listed."""
        rows = {pattern: _in_words(each) for pattern, (_, each) in self._rows.items()}
        return {"mes": {"products_file": rows}}

    def look_up(self, barcode: str) -> Expectation:
        patterns = (_in_form(barcode.upper(), form) for form in self._forms)
        fits = [(len(re.sub(r"[?*]", "", p)), *self._rows[p]) for p in patterns if p in self._rows]
        # Before any row with a *, which would take over from the spoiled one without a word.
        if barcode.isdigit() and barcode not in self._rows and barcode.lstrip("0") in self._rows:
            hint = "a row has it without its zeros; in Excel, format the column as text"
            raise FaultError(faults.PRODUCT_UNKNOWN, hint)
        if not fits:
            raise FaultError(faults.PRODUCT_UNKNOWN)
        (letters, line, expectation), *rest = sorted(fits, key=lambda fit: (-fit[0], fit[1]))
        for other_letters, other_line, other in rest:
            if other_letters == letters and other != expectation:
                detail = f"lines {line} and {other_line} both fit {barcode}, and differ"
                raise FaultError(faults.PRODUCTS_UNUSABLE, detail)
        return expectation

    def _add(self, row: Row, expectation: Expectation) -> None:
        pattern = row["barcode"].upper()
        for name in ("barcode", "product"):
            if _EXCEL_NUMBER.fullmatch(row[name]):
                remedy = "format the column as text, and retype"
                raise ValueError(f"Excel has rounded the {name} to {row[name]}; {remedy}")
        if "*" in pattern[:-1]:
            raise ValueError("a * can only end the barcode; write ? for each character before")
        line, first = self._rows.setdefault(pattern, (row.line, expectation))
        if first != expectation:
            raise ValueError(f"line {line} has the same barcode, and differs")

    def _expectation(self, row: Row) -> Expectation:
        heeded = {name: c for name, c in row.others.items() if spelling(name) not in self._ignored}
        columns, others = sort_fields(heeded, _OPTIONAL)
        if (key := (row["marks"], *columns, *columns.values())) not in self._understood:
            self._understood[key] = self._understand(row["marks"], columns)
        like = self._understood[key]
        if self._words.sides and sort_fields(others, ("side",))[0]:
            raise ValueError("name the side in each mark (inner red ring), not in a column")
        for name, cell in others.items():
            if (
                (meant := near_miss(name, cell))
                and meant not in columns
                and not getattr(like, meant)
            ):
                raise ValueError(
                    f"column '{name}' looks like {meant}; "
                    "rename it, or list it in mes.lookup.ignore"
                )
        self.unknown_columns.update(filter(None, others))
        return Expectation(row["product"], like.marks, like.size, like.angle_deg)

    def _understand(self, marks: str, columns: dict[str, str]) -> Expectation:
        given = {name: c for name, c in columns.items() if c.casefold() not in ("", NONE, "-")}
        lengths = {name: _number(given[name]) for name in StatedSize.model_fields if name in given}
        fields = {
            "marks": _marks(marks),
            "size": lengths or given.get("size"),
            "angle_deg": _number(given["angle_deg"]) if "angle_deg" in given else None,
        }
        return self._words.stated(fields).expectation()


class ProductsFile:
    """Follows the file as people edit it. One thread at a time may read it."""

    def __init__(
        self,
        path: Path,
        config: MesConfig,
        on_unknown_column: Callable[[str], None],
        side: Side | None = None,
    ) -> None:
        self._side = side
        self._path = path
        self._config = config
        self._on_unknown_column = on_unknown_column
        self._latest: tuple[object, Products] | None = None

    def stamp(self) -> object:
        """Differs after each save. Any thread may ask."""
        try:
            stat = self._path.stat()
        except OSError as error:
            return error.errno
        return stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino

    def look_up(self, barcode: str) -> Expectation:
        return self.current().look_up(barcode)

    def current(self) -> Products:
        """A table that has gone bad diverts tires: the one before it may be out of date."""
        stamp = self.stamp()
        if self._latest is None or self._latest[0] != stamp:
            try:
                self._latest = stamp, Products(self._path, self._config, self._side)
            except InputError as error:
                raise FaultError(faults.PRODUCTS_UNUSABLE, str(error)) from None
            for name in sorted(self._latest[1].unknown_columns):
                self._on_unknown_column(name)
        return self._latest[1]


def _in_words(row: Expectation) -> str:
    parts = [row.product_code, " + ".join(map(name_of, row.marks)) or NONE]
    if row.angle_deg is not None:
        parts.append(f"{row.angle_deg:g} degrees")
    if size := row.size:
        parts.append(
            f"{size.outer_diameter_mm:g} x {size.rim_diameter_mm:g} x {size.width_mm:g} mm"
        )
    return ", ".join(parts)


def _in_form(barcode: str, form: str) -> str:
    """The one pattern of this form, such as ??###*, that fits the barcode; empty if none can."""
    fixed = form.removesuffix("*")
    if len(barcode) < len(fixed) or (fixed == form and len(barcode) > len(fixed)):
        return ""
    letters = (c if sign == "#" else sign for c, sign in zip(barcode, fixed, strict=False))
    return "".join(letters) + form[len(fixed) :]


def _marks(cell: str) -> list[str]:
    marks = [] if cell.casefold() == NONE else list(filter(str.strip, _BETWEEN_MARKS.split(cell)))
    if not marks and cell.casefold() != NONE:
        raise ValueError(f"column 'marks' names no mark; for a tire with no marks, write {NONE}")
    return marks


def _number(cell: str) -> float:
    """With a decimal point or comma. Three digits after one could as well be thousands."""
    if match := _NUMBER.fullmatch(cell):
        return float(match[1].replace(",", "."))
    raise ValueError(f"write '{cell[:20]}' as a plain number, with two decimals at most")

"""Records as a CSV file that Excel opens without changing anything."""

import csv
import re
from collections.abc import Iterable
from typing import TextIO

from linesvc.domain.surface import SurfaceState
from linesvc.domain.surface_wording import describe_region
from linesvc.domain.text import printable
from linesvc.domain.wording import describe_mark, name_of
from linesvc.quality.record_words import local_time
from linesvc.records.history import StoredRecord

EXCEL_ROWS = 1_048_575
_COLUMNS = """time barcode verdict reasons summary route product expected_marks found_marks
    lowest_completeness surface surface_score surface_mode latency_ms mes_report simulated
    station software recipe model result_id time_utc defects mqtt_report
    released_before challenge side""".split()  # noqa: SIM905
_PLAIN_CODE = re.compile(r"[0-9A-Za-z][0-9A-Za-z ./:_-]{0,250}")


def write_csv(attempts: Iterable[StoredRecord], file: TextIO, separator: str) -> int:
    """Return the number of rows. Where ';' separates, the decimal mark is a comma."""
    writer = csv.writer(file, delimiter=separator, quoting=csv.QUOTE_ALL)
    writer.writerow(_COLUMNS)
    rows = 0
    for attempt in attempts:
        writer.writerow(_row(attempt, "," if separator == ";" else "."))
        rows += 1
    return rows


def _row(attempt: StoredRecord, decimal_mark: str) -> list[str]:
    def number(value: float | None, places: int) -> str:
        return "" if value is None else f"{value:.{places}f}".replace(".", decimal_mark)

    record = attempt.record
    expectation, versions = record.expectation, record.versions
    marks = record.findings.marks if record.findings else ()
    expected = expectation.marks if expectation else ()
    state = record.surface_state
    surface = record.findings and record.findings.surface
    if state is SurfaceState.UNCHECKED:  # A low score would read as a sound tire.
        surface = None
    return [
        local_time(record.created_at)[:19],
        _code(record.tire.barcode),
        record.judgment.verdict,
        " ".join(record.judgment.reasons),
        _text(record.judgment.summary),
        record.route or "",
        _code(record.product_code),
        _text(", ".join(map(name_of, expected))),
        _text(", ".join(map(describe_mark, marks))),
        number(min((mark.completeness for mark in marks), default=None), 2),
        "no defect" if state is SurfaceState.OK else state,
        number(surface.score if surface else None, 3),
        record.surface_mode,
        number(record.latency_ms, 0),
        attempt.report_state("mes") or "",
        "yes" if record.simulated else "no",
        *map(_code, (record.station, versions.software, versions.recipe, versions.model or "")),
        _code(record.result_id),
        record.created_at.isoformat(timespec="milliseconds"),
        "; ".join(map(describe_region, surface.regions if surface else ())),
        attempt.report_state("mqtt") or "",
        local_time(record.released_before)[:19] if record.released_before else "",
        record.challenge.outcome if record.challenge else "",
        record.side or "",
    ]


def _code(text: str) -> str:
    """Excel would turn 007, 1E5 or MAR-1 into a number or a date, but not the constant ="007"."""
    has_digit = any(map(str.isdigit, text))
    return f'="{text}"' if has_digit and _PLAIN_CODE.fullmatch(text) else _text(text)


def _text(text: str) -> str:
    """An apostrophe in front keeps anything that might start a formula from being one."""
    text = printable(text)
    return text if not text or text[0].isalnum() else f"'{text}"

"""A stored attempt in words, the same in the terminal, on the status page and in the report."""

from collections.abc import Callable
from datetime import datetime

from linesvc.domain.expectation import Expectation
from linesvc.domain.findings import LEVEL_NAMES, Mark
from linesvc.domain.surface import SurfaceMode, SurfaceState
from linesvc.domain.surface_wording import describe_coverage, describe_region
from linesvc.domain.text import printable
from linesvc.domain.tire_size import bead_ratio_error
from linesvc.domain.values import Record
from linesvc.domain.wording import (
    describe_flaws,
    describe_mark,
    describe_route,
    headline,
    label_of,
    name_of,
    spoken,
)
from linesvc.quality.places import describe_place
from linesvc.records.history import StoredRecord
from linesvc.records.outbox import Report
from linesvc.records.versions import Change

_LINK_NAMES = {"plc": "PLC", "mes": "MES", "mqtt": "MQTT", "opcua": "OPC UA"}


def local_time(moment: datetime) -> str:
    return moment.astimezone().isoformat(" ", "seconds")


def duration(seconds: float) -> str:
    """In its two largest units."""
    rest = round(seconds)
    parts: list[str] = []
    for unit, size_s in (("d", 86_400), ("h", 3600), ("min", 60), ("s", 1)):
        count, rest = divmod(rest, size_s)
        if count or parts:
            parts.append(f"{count} {unit}" if count else "")
    return " ".join(parts[:2]).strip() or "0 s"


def name_of_link(key: str) -> str:
    return _LINK_NAMES.get(key, key.capitalize())


def describe_measures(mark: Mark) -> str:
    """All but its completeness, which `describe_mark` gives as the verdict and the picture do."""
    level = f"level {mark.level} ({LEVEL_NAMES[mark.level]})"
    return f"{level}, {mark.size_mm:.1f} mm, contrast {mark.contrast:.2f}"


def describe_version(change: Change) -> str:
    signed = f", by {change.by}" if change.by else ""
    former = f" (version {change.first_number} before a restore)" if change.first_number else ""
    return f"Version {change.version}{former}, {local_time(change.time)}{signed}: {change.reason}"


FILTERS: dict[str, Callable[..., str]] = {
    "clock": lambda moment, form="%H:%M:%S": moment.astimezone().strftime(form),
    "duration": duration,
    "label": label_of,
    "link": name_of_link,
    "local_time": local_time,
    "number": "{:,.0f}".format,
    "printable": printable,
    "route": describe_route,
    "spoken": spoken,
    "summary": headline,
}


def facts(attempt: StoredRecord) -> dict[str, list[str]]:
    """Headings, each with its lines. The lines hold outside text, not yet escaped."""
    record = attempt.record
    versions, latency_ms = record.versions, record.latency_ms
    answered = "" if latency_ms is None else f", answered {latency_ms:.0f} ms after the beam"
    side = f", {record.side} sidewall" if record.side else ""
    return {
        "Reasons": [", ".join(map(spoken, record.judgment.reasons)) or "none"],
        "Expected": [_expected(record.expectation)],
        "Found": _found(record),
        "Surface": _surface(record),
        "Route": _route(record),
        **_reports(attempt),
        "Station": [f"{record.station}{side}, tire number {record.tire.number}{answered}"],
        "Versions": [
            f"linesvc {versions.software}, recipe {versions.recipe}, "
            f"model {versions.model or 'none'}"
            + (f" (version {versions.criteria})" if versions.criteria else "")
        ],
        "Result ID": [record.result_id],
    }


def _expected(expectation: Expectation | None) -> str:
    if expectation is None:
        return "not known"
    parts = [name_of(mark) for mark in expectation.marks] or ["no marks"]
    if expectation.angle_deg is not None:
        parts.append(f"{expectation.angle_deg:.0f} degrees apart")
    if expectation.size:
        parts.append(f"tire {expectation.size.outer_diameter_mm:.0f} mm across")
    product = f" (product {expectation.product_code})" if expectation.product_code else ""
    return ", ".join(parts) + product


def _found(record: Record) -> list[str]:
    if record.findings is None:
        return ["nothing: no picture was analyzed"]
    if record.findings.tire is None:
        return ["no tire"]
    marks = [_mark(mark) for mark in record.findings.marks] or ["no marks"]
    tire, size = record.findings.tire, record.expectation and record.expectation.size
    ratio = f", bead ratio {bead_ratio_error(tire, size):+z.1%}" if size else ""
    return [*marks, f"tire {tire.diameter_mm:.0f} mm across{ratio}"]


def _mark(mark: Mark) -> str:
    flaws = describe_flaws(mark)
    words = f"{describe_mark(mark)}, {describe_measures(mark)}, at {mark.bearing_deg:.0f} degrees"
    return f"{words}: {flaws}" if flaws else words


def _surface(record: Record) -> list[str]:
    findings, state = record.findings, record.surface_state
    if not (findings and (surface := findings.surface)):
        return [state]
    if state is SurfaceState.UNCHECKED:
        too_little = surface.state is SurfaceState.UNCHECKED
        return [f"{state}: {describe_coverage(surface) if too_little else 'an unfit picture'}"]
    parts = [
        f"{state} (score {surface.score:.2f}, limit {surface.threshold:.2f})",
        describe_coverage(surface),
        "a new mold" if surface.new_mold else surface.mold and f"mold {surface.mold}",
        "" if record.surface_mode is SurfaceMode.ENFORCE else "not enforced",
    ]
    defects = (f"{describe_region(r)}: {describe_place(r, findings)}" for r in surface.regions)
    return [", ".join(filter(None, parts)), *defects]


def _route(record: Record) -> list[str]:
    lines = [describe_route(record.route, record.judgment.verdict)]
    if record.released_before:
        lines.append(f"this barcode was already released {local_time(record.released_before)}")
    return lines


def _reports(attempt: StoredRecord) -> dict[str, list[str]]:
    if attempt.reports is None:
        return {"Reports": ["unknown: the outbox is damaged"]}
    return {
        f"{name_of_link(destination)} report": [_delivery(report)]
        for destination, report in attempt.reports.items()
    } or {"Reports": ["none owed: the record is kept on this PC"]}


def _delivery(report: Report) -> str:
    if report.refusal is not None:
        return f"refused: {report.refusal}"
    if report.delivered_at is None:
        return "waiting to be sent"
    when = local_time(report.delivered_at)
    if report.state == "waiting":
        return f"a correction is waiting to be sent (the first report went {when})"
    return f"delivered {when}"

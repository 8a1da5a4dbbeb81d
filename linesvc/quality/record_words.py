"""A stored attempt in words, the same in the terminal and on the status page."""

from datetime import datetime

from linesvc.domain.expectation import Expectation
from linesvc.domain.findings import LEVEL_NAMES, Mark
from linesvc.domain.surface import SurfaceMode
from linesvc.domain.values import Record, Route
from linesvc.records.history import StoredRecord

_ROUTES = {
    None: "not confirmed yet",
    Route.RELEASED: "released",
    Route.DIVERTED: "diverted",
    Route.BYPASSED: "released under the bypass key",
    Route.DIVERT_FAILED: "to be diverted, but it never reached the reject lane",
    Route.UNKNOWN: "unknown: the PLC never confirmed it",
}


def local_time(moment: datetime) -> str:
    return moment.astimezone().isoformat(" ", "seconds")


def spoken(name: str) -> str:
    return name.replace("_", " ")


def facts(attempt: StoredRecord) -> dict[str, list[str]]:
    """Headings, each with its lines. The lines hold outside text, not yet escaped."""
    record = attempt.record
    versions, latency_ms = record.versions, record.latency_ms
    answered = "" if latency_ms is None else f", answered {latency_ms:.0f} ms after the beam"
    return {
        "Reasons": [", ".join(map(spoken, record.judgment.reasons)) or "none"],
        "Expected": [_expected(record.expectation)],
        "Found": _found(record),
        "Surface": [_surface(record)],
        "Route": [_ROUTES[record.route]],
        "MES report": [_delivery(attempt)],
        "Station": [f"{record.station}, tire number {record.tire.number}{answered}"],
        "Versions": [
            f"linesvc {versions.software}, recipe {versions.recipe}, "
            f"model {versions.model or 'none'}"
        ],
        "Result ID": [record.result_id],
    }


def _expected(expectation: Expectation | None) -> str:
    if expectation is None:
        return "not known"
    parts = [f"{mark.color} {spoken(mark.shape)}" for mark in expectation.marks] or ["no marks"]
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
    return [*marks, f"tire {record.findings.tire.diameter_mm:.0f} mm across"]


def _mark(mark: Mark) -> str:
    flaws = ", ".join(map(spoken, mark.flaws))
    return (
        f"{mark.color} {spoken(mark.shape)} {mark.completeness:.1f}%, "
        f"level {mark.level} ({LEVEL_NAMES[mark.level]}), "
        f"{mark.size_mm:.1f} mm, at {mark.bearing_deg:.0f} degrees" + (flaws and f": {flaws}")
    )


def _surface(record: Record) -> str:
    surface = record.findings and record.findings.surface
    if not surface:
        return "not checked"
    return (
        f"{'defect' if surface.defective else 'no defect'} in the {surface.coverage:.0%} checked "
        f"(score {surface.score:.2f}, limit {surface.threshold:.2f})"
        + ("" if record.surface_mode is SurfaceMode.ENFORCE else ", not enforced")
    )


def _delivery(attempt: StoredRecord) -> str:
    if attempt.refusal is not None:
        return f"refused: {attempt.refusal}"
    if attempt.delivered_at:
        return f"delivered {local_time(attempt.delivered_at)}"
    return "waiting to be sent"

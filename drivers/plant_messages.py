"""What the station tells the plant, the same over REST, MQTT and OPC UA.

docs/mes-openapi.yaml describes the result. Plants rely on every field: only add.
"""

from typing import Any

from pydantic_core import from_json, to_json

from linesvc.domain.acceptance import Acceptance
from linesvc.domain.findings import Mark
from linesvc.domain.status import Status
from linesvc.domain.surface import Region, Surface, SurfaceMode, SurfaceState
from linesvc.domain.values import Record, Verdict


def result_of(record: Record) -> dict[str, Any]:
    findings = record.findings
    surface = findings.surface if findings else None
    checked = record.surface_state is not SurfaceState.UNCHECKED
    result = {
        "resultId": record.result_id,
        "creationTime": record.created_at,
        "stationId": record.station,
        "side": record.side,
        "partId": record.tire.barcode,
        "productId": record.expectation.product_code if record.expectation else None,
        "recipeId": record.versions.recipe,
        "modelId": record.versions.model,
        "softwareVersion": record.versions.software,
        "isSimulated": record.simulated,
        "isChallenge": record.challenge is not None,
        "plcBootCount": record.tire.boot,
        "tireNumber": record.tire.number,
        "verdict": record.judgment.verdict,
        "reasons": record.judgment.reasons,
        "summary": record.judgment.summary,
        "route": record.route,
        "releasedBefore": record.released_before,
        "accepted": _accepted(record.expectation.accepted if record.expectation else None),
        "marks": [_mark(mark) for mark in findings.marks] if findings else None,
        "surfaceEnforced": record.surface_mode is SurfaceMode.ENFORCE,
        "surfaceState": record.surface_state.name.lower(),
        "surface": _surface(surface) if surface and checked else None,
    }
    return dict(from_json(to_json(result, inf_nan_mode="null")))


def state_message(status: Status, state: str) -> dict[str, Any]:
    return {
        "state": state,
        "isSimulated": status.simulated,
        "links": dict(status.links),
        "counts": {verdict.value: status.counts.get(verdict, 0) for verdict in Verdict},
    }


def alarms_of(status: Status) -> list[dict[str, str]]:
    return [
        {
            "code": alarm.fault.code,
            "summary": alarm.fault.summary,
            "detail": alarm.detail,
            "effect": alarm.effect,
            "action": f"{alarm.action} {alarm.remedy}".strip(),
            "since": alarm.raised_at.isoformat(),
        }
        for alarm in status.alarms
    ]


def _accepted(acceptance: Acceptance | None) -> dict[str, Any] | None:
    if acceptance is None:
        return None
    return {
        "by": acceptance.by,
        "user": acceptance.user,
        "time": acceptance.time,
        "reason": acceptance.reason,
        "findings": acceptance.words,
        "resultId": acceptance.result_id,
    }


def _mark(mark: Mark) -> dict[str, Any]:
    return {
        "color": mark.color,
        "shape": mark.shape,
        "completeness": mark.completeness,
        "level": mark.level,
        "qualified": mark.qualified,
        "sizeMm": mark.size_mm,
        "bearingDeg": mark.bearing_deg,
    }


def _surface(surface: Surface) -> dict[str, Any]:
    return {
        "defective": surface.defective,
        "score": surface.score,
        "threshold": surface.threshold,
        "coverage": surface.coverage,
        "mold": surface.mold,
        "moldName": surface.mold_name,
        "newMold": surface.new_mold,
        "shapeSeen": surface.shape_seen,
        "regions": [_region(region) for region in surface.regions],
    }


def _region(region: Region) -> dict[str, Any]:
    return {
        "x": region.x,
        "y": region.y,
        "width": region.width,
        "height": region.height,
        "score": region.score,
        "kind": region.kind.name.lower(),
        "sizeMm": region.size_mm,
        "bearingDeg": region.bearing_deg,
        "clock": region.clock,
    }

"""The JSON that travels to and from the MES, as docs/mes-openapi.yaml describes it."""

from dataclasses import asdict
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveFloat, model_validator
from pydantic.alias_generators import to_camel
from pydantic_core import to_json

from linesvc.domain.expectation import Expectation, ExpectedMark, TireSize
from linesvc.domain.findings import Mark
from linesvc.domain.recipe import Shape
from linesvc.domain.surface import Surface, SurfaceMode
from linesvc.domain.values import Record

_ANY_CASE = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)


class _Reply(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, allow_inf_nan=False)


class _Size(_Reply):
    outer_diameter_mm: PositiveFloat
    rim_diameter_mm: PositiveFloat
    width_mm: PositiveFloat


class _Mark(_Reply):
    color: Annotated[str, Field(max_length=40), _ANY_CASE]
    shape: Annotated[Literal["solid_circle", "hollow_circle", "square", "triangle"], _ANY_CASE]


class ExpectationReply(_Reply):
    part_id: str
    product_id: Annotated[str, Field(max_length=200)]
    marks: Annotated[list[_Mark], Field(max_length=16)]
    size: _Size | None = None
    angle_deg: Annotated[float, Field(ge=0, le=360)] | None = None

    @model_validator(mode="after")
    def _angle_has_two_marks(self) -> Self:
        if self.angle_deg is not None and len(self.marks) < 2:
            raise ValueError("angleDeg needs two marks")
        return self

    def expectation(self, simulated: bool) -> Expectation:
        return Expectation(
            product_code=self.product_id,
            marks=tuple(ExpectedMark(mark.color, Shape(mark.shape)) for mark in self.marks),
            size=TireSize(**self.size.model_dump()) if self.size else None,
            angle_deg=self.angle_deg and min(self.angle_deg, 360 - self.angle_deg),
            simulated=simulated,
        )


class Receipt(_Reply):
    result_id: str


def result_json(record: Record) -> bytes:
    findings = record.findings
    result = {
        "resultId": record.result_id,
        "creationTime": record.created_at,
        "stationId": record.station,
        "partId": record.tire.barcode,
        "productId": record.expectation.product_code if record.expectation else None,
        "recipeId": record.versions.recipe,
        "modelId": record.versions.model,
        "softwareVersion": record.versions.software,
        "isSimulated": record.simulated,
        "plcBootCount": record.tire.boot,
        "tireNumber": record.tire.number,
        "verdict": record.judgment.verdict,
        "reasons": record.judgment.reasons,
        "summary": record.judgment.summary,
        "route": record.route,
        "marks": [_mark(mark) for mark in findings.marks] if findings else None,
        "surfaceEnforced": record.surface_mode is SurfaceMode.ENFORCE,
        "surface": _surface(findings.surface) if findings and findings.surface else None,
    }
    return to_json(result, inf_nan_mode="null")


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
        "regions": [asdict(region) for region in surface.regions],
    }

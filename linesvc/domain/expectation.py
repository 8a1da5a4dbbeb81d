"""What a tire should carry."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator

from linesvc.domain.acceptance import Acceptance
from linesvc.domain.recipe import Shape
from linesvc.domain.section import Section

SHAPE_WORDS = {shape.value: shape.value for shape in Shape if shape is not Shape.UNKNOWN}
SHAPE_WORDS |= {"circle": "solid_circle", "ring": "hollow_circle"}  # As the log has them.
ShapeName = Annotated[
    Literal["solid_circle", "hollow_circle", "square", "triangle"],
    BeforeValidator(lambda word: SHAPE_WORDS.get(word, word) if isinstance(word, str) else word),
]
InkName = Annotated[
    str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1, max_length=40)
]

# A metric size as the sidewall has it: 205/55R16, P225/45 ZR 17 94W, 315/80R22.5.
_DESIGNATION = re.compile(
    r"[A-Z]{0,2} ?(\d{3}) ?/ ?(\d\d) ?[A-Z]?[RDB-]F? ?(\d\d(?:[.,]5)?)(?![\d.,]).*", re.IGNORECASE
)


class Side(StrEnum):
    """A tire's sidewall, as it is mounted on the car."""

    OUTER = "outer"
    INNER = "inner"


@dataclass(frozen=True)
class TireSize:
    outer_diameter_mm: float
    rim_diameter_mm: float
    width_mm: float


@dataclass(frozen=True)
class ExpectedMark:
    color: str
    shape: Shape


@dataclass(frozen=True)
class Expectation:
    """What the MES says is on one tire. `angle_deg` (0 to 180) is between its first two marks.

    `accepted` is what a person has allowed it to carry besides, after a repair.
    """

    product_code: str
    marks: tuple[ExpectedMark, ...]
    size: TireSize | None = None
    angle_deg: float | None = None
    simulated: bool = False
    accepted: Acceptance | None = None


class StatedSize(Section):
    outer_diameter_mm: Annotated[float, Field(gt=0, le=5000)]
    """Across the tread"""
    rim_diameter_mm: Annotated[float, Field(gt=0, le=5000)]
    """Across the bead seat"""
    width_mm: Annotated[float, Field(gt=0, le=5000)]
    """From sidewall to sidewall"""

    @model_validator(mode="before")
    @classmethod
    def _from_designation(cls, size: object) -> object:
        if not isinstance(size, str):
            return size
        if not (match := _DESIGNATION.fullmatch(size.strip())):
            raise ValueError("must be a size such as 205/55R16, or its three lengths in mm")
        width_mm, aspect, rim_inches = (float(part.replace(",", ".")) for part in match.groups())
        rim_mm = round(rim_inches * 25.4, 1)
        outer_mm = round(rim_mm + 2 * width_mm * aspect / 100, 1)
        return {"outer_diameter_mm": outer_mm, "rim_diameter_mm": rim_mm, "width_mm": width_mm}

    @model_validator(mode="after")
    def _is_a_tire(self) -> Self:
        # A rim in inches beside an outer diameter in millimeters is the usual mistake.
        if not self.outer_diameter_mm / 10 < self.rim_diameter_mm < self.outer_diameter_mm:
            raise ValueError("the rim does not fit the outer diameter; give both in mm")
        return self


class StatedMark(Section):
    color: InkName
    """An ink of the recipe"""
    shape: ShapeName
    """The stamp's shape"""


class StatedExpectation(Section):
    """An expectation as an MES, a table or the config states it, and the limits of all three."""

    product_code: Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)] = ""
    """The product, for the records and for its own recipe"""
    marks: Annotated[tuple[StatedMark, ...], Field(max_length=16)]
    """Each mark's color and shape; empty if the tire must carry none"""
    size: StatedSize | None = None
    """Such as "205/55R16", or a table of its three lengths"""
    angle_deg: Annotated[float, Field(ge=0, le=360)] | None = None
    """Between the first two marks, either way round"""

    @field_validator("angle_deg", mode="before")
    @classmethod
    def _is_no_flag(cls, angle: object) -> object:
        if isinstance(angle, bool):
            raise ValueError("must be a number")
        return angle

    @model_validator(mode="after")
    def _angle_has_two_marks(self) -> Self:
        if self.angle_deg is not None and len(self.marks) < 2:
            raise ValueError("an angle needs two marks")
        return self

    def expectation(self, simulated: bool = False) -> Expectation:
        return Expectation(
            product_code=self.product_code,
            marks=tuple(ExpectedMark(mark.color, Shape(mark.shape)) for mark in self.marks),
            size=TireSize(**self.size.model_dump()) if self.size else None,
            angle_deg=self.angle_deg and min(self.angle_deg, 360 - self.angle_deg),
            simulated=simulated,
        )

"""What a good tire looks like on this line, in millimeters."""

import hashlib
import itertools
import math
from enum import StrEnum
from typing import Annotated, Self

from pydantic import Field, PositiveFloat, field_validator, model_validator

from linesvc.domain.section import Section

Share = Annotated[float, Field(ge=0, le=1)]
Channel = Annotated[int, Field(ge=0, le=255)]
Ink = tuple[Channel, Channel, Channel]
StampSize = Annotated[float, Field(ge=3, le=40)]
Limit = Annotated[float, Field(ge=50, lt=95)]

UNKNOWN_COLOR = "unknown"
MIN_MM_PER_PX = 0.01
MAX_MM_PER_PX = 10.0

_MIN_INK_LEVEL = 64
_MIN_INK_DIFFERENCE = 0.15


class Shape(StrEnum):
    SOLID_CIRCLE = "solid_circle"
    HOLLOW_CIRCLE = "hollow_circle"
    SQUARE = "square"
    TRIANGLE = "triangle"
    UNKNOWN = "unknown"


class Stamps(Section):
    """The size of each intact mark: the diameter of a circle, the side of the others."""

    solid_circle_mm: StampSize = 11.0
    hollow_circle_mm: StampSize = 11.0
    hole_mm: PositiveFloat = 5.5
    square_mm: StampSize = 10.0
    triangle_mm: StampSize = 14.0
    tolerance: Annotated[float, Field(ge=0, le=0.25)] = 0.05

    @model_validator(mode="after")
    def _hole_leaves_a_ring(self) -> Self:
        if not 0.2 <= self.hole_mm / self.hollow_circle_mm <= 0.8:
            raise ValueError("hole_mm must be between 20% and 80% of hollow_circle_mm")
        return self

    @property
    def sizes_mm(self) -> dict[Shape, float]:
        return {
            Shape.SOLID_CIRCLE: self.solid_circle_mm,
            Shape.HOLLOW_CIRCLE: self.hollow_circle_mm,
            Shape.SQUARE: self.square_mm,
            Shape.TRIANGLE: self.triangle_mm,
        }


class MarkLimits(Section):
    """What a mark must exceed: completeness in percent, and its share of the ink's contrast."""

    circle_above: Limit = 90.0
    polygon_above: Limit = 86.0
    min_contrast: Annotated[float, Field(ge=0.1, le=0.9)] = 0.45


class LightLimits(Section):
    """The light under which a picture can be judged. Levels run from 0 (black) to 1."""

    min_rubber_level: Share = 0.05
    max_saturated_share: Share = 0.05
    background_level: Share | None = None
    background_tolerance: Share = 0.25


class Recipe(Section):
    mm_per_px: Annotated[float, Field(ge=MIN_MM_PER_PX, le=MAX_MM_PER_PX)] = 0.4
    camera_gamma: Annotated[float, Field(ge=1, le=3)] | None = None
    min_tire_mm: PositiveFloat = 540.0
    max_tire_mm: PositiveFloat = 760.0
    tire_size_tolerance: Share = 0.12
    angle_tolerance_deg: Annotated[float, Field(gt=0, le=180)] = 10.0
    inks: dict[str, Ink] = Field(
        default={"red": (230, 45, 45), "yellow": (240, 210, 45), "white": (240, 240, 235)},
        min_length=1,
    )
    stamps: Stamps = Stamps()
    marks: MarkLimits = MarkLimits()
    light: LightLimits = LightLimits()

    @field_validator("inks")
    @classmethod
    def _inks_can_be_named(cls, inks: dict[str, Ink]) -> dict[str, Ink]:
        for name, ink in inks.items():
            if not name or name != name.strip().lower() or not name.isprintable():
                raise ValueError(f"write the ink name {name!r} in lower case, without padding")
            if name == UNKNOWN_COLOR:
                raise ValueError(f"{name!r} is kept for a color that matches no ink")
            if max(ink) < _MIN_INK_LEVEL:
                raise ValueError(f"{name} is as dark as rubber; give red, green, blue of 0 to 255")
        for first, second in itertools.combinations(inks, 2):
            if math.dist(_tint(inks[first]), _tint(inks[second])) < _MIN_INK_DIFFERENCE:
                raise ValueError(f"{first} and {second} are too alike to be told apart")
        return inks

    @model_validator(mode="after")
    def _tire_sizes_are_in_order(self) -> Self:
        if self.min_tire_mm > self.max_tire_mm:
            raise ValueError("min_tire_mm must not exceed max_tire_mm")
        return self

    @property
    def id(self) -> str:
        """A name that changes whenever any value does."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:12]

    def qualified_above(self, shape: Shape) -> float:
        """The completeness, in percent, that a mark must exceed."""
        is_polygon = shape in (Shape.SQUARE, Shape.TRIANGLE)
        return self.marks.polygon_above if is_polygon else self.marks.circle_above


def _tint(ink: Ink) -> list[float]:
    """The color without its brightness, which changes with the light."""
    return [channel / max(ink) for channel in ink]

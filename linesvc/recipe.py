"""What a good tire looks like on this line, in millimeters."""

import hashlib
from enum import StrEnum
from typing import Annotated

from pydantic import Field, PositiveFloat

from linesvc.section import Section

Share = Annotated[float, Field(ge=0, le=1)]
Channel = Annotated[int, Field(ge=0, le=255)]

UNKNOWN_COLOR = "unknown"


class Shape(StrEnum):
    SOLID_CIRCLE = "solid_circle"
    HOLLOW_CIRCLE = "hollow_circle"
    SQUARE = "square"
    TRIANGLE = "triangle"
    UNKNOWN = "unknown"


class Stamps(Section):
    """The size of each intact mark."""

    solid_circle_mm: PositiveFloat = 11.0
    hollow_circle_mm: PositiveFloat = 11.0
    hole_mm: PositiveFloat = 5.5
    square_mm: PositiveFloat = 10.0
    triangle_mm: PositiveFloat = 14.0
    tolerance: Share = 0.05


class LightLimits(Section):
    """The light under which a picture can be judged. Levels run from 0 (black) to 1."""

    min_rubber_level: Share = 0.05
    max_saturated_share: Share = 0.05
    background_level: Share | None = None
    background_tolerance: Share = 0.25


class Recipe(Section):
    mm_per_px: PositiveFloat = 0.4
    min_tire_mm: PositiveFloat = 540.0
    max_tire_mm: PositiveFloat = 760.0
    tire_size_tolerance: Share = 0.12
    angle_tolerance_deg: Annotated[float, Field(gt=0, le=180)] = 10.0
    inks: dict[str, tuple[Channel, Channel, Channel]] = Field(
        default={"red": (230, 45, 45), "yellow": (240, 210, 45), "white": (240, 240, 235)}
    )
    stamps: Stamps = Stamps()
    light: LightLimits = LightLimits()

    @property
    def id(self) -> str:
        """A name that changes whenever any value does."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:12]

    def qualified_above(self, shape: Shape) -> float:
        """The completeness, in percent, that a mark must exceed."""
        return 86.0 if shape in (Shape.SQUARE, Shape.TRIANGLE) else 90.0

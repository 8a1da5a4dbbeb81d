"""What a good tire looks like on this line, in millimeters."""

import hashlib
import itertools
import math
from enum import StrEnum
from typing import Annotated, Self

from pydantic import Field, ValidationError, field_validator, model_validator
from pydantic_core import to_json

from linesvc.domain.section import Overrides, Section, overrides_of

Share = Annotated[float, Field(ge=0, le=1)]
Channel = Annotated[int, Field(ge=0, le=255)]
Ink = tuple[Channel, Channel, Channel]
StampSize = Annotated[float, Field(ge=3, le=40)]
TireDiameter = Annotated[float, Field(ge=10, le=5000)]
Limit = Annotated[float, Field(ge=50, lt=95)]
SizeTolerance = Annotated[float, Field(ge=0, le=0.5)]
RatioTolerance = Annotated[float, Field(ge=0.002, le=0.25)]
RatioOffset = Annotated[float, Field(ge=-0.2, le=0.2)]
AngleTolerance = Annotated[float, Field(gt=0, le=90)]

UNKNOWN_COLOR = "unknown"
MIN_MM_PER_PX = 0.01
MAX_MM_PER_PX = 10.0

_MIN_INK_LEVEL = 64
_MIN_INK_DIFFERENCE = 0.15
# At their defaults these stay out of the ID, so that a recipe of release 0.1.0 keeps its own.
_LATER_KEYS = (
    "bead_ratio_tolerance",
    "bead_ratio_offset",
    "products",
    "scale_width_mm",
    "camera_height_mm",
)
_LAST_KEYS = ("light", "products")  # The order of the keys is part of every stored ID.


class Shape(StrEnum):
    SOLID_CIRCLE = "solid_circle"
    HOLLOW_CIRCLE = "hollow_circle"
    SQUARE = "square"
    TRIANGLE = "triangle"
    UNKNOWN = "unknown"


class Stamps(Section):
    """The size of each intact mark."""

    solid_circle_mm: StampSize = 11.0
    """The diameter of a solid circle"""
    hollow_circle_mm: StampSize = 11.0
    """The outer diameter of a ring"""
    hole_mm: Annotated[float, Field(ge=0.6, le=32)] = 5.5
    """The diameter of a ring's hole"""
    square_mm: StampSize = 10.0
    """The side of a square"""
    triangle_mm: StampSize = 14.0
    """The side of a triangle"""
    tolerance: Annotated[float, Field(ge=0, le=0.25)] = 0.05
    """The share by which an intact mark's size may differ from its stamp's"""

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
    """What a mark must exceed."""

    circle_above: Limit = 90.0
    """The completeness, in percent, that a circle or a ring must exceed"""
    polygon_above: Limit = 86.0
    """The same for a square or a triangle"""
    min_contrast: Annotated[float, Field(ge=0.1, le=0.9)] = 0.45
    """With a smaller share of its ink's contrast, a mark is faded"""


class LightLimits(Section):
    """The light under which a picture can be judged. No value switches a check off."""

    min_rubber_level: Annotated[float, Field(ge=0.005, le=0.9)] = 0.05
    """With darker rubber (0 is black, 1 white), a tire is UNINSPECTED"""
    max_saturated_share: Annotated[float, Field(ge=0, le=0.5)] = 0.05
    """With more of the sidewall saturated, a tire is UNINSPECTED"""
    background_level: Annotated[float, Field(ge=0.005, le=1)] | None = None
    """The belt's brightness under the right light. A real camera needs it taught"""
    background_tolerance: Annotated[float, Field(ge=0.01, le=0.9)] = 0.25
    """The share by which the belt's brightness may differ from that"""


class ProductStamps(overrides_of(Stamps)):  # type: ignore[misc]
    pass


class ProductMarkLimits(overrides_of(MarkLimits)):  # type: ignore[misc]
    pass


class Product(Overrides):
    """Where one product differs from the recipe. Camera and light are the line's, for all."""

    min_tire_mm: TireDiameter | None = None
    """Its smallest outer diameter, if the MES gives no size"""
    max_tire_mm: TireDiameter | None = None
    """Its largest"""
    tire_size_tolerance: SizeTolerance | None = None
    """In place of the recipe's"""
    bead_ratio_tolerance: RatioTolerance | None = None
    """In place of the recipe's"""
    bead_ratio_offset: RatioOffset | None = None
    """In place of the recipe's"""
    angle_tolerance_deg: AngleTolerance | None = None
    """In place of the recipe's"""
    inks: dict[str, Ink] | None = None
    """Inks to add to the recipe's, or to replace those of the same name"""
    stamps: ProductStamps | None = None
    marks: ProductMarkLimits | None = None


class Calibration(Section):
    """How the line's camera and light show any tire."""

    mm_per_px: Annotated[float, Field(ge=MIN_MM_PER_PX, le=MAX_MM_PER_PX)] = 0.4
    """The picture's scale at the sidewall of a tire that is `scale_width_mm` wide"""
    scale_width_mm: Annotated[float, Field(ge=50, le=1500)] = 205.0
    """The width of the tire on which the scale was taught"""
    camera_height_mm: Annotated[float, Field(ge=500, le=10_000)] | None = None
    """From the lens to the belt. With it, the scale is worked out for each tire's width"""
    camera_gamma: Annotated[float, Field(ge=1, le=3)] | None = None
    """1 with the camera's gamma off, 2.2 for sRGB. Set it if you know it"""
    light: LightLimits = LightLimits()

    @model_validator(mode="after")
    def _camera_is_above_the_tire(self) -> Self:
        if self.camera_height_mm and self.camera_height_mm < 1.5 * self.scale_width_mm:
            raise ValueError("camera_height_mm runs from the lens to the belt, far over the tire")
        return self

    def mm_per_px_at(self, width_mm: float) -> float:
        """A wider tire's sidewall lies nearer to the lens. This needs the camera's height."""
        if (height_mm := self.camera_height_mm) is None:
            return self.mm_per_px
        distance_mm = max(height_mm - width_mm, height_mm / 4)
        return self.mm_per_px * distance_mm / (height_mm - self.scale_width_mm)


class Specification(Section):
    """What a product's tires and marks must be like, whichever camera shows them."""

    min_tire_mm: TireDiameter = 540.0
    """The outer diameter of the line's smallest tire"""
    max_tire_mm: TireDiameter = 760.0
    """The outer diameter of the line's largest tire"""
    tire_size_tolerance: SizeTolerance = 0.12
    """The share by which the outer diameter may differ from the MES's size, or from that range"""
    bead_ratio_tolerance: RatioTolerance = 0.02
    """The share by which the [bead ratio](products.md#the-wrong-tire) may differ from the MES's"""
    bead_ratio_offset: RatioOffset = 0.0
    """The mean `bead ratio` that `trace` shows for tires of the right size. -1.2% is -0.012"""
    angle_tolerance_deg: AngleTolerance = 10.0
    """By how much the angle between two marks may be off"""
    inks: dict[str, Ink] = Field(
        default={"red": (230, 45, 45), "yellow": (240, 210, 45), "white": (240, 240, 235)},
        min_length=1,
    )
    """Each ink's name, with its red, green and blue as the camera sees them"""
    stamps: Stamps = Stamps()
    marks: MarkLimits = MarkLimits()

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

    def qualified_above(self, shape: Shape) -> float:
        """The completeness, in percent, that a mark must exceed."""
        is_polygon = shape in (Shape.SQUARE, Shape.TRIANGLE)
        return self.marks.polygon_above if is_polygon else self.marks.circle_above


class Recipe(Specification, Calibration):
    products: dict[str, Product] = Field(default={}, max_length=10_000)
    """For each `productId` that differs, a table of what does"""

    @model_validator(mode="after")
    def _products_make_recipes(self) -> Self:
        for code in self.products:
            if not code or code != code.strip() or not code.isprintable():
                raise ValueError(f"write the product code {code!r} as the MES does, unpadded")
            try:
                Recipe.model_validate(self.for_product(code).model_dump())
            except ValidationError as error:
                problem = error.errors()[0]["msg"].removeprefix("Value error, ")
                raise ValueError(f"products.{code}: with what it inherits, {problem}") from None
        return self

    @property
    def id(self) -> str:
        """A name that changes whenever any value does, in any product."""
        unused = {key for key in _LATER_KEYS if getattr(self, key) == getattr(Recipe(), key)}
        values = self.model_dump(mode="json", exclude=unused)
        in_order = sorted(values.items(), key=lambda item: item[0] in _LAST_KEYS)
        return hashlib.sha256(to_json(dict(in_order))).hexdigest()[:12]

    def for_product(self, code: str) -> "Recipe":
        """The recipe of one product alone. A code with no table gets the line's own values."""
        if not self.products:
            return self
        own = self.products[code].model_dump() if code in self.products else {}
        for key, value in own.items():
            if isinstance(inherited := getattr(self, key), Section):
                own[key] = inherited.model_copy(update=value)
            elif isinstance(inherited, dict):
                own[key] = inherited | value
        return self.model_copy(update={**own, "products": {}})


def _tint(ink: Ink) -> list[float]:
    """The color without its brightness, which changes with the light."""
    return [channel / max(ink) for channel in ink]

"""What a tire should carry."""

from dataclasses import dataclass

from linesvc.domain.recipe import Shape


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
    """What the MES says is on one tire. `angle_deg` (0 to 180) is between its first two marks."""

    product_code: str
    marks: tuple[ExpectedMark, ...]
    size: TireSize | None = None
    angle_deg: float | None = None
    simulated: bool = False

"""One impression of a stamp, with an exactly known share of its area inked."""

import math
from dataclasses import dataclass
from enum import StrEnum

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Recipe, Shape, Stamps
from sim.render.paint import Color, Field, Points, clouds, paint, turn

SHAPES = tuple(shape for shape in Shape if shape is not Shape.UNKNOWN)

_RECIPE = Recipe()
_TEXELS = 200


class Wear(StrEnum):
    CHORD = "chord"
    SCRATCHED = "scratched"
    BITTEN = "bitten"
    MOTTLED = "mottled"
    SPLIT = "split"  # By a vent hair or a rib of the relief.
    PITTED = "pitted"
    FRAYED = "frayed"  # At the rim, and more on one side.


@dataclass(frozen=True)
class Impression:
    """`inked` is the percentage of its own outline that has ink; `wear` is how the rest was lost.

    A shrunken mark has a `scale` well under 1, and a faded one such an `opacity`.
    `ink` replaces the default recipe's ink for `color`. `soft_mm` is how far it has bled.
    """

    color: str
    shape: Shape
    inked: float = 100.0
    wear: Wear = Wear.CHORD
    scale: float = 1.0
    opacity: float = 1.0
    angle_deg: float = 0.0
    seed: int = 0
    ink: Color | None = None
    stamps: Stamps = _RECIPE.stamps
    soft_mm: float = 0.0


def paint_mark(
    picture: Pixels,
    mark: Impression,
    x: float,
    y: float,
    px_per_mm: float | Points,
    light: Field | None = None,
) -> None:
    """Paint the mark, sharp, on any RGB picture, with its intact outline centered on (x, y).

    `px_per_mm` is a number, or a 2 x 2 matrix for a slanted view. `light` is as `paint` takes it.
    """
    coverage, texel_mm = inked_area(mark)
    view = px_per_mm if isinstance(px_per_mm, np.ndarray) else np.eye(2) * px_per_mm
    placing = view @ turn(mark.angle_deg) * texel_mm * mark.scale
    ink = mark.ink or _RECIPE.inks[mark.color]
    if mark.soft_mm:
        spread = mark.soft_mm / texel_mm / mark.scale
        padded = np.pad(coverage, math.ceil(3 * spread))
        coverage = np.asarray(cv2.stackBlur(padded, (2 * round(2.4 * spread) + 1,) * 2), np.float32)
    paint(picture, coverage * np.float32(mark.opacity), ink, (x, y), placing, light)


def inked_area(mark: Impression) -> tuple[Field, float]:
    """Where the ink is (0 or 1), and the size of a texel in millimeters."""
    stamps = mark.stamps
    reach_mm = 1.02 * max(
        stamps.solid_circle_mm / 2,
        stamps.hollow_circle_mm / 2,
        stamps.square_mm / 2,
        stamps.triangle_mm / math.sqrt(3),
    )
    axis, texel_mm = np.linspace(-reach_mm, reach_mm, _TEXELS, retstep=True, dtype=np.float32)
    x, y = axis[None], axis[:, None]
    area = _outline(mark.shape, stamps, x, y)
    inside = np.flatnonzero(area)
    # Ink goes from the weakest texels first, so any share can be removed exactly.
    if lost := round(inside.size * (1 - mark.inked / 100)):
        grip = _grip(mark, x, y, reach_mm).ravel()[inside]
        area.ravel()[inside[np.argpartition(grip, lost - 1)[:lost]]] = 0
    return area, float(texel_mm)


def _outline(shape: Shape, stamps: Stamps, x: Field, y: Field) -> Field:
    across = 2 * np.sqrt(x * x + y * y)
    match shape:
        case Shape.SOLID_CIRCLE:
            inside = across <= stamps.solid_circle_mm
        case Shape.HOLLOW_CIRCLE:
            inside = (across <= stamps.hollow_circle_mm) & (across >= stamps.hole_mm)
        case Shape.SQUARE:
            inside = 2 * np.maximum(abs(x), abs(y)) <= stamps.square_mm
        case _:
            toward_side = np.maximum(y, abs(x) * math.sqrt(3) / 2 - y / 2)
            inside = toward_side <= stamps.triangle_mm / math.sqrt(12)
    return np.asarray(inside, np.float32)


def _grip(mark: Impression, x: Field, y: Field, reach_mm: float) -> Field:
    """How well the ink holds at each texel. Only the order of the values matters."""
    rng = np.random.default_rng(mark.seed)

    def along_any_direction() -> Field:
        angle = rng.uniform(0, math.tau)
        return x * math.cos(angle) + y * math.sin(angle)

    match mark.wear:
        case Wear.CHORD:
            return along_any_direction()
        case Wear.SPLIT:
            return abs(along_any_direction() - rng.uniform(-0.2, 0.2) * reach_mm)
        case Wear.SCRATCHED:
            offsets_mm = rng.uniform(-0.45, 0.45, rng.integers(2, 5)) * reach_mm
            distances = [abs(along_any_direction() - offset) for offset in offsets_mm.tolist()]
        case Wear.BITTEN:
            bites = 0.7 * reach_mm * np.exp(1j * rng.uniform(0, math.tau, rng.integers(1, 4)))
            distances = [(x - bite.real) ** 2 + (y - bite.imag) ** 2 for bite in bites.tolist()]
        case Wear.PITTED:
            pits = rng.uniform(-0.6, 0.6, (rng.integers(1, 12), 2)) * reach_mm
            distances = [
                ((x - u) ** 2 + (y - v) ** 2) * rng.uniform(0.4, 2.5) for u, v in pits.tolist()
            ]
        case Wear.FRAYED:
            ragged = clouds(rng, (_TEXELS, _TEXELS), rng.uniform(0.05, 0.15) * _TEXELS)
            return 0.6 * ragged + along_any_direction() / 2 - np.sqrt(x * x + y * y)
        case Wear.MOTTLED:
            return clouds(rng, (_TEXELS, _TEXELS), rng.uniform(0.06, 0.14) * _TEXELS)
    return np.asarray(np.min(distances, axis=0))

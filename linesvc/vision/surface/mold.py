"""What the good tires of one mold look like, and how much they vary: a variation model."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from linesvc.domain.expectation import TireSize
from linesvc.domain.findings import Ellipse, Tire
from linesvc.domain.frame import Pixels
from linesvc.domain.place import Place
from linesvc.vision.arrays import Floats, Mask
from linesvc.vision.strip import size_mm
from linesvc.vision.surface.relief import Signature
from linesvc.vision.surface.residual import Appearance
from linesvc.vision.surface.spread import Spread

MISPLACED_EDGE = 0.18
"""As a share of the sidewall's width."""

_SAME_SCALE = 0.14  # A tire of unknown width may lie so much nearer to the camera.
_SAME_PROPORTION = 0.05  # Of the sidewall's width to its length: a fifth of an inch in the rim.
_SAME_DIAMETER = 0.015  # The next rim is 4% larger, or more.
_SAME_BEAD_MM = 1.5
_SAME_CENTER_MM = 3.0
_NARROWEST_MM = 5.5


@dataclass(frozen=True, eq=False)
class Look:
    """One map of a mold, and the spread of each of its bands."""

    appearance: Appearance
    spreads: tuple[Spread, ...]

    def deviations(self, turn: float) -> list[Floats]:
        return [each.deviation(turn) for each in self.spreads]


@dataclass(frozen=True, eq=False)
class Mold:
    """`size_mm` (width, length) is that of its strip.

    `relief` is what a tire is aligned to, and `signature` what it is recognized by. `distance` is
    how far its own tires' relief usually is from that. A `plain` mold has no lettering, so its
    tires are compared as they lie. `ink` is the ink map of what the mold itself shows.
    `least_power` is the least `relief_power` that its tires showed in each place.
    `cut_steps` (rows,) and `band_steps` are how bold a cut and a band along the ring may be.
    The first of its `looks` is its brightness. If it was learned from bursts, its shape follows.

    `stated_size` is what the MES said of its tires. A person has marked the `varying` places, such
    as a date plate, and they are not scored.
    """

    name: str
    tires: int
    size_mm: tuple[float, float]
    plain: bool
    distance: float
    relief: Pixels
    signature: Signature
    ink: Pixels
    least_power: Floats
    cut_steps: Floats
    band_steps: float
    looks: Iterable[Look]
    stated_size: TireSize | None = None
    varying: tuple[Place, ...] = ()

    @property
    def brightness(self) -> Look:
        return next(iter(self.looks))

    def has_diameters_of(self, tire: Tire) -> bool:
        """A sister mold may bear the same lettering, but not on the same bead and shoulder."""
        width_mm, middle_mm = self.size_mm[0], self.size_mm[1] / math.pi
        bore_mm = tire.diameter_mm * tire.bore.semi_major_px / tire.outer.semi_major_px
        pairs = (bore_mm, middle_mm - width_mm), (tire.diameter_mm, middle_mm + width_mm)
        return all(math.isclose(*pair, rel_tol=_SAME_DIAMETER) for pair in pairs)


def likely_outlines(tire: Tire, strip_mm: tuple[float, float]) -> list[Tire]:
    """What a tire's outline may really be, if it is of a mold whose strip has this size.

    Shade, soap or a heap of tires may mislead one edge. Then the other edge and the mold tell where
    it lies, and the comparison shows who is right. But if the sidewall is much narrower than the
    mold's all around, rubber may be missing. Then the shoulder must have the mold's own diameter.
    """
    width_mm, middle_mm = strip_mm[0], strip_mm[1] / math.pi
    ratio = (middle_mm - width_mm) / (middle_mm + width_mm)
    outer, bore = tire.outer, tire.bore
    bead = _scaled(outer, ratio)
    narrower_mm = (bore.semi_major_px - bead.semi_major_px) * tire.mm_per_px
    aside_mm = math.hypot(bore.x - outer.x, bore.y - outer.y) * tire.mm_per_px
    if abs(narrower_mm) < _SAME_BEAD_MM and aside_mm < _SAME_CENTER_MM:
        return [tire]
    in_place = _scaled(bore, bead.semi_major_px / bore.semi_major_px)
    beads = [replace(tire, bore=in_place), replace(tire, bore=bead)]
    if narrower_mm - aside_mm > _NARROWEST_MM:
        return beads if abs(tire.diameter_mm - middle_mm - width_mm) < _NARROWEST_MM else []
    return [*beads, replace(tire, outer=_scaled(bore, 1 / ratio))]


def _scaled(edge: Ellipse, by: float) -> Ellipse:
    return replace(
        edge, semi_major_px=edge.semi_major_px * by, semi_minor_px=edge.semi_minor_px * by
    )


def same_outline(tire: Tire, sizes_mm: Floats, proportion: float = _SAME_PROPORTION) -> Mask:
    """(n,): for strips of these sizes (n, 2), whether the tire's outline could be theirs."""
    wider, longer = np.log(np.divide(size_mm(tire), sizes_mm)).T
    return np.asarray((abs(longer) < _SAME_SCALE) & (abs(wider - longer) < proportion))

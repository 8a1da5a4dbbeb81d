"""What the good tires of one mold look like, and how much they vary: a variation model."""

import math
from dataclasses import dataclass, replace

import numpy as np

from linesvc.domain.expectation import TireSize
from linesvc.domain.findings import Tire
from linesvc.domain.frame import Pixels
from linesvc.domain.place import Place
from linesvc.vision.arrays import Floats, Mask
from linesvc.vision.strip import size_mm
from linesvc.vision.surface.relief import Signature
from linesvc.vision.surface.residual import Appearance
from linesvc.vision.surface.spread import Spread

_SAME_SCALE = 0.14  # A tire of unknown width may lie so much nearer to the camera.
_SAME_PROPORTION = 0.05  # Of the sidewall's width to its length: a fifth of an inch in the rim.
_SAME_DIAMETER = 0.015  # The next rim is 4% larger, or more.
_SAME_BEAD_MM = 1.5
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
    looks: tuple[Look, ...]
    stated_size: TireSize | None = None
    varying: tuple[Place, ...] = ()

    def with_own_bead(self, tire: Tire) -> Tire | None:
        """The very same outline, unless its bead is not where this mold has it.

        A bead in shade or glare may be misplaced. The comparison then shows who is right. But if
        the sidewall is much narrower than the mold's, rubber may be missing, and this gives None.
        """
        width_mm, middle_mm = self.size_mm[0], self.size_mm[1] / math.pi
        bead_px = tire.outer.semi_major_px * (middle_mm - width_mm) / (middle_mm + width_mm)
        narrower_mm = (tire.bore.semi_major_px - bead_px) * tire.mm_per_px
        if abs(narrower_mm) < _SAME_BEAD_MM:
            return tire
        if narrower_mm > _NARROWEST_MM:
            return None
        minor_px = tire.bore.semi_minor_px * bead_px / tire.bore.semi_major_px
        return replace(tire, bore=replace(tire.bore, semi_major_px=bead_px, semi_minor_px=minor_px))

    def has_diameters_of(self, tire: Tire) -> bool:
        """A sister mold may bear the same lettering, but not on the same bead and shoulder."""
        width_mm, middle_mm = self.size_mm[0], self.size_mm[1] / math.pi
        bore_mm = tire.diameter_mm * tire.bore.semi_major_px / tire.outer.semi_major_px
        pairs = (bore_mm, middle_mm - width_mm), (tire.diameter_mm, middle_mm + width_mm)
        return all(math.isclose(*pair, rel_tol=_SAME_DIAMETER) for pair in pairs)


def same_outline(tire: Tire, sizes_mm: Floats, proportion: float = _SAME_PROPORTION) -> Mask:
    """(n,): for strips of these sizes (n, 2), whether the tire's outline could be theirs."""
    wider, longer = np.log(np.divide(size_mm(tire), sizes_mm)).T
    return np.asarray((abs(longer) < _SAME_SCALE) & (abs(wider - longer) < proportion))

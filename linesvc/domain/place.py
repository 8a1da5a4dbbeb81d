"""A place on a mold, which is the same on each of its tires however they lie."""

import math
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Place:
    """A box that follows the ring: `length_mm` along it, and `width_mm` across.

    Its middle is `radius_mm` from the axis, and `bearing_deg` clockwise from the first column of
    the mold's strip. Stored in records and in models: add fields only with defaults.
    """

    radius_mm: float
    bearing_deg: float
    length_mm: float
    width_mm: float

    def along_mm(self, other: "Place") -> float:
        """How far clockwise the other's middle is from this one's, along the ring."""
        turn_deg = (other.bearing_deg - self.bearing_deg + 180) % 360 - 180
        return math.radians(turn_deg) * self.radius_mm

    def is_near(self, other: "Place", gap_mm: float) -> bool:
        """Whether no more than this gap lies between the two boxes."""
        along_mm = abs(self.along_mm(other)) - (self.length_mm + other.length_mm) / 2
        across_mm = abs(other.radius_mm - self.radius_mm) - (self.width_mm + other.width_mm) / 2
        return along_mm <= gap_mm and across_mm <= gap_mm


def around(places: Sequence[Place], margin_mm: float) -> Place:
    """The smallest box that holds these neighbors, with a margin on each side."""
    first = places[0]
    along = [first.along_mm(each) + way * each.length_mm / 2 for each in places for way in (-1, 1)]
    across = [each.radius_mm + way * each.width_mm / 2 for each in places for way in (-1, 1)]
    turn_deg = math.degrees((min(along) + max(along)) / 2 / first.radius_mm)
    return Place(
        radius_mm=(min(across) + max(across)) / 2,
        bearing_deg=(first.bearing_deg + turn_deg) % 360,
        length_mm=max(along) - min(along) + 2 * margin_mm,
        width_mm=max(across) - min(across) + 2 * margin_mm,
    )

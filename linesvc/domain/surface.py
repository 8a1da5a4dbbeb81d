"""What the surface check found, and the one rule for "surface ok".

`Surface` and `Region` are stored in every record: add fields only with defaults.
"""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Annotated

from pydantic import Field, StringConstraints

from linesvc.domain.expectation import TireSize
from linesvc.domain.place import Place
from linesvc.domain.section import Section

_USUAL_SENSITIVITY = 0.5
THRESHOLD_RANGE = 2.0  # From one margin of the SVMs to the other.


MoldName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]


class DefectKind(StrEnum):
    """What a defect looks like from above, in the words that people read."""

    CRACK = "crack or cut"
    CRACK_FIELD = "field of cracks"
    HOLE = "hole or gouge"
    MISSING_RUBBER = "missing rubber"
    FOREIGN_MATTER = "cord or foreign matter"
    BLISTER = "blister or dent"
    STRANGE_RELIEF = "unexplained relief"
    STRANGE_INK = "unexplained ink"


@dataclass(frozen=True)
class Region:
    """A defect, in a box given by its top left corner and size in the picture's pixels.

    `size_mm` is its length. `bearing_deg` is its direction from the tire's axis, as a mark's is:
    0 to the right, 90 downward. A record of release 0.1.0 has neither. `place` is where it lies on
    its mold, if the mold is known and shows how a tire is turned.
    """

    x: int
    y: int
    width: int
    height: int
    score: float
    kind: DefectKind = DefectKind.CRACK
    size_mm: float | None = None
    bearing_deg: float | None = None
    place: Place | None = None

    def holds(self, x: float, y: float) -> bool:
        return 0 <= x - self.x <= self.width and 0 <= y - self.y <= self.height

    @property
    def clock(self) -> int | None:
        """Its hour on a clock face laid over the picture, from 1 to 12."""
        return None if self.bearing_deg is None else (round(self.bearing_deg / 30) + 2) % 12 + 1


class SurfaceState(StrEnum):
    OK = "ok"
    DEFECT = "defect"
    UNCHECKED = "not checked"


@dataclass(frozen=True)
class Surface:
    """`coverage` is the share of the sidewall that was seen, or lay under a mark or a label.

    `mold` is the ID of the mold that the tire was compared with, `mold_name` what people called it
    that day, and `mold_size` the size that it makes, if that is known and the tire has its
    diameters. `new_mold` says that the model knew none like it, and `outdated_model` that it is
    from a release that compared less. In both cases only the plain search looked, which can reject
    a tire and never vouch for one.

    `sharp` is false if the picture was more blurred than those of the training. `fit_picture` is
    false if the framing or the scale was such that finding nothing proves nothing.
    `label_bearing_deg` is where the barcode label is, if one was seen. `sensitivity` and
    `min_coverage` are the `SurfacePolicy` that was applied. With `all_listed`, the `regions` hold
    everything that is wrong: no limit on candidates or regions was reached. Only with
    `shape_seen`, which takes a burst under several lights, were blisters looked for.
    """

    score: float
    threshold: float
    coverage: float
    regions: tuple[Region, ...]
    mold: str | None = None
    mold_size: TireSize | None = None
    new_mold: bool = False
    label_bearing_deg: float | None = None
    fit_picture: bool = True
    sensitivity: float = _USUAL_SENSITIVITY
    min_coverage: float = 0.7  # What release 0.1.0, whose records lack this field, asked for.
    outdated_model: bool = False
    sharp: bool = True
    all_listed: bool = False
    mold_name: str | None = None
    shape_seen: bool = False

    @property
    def defective(self) -> bool:
        return not self.score <= self.threshold

    @property
    def seen(self) -> bool:
        """Whether the picture showed the whole sidewall, sharply."""
        return self.fit_picture and self.sharp and self.coverage >= self.min_coverage

    @property
    def only_lacks_a_mold(self) -> bool:
        """Whether nothing was found on a tire that was seen well, but whose mold is not known."""
        return self.new_mold and self.seen and not self.defective

    @property
    def state(self) -> SurfaceState:
        """What hides or blurs rubber may well look like a defect, and is the station's trouble."""
        if self.seen and self.defective:
            return SurfaceState.DEFECT
        compared = not (self.new_mold or self.outdated_model)
        return SurfaceState.OK if self.seen and compared else SurfaceState.UNCHECKED


class SurfaceMode(StrEnum):
    ENFORCE = "enforce"
    SHADOW = "shadow"
    OFF = "off"


class NewMold(StrEnum):
    DIVERT = "divert"
    RELEASE = "release"


class SurfacePolicy(Section):
    """What the surface check may decide, and how strict it is."""

    mode: SurfaceMode = SurfaceMode.ENFORCE
    """`shadow` checks and records but diverts nothing; `off` does not check"""
    sensitivity: Annotated[float, Field(ge=0, le=1)] = _USUAL_SENSITIVITY
    """Higher finds fainter defects, and rejects more good tires. 0.5 is the trained threshold"""
    min_coverage: Annotated[float, Field(ge=0.5, le=1)] = 0.995
    """With less of the sidewall seen or explained, the tire is UNINSPECTED"""
    new_mold: NewMold = NewMold.DIVERT
    """`release` passes a tire of an unknown mold on which nothing is found, as not checked"""
    other_side_molds: tuple[str, ...] | None = None
    """The model's molds that belong to the other sidewall. Such a tire lies upside down"""
    mold_names: Annotated[dict[str, MoldName], Field(max_length=2000)] | None = None
    """What people call each mold, by its ID. Molds of one name are listed as one"""

    def name_of(self, mold: str) -> str:
        return (self.mold_names or {}).get(mold, mold)

    def applied_to(self, surface: Surface) -> Surface:
        """The same measurements, under this policy in place of the one that they had."""
        shift = THRESHOLD_RANGE * (surface.sensitivity - self.sensitivity)
        return replace(
            surface,
            threshold=surface.threshold + shift,
            sensitivity=self.sensitivity,
            min_coverage=self.min_coverage,
            mold_name=self.name_of(surface.mold) if surface.mold else None,
        )

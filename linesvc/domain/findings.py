"""What vision saw in one picture. Stored in every record: add fields only with defaults."""

from dataclasses import dataclass
from enum import StrEnum

from linesvc.domain.recipe import Shape
from linesvc.domain.surface import Surface

LEVEL_NAMES = {
    1: "intact",
    2: "minor missing",
    3: "medium missing",
    4: "obvious missing",
    5: "severe missing",
}


@dataclass(frozen=True)
class Ellipse:
    """In the picture's pixels, with pixel centers at whole numbers.

    `angle_deg` turns from the x axis toward the y axis, to the major semi-axis.
    """

    x: float
    y: float
    semi_major_px: float
    semi_minor_px: float
    angle_deg: float


@dataclass(frozen=True)
class Tire:
    """The sidewall lies between `bore` and `outer`.

    `mm_per_px` is the scale on the sidewall, along the major axis. It is right only if
    `width_known`, since a wider tire lies nearer. `diameter_mm` is the outer diameter, for
    comparison with the MES, and so owes nothing to the MES's diameters.
    `touching` says that another tire lies against this one, with no conveyor visible between.
    `gap_mm` is how much conveyor shows between it and the nearest other tire, if one is in view.
    `blur_px` is the deviation of the picture's blur at the tire's edges. Older records have 0.
    """

    outer: Ellipse
    bore: Ellipse
    clipped: bool
    mm_per_px: float
    diameter_mm: float
    touching: bool = False
    blur_px: float = 0.0
    width_known: bool = True
    gap_mm: float | None = None

    @property
    def blur_mm(self) -> float:
        return self.blur_px * self.mm_per_px


class Flaw(StrEnum):
    """A limit that a mark failed."""

    INCOMPLETE = "incomplete"
    UNCERTAIN = "uncertain"  # It is worn, and the picture cannot show that it is not far worse.
    FADED = "faded"
    TOO_SMALL = "too_small"
    TOO_LARGE = "too_large"
    UNRECOGNIZED = "unrecognized"
    TOO_FEW_PIXELS = "too_few_pixels"
    NO_MARK = "no_mark"  # Only for a patch that was said to hold one.


@dataclass(frozen=True)
class Mark:
    """One marking point. `x` and `y` are the center of its intact outline.

    `completeness` and `largest_gap` are percentages of the intact area. `contrast` is 1 for
    the recipe's ink and 0 for bare rubber. `bearing_deg` is its direction from the tire's axis.
    `window_px` (left, top, width, height) holds every pixel that the grade depends on.
    """

    x: float
    y: float
    color: str
    shape: Shape
    completeness: float
    level: int
    flaws: tuple[Flaw, ...]
    size_mm: float
    contrast: float
    largest_gap: float
    bearing_deg: float = 0.0
    window_px: tuple[int, int, int, int] = (0, 0, 0, 0)

    @property
    def qualified(self) -> bool:
        return self.level <= 2 and not self.flaws


@dataclass(frozen=True)
class OtherInk:
    """Ink that is no mark and no label, and that the mold does not explain: a stamp, or chalk.

    `size_mm` and `width_mm` are the sides of its box. `writing` says whether it looks like letters,
    numbers or a code. It is `usual` if the surface model's good tires showed its like.
    """

    x: float
    y: float
    color: str
    size_mm: float
    width_mm: float
    area_mm2: float
    bearing_deg: float
    writing: bool = False
    usual: bool = False

    @property
    def colored(self) -> bool:
        return self.color != "white"


@dataclass(frozen=True)
class Light:
    """How the picture was lit, from 0 to 1.

    With no tire in view, `rubber_level` and `saturated_share` are those of the whole picture.
    """

    rubber_level: float
    background_level: float
    saturated_share: float


class LampTrouble(StrEnum):
    DARK = "dark"
    DOUBLED = "doubled"  # Another shot of the burst was lit from the same side.
    MOVED = "moved"  # It came from another side than when the model was trained.


@dataclass(frozen=True)
class Shot:
    """How one picture of a burst was lit.

    `level` is the brightness of its rubber, from 0 to 1. Its light came from `bearing_deg`, as the
    tire's shading shows: 0 is the right of the picture, and 90 the bottom. By then the tire had
    moved `travel_px` since the first shot. Both are None if the tire could not be followed.
    """

    level: float
    bearing_deg: float | None = None
    travel_px: float | None = None
    trouble: LampTrouble | None = None


@dataclass(frozen=True)
class Findings:
    """`surface` is None when it was not checked, which is not the same as no defect.

    `unread_ink` counts the places that could hold a mark, and that there was no time to read.
    `weights` is a hash of the networks that looked. Releases before 0.3.0 gave none.
    A burst has its `shots`, and `light` is then that of their mean. One picture has none.
    """

    light: Light
    tire: Tire | None
    marks: tuple[Mark, ...] = ()
    surface: Surface | None = None
    other_ink: tuple[OtherInk, ...] = ()
    unread_ink: int = 0
    weights: str | None = None
    shots: tuple[Shot, ...] = ()

"""Everything that decides what a rendered picture shows."""

from dataclasses import dataclass, field
from enum import StrEnum

from linesvc.domain.expectation import TireSize
from sim.render.clutter import Clutter
from sim.render.paint import Color, Field
from sim.render.stamp import Impression


class Ground(StrEnum):
    ROLLERS = "rollers"
    DARK_BELT = "dark_belt"
    WHITE_FLOOR = "white_floor"
    YARD = "yard"  # No line has it: stones, wire mesh, a wheel arch, a heap of tires.


class Damage(StrEnum):
    HOLE = "hole"
    GOUGE = "gouge"
    BEAD_CHUNK = "bead_chunk"
    SHOULDER_CHUNK = "shoulder_chunk"
    SPLIT = "split"
    BEAD_CUT = "bead_cut"
    RADIAL_CUT = "radial_cut"
    CORDS = "cords"
    WIRE = "wire"
    SCRAP = "scrap"
    BLISTER = "blister"
    PAPER = "paper"
    CRACK_FIELD = "crack_field"
    RING_CUT = "ring_cut"  # Along the ring, from a few centimeters to all around.
    BARE_SPOT = "bare_spot"  # Rubber that never reached the mold.
    CURED_FILM = "cured_film"
    SCUFF = "scuff"
    STAIN = "stain"


@dataclass(frozen=True)
class Lamp:
    """`bearing_deg` is where it stands in the picture: 0 to the right, 90 below.

    `size_deg` is its radius as the tire sees it. With a `distance_mm` from the middle of the
    picture, it is a bar that shines alone: its light falls off, and the tire casts a long shadow.
    """

    bearing_deg: float
    elevation_deg: float
    power: float = 1.0
    size_deg: float = 12.0
    distance_mm: float | None = None


def ring_of_lamps(count: int, elevation_deg: float, size_deg: float) -> tuple[Lamp, ...]:
    return tuple(Lamp(360 * n / count, elevation_deg, 1, size_deg) for n in range(count))


DIFFUSE_LIGHT = (*ring_of_lamps(6, 50, 25), Lamp(250, 40, 1.5, 20))


@dataclass(frozen=True)
class Camera:
    """`mm_per_px` holds on the sidewall of a tire of the usual width.

    `gain` is the exposure of each channel. The light changes by `light_slope` from the middle
    to the right and bottom edges, and falls by `light_falloff` toward both sides of each axis.
    `blur_px` is the deviation of the lens's blur, and `noise` one in gray levels before `gamma`.
    `distance_mm` runs from the lens to the sidewall of a tire of the usual width. `barrel` is the
    share by which the lens pulls the corners of the picture inward.
    """

    width_px: int = 2448
    height_px: int = 2048
    mm_per_px: float = 0.4
    distance_mm: float = 2500.0
    tilt_deg: float = 0.0
    tilt_toward_deg: float = 0.0
    gain: Color = (1.0, 1.0, 1.0)
    light_slope: tuple[float, float] = (0.0, 0.0)
    light_falloff: tuple[float, float] = (0.0, 0.0)
    blur_px: float = 0.7
    noise: float = 1.1
    gamma: float = 1.0
    bayer: bool = True
    barrel: float = 0.0


@dataclass(frozen=True)
class Conveyor:
    """It runs along the picture's x axis. `level` is its brightness, from 0 to 1."""

    ground: Ground
    level: float
    pitch_mm: float = 81.6
    seed: int = 0


@dataclass(frozen=True)
class PlacedMark:
    """`across` runs from 0 at the bead to 1 at the shoulder."""

    impression: Impression
    bearing_deg: float
    across: float


@dataclass(frozen=True)
class Scene:
    """`seed` decides the details: rotation, grain, and the look and place of clutter and damage.

    Tires of one `mold` and size have the same relief. `photographed_relief`, if given, takes its
    place: a factor on the rubber's brightness, unrolled from shoulder to bead. `rubber_level` is
    the brightness of flat rubber, from 0 to 1. `gloss` runs from 0 for matte to 1 for wet rubber.

    `crack_depth` is the share of the light that a crack swallows. `next_tire_mm` is the gap to
    a second tire, negative if that lies to the left. `plate` is the text of an insert in the mold.
    """

    seed: int
    camera: Camera
    conveyor: Conveyor
    size: TireSize
    offset_mm: tuple[float, float]
    rubber_level: float
    marks: tuple[PlacedMark, ...] = ()
    cracks: int = 0
    crack_depth: tuple[float, float] = (0.6, 0.9)
    clutter: frozenset[Clutter] = frozenset()
    next_tire_mm: float | None = None
    mold: int = 0
    photographed_relief: Field | None = field(default=None, compare=False)
    lamps: tuple[Lamp, ...] = DIFFUSE_LIGHT
    gloss: float = 0.3
    plate: str = ""
    on_a_wheel: bool = False
    damage: Damage | None = None

    @property
    def bar(self) -> Lamp | None:
        return self.lamps[0] if self.lamps[0].distance_mm else None

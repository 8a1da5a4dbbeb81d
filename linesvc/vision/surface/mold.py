"""What the good tires of one mold look like, and how much they vary: a variation model."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np

from linesvc.domain.expectation import TireSize
from linesvc.domain.findings import Tire
from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Floats, Mask
from linesvc.vision.strip import size_mm
from linesvc.vision.surface.residual import Appearance, Spreads

_SAME_SCALE = 0.08  # A wider tire lies nearer to the camera.
_SAME_PROPORTION = 0.05  # Of the sidewall's width to its length: a fifth of an inch in the rim.
_SAME_DIAMETER = 0.015  # The next rim is 4% larger, or more.
_SAME_BEAD_MM = 1.5
_NARROWEST_MM = 5.5
_QUALITY = 92
_STEPS_PER_E = 40  # Spreads are kept as logarithms.
_UNPACKED_MOLDS = 24  # Of about 4 MB each.


@dataclass(frozen=True, eq=False)
class Template:
    """A mold's arrays. `relief` is a relief map, and `ink` an ink map of what the mold shows."""

    relief: Pixels
    ink: Pixels
    appearance: Appearance
    spreads: Spreads

    def packed(self) -> dict[str, bytes]:
        """As picture files, since hundreds of molds would not fit in memory otherwise."""
        pictures = {
            "relief.jpg": np.concatenate(self.relief),
            "ink.png": self.ink,
            "mean.jpg": self.appearance.mean,
        }
        pictures |= {f"mode-{n}.jpg": each for n, each in enumerate(self.appearance.modes)}
        pictures |= {
            f"spread-{n}.jpg": 64 + _STEPS_PER_E * np.log(each)
            for n, each in enumerate(self.spreads)
        }
        return {name: _encoded(name, picture) for name, picture in pictures.items()}


@dataclass(frozen=True, eq=False)
class Mold:
    """`size_mm` (width, length) is that of its strip, and `files` are its `Template`.

    A `plain` mold has no lettering. Its tires are compared as they lie, under the same lamps.
    `distance` is how far its own tires' relief usually is from the template's. `light_limits` is
    as an `Appearance` has it. `stated_size` is what the MES said of its tires.
    """

    name: str
    tires: int
    size_mm: tuple[float, float]
    plain: bool
    distance: float
    light_limits: tuple[float, ...]
    files: Mapping[str, bytes]
    stated_size: TireSize | None = None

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


@functools.lru_cache(maxsize=4 * _UNPACKED_MOLDS)
def relief_of_mold(mold: Mold) -> Pixels:
    return np.array(np.vsplit(_decoded(mold.files["relief.jpg"]), 2))


@functools.lru_cache(maxsize=_UNPACKED_MOLDS)
def template_of(mold: Mold) -> Template:
    def named(start: str) -> list[Pixels]:
        return [_decoded(mold.files[name]) for name in sorted(mold.files) if name.startswith(start)]

    appearance = Appearance(named("mean")[0], tuple(named("mode")), np.array(mold.light_limits))
    to_spread = np.exp((np.arange(256, dtype=np.float32) - 64) / _STEPS_PER_E)
    spreads = tuple(np.asarray(cv2.LUT(each, to_spread), np.float32) for each in named("spread"))
    return Template(relief_of_mold(mold), named("ink")[0], appearance, spreads)


def _encoded(name: str, picture: np.ndarray) -> bytes:
    options = (cv2.IMWRITE_JPEG_QUALITY, _QUALITY) if name.endswith(".jpg") else ()
    return cv2.imencode(name, np.rint(picture).clip(0, 255).astype(np.uint8), options)[1].tobytes()


def _decoded(file: bytes) -> Pixels:
    return np.asarray(cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_GRAYSCALE))

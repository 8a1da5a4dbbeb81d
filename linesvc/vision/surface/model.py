"""What a line's surface check has learned."""

import math
from dataclasses import dataclass, field

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat

from linesvc import __version__
from linesvc.domain.findings import OtherInk
from linesvc.domain.section import Section
from linesvc.vision.surface.classifier import Classifier
from linesvc.vision.surface.recognition import MoldLibrary

SCALE_FACTOR = 1.3
"""A model serves pictures whose pixels are no more than this many times as large, or as small."""

HOW_TO_TRAIN = "train one with `linesvc train --good-frames DIR --out MODEL`"

_MORE_BLUR_MM = 0.4  # Added to the training pictures' blur, this takes a third off a fine crack.
_LIKE_SIZE = 1.7  # By this factor, ink may be longer or slimmer than on the good tires,
_LIKE_AREA = 3.0  # and by this one, larger.


class Origin(Section):
    """What a model was trained on. Close-ups have no scale and no blur.

    `lights_deg` has the bearing of each shot's light, if the tires were taken in bursts.
    """

    good: NonNegativeInt
    defective: NonNegativeInt
    source: str = ""
    simulated: bool = False
    mm_per_px: PositiveFloat | None = None
    blur_mm: NonNegativeFloat = 0.0
    lights_deg: tuple[float, ...] = ()
    software: str = __version__


class InkKind(Section):
    """A stamp, a scrawl or the like that good tires show."""

    color: str
    writing: bool
    size_mm: PositiveFloat
    width_mm: PositiveFloat
    area_mm2: PositiveFloat

    @classmethod
    def of(cls, ink: OtherInk) -> "InkKind":
        return cls.model_validate({name: getattr(ink, name) for name in cls.model_fields})

    def explains(self, ink: OtherInk) -> bool:
        """By measures, so that no network can pass a wire for a stamp. Stamps have any color."""
        slimmer = (ink.size_mm / ink.width_mm) / (self.size_mm / self.width_mm)
        return (
            (ink.writing if self.writing else ink.color == self.color)
            and slimmer < _LIKE_SIZE
            and ink.size_mm < _LIKE_SIZE * self.size_mm
            and ink.area_mm2 < _LIKE_AREA * self.area_mm2
        )


@dataclass(frozen=True, eq=False)
class SurfaceModel:
    """`classifier` scores a tire of a mold in the `library`. Without molds there is none.

    `search_threshold` is what the plant's good tires ask of the plain search. An `outdated` model
    comes from a release that compared less, and has nothing that this one can use. `id` comes with
    the model's file, and changes whenever anything in that does.
    """

    origin: Origin
    library: MoldLibrary = field(default_factory=MoldLibrary)
    classifier: Classifier | None = None
    inks: tuple[InkKind, ...] = ()
    search_threshold: float = -math.inf
    outdated: bool = False
    id: str = ""

    def is_as_sharp(self, blur_mm: float) -> bool:
        """Whether a picture shows what the training pictures would have."""
        return self.outdated or blur_mm <= math.hypot(self.origin.blur_mm, _MORE_BLUR_MM)

    def misfit(
        self, mm_per_px: float, camera_simulated: bool, shots: int | None = None
    ) -> str | None:
        """Why the model must not pass tires from this camera, or None if it may."""
        trained_on = len(self.origin.lights_deg) or 1
        if shots not in (None, trained_on):
            return (
                f"it was trained on {_pictures(trained_on)} of each tire, and these tires have "
                f"{_pictures(shots or 1)}; {HOW_TO_TRAIN}"
            )
        trained_at = self.origin.mm_per_px
        if not (trained_at and 1 / SCALE_FACTOR <= mm_per_px / trained_at <= SCALE_FACTOR):
            return (
                f"it was trained at another scale, {trained_at:g} mm per pixel, and these "
                f"pictures have {mm_per_px:g}; {HOW_TO_TRAIN}"
            )
        if self.origin.simulated and not camera_simulated:
            return f"it was trained on simulated frames and the camera is real; {HOW_TO_TRAIN}"
        return None


def _pictures(count: int) -> str:
    return f"{count} pictures" if count > 1 else "one picture"

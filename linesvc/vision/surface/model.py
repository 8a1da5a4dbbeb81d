"""What a line's surface check has learned."""

from dataclasses import dataclass, field

from pydantic import NonNegativeInt, PositiveFloat

from linesvc import __version__
from linesvc.domain.section import Section
from linesvc.vision.surface.format1.judge import CrackJudge
from linesvc.vision.surface.judge import Judge
from linesvc.vision.surface.mold_library import MoldLibrary

SCALE_TOLERANCE = 0.05
HOW_TO_TRAIN = "train one with `linesvc train --good-frames DIR --out MODEL`"


class Origin(Section):
    """What a model was trained on. Close-ups have no scale."""

    good: NonNegativeInt
    defective: NonNegativeInt
    source: str = ""
    simulated: bool = False
    mm_per_px: PositiveFloat | None = None
    software: str = __version__


@dataclass(frozen=True, eq=False)
class SurfaceModel:
    """`known` judges a tire of a mold in the `library`, and `general` any other.

    `id` comes with the model's file, and changes whenever anything in that does.
    """

    origin: Origin
    general: Judge | CrackJudge
    known: Judge | None = None
    library: MoldLibrary = field(default_factory=MoldLibrary)
    id: str = ""

    @property
    def finds_only_cracks(self) -> bool:
        """As the models of release 0.1.0 do."""
        return isinstance(self.general, CrackJudge)

    def misfit(self, mm_per_px: float, camera_simulated: bool) -> str | None:
        """Why the model must not pass tires from this camera, or None if it may."""
        trained_at = self.origin.mm_per_px
        if not (trained_at and abs(mm_per_px / trained_at - 1) <= SCALE_TOLERANCE):
            return (
                f"it was trained at another scale, {trained_at:g} mm per pixel, and these "
                f"pictures have {mm_per_px:g}; {HOW_TO_TRAIN}"
            )
        if self.origin.simulated and not camera_simulated:
            return f"it was trained on simulated frames and the camera is real; {HOW_TO_TRAIN}"
        return None

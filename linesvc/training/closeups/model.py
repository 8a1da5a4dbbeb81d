"""A model that sorts close-ups."""

from dataclasses import dataclass
from enum import StrEnum

from linesvc.vision.surface.model import Origin
from linesvc.vision.surface.svm import SvmPair


class Kind(StrEnum):
    """Which features a model was trained on."""

    PAPER = "paper"
    CLOSE_UP = "close-up"
    WHOLE_TIRE = "whole-tire"


@dataclass(frozen=True, eq=False)
class CloseUpModel:
    """Its SVMs give log odds. `id` comes with the model's file."""

    origin: Origin
    kind: Kind
    svms: SvmPair
    id: str = ""

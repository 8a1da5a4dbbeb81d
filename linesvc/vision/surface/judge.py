"""Scores the candidates of a residual by HOG and LBP, and says what each looks like."""

from dataclasses import dataclass

import numpy as np

from linesvc.domain.surface import DefectKind
from linesvc.vision.surface.candidates import LINES, Candidates, Cue, Cues, centers_px
from linesvc.vision.surface.lines import Lines, describe_lines
from linesvc.vision.surface.saliency import CUE_PX
from linesvc.vision.surface.svm import Features, Floats, SvmPair, side_by_side, stack
from linesvc.vision.surface.texture import describe_textures

KINDS = tuple(DefectKind)  # Their order is part of the model's format.

_SEARCH_PX = CUE_PX


@dataclass(frozen=True)
class Description:
    """Row by row, the candidates, the boldest line through each, and their features."""

    candidates: Candidates
    lines: Lines
    features: Features


@dataclass(frozen=True, eq=False)
class Judge:
    """`namer` is a linear classifier of `KINDS`: (HOG and LBP values and 1, kinds)."""

    svms: SvmPair
    namer: Floats

    def kind_of(self, features: Features, row: int) -> DefectKind:
        return KINDS[int(np.argmax(np.hstack(features)[row] @ self.namer[:-1] + self.namer[-1]))]


def describe(cues: Cues, candidates: Candidates) -> Description:
    """Candidates come back with the dark ones first."""
    bright = np.isin(candidates[:, 0], (Cue.BRIGHT_LINE, Cue.BRIGHT_PATCH))
    groups = candidates[~bright], candidates[bright]
    parts = [
        describe_lines(picture, darkness, centers_px(group), _SEARCH_PX)
        for picture, darkness, group in zip(cues.pictures, cues.darkness, groups, strict=True)
        if len(group)
    ]
    lines = Lines(
        np.concatenate([part.points for part in parts]),
        np.concatenate([part.strength for part in parts]),
        stack([part.features for part in parts]),
    )
    candidates = np.concatenate(groups)
    context = np.column_stack(
        [cues.context(candidates), np.isin(candidates[:, 0], LINES), np.sort(bright)]
    ).astype(np.float32)
    textures = describe_textures(cues.pictures[0], centers_px(candidates))
    features = side_by_side([textures, lines.features, Features(context, context)])
    return Description(candidates, lines, features)

"""Makes a judge's examples from a good tire: as it is, with blemishes, and with defects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from linesvc.domain.surface import DefectKind
from linesvc.training.synthetic.decal import Decal, Placed, paint
from linesvc.vision.surface.candidates import LINES, Cue, Cues, Shares
from linesvc.vision.surface.judge import KINDS, CueFeatures, describe
from linesvc.vision.surface.profiles import Points
from linesvc.vision.surface.residual import Comparison
from linesvc.vision.surface.shading import BLOCK_PX
from linesvc.vision.surface.svm import Features, Floats
from linesvc.vision.surface.tracing import CUE_PX

NEGATIVE = -1
CORE_SHARE = 0.4
"""A defect is where it is at least this share as strong as at its strongest."""

# So much of a defect must have been traced. A short piece tells nothing, unless it is very bold.
_LEAST_TRACED_PX, _LEAST_TRACED_IF_BOLD_PX, _BOLD_STEPS = 27, 16, 55
_FAINTEST_STEPS = 5
_SQUARES_PER_VIEW, _MOST_VIEWS = 40, 4


@dataclass(frozen=True)
class Examples:
    """Candidates of one cue. `kinds` holds each one's place in `KINDS`, or `NEGATIVE`."""

    cue: Cue
    features: Features
    kinds: NDArray[np.intp]


def own_features(comparison: Comparison, shares: Shares | None = None) -> CueFeatures:
    """Those of the candidates that the line would judge, or of other shares of them."""
    cues = Cues(comparison.residual())
    return describe(cues, cues.candidates(shares)).features


def negatives(features: CueFeatures) -> list[Examples]:
    return [Examples(cue, rows, np.full(len(rows.hog), NEGATIVE)) for cue, rows in features.items()]


def chosen(features: CueFeatures, kinds: Sequence[DefectKind | None]) -> list[Examples]:
    """As defects, those of the candidates that are given a kind."""
    places = np.array([KINDS.index(kind) if kind else NEGATIVE for kind in kinds])
    ends = np.cumsum([len(rows.hog) for rows in features.values()])
    return [
        Examples(cue, rows.rows(part != NEGATIVE), part[part != NEGATIVE])
        for (cue, rows), part in zip(features.items(), np.split(places, ends[:-1]), strict=True)
    ]


def positives(comparison: Comparison, decals: Sequence[Decal], rng: Generator) -> list[Examples]:
    """For each defect, the candidates that its cues would pick."""
    pixels, placed = paint(comparison.pixels, decals, rng)
    cues = Cues(replace(comparison, pixels=pixels).residual())
    owners = {
        peak: each
        for each in placed
        for cue in each.decal.cues
        for peak in _peaks(cues, cue, each, comparison)
    }
    if not owners:
        return []
    description = describe(cues, cues.at(np.array([*owners], np.intp)))
    kinds = []
    for row, candidate in enumerate(description.candidates.tolist()):
        defect = owners[tuple(candidate)]
        # A line that followed a letter instead would teach that letters are cracks.
        strayed = candidate[0] in LINES and not _follows(description.lines[row], defect)
        kinds.append(None if strayed else defect.decal.kind)
    return chosen(description.features, kinds)


def _peaks(cues: Cues, cue: Cue, defect: Placed, comparison: Comparison) -> list[tuple[int, ...]]:
    """Where a cue is highest on a defect, unless a mark or a label hides part of that.

    A wide sheet is seen from several of its parts, as the line may see it from any.
    """
    height, width = defect.steps.shape
    blocks = comparison.masked[defect.top // BLOCK_PX :, defect.left // BLOCK_PX :]
    if blocks[: height // BLOCK_PX + 1, : width // BLOCK_PX + 1].any():
        return []
    steps = defect.steps.clip(max=0) if cue is Cue.DARK_PATCH else defect.steps
    if abs(steps).max() < _FAINTEST_STEPS:  # Its visible part fell off the strip.
        return []
    squares = (np.argwhere(_core(steps).T)[:, ::-1] + (defect.top, defect.left)) // CUE_PX
    views = 1 + len(squares) // (_SQUARES_PER_VIEW * CUE_PX**2) if cue is Cue.BRIGHT_PATCH else 1
    parts = np.array_split(squares, min(views, _MOST_VIEWS))
    return [(int(cue), *part[cues.maps[cue][*part.T].argmax()].tolist()) for part in parts]


def _core(steps: Floats) -> NDArray[np.bool_]:
    return np.asarray(abs(steps) >= CORE_SHARE * abs(steps).max())


def _follows(line: Points, defect: Placed) -> bool:
    near = np.pad(cv2.dilate(_core(defect.steps).view(np.uint8), np.ones((3, 3), np.uint8)), 1)
    x, y = np.rint([line.real - defect.left + 1, line.imag - defect.top + 1]).astype(np.intp)
    share = near[y.clip(0, len(near) - 1), x.clip(0, near.shape[1] - 1)].mean()
    bold = abs(defect.steps).max() > _BOLD_STEPS
    least_px = _LEAST_TRACED_IF_BOLD_PX if bold else _LEAST_TRACED_PX
    return bool(share > 0.65 and share * abs(np.diff(line)).sum() >= least_px)

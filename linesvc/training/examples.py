"""Makes a judge's examples from a good tire: as it is, with blemishes, and with defects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from linesvc.training.synthetic.decal import Decal, Placed, paint
from linesvc.vision.surface.candidates import LINES, Cue, Cues, Shares
from linesvc.vision.surface.judge import KINDS, describe
from linesvc.vision.surface.residual import Comparison
from linesvc.vision.surface.saliency import CUE_PX
from linesvc.vision.surface.shading import BLOCK_PX
from linesvc.vision.surface.svm import Features, stack

NEGATIVE = -1

_LEAST_TRACED_PX = 18


@dataclass(frozen=True)
class Examples:
    """`kinds` holds each one's place in `KINDS`, or `NEGATIVE`."""

    features: Features
    kinds: NDArray[np.intp]

    @classmethod
    def negative(cls, features: Features) -> "Examples":
        return cls(features, np.full(len(features.hog), NEGATIVE))

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        return cls(
            stack([each.features for each in parts]), np.hstack([each.kinds for each in parts])
        )


def own_features(comparison: Comparison, shares: Shares) -> Features:
    """Those of the candidates that the line would judge."""
    cues = Cues(comparison.residual())
    return describe(cues, cues.candidates(shares)).features


def negatives(
    comparison: Comparison, decals: Sequence[Decal], shares: Shares, rng: Generator
) -> Examples:
    painted = replace(comparison, pixels=paint(comparison.pixels, decals, rng)[0])
    return Examples.negative(own_features(painted, shares))


def positives(comparison: Comparison, decals: Sequence[Decal], rng: Generator) -> Examples:
    """For each defect, the candidates that its cues would pick."""
    pixels, placed = paint(comparison.pixels, decals, rng)
    cues = Cues(replace(comparison, pixels=pixels).residual())
    owners = {
        peak: each
        for each in placed
        for cue in each.decal.cues
        if (peak := _peak(cues, cue, each, comparison))
    }
    description = describe(cues, np.array([*owners] or [(0, 0, 0)], np.intp))
    rows, kinds = [], []
    for row, candidate in enumerate(description.candidates.tolist()):
        defect = owners.get(tuple(candidate))
        # A line that followed a letter instead would teach that letters are cracks.
        if (
            defect
            and defect.decal.kind
            and (
                defect.decal.cues[0] not in LINES or _follows(description.lines.points[row], defect)
            )
        ):
            rows.append(row)
            kinds.append(KINDS.index(defect.decal.kind))
    return Examples(description.features.rows(np.array(rows, np.intp)), np.array(kinds, np.intp))


def _peak(cues: Cues, cue: Cue, defect: Placed, comparison: Comparison) -> tuple[int, ...] | None:
    """Where a cue is highest on a defect, unless a mark or a label hides part of that."""
    height, width = defect.steps.shape
    blocks = comparison.masked[defect.top // BLOCK_PX :, defect.left // BLOCK_PX :]
    if blocks[: height // BLOCK_PX + 1, : width // BLOCK_PX + 1].any():
        return None
    rows, columns = np.nonzero(_core(defect))
    squares = (rows + defect.top) // CUE_PX, (columns + defect.left) // CUE_PX
    best = cues.maps[cue][squares].argmax()
    return int(cue), int(squares[0][best]), int(squares[1][best])


def _core(defect: Placed) -> NDArray[np.bool_]:
    return np.asarray(abs(defect.steps) >= 0.4 * abs(defect.steps).max())


def _follows(line: NDArray[np.float32], defect: Placed) -> bool:
    near = np.pad(cv2.dilate(_core(defect).view(np.uint8), np.ones((3, 3), np.uint8)), 1)
    x, y = np.rint(line - (defect.left - 1, defect.top - 1)).astype(np.intp).T
    on_it = near[y.clip(0, len(near) - 1), x.clip(0, near.shape[1] - 1)]
    return bool(on_it.sum() >= _LEAST_TRACED_PX)

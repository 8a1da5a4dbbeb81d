"""Scores the candidates of a residual by HOG and LBP, and says what each looks like."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from linesvc.domain.surface import THRESHOLD_RANGE, DefectKind
from linesvc.vision.surface.candidates import BRIGHT, Candidates, Cue, Cues, Places, centers_of
from linesvc.vision.surface.lines import describe_lines
from linesvc.vision.surface.outlines import describe_patches
from linesvc.vision.surface.profiles import Points
from linesvc.vision.surface.svm import Features, Floats, SvmPair, Thresholds, side_by_side
from linesvc.vision.surface.texture import describe_textures
from linesvc.vision.surface.verifier import MOST_OFF, MOST_ON, opinions

KINDS = tuple(DefectKind)  # Their order is part of the model's format.

_MOST_VERIFIED = 6
_BEYOND_DOUBT = THRESHOLD_RANGE / 2  # So far over the threshold, no sensitivity passes the tire.
_SIGNS = np.array([-1 if cue in BRIGHT else 1 for cue in Cue], np.float32)

CueFeatures: TypeAlias = dict[Cue, Features]
"""Those of the candidates of each cue that has any, in the order of the cues."""


@dataclass(frozen=True)
class Description:
    """`candidates` are in the order of their `centers` and `features`. The first have `lines`."""

    candidates: Places
    centers: Points
    lines: Points
    features: CueFeatures


@dataclass(frozen=True, eq=False)
class CueJudge:
    """`namer` is a linear classifier of `KINDS`: (HOG and LBP values and 1, kinds)."""

    svms: SvmPair
    namer: Floats

    def kinds_of(self, features: Features) -> list[DefectKind]:
        votes = np.hstack(features) @ self.namer[:-1] + self.namer[-1]
        return [KINDS[place] for place in votes.argmax(axis=1)]


@dataclass(frozen=True, eq=False)
class Judge:
    """Each cue has its own SVMs, since what tells a crack from a groove says nothing of a stain."""

    by_cue: dict[Cue, CueJudge]

    @property
    def thresholds(self) -> Thresholds:
        """Those of dark lines. The other cues' scores are moved so that theirs fall on them."""
        return self.by_cue[Cue.DARK_LINE].svms.thresholds

    def scores(self, features: CueFeatures) -> Floats:
        """(Fused, HOG and LBP; candidates)."""
        pairs = [(self.by_cue[cue].svms, rows) for cue, rows in features.items()]
        over = [svms.scores(rows) - _column(svms.thresholds) for svms, rows in pairs]
        return np.hstack(over) + _column(self.thresholds)

    def verified_scores(self, cues: Cues, description: Description) -> Floats:
        """As `scores`, with the network's opinion added to the fused ones that it could tip."""
        scores = self.scores(description.features)
        verify(
            scores[0],
            self.thresholds.fused,
            lambda places: opinions(cues.residual, description.centers[places]),
        )
        return scores

    def kinds_of(self, features: CueFeatures) -> list[DefectKind]:
        return [kind for cue, rows in features.items() for kind in self.by_cue[cue].kinds_of(rows)]


def verify(scores: Floats, threshold: float, opinions_of: Callable[[list[int]], Floats]) -> None:
    """Add the network's opinion to the worst few scores, in place, while it could tip the tire.

    The others keep their scores, so a tire that has many over the threshold is never cleared.
    """
    for place in np.argsort(-scores)[:_MOST_VERIFIED].tolist():
        if not -MOST_ON < scores[place] - threshold <= _BEYOND_DOUBT + MOST_OFF:
            return
        scores[[place]] += opinions_of([place])
        if scores[place] > threshold + _BEYOND_DOUBT:
            return


def describe(cues: Cues, candidates: Candidates) -> Description:
    starts = np.searchsorted(candidates.places[:, 0], (Cue.DARK_PATCH, Cue.ROUGHNESS))
    linear, patches, rough = np.split(candidates.places, starts)
    points = np.empty((0, 0), np.complex64)
    centers: list[Points] = []
    features: CueFeatures = {}
    if len(linear):
        cue_of = linear[:, 0]
        edges = cues.residual.edges
        lines = describe_lines(cues.pyramid[0], edges, candidates.traced, _SIGNS[cue_of])
        points = lines.points
        centers.append(points[:, points.shape[1] // 2])
        textures = describe_textures(cues.pyramid, centers[-1], (0, 2))
        features |= _by_cue(cue_of, textures, lines.features)
    if len(patches):
        cue_of = patches[:, 0]
        found = describe_patches(cues.undamped, centers_of(patches), _SIGNS[cue_of])
        centers.append(found.origins)
        features |= _by_cue(cue_of, describe_textures(cues.pyramid, centers[-1]), found.features)
    if len(rough):
        centers.append(centers_of(rough))
        textures, context = describe_textures(cues.pyramid, centers[-1]), cues.context(rough)
        features |= _by_cue(rough[:, 0], textures, Features(context, context))
    return Description(candidates.places, np.concatenate(centers), points, features)


def _by_cue(cue_of: NDArray[np.intp], *parts: Features) -> CueFeatures:
    whole = side_by_side(parts)
    return {Cue(cue): whole.rows(cue_of == cue) for cue in sorted(set(cue_of.tolist()))}


def _column(thresholds: Thresholds) -> Floats:
    return np.array([[thresholds.fused], [thresholds.hog], [thresholds.lbp]], np.float32)

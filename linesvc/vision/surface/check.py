"""Checks one tire's sidewall."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from linesvc.domain.findings import Flaw, Mark, Tire
from linesvc.domain.frame import Pixels
from linesvc.domain.surface import Surface, SurfacePolicy
from linesvc.vision.surface.alignment import Warp
from linesvc.vision.surface.candidates import Cue, Cues
from linesvc.vision.surface.format1.judge import CrackJudge
from linesvc.vision.surface.judge import describe
from linesvc.vision.surface.model import SurfaceModel
from linesvc.vision.surface.mold import Mold, appearance_of
from linesvc.vision.surface.regions import Trace, extent, regions_of
from linesvc.vision.surface.residual import Comparison, compare
from linesvc.vision.surface.shading import BLOCK_PX
from linesvc.vision.surface.sidewall import Sidewall, read_sidewall
from linesvc.vision.surface.svm import Floats, Thresholds

_MAY_BE_SCRAP = frozenset({Flaw.UNRECOGNIZED, Flaw.TOO_LARGE})


@dataclass(frozen=True)
class Examination:
    """`scores` is (fused, HOG and LBP; candidates). `trace` follows one of those up."""

    sidewall: Sidewall
    mold: Mold | None
    scores: Floats
    thresholds: Thresholds
    trace: Callable[[int], Trace]


def check_surface(
    rgb: Pixels, tire: Tire, marks: Sequence[Mark], model: SurfaceModel, policy: SurfacePolicy
) -> Surface:
    """The tire's score is that of its worst candidate: about -1 if sound, and 1 or more if not."""
    found = examine(rgb, tire, marks, model)
    fused, sidewall, mold = found.scores[0], found.sidewall, found.mold
    surface = policy.applied_to(
        Surface(
            score=float(fused.max()),
            threshold=found.thresholds.fused,
            coverage=sidewall.coverage,
            regions=(),
            mold=mold.name if mold else None,
            mold_size=mold.stated_size if mold and mold.has_diameters_of(tire) else None,
            new_mold=mold is None and not model.finds_only_cracks,
            label_bearing_deg=sidewall.label_bearing_deg,
        )
    )
    worst = np.argsort(-fused)[: np.count_nonzero(fused > surface.threshold)].tolist()
    traces = [found.trace(index) for index in worst]
    return replace(surface, regions=regions_of(traces, sidewall.grid, rgb.shape))


def examine(rgb: Pixels, tire: Tire, marks: Sequence[Mark], model: SurfaceModel) -> Examination:
    sidewall = read_sidewall(rgb, tire, [m for m in marks if _MAY_BE_SCRAP.isdisjoint(m.flaws)])
    match = model.library.match(sidewall)
    judge = model.known if match and model.known else model.general
    if isinstance(judge, CrackJudge):
        lines, scores = judge.score(rgb, tire, marks)
        return Examination(
            sidewall,
            None,
            scores,
            judge.thresholds,
            lambda at: Trace(lines.dark_part(at), float(scores[0, at])),
        )
    cues = Cues(compare(sidewall, match).residual())
    description = describe(cues, cues.candidates())
    scores = judge.verified_scores(cues, description)
    kinds = functools.cache(lambda: judge.kinds_of(description.features))

    def trace(index: int) -> Trace:
        points = extent(cues, description, index)
        if match:
            points = match.fit.warp.to_tire(points, sidewall.pixels.shape)
        vague = description.candidates[index, 0] == Cue.ROUGHNESS
        return Trace(points, float(scores[0, index]), kinds()[index], vague)

    return Examination(sidewall, match.mold if match else None, scores, judge.thresholds, trace)


def warm_up(model: SurfaceModel) -> None:
    """Do once what only a tire of a known mold needs, on the first mold's own picture."""
    if model.library.molds:
        appearance = appearance_of(model.library.molds[0])
        pixels = appearance.planes[0]
        appearance.fit(pixels, Warp(0, (len(pixels), pixels.shape[1])))
        masked = np.zeros(np.floor_divide(pixels.shape, BLOCK_PX), np.bool_)
        Comparison(pixels, masked, pixels, appearance.trust, appearance.edges).residual()

"""Trains one judge on good tires, and sets its threshold."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from linesvc.domain.errors import InputError
from linesvc.training.examples import Examples, own_features
from linesvc.training.judge_fitting import Fitted, Lesson, fit_judge
from linesvc.training.molds.survey import evenly
from linesvc.training.shelf import Shelf, ShelvedTire
from linesvc.training.threshold import tail_threshold
from linesvc.vision.surface.candidates import Shares
from linesvc.vision.surface.judge import Judge
from linesvc.vision.surface.residual import Comparison
from linesvc.vision.surface.svm import Features, Thresholds

_ROUNDS = 75  # Of synthetic examples, shared among the tires, so that fitting takes a fixed time.
_LEAST_FOUND = 0.3  # Below this the judge would only seem to check.
_MOST_LEFT_OUT = 0.2


@dataclass(frozen=True)
class TrainedJudge:
    """`scores` and `found`, the share of synthetic defects, are both out of fold."""

    judge: Judge
    scores: dict[ShelvedTire, float]
    found: float


class JudgeTraining:
    """Takes each tire's comparison once, and keeps only features."""

    def __init__(
        self,
        shelf: Shelf,
        tires: Sequence[ShelvedTire],
        shares: Shares,
        teach: Callable[[Comparison, Features, int], Examples],
    ) -> None:
        self._shelf, self._shares, self._teach = shelf, shares, teach
        self._teachers = set(evenly(tires, _ROUNDS))
        self._rounds = math.floor(_ROUNDS / max(len(self._teachers), 1) + 0.25)
        self._lessons: list[Lesson] = []

    def add(self, tire: ShelvedTire, comparison: Comparison, fold: int) -> None:
        own = own_features(comparison, self._shares)
        examples = self._teach(comparison, own, self._rounds) if tire in self._teachers else None
        self._lessons.append(Lesson(tire, fold, self._shelf.store(own), examples))

    def finish(
        self,
        real_defects: Callable[[Judge], list[Examples]],
        damaged: Collection[ShelvedTire],
        vouched_for: Collection[ShelvedTire] = (),
    ) -> TrainedJudge:
        """What this judge rejects is not learned as normal, unless a better one has passed it."""
        trained = self._trained(fit_judge(self._lessons, [], damaged), damaged)
        threshold = trained.judge.svms.thresholds.fused
        rejected = {
            t for t, score in trained.scores.items() if score > threshold and t not in vouched_for
        }
        if len(rejected) > _MOST_LEFT_OUT * len(self._lessons) + 2:
            raise InputError(
                f"{len(rejected)} of {len(self._lessons)} good tires look damaged, such as "
                f"{min(tire.name for tire in rejected)}; take out any that are, and check the "
                "focus and the light"
            )
        extra = real_defects(trained.judge)
        if extra or not rejected <= set(damaged):
            left_out = rejected.union(damaged)
            trained = self._trained(fit_judge(self._lessons, extra, left_out), left_out)
        if trained.found < _LEAST_FOUND:
            raise InputError(
                f"a threshold that passes these good tires finds only {trained.found:.0%} of "
                "synthetic defects; check the focus and the light"
            )
        return trained

    def _trained(self, fitted: Fitted, left_out: Collection[ShelvedTire]) -> TrainedJudge:
        tires = [lesson.tire for lesson in self._lessons]
        fused, hog, lbp = map(tail_threshold, fitted.scores[:, [t not in left_out for t in tires]])
        svms = replace(fitted.svms, thresholds=Thresholds(fused=fused, hog=hog, lbp=lbp))
        scores = dict(zip(tires, fitted.scores[0].tolist(), strict=True))
        return TrainedJudge(
            Judge(svms, fitted.namer), scores, float(np.mean(fitted.positives > fused))
        )

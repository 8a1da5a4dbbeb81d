"""Trains one judge on good tires, and sets its threshold."""

import math
from collections.abc import Callable, Collection, Sequence

import cv2

from linesvc.domain.errors import InputError
from linesvc.training.examples import Examples
from linesvc.training.judge_fitting import Fitted, Lesson, fit_judge
from linesvc.training.molds.survey import evenly
from linesvc.training.shelf import Shelf, ShelvedTire
from linesvc.vision.surface.candidates import Cues
from linesvc.vision.surface.judge import CueFeatures, Judge, describe
from linesvc.vision.surface.residual import Comparison, Residual
from linesvc.vision.surface.shading import PLAIN
from linesvc.vision.surface.verifier import opinions

_ROUNDS = 75  # Of synthetic examples, shared among the tires, so that fitting takes a fixed time.
_LEAST_FOUND = 0.3  # Below this the judge would only seem to check.
_MOST_LEFT_OUT = 0.2
_BLATANT_STEPS, _BLATANT_PX = 50, 15


class JudgeTraining:
    """Takes each tire's comparison once, and keeps only features."""

    def __init__(
        self,
        shelf: Shelf,
        tires: Sequence[ShelvedTire],
        teach: Callable[[Comparison, CueFeatures, int], list[Examples]],
    ) -> None:
        self._shelf, self._teach = shelf, teach
        self._teachers = set(evenly(tires, _ROUNDS))
        self._rounds = math.floor(_ROUNDS / max(len(self._teachers), 1) + 0.25)
        self._lessons: list[Lesson] = []
        self._suspects: set[ShelvedTire] = set()

    def add(self, tire: ShelvedTire, comparison: Comparison, fold: int) -> None:
        cues = Cues(residual := comparison.residual())
        own = describe(cues, cues.candidates())
        teaches = tire in self._teachers
        examples = self._teach(comparison, own.features, self._rounds) if teaches else []
        if comparison.expected is not None and _stands_out(residual):
            self._suspects.add(tire)
        features = self._shelf.store(own.features)
        self._lessons.append(
            Lesson(tire, fold, features, opinions(residual, own.centers), examples)
        )

    def finish(
        self,
        real_defects: Callable[[Judge], list[Examples]],
        damaged: Collection[ShelvedTire],
        vouched_for: Collection[ShelvedTire] = (),
    ) -> Fitted:
        """What this judge rejects is not learned as normal, unless a better one has passed it."""
        # Two tires with the same damage would vouch for each other from different folds.
        rare = len(self._suspects) <= _MOST_LEFT_OUT * len(self._lessons)
        left_out = {*damaged, *(self._suspects if rare else ())}
        trained = fit_judge(self._lessons, [], left_out)
        rejected = {tire for tire in trained.rejected if tire not in vouched_for}
        if len(rejected) > _MOST_LEFT_OUT * len(self._lessons) + 2:
            raise InputError(
                f"{len(rejected)} of {len(self._lessons)} good tires look damaged, such as "
                f"{min(tire.name for tire in rejected)}; take out any that are, and check the "
                "focus and the light"
            )
        extra = real_defects(trained.judge)
        if extra or rejected.union(damaged) != left_out:
            trained = fit_judge(self._lessons, extra, rejected.union(damaged))
        if trained.found < _LEAST_FOUND:
            raise InputError(
                f"a threshold that passes these good tires finds only {trained.found:.0%} of "
                "synthetic defects; check the focus and the light"
            )
        return trained


def _stands_out(residual: Residual) -> bool:
    """Whether a patch, clear of the tire's edges, is far darker or brighter than the mold."""
    means = cv2.blur(residual.undamped, (_BLATANT_PX, _BLATANT_PX))
    inside = means[_BLATANT_PX:-_BLATANT_PX].astype(int)
    return bool((abs(inside - PLAIN) > _BLATANT_STEPS).any())

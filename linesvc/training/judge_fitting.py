"""Fits a judge to its examples, and scores each good tire with SVMs that never saw it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import Ridge

from linesvc.training.examples import NEGATIVE, Examples
from linesvc.training.fitting import Labels, Setting, fit_svm, fit_weighted_svm, refit, slack_of
from linesvc.training.model_file.self_test import seeing
from linesvc.training.shelf import ShelvedTire, Stored
from linesvc.training.threshold import tail_threshold
from linesvc.vision.surface.candidates import Cue
from linesvc.vision.surface.judge import KINDS, CueFeatures, CueJudge, Judge, verify
from linesvc.vision.surface.svm import Floats, Svm, SvmPair, Thresholds, stack

FOLDS = 5

_HOG_WEIGHT = 0.5
_SETTING = Setting(penalty=8, width=0.45, damping=0.03, wary=True)
_NEAR_MARGIN = 0.25


@dataclass(frozen=True)
class Lesson:
    """What one good tire gives a judge. Only some have `examples`, so that fitting stays quick.

    `opinions` are the network's, of each of the tire's `own` candidates.
    """

    tire: ShelvedTire
    fold: int
    own: Stored[CueFeatures]
    opinions: Floats
    examples: Sequence[Examples]


@dataclass(frozen=True)
class Fitted:
    """`scores` and `found`, the share of synthetic defects, are both out of fold."""

    judge: Judge
    scores: dict[ShelvedTire, float]
    found: float

    @property
    def rejected(self) -> dict[ShelvedTire, float]:
        threshold = self.judge.thresholds.fused
        return {tire: score for tire, score in self.scores.items() if score > threshold}


def fit_judge(
    lessons: Sequence[Lesson], extra: Sequence[Examples], left_out: Collection[ShelvedTire]
) -> Fitted:
    """`extra` examples are in every fold. Tires that are `left_out` are only scored."""
    used = [each.tire not in left_out for each in lessons]
    parts = [(part, each.fold) for each in compress(lessons, used) for part in each.examples]
    parts += [(part, -1) for part in extra]
    fits = {cue: _CueFit(cue, [each for each in parts if each[0].cue is cue]) for cue in Cue}
    own = [_own_scores(fits, each) for each in lessons]
    # By tire, then cue, then fused, HOG and LBP.
    worst = np.array([[scores.max(axis=1) for scores in by_cue] for by_cue in own])
    judge = seeing(Judge({cue: fit.judge(worst[used, cue]) for cue, fit in fits.items()}))
    thresholds = [each.svms.thresholds.fused for each in judge.by_cue.values()]
    scores = {
        lesson.tire: judge.thresholds.fused + _excess(by_cue, thresholds, lesson.opinions)
        for lesson, by_cue in zip(lessons, own, strict=True)
    }
    found = np.concatenate([fit.defects_scores() > thresholds[cue] for cue, fit in fits.items()])
    return Fitted(judge, scores, float(found.mean()))


class _CueFit:
    def __init__(self, cue: Cue, parts: Sequence[tuple[Examples, int]]) -> None:
        features = stack([examples.features for examples, _ in parts])
        kinds = np.concatenate([examples.kinds for examples, _ in parts])
        folds = np.concatenate([np.full(len(examples.kinds), fold) for examples, fold in parts])
        defective = kinds != NEGATIVE
        # Weights help to tell a crack from a groove. Other cues only reject more with them.
        fit = fit_weighted_svm if cue is Cue.DARK_LINE else fit_svm
        hog, lbp = (
            _with_folds(fit(rows, defective, _SETTING), rows, defective, folds) for rows in features
        )
        *self.by_fold, self._whole = (
            SvmPair(*pair, _HOG_WEIGHT, Thresholds()) for pair in zip(hog, lbp, strict=True)
        )
        self._defects, self._folds = features.rows(defective), folds[defective]
        self._namer = _fit_namer(np.hstack(self._defects), kinds[defective])

    def judge(self, good_scores: Floats) -> CueJudge:
        fused, hog, lbp = map(tail_threshold, good_scores.T)
        thresholds = Thresholds(fused=fused, hog=hog, lbp=lbp)
        return CueJudge(replace(self._whole, thresholds=thresholds), self._namer)

    def defects_scores(self) -> Floats:
        by_fold = enumerate(self.by_fold)
        return np.hstack(
            [svms.scores(self._defects.rows(self._folds == k))[0] for k, svms in by_fold]
        )


def _own_scores(fits: dict[Cue, _CueFit], lesson: Lesson) -> list[Floats]:
    own = lesson.own.read()
    return [fit.by_fold[lesson.fold].scores(own[cue]) for cue, fit in fits.items()]


def _excess(by_cue: Sequence[Floats], thresholds: Sequence[float], opinions: Floats) -> float:
    """How far the line would find a tire's worst candidate over the threshold."""
    excess = np.hstack([scores[0] - each for scores, each in zip(by_cue, thresholds, strict=True)])
    verify(excess, 0, opinions.take)
    return float(excess.max())


def _with_folds(whole: Svm, rows: Floats, defective: Labels, folds: NDArray[np.intp]) -> list[Svm]:
    """One SVM without each fold, and then the `whole`. They share most of their support."""
    near = slack_of(whole, rows, defective) < _NEAR_MARGIN
    parts = (folds[near] != fold for fold in range(FOLDS))
    return [*refit(whole, rows[near], defective[near], _SETTING, parts), whole]


def _fit_namer(rows: Floats, kinds: NDArray[np.intp]) -> Floats:
    mean, spread = rows.mean(axis=0), rows.std(axis=0) + 0.1
    votes = np.eye(len(KINDS))[kinds]
    fitted = Ridge(alpha=300).fit((rows - mean) / spread, votes)
    weights = fitted.coef_ / spread
    return np.vstack([weights.T, fitted.intercept_ - weights @ mean], dtype=np.float32)

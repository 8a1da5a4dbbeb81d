"""Fits a judge to its examples, and scores each good tire with SVMs that never saw it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import Ridge

from linesvc.training.examples import NEGATIVE, Examples
from linesvc.training.fitting import Labels, Setting, fit_svm, fit_weighted_svm, refit, slack_of
from linesvc.training.shelf import ShelvedTire, Stored
from linesvc.training.threshold import tail_threshold
from linesvc.vision.surface.candidates import Cue
from linesvc.vision.surface.judge import KINDS, CueFeatures, CueJudge, Judge
from linesvc.vision.surface.svm import Floats, Svm, SvmPair, Thresholds, stack

FOLDS = 5

_HOG_WEIGHT = 0.5
_SETTING = Setting(penalty=8, width=0.45, damping=0.03, wary=True)
_NEAR_MARGIN = 0.25


@dataclass(frozen=True)
class Lesson:
    """What one good tire gives a judge. Only some have `examples`, so that fitting stays quick."""

    tire: ShelvedTire
    fold: int
    own: Stored[CueFeatures]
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
    fits = {cue: _CueFit([each for each in parts if each[0].cue is cue]) for cue in Cue}
    # By tire, then cue, then fused, HOG and LBP.
    worst = np.array([_worst_scores(fits, each) for each in lessons])
    by_cue = {cue: fit.judge(worst[used, cue]) for cue, fit in fits.items()}
    thresholds = [each.svms.thresholds.fused for each in by_cue.values()]
    judge = Judge(by_cue)
    scores = (worst[..., 0] - thresholds).max(axis=1) + judge.thresholds.fused
    found = np.concatenate([fit.defects_scores() > thresholds[cue] for cue, fit in fits.items()])
    tires = [each.tire for each in lessons]
    return Fitted(judge, dict(zip(tires, scores.tolist(), strict=True)), float(found.mean()))


class _CueFit:
    def __init__(self, parts: Sequence[tuple[Examples, int]]) -> None:
        features = stack([examples.features for examples, _ in parts])
        kinds = np.concatenate([examples.kinds for examples, _ in parts])
        folds = np.concatenate([np.full(len(examples.kinds), fold) for examples, fold in parts])
        defective = kinds != NEGATIVE
        # Weights help to tell a crack from a groove. Other cues only reject more with them.
        fit = fit_weighted_svm if parts[0][0].cue is Cue.DARK_LINE else fit_svm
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


def _worst_scores(fits: dict[Cue, _CueFit], lesson: Lesson) -> list[Floats]:
    own = lesson.own.read()
    return [fit.by_fold[lesson.fold].scores(own[cue]).max(axis=1) for cue, fit in fits.items()]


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

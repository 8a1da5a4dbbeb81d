"""Fits a judge to its examples, and scores each good tire with SVMs that never saw it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import RidgeClassifier

from linesvc.training.examples import NEGATIVE, Examples
from linesvc.training.fitting import Labels, Setting, fit_svm, refit, slack_of
from linesvc.training.shelf import ShelvedTire, Stored
from linesvc.vision.surface.judge import KINDS
from linesvc.vision.surface.svm import Features, Floats, Svm, SvmPair, Thresholds

FOLDS = 5

_HOG_WEIGHT = 0.5
_SETTING = Setting(penalty=4, width=0.3)
_NEAR_MARGIN = 0.25


@dataclass(frozen=True)
class Lesson:
    """What one good tire gives a judge. Only some have `examples`, so that fitting stays quick."""

    tire: ShelvedTire
    fold: int
    own: Stored[Features]
    examples: Examples | None


@dataclass(frozen=True)
class Fitted:
    """`scores` is (fused, HOG and LBP; tires). `positives` are the synthetic defects' scores."""

    svms: SvmPair
    namer: Floats
    scores: Floats
    positives: Floats


def fit_judge(
    lessons: Sequence[Lesson], extra: Sequence[Examples], left_out: Collection[ShelvedTire]
) -> Fitted:
    """`extra` examples are in every fold. Tires that are `left_out` are only scored."""
    used = [(each.examples, each.fold) for each in lessons if each.tire not in left_out]
    parts = [(examples, fold) for examples, fold in used if examples] + [(e, -1) for e in extra]
    examples = Examples.joined([examples for examples, _ in parts])
    folds = np.concatenate([np.full(len(examples.kinds), fold) for examples, fold in parts])
    defective = examples.kinds != NEGATIVE
    hog, lbp = (_fit_with_folds(rows, defective, folds) for rows in examples.features)
    *by_fold, svms = (
        SvmPair(*pair, _HOG_WEIGHT, Thresholds()) for pair in zip(hog, lbp, strict=True)
    )
    scores = [by_fold[each.fold].scores(each.own.read()).max(axis=1) for each in lessons]
    positives = [
        pair.scores(examples.features.rows(defective & (folds == fold)))[0]
        for fold, pair in enumerate(by_fold)
    ]
    namer = _fit_namer(np.hstack(examples.features.rows(defective)), examples.kinds[defective])
    return Fitted(svms, namer, np.stack(scores, axis=1), np.concatenate(positives))


def _fit_with_folds(rows: Floats, defective: Labels, folds: NDArray[np.intp]) -> list[Svm]:
    """One SVM without each fold, and then one with all. They share most of their support."""
    whole = fit_svm(rows, defective, _SETTING)
    near = slack_of(whole, rows, defective) < _NEAR_MARGIN
    parts = (folds[near] != fold for fold in range(FOLDS))
    return [*refit(whole, rows[near], defective[near], _SETTING, parts), whole]


def _fit_namer(rows: Floats, kinds: NDArray[np.intp]) -> Floats:
    mean, spread = rows.mean(axis=0), rows.std(axis=0) + 0.1
    fitted = RidgeClassifier(alpha=300).fit((rows - mean) / spread, kinds)
    weights = fitted.coef_ / spread
    namer = np.zeros((len(mean) + 1, len(KINDS)), np.float32)
    namer[-1] = -np.float32(1e3)  # A kind without examples is never named.
    namer[:, fitted.classes_] = np.vstack([weights.T, fitted.intercept_ - weights @ mean])
    return namer

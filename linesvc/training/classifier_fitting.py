"""Fits the classifier to the examples of good tires, and scores each tire out of fold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from linesvc.training.examples import ByBand, Examples
from linesvc.training.fitting import Labels, Setting, fit_weighted_svm, refit, slack_of
from linesvc.training.parallel import in_parallel
from linesvc.training.threshold import tail_threshold
from linesvc.vision.arrays import Floats
from linesvc.vision.surface.classifier import HOG_WEIGHT, Classifier
from linesvc.vision.surface.svm import Svm, SvmPair, Thresholds, stack

_FOLDS = 4
_SETTING = Setting(penalty=2, width=0.7, damping=0.5, strange_is_defect=True)
_NEAR_MARGIN = 0.3


@dataclass(frozen=True)
class Fitted:
    """`scores` (tires,) and `found`, the share of the synthetic defects, are both out of fold."""

    classifier: Classifier
    scores: Floats
    found: float


def fit_classifier(
    tires: Sequence[Examples], used: Labels, real_defects: Sequence[ByBand] = ()
) -> Fitted:
    """Tires that are not `used` (tires,) are only scored. `real_defects` are in every fold."""

    def fit_band(band: int) -> list[SvmPair]:
        parts = [(each[band], True, -1) for each in real_defects]
        for index in np.flatnonzero(used).tolist():
            tire = tires[index]
            parts += [
                (kind[band], kind is tire.defects, index % _FOLDS)
                for kind in (tire.own, tire.harmless, tire.defects)
            ]
        features, defective, folds = zip(*parts, strict=True)
        counts = [len(each.hog) for each in features]
        hog, lbp = (
            _with_folds(rows, np.repeat(defective, counts), np.repeat(folds, counts))
            for rows in stack(features)
        )
        return [SvmPair(*pair, HOG_WEIGHT, Thresholds()) for pair in zip(hog, lbp, strict=True)]

    *by_fold, whole = zip(*in_parallel(fit_band, range(len(tires[0].own))), strict=True)

    def out_of_fold(index: int, features: ByBand) -> Floats:
        return Classifier(by_fold[index % _FOLDS], Thresholds(), 0).scores(features)

    worst = np.array([out_of_fold(n, tire.own).max(axis=1) for n, tire in enumerate(tires)])
    defects = np.hstack([out_of_fold(n, tire.defects)[0] for n, tire in enumerate(tires)])
    defect_score = float(np.median(defects))
    fused, hog, lbp = (tail_threshold(scores, defect_score) for scores in worst[used].T)
    classifier = Classifier(whole, Thresholds(fused=fused, hog=hog, lbp=lbp), defect_score)
    return Fitted(classifier, worst[:, 0], float((defects > fused).mean()))


def _with_folds(rows: Floats, defective: Labels, folds: np.ndarray) -> list[Svm]:
    """One SVM without each fold, and then one with all. They share most of their support."""
    whole = fit_weighted_svm(rows, defective, _SETTING)
    near = slack_of(whole, rows, defective) < _NEAR_MARGIN
    parts = (folds[near] != fold for fold in range(_FOLDS))
    return [*refit(whole, rows[near], defective[near], _SETTING, parts), whole]

"""Fits the classifier to the examples of good tires, and scores each tire out of fold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from linesvc.training.examples import ByBand, Examples
from linesvc.training.fitting import Labels, Setting, fit_svm, fit_weighted_svm, refit, slack_of
from linesvc.training.parallel import in_parallel
from linesvc.training.threshold import tail_threshold
from linesvc.vision.arrays import Floats
from linesvc.vision.surface.classifier import HOG_WEIGHT, Classifier
from linesvc.vision.surface.svm import Features, Svm, SvmPair, Thresholds, stack

_FOLDS = 4
_SETTING = Setting(penalty=2, width=2, damping=0.5, strange_is_defect=True)
_ROUGH = replace(_SETTING, width=1)
_ROUGH_SAMPLES = 7000
_NEARLY_AS_CLEAR = 0.3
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

    bands = range(len(tires[0].own))

    def samples(band: int) -> tuple[Features, Labels, NDArray[np.intp]]:
        """With the fold of each."""
        parts = [(each[band], True, -1) for each in real_defects]
        for index in np.flatnonzero(used).tolist():
            tire = tires[index]
            parts += [
                (kind[band], kind is tire.defects, index % _FOLDS)
                for kind in (tire.own, tire.harmless, tire.defects)
            ]
        features, defective, folds = zip(*parts, strict=True)
        counts = [len(each.hog) for each in features]
        return stack(features), np.repeat(defective, counts), np.repeat(folds, counts)

    def fit_roughly(band: int) -> SvmPair:
        features, defective, _ = samples(band)
        some = np.s_[:: len(defective) // _ROUGH_SAMPLES + 1]
        hog, lbp = (fit_svm(rows[some], defective[some], _ROUGH) for rows in features)
        return SvmPair(hog, lbp, HOG_WEIGHT, Thresholds())

    def fit_finely(band: int) -> list[SvmPair]:
        features, defective, folds = samples(band)
        hog, lbp = (
            _with_folds(rows, defective, folds, svm)
            for rows, svm in zip(features, (rough[band].hog, rough[band].lbp), strict=True)
        )
        return [SvmPair(*pair, HOG_WEIGHT, Thresholds()) for pair in zip(hog, lbp, strict=True)]

    rough = in_parallel(fit_roughly, bands)
    tires = [_with_clearest_candidates(each, rough) for each in tires]
    *by_fold, whole = zip(*in_parallel(fit_finely, bands), strict=True)

    folds = [Classifier(each, Thresholds(), 0) for each in by_fold]
    unseen = [(tire, folds[index % _FOLDS]) for index, tire in enumerate(tires)]
    worst = np.array(
        [(tire.score(fold), *fold.scores(tire.own)[1:].max(axis=1)) for tire, fold in unseen],
        np.float32,
    )
    defects = np.hstack([fold.scores(tire.defects)[0] for tire, fold in unseen])
    defect_score = float(np.median(defects))
    fused, hog, lbp = (tail_threshold(scores, defect_score) for scores in worst[used].T)
    classifier = Classifier(whole, Thresholds(fused=fused, hog=hog, lbp=lbp), defect_score)
    return Fitted(classifier, worst[:, 0], float((defects > fused).mean()))


def _with_clearest_candidates(tire: Examples, rough: Sequence[SvmPair]) -> Examples:
    """One candidate is enough to find a defect, as in multiple-instance learning.

    In a coarse band a fine crack looks like a vent hair. As an example it would condemn those.
    """
    scores = [svms.scores(each)[0] for svms, each in zip(rough, tire.defects, strict=True)]
    sources = np.concatenate(tire.sources)
    best = np.full(sources.max(initial=0) + 1, -np.inf)
    np.maximum.at(best, sources, np.concatenate(scores))
    clear = [
        own >= np.minimum(best[source] - _NEARLY_AS_CLEAR, 1)
        for own, source in zip(scores, tire.sources, strict=True)
    ]
    return replace(tire, defects=[*map(Features.rows, tire.defects, clear)])


def _with_folds(rows: Floats, defective: Labels, folds: NDArray[np.intp], rough: Svm) -> list[Svm]:
    """One SVM without each fold, and then one with all. They share most of their support."""
    whole = fit_weighted_svm(rows, defective, _SETTING, rough)
    near = slack_of(whole, rows, defective) < _NEAR_MARGIN
    parts = (folds[near] != fold for fold in range(_FOLDS))
    return [*refit(whole, rows[near], defective[near], _SETTING, parts), whole]

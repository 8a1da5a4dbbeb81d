"""Trains and applies a model for close-ups. Every choice is made within the training pictures."""

import warnings
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedGroupKFold

from linesvc.domain.errors import InputError
from linesvc.domain.frame import Pixels
from linesvc.domain.progress import Progress
from linesvc.training.closeups import paper
from linesvc.training.closeups.model import CloseUpModel, Kind
from linesvc.training.closeups.texture import texture_features
from linesvc.training.fitting import Labels, Setting, fit_svm, margins_in_batches
from linesvc.vision.arrays import Floats
from linesvc.vision.surface.model import Origin
from linesvc.vision.surface.svm import Features, Svm, SvmPair, Thresholds, fuse, probability

Rows = NDArray[np.intp]

_INNER_FOLDS = 5
# Near its least the loss is too flat to justify doing without either feature.
_HOG_WEIGHTS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
_SETTINGS = {
    Kind.PAPER: [
        Setting(kernel, penalty, damping=None)
        for kernel in ("linear", "polynomial", "rbf")
        for penalty in (1, 10)
    ],
    Kind.CLOSE_UP: [Setting("rbf", 10, width, damping=0.1) for width in (0.25, 0.5, 1.0)],
}


def describe_close_up(rgb: Pixels, kind: Kind) -> Features:
    return paper.paper_features(rgb) if kind is Kind.PAPER else texture_features(rgb)


def train_on_close_ups(
    features: Features,
    defective: Labels,
    groups: Rows,
    kind: Kind,
    progress: Progress,
    source: str = "",
) -> CloseUpModel:
    folds = split_by_group(defective, groups, min(_INNER_FOLDS, _fewest_groups(defective, groups)))
    hog, hog_odds = _choose_svm(features.hog, defective, folds, _SETTINGS[kind])
    progress("Fitting the SVMs", 1, 2)
    lbp, lbp_odds = _choose_svm(features.lbp, defective, folds, _SETTINGS[kind])
    progress("Fitting the SVMs", 2, 2)

    def loss(hog_weight: float) -> float:
        fused = fuse(probability(hog_odds), probability(lbp_odds), hog_weight)
        return float(log_loss(defective, fused.clip(1e-6, 1 - 1e-6)))

    weight = paper.HOG_WEIGHT if kind is Kind.PAPER else min(_HOG_WEIGHTS, key=loss)
    origin = Origin(good=int((~defective).sum()), defective=int(defective.sum()), source=source)
    return CloseUpModel(origin, kind, SvmPair(hog, lbp, weight, Thresholds()))


def score_close_ups(features: Features, model: CloseUpModel) -> Floats:
    """The fused, HOG and LBP probabilities of a defect: (3, pictures)."""
    hog = probability(margins_in_batches(model.svms.hog, features.hog))
    lbp = probability(margins_in_batches(model.svms.lbp, features.lbp))
    return np.stack([fuse(hog, lbp, model.svms.hog_weight), hog, lbp])


def split_by_group(defective: Labels, groups: Rows, count: int) -> list[tuple[Rows, Rows]]:
    """The training and test rows of each fold, with both classes in every training part."""
    fewest = _fewest_groups(defective, groups)
    if fewest >= count >= 2:
        splitter = StratifiedGroupKFold(count, shuffle=True, random_state=0)
        with warnings.catch_warnings(action="ignore"):
            folds = [fold for fold in splitter.split(groups, defective, groups) if len(fold[1])]
        if all(len(set(defective[train])) == 2 for train, _ in folds):
            return folds
    raise InputError(
        f"too few pictures: the smaller class has {fewest} separate pictures or groups, "
        f"which cannot be split into {max(count, 2)} folds"
    )


def _fewest_groups(defective: Labels, groups: Rows) -> int:
    return min(len(set(groups[defective])), len(set(groups[~defective])))


def _choose_svm(
    rows: Floats, defective: Labels, folds: list[tuple[Rows, Rows]], settings: list[Setting]
) -> tuple[Svm, Floats]:
    """The SVM that cross-validates best, scaled to give log odds, and its odds out of fold."""
    trials = []
    for setting in settings:
        margins = np.empty((len(rows), 1), np.float32)
        for train, test in folds:
            svm = fit_svm(rows[train], defective[train], setting)
            margins[test, 0] = margins_in_batches(svm, rows[test])
        platt = LogisticRegression(C=10).fit(margins, defective)
        trials.append((log_loss(defective, platt.predict_proba(margins)), setting, platt, margins))
    _, setting, platt, margins = min(trials, key=lambda trial: trial[0])
    # With a handful of pictures the fit can slope the wrong way, which would swap the classes.
    slope, offset = float(platt.coef_[0, 0]), float(platt.intercept_[0])
    slope, offset = (slope, offset) if slope > 0 else (1.0, 0.0)
    svm = fit_svm(rows, defective, setting)
    scaled = replace(svm, weights=svm.weights * np.float32(slope), bias=svm.bias * slope + offset)
    return scaled, margins[:, 0] * np.float32(slope) + np.float32(offset)

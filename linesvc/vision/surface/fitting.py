"""Fits support vector machines with scikit-learn, and keeps only their numbers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import SVC

from linesvc.vision.surface.svm import Floats, Kernel, Svm, kernel_matrix

Labels = NDArray[np.bool_]
"""True for defective."""

_BATCH = 1200
_MAX_ROUNDS = 12


@dataclass(frozen=True)
class Setting:
    """`width` times the usual gamma, which is 1 over the features' total variance.

    Each feature is divided by its own deviation plus `damping` times the mean deviation, so that
    rare bins count without drowning the rest. With None they stay as they are.
    """

    kernel: Kernel = "rbf"
    penalty: float = 10.0
    width: float = 1.0
    damping: float | None = 0.3


def fit_svm(features: Floats, defective: Labels, setting: Setting) -> Svm:
    """Solve for a batch, swap its easy samples for those that it gets wrong, and repeat.

    That ends at the same SVM as one solution for all, with a far smaller kernel matrix.
    """
    mean, deviation = features.mean(axis=0), features.std(axis=0)
    spread = np.ones_like(mean)
    if setting.damping is not None:
        spread = deviation + np.float32(setting.damping * deviation.mean() + 1e-6)
    gamma = setting.width / max(float(np.square(deviation / spread).sum()), 1e-6)
    signs = np.where(defective, 1, -1)
    batch = _first_batch(defective)
    for _ in range(_MAX_ROUNDS):
        scaled = (features[batch] - mean) / spread
        solver = SVC(C=setting.penalty, kernel="precomputed")
        solver.fit(kernel_matrix(setting.kernel, scaled, scaled, gamma), defective[batch])
        weights, bias = solver.dual_coef_[0].astype(np.float32), float(solver.intercept_[0])
        svm = Svm(setting.kernel, gamma, bias, mean, spread, scaled[solver.support_], weights)
        safety = signs * margins_in_batches(svm, features)
        wrong = np.setdiff1d(np.flatnonzero(safety < 0.9), batch)
        if len(wrong) <= len(features) // 500:
            break
        worst = wrong[np.argsort(safety[wrong])[:_BATCH]]
        batch = np.union1d(batch[safety[batch] < 1.2], worst)
    return svm


def margins_in_batches(svm: Svm, features: Floats) -> Floats:
    batches = np.array_split(features, len(features) // _BATCH + 1)
    return np.concatenate([svm.margins(batch) for batch in batches])


def _first_batch(defective: Labels) -> NDArray[np.intp]:
    classes = np.flatnonzero(defective), np.flatnonzero(~defective)
    return np.concatenate([rows[:: len(rows) // (_BATCH // 2) + 1] for rows in classes])

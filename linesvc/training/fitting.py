"""Fits support vector machines, and keeps only their numbers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import SVC

from linesvc.vision.compiled import fast_kernel
from linesvc.vision.surface.svm import Floats, Kernel, Svm, kernel_matrix

Labels = NDArray[np.bool_]
"""True for defective."""

_BATCH = 1200
_MAX_ROUNDS = 12
_MAX_SWEEPS = 300
_STRIDES = (100_003, 200_003, 300_007, 400_009, 500_009, 600_011, 700_001)  # Primes.

_Solver = Callable[[Floats, Floats], tuple[Floats, float]]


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
    """An ordinary SVM, solved by scikit-learn."""

    def solve(kernel: Floats, targets: Floats) -> tuple[Floats, float]:
        solver = SVC(C=setting.penalty, kernel="precomputed").fit(kernel, targets)
        weights = np.zeros_like(targets)
        weights[solver.support_] = solver.dual_coef_[0]
        return weights, float(solver.intercept_[0])

    return _fit_in_batches(features, np.where(defective, 1, -1).astype(np.float32), setting, solve)


def fit_graded_svm(features: Floats, targets: Floats, setting: Setting, lenience: float) -> Svm:
    """An SVM in which each sample has its own margin to reach, which scikit-learn cannot do.

    The penalty for a defective sample that falls short is divided by `lenience`.
    """

    def solve(kernel: Floats, targets: Floats) -> tuple[Floats, float]:
        return _descend(kernel, targets, setting.penalty / lenience, setting.penalty), 0.0

    return _fit_in_batches(features, targets, setting, solve)


def _fit_in_batches(features: Floats, targets: Floats, setting: Setting, solve: _Solver) -> Svm:
    """Solve for a batch, swap its easy samples for those that it gets wrong, and repeat.

    That ends close to one solution for all, with a far smaller kernel matrix.
    """
    mean, deviation = features.mean(axis=0), features.std(axis=0)
    spread = np.ones_like(mean)
    if setting.damping is not None:
        spread = deviation + np.float32(setting.damping * deviation.mean() + 1e-6)
    gamma = setting.width / max(float(np.square(deviation / spread).sum()), 1e-6)
    batch = _first_batch(targets > 0)
    for _ in range(_MAX_ROUNDS):
        scaled = (features[batch] - mean) / spread
        weights, bias = solve(kernel_matrix(setting.kernel, scaled, scaled, gamma), targets[batch])
        used = weights != 0
        svm = Svm(setting.kernel, gamma, bias, mean, spread, scaled[used], weights[used])
        slack = np.sign(targets) * (margins_in_batches(svm, features) - targets)
        wrong = np.setdiff1d(np.flatnonzero(slack < -0.1), batch)
        if len(wrong) <= len(features) // 500:
            break
        worst = wrong[np.argsort(slack[wrong])[:_BATCH]]
        batch = np.union1d(batch[slack[batch] < 0.2], worst)
    return svm


@fast_kernel
def _descend(kernel: Floats, targets: Floats, most_defective: float, most_sound: float) -> Floats:
    """Coordinate descent on the dual problem, without a bias. Weights have their target's sign."""
    count = len(targets)
    weights, scores = np.zeros(count, np.float32), np.zeros(count, np.float32)
    for sweep in range(_MAX_SWEEPS):
        largest = 0.0
        for turn in range(count):
            # Neighbors are alike, and taking them in order would converge slowly.
            i = (turn * _STRIDES[sweep % len(_STRIDES)]) % count
            low, high = (0.0, most_defective) if targets[i] > 0 else (-most_sound, 0.0)
            wanted = weights[i] + (targets[i] - scores[i]) / kernel[i, i]
            change = np.float32(min(max(wanted, low), high) - weights[i])
            if change:
                weights[i] += change
                largest = max(largest, abs(float(change)))
                for j in range(count):
                    scores[j] += change * kernel[i, j]
        if largest < 0.005:
            break
    return weights


def margins_in_batches(svm: Svm, features: Floats) -> Floats:
    batches = np.array_split(features, len(features) // _BATCH + 1)
    return np.concatenate([svm.margins(batch) for batch in batches])


def _first_batch(defective: Labels) -> NDArray[np.intp]:
    classes = np.flatnonzero(defective), np.flatnonzero(~defective)
    return np.concatenate([rows[:: len(rows) // (_BATCH // 2) + 1] for rows in classes])

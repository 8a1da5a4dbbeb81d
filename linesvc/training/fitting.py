"""Fits support vector machines, and keeps only their numbers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.svm import SVC

from linesvc.vision.arrays import Floats
from linesvc.vision.surface.svm import Kernel, Svm, kernel_matrix

Labels = NDArray[np.bool_]
"""True for defective."""

_BATCH = 1200
_MAX_ROUNDS = 12
_LEAST_WEIGHT = 0.2
_ROUNDS_WITH_ALL = 2
_SAFE_SLACK = 0.6  # A sample this far beyond its margin is not looked at again.


@dataclass(frozen=True)
class Setting:
    """`width` times the usual gamma, which is 1 over the features' total variance.

    Each feature is divided by its own deviation plus `damping` times the mean deviation, so that
    rare bins count without drowning the rest. With None they stay as they are.

    With `strange_is_defect`, the SVM takes what resembles none of its samples for a defect. As in
    a one-class SVM, the origin of the kernel's space is then one more sample.
    """

    kernel: Kernel = "rbf"
    penalty: float = 10.0
    width: float = 1.0
    damping: float | None = 0.3
    strange_is_defect: bool = False


def fit_svm(features: Floats, defective: Labels, setting: Setting) -> Svm:
    """Solve for a batch, swap its easy samples for those that it gets wrong, and repeat.

    That ends close to one solution for all, with a far smaller kernel matrix.
    """
    mean, deviation = features.mean(axis=0), features.std(axis=0)
    spread = np.ones_like(mean)
    if setting.damping is not None:
        spread = deviation + np.float32(setting.damping * deviation.mean() + 1e-6)
    gamma = setting.width / max(float(np.square(deviation / spread).sum()), 1e-6)
    blank = Svm(setting.kernel, gamma, 0, mean, spread, mean[None], mean[:1])
    batch, watched = _first_batch(defective), np.arange(len(features))
    slack = np.empty(len(features), np.float32)
    for done in range(_MAX_ROUNDS):
        (svm,) = refit(blank, features[batch], defective[batch], setting, [batch >= 0])
        slack[watched] = slack_of(svm, features[watched], defective[watched])
        wrong = np.setdiff1d(np.flatnonzero(slack < -0.1), batch)
        if len(wrong) <= len(features) // 500:
            break
        worst = wrong[np.argsort(slack[wrong])[:_BATCH]]
        batch = np.union1d(batch[slack[batch] < 0.2], worst)
        if done >= _ROUNDS_WITH_ALL:
            watched = np.flatnonzero(slack < _SAFE_SLACK)
    return svm


def fit_weighted_svm(features: Floats, defective: Labels, setting: Setting, rough: Svm) -> Svm:
    """An RBF SVM that weighs each feature by how steeply a first, rougher SVM depends on it.

    This is one round of a recursive feature machine. Without it, the many histogram bins that
    tell little would drown the few measures that tell much.
    """
    pulls = kernel_matrix("rbf", rough.support, rough.support, rough.gamma) * rough.weights
    gradients = pulls @ rough.support - pulls.sum(axis=1, keepdims=True) * rough.support
    slopes = np.square(gradients).mean(axis=0) + np.float32(1e-12)
    spread = rough.spread / (slopes / slopes.mean() + np.float32(_LEAST_WEIGHT))
    svm = fit_svm(features / spread, defective, replace(setting, damping=None))
    return replace(svm, mean=svm.mean * spread, spread=spread)


def refit(
    like: Svm, features: Floats, defective: Labels, setting: Setting, parts: Iterable[Labels]
) -> Iterator[Svm]:
    """An SVM with the same scaling and kernel for each part of a few samples."""
    scaled = (features - like.mean) / like.spread
    kernel = kernel_matrix(like.kernel, scaled, scaled, like.gamma)
    for part in parts:
        origin, count = (0, int(setting.strange_is_defect)), int(part.sum())
        among = np.zeros((count + origin[1],) * 2)  # In doubles, or the solver would copy it.
        among[:count, :count] = kernel if part.all() else kernel[part].compress(part, axis=1)
        solver = SVC(C=setting.penalty, kernel="precomputed")
        with config_context(assume_finite=True):
            solver.fit(
                among,
                np.pad(defective[part], origin, constant_values=True),
                np.pad(np.ones(count), origin, constant_values=count),
            )
        real = solver.support_ < count
        weights, bias = solver.dual_coef_[0, real].astype(np.float32), float(solver.intercept_[0])
        yield replace(like, bias=bias, support=scaled[part][solver.support_[real]], weights=weights)


def slack_of(svm: Svm, features: Floats, defective: Labels) -> Floats:
    """How far each sample lies beyond its own side's margin."""
    return np.asarray(
        np.where(defective, 1, -1) * margins_in_batches(svm, features) - 1, np.float32
    )


def margins_in_batches(svm: Svm, features: Floats) -> Floats:
    batches = np.array_split(features, len(features) // _BATCH + 1)
    return np.concatenate([svm.margins(batch) for batch in batches])


def _first_batch(defective: Labels) -> NDArray[np.intp]:
    classes = np.flatnonzero(defective), np.flatnonzero(~defective)
    return np.concatenate([rows[:: len(rows) // (_BATCH // 2) + 1] for rows in classes])

"""Trained support vector machines as plain arrays, so that scoring needs no scikit-learn."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from linesvc.domain.section import Section
from linesvc.vision.arrays import Floats, finite

Kernel = Literal["linear", "polynomial", "rbf"]


class Features(NamedTuple):
    """One row a sample in each."""

    hog: Floats
    lbp: Floats

    def rows(self, index: NDArray[np.intp] | NDArray[np.bool_]) -> "Features":
        return Features(self.hog[index], self.lbp[index])


def stack(parts: Sequence[Features]) -> Features:
    return Features(*(np.concatenate(rows) for rows in zip(*parts, strict=True)))


def kernel_matrix(
    kernel: Kernel, a: Floats, b: Floats, gamma: float, b_squared: Floats | None = None
) -> Floats:
    """The kernel between every row of `a` and of `b`, given `b`'s squared lengths if at hand."""
    if kernel == "linear":
        return np.asarray(gamma * a @ b.T, np.float32)
    if kernel == "polynomial":
        return np.asarray((gamma * a @ b.T + 1) ** 3, np.float32)
    exponents = 2 * gamma * a @ b.T
    exponents -= gamma * _squared_lengths(a)[:, None]
    exponents -= gamma * (_squared_lengths(b) if b_squared is None else b_squared)
    return np.asarray(np.exp(exponents, out=exponents))


@dataclass(frozen=True)
class Svm:
    """Features are shifted by `mean` and divided by `spread` before they meet `support`."""

    kernel: Kernel
    gamma: float
    bias: float
    mean: Floats
    spread: Floats
    support: Floats
    weights: Floats

    def margins(self, features: Floats) -> Floats:
        """One value a row, positive on the defective side."""
        scaled = (features - self.mean) / self.spread
        near = kernel_matrix(self.kernel, scaled, self.support, self.gamma, self._support_squared)
        return near @ self.weights + np.float32(self.bias)

    @cached_property
    def _support_squared(self) -> Floats:
        return _squared_lengths(self.support)


class Thresholds(Section):
    """A score above `fused` is a defect. The others say how each SVM would do by itself."""

    fused: float = 0.5
    hog: float = 0.5
    lbp: float = 0.5


@dataclass(frozen=True, eq=False)
class SvmPair:
    """One SVM for HOG and one for LBP, as in the published method."""

    hog: Svm
    lbp: Svm
    hog_weight: float
    thresholds: Thresholds

    def scores(self, features: Features) -> Floats:
        """The fused, HOG and LBP margins: (3, samples)."""
        hog, lbp = self.hog.margins(features.hog), self.lbp.margins(features.lbp)
        return np.stack([fuse(hog, lbp, self.hog_weight), hog, lbp])


def fuse(hog: Floats, lbp: Floats, hog_weight: float) -> Floats:
    return finite(np.asarray(hog_weight * hog + (1 - hog_weight) * lbp))


def probability(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))


def _squared_lengths(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))

"""Scores beside the truth, and the figures that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import roc_auc_score, roc_curve

from linesvc.domain.confidence import limits
from linesvc.domain.frame import Pixels
from linesvc.training.datasets import Picture
from linesvc.vision.surface.svm import Thresholds


@dataclass(frozen=True)
class Scored:
    """`detail` shows the worst place of a whole tire."""

    picture: Picture
    fused: float
    hog: float
    lbp: float
    thresholds: Thresholds
    detail: Pixels | None = None

    @property
    def excess(self) -> float:
        """The score less the threshold, which compares across the folds' models."""
        return self.fused - self.thresholds.fused

    @property
    def wrong(self) -> bool:
        return not self.is_right(self.fused, self.thresholds.fused)

    def is_right(self, score: float, threshold: float) -> bool:
        return (not score <= threshold) == self.picture.defective


@dataclass(frozen=True)
class Errors:
    """The mistakes within one class."""

    count: int
    out_of: int

    @property
    def limits(self) -> tuple[float, float]:
        """The 95% confidence limits of the rate."""
        return limits(self.count, self.out_of)

    def __str__(self) -> str:
        if not self.out_of:
            return "no such pictures"
        low, high = self.limits
        rate = self.count / self.out_of
        return f"{self.count} of {self.out_of}: {rate:.1%} (95% limits {low:.1%} to {high:.1%})"


@dataclass(frozen=True)
class Metrics:
    scored: Sequence[Scored]

    @property
    def accuracy(self) -> float:
        return 1 - float(np.mean([one.wrong for one in self.scored]))

    @property
    def hog_accuracy(self) -> float:
        return float(np.mean([one.is_right(one.hog, one.thresholds.hog) for one in self.scored]))

    @property
    def lbp_accuracy(self) -> float:
        return float(np.mean([one.is_right(one.lbp, one.thresholds.lbp) for one in self.scored]))

    @property
    def misses(self) -> Errors:
        return self._errors(defective=True)

    @property
    def false_rejects(self) -> Errors:
        return self._errors(defective=False)

    @property
    def auroc(self) -> float | None:
        """None without both classes."""
        if not (self.misses.out_of and self.false_rejects.out_of):
            return None
        return float(roc_auc_score(*self._truth_and_scores()))

    def roc(self) -> list[tuple[float, float]]:
        """The shares of good pictures rejected and of defects found, at every threshold."""
        rejected, found, _ = roc_curve(*self._truth_and_scores())
        return list(zip(rejected.tolist(), found.tolist(), strict=True))

    def accuracy_with(self, hog_weight: float) -> float:
        """What another fusion weight would have given. For close-ups, whose threshold is fixed."""
        right = [
            one.is_right(hog_weight * one.hog + (1 - hog_weight) * one.lbp, one.thresholds.fused)
            for one in self.scored
        ]
        return float(np.mean(right))

    def mistakes(self, defective: bool) -> list[Scored]:
        """The mistakes in one class, the surest first."""
        wrong = (one for one in self.scored if one.wrong and one.picture.defective == defective)
        return sorted(wrong, key=lambda one: -abs(one.excess))

    def _errors(self, defective: bool) -> Errors:
        out_of = sum(one.picture.defective == defective for one in self.scored)
        return Errors(len(self.mistakes(defective)), out_of)

    def _truth_and_scores(self) -> tuple[list[bool], list[float]]:
        return [one.picture.defective for one in self.scored], [one.excess for one in self.scored]

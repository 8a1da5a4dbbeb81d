"""Scores candidates: for each band, one SVM on HOG and one on LBP, as in the published method."""

import functools
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from linesvc.vision.arrays import Floats
from linesvc.vision.network import WEIGHTS
from linesvc.vision.surface.svm import Features, Svm, SvmPair, Thresholds

HOG_WEIGHT = 0.4

_PARTS = ("mean", "spread", "support", "weights")


@dataclass(frozen=True, eq=False)
class Classifier:
    """A score is about -1 for sound rubber, and 1 or more for a defect or for anything strange.

    The bands of the shape, if it was seen, follow those of the brightness. `defect_score` is what
    half of the synthetic defects exceeded, out of fold.
    """

    by_band: Sequence[SvmPair]
    thresholds: Thresholds
    defect_score: float

    def scores(self, features: Sequence[Features]) -> Floats:
        """(fused, HOG and LBP; the candidates of all bands)"""
        return np.hstack(
            [svms.scores(each) for svms, each in zip(self.by_band, features, strict=False)]
        )

    def to_file(self) -> bytes:
        """A NumPy archive without pickles."""
        arrays = {"numbers": np.array([*self.thresholds.model_dump().values(), self.defect_score])}
        for band, pair in enumerate(self.by_band):
            for name, svm in (("hog", pair.hog), ("lbp", pair.lbp)):
                arrays |= {f"{band}_{name}_{part}": getattr(svm, part) for part in _PARTS}
                arrays[f"{band}_{name}_numbers"] = np.array([svm.gamma, svm.bias])
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, **arrays)
        return file.getvalue()

    @classmethod
    def from_file(cls, file: bytes) -> "Classifier":
        arrays: Mapping[str, Floats] = np.load(io.BytesIO(file), allow_pickle=False)

        def svm(name: str) -> Svm:
            gamma, bias = arrays[f"{name}_numbers"].tolist()
            return Svm("rbf", gamma, bias, *(arrays[f"{name}_{part}"] for part in _PARTS))

        fused, hog, lbp, defect_score = arrays["numbers"].tolist()
        thresholds = Thresholds(fused=fused, hog=hog, lbp=lbp)
        bands = range(sum(name.endswith("_hog_numbers") for name in arrays))
        pairs = [SvmPair(svm(f"{n}_hog"), svm(f"{n}_lbp"), HOG_WEIGHT, thresholds) for n in bands]
        return cls(pairs, thresholds, defect_score)


@functools.cache
def plain_search() -> Classifier:
    """For a tire of an unknown mold. It can reject one, and never vouch for one."""
    return Classifier.from_file((WEIGHTS / "search.npz").read_bytes())

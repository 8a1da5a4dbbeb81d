"""The statistics of a measurement system analysis (AIAG MSA) for a gauge with no appraisers."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

_STUDY_SIGMAS = 6

Rating = Literal["acceptable", "marginal", "unacceptable"]


@dataclass(frozen=True)
class Spread:
    """`sigma` is the repeatability (EV), and `part_sigma` the variation between parts (PV)."""

    parts: int
    readings: int
    mean: float
    sigma: float
    part_sigma: float | None
    widest_range: float

    @property
    def distinct_categories(self) -> int | None:
        """AIAG's ndc: how many classes of these parts the gauge can tell apart."""
        if self.part_sigma is None or not self.sigma:
            return None
        return max(1, math.floor(1.41 * self.part_sigma / self.sigma))

    def share_of(self, tolerance: float) -> float | None:
        return _STUDY_SIGMAS * self.sigma / tolerance if tolerance > 0 else None


def spread_of(parts: Sequence[Sequence[float]]) -> Spread:
    """One-way analysis of variance. Each part has two readings or more, in any numbers."""
    counts, means = [len(part) for part in parts], [fmean(part) for part in parts]
    total, mean = sum(counts), fmean(means, counts)
    squares = sum((x - m) ** 2 for part, m in zip(parts, means, strict=True) for x in part)
    widest_range = max(max(part) - min(part) for part in parts)
    within = squares / (total - len(parts)) if widest_range else 0.0
    part_sigma = None
    if others := len(parts) - 1:
        between = sum(n * (m - mean) ** 2 for n, m in zip(counts, means, strict=True)) / others
        usual_count = (total - sum(n * n for n in counts) / total) / others
        part_sigma = math.sqrt(max(between - within, 0) / usual_count)
    return Spread(len(parts), total, mean, math.sqrt(within), part_sigma, widest_range)


def rate(share_of_tolerance: float | None) -> Rating:
    if share_of_tolerance is None or not share_of_tolerance <= 0.3:
        return "unacceptable"
    return "acceptable" if share_of_tolerance < 0.1 else "marginal"


def fleiss_kappa(parts: Sequence[Sequence[Hashable]]) -> float | None:
    """Agreement beyond chance, each part weighing the same. None if all answers are one."""
    shares: dict[Hashable, float] = {}
    agreements = []
    for answers in parts:
        counts, n = Counter(answers), len(answers)
        agreements.append(sum(count * (count - 1) for count in counts.values()) / (n * (n - 1)))
        for answer, count in counts.items():
            shares[answer] = shares.get(answer, 0) + count / n / len(parts)
    chance = sum(share**2 for share in shares.values())
    return (fmean(agreements) - chance) / (1 - chance) if len(shares) > 1 else None

"""How much a count of failures proves."""

from scipy.stats import beta


def limits(failures: int, trials: int, confidence: float = 0.95) -> tuple[float, float]:
    """The exact (Clopper-Pearson) two-sided interval of a failure rate."""
    tail = (1 - confidence) / 2
    low = beta.ppf(tail, failures, trials - failures + 1) if failures else 0.0
    return float(low), upper_limit(failures, trials, 1 - tail)


def upper_limit(failures: int, trials: int, confidence: float = 0.95) -> float:
    """The highest failure rate that the count leaves plausible."""
    if failures == trials:
        return 1.0
    return float(beta.ppf(confidence, failures + 1, trials - failures))

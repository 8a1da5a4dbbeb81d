"""How much a count of failures proves."""


def limits(failures: int, trials: int, confidence: float = 0.95) -> tuple[float, float]:
    """The exact (Clopper-Pearson) two-sided interval of a failure rate."""
    tail = (1 - confidence) / 2
    low = _beta_quantile(failures, trials - failures + 1, tail) if failures else 0.0
    return low, upper_limit(failures, trials, 1 - tail)


def upper_limit(failures: int, trials: int, confidence: float = 0.95) -> float:
    """The highest failure rate that the count leaves plausible."""
    if failures == trials:
        return 1.0
    return _beta_quantile(failures + 1, trials - failures, confidence)


def _beta_quantile(a: int, b: int, share: float) -> float:
    from scipy.special import betaincinv  # Half a second, which a shift's report need not wait.

    return float(betaincinv(a, b, share))

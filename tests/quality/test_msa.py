import numpy as np
import pytest
from pytest import approx
from scipy.stats import f_oneway

from linesvc.quality.msa import fleiss_kappa, rate, spread_of


def test_spread_by_hand():
    # Squares within: 2 + 8 + 2 over 6. Between: 3 * (100 + 0 + 100) over 2.
    spread = spread_of([[9, 10, 11], [18, 20, 22], [29, 30, 31]])
    assert (spread.parts, spread.readings, spread.mean, spread.widest_range) == (3, 9, 20, 4)
    assert spread.sigma**2 == approx(2)
    assert spread.part_sigma**2 == approx((300 - 2) / 3)
    assert spread.distinct_categories == 9  # 1.41 * 9.967 / 1.414 = 9.94
    assert spread.share_of(60) == approx(0.1414, abs=1e-4)


def test_unequal_numbers_of_readings_agree_with_scipy():
    rng = np.random.default_rng(0)
    parts = [rng.normal(3 * n, 1, n).tolist() for n in (2, 3, 7)]
    spread, usual_count = spread_of(parts), (12 - (4 + 9 + 49) / 12) / 2
    ratio = 1 + usual_count * (spread.part_sigma / spread.sigma) ** 2
    assert ratio == approx(f_oneway(*parts).statistic)


def test_what_cannot_be_estimated_is_none():
    assert spread_of([[1, 2]]).distinct_categories is None
    assert spread_of([[0.1] * 3, [0.7] * 3]).distinct_categories is None
    assert spread_of([[1, 2], [1, 2]]).distinct_categories == 1
    assert spread_of([[1, 2]]).share_of(0) is None
    assert fleiss_kappa(["PPP", "PP"]) is None


@pytest.mark.parametrize(
    ("share", "rating"),
    [
        (0.099, "acceptable"),
        (0.1, "marginal"),
        (0.3, "marginal"),
        (0.301, "unacceptable"),
        (float("nan"), "unacceptable"),
        (None, "unacceptable"),
    ],
)
def test_ratings(share, rating):
    assert rate(share) == rating


def test_kappa_by_hand():
    # Pairs that agree: (1 + 1 + 1 + 1/3) / 4 = 5/6. By chance: (2/3)^2 + (1/3)^2 = 5/9.
    assert fleiss_kappa(["PPP", "PPP", "RRR", "PPR"]) == approx(0.625)
    assert fleiss_kappa(["PP", "RRRRR"]) == approx(1)
    assert fleiss_kappa(["PR", "RP"]) == approx(-1)

"""Only what good tires showed may be taken off a strip."""

import numpy as np
import pytest

from linesvc.training.molds.variation import Strips
from linesvc.vision.surface.residual import bands_of
from tests.training.samples import rubber

SHAPE = (96, 1024)
NOTHING = np.zeros((48, 512), bool)
Y, X = np.indices(SHAPE)
LETTERED = abs(Y - 39.5) < 8  # A sixth of the sidewall.
SLOPES = np.array(np.gradient(rubber(0, SHAPE, grain=12).astype(float))) * LETTERED


def strip(bearing, seed):
    lit = 130 + np.tensordot([np.cos(bearing), np.sin(bearing)], SLOPES, 1)
    return np.uint8(lit + np.random.default_rng(seed).normal(0, 1, SHAPE))


@pytest.fixture(scope="module")
def appearance():
    strips = [strip(bearing, n) for n, bearing in enumerate(np.linspace(0, 5.5, 8))]
    return Strips(strips, [0] * 8, [NOTHING] * 8).appearance(np.ones(8, bool))


def test_the_molds_relief_is_taken_off_in_a_light_that_no_good_tire_had(appearance):
    seen = strip(2.0, 99)
    assert seen[LETTERED].std() > 6
    assert appearance.taken_off(seen, 0, NOTHING)[LETTERED].std() < 1.5


@pytest.mark.parametrize(
    "where",
    [abs(Y - 40) < 1, abs(Y - 40) < 15, abs(X - 300) < 1, abs(X - 300) < 120],
    ids=["a line all around", "a band all around", "a line across", "a quarter of the ring"],
)
def test_what_no_good_tire_showed_stays_at_some_scale(appearance, where):
    seen = strip(2.0, 99) - np.uint8(30 * where)
    bands = bands_of(appearance.taken_off(seen, 0, NOTHING), NOTHING)
    assert min(band.min() for band in bands) < -15


def test_what_is_hidden_leaves_no_trace(appearance):
    seen, hidden = strip(2.0, 99), NOTHING.copy()
    seen[30:60, 200:260], hidden[15:30, 100:130] = 250, True
    bands = bands_of(appearance.taken_off(seen, 0, hidden), hidden)
    assert max(abs(band[:, : band.shape[1] // 2]).max() for band in bands) < 12  # Of 120 steps.


def test_the_sheen_of_lamps_that_stand_still_is_taken_off_at_any_turn():
    def lit(turn):
        sheen = 25 * np.cos(4 * np.pi * (X / SHAPE[1] + turn)) * (abs(Y - 70) < 6)
        return np.uint8(strip(0, round(100 * turn)) + sheen)

    turns = np.linspace(0, 0.8, 8)
    appearance = Strips([*map(lit, turns)], turns, [NOTHING] * 8).appearance(np.ones(8, bool))
    assert appearance.taken_off(lit(0.93), 0.93, NOTHING).std() < 1.5
    assert abs(appearance.taken_off(lit(0.93), 0.68, NOTHING)).max() > 30

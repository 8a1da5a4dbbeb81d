"""Only what good tires showed may be taken off a strip."""

import numpy as np
import pytest

from linesvc.training.molds.variation import Strips
from linesvc.vision.strip import WAVES
from linesvc.vision.surface.residual import TILE_PX, Appearance, Modes, bands_of
from linesvc.vision.surface.sheen import light_within, waves
from linesvc.vision.surface.spread import tightened
from tests.training.samples import rubber

SHAPE = (96, 1024)
NOTHING = np.zeros((48, 512), bool)
NO_MODES = Modes(np.arange(0), np.zeros((0, 3, TILE_PX[0] * TILE_PX[1]), np.int8))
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


def test_the_seam_leaves_no_line_in_a_film():
    film = np.float32(25 * np.exp(-((X - 500) ** 2 + (Y - 48) ** 2) / 800))
    inside, across = (bands_of(np.roll(film, by, axis=1), NOTHING) for by in (0, 512))
    for one, other in zip(inside, across, strict=True):
        assert np.roll(one, one.shape[1] // 2, axis=1) == pytest.approx(other, abs=1e-3)


def test_a_film_beside_a_rib_does_not_move_the_rib():
    mean = np.uint8(100 + 30 * (Y >= 40))
    film = np.float32(20 * (abs(X - 500) < 40) * (abs(Y - 40) < 30))
    still = Appearance(mean, np.zeros((96, WAVES), "f4"), np.zeros((96, 1), "f4"), NO_MODES)
    residual = still.taken_off(np.uint8(mean + film), 0, NOTHING)
    assert abs(residual - film)[20:60, 480:512].max() < 1


def test_the_gap_between_two_glints_is_no_cut():
    glints = np.float32(40 * np.isin(Y, (36, 37, 41, 42)) * np.sin(np.pi * X / SHAPE[1]) ** 8)
    light = light_within(glints, 0, NOTHING, np.zeros((96, WAVES), "f4"), np.full((96, 1), 50))
    assert (glints - light @ waves(SHAPE[1], 0))[38:41].min() > -1


@pytest.mark.parametrize(("other_side", "left"), [(30, range(6)), (0, range(13, 31))])
def test_a_dark_line_is_a_shadow_only_if_it_is_lit_on_the_other_side(other_side, left):
    wave = np.cos(2 * np.pi * X / SHAPE[1]) * np.isin(Y, (40, 41))
    line = np.float32(wave * np.where(wave > 0, other_side, 30))
    light = light_within(line, 0, NOTHING, np.zeros((96, WAVES), "f4"), np.full((96, 1), 50))
    assert round((light @ waves(SHAPE[1], 0) - line).max()) in left


def test_a_spread_is_tightened_only_where_the_tire_is_calm():
    band = np.float32(np.random.default_rng(0).normal(0, 1, SHAPE) * np.where(X < 512, 2, 9))
    band[30:60, 200] = -15  # A crack must not make its own surroundings look rough.
    spread = tightened(np.full(NOTHING.shape, 5, np.float32), band, 0)
    assert spread[:, :240].max() < 3
    assert (spread[:, 272:] == 5).all()

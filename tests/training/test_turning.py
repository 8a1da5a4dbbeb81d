import cv2
import numpy as np
import pytest

from linesvc.training.molds.turning import turned_alike
from linesvc.vision.surface.alignment import Warp
from linesvc.vision.surface.relief_map import ReliefMap

ROWS, COLUMNS = 48, 768


def pattern(rng, repeats=1):
    noise = cv2.GaussianBlur(rng.normal(0, 1, (ROWS, COLUMNS // repeats)), (0, 0), 3)
    return np.tile(noise / noise.std(), repeats)


def relief(values):
    return ReliefMap((100 + 8 * values).astype(np.uint8))


@pytest.mark.parametrize("repeats", [2, 3])
def test_tires_that_fell_into_camps_by_their_light_are_all_turned_one_way(repeats):
    rng = np.random.default_rng(repeats)
    small_print, lights = pattern(rng), [pattern(rng, repeats) for _ in range(repeats)]
    camps = np.arange(12) % repeats
    tires = [3 * lights[camp] + small_print + pattern(rng) for camp in camps]
    mean = np.mean(
        [np.roll(own, -c * COLUMNS // repeats, 1) for own, c in zip(tires, camps, strict=True)], 0
    )
    placed = [
        (relief(own), Warp(camp / repeats, (4 * ROWS, 4 * COLUMNS)))
        for own, camp in zip(tires, camps, strict=True)
    ]
    turns = [warp.turn for warp in turned_alike(relief(mean), placed)]
    assert len({round(turn * repeats) % repeats for turn in turns}) == 1


@pytest.mark.parametrize("seed", range(4))
def test_tires_that_lie_alike_stay_so_where_other_turns_fit_in_part(seed):
    rng = np.random.default_rng(seed)
    mold = 2 * pattern(rng, repeats=4) + pattern(rng, repeats=2) + pattern(rng)
    placed = [(relief(mold + pattern(rng)), Warp(0, (4 * ROWS, 4 * COLUMNS))) for _ in range(10)]
    assert len({round(4 * warp.turn) % 4 for warp in turned_alike(relief(mold), placed)}) == 1


def test_tires_of_a_mold_that_repeats_nothing_stay_as_they_lie():
    mold = relief(pattern(np.random.default_rng(0)))
    warp = Warp(0, (4 * ROWS, 4 * COLUMNS))
    assert all(each is warp for each in turned_alike(mold, [(mold, warp)] * 8))

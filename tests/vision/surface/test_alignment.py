import cv2
import numpy as np
import pytest

from linesvc.vision.surface.alignment import Warp
from linesvc.vision.surface.mold_library import best_alignment, hypotheses
from linesvc.vision.surface.relief_map import ReliefMap
from linesvc.vision.surface.shading import PLAIN

SHAPE, SIZE_MM = (192, 3072), (96.0, 1536.0)


def mold(seed):
    """Lettering, as far as an alignment can tell."""
    rng, strip = np.random.default_rng(seed), np.full(SHAPE, PLAIN, np.uint8)
    for x, y in rng.integers(SHAPE[::-1], size=(150, 2)).tolist():
        cv2.circle(strip, (x, y), int(rng.integers(4, 14)), int(rng.choice((90, 165))), 2)
    return cv2.GaussianBlur(strip, (0, 0), 1)


def relief_of(strip):
    return ReliefMap.of(strip, np.zeros(np.floor_divide(strip.shape, 4), bool))


def find(strip, molds, size_mm=SIZE_MM):
    maps = [relief_of(each) for each in molds]
    signatures, relief = np.array([each.signature for each in maps]), relief_of(strip)
    turns = hypotheses(relief, size_mm, signatures, [SIZE_MM] * len(maps))
    return best_alignment(relief, turns, maps.__getitem__)


@pytest.mark.parametrize("seed", range(4))
def test_a_turned_and_sagging_tire_is_laid_on_its_own_mold_within_a_pixel(seed):
    rng, molds = np.random.default_rng(seed), [mold(each) for each in range(3)]
    y, x = np.indices(SHAPE, np.float32)
    turn, around = rng.random(), 2 * np.pi * x / SHAPE[1]
    x_in_mold = (x - turn * SHAPE[1] + 6 * np.sin(around + seed)) % SHAPE[1]
    y_in_mold = y + 3 * np.cos(2 * around) * np.sin(np.pi * y / SHAPE[0])
    tire = cv2.remap(molds[1], x_in_mold, y_in_mold, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)

    found = find(tire, molds)
    assert found.place == 1
    places = rng.integers((0, 20), (SHAPE[1], SHAPE[0] - 20), (200, 2))
    in_mold = np.column_stack([each[places[:, 1], places[:, 0]] for each in (x_in_mold, y_in_mold)])
    miss = (found.warp.to_tire(in_mold, SHAPE) - places + 50) % (SHAPE[1], 1000) - 50
    assert np.median(np.hypot(*miss.T)) < 1


def test_a_tire_of_another_mold_or_size_fits_none():
    assert find(mold(7), [mold(0), mold(1)]) is None
    assert find(mold(0), [mold(0)], size_mm=(110, 1536)) is None


def test_a_warp_moves_a_picture_as_it_moves_points():
    warp = Warp(0.99, SHAPE, np.random.default_rng(0).normal(0, 0.3, (2, 4, 13)))
    strip = np.zeros((208, 3104), np.uint8)
    ((x, y),) = np.rint(warp.to_tire(np.array([[700.0, 90.0]]), strip.shape)).astype(int)
    strip[y, x % 3104] = 255
    assert np.unravel_index(warp.apply(strip, SHAPE).argmax(), SHAPE) == pytest.approx(
        (90, 700), abs=1
    )

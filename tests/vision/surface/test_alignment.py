import cv2
import numpy as np
import pytest

from linesvc.vision.strip import Grid
from linesvc.vision.surface.alignment import Start, best_aligned
from tests.samples import TIRE

ROWS, COLUMNS = Grid.of(TIRE).shrunk(2)


def words():
    """A relief map with three short words, as some molds have no more."""
    relief = np.zeros((ROWS, COLUMNS), np.uint8)
    for left in (100, 100 + COLUMNS // 3, 100 + 2 * COLUMNS // 3):
        relief[ROWS // 2 :, left:][:8, :40] = 50
    return relief


def moved_mm(own):
    own, target = (cv2.GaussianBlur(each, (0, 0), 1.5) for each in (own, words()))
    grid = best_aligned([Start(TIRE, own, 0, target, plain=False)])[1]
    word = np.array([[240.0, ROWS + 8]])
    return 0.4 * np.hypot(*(grid.to_picture(word) - Grid.of(TIRE).to_picture(word))[0])


def test_the_warp_follows_the_lettering():
    assert moved_mm(np.roll(words(), 1, axis=1)) == pytest.approx(1.6, abs=0.4)


def test_a_mark_at_the_end_of_a_word_does_not_pull_it():
    marked = words()
    marked[ROWS // 2 :, 93:][:8, :8] = 110
    assert moved_mm(marked) < 0.15


def test_small_print_tells_two_turns_apart_though_the_glare_fits_the_wrong_one():
    half = COLUMNS // 2
    mold = np.zeros((ROWS, COLUMNS), np.float32)
    mold[ROWS // 2 :][:8, 100:140] = mold[ROWS // 2 :][:8, half + 100 : half + 140] = 50
    mold[10:14, 300:330] = 20
    glare = 6 * (1 + np.cos(np.arange(COLUMNS) * 2 * np.pi / COLUMNS))
    own, target = (
        np.uint8(cv2.GaussianBlur(mold, (0, 0), 1.5) + np.roll(glare, by)) for by in (0, half)
    )
    assert best_aligned([Start(TIRE, own, turn, target, plain=False) for turn in (0.5, 0)])[0] == 1

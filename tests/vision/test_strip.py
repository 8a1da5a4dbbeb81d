import numpy as np
import pytest

from linesvc.domain.findings import Ellipse, Tire
from linesvc.vision.strip import DEGREES, WAVES, Grid, Sidewall

TIRE = Tire(Ellipse(400, 390, 380, 360, 20), Ellipse(404, 392, 240, 228, 20), False, 0.6, 456)


def warped(turn):
    shifts_mm = np.random.default_rng(0).normal(0, 0.3, (2, DEGREES, WAVES))
    return Grid(TIRE, Grid.of(TIRE).shape, turn, shifts_mm)


@pytest.mark.parametrize("turn", [0, 0.3, 0.99])
def test_a_grid_moves_a_picture_as_it_moves_points(turn):
    grid, picture = warped(turn), np.zeros((800, 800, 3), np.uint8)
    ((x, y),) = np.rint(grid.to_picture(np.array([[700.0, 90.0]]))).astype(int)
    picture[y, x] = 255
    strip = Sidewall(picture, TIRE).gray(grid)
    assert np.unravel_index(strip.argmax(), strip.shape) == pytest.approx((90, 700), abs=1)


@pytest.mark.parametrize("turn", [0, 0.3, 0.99])
def test_a_plain_strip_is_rewrapped_as_the_picture_would_have_been(turn):
    y, x = np.indices((800, 800))
    waves = np.uint8(120 + 50 * np.sin(x / 9) * np.cos(y / 13))
    sidewall, grid = Sidewall(np.dstack([waves] * 3), TIRE), warped(turn)
    again = grid.rewrapped(sidewall.gray(Grid.of(TIRE)), 1)
    assert abs(again - sidewall.gray(grid))[8:-8].mean() < 0.7

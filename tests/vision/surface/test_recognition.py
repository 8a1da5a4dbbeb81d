import numpy as np
import pytest

from linesvc.vision.surface.recognition import hypotheses
from linesvc.vision.surface.relief import signature_of

ROWS, COLUMNS, BLOCKS = 64, 1024, 70


def relief(turn, seed):
    """Faint lettering, and bold blocks at the shoulder that only one side of the picture lights."""
    around = np.arange(COLUMNS) / COLUMNS
    slopes = np.random.default_rng(seed).uniform(10, 20, (2, ROWS, COLUMNS))
    letters = np.random.default_rng(0).random(COLUMNS // 4).repeat(4) * (around < 0.1)
    slopes[0, 30:38] += 16 * np.roll(letters, round(turn * COLUMNS))
    lit = np.exp(4 * np.cos(2 * np.pi * around) - 4)
    slopes[0, -10:] += 60 * lit * ((around - turn) * BLOCKS % 1 < 0.3)
    return slopes.astype(np.uint8)


@pytest.mark.parametrize("turn", [0.125, 0.375, 0.75])
def test_the_lettering_says_how_a_tire_is_turned_and_not_the_lit_blocks(turn):
    mold = signature_of(relief(0, 1))[None]
    _, found = next(hypotheses(signature_of(relief(turn, 2)), mold, [False]))
    assert found == pytest.approx(turn, abs=0.003)

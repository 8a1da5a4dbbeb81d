import numpy as np
import pytest

from linesvc.vision.surface.along_ring import Line, boldest_lines, harmless_steps

RUBBER = np.full((64, 1024), 120, np.uint8)


def with_line(steps):
    strip = RUBBER.copy()
    strip[30:32, 100:160] = 120 + steps
    return strip


def line_of(strip, mean):
    return boldest_lines(strip, mean, np.subtract(strip, mean, dtype=np.float32))[0]


def test_a_dark_line_has_its_depth_and_place():
    line = line_of(with_line(-50), RUBBER)
    assert (line.steps, line.row in (30, 31), 100 <= line.column < 160) == (50, True, True)


def test_a_glint_that_this_tire_lacks_is_no_line_but_a_cut_in_its_place_is():
    assert line_of(RUBBER, with_line(60)).steps == 0
    assert line_of(with_line(-50), with_line(60)).steps == 50


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize(("length_px", "steps"), [(250, 0), (420, 15)])
def test_a_band_counts_only_if_it_is_long_also_across_the_seam(side, length_px, steps):
    residual = np.zeros(RUBBER.shape, np.float32)
    residual[20:40, :length_px] = 15 * side
    band = boldest_lines(RUBBER, RUBBER, np.roll(residual, -200, axis=1))[1]
    assert band.steps * band.side == steps * side


@pytest.mark.parametrize(("side", "steps"), [(-1, 40), (1, 0)])
def test_on_the_bead_a_dark_band_counts_but_soap_does_not(side, steps):
    residual = np.zeros(RUBBER.shape, np.float32)
    residual[4:12] = 40 * side
    assert boldest_lines(RUBBER, RUBBER, residual)[1].steps == steps


def test_one_damaged_tire_among_the_good_excuses_nothing_but_what_is_usual_is_harmless():
    def tires(*steps):
        return [(Line(each, 0, 0, 0, -1),) * 2 for each in steps]

    assert harmless_steps(tires(1, 2, 2, 3, 80)) == harmless_steps(tires(0, 0, 0))
    assert min(harmless_steps(tires(1, 2, 2, 40, 42))) > 42

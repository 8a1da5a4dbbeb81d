import numpy as np
import pytest

from linesvc.vision.strip import WAVES
from linesvc.vision.surface.along_ring import Line, Lines, harmless_steps
from linesvc.vision.surface.residual import Appearance

RUBBER = np.full((64, 1024), 120, np.uint8)


def with_line(steps, row=30):
    strip = RUBBER.copy()
    strip[row : row + 2, 100:160] = 120 + steps
    return strip


def lines_of(strip, mean=RUBBER):
    return Lines.of(strip, mean, np.subtract(strip, mean, dtype=np.float32))


def line_of(strip, mean):
    return lines_of(strip, mean).bolder_than(np.full(len(strip), -1), np.inf)[0]


def test_a_dark_line_has_its_depth_and_place():
    line = line_of(with_line(-50), RUBBER)
    assert (line.steps, line.row in (30, 31), 100 <= line.column < 160) == (50, True, True)


def test_a_cut_along_a_bright_ridge_has_its_whole_depth():
    assert line_of(with_line(-10), with_line(40)).steps == 50


def test_a_glint_that_this_tire_lacks_is_no_line_if_the_light_explains_it():
    assert not Lines.of(RUBBER, with_line(60), np.zeros(RUBBER.shape, np.float32)).cut_steps.any()


@pytest.mark.parametrize("length_px", [30, 90, 150, 300, 600, 1024])
def test_light_that_varies_much_hides_no_shallow_cut_of_any_length(length_px):
    strip = RUBBER.copy()
    strip[30:32, :length_px] -= 19
    glossy = Appearance(RUBBER, np.zeros((64, WAVES), "f4"), np.full((64, 1), 50, "f4"))
    residual = glossy.taken_off(strip, 0, np.zeros((32, 512), bool))
    assert Lines.of(strip, RUBBER, residual).bolder_than(*harmless_steps([lines_of(RUBBER)] * 8))


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize(("length_px", "steps"), [(250, 0), (420, 15)])
def test_a_band_counts_only_if_it_is_long_also_across_the_seam(side, length_px, steps):
    residual = np.zeros(RUBBER.shape, np.float32)
    residual[20:40, :length_px] = 15 * side
    band = Lines.of(RUBBER, RUBBER, np.roll(residual, -200, axis=1)).band
    assert band.steps * band.side == steps * side


@pytest.mark.parametrize(("side", "length_px", "steps"), [(-1, 420, 40), (1, 420, 0), (1, 700, 40)])
def test_on_the_bead_a_pale_band_is_soap_unless_it_goes_most_of_the_way(side, length_px, steps):
    residual = np.zeros(RUBBER.shape, np.float32)
    residual[4:12, :length_px] = 40 * side
    assert Lines.of(RUBBER, RUBBER, residual).band.steps == steps


def test_one_damaged_tire_among_the_good_excuses_nothing_but_what_is_usual_is_harmless():
    def harmless(*steps):
        tires = [lines_of(with_line(-n))._replace(band=Line(n, 0, 0, 0, -1)) for n in steps]
        cuts, band = harmless_steps(tires)
        return cuts[30], band

    assert harmless(1, 2, 2, 3, 80) == harmless(1, 2, 2, 3, 3) == (19, 8)
    assert min(harmless(1, 2, 2, 40, 42)) > 42


def test_the_shadow_of_a_rib_excuses_no_cut_beside_it_and_no_deep_one_in_it():
    harmless = harmless_steps([lines_of(with_line(-35))] * 8)
    assert not lines_of(with_line(-45)).bolder_than(*harmless)
    assert lines_of(with_line(-30, row=36)).bolder_than(*harmless)
    assert lines_of(with_line(-65)).bolder_than(*harmless)

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linesvc.domain.findings import Flaw
from linesvc.domain.recipe import MarkLimits, Recipe, Shape, Stamps
from linesvc.vision.marks.patch import Method, grade_patch
from sim.render.impressions import any_impression
from sim.render.paint import light_in
from sim.render.stamp import SHAPES, Impression, Wear, paint_mark
from tests.vision.marks.pictures import (
    patch_of,
    patch_with_gamma,
    photographed,
    rubber,
    sharp_patch,
)

RECIPE = Recipe()
DISC = Impression("red", Shape.SOLID_CIRCLE)


def graded(patch, recipe=RECIPE, shape=None):
    return grade_patch(patch, recipe, shape).mark


@pytest.mark.parametrize("color", RECIPE.inks)
@pytest.mark.parametrize("shape", SHAPES)
def test_an_intact_mark_is_named_placed_and_sized(color, shape):
    mark = graded(patch_of(Impression(color, shape, angle_deg=23)))
    assert (mark.color, mark.shape, mark.level, mark.qualified) == (color, shape, 1, True)
    assert (mark.x, mark.y) == pytest.approx((23.8, 24.3), abs=0.2)
    assert mark.size_mm == pytest.approx(RECIPE.stamps.sizes_mm[shape], rel=0.025)
    assert mark.completeness > 99


def test_worn_marks_are_measured_without_bias():
    rng, errors = np.random.default_rng(1), []
    for seed in range(300):
        truth = any_impression(rng)
        patch = patch_of(truth, rng.integers(25, 115), blur_px=rng.uniform(0.5, 1.1), seed=seed)
        mark = graded(patch)
        errors.append(mark.completeness - truth.inked)
        margin = truth.inked - RECIPE.qualified_above(truth.shape)
        assert abs(margin) < 3 or mark.qualified == (margin > 0), truth
        assert mark.shape in (truth.shape, Shape.UNKNOWN), truth
    assert np.abs(errors).mean() < 0.8
    assert abs(np.mean(errors)) < 0.4


@pytest.mark.parametrize(("camera_gamma", "allowed"), [(None, 1.5), (2.2, 1.0)])
def test_gamma_does_not_hide_scratches(camera_gamma, allowed):
    marks = [Impression("yellow", Shape.SQUARE, 80, Wear.SCRATCHED, seed=n) for n in range(10)]
    patches = [patch_with_gamma(mark, RECIPE.inks["yellow"]) for mark in marks]
    seen = [graded(patch, Recipe(camera_gamma=camera_gamma)).completeness for patch in patches]
    assert np.mean(seen) == pytest.approx(80, abs=allowed)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("scale", [0.35, 0.6, 0.88])
def test_a_shrunken_mark_is_measured_against_the_stamp(shape, scale):
    mark = graded(patch_of(Impression("white", shape, scale=scale)))
    assert mark.level >= 3
    assert mark.completeness < 100 * scale**2 + 12
    assert Flaw.TOO_FEW_PIXELS not in mark.flaws


@pytest.mark.parametrize(("scale", "flaws"), [(0.955, ()), (1.045, ()), (1.2, (Flaw.TOO_LARGE,))])
@pytest.mark.parametrize("shape", SHAPES)
def test_size_is_free_within_the_tolerance(shape, scale, flaws):
    mark = graded(patch_of(Impression("red", shape, scale=scale)))
    assert (mark.level, mark.flaws) == (1, flaws)


@pytest.mark.parametrize("size", [0.97, 1.0, 1.03])
def test_a_triangle_that_lost_a_fifth_along_one_side_fails(size):
    mark = graded(patch_of(Impression("red", Shape.TRIANGLE, scale=size * 0.8**0.5)))
    assert mark.completeness == pytest.approx(80 * size**2, abs=2)
    assert not mark.qualified


@pytest.mark.parametrize("lost", [0.145, 0.16, 0.18])
@pytest.mark.parametrize("angle_deg", [0, 17, 40])
def test_so_does_one_that_lost_just_too_much(lost, angle_deg):
    cut = Impression("yellow", Shape.TRIANGLE, angle_deg=angle_deg, scale=(1 - lost) ** 0.5)
    assert not graded(patch_of(cut)).qualified


def test_a_small_triangle_that_is_also_worn_gets_no_second_allowance():
    """It may be a whole stamp's, cut along one side."""
    worn = Impression("red", Shape.TRIANGLE, 87.5, Wear.BITTEN, seed=1)
    assert graded(patch_of(worn)).qualified
    assert graded(patch_of(replace(worn, scale=0.955))).flaws == (Flaw.UNCERTAIN,)


def test_wear_that_a_coarse_and_overexposed_picture_hides_does_not_qualify():
    recipe = Recipe(mm_per_px=0.75)
    for seed in range(40):
        worn = Impression("white", Shape.SOLID_CIRCLE, 80, Wear.MOTTLED, seed=seed)
        inked = sharp_patch(replace(worn, ink=(255,) * 3), level=0, mm_per_px=0.75) / 255
        light = cv2.GaussianBlur(inked * 285**2.2 + (1 - inked) * 100**2.2, (0, 0), 1.1)
        mark = graded(photographed(light ** (1 / 2.2), blur_px=0.1, seed=seed), recipe)
        assert not mark.qualified, seed


def test_a_ring_with_too_large_a_hole_is_incomplete():
    thin = Impression("yellow", Shape.HOLLOW_CIRCLE, stamps=Stamps(hole_mm=7))
    assert graded(patch_of(thin)).completeness == pytest.approx(100 * 72 / 90.75, abs=2)


@pytest.mark.parametrize("gain", [0.75, 1.0, 1.25])
@pytest.mark.parametrize("level", [26, 115])
@pytest.mark.parametrize("color", RECIPE.inks)
def test_the_light_changes_no_verdict(color, level, gain):
    def seen(**wear):
        return graded(patch_of(Impression(color, Shape.SQUARE, **wear), level, gain=gain))

    assert seen(inked=91).qualified
    assert Flaw.INCOMPLETE in seen(inked=81, wear=Wear.SCRATCHED).flaws
    faded = seen(opacity=0.25)
    assert Flaw.FADED in faded.flaws
    assert faded.level == 5


def hatching(y, x):
    return 1 + 0.3 * np.sin(0.9 * x + 0.5 * y)


def edge_of_a_shadow(y, x):
    return np.where(x + 0.3 * y < 27, 0.6, 1.0)


def band_of_sheen(y, x):
    return 1 + 0.7 * np.exp(-(((y - 21) / 4) ** 2))


@pytest.mark.parametrize("light", [hatching, edge_of_a_shadow, band_of_sheen])
@pytest.mark.parametrize("color", RECIPE.inks)
@pytest.mark.parametrize(("inked", "allowed"), [(100, 2), (78, 4)])
def test_relief_under_the_ink_is_not_missing_ink(light, color, inked, allowed):
    picture = (rubber(48, 70) * light(*np.indices((48, 48, 1))[:2])).astype(np.uint8)
    paint_mark(
        picture, Impression(color, Shape.SOLID_CIRCLE, inked), 24, 24, 2.5, light_in(picture, 1)
    )
    mark = graded(photographed(picture))
    assert mark.completeness == pytest.approx(inked, abs=allowed)
    assert mark.qualified == (inked == 100)


@pytest.mark.parametrize("color", RECIPE.inks)
@pytest.mark.parametrize("inked", [100, 80])
def test_a_thin_ring_is_graded_against_its_stamp(color, inked):
    stamps = Stamps(hole_mm=8.8)
    patch = patch_of(Impression(color, Shape.HOLLOW_CIRCLE, inked, stamps=stamps), blur_px=1.0)
    mark = graded(patch, Recipe(stamps=stamps))
    assert (mark.shape, mark.qualified) == (Shape.HOLLOW_CIRCLE, inked == 100)
    assert mark.completeness == pytest.approx(inked, abs=1.5)


@pytest.mark.parametrize("center", [(42, 8), (39, 24)], ids=["speck", "smear"])
def test_stray_ink_does_not_pull_the_outline(center):
    patch = cv2.circle(sharp_patch(DISC), center, 3, RECIPE.inks["red"], cv2.FILLED)
    mark = graded(photographed(patch))
    assert mark.completeness > 99
    assert mark.size_mm == pytest.approx(11, abs=0.2)


def test_the_largest_gap_tells_one_cut_from_scattered_loss():
    cut, scattered = (
        graded(patch_of(Impression("red", Shape.SOLID_CIRCLE, 85, wear)))
        for wear in (Wear.CHORD, Wear.MOTTLED)
    )
    assert cut.largest_gap == pytest.approx(15, abs=1.5)
    assert scattered.largest_gap < 9


@pytest.mark.parametrize("method", Method)
def test_bare_rubber_has_no_mark(method):
    mark = grade_patch(photographed(rubber(48), noise=5), RECIPE, method=method).mark
    assert (mark.completeness, mark.level, mark.flaws) == (0, 5, (Flaw.NO_MARK,))


def test_a_coarse_picture_is_named_but_not_graded():
    mark = graded(patch_of(DISC, mm_per_px=1.0), Recipe(mm_per_px=1.0))
    assert (mark.color, mark.completeness, mark.level) == ("red", 0, 5)
    assert mark.flaws == (Flaw.TOO_FEW_PIXELS,)


@pytest.mark.parametrize(("mm_per_px", "side_mm"), [(0.05, 20), (0.2, 20), (0.4, 200)])
def test_any_scale_and_any_margin(mm_per_px, side_mm):
    sharp = sharp_patch(Impression("red", Shape.SQUARE, 80), 45, mm_per_px, side_mm)
    mark = graded(photographed(sharp), Recipe(mm_per_px=mm_per_px))
    assert mark.completeness == pytest.approx(80, abs=1)
    assert mark.x == pytest.approx(len(sharp) / 2, abs=1)


def test_inks_stamps_and_limits_come_from_the_recipe():
    stamps = Stamps(hollow_circle_mm=15, hole_mm=5)
    patch = patch_of(Impression("green", Shape.HOLLOW_CIRCLE, 85, ink=(50, 190, 90), stamps=stamps))
    assert graded(patch).color == "unknown"
    inks = RECIPE.inks | {"green": (60, 200, 80), "blue": (50, 110, 230)}
    mark = graded(patch, Recipe(inks=inks, stamps=stamps, marks=MarkLimits(circle_above=82)))
    assert (mark.color, mark.shape, mark.level) == ("green", Shape.HOLLOW_CIRCLE, 2)
    assert mark.qualified


@pytest.mark.parametrize("cast", [(1.15, 1.0, 0.8), (0.8, 1.0, 1.15), (0.85, 1.05, 0.85)])
@pytest.mark.parametrize("color", RECIPE.inks)
def test_a_color_cast_does_not_rename_an_ink(color, cast):
    patch = patch_of(Impression(color, Shape.SQUARE), 70, gain=0.85 * np.array(cast))
    assert graded(patch).color == color


@settings(max_examples=200)
@given(st.integers(1, 70), st.integers(1, 70), st.integers(1, 12), st.sampled_from(Method))
def test_any_picture_gets_a_finite_and_repeatable_grade(height, width, cells, method):
    blotches = np.random.default_rng([height, width]).integers(0, 256, (cells, cells, 3), np.uint8)
    picture = cv2.resize(blotches, (width, height), interpolation=cv2.INTER_NEAREST)
    first, again = (grade_patch(picture, RECIPE, method=method) for _ in range(2))
    mark = first.mark
    assert mark == again.mark
    assert 0 <= mark.completeness <= 100
    assert np.isfinite([mark.x, mark.y, mark.size_mm, mark.contrast, mark.largest_gap]).all()
    assert first.explain().ndim == 3


def test_what_lies_beyond_the_picture_does_not_count_as_inked():
    mark = graded(np.ascontiguousarray(patch_of(DISC)[:31]))
    assert not mark.qualified
    assert mark.completeness == pytest.approx(79, abs=4)

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linesvc.domain.frame import Frame
from linesvc.domain.recipe import Shape
from sim.render.clutter import Clutter
from sim.render.picture import render
from sim.render.presets import any_scene, line_scene
from sim.render.sensor import mosaic
from sim.render.stamp import Impression, Wear, paint_mark

AREAS_MM2 = {
    Shape.SOLID_CIRCLE: math.pi * 5.5**2,
    Shape.HOLLOW_CIRCLE: math.pi * (5.5**2 - 2.75**2),
    Shape.SQUARE: 100,
    Shape.TRIANGLE: math.sqrt(3) / 4 * 14**2,
}


def painted(mark, x=30.3, y=28.6, px_per_mm=2.5):
    patch = np.zeros((60, 60, 3), np.uint8)
    paint_mark(patch, replace(mark, ink=(250, 250, 250)), x, y, px_per_mm)
    return patch[..., 0] / 250


@settings(max_examples=60)
@given(
    st.sampled_from(list(AREAS_MM2)),
    st.sampled_from(Wear),
    st.floats(30, 100),
    st.floats(0, 360),
    st.floats(1, 3),
)
def test_the_inked_share_is_what_was_asked_for(shape, wear, inked, angle_deg, px_per_mm):
    ink = painted(Impression("white", shape, inked, wear, angle_deg=angle_deg), px_per_mm=px_per_mm)
    assert 100 * ink.sum() / px_per_mm**2 / AREAS_MM2[shape] == pytest.approx(inked, rel=0.012)


@pytest.mark.parametrize("shape", AREAS_MM2)
def test_an_intact_mark_is_centered_on_its_place(shape):
    ink = painted(Impression("white", shape, angle_deg=17))
    y, x = (np.average(axis, weights=ink) for axis in np.indices(ink.shape))
    assert (x, y) == pytest.approx((30.3, 28.6), abs=0.06)


def test_the_mosaic_is_red_green_green_blue():
    orange = np.full((8, 8, 3), (200, 100, 20), np.uint8)
    assert mosaic(orange)[:2, :2].tolist() == [[200, 100], [100, 20]]
    assert Frame(mosaic(orange), "BayerRG8").rgb()[4, 4].tolist() == [200, 100, 20]


def test_a_scene_always_gives_the_same_picture():
    scene = replace(any_scene(3, 1), clutter=frozenset(Clutter), next_tire_mm=20.0, cracks=2)
    assert np.array_equal(render(scene)[0].pixels, render(scene)[0].pixels)


def test_a_crack_darkens_its_own_path_and_nothing_else():
    sound = render(line_scene(5))[0].pixels.astype(int)
    frame, truth = render(replace(line_scene(5), cracks=1))
    (crack,) = truth.cracks
    path = np.array(crack.path_px)
    x, y = path.round().astype(int).T
    assert np.median(frame.pixels[y, x] / sound[y, x]) < 0.6
    changed = np.argwhere(frame.pixels != sound)[:, ::-1]
    assert np.linalg.norm(changed[:, None] - path, axis=2).min(axis=1).max() < 8
    assert 20 <= crack.length_mm <= 50


@pytest.mark.parametrize("seed", range(6))
def test_the_truth_says_where_the_ink_is(seed):
    scene = any_scene(seed, 1.5)
    dots = tuple(replace(m, impression=Impression("red", Shape.SOLID_CIRCLE)) for m in scene.marks)
    frame, truth = render(replace(scene, marks=dots))
    assert not truth.tire.clipped
    for mark in truth.marks:
        red, green, _ = frame.rgb()[round(mark.y), round(mark.x)].tolist()
        assert red > 3 * green

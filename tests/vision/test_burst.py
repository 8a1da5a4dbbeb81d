"""A burst is developed with no knowledge of where its lights stand, or of how the tire moved."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from linesvc.domain.findings import LampTrouble
from linesvc.domain.recipe import Recipe
from linesvc.vision.burst import develop
from linesvc.vision.inspector import Inspector
from linesvc.vision.shape import SLOPE_PX
from sim.render.burst import bars, render_burst
from sim.render.presets import LINE_CAMERA, line_scene
from sim.render.scene import Damage

CAMERA = replace(LINE_CAMERA, width_px=1224, height_px=1024, mm_per_px=0.8, distance_mm=1300)
RECIPE = Recipe(mm_per_px=0.8)
SCENE = replace(
    line_scene(3, 1), camera=CAMERA, offset_mm=(-70, 0), clutter=frozenset(), damage=Damage.BLISTER
)
TRAVELS_MM = (0, 43, 75, 130)


@pytest.fixture(scope="module")
def burst():
    lamps = [replace(bar, bearing_deg=bar.bearing_deg + 25) for bar in bars(4)]
    return render_burst(SCENE, lamps, TRAVELS_MM)


def with_shots(frame, *pixels):
    return replace(frame, pixels=pixels[0], later=pixels[1:])


def test_the_lights_and_the_travel_are_found_from_the_tire(burst):
    frame, truth = burst
    shots = develop(frame).shots
    assert [each.trouble for each in shots] == [None] * 4
    for shot, bearing_deg, travel_mm in zip(shots, (25, 115, 205, 295), TRAVELS_MM, strict=True):
        assert abs(math.remainder(shot.bearing_deg - bearing_deg, 360)) < 10
        assert shot.travel_px * truth.tire.mm_per_px == pytest.approx(travel_mm, abs=1)


def test_the_mean_is_sharp_and_has_its_marks_where_the_first_shot_has_them(burst):
    frame, truth = burst
    findings = Inspector(RECIPE, None).inspect(frame)
    assert findings.tire.blur_px < 1.5
    assert len(findings.marks) == len(truth.marks) > 0
    for drawn in truth.marks:
        assert min(math.dist((m.x, m.y), (drawn.x, drawn.y)) for m in findings.marks) < 1.5


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (2, 0, 3, 1), (0, 1, 2)], ids=str)
def test_a_blister_stands_out_of_the_shape_under_three_or_four_lights_in_any_order(burst, order):
    frame, truth = burst
    shots = frame.shots
    developed = develop(with_shots(frame, *(shots[each].pixels for each in order)))
    x = truth.damage.x + TRAVELS_MM[order[0]] / truth.tire.mm_per_px
    around = cv2.getRectSubPix(developed.shape, (41, 41), (x / SLOPE_PX, truth.damage.y / SLOPE_PX))
    assert around[19:22, 19:22].mean() > np.median(around) + 10


@pytest.mark.parametrize("dead", range(4))
@pytest.mark.parametrize("share", [0.0, 0.08, 0.33])
def test_a_dead_light_is_named_and_no_tire_is_reported(burst, dead, share):
    frame, _ = burst
    pixels = [each.pixels for each in frame.shots]
    pixels[dead] = np.uint8(pixels[dead] * share)
    findings = Inspector(RECIPE, None).inspect(with_shots(frame, *pixels))
    dark = [n for n, shot in enumerate(findings.shots) if shot.trouble is LampTrouble.DARK]
    assert (dark, findings.tire) == ([dead], None)


@pytest.mark.parametrize(("order", "twice"), [((0, 1, 1, 3), [1, 2]), ((2, 2, 2), [0, 1, 2])])
def test_shots_that_are_lit_alike_give_no_shape(burst, order, twice):
    frame, _ = burst
    developed = develop(with_shots(frame, *(frame.shots[each].pixels for each in order)))
    doubled = [n for n, shot in enumerate(developed.shots) if shot.trouble is LampTrouble.DOUBLED]
    assert (doubled, developed.shape) == (twice, None)


def test_a_tire_that_leaves_the_picture_in_the_last_shot_is_clipped():
    frame, truth = render_burst(replace(SCENE, offset_mm=(60, 0)), bars(3), (0, 70, 140))
    assert not truth.tire.clipped
    assert develop(frame).tire(RECIPE).clipped

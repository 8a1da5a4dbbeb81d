from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linesvc.domain.decision import focus_fault
from linesvc.domain.expectation import TireSize
from linesvc.domain.findings import Ellipse
from linesvc.domain.recipe import Recipe
from linesvc.vision.light import measure_light
from linesvc.vision.tire import find_tire
from linesvc.vision.tire.beyond import outermost
from linesvc.vision.tire.scale import sidewall_scale
from sim.render.ground import draw_ground, spill_paint
from sim.render.picture import render
from sim.render.presets import any_scene, line_scene
from sim.render.scene import Camera, Conveyor, Ground
from tests.benchmarks.wrong_tire import on_the_line

RECIPE = Recipe()
CAMERA = Camera(1224, 1024, 0.8)
GROUNDS = [
    Conveyor(Ground.ROLLERS, 0.5),
    Conveyor(Ground.DARK_BELT, 0.07),
    Conveyor(Ground.DARK_BELT, 0.25),
    Conveyor(Ground.WHITE_FLOOR, 0.95),
]


def error_px(found, drawn):
    """The farthest that the center or a semi-axis of either edge is off."""
    return max(
        abs(getattr(one, name) - getattr(other, name))
        for one, other in ((found.outer, drawn.outer), (found.bore, drawn.bore))
        for name in ("x", "y", "semi_major_px", "semi_minor_px")
    )


def found_and_drawn(scene):
    frame, truth = render(scene)
    return find_tire(frame.rgb(), RECIPE), truth.tire


def disks(*rings, center=(400, 300), ground=250):
    """Concentric disks (radius, color), from the outside in."""
    picture = np.full((600, 800, 3), ground, np.uint8)
    for radius_px, color in rings:
        color = color if isinstance(color, tuple) else (color,) * 3
        cv2.circle(picture, center, radius_px, color, cv2.FILLED, cv2.LINE_AA)
    return picture


@pytest.mark.parametrize("seed", range(4))
def test_on_the_line_both_edges_are_within_a_pixel(seed):
    found, drawn = found_and_drawn(line_scene(seed))
    assert error_px(found, drawn) < 1
    assert not found.clipped
    assert not found.touching


@pytest.mark.parametrize("seed", [20074, 20424, 20892])
def test_the_lower_bead_is_not_taken_for_the_upper(seed):
    """In these the liner is nearly as bright as the rubber."""
    assert error_px(*found_and_drawn(on_the_line(seed, 1))) < 1


def test_edges_of_unlike_shape_get_a_second_look():
    """At first the tread passes for sidewall, and the network is sure of it."""
    assert error_px(*found_and_drawn(any_scene(70424, 1))) < 2


@pytest.mark.parametrize("conveyor", GROUNDS, ids=lambda each: f"{each.ground}-{each.level}")
@pytest.mark.parametrize("tilt_deg", [0, 18, 30])
def test_any_ground_and_slant(conveyor, tilt_deg):
    camera = replace(CAMERA, tilt_deg=tilt_deg, tilt_toward_deg=35)
    scene = replace(line_scene(7), camera=camera, conveyor=conveyor, rubber_level=0.25)
    assert error_px(*found_and_drawn(scene)) < 4


def test_a_small_tire_far_from_the_middle():
    camera = replace(CAMERA, mm_per_px=2.0)
    scene = replace(line_scene(2), camera=camera, offset_mm=(-600, 450), conveyor=GROUNDS[3])
    assert error_px(*found_and_drawn(scene)) < 3


@pytest.mark.parametrize("gap_mm", [-5.0, 40.0])
def test_of_two_tires_the_one_in_the_middle_is_meant(gap_mm):
    scene = replace(line_scene(3), camera=Camera(2000, 800, 1.1), next_tire_mm=gap_mm)
    assert error_px(*found_and_drawn(scene)) < 2


@pytest.mark.parametrize(("center", "radius_px"), [((400, 300), 330), ((150, 300), 250)])
def test_a_tire_that_leaves_the_frame_is_found_and_called_clipped(center, radius_px):
    tire = find_tire(disks((radius_px, 40), (radius_px * 2 // 3, 250), center=center), RECIPE)
    assert tire.clipped
    assert tire.outer.semi_major_px == pytest.approx(radius_px, abs=3)


def test_a_wheel_is_not_sidewall():
    tire = find_tire(disks((280, 45), (185, 190), (170, 110), (150, 200), (30, 40)), RECIPE)
    assert tire.bore.semi_major_px == pytest.approx(185, abs=2)


def test_a_bold_rib_is_not_the_shoulder():
    picture = disks((280, 52), (235, 90), (231, 52), (160, 20), ground=60)
    assert find_tire(picture, RECIPE).outer.semi_major_px == pytest.approx(280, abs=2)


def test_a_groove_in_shaded_rubber_is_not_the_bead():
    picture = disks((280, 60), (182, 35), (179, 48), (162, 250))
    assert find_tire(picture, RECIPE).bore.semi_major_px == pytest.approx(162, abs=2)


def test_a_dark_band_inside_the_bead_is_liner():
    picture = disks((280, 60), (185, 36), (162, 250))
    assert find_tire(picture, RECIPE).bore.semi_major_px == pytest.approx(185, abs=2)


@pytest.fixture(scope="module")
def plain():
    """A tire's picture and outline, and each pixel's bearing and place from bead to shoulder."""
    picture = render(replace(line_scene(5), camera=CAMERA))[0].rgb()
    tire = find_tire(picture, RECIPE)
    y, x = np.indices(picture.shape[:2])
    place = x - tire.outer.x + 1j * (y - tire.outer.y)
    bead_px, shoulder_px = tire.bore.semi_major_px, tire.outer.semi_major_px
    return picture, tire, np.angle(place), (abs(place) - bead_px) / (shoulder_px - bead_px)


@pytest.mark.parametrize(
    ("across", "half_turn", "level"),
    [
        pytest.param((0.7, 0.85), 2.4, 130, id="bright arc"),
        pytest.param((0.25, 0.4), 4, 100, id="bright band"),
        pytest.param((0.6, 0.8), 4, 220, id="white wall"),
        pytest.param((-0.5, 1.4), 0.5, 230, id="sheet of paper"),
        pytest.param((-0.1, 0.2), 0.4, 130, id="chunk off the bead"),
        pytest.param((0.85, 1.02), 0.4, 130, id="chunk off the shoulder"),
    ],
)
def test_what_lies_on_the_sidewall_does_not_move_its_outline(plain, across, half_turn, level):
    picture, tire, bearing, place = plain
    changed = picture.copy()
    changed[(place > across[0]) & (place < across[1]) & (abs(bearing) < half_turn)] = level
    assert error_px(find_tire(changed, RECIPE), tire) < 1


@pytest.mark.parametrize("across", [0.2, 0.5, 0.8])
@pytest.mark.parametrize(("half_turn", "level"), [(2.2, 200), (4, 110)])
def test_a_bright_arc_is_no_edge_on_a_belt_as_dark_as_rubber(plain, across, half_turn, level):
    picture, tire, bearing, place = plain
    changed = picture.copy()
    changed[(place < 0) | (place > 1)] = np.median(picture[(place > 0) & (place < 1)])
    changed[(abs(place - across) < 0.04) & (abs(bearing) < half_turn)] = level
    assert error_px(find_tire(changed, RECIPE), tire) < 3


@pytest.mark.parametrize(("gap_mm", "touching"), [(0.1, True), (-0.1, True), (70, False)])
def test_a_tire_that_touches_is_told_from_one_that_is_near(gap_mm, touching):
    found, _ = found_and_drawn(replace(line_scene(3), camera=CAMERA, next_tire_mm=gap_mm))
    assert found.touching == touching


@pytest.mark.parametrize("gap_mm", [45, -70, 95])
def test_the_gap_to_a_near_tire_is_never_overrated(gap_mm):
    camera = Camera(1500, 1024, 0.8)
    found, _ = found_and_drawn(replace(line_scene(3), camera=camera, next_tire_mm=gap_mm))
    assert found.gap_mm * camera.mm_per_px / RECIPE.mm_per_px < abs(gap_mm)


def test_a_dark_floor_beside_the_belt_is_no_tire():
    frame, truth = render(replace(line_scene(3), camera=Camera(1500, 1024, 0.8)))
    picture, outer = frame.rgb(), truth.tire.outer
    picture[:, round(outer.x + outer.semi_major_px) + 70 :] = 25
    assert find_tire(picture, RECIPE).gap_mm is None


@pytest.mark.parametrize("seed", range(6))
def test_an_empty_conveyor_has_no_tire(seed):
    scene = any_scene(seed, 1)
    picture = draw_ground(scene.conveyor, scene.camera)
    spill_paint(picture, scene.camera.mm_per_px, np.random.default_rng(seed))
    assert find_tire(picture, RECIPE) is None


@pytest.mark.parametrize(
    "picture",
    [
        disks((250, 40)),
        disks((250, (200, 60, 30)), (160, 250)),
        disks((250, 235), (160, 30), ground=30),
    ],
    ids=["black disk", "red ring", "white ring"],
)
def test_other_round_things_are_no_tire(picture):
    assert find_tire(picture, RECIPE) is None


@settings(max_examples=40)
@given(st.integers(1, 400), st.integers(1, 400), st.integers(0, 255))
def test_noise_of_any_size_has_light_and_no_tire(height, width, brightest):
    picture = np.random.default_rng(0).integers(brightest + 1, size=(height, width, 3), dtype="u1")
    assert find_tire(picture, RECIPE) is None
    assert 0 <= measure_light(picture, None).background_level <= brightest / 255 + 1e-9


def test_light_is_measured_on_the_rubber_and_in_the_corners():
    picture = disks((280, 51), (180, 255), ground=204)
    tire = find_tire(picture, RECIPE)
    light = measure_light(picture, tire)
    assert (light.rubber_level, light.background_level) == pytest.approx((0.2, 0.8))
    assert light.saturated_share == 0
    picture[:300, 400:][picture[:300, 400:] == 51] = 255
    assert measure_light(picture, tire).saturated_share == pytest.approx(0.25, abs=0.02)


def test_the_mes_size_gives_the_scale_at_the_sidewalls_height():
    scene = replace(line_scene(1), size=TireSize(700, 457.2, 285))
    frame, truth = render(scene)
    tire = find_tire(frame.rgb(), RECIPE, scene.size)
    assert truth.tire.mm_per_px < 0.39
    assert tire.mm_per_px == pytest.approx(truth.tire.mm_per_px, rel=0.002)
    assert tire.diameter_mm == pytest.approx(truth.tire.diameter_mm, abs=1)


@pytest.mark.parametrize(
    ("outer_mm", "rim_mm", "scale"),
    [(618, 412, 0.412), (630, 400, 0.4), (590, 430, 0.4), (606, 440, 0.404), (660, 440, None)],
    ids=["both agree", "outer alone", "opposed", "lower bead", "another tire"],
)
def test_a_size_corrects_the_scale_only_as_far_as_both_diameters_agree(outer_mm, rim_mm, scale):
    outer, bore = Ellipse(0, 0, 750, 750, 0), Ellipse(0, 0, 500, 500, 0)
    assert sidewall_scale(outer, bore, 0.4, TireSize(outer_mm, rim_mm, 205)) == pytest.approx(scale)


@pytest.mark.parametrize("ground", [170, 75])
def test_rubber_beyond_a_ridge_that_passed_for_the_shoulder_is_not_left_out(ground):
    picture = disks((280, 52), (250, 15), (246, 60), (160, ground), ground=ground)
    ridge, shoulder = (np.array([[radius, 0, 400], [0, radius, 300.0]]) for radius in (246, 280))
    assert outermost(picture, ridge) == pytest.approx(shoulder, abs=4)
    assert outermost(picture, shoulder) is None


@pytest.mark.parametrize("pitch_px", [30, 45, 60])
def test_rollers_that_are_as_gray_as_rubber_on_the_whole_are_no_more_of_it(pitch_px):
    tire = disks((230, 50), (140, 0), ground=0)
    for start_px in range(0, pitch_px, 5):
        across = (np.arange(800) + start_px) % pitch_px / pitch_px * 2.9 - 1.45
        rollers = np.uint8(5 + 70 * np.sqrt(np.clip(1 - across**2, 0, 1)))
        picture = np.where(tire > 0, tire, rollers[:, None])
        assert outermost(picture, np.array([[230, 0, 400], [0, 230, 300.0]])) is None


@pytest.mark.parametrize(("blur_px", "blurred"), [(0.7, False), (4, True)])
def test_blur_shows_on_a_belt_as_dark_as_rubber(blur_px, blurred):
    scene = replace(line_scene(8, 0), conveyor=Conveyor(Ground.DARK_BELT, 0.07), rubber_level=0.085)
    found, _ = found_and_drawn(replace(scene, camera=replace(scene.camera, blur_px=blur_px)))
    assert bool(focus_fault(found)) == blurred

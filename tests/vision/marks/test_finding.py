import itertools
import math
from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pytest

from linesvc.domain.findings import Flaw
from linesvc.domain.recipe import MarkLimits, Recipe, Shape
from linesvc.vision.marks import cut_patch, explain, find, find_ink, find_marks, naming, regrade
from linesvc.vision.strip import Grid
from linesvc.vision.strip import Sidewall as Unwrapped
from sim.render.clutter import USUAL_CLUTTER, Clutter
from sim.render.picture import render
from sim.render.presets import any_scene
from sim.render.stamp import SHAPES, Impression, Wear
from tests.benchmarks.cameras import CAMERAS, through
from tests.vision.marks.pictures import Sidewall

RECIPE = Recipe()
WHITE, RED = RECIPE.inks["white"], RECIPE.inks["red"]
FONT = cv2.FONT_HERSHEY_SIMPLEX
DISC = Impression("red", Shape.SOLID_CIRCLE)


def marks_on(wall, **camera):
    return find_marks(wall.picture(**camera), wall.tire, RECIPE)


def ink_on(wall):
    return find_ink(Unwrapped(wall.picture(), wall.tire), Grid.of(wall.tire), None, RECIPE)


def names(marks):
    return sorted((mark.color, mark.shape) for mark in marks)


def lettering(wall, words="ROAD 00", height_mm=12):
    thickness = round(height_mm / 2.5)
    scale = cv2.getFontScaleFromHeight(FONT, round(height_mm / 0.4), thickness)
    cv2.putText(wall.sharp, words, wall.at(-45, 10), FONT, scale, WHITE, thickness, cv2.LINE_AA)


def large_lettering(wall):
    lettering(wall, "ODO", 26)


def label(wall):
    cv2.rectangle(wall.sharp, wall.at(-16, -5), wall.at(16, 5), WHITE, cv2.FILLED)
    for x_mm in np.arange(-11, 11, 1.7):
        cv2.rectangle(wall.sharp, wall.at(x_mm, -3.5), wall.at(x_mm + 0.5, 3), (20,) * 3, -1)


def number_in_a_ring(wall):
    cv2.circle(wall.sharp, wall.at(), 13, RED, 2, cv2.LINE_AA)
    cv2.putText(wall.sharp, "7", wall.at(-2, 2.4), FONT, 0.55, RED, 2, cv2.LINE_AA)


def number_in_a_square(wall):
    cv2.rectangle(wall.sharp, wall.at(-5, -5), wall.at(5, 5), RED, 2)
    cv2.putText(wall.sharp, "4", wall.at(-2, 2.4), FONT, 0.55, RED, 2, cv2.LINE_AA)


def stripe(wall):
    cv2.line(wall.sharp, wall.at(-13, -38), wall.at(13, -38), RED, 7)


def chalk(wall):
    tick = np.array([wall.at(-8, 0), wall.at(-3, 6), wall.at(10, -10)])
    cv2.polylines(wall.sharp, [tick], False, (170, 170, 165), 5)


def glare(wall):
    glow = np.zeros(wall.sharp.shape[:2], np.float32)
    cv2.circle(glow, wall.at(), 13, 200, cv2.FILLED)
    wall.sharp = np.minimum(wall.sharp + cv2.GaussianBlur(glow, (0, 0), 5)[..., None], 255)


def yellow_letter(wall):
    cv2.putText(wall.sharp, "K", wall.at(-4, 5), FONT, 1.2, RECIPE.inks["yellow"], 3, cv2.LINE_AA)


def number(wall):
    cv2.putText(wall.sharp, "27", wall.at(-7, 4), FONT, 0.9, RECIPE.inks["yellow"], 2, cv2.LINE_AA)


def square_code(wall):
    x, y = wall.at(-6, -6)
    modules = np.kron(np.random.default_rng(3).random((10, 10)) < 0.55, np.ones((3, 3), bool))
    wall.sharp[y : y + 30, x : x + 30][modules] = WHITE


def gray_scrap(wall):
    corners = [wall.at(*each) for each in ((-9, -3), (-1, -8), (10, -2), (3, 1), (5, 9), (-6, 5))]
    cv2.fillPoly(wall.sharp, [np.array(corners)], (165,) * 3, cv2.LINE_AA)


def paint_on_the_conveyor(wall):
    wall.stamp(DISC, 0, 75).stamp(DISC, -105, -30)


@pytest.mark.parametrize(
    "draw",
    [
        lettering,
        large_lettering,
        label,
        number_in_a_ring,
        number_in_a_square,
        stripe,
        chalk,
        glare,
        yellow_letter,
        number,
        square_code,
        gray_scrap,
        paint_on_the_conveyor,
    ],
)
@pytest.mark.parametrize("level", [30, 110])
def test_clutter_is_passed_over_and_a_mark_is_not(draw, level):
    wall = Sidewall(level=level).stamp(Impression("white", Shape.HOLLOW_CIRCLE), 70, 75)
    draw(wall)
    assert names(marks_on(wall)) == [("white", Shape.HOLLOW_CIRCLE)]


@pytest.mark.parametrize(("level", "writing"), [(135, False), (220, True)])
def test_sheen_on_lettering_is_no_stamp(level, writing):
    wall = Sidewall()
    cv2.putText(wall.sharp, "27", wall.at(-7, 4), FONT, 0.9, (level,) * 3, 3, cv2.LINE_AA)
    assert {other.writing for other, _ in ink_on(wall).others} == {writing}


def test_sheen_along_the_ring_does_not_swallow_a_white_stamp():
    wall = Sidewall()
    sheen = cv2.ellipse(
        np.zeros(wall.sharp.shape), wall.at(0, 75), (187,) * 2, 0, 230, 310, (75,) * 3, 45
    )
    wall.sharp = np.uint8(np.minimum(wall.sharp + cv2.GaussianBlur(sheen, (0, 0), 6), 255))
    cv2.circle(wall.sharp, wall.at(), 16, WHITE, 2, cv2.LINE_AA)
    cv2.putText(wall.sharp, "7", wall.at(-2, 2.4), FONT, 0.55, WHITE, 2, cv2.LINE_AA)
    assert [other.size_mm < 20 for other, _ in ink_on(wall).others if other.writing] == [True]


@pytest.mark.parametrize("colors", [("red", "red"), ("red", "yellow"), ("white", "white")])
@pytest.mark.parametrize("shape", [Shape.SOLID_CIRCLE, Shape.HOLLOW_CIRCLE, Shape.SQUARE])
def test_two_marks_that_touch_are_two(colors, shape):
    wall = Sidewall().stamp(Impression(colors[0], Shape.SOLID_CIRCLE))
    marks = marks_on(wall.stamp(Impression(colors[1], shape), 10.4))
    assert names(marks) == sorted(zip(colors, (Shape.SOLID_CIRCLE, shape), strict=True))


@pytest.mark.parametrize("apart_mm", [12, 18, 30])
@pytest.mark.parametrize("color", RECIPE.inks)
def test_an_old_mark_beside_a_new_one_is_reported(color, apart_mm):
    new = Impression(color, Shape.HOLLOW_CIRCLE)
    wall = Sidewall().stamp(new).stamp(replace(new, opacity=0.35, inked=85), apart_mm)
    assert [mark.qualified for mark in marks_on(wall)] == [True, False]


@pytest.mark.parametrize(
    ("ink", "size_mm"),
    [
        ((60, 170, 80), 8),
        ((50, 90, 210), 5),
        ((240, 140, 30), 11),
        (RED, 6),
        (RED, 16),
        (WHITE, 25),
    ],
)
def test_a_hold_dot_is_reported_and_not_qualified(ink, size_mm):
    (mark,) = marks_on(Sidewall().stamp(replace(DISC, ink=ink, scale=size_mm / 11)))
    assert mark.size_mm == pytest.approx(size_mm, abs=0.4)
    assert not mark.qualified


@pytest.mark.parametrize("color", RECIPE.inks)
@pytest.mark.parametrize("shape", [Shape.SOLID_CIRCLE, Shape.HOLLOW_CIRCLE])
def test_white_lettering_hides_no_mark(color, shape):
    wall = Sidewall()
    lettering(wall)
    (mark,) = marks_on(wall.stamp(Impression(color, shape), -15, 17.5))
    assert (mark.color, mark.shape, mark.qualified) == (color, shape, True)


def test_a_large_dot_at_the_shoulder_is_round():
    wall = Sidewall().stamp(replace(DISC, ink=(70, 50, 200), scale=2), 0, -30)
    (mark,) = marks_on(wall)
    assert (mark.shape, mark.size_mm) == (Shape.SOLID_CIRCLE, pytest.approx(22, abs=0.4))


def test_pale_ink_that_is_darker_than_pale_rubber_is_found():
    (mark,) = marks_on(Sidewall(level=170).stamp(replace(DISC, ink=(175, 85, 85))))
    assert mark.color == "red"


def test_a_mark_on_a_patch_of_film_is_found():
    wall = Sidewall()
    cv2.ellipse(wall.sharp, wall.at(), (70, 28), 60, 0, 360, (88,) * 3, cv2.FILLED)
    (mark,) = marks_on(wall.stamp(Impression("white", Shape.SOLID_CIRCLE)))
    assert mark.qualified


@pytest.mark.parametrize(
    "draw", [lettering, number_in_a_ring, chalk, yellow_letter, number, square_code, gray_scrap]
)
def test_what_is_no_mark_is_reported_as_other_ink(draw):
    wall = Sidewall()
    draw(wall)
    others = [other for other, _ in ink_on(wall).others]
    assert min(math.dist((each.x, each.y), wall.at()) for each in others) < 40


def test_a_network_that_knows_nothing_makes_no_ink_vanish(monkeypatch):
    def knows_nothing(planes, facts):
        return [np.float32([[0, 0, 0, 0, 0, 1]])]

    monkeypatch.setattr(naming, "network", lambda _name: knows_nothing)
    ink = ink_on(Sidewall().stamp(DISC).stamp(Impression("white", Shape.SQUARE), 30))
    assert [(mark.color, mark.qualified) for mark in ink.marks] == [("red", False)]
    assert [other.color for other, _ in ink.others] == ["white"]


def many_dots(count):
    wall = Sidewall()
    for n in range(count):
        place = (55 + 24 * (n % 3)) * np.exp(2j * np.pi * (n // 3) / (count / 3))
        wall.stamp(DISC, place.real, place.imag + 75)
    return wall


def test_every_one_of_many_marks_is_read():
    assert len(marks_on(many_dots(48))) == 48


def test_what_there_is_no_time_to_read_is_counted(monkeypatch):
    monkeypatch.setattr(find, "MOST_READINGS", 5)
    ink = ink_on(many_dots(9))
    assert (len(ink.marks), ink.unread) == (5, 4)


@pytest.mark.parametrize("camera", CAMERAS)
def test_marks_are_found_under_cameras_that_no_network_has_met(camera):
    wall = Sidewall(level=30)
    for n, (color, shape) in enumerate(itertools.product(RECIPE.inks, SHAPES)):
        place = 80 * np.exp(2j * np.pi * n / 12)
        wall.stamp(Impression(color, shape, angle_deg=11 * n), place.real, place.imag + 75)
    sharp = wall.picture()
    picture = through(sharp, CAMERAS[camera])
    tire = Sidewall(0.4 * len(sharp) / len(picture)).tire
    assert len(find_marks(picture, tire, RECIPE)) == 12


def test_a_mark_under_a_chalk_line_is_found():
    wall = Sidewall()
    cv2.line(wall.sharp, wall.at(-30, 0), wall.at(30, 4), (190,) * 3, 3)
    marks = marks_on(wall.stamp(Impression("white", Shape.SOLID_CIRCLE)))
    assert names(marks) == [("white", Shape.SOLID_CIRCLE)]


@pytest.mark.parametrize("wear", Wear)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("color", ["red", "white"])
def test_half_a_mark_is_one_mark(color, shape, wear):
    (mark,) = marks_on(Sidewall().stamp(Impression(color, shape, 55, wear, seed=2)))
    assert (mark.color, mark.level) == (color, 5)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_slanted_view_is_straightened(shape):
    wall = Sidewall(squash=0.87).stamp(Impression("yellow", shape, angle_deg=15), 75, 75)
    (mark,) = marks_on(wall)
    assert (mark.shape, mark.level, mark.qualified) == (shape, 1, True)
    assert (mark.x, mark.y) == pytest.approx(wall.at(75, 75), abs=0.3)
    assert min(mark.bearing_deg, 360 - mark.bearing_deg) < 0.5


@pytest.mark.parametrize("scale", [0.7, 1.0, 1.3])
@pytest.mark.parametrize(("color", "ink"), [("red", (205, 100, 105)), ("yellow", (210, 200, 120))])
def test_a_small_pale_dot_is_named_but_not_graded(color, ink, scale):
    wall = Sidewall(1.0, level=100).stamp(replace(DISC, ink=ink, scale=scale))
    (mark,) = marks_on(wall, blur_px=1.1)
    assert (mark.color, mark.flaws) == (color, (Flaw.TOO_FEW_PIXELS,))


@pytest.mark.parametrize("seed", range(8))
def test_rendered_tires_with_all_clutter(seed):
    clutter = frozenset(USUAL_CLUTTER) - {Clutter.OLD_MARK}
    frame, truth = render(replace(any_scene(seed, megapixels=3), clutter=clutter))
    marks = find_marks(frame.rgb(), truth.tire, RECIPE)
    drawn = [each.impression for each in truth.marks]
    plain = [m for m in drawn if (m.color, m.wear) != ("white", Wear.MOTTLED) or m.inked > 60]
    least, found, most = (Counter(mark.color for mark in each) for each in (plain, marks, drawn))
    assert least <= found <= most


@pytest.mark.parametrize("mm_per_px", [0.15, 0.4])
def test_a_patch_is_enough_to_grade_the_same_again(mm_per_px):
    wall = Sidewall(mm_per_px, squash=0.9).stamp(replace(DISC, inked=85))
    picture = wall.stamp(Impression("yellow", Shape.SQUARE), 11).picture()
    worn, intact = find_marks(picture, wall.tire, RECIPE)
    for mark in (worn, intact):
        assert regrade(*cut_patch(picture, mark, wall.tire), mark, wall.tire, RECIPE) == mark
    lenient = Recipe(marks=MarkLimits(circle_above=80))
    assert not worn.qualified
    assert regrade(*cut_patch(picture, worn, wall.tire), worn, wall.tire, lenient).qualified


def test_a_patch_of_the_first_release_is_graded_again():
    """Its window was drawn around a group of marks, with none of them in the middle."""
    wall = Sidewall().stamp(replace(DISC, inked=85)).stamp(Impression("white", Shape.SQUARE), 24)
    picture, (x, y) = wall.picture(), wall.at()
    marks = find_marks(picture, wall.tire, RECIPE)
    assert len(marks) == 2
    for mark in marks:
        stored = replace(mark, window_px=(x - 50, y - 45, 158, 94))
        again = regrade(*cut_patch(picture, stored, wall.tire), stored, wall.tire, RECIPE)
        assert (again.color, again.shape, again.flaws) == (mark.color, mark.shape, mark.flaws)
        assert again.completeness == pytest.approx(mark.completeness, abs=0.5)


def test_a_patch_that_lost_its_mark_does_not_qualify():
    wall = Sidewall().stamp(DISC)
    (mark,) = marks_on(wall)
    patch, origin = cut_patch(Sidewall().picture(), mark, wall.tire)
    assert regrade(patch, origin, mark, wall.tire, RECIPE).flaws == (Flaw.NO_MARK,)


def test_the_panel_tints_what_is_missing():
    tinted = []
    for inked in (100, 85, 70):
        wall = Sidewall().stamp(Impression("yellow", Shape.SQUARE, inked))
        (mark,) = marks_on(wall)
        red, green, blue = explain(wall.picture(), mark, wall.tire, RECIPE).transpose(2, 0, 1)
        tinted.append(np.count_nonzero((red < 70) & (green < 130) & (blue > 150)))
    assert tinted[0] == 0
    assert tinted[2] == pytest.approx(2 * tinted[1], rel=0.2)
    assert tinted[1] > 0

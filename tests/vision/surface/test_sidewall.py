"""What may be left out of the check, and what counts as unseen."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from linesvc.vision.surface.sidewall import read_sidewall
from sim.render.clutter import Clutter
from sim.render.picture import render
from sim.render.presets import line_scene
from tests.benchmarks.surface_trials import Trials


@pytest.fixture(scope="module")
def bare():
    frame, truth = render(replace(line_scene(70, 0), marks=(), clutter=frozenset()))
    return frame.rgb(), truth.tire


def with_patch(bare, patch):
    """At three o'clock, which is where the strip's two ends meet."""
    rgb, tire = bare[0].copy(), bare[1]
    x = round(tire.outer.x + (tire.outer.semi_major_px + tire.bore.semi_major_px) / 2)
    top, left = round(tire.outer.y) - len(patch) // 2, x - patch.shape[1] // 2
    rgb[top : top + len(patch), left : left + patch.shape[1]] = cv2.GaussianBlur(
        patch, (0, 0), 0.7
    )[..., None]
    return read_sidewall(rgb, tire, ())


def barcode(length_px, width_px, margin_px=5):
    paper = np.full((length_px, width_px), 220, np.uint8)
    bars = np.repeat(np.arange(length_px) % 2, np.random.default_rng(0).integers(1, 5, length_px))
    inside = paper[margin_px : length_px - margin_px, margin_px : width_px - margin_px]
    inside[bars[: len(inside)] > 0] = 25
    return paper


@pytest.mark.parametrize("size_px", [(100, 30), (60, 20), (150, 70)])
def test_a_label_is_recognized_and_placed(bare, size_px):
    sidewall = with_patch(bare, barcode(*size_px))
    assert abs((sidewall.label_bearing_deg + 180) % 360 - 180) < 2
    assert sidewall.masked.sum() * 4 == pytest.approx(
        (0.4 * size_px[0] + 5) * (0.4 * size_px[1] + 5), rel=0.3
    )
    assert (sidewall.coverage, sidewall.pixels.max() < 170) == (pytest.approx(1), True)


def test_so_is_one_that_touches_glare(bare):
    patch = np.full((300, 44), 45, np.uint8)
    patch[:, :10], patch[100:200, 12:42] = 255, barcode(100, 30)
    assert with_patch(bare, patch).label_bearing_deg is not None


@pytest.mark.parametrize(
    "patch",
    [np.full((100, 30), 220, np.uint8), barcode(100, 40, margin_px=0), barcode(300, 150)],
    ids=["blank paper", "bare cords", "too large"],
)
def test_nothing_else_is_taken_for_one(bare, patch):
    sidewall = with_patch(bare, patch)
    assert sidewall.label_bearing_deg is None and not sidewall.masked.any()


@pytest.mark.parametrize("number", [3, 13])
def test_nor_is_a_small_white_number(number):
    scene = Trials(12).scene("good known", number)
    frame, truth = render(replace(scene, clutter=frozenset({Clutter.WHITE_LETTERS})))
    assert read_sidewall(frame.rgb(), truth.tire, ()).label_bearing_deg is None


def test_nor_is_dark_relief_on_pale_rubber(bare):
    pale = cv2.convertScaleAbs(bare[0], alpha=4), bare[1]
    sheen = np.pad(barcode(80, 40), 25, constant_values=175)
    assert with_patch(pale, sheen).label_bearing_deg is None


def test_white_lettering_is_seen_and_not_masked():
    scene = replace(line_scene(1, 3), marks=(), clutter=frozenset({Clutter.WHITE_LETTERS}))
    frame, truth = render(scene)
    sidewall = read_sidewall(frame.rgb(), truth.tire, ())
    assert (sidewall.coverage, sidewall.masked.any()) == (pytest.approx(1), False)


@pytest.mark.parametrize("level", [0, 200, 255])
def test_rubber_under_a_sheet_or_without_detail_is_unseen(bare, level):
    rgb, tire = bare[0].copy(), bare[1]
    rgb[: int(tire.outer.y), : int(tire.outer.x)] = level
    assert read_sidewall(rgb, tire, ()).coverage == pytest.approx(0.75, abs=0.02)


def test_rubber_outside_the_picture_is_unseen(bare):
    rgb, tire = bare
    assert read_sidewall(rgb[:, : int(tire.outer.x)], tire, ()).coverage == pytest.approx(
        0.5, abs=0.02
    )


@pytest.mark.parametrize(("edge", "by_px"), [("outer", -100), ("outer", -35), ("bore", 100)])
def test_rubber_outside_a_wrong_outline_is_unseen(bare, edge, by_px):
    rgb, tire = bare
    true = getattr(tire, edge)
    wrong = replace(
        true, semi_major_px=true.semi_major_px + by_px, semi_minor_px=true.semi_minor_px + by_px
    )
    found = replace(tire, **{edge: wrong})
    areas = [each.outer.semi_major_px**2 - each.bore.semi_major_px**2 for each in (found, tire)]
    assert read_sidewall(rgb, found, ()).coverage == pytest.approx(areas[0] / areas[1], abs=0.04)


def test_a_belt_as_dark_as_rubber_is_not_taken_for_more_tire(bare):
    rgb, tire = bare[0].copy(), bare[1]
    y, x = np.ogrid[: len(rgb), : rgb.shape[1]]
    rgb[np.hypot(x - tire.outer.x, y - tire.outer.y) > tire.outer.semi_major_px] = 46
    assert read_sidewall(rgb, tire, ()).coverage == pytest.approx(1)


@pytest.mark.parametrize("mesh_px", [8, 20, 50])
def test_nor_is_a_dark_mesh(bare, mesh_px):
    rgb, tire = bare[0].copy(), bare[1]
    y, x = np.ogrid[: len(rgb), : rgb.shape[1]]
    belt = np.hypot(x - tire.outer.x, y - tire.outer.y) > tire.outer.semi_major_px
    rgb[belt] = np.where((x // mesh_px + y // mesh_px) % 2, 36, 56)[belt, None]
    assert read_sidewall(rgb, tire, ()).coverage == pytest.approx(1)

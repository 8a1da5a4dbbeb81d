"""What may be left out of the check, and what counts as unseen."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from linesvc.domain.recipe import Recipe
from linesvc.vision.marks import find_ink
from linesvc.vision.marks.ink import CELL_MM
from linesvc.vision.strip import Grid, Sidewall
from linesvc.vision.surface.check import examine
from linesvc.vision.surface.coverage import share_seen
from linesvc.vision.surface.model import Origin, SurfaceModel
from sim.render.clutter import Clutter
from sim.render.picture import render
from sim.render.presets import LINE_CAMERA, line_scene
from tests.benchmarks.surface_trials import Trials


@pytest.fixture(scope="module")
def bare():
    frame, truth = render(replace(line_scene(70, 0), marks=(), clutter=frozenset()))
    return frame.rgb(), truth.tire


def ink_of(rgb, tire):
    return find_ink(Sidewall(rgb, tire), Grid.of(tire), None, Recipe())


def coverage(rgb, tire):
    model, grid = SurfaceModel(Origin(good=0, defective=0)), Grid.of(tire)
    return share_seen(
        examine(Sidewall(rgb, tire), grid, None, ink_of(rgb, tire), model).unseen, grid
    )


def with_patch(bare, patch):
    """At three o'clock, which is where the strip's two ends meet."""
    rgb, tire = bare[0].copy(), bare[1]
    x = round(tire.outer.x + (tire.outer.semi_major_px + tire.bore.semi_major_px) / 2)
    top, left = round(tire.outer.y) - len(patch) // 2, x - patch.shape[1] // 2
    soft = cv2.GaussianBlur(patch, (0, 0), 0.7)
    rgb[top : top + len(patch), left : left + patch.shape[1]] = soft[..., None]
    return rgb, tire


def barcode(length_px, width_px, margin_px=5):
    paper = np.full((length_px, width_px), 220, np.uint8)
    bars = np.repeat(np.arange(length_px) % 2, np.random.default_rng(0).integers(1, 5, length_px))
    inside = paper[margin_px : length_px - margin_px, margin_px : width_px - margin_px]
    inside[bars[: len(inside)] > 0] = 25
    return paper


@pytest.mark.parametrize("size_px", [(100, 30), (60, 20), (150, 70)])
def test_a_label_is_recognized_and_placed(bare, size_px):
    labeled = with_patch(bare, barcode(*size_px))
    ink = ink_of(*labeled)
    assert abs((ink.label_bearing_deg + 180) % 360 - 180) < 2
    assert ink.recognized.sum() * CELL_MM**2 == pytest.approx(
        (0.4 * size_px[0] + 5) * (0.4 * size_px[1] + 5), rel=0.3
    )
    assert (coverage(*labeled), ink.marks, ink.others) == (pytest.approx(1), [], [])


def test_so_is_one_that_relief_shades(bare):
    shaded = np.uint8(barcode(100, 30) * np.where(np.arange(100) < 30, 1.15, 0.65)[:, None])
    assert ink_of(*with_patch(bare, shaded)).label_bearing_deg is not None


def test_so_is_one_that_touches_glare(bare):
    patch = np.full((300, 44), 45, np.uint8)
    patch[:, :10], patch[100:200, 12:42] = 255, barcode(100, 30)
    assert ink_of(*with_patch(bare, patch)).label_bearing_deg is not None


@pytest.mark.parametrize(
    "patch",
    [np.full((100, 30), 220, np.uint8), barcode(100, 40, margin_px=0), barcode(300, 150)],
    ids=["blank paper", "bare cords", "too large"],
)
def test_nothing_else_is_taken_for_one(bare, patch):
    ink = ink_of(*with_patch(bare, patch))
    assert ink.label_bearing_deg is None and not ink.recognized.any()


@pytest.mark.parametrize("number", [3, 13])
def test_nor_is_a_small_white_number(number):
    scene = Trials(12).scene("good known", number)
    frame, truth = render(replace(scene, clutter=frozenset({Clutter.WHITE_LETTERS})))
    assert ink_of(frame.rgb(), truth.tire).label_bearing_deg is None


def test_nor_is_dark_relief_on_pale_rubber(bare):
    pale = cv2.convertScaleAbs(bare[0], alpha=6), bare[1]
    sheen = np.pad(barcode(80, 40), 25, constant_values=175)
    assert ink_of(*with_patch(pale, sheen)).label_bearing_deg is None


def test_nor_is_sheen_on_hatching(bare):
    sheen = np.pad(barcode(100, 40) // 3 + 55, 10, constant_values=55)
    assert not ink_of(*with_patch(bare, sheen)).recognized.any()


@pytest.mark.parametrize("seed", range(3))
def test_a_label_is_recognized_though_coarse_pixels_blur_its_bars(seed):
    camera = replace(LINE_CAMERA, width_px=1224, height_px=1024, mm_per_px=0.85)
    frame, truth = render(replace(line_scene(seed, 0), camera=camera))
    ink = find_ink(Sidewall(frame.rgb(), truth.tire), Grid.of(truth.tire), None, Recipe())
    assert ink.label_bearing_deg is not None


@pytest.mark.parametrize("way", [-1, 1])
def test_of_two_labels_the_larger_is_the_landmark(bare, way):
    patch = np.full((300, 90), 45, np.uint8)
    patch[100:200, 30:60], patch[:60, :20] = barcode(100, 30), barcode(60, 20)
    ink = ink_of(*with_patch(bare, patch[:, ::way]))
    assert abs((ink.label_bearing_deg + 180) % 360 - 180) < 2


def test_white_lettering_is_seen():
    scene = replace(line_scene(1, 3), marks=(), clutter=frozenset({Clutter.WHITE_LETTERS}))
    frame, truth = render(scene)
    assert coverage(frame.rgb(), truth.tire) == pytest.approx(1)


@pytest.mark.parametrize("level", [0, 200, 255])
def test_rubber_under_a_sheet_or_without_detail_is_unseen(bare, level):
    rgb, tire = bare[0].copy(), bare[1]
    rgb[: int(tire.outer.y), : int(tire.outer.x)] = level
    assert coverage(rgb, tire) == pytest.approx(0.75, abs=0.02)


def test_rubber_outside_the_picture_is_unseen(bare):
    rgb, tire = bare
    half = rgb[:, : int(tire.outer.x)]
    assert coverage(half, replace(tire, clipped=True)) == pytest.approx(0.5, abs=0.02)

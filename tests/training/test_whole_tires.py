from dataclasses import replace

import cv2
import numpy as np
import pytest

from linesvc.domain.errors import InputError
from linesvc.domain.frame import Frame
from linesvc.domain.progress import silent
from linesvc.domain.recipe import Recipe
from linesvc.files.pictures import write_frame
from linesvc.training.model_file import load_model
from linesvc.training.tire_training import train_from_good_frames
from linesvc.vision.surface.check import check_surface, heat_map
from linesvc.vision.surface.model import Kind
from sim.render.picture import render
from sim.render.presets import line_scene
from tests.training.samples import run, run_json, tiny_model

EMPTY_BELT = Frame(np.full((600, 800, 3), 120, np.uint8))


def tire(seed, **changes):
    return render(replace(line_scene(seed), **changes))


def write_tires(folder, seeds, **changes):
    folder.mkdir(parents=True)
    for seed in seeds:
        write_frame(folder / f"{seed}.png", tire(seed, **changes)[0])


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frames")
    write_tires(folder / "good", range(50))
    write_tires(folder / "cracked", [60], cracks=1)
    write_tires(folder / "good" / "odd", [61], offset_mm=(300, 0))
    write_frame(folder / "good" / "odd" / "empty.png", EMPTY_BELT)
    return folder / "m", run("train", "--good-frames", folder, "--out", folder / "m")


@pytest.fixture(scope="module")
def model(trained):
    return load_model(trained[0])


@pytest.fixture(scope="module")
def bare():
    frame, truth = tire(70, marks=(), clutter=frozenset())
    return frame.rgb(), truth.tire


def test_training_says_what_it_skipped_and_what_fifty_tires_prove(trained, model):
    result = trained[1]
    assert "61.png: the tire is cut off" in result.stderr
    assert "empty.png: no tire" in result.stderr
    assert "50 tires prove only that it is under 5.8%" in result.stdout
    origin = model.origin
    assert (origin.good, origin.defective, origin.simulated, origin.mm_per_px) == (50, 1, True, 0.4)


def test_evaluation_tells_new_good_tires_from_cracked_ones(trained, tmp_path):
    write_tires(tmp_path / "ok", range(100, 105))
    write_tires(tmp_path / "nok", range(105, 108), cracks=1)
    result = run_json("evaluate", tmp_path, "--model", trained[0])
    assert (result["n"], result["accuracy"]) == (8, 1)
    assert run("evaluate", tmp_path, "--model", trained[0], "--mm-per-px", 0.5).exit_code == 2
    assert "at least 50" in run("evaluate", tmp_path, "--cv", 2).stderr


@pytest.mark.parametrize("seed", range(200, 203))
def test_the_region_and_the_heat_lie_on_the_crack(model, seed):
    frame, truth = tire(seed, cracks=1)
    path = np.array(truth.cracks[0].path_px)
    x, y = path[len(path) // 2].astype(int)
    surface = check_surface(frame.rgb(), truth.tire, (), model)
    region = surface.regions[0]
    assert surface.defective
    assert 0 <= x - region.x <= region.width < 200
    assert 0 <= y - region.y <= region.height < 200
    assert heat_map(frame.rgb(), truth.tire, (), model)[0][y, x] > 0.9


@pytest.mark.parametrize(
    ("middle_deg", "length_mm", "width_px", "waver_px"),
    [(0, 30, 2, 0), (130, 50, 2, 0), (70, 200, 2, 1.5), (250, 40, 12, 0), (190, 40, 30, 0)],
    ids=["across the seam", "concentric", "long", "gaping", "a gash"],
)
def test_a_crack_along_the_ribs_is_found(model, bare, middle_deg, length_mm, width_px, waver_px):
    rgb, found = bare[0].copy(), bare[1]
    radius = (found.outer.semi_major_px + 2 * found.bore.semi_major_px) / 3
    turn = np.radians(middle_deg) + np.linspace(-0.5, 0.5, 40) * length_mm / 0.4 / radius
    radii = np.random.default_rng(0).normal(radius, waver_px, (40, 1))
    arc = radii * np.column_stack([np.cos(turn), np.sin(turn)]) + (found.bore.x, found.bore.y)
    assert not check_surface(rgb, found, (), model).defective
    cv2.polylines(rgb, [np.rint(arc).astype(np.int32)], False, (12, 12, 12), width_px)
    assert check_surface(rgb, found, (), model).defective


@pytest.mark.parametrize("level", [0, 255])
def test_rubber_that_cannot_be_seen_counts_against_coverage(model, bare, level):
    rgb, found = bare[0].copy(), bare[1]
    assert check_surface(rgb, found, (), model).coverage > 0.98
    rgb[: int(found.outer.y)] = level
    assert check_surface(rgb, found, (), model).coverage == pytest.approx(0.5, abs=0.04)
    above = int(found.outer.y - found.outer.semi_minor_px + 50)
    assert heat_map(rgb, found, (), model)[1][above, int(found.outer.x)]


def test_rubber_outside_the_picture_counts_against_coverage(model, bare):
    rgb, found = bare
    half = rgb[:, : int(found.outer.x)]
    assert check_surface(half, found, (), model).coverage == pytest.approx(0.5, abs=0.03)


def test_a_score_that_is_no_number_is_an_error_and_not_a_pass(model, bare):
    for broken in (
        replace(model, lbp=replace(model.lbp, bias=float("nan"))),
        replace(model, screen=model.screen * np.nan),
    ):
        with pytest.raises(FloatingPointError):
            check_surface(*bare, (), broken)


def test_a_model_of_close_ups_is_refused(bare):
    with pytest.raises(InputError, match="close-ups"):
        check_surface(*bare, (), tiny_model(Kind.CLOSE_UP))


def test_copies_of_one_picture_are_no_training_set():
    with pytest.raises(InputError, match="copies of only 1"):
        train_from_good_frames([tire(0)[0]] * 50, 50, Recipe(), silent)


def test_too_few_usable_frames_is_a_clear_error():
    frames = [tire(0)[0], *[EMPTY_BELT] * 59]
    with pytest.raises(InputError, match=r"at least 50 .* has 1$"):
        train_from_good_frames(frames, 60, Recipe(), silent)

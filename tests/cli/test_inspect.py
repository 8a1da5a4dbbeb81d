import json
import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from linesvc.app.bench.baseline import Baseline
from linesvc.app.demo_model import demo_model_path
from linesvc.domain.frame import Frame
from linesvc.domain.recipe import Recipe
from linesvc.files.pictures import read_frame
from linesvc.training.model_file import load_model
from linesvc.vision.inspector import Inspector
from linesvc.vision.network import network
from linesvc.vision.surface.classifier import plain_search
from sim.render.picture import render
from sim.render.presets import line_scene


@pytest.fixture(scope="module")
def tires(cli, tmp_path_factory):
    """The path and the truth of a good tire with marks, and of a cracked one."""
    chosen = []
    for options in ([], ["--cracked"]):
        folder = tmp_path_factory.mktemp("tires")
        assert cli("render", folder, "--count", 2, *options).exit_code == 0
        truths = map(json.loads, (folder / "truth.jsonl").read_text().splitlines())
        truth = max(truths, key=lambda each: len(each["marks"]))
        chosen.append((folder / truth["file"], truth))
    return chosen


def names_by_place(marks):
    return [(mark["color"], mark["shape"]) for mark in sorted(marks, key=lambda mark: mark["x"])]


def test_rendered_tires_are_flagged_and_never_mixed_with_other_files(cli, tires):
    path, _ = tires[0]
    assert read_frame(path).simulated
    assert cli("render", path.parent).exit_code == 2


def test_findings_agree_with_the_truth(cli, tires, demo_model):
    result = cli("inspect", *(path for path, _ in tires), "--model", demo_model, "--json")
    assert (result.exit_code, result.stderr) == (0, "")
    for line, (_, truth) in zip(result.lines, tires, strict=True):
        assert line["tire_found"] and line["elapsed_ms"] > 0
        assert names_by_place(line["marks"]) == names_by_place(truth["marks"]) != []
        assert all(mark["qualified"] for mark in line["marks"])
        assert line["surface"]["defective"] is bool(truth["cracks"]) is not line["surface"]["ok"]
    box = result.lines[1]["surface"]["regions"][0]
    inside = np.array(tires[1][1]["cracks"][0]) - (box["x"], box["y"])
    assert ((inside >= 0) & (inside <= (box["width"], box["height"]))).all(axis=1).any()


@pytest.mark.parametrize("suffix", ["jpg", "bmp", "TIF"])
def test_other_formats(cli, tires, tmp_path, suffix):
    path, truth = tires[0]
    Image.open(path).save(tmp_path / f"größe.{suffix}", quality=92 if suffix == "jpg" else None)
    (line,) = cli("inspect", tmp_path, "--json").lines
    assert names_by_place(line["marks"]) == names_by_place(truth["marks"])
    assert line["surface"] is None


def test_bad_files_are_named_in_their_place_and_the_rest_are_inspected(cli, tires, tmp_path):
    good, cut, blank = tires[0][0], tmp_path / "cut.png", tmp_path / "blank.png"
    cut.write_bytes(good.read_bytes()[:50_000])
    Image.new("L", (3, 2)).save(blank)
    paths = [cut, good, tmp_path / "absent.png", blank]
    result = cli("inspect", *paths, "--json", "--overlay", tmp_path / "out")
    assert result.exit_code == 1
    assert [line["file"] for line in result.lines] == [str(path) for path in paths]
    assert [line.get("tire_found") for line in result.lines] == [None, True, None, False]
    assert "cut.png" in result.stderr and "absent.png" in result.lines[2]["error"]


def test_overlays_replace_neither_each_other_nor_an_input(cli, tires, tmp_path, demo_model):
    inputs = [tmp_path / "a.png", tmp_path / "b" / "A.png", tmp_path / "a.overlay.png"]
    inputs[1].parent.mkdir()
    for path in inputs:
        shutil.copy(tires[1][0], path)
    result = cli("inspect", *inputs, "--overlay", tmp_path, "--model", demo_model)
    assert "surface defect" in result.stdout and "o'clock" in result.stdout
    assert inputs[2].read_bytes() == tires[1][0].read_bytes()
    overlays = set(tmp_path.glob("*.png")) - set(inputs)
    assert len(overlays) == 3
    assert (read_frame(overlays.pop()).pixels == (255, 90, 80)).all(axis=2).any()


def test_an_unknown_scale_is_guessed_and_a_given_one_is_kept(cli, tires, tmp_path, demo_model):
    path, truth = tires[0]
    Image.open(path).resize((1530, 1280), Image.Resampling.BOX).save(tmp_path / "small.bmp")
    result = cli("inspect", tmp_path, "--json", "--model", demo_model)
    (line,) = result.lines
    assert line["scale_guessed"] and "guessed" in result.stderr and not line["surface"]["ok"]
    assert names_by_place(line["marks"]) == names_by_place(truth["marks"])

    result = cli("inspect", tmp_path, "--json", "--mm-per-px", 0.4)
    assert not result.lines[0]["scale_guessed"] and "Is that scale right?" in result.stderr
    assert not any(mark["qualified"] for mark in result.lines[0]["marks"])


@pytest.mark.parametrize("scale", ["0", "nan"])
def test_a_scale_that_is_none_is_refused(cli, tires, demo_model, scale):
    assert cli("inspect", tires[0][0], "--model", demo_model, "--mm-per-px", scale).exit_code == 2


def test_at_a_far_scale_the_model_finds_damage_but_passes_nothing(cli, tires, demo_model, tmp_path):
    for number, (path, _) in enumerate(tires):
        Image.open(path).resize((1836, 1536), Image.Resampling.BOX).save(tmp_path / f"{number}.bmp")
    result = cli("inspect", tmp_path, "--model", demo_model, "--mm-per-px", 0.533, "--json")
    assert [(each["surface"]["ok"], each["surface"]["defective"]) for each in result.lines] == [
        (False, False),
        (False, True),
    ]
    assert "another scale" in result.stderr


def test_the_inspector_never_writes_into_a_callers_picture():
    raw = render(line_scene(1))[0]
    own = Frame(np.zeros_like(raw.rgb()))
    inspector = Inspector(Recipe(), None)
    assert inspector.inspect(own).tire is None
    assert inspector.inspect(raw) == inspector.inspect(raw)
    assert not own.pixels.any()


def test_no_network_is_loaded_after_the_warm_up(demo_model):
    network.cache_clear()
    plain_search.cache_clear()
    Inspector(Recipe(), load_model(demo_model)).warm_up()
    assert (network.cache_info().currsize, plain_search.cache_info().currsize) == (3, 1)


def test_a_picture_that_cannot_be_written_to_is_inspected(demo_model):
    frame = Frame(render(replace(line_scene(1), cracks=1))[0].rgb())
    frame.pixels.flags.writeable = False
    assert Inspector(Recipe(), load_model(demo_model)).inspect(frame).surface.defective


def test_the_demo_model_is_trained_only_once(demo_model):
    stages = []
    assert demo_model_path(lambda stage, done, total: stages.append(stage)) == demo_model
    assert not stages


def test_bench_stages_add_up_to_the_whole(cli, demo_model):
    *stages, whole = cli("bench", "--tires", 1, "--rounds", 1, "--json").lines
    assert [line["stage"] for line in stages] == [
        "demosaic",
        "outline and light",
        "mold",
        "marks",
        "surface",
    ]
    assert 0 < sum(line["p50_ms"] for line in stages) <= whole["p50_ms"] + 0.01
    assert whole["baseline_ms"] > 0 and whole["demosaic_ms"] > 0


def test_bench_without_scikit_image_has_no_baseline(cli, demo_model, monkeypatch):
    monkeypatch.setitem(sys.modules, "skimage", None)
    assert cli("bench", "--tires", 1, "--rounds", 1, "--json").lines[-1]["baseline_ms"] is None
    assert "Install scikit-image" in cli("bench", "--tires", 1, "--rounds", 1).stdout


def test_the_baseline_grades_every_mark_and_scores_the_sidewall():
    frame, truth = render(replace(line_scene(1), clutter=frozenset()))
    baseline = Baseline(frame, truth.tire)
    grades, score = baseline.inspect(frame, truth.tire)
    assert len(grades) == len(truth.marks) > 0
    scratched = frame.pixels.copy()
    scratched[::40] //= 4
    assert baseline.inspect(replace(frame, pixels=scratched), truth.tire)[1] != score


def test_a_crack_in_the_dark_is_not_checked_rather_than_ok(cli, tires, demo_model, tmp_path):
    Image.fromarray(read_frame(tires[1][0]).rgb() // 10).save(tmp_path / "dark.bmp")
    result = cli("inspect", tmp_path / "dark.bmp", "--model", demo_model, "--json")
    assert result.lines[0]["surface"] is None
    assert "too dark" in result.stderr


def test_a_rendered_burst_is_one_tire_that_a_model_of_one_light_cannot_pass(
    cli, demo_model, tmp_path
):
    (truth,) = cli("render", tmp_path, "--count", 1, "--lights", 3, "--json").lines
    assert Image.open(tmp_path / truth["file"]).n_frames == 3
    result = cli("inspect", tmp_path, "--model", demo_model, "--json")
    (found,) = result.lines
    assert [round(shot["bearing_deg"] / 120) % 3 for shot in found["shots"]] == [0, 1, 2]
    assert len(found["marks"]) == len(truth["marks"])
    assert not (found["surface"]["ok"] or found["surface"]["shape_seen"])
    assert "trained on one picture" in result.stderr

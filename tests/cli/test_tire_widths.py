"""A wider tire lies nearer to the lens. The camera here hangs low, and its lens distorts."""

from dataclasses import replace

import pytest

from linesvc.config import load_settings
from linesvc.domain import faults
from linesvc.domain.decision import judge
from linesvc.domain.expectation import Expectation, ExpectedMark, TireSize
from linesvc.domain.recipe import Shape
from linesvc.domain.surface import SurfacePolicy
from linesvc.domain.values import Reason, Verdict
from linesvc.files.pictures import read_frame, write_frame
from linesvc.vision.inspector import Inspector
from sim.render.picture import render
from sim.render.presets import line_scene
from sim.render.scene import Camera, PlacedMark
from sim.render.stamp import Impression

HEIGHT_MM = 1500
CAMERA = Camera(1500, 1500, 0.56, distance_mm=HEIGHT_MM - 205, barrel=0.03)
SIZES = {
    "155/65R14": TireSize(557.1, 355.6, 155),
    "205/55R16": TireSize(631.9, 406.4, 205),
    "315/35R20": TireSize(728.5, 508, 315),
}
WANTED = (ExpectedMark("red", Shape.SOLID_CIRCLE), ExpectedMark("yellow", Shape.TRIANGLE))


def photograph(path, size, scale=1.0):
    marks = tuple(
        PlacedMark(Impression(mark.color, mark.shape, scale=scale), 40 + 130 * number, 0.5)
        for number, mark in enumerate(WANTED)
    )
    scene = replace(line_scene(4, 0), camera=CAMERA, size=size, marks=marks, clutter=frozenset())
    write_frame(path, render(scene)[0])
    return path


@pytest.fixture
def recipe_file(cli, tmp_path):
    usual, out = photograph(tmp_path / "usual.png", SIZES["205/55R16"]), tmp_path / "recipe.toml"
    result = cli("teach", usual, "--out", out, "--size", "205/55R16", "--camera-height-mm", 1500)
    assert result.exit_code == 0, result.stderr
    return out


def verdict(path, recipe_file, size):
    recipe = load_settings(recipe_file).recipe
    findings = Inspector(recipe, None).inspect(read_frame(path), size)
    return judge(findings, Expectation("P", WANTED, size), recipe, SurfacePolicy(mode="off"))


@pytest.mark.parametrize("name", ["155/65R14", "315/35R20"])
def test_marks_measure_within_two_percent_at_any_width(cli, recipe_file, tmp_path, name):
    path, stamps = (
        photograph(tmp_path / "t.png", SIZES[name]),
        load_settings(recipe_file).recipe.stamps,
    )
    (line,) = cli("inspect", path, "--config", recipe_file, "--size", name, "--json").lines
    assert [mark["size_mm"] for mark in line["marks"]] == pytest.approx(
        [stamps.solid_circle_mm, stamps.triangle_mm], rel=0.02
    )
    assert line["tire"]["diameter_mm"] == pytest.approx(SIZES[name].outer_diameter_mm, rel=0.01)
    assert verdict(path, recipe_file, SIZES[name]).verdict is Verdict.PASS


def test_an_unknown_width_is_the_stations_fault_only_where_it_matters(cli, recipe_file, tmp_path):
    wide = photograph(tmp_path / "wide.png", SIZES["315/35R20"])
    judgment = verdict(wide, recipe_file, None)
    assert judgment.verdict is Verdict.UNINSPECTED
    assert judgment.reasons == (faults.MES_NO_WIDTH.reason,)
    assert "Give --size" in cli("inspect", wide, "--config", recipe_file).stderr
    assert verdict(tmp_path / "usual.png", recipe_file, None).verdict is Verdict.PASS
    shrunken = photograph(tmp_path / "small.png", SIZES["205/55R16"], scale=0.75)
    assert verdict(shrunken, recipe_file, None).reasons == (Reason.MARK_WRONG_SIZE,)


@pytest.mark.parametrize(("taught_mm", "name"), [(155, "315/35R20"), (315, "155/65R14")])
def test_without_the_cameras_height_no_tire_is_blamed_for_its_width(tmp_path, taught_mm, name):
    mm_per_px = CAMERA.mm_per_px * (HEIGHT_MM - taught_mm) / CAMERA.distance_mm
    (recipe_file := tmp_path / "recipe.toml").write_text(f"recipe.mm_per_px = {mm_per_px}")
    path = photograph(tmp_path / "t.png", SIZES[name])
    for size in (None, SIZES[name]):
        assert verdict(path, recipe_file, size).reasons == (faults.MES_NO_WIDTH.reason,)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--camera-height-mm", 1500), "give --size too"),
        (("--size", "205-55"), "not a size such as"),
        (("--size", "415/55R16", "--camera-height-mm", 600), "from the lens to the belt"),
    ],
)
def test_geometry_that_cannot_be_is_refused(cli, tmp_path, options, cause):
    result = cli("teach", tmp_path, "--out", tmp_path / "r.toml", *options)
    assert result.exit_code and cause in result.stderr
    assert not (tmp_path / "r.toml").exists()

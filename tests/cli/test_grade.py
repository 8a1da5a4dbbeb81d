import json

import pytest
from click.testing import CliRunner
from PIL import Image

from linesvc.cli import main
from linesvc.domain.recipe import Shape
from sim.render.stamp import Impression
from tests.vision.marks.pictures import patch_of, rubber

WORN = Impression("yellow", Shape.HOLLOW_CIRCLE, 72)


def grade(*arguments):
    return CliRunner().invoke(main, ["grade", *map(str, arguments)])


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def saved(path, pixels):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


@pytest.mark.parametrize("suffix", ["png", "JPG", "bmp", "tiff"])
def test_each_kind_of_file(tmp_path, suffix):
    path = saved(tmp_path / f"märke.{suffix}", patch_of(WORN))
    result = grade(path, "--json")
    (line,) = lines(result)
    assert result.exit_code == 0
    assert (line["file"], line["color"], line["shape"]) == (str(path), "yellow", "hollow_circle")
    assert (line["level"], line["qualified"]) == (4, False)
    assert line["completeness"] == pytest.approx(72, abs=2)


def test_bad_files_are_named_in_their_place(tmp_path):
    good, bare = saved(tmp_path / "good.png", patch_of(WORN)), saved(tmp_path / "b.png", rubber(48))
    cut = tmp_path / "cut.png"
    cut.write_bytes(good.read_bytes()[:300])
    paths = [cut, good, tmp_path / "absent.png", bare]
    result = grade(*paths, "--json")
    assert result.exit_code == 1
    assert [line["file"] for line in lines(result)] == list(map(str, paths))
    assert ["error" in line for line in lines(result)] == [True, False, True, False]
    assert "cut.png" in result.stderr
    last = lines(result)[-1]
    assert (last["completeness"], last["level"], last["qualified"]) == (0, 5, False)
    assert last["reason"] == "no mark found"


def test_people_are_told_which_limit_failed(tmp_path):
    path = saved(tmp_path / "a.png", patch_of(WORN))
    assert "NOT qualified: incomplete (needs over 90%)" in grade(path).stdout


def test_scale_and_method(tmp_path):
    path = saved(tmp_path / "a.png", patch_of(Impression("red", Shape.SQUARE), mm_per_px=0.25))
    config = tmp_path / "recipe.toml"
    config.write_text("[recipe]\nmm_per_px = 0.25\n")
    assert lines(grade(path, "--json"))[0]["flaws"] == ["too_large"]
    for options in (["--mm-per-px", 0.25], ["--config", config], ["--method", "paper"]):
        assert lines(grade(path, "--json", *options))[0]["qualified"]


@pytest.mark.parametrize("option", [("--mm-per-px", "nan"), ("--mm-per-px", 0), ("--shape", "x")])
def test_a_wrong_call(tmp_path, option):
    assert grade(saved(tmp_path / "a.png", rubber(48)), *option).exit_code == 2


@pytest.mark.parametrize("method", ["default", "paper", "otsu"])
def test_overlays_of_namesakes_are_both_kept(tmp_path, method):
    paths = [saved(tmp_path / folder / "a.png", patch_of(WORN)) for folder in "xy"]
    assert grade(*paths, "--method", method, "--overlay", tmp_path / "out").exit_code == 0
    assert len(list((tmp_path / "out").glob("*.png"))) == 2

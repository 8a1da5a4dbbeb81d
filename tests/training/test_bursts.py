"""A model is trained on TIFF files of good tires under four lights, and then finds blisters."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from linesvc.domain.findings import LampTrouble
from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import DefectKind, SurfaceState
from linesvc.files.pictures import write_frame
from linesvc.training.model_file import load_model, unpack_tires
from linesvc.vision.burst import develop
from linesvc.vision.inspector import Inspector
from linesvc.vision.strip import Grid, Sidewall
from sim.render.burst import bars, render_burst
from sim.render.presets import LINE_CAMERA, line_scene
from sim.render.scene import Damage
from tests.training.samples import run

CAMERA = replace(LINE_CAMERA, width_px=1224, height_px=1024, mm_per_px=0.7, distance_mm=1500)
RECIPE = Recipe(mm_per_px=0.7)
TIRES = 10


def burst_of(seed, **changes):
    scene = replace(line_scene(seed, 0), camera=CAMERA, offset_mm=(-50, 0), marks=(), **changes)
    gaps_mm = np.random.default_rng(seed).uniform(20, 40, 3)
    return render_burst(scene, bars(4), [0, *gaps_mm.cumsum()])


def swapped(frame):
    second, third, fourth = frame.later
    return replace(frame, later=(third, second, fourth))


def train(folder, out):
    return run("train", "--good-frames", folder, "--mm-per-px", 0.7, "--out", out)


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    folder, path = tmp_path_factory.mktemp("bursts"), tmp_path_factory.mktemp("model") / "a.model"
    frames = [burst_of(seed)[0] for seed in range(TIRES)]
    for seed, frame in enumerate(frames):
        write_frame(folder / f"{seed}.tif", frame)
    result = train(folder, path)
    assert result.exit_code == 0, result.stderr
    inspect = Inspector(RECIPE, load_model(path)).inspect
    return SimpleNamespace(frames=frames, path=path, inspect=inspect)


@pytest.mark.parametrize("seed", range(100, 103))
def test_a_good_tire_is_ok_and_the_same_tire_with_a_blister_is_not(line, seed):
    good = line.inspect(burst_of(seed)[0]).surface
    assert (good.state, good.shape_seen) == (SurfaceState.OK, True)
    frame, truth = burst_of(seed, damage=Damage.BLISTER)
    surface = line.inspect(frame).surface
    assert surface.state is SurfaceState.DEFECT
    assert surface.regions[0].kind is DefectKind.BLISTER
    assert surface.regions[0].holds(truth.damage.x, truth.damage.y)


def test_swapped_lights_are_named_and_nothing_is_judged(line):
    findings = line.inspect(swapped(line.frames[0]))
    moved = [n for n, shot in enumerate(findings.shots) if shot.trouble is LampTrouble.MOVED]
    assert (moved, findings.surface) == ([1, 2], None)


@pytest.mark.parametrize("shots", [1, 3])
def test_fewer_shots_than_in_training_are_never_ok(line, shots):
    frame = line.frames[0]
    surface = line.inspect(replace(frame, later=frame.later[: shots - 1])).surface
    assert surface.state is SurfaceState.UNCHECKED


def test_the_model_keeps_the_shape_of_its_tires(line, tmp_path):
    (tires,) = unpack_tires(line.path, tmp_path).values()
    kept = next(each for each in tires if each.name.endswith("0.tif")).sidewall()
    developed = develop(line.frames[0])
    fresh = Sidewall(developed.rgb, developed.tire(RECIPE), developed.slopes)
    nothing = np.zeros(Grid.of(fresh.tire).shrunk(2), bool)
    (first,), (second,) = (each.heights(Grid.of(each.tire), nothing) for each in (kept, fresh))
    assert abs(first.astype(int) - second).mean() < 1 < first.std() / 5  # In steps.


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (swapped, "picture 2 is lit from another side"),
        (lambda frame: replace(frame, later=frame.later[:2]), "One model serves one set of lights"),
    ],
)
def test_training_refuses_a_tire_that_was_lit_otherwise(line, tmp_path, spoil, words):
    for seed, frame in enumerate(line.frames[:8]):
        write_frame(tmp_path / f"{seed}.tif", spoil(frame) if seed == 5 else frame)
    result = train(tmp_path, tmp_path / "a.model")
    assert (result.exit_code, "5.tif" in result.stderr, words in result.stderr) == (1, True, True)

import re
from dataclasses import replace

import cv2
import numpy as np
import pytest

from linesvc.domain.errors import InputError
from linesvc.domain.frame import Frame
from linesvc.domain.progress import silent
from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import DefectKind, SurfacePolicy, SurfaceState
from linesvc.domain.tire_size import describe_size
from linesvc.training.model_file import load_model
from linesvc.training.tire_training import train_from_good_frames
from linesvc.vision.inspector import Inspector
from sim.render.picture import render
from sim.render.presets import line_scene
from sim.render.scene import Damage
from tests.benchmarks.surface_trials import GROSS
from tests.training.samples import run, run_json, write_tires

KNOWN, NEW = 0, 21


def inspected(model, seed, mold, policy=None, **changes):
    frame, truth = render(replace(line_scene(seed, mold), **changes))
    return Inspector(Recipe(), model, policy).inspect(frame).surface, truth


def surface_in(rgb, model, recipe=None):
    return Inspector(recipe or Recipe(), model).inspect(Frame(rgb)).surface


def test_training_says_what_it_found_and_what_it_left_out(trained):
    said, notes = trained.result.stdout, trained.result.stderr
    assert "61.png: the tire is cut off" in notes and "empty.png: no tire" in notes
    assert all(re.search(rf"Look at \S*90000{each}.png", notes) for each in (1, 2, 3))
    assert "Learned 3 molds" in said and re.search(r"2 tires like \S*90[01].png", said)
    assert re.search(r"\b3\d tires prove only", said)
    molds = trained.model.library.molds
    pictures = {path.name for path in trained.path.with_name("line.model.molds").iterdir()}
    assert pictures == {f"mold-{mold.name}.png" for mold in molds}
    assert all(11 <= mold.tires <= 12 for mold in molds)
    origin = trained.model.origin
    assert (origin.defective, origin.simulated, origin.mm_per_px) == (1, True, 0.4)


@pytest.mark.parametrize("mold", [0, 1, 3])
def test_a_good_tire_of_a_known_mold_is_ok(trained, mold):
    surface, _ = inspected(trained.model, 5000 + mold, mold)
    assert (surface.state, surface.regions, surface.new_mold) == (SurfaceState.OK, (), False)


@pytest.mark.parametrize("mold", [NEW, 23])
def test_one_of_a_new_mold_is_not_checked(trained, mold):
    surface, _ = inspected(trained.model, 5000 + mold, mold)
    assert (surface.state, surface.only_lacks_a_mold) == (SurfaceState.UNCHECKED, True)


@pytest.mark.parametrize(
    "damage",
    [Damage.HOLE, Damage.SPLIT, Damage.RADIAL_CUT, Damage.WIRE],
)
def test_but_it_is_rejected_for_bold_damage(trained, damage):
    surface, _ = inspected(trained.model, 6000 + [*Damage].index(damage), NEW, damage=damage)
    assert (surface.state, surface.new_mold) == (SurfaceState.DEFECT, True)


def test_a_known_mold_tells_its_size_unless_the_tire_has_other_diameters(trained):
    scene = line_scene(5, 1)
    assert f"{describe_size(scene.size)}\n" in trained.result.stdout
    frame = render(scene)[0]
    found = Inspector(Recipe(), trained.model).inspect(frame).surface
    assert found.mold_size == scene.size
    sister = Inspector(Recipe(mm_per_px=0.416), trained.model).inspect(frame).surface
    assert (sister.mold, sister.mold_size) == (found.mold, None)


@pytest.mark.parametrize("damage", GROSS)
def test_gross_damage_is_found_where_it_is(trained, damage):
    surface, truth = inspected(trained.model, 6000 + [*Damage].index(damage), KNOWN, damage=damage)
    assert surface.state is SurfaceState.DEFECT
    assert any(region.holds(truth.damage.x, truth.damage.y) for region in surface.regions)


def test_a_sheet_of_paper_leaves_the_surface_unchecked(trained):
    assert (
        inspected(trained.model, 1, KNOWN, damage=Damage.PAPER)[0].state is SurfaceState.UNCHECKED
    )


@pytest.fixture(scope="module")
def bare():
    frame, truth = render(replace(line_scene(70, KNOWN), marks=(), clutter=frozenset()))
    return frame.rgb(), truth.tire


def with_arc(bare, middle_deg, length_mm, width_px, gain, waver_px=0.0):
    rgb, tire = bare
    radius = (tire.outer.semi_major_px + 2 * tire.bore.semi_major_px) / 3
    turn = np.radians(middle_deg) + np.linspace(-0.5, 0.5, 20) * length_mm / 0.4 / radius
    radii = np.random.default_rng(0).normal(radius, waver_px, (20, 1))
    arc = radii * np.column_stack([np.cos(turn), np.sin(turn)]) + (tire.bore.x, tire.bore.y)
    line = cv2.polylines(
        np.zeros(rgb.shape[:2], np.uint8), [np.rint(arc).astype(np.int32)], False, 1, width_px
    )
    return np.where(line[..., None], rgb * np.float16(gain), rgb).astype(np.uint8)


@pytest.mark.parametrize(
    ("middle_deg", "length_mm", "width_px", "gain", "waver_px", "kind", "clock"),
    [
        (0, 30, 2, 0.25, 1, DefectKind.CRACK, 3),
        (120, 40, 2, 0.68, 2, DefectKind.CRACK, 7),
        (60, 200, 4, 0.25, 1.5, DefectKind.CRACK, 5),
        (270, 1, 50, 0.2, 0, DefectKind.HOLE, 12),
        (180, 1, 60, 2.6, 0, DefectKind.FOREIGN_MATTER, 9),
    ],
    ids=["across the seam", "faint", "long", "a hole", "scrap"],
)
def test_a_defect_gets_its_kind_size_and_hour(
    trained, bare, middle_deg, length_mm, width_px, gain, waver_px, kind, clock
):
    damaged = with_arc(bare, middle_deg, length_mm, width_px, gain, waver_px)
    (region,) = surface_in(damaged, trained.model).regions
    assert (region.kind, region.clock) == (kind, clock)
    assert region.size_mm == pytest.approx(length_mm + 0.4 * width_px, rel=0.3)


def test_sensitivity_moves_the_threshold_and_no_score(trained):
    usual, keen = (
        inspected(trained.model, 7, KNOWN, SurfacePolicy(sensitivity=s))[0] for s in (0.5, 0.9)
    )
    assert (keen.score, keen.threshold) == (usual.score, pytest.approx(usual.threshold - 0.8))
    assert SurfacePolicy().applied_to(keen).threshold == pytest.approx(usual.threshold)


def test_a_new_mold_is_added_without_the_old_frames(trained, tmp_path):
    frames, grown = tmp_path / "new-mold", tmp_path / "grown.model"
    write_tires(frames / "2026-03-14", range(7000, 7014), NEW)
    write_tires(frames / "2026-03-15", [7010], NEW, damage=Damage.HOLE)
    write_tires(frames / "2026-03-15", [7011], KNOWN)
    result = run_json("train", "--add-to", trained.path, "--good-frames", frames, "--out", grown)
    (added,) = result["molds"]
    assert any(name.endswith("7010.png") for name in result["damaged"])
    model = load_model(grown)
    assert [mold.name for mold in model.library.molds] == [
        *(mold.name for mold in trained.model.library.molds),
        added["name"],
    ]
    assert inspected(model, 7100, NEW)[0].mold == added["name"]


def test_a_model_is_made_again_from_its_own_file_without_one_mold(trained, tmp_path):
    gone, *staying = (mold.name for mold in trained.model.library.molds)
    run_json("train", "--again", trained.path, "--without", gone, "--out", tmp_path / "m")
    model = load_model(tmp_path / "m")
    assert {mold.name for mold in model.library.molds} == {*staying}
    states = [inspected(model, 5000 + mold, mold)[0].state for mold in (0, 1, 3)]
    assert sorted(states) == [SurfaceState.UNCHECKED, SurfaceState.OK, SurfaceState.OK]


def test_evaluation_tells_new_good_tires_from_damaged_ones(trained, tmp_path):
    write_tires(tmp_path / "ok", range(8000, 8003), KNOWN)
    write_tires(tmp_path / "nok", range(8005, 8007), KNOWN, cracks=1)
    result = run_json("evaluate", tmp_path, "--model", trained.path, "--out", tmp_path / "e.html")
    assert (result["n"], result["accuracy"]) == (5, 1)
    assert run("evaluate", tmp_path, "--model", trained.path, "--mm-per-px", 0.55).exit_code == 2
    assert "at least 8" in run("evaluate", tmp_path, "--cv", 2).stderr


def test_a_score_that_is_no_number_is_an_error_and_not_a_pass(trained, bare):
    *others, last = trained.model.classifier.by_band
    broken = replace(last, lbp=replace(last.lbp, bias=float("nan")))
    classifier = replace(trained.model.classifier, by_band=[*others, broken])
    with pytest.raises(FloatingPointError):
        surface_in(bare[0], replace(trained.model, classifier=classifier))


def test_copies_and_empty_pictures_are_no_training_set():
    frames = [render(line_scene(0))[0]] * 30 + [Frame(np.full((600, 800, 3), 120, np.uint8))]
    with pytest.raises(InputError, match=r"at least 8 different .* has 1$"):
        train_from_good_frames(frames, 31, Recipe(), silent)


@pytest.mark.parametrize("mm_per_px", [0.02, 0.1])
def test_a_tire_at_an_absurd_scale_still_gets_a_score(trained, bare, mm_per_px):
    assert np.isfinite(surface_in(bare[0], trained.model, Recipe(mm_per_px=mm_per_px)).score)

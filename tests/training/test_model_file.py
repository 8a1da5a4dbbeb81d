import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from linesvc.app.model import surface_model
from linesvc.config import Settings
from linesvc.domain.errors import ConfigError, InputError
from linesvc.domain.findings import Ellipse, Tire
from linesvc.domain.surface import SurfacePolicy, SurfaceState
from linesvc.training.model_file import load_any_model, load_model, save_model
from linesvc.training.model_file.self_test import DEFECTS, blindness, seeing
from linesvc.vision.surface.candidates import Cue
from linesvc.vision.surface.check import check_surface
from linesvc.vision.surface.mold import packed
from linesvc.vision.surface.svm import Features
from tests.training import built_in_defects
from tests.training.samples import run, tiny_close_up_model

# Trained by release 0.1.0 on rendered tires, then cut down to a hundred support vectors.
FORMAT_1 = Path(__file__).with_name("format-1.model")


def rewrite(path, edit=lambda header: None, **changes):
    with np.load(path) as file:
        arrays = dict(file)
    header = json.loads(arrays["header"].tobytes())
    edit(header)
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with path.open("wb") as file:
        np.savez(file, **arrays | {name: change(arrays[name]) for name, change in changes.items()})


@pytest.fixture
def path(trained, tmp_path):
    return Path(shutil.copy(trained.path, tmp_path / "modèle.model"))


def test_a_model_comes_back_the_same(trained, tmp_path):
    assert (
        save_model(trained.model, tmp_path / "m")
        == trained.model.id
        == load_model(tmp_path / "m").id
    )
    assert (
        save_model(replace(trained.model, known=trained.model.general), tmp_path / "m")
        != trained.model.id
    )


def drawn_tire(cracked):
    y, x = np.mgrid[-800:800, -800:800]
    gray = np.where(
        abs(np.hypot(x, y) - 640) < 130, 45 + (x * x * 7 + y * y * 13 + x * y * 5) % 11, 150
    )
    gray[cracked & (abs(y - 0.6 * x + 3 * np.sin(x / 4) + 640) < 2) & (abs(x) < 45)] = 10
    rgb = np.dstack([cv2.blur(gray.astype(np.uint8), (2, 2))] * 3)
    return rgb, Tire(
        Ellipse(800, 800, 770, 770, 0), Ellipse(800, 800, 510, 510, 0), False, 0.4, 616
    )


def test_a_model_of_the_first_format_keeps_its_id_and_its_scores():
    model = load_model(FORMAT_1)
    assert (model.id, model.finds_only_cracks) == ("84eeae7f072d", True)
    good, bad = (
        check_surface(*drawn_tire(each), (), model, SurfacePolicy()) for each in (False, True)
    )
    assert (good.score, bad.score) == pytest.approx((-0.69, 4.29), abs=0.02)  # As 0.1.0 gave.
    assert (good.state, good.new_mold, bad.regions[0].clock) == (SurfaceState.OK, False, 12)


def test_molds_cannot_be_added_to_a_model_of_the_first_format(tmp_path):
    result = run("train", "--add-to", FORMAT_1, "--good-frames", tmp_path, "--out", tmp_path / "m")
    assert (result.exit_code, "train a new one" in result.stderr) == (2, True)


def test_no_damage_gives_another_model(tmp_path):
    path = tmp_path / "small.model"
    model_id, intact = save_model(tiny_close_up_model(), path), path.read_bytes()
    for at in range(0, len(intact), 23):
        for damaged in (intact[:at], intact[:at] + bytes([intact[at] ^ 0x55]) + intact[at + 1 :]):
            path.write_bytes(damaged)
            try:
                assert load_any_model(path).id == model_id
            except InputError as error:
                assert path.name in str(error)


@pytest.mark.parametrize(
    "change",
    [
        {"known_dark_line_hog_weights": lambda array: array * np.nan},
        {"known_roughness_lbp_weights": np.zeros_like},
        {"general_dark_patch_hog_weights": lambda array: array[1:]},
        {"general_dark_line_lbp_spread": np.zeros_like},
        {"general_bright_line_hog_mean": lambda array: np.array([print], object)},
        {"known_dark_line_namer": lambda array: array[1:]},
        {"mold_0_2": lambda array: packed(np.zeros_like(cv2.imdecode(array, 0)))},
        {"mold_1_3": lambda array: packed(np.zeros((8, 8), np.uint8))},
        {"mold_2_0": lambda array: array[:0]},
        {"edit": lambda header: header.update(known=None)},
        {"edit": lambda header: header["general"]["dark_line"]["thresholds"].update(fused=np.inf)},
        {"edit": lambda header: header["general"].pop("roughness")},
    ],
)
def test_contents_that_cannot_be_right_are_refused(path, change):
    rewrite(path, **change)
    with pytest.raises(InputError, match="damaged"):
        load_model(path)


@pytest.mark.parametrize("judge", ["general", "known"])
@pytest.mark.parametrize(("cue", "defect"), DEFECTS.items())
def test_a_model_that_passes_a_built_in_defect_is_refused(path, judge, cue, defect):
    rewrite(path, lambda header: header[judge][cue.name.lower()]["thresholds"].update(fused=6))
    with pytest.raises(InputError, match=f"passes the built-in {defect}"):
        load_model(path)


@pytest.mark.parametrize(
    "change",
    [
        {"edit": lambda header: header["thresholds"].update(fused=9)},
        {"screen": np.zeros_like},
        {"screen": lambda array: array[1:]},
        {"hog_weights": np.zeros_like},
    ],
)
def test_so_is_one_of_the_first_format(tmp_path, change):
    path = Path(shutil.copy(FORMAT_1, tmp_path))
    rewrite(path, **change)
    with pytest.raises(InputError, match=r"built-in crack|damaged"):
        load_model(path)


def test_training_lowers_a_threshold_that_would_keep_its_model_from_loading(trained):
    by_cue = dict(trained.model.known.by_cue)
    rough = by_cue[Cue.ROUGHNESS]
    high = rough.svms.thresholds.model_copy(update={"fused": 6})
    by_cue[Cue.ROUGHNESS] = replace(rough, svms=replace(rough.svms, thresholds=high))
    blind = replace(trained.model.known, by_cue=by_cue)
    assert "field of cracks" in blindness(replace(trained.model, known=blind))
    assert blindness(replace(trained.model, known=seeing(blind))) is None


def test_no_sensitivity_switches_the_check_off(path, trained):
    rows = built_in_defects.features()
    crack = {Cue.DARK_LINE: Features(rows["crack hog"], rows["crack lbp"])}
    just_found = {"fused": float(trained.model.general.scores(crack)[0].max()) - 0.3}
    rewrite(path, lambda header: header["general"]["dark_line"]["thresholds"].update(just_found))
    shadow = {"model": path, "mode": "shadow"}
    assert surface_model(Settings(surface=shadow))
    with pytest.raises(ConfigError, match="sensitivity = 0, the model passes the built-in"):
        surface_model(Settings(surface=shadow | {"sensitivity": 0}))


def test_a_newer_format_is_refused_as_such(path):
    rewrite(path, lambda header: header.update(format_version=3, novelty=1))
    with pytest.raises(InputError, match="newer release"):
        load_model(path)


def test_a_model_says_why_it_does_not_fit(trained, tmp_path):
    model = trained.model
    assert model.misfit(0.41, camera_simulated=True) is None
    assert "simulated" in model.misfit(0.4, camera_simulated=False)
    assert "scale" in model.misfit(0.44, camera_simulated=True)
    assert "scale" in model.misfit(float("nan"), camera_simulated=True)
    save_model(tiny_close_up_model(), tmp_path / "m")
    with pytest.raises(ConfigError, match="close-ups"):
        load_model(tmp_path / "m")


def test_loading_and_checking_need_none_of_the_training_libraries():
    code = (
        "import sys, linesvc.vision.surface.check, linesvc.training.model_file; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "scipy.stats", "scipy.linalg"} & set(loaded)

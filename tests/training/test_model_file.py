import json
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from linesvc.app.model import surface_model
from linesvc.config import Settings
from linesvc.domain.errors import ConfigError, InputError
from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import SurfaceState
from linesvc.training.model_file import load_any_model, load_model, save_model, unpack_tires
from linesvc.vision.inspector import Inspector
from sim.render.picture import render
from sim.render.presets import line_scene
from sim.render.scene import Damage
from tests.training.samples import run, tiny_close_up_model

# Trained by releases 0.1.0 and 0.2.0 on rendered tires, then cut down.
FORMAT_1, FORMAT_2 = (Path(__file__).with_name(f"format-{n}.model") for n in (1, 2))


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        entries, comment = (
            {each: archive.read(each) for each in archive.namelist()},
            archive.comment,
        )
    name = next(each for each in entries if each.startswith(name))
    with zipfile.ZipFile(path, "w") as archive:
        archive.comment = comment
        for each, content in (entries | {name: change(entries[name])}).items():
            archive.writestr(each, content)


def with_fields(**fields):
    return lambda header: json.dumps(json.loads(header) | fields)


@pytest.fixture
def path(trained, tmp_path):
    return Path(shutil.copy(trained.path, tmp_path / "modèle.model"))


def test_a_model_comes_back_the_same(trained, tmp_path):
    kept, again = unpack_tires(trained.path, tmp_path), tmp_path / "m"
    assert save_model(trained.model, again, kept) == trained.model.id == load_model(again).id
    assert again.read_bytes() == trained.path.read_bytes()
    assert save_model(replace(trained.model, search_threshold=5), again, kept) != trained.model.id


@pytest.mark.parametrize(
    ("file", "id_of_its_day"), [(FORMAT_1, "84eeae7f072d"), (FORMAT_2, "a76b011a75d2")]
)
def test_an_older_model_keeps_its_id_and_can_reject_but_never_says_ok(file, id_of_its_day):
    model = load_model(file)
    assert (model.id, model.outdated) == (id_of_its_day, True)
    scenes = (
        replace(line_scene(3), damage=each) for each in (None, Damage.RADIAL_CUT, Damage.HOLE)
    )
    surfaces = [Inspector(Recipe(), model).inspect(render(each)[0]).surface for each in scenes]
    assert [each.state for each in surfaces] == [SurfaceState.UNCHECKED, *[SurfaceState.DEFECT] * 2]
    assert (surfaces[0].outdated_model, surfaces[0].new_mold) == (True, False)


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
    ("name", "change"),
    [
        ("header.json", with_fields(search_threshold=9)),
        ("classifier.npz", lambda content: content[:-1]),
        ("molds/", lambda content: b""),
        ("molds/", lambda content: content[:500] + b"x" + content[501:]),
    ],
)
def test_a_model_that_was_altered_is_refused(path, name, change):
    rewrite(path, name, change)
    with pytest.raises(InputError, match="altered"):
        load_model(path)


def test_no_sensitivity_switches_the_check_off(trained, tmp_path):
    classifier = trained.model.classifier
    barely = replace(classifier, defect_score=classifier.thresholds.fused + 0.3)
    save_model(replace(trained.model, classifier=barely), tmp_path / "m")
    shadow = {"model": tmp_path / "m", "mode": "shadow"}
    assert surface_model(Settings(surface=shadow))
    with pytest.raises(ConfigError, match="sensitivity = 0, it passes most defects"):
        surface_model(Settings(surface=shadow | {"sensitivity": 0}))


def test_a_mold_of_the_other_side_must_be_in_the_model(trained):
    policy = {"model": trained.path, "mode": "shadow"}
    known = trained.model.library.molds[0].name
    assert surface_model(Settings(surface=policy | {"other_side_molds": [known]}))
    with pytest.raises(ConfigError, match="no mold typo"):
        surface_model(Settings(surface=policy | {"other_side_molds": [known, "typo"]}))


def test_a_newer_format_is_refused_as_such(path):
    rewrite(path, "header.json", with_fields(format_version=4, novelty=1))
    with pytest.raises(InputError, match="newer release"):
        load_model(path)


def test_a_model_says_why_it_does_not_fit(trained, tmp_path):
    model = trained.model
    assert model.misfit(0.5, camera_simulated=True) is None
    assert "simulated" in model.misfit(0.4, camera_simulated=False)
    assert "scale" in model.misfit(0.55, camera_simulated=True)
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

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from linesvc.domain.errors import InputError
from linesvc.training.model_file import load_model, save_model
from linesvc.vision.surface.model import Kind
from tests.training.samples import tiny_model


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "modèle.model"
    save_model(tiny_model(), path)
    return path


def rewrite(path, header=None, **changes):
    with np.load(path) as file:
        arrays = dict(file)
    fields = json.loads(arrays["header"].tobytes()) | (header or {})
    arrays["header"] = np.frombuffer(json.dumps(fields).encode(), np.uint8)
    with path.open("wb") as file:
        np.savez(file, **arrays | changes)


def test_a_model_comes_back_the_same(path):
    model, rows = load_model(path), np.ones((2, 3), np.float32)
    assert (model.id, model.origin) == (tiny_model().id, tiny_model().origin)
    assert np.array_equal(model.hog.margins(rows), tiny_model().hog.margins(rows))
    assert model.id != replace(model, hog_weight=0.4).id


def test_a_file_of_the_first_format_still_opens():
    model = load_model(Path(__file__).with_name("format-1.model"))
    assert model.misfit(0.4, camera_simulated=False) is None
    assert np.array_equal(model.lbp.support, tiny_model().lbp.support)


def test_no_damage_gives_another_model(path):
    intact = path.read_bytes()
    for at in range(0, len(intact), 23):
        for damaged in (intact[:at], intact[:at] + bytes([intact[at] ^ 0x55]) + intact[at + 1 :]):
            path.write_bytes(damaged)
            try:
                assert load_model(path).id == tiny_model().id
            except InputError as error:
                assert path.name in str(error)


@pytest.mark.parametrize(
    "change",
    [
        {"hog_weights": np.full(3, np.nan, np.float32)},
        {"hog_weights": np.ones(4, np.float32)},
        {"lbp_spread": np.zeros(3, np.float32)},
        {"screen": np.array([print], object)},
        {"header": {"thresholds": {"fused": float("inf")}}},
        {"header": {"kind": "other"}},
    ],
)
def test_contents_that_cannot_be_right_are_refused(path, change):
    rewrite(path, **change)
    with pytest.raises(InputError, match="damaged"):
        load_model(path)


def test_a_newer_format_is_refused_as_such(path):
    rewrite(path, {"format_version": 2, "novelty": 1})
    with pytest.raises(InputError, match="newer release"):
        load_model(path)


def test_a_failed_save_leaves_the_old_model(path):
    with pytest.raises(ValueError, match="allow_pickle"):
        save_model(replace(tiny_model(), screen=np.array([print], object)), path)
    assert load_model(path).id == tiny_model().id
    assert list(path.parent.iterdir()) == [path]


def test_a_model_says_why_it_does_not_fit():
    assert tiny_model().misfit(0.41, camera_simulated=False) is None
    assert tiny_model(simulated=True).misfit(0.4, camera_simulated=True) is None
    assert "simulated" in tiny_model(simulated=True).misfit(0.4, camera_simulated=False)
    assert "scale" in tiny_model().misfit(0.44, camera_simulated=True)
    assert "scale" in tiny_model().misfit(float("nan"), camera_simulated=True)
    assert "close-ups" in tiny_model(Kind.CLOSE_UP, None).misfit(0.4, camera_simulated=True)


def test_checking_needs_none_of_the_training_libraries():
    code = "import sys, linesvc.vision.surface.check; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "scipy.stats", "scipy.linalg", "matplotlib"} & set(loaded)

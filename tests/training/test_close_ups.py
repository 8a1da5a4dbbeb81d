import shutil

import numpy as np
import pytest

from linesvc.training.closeups.classifier import split_by_group
from linesvc.training.closeups.texture import texture_features
from linesvc.training.datasets import Picture
from linesvc.training.evaluation.metrics import Metrics, Scored
from linesvc.vision.surface.svm import Thresholds
from tests.training.samples import rubber, run, run_json, write_close_up


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("close-ups")
    for seed in range(16):
        suffix = ("png", "BMP", "tif")[seed % 3]
        write_close_up(folder / ("Good", "risse")[seed % 2] / f"{seed}.{suffix}", seed, seed % 2)
    (folder / "Good" / "broken.jpg").write_text("no picture")
    return folder


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_model_sorts_new_pictures_and_its_page_shows_the_mistake(folder, tmp_path, preset):
    model, new, page = tmp_path / "m", tmp_path / "new", tmp_path / "page.html"
    trained = run("train", folder, "--out", model, "--preset", preset)
    assert trained.exit_code == 0
    assert "broken.jpg" in trained.stderr
    write_close_up(new / "ok" / "a.png", 100, cracked=False)
    write_close_up(new / "ok" / "it's & co.png", 101, cracked=True)
    write_close_up(new / "bad" / "c.png", 102, cracked=True)

    result = run_json("evaluate", new, "--model", model, "--out", page)
    assert (result["n"], result["misses"]["count"], result["false_rejects"]["count"]) == (3, 0, 1)
    assert "it&#39;s &amp; co.png" in page.read_text(encoding="utf-8")
    shutil.rmtree(new / "bad")
    assert run_json("evaluate", new, "--model", model, "--out", page)["auroc"] is None
    refusal = run("inspect", new / "ok" / "a.png", "--model", model)
    assert refusal.exit_code == 2
    assert "trained on close-ups" in refusal.stderr


def test_cross_validation_scores_each_picture_once(folder):
    result = run_json("evaluate", folder, "--cv", 2)
    assert (result["n"], result["skipped"], result["accuracy"], result["auroc"]) == (16, 1, 1, 1)


def test_more_folds_than_pictures_is_a_clear_error(folder):
    result = run("evaluate", folder, "--cv", 9, "--preset", "paper")
    assert result.exit_code == 1
    assert "too few pictures" in result.stderr


@pytest.mark.parametrize(
    "call",
    [
        "evaluate d",
        "evaluate d --cv 1",
        "evaluate d --cv 5 --model m",
        "train --out m",
        "train d --good-frames d --out m",
        "train --good-frames d --preset paper --out m",
    ],
)
def test_a_wrong_call_exits_with_2(call):
    assert run(*call.split()).exit_code == 2


def test_no_group_is_split():
    rng = np.random.default_rng(0)
    defective, groups = rng.random(200) < 0.4, rng.integers(0, 30, 200)
    folds = split_by_group(defective, groups, 5)
    assert not any(set(groups[train]) & set(groups[test]) for train, test in folds)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(200))


def test_the_default_features_ignore_a_quarter_turn_and_a_mirror():
    rgb = np.dstack([rubber(0, (80, 160), grain=20)] * 3)
    features = np.hstack(texture_features(rgb))
    for turned in (np.rot90(rgb), rgb[::-1]):
        assert np.abs(np.hstack(texture_features(turned.copy())) - features).mean() < 0.002


def test_misses_and_false_rejects_are_counted_apart():
    cases = [(True, 0.9), (True, 0.2), (False, 0.1), (False, 0.3), (False, 0.4)]
    metrics = Metrics(
        [Scored(Picture(None, "", bad, 0), score, 1.0, 0.0, Thresholds()) for bad, score in cases]
    )
    figures = metrics.accuracy, metrics.auroc, metrics.hog_accuracy, metrics.lbp_accuracy
    assert figures == pytest.approx((0.8, 4 / 6, 0.4, 0.6))
    assert str(metrics.misses) == "1 of 2: 50.0% (95% limits 1.3% to 98.7%)"
    assert str(metrics.false_rejects) == "0 of 3: 0.0% (95% limits 0.0% to 70.8%)"

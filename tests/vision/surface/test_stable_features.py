"""Stored models mean nothing if their features change. New features need a new format."""

import json

import numpy as np
import pytest

from linesvc.training.closeups.classifier import describe_close_up
from linesvc.training.closeups.model import Kind
from linesvc.training.model_file import self_test
from linesvc.vision.surface.format1.cells import count_cells
from linesvc.vision.surface.format1.judge import describe_tiles
from linesvc.vision.surface.format1.strip import flatten
from linesvc.vision.surface.shading import BLOCK_PX
from tests.training import built_in_defects


def rubber_with_a_crack(height, width):
    y, x = np.mgrid[:height, :width]
    grain = (x * x * 7 + y * y * 13 + x * y * 5) % 17
    crack = abs(y - 0.4 * x + 5 * np.sin(x / 7) - 20) < 1.5
    return ((60 + grain + 10 * np.sin(x / 23)) * np.where(crack, 0.4, 1)).astype(np.uint8)


def features_of(kind):
    if kind is not Kind.WHOLE_TIRE:
        return describe_close_up(np.dstack([rubber_with_a_crack(320, 320)] * 3), kind)
    strip = flatten(
        rubber_with_a_crack(128, 512), np.zeros((128 // BLOCK_PX, 512 // BLOCK_PX), bool)
    )
    return describe_tiles(count_cells(strip), np.array([[3, 6]]))[1]


def fingerprint(row):
    return len(row), float(row.sum()), float(row @ np.linspace(0, 1, len(row)) ** 2)


@pytest.mark.parametrize(
    ("kind", "hog", "lbp"),
    [
        (Kind.PAPER, (576, 47.24, 14.41), (4096, 16.0, 5.2)),
        (Kind.CLOSE_UP, (972, 137.08, 41.18), (3600, 432.24, 135.32)),
        (Kind.WHOLE_TIRE, (277, 196.33, 3.2), (265, 583.95, 135.38)),
    ],
)
def test_features_are_those_of_the_first_release(kind, hog, lbp):
    features = features_of(kind)
    assert fingerprint(features.hog[0]) == pytest.approx(hog, rel=2e-3)
    assert fingerprint(features.lbp[0]) == pytest.approx(lbp, rel=2e-3)


def test_the_stored_features_of_the_built_in_defects_are_those_of_today():
    stored = json.loads(self_test.FILE.read_text())
    computed = built_in_defects.features()
    assert stored.keys() == computed.keys()
    for name, rows in computed.items():
        assert np.abs(rows - stored[name]).mean() < 0.02, name

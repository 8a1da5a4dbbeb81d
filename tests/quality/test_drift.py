import random

import pytest

from linesvc.domain import faults
from linesvc.domain.recipe import LightLimits, Recipe
from linesvc.quality.drift import DriftWatch
from tests.quality.samples import mark, record


def warnings(watch, rng, red=98.0, light=0.5):
    """Show the watch one tire, with an occasional spoiled mark."""
    grades = [min(100, rng.gauss(level, 1)) for level in (red, 98)]
    if rng.random() < 0.03:
        grades[0] -= rng.uniform(3, 40)
    marks = (mark(grades[0]), mark(grades[1], "white"))
    return watch.observe(record(marks=marks, light=rng.gauss(light, 0.01)))


@pytest.mark.parametrize("seed", range(5))
def test_wear_is_named_early_stands_and_clears_with_a_new_foil(seed):
    watch, rng = DriftWatch(Recipe()), random.Random(seed)
    worn = [warnings(watch, rng, red=98 - tire / 100) for tire in range(1000)]
    assert not any(worn[:100])
    assert all(worn[400:])
    (warning,) = worn[400]
    assert warning.fault == faults.STAMP_WEARING
    assert "red circle" in warning.detail
    assert "white" not in warning.detail
    assert not any([warnings(watch, rng) for _ in range(300)][50:])


def test_a_steady_line_raises_nothing():
    watch, rng = DriftWatch(Recipe()), random.Random(0)
    assert not any(warnings(watch, rng) for _ in range(10_000))


def test_a_stamp_already_near_its_limit_at_start_is_warned_of():
    watch, rng = DriftWatch(Recipe()), random.Random(0)
    assert [warnings(watch, rng, red=92) for _ in range(60)][-1]


def test_a_worn_stamp_that_is_out_of_use_is_forgotten():
    watch, rng = DriftWatch(Recipe()), random.Random(0)
    for _ in range(60):
        warnings(watch, rng, red=92)
    assert not [watch.observe(record(marks=())) for _ in range(1100)][-1]


@pytest.mark.parametrize("taught", [0.5, None])
@pytest.mark.parametrize(("sign", "word"), [(-1, "darker"), (1, "brighter")])
def test_light_drift_is_warned_of_well_inside_the_tolerance(taught, sign, word):
    watch, rng = DriftWatch(Recipe(light=LightLimits(background_level=taught))), random.Random(0)
    seen = [warnings(watch, rng, light=0.5 * (1 + sign * tire / 2000)) for tire in range(300)]
    assert not any(seen[:150])
    assert seen[-1][0].fault == faults.LIGHT_DRIFT
    assert word in seen[-1][0].detail
    assert not [warnings(watch, rng) for _ in range(30)][-1]

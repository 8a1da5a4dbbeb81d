import cv2
import numpy as np
import pytest

from linesvc.vision.surface.judge import verify
from linesvc.vision.surface.mold import detail_of, edges_of
from linesvc.vision.surface.residual import Comparison
from linesvc.vision.surface.shading import PLAIN
from linesvc.vision.surface.verifier import MOST_OFF, MOST_ON, opinions, window

SHAPE = (192, 1024)
NOTHING_MASKED = np.zeros((48, 256), bool)
MIDDLE = np.array([512 + 96j], np.complex64)


def strip(steps=0, seed=0):
    grain = np.random.default_rng(seed).normal(PLAIN, 2, SHAPE)
    return (grain + steps).clip(0, 255).astype(np.uint8)


def letters(toward):
    """A raised word in the middle, lit from one side."""
    height = np.zeros(SHAPE, np.uint8)
    cv2.putText(height, "R17 SPORT 94W", (370, 112), cv2.FONT_HERSHEY_SIMPLEX, 1.3, 255, 4)
    down, right = np.gradient(cv2.GaussianBlur(height / 255, (0, 0), 1))
    return 70 * (right * toward.real + down * toward.imag) - 20 * np.hypot(right, down)


def crack():
    path = np.cumsum(np.random.default_rng(1).normal((3, 2), 1.3, (20, 2)), axis=0)
    gap = np.zeros(SHAPE, np.uint8)
    cv2.polylines(gap, [np.int32(path - path[10] + (512, 96))], False, 255, 2)
    return -60 * cv2.GaussianBlur(gap / 255, (0, 0), 0.8)


def opinion(seen, mold=None):
    edges = None if mold is None else edges_of(detail_of(mold))
    return opinions(Comparison(seen, NOTHING_MASKED, mold, None, edges).residual(), MIDDLE)[0]


def test_on_a_new_mold_lettering_is_cleared_and_a_crack_through_it_is_not():
    assert -MOST_OFF <= opinion(strip(letters(1j))) < 0
    assert 0 < opinion(strip(letters(1j) + crack())) <= MOST_ON + 1e-6


def test_on_a_known_mold_lettering_in_other_light_is_cleared_and_a_faint_crack_is_not():
    mold = strip(letters(0.8 + 0.6j), seed=1)
    assert opinion(strip(letters(1j)), mold) < 0 < opinion(strip(letters(1j) + crack() / 2), mold)


@pytest.mark.parametrize("row", [3, SHAPE[0] - 4])
def test_a_shallow_nick_at_the_bead_or_the_shoulder_is_never_cleared(row):
    nick = cv2.line(np.zeros(SHAPE, np.uint8), (490, row), (534, row), 80, 3)
    residual = Comparison(strip(-1.0 * nick), NOTHING_MASKED).residual()
    assert opinions(residual, np.array([512 + 1j * row], np.complex64))[0] >= 0


@pytest.mark.parametrize(("top", "left"), [(-40, -30), (20, 500), (120, 990)])
def test_a_window_goes_around_the_seam_and_is_blank_beyond_the_edges(top, left):
    seen, mold = strip(seed=2), strip(seed=3)
    residual = Comparison(seen, NOTHING_MASKED, mold, None, edges_of(detail_of(mold))).residual()
    whole = np.pad(window(residual, 0, 0, SHAPE), ((40, 40), (0, 0), (0, 0)))
    expected = np.roll(whole, -left, axis=1)[top + 40 :][:96, :64]
    assert np.array_equal(window(residual, top, left, (96, 64)), expected)
    assert expected.any(axis=(0, 1)).all()


def test_a_tire_with_many_candidates_over_the_threshold_cannot_be_cleared():
    excess = np.linspace(0.1, 0.3, 20, dtype=np.float32)
    verify(excess, 0, lambda _: -MOST_OFF)
    assert excess.min() < 0 < excess.max()


def test_what_the_network_could_not_tip_is_not_shown_to_it():
    shown = []
    excess = np.float32([-MOST_ON - 0.1, 0.5, 0.1 - MOST_ON])
    verify(excess, 0, lambda places: shown.extend(places) or 0)
    assert shown == [1, 2]

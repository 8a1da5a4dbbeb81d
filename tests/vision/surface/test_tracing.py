import cv2
import numpy as np
import pytest

from linesvc.vision.surface import tracing
from tests.training.samples import rubber


@pytest.mark.parametrize("seed", range(3))
def test_a_traced_path_has_the_highest_reward_of_any(seed):
    floors = rubber(seed, (120, 120), level=12, grain=12)
    rewards, cost, best = tracing.REWARDS[floors], tracing.SIDESTEP_COST, {60: 0.0}
    for x in range(31, 31 + tracing.REACH_PX):
        best = {
            y: rewards[y, x] + max(best.get(y + k, -np.inf) - cost * abs(k) for k in (-1, 0, 1))
            for y in range(60 - tracing.SWAY_PX, 61 + tracing.SWAY_PX)
        }
    line = np.empty((tracing.REACH_PX + 1, 2), np.float32)
    tracing.follow(floors, 30, 60, np.float32(1), np.float32(0), line)
    x, y = line.astype(int).T
    reward = rewards[y[1:], x[1:]].sum() - cost * abs(np.diff(y)).sum()
    assert reward == pytest.approx(max(best.values()))


@pytest.mark.parametrize("degrees", [0, 30, 150])
def test_a_crack_across_a_deeper_groove_gets_the_second_turn_of_their_square(degrees):
    crack = 100 + 100j + np.linspace(-25, 25, 51) * np.exp(1j * np.radians(degrees))
    ends = np.rint([crack[[0, -1]].real, crack[[0, -1]].imag]).T.astype(int)
    floors = cv2.line(np.zeros((200, 200), np.uint8), *ends, 30, 2)
    floors[:, 99:102] = 45
    square, strength = np.array([[12, 12]]), np.ones(1, np.float32)
    _, (first, second) = tracing.trace_strongest(
        np.pad(floors, tracing.PAD_PX), square, strength, 2
    )
    assert abs(first[:, 0] - 100).max() < 2
    assert abs((second @ [1, 1j])[:, None] - crack).min(axis=0).max() < 3

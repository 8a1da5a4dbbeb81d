"""Each tuned kernel against a plain statement of what it computes."""

import cv2
import numpy as np
import pytest
from scipy.ndimage import map_coordinates, rank_filter

from linesvc.domain.findings import Ellipse, Tire
from linesvc.vision.surface.format1 import cells, line_profiles, tracing
from linesvc.vision.surface.format1.strip import Strip, flatten
from linesvc.vision.surface.shading import PLAIN, STEPS_PER_E
from linesvc.vision.surface.unwrap import Grid, unwrap
from tests.training.samples import rubber

RING = ((0, 3), (2, 2), (3, 0), (2, -2), (0, -3), (-2, -2), (-3, 0), (-2, 2))


def cells_of(pixels):
    return cells.count_cells(Strip(pixels, np.zeros(np.floor_divide(pixels.shape, 4), bool)))


def test_unwrapping_is_bilinear_sampling_of_gray():
    rgb = np.dstack([rubber(seed, (300, 340), grain=30) for seed in range(3)])
    tire = Tire(Ellipse(170, 150, 140, 120, 30), Ellipse(175, 148, 80, 70, 25), False, 1.0, 280)
    grid = Grid.of(tire)
    rows, columns = np.indices((grid.rows, grid.columns))
    x, y = grid.to_picture(np.column_stack([columns.ravel(), rows.ravel()])).T
    expected = map_coordinates(rgb @ [0.25, 0.5, 0.25], [y, x], order=1).reshape(rows.shape)
    assert np.abs(unwrap(rgb, grid) - expected).max() < 0.51


def test_flattening_takes_off_a_running_rank_of_each_row():
    gray = rubber(1, (32, 640), level=60) + np.arange(32, dtype=np.uint8)[:, None] % 5 * 6
    log = cv2.GaussianBlur(STEPS_PER_E * np.log1p(gray / 4), (3, 3), 0)
    plain = rank_filter(log.reshape(32, -1, 32).mean(axis=2), 5, size=(1, 13), mode="wrap")
    centers = np.arange(15.5, 640, 32)
    expected = PLAIN + log - [np.interp(range(640), centers, row, period=640) for row in plain]
    error = flatten(gray, np.zeros((8, 160), bool)).pixels - expected
    assert np.abs(error).max() < 2.5  # Four roundings to whole steps.
    assert np.abs(error).mean() < 0.6


@pytest.mark.parametrize("grain", [4, 25, 90])
def test_cell_histograms_are_those_counted_pixel_by_pixel(grain):
    pixels = rubber(grain, (32, 96), grain=grain)
    padded = np.pad(np.pad(pixels, ((0, 0), (3, 3)), "wrap"), ((3, 3), (0, 0)), constant_values=128)
    padded = padded.astype(int)
    hog, tone = np.zeros((2, 6, 2, 4, 8)), np.zeros((2, 6, 7, 7))
    pattern, highlight = np.zeros((2, 6, 6, 7)), np.zeros((2, 6, 6, 6))
    darkness = np.zeros(pixels.shape)
    for y, x in np.ndindex(pixels.shape):
        near, cell = padded[y : y + 7, x : x + 7], (y // 16, x // 16)
        center, ring = near[3, 3], np.array([near[3 + dy, 3 + dx] for dy, dx in RING])
        depth = max(np.minimum(ring[:4], ring[4:]).max() - center, 0)
        darkness[y, x] = (depth + np.clip(132 - center, 0, depth) + max(104 - center, 0)) // 2
        if (x + y) % 2:
            continue
        down, right = np.clip([near[4, 3] - near[2, 3], near[3, 4] - near[3, 2]], -64, 63)
        if slope := np.digitize(np.hypot(down, right), cells.SLOPES):
            orientation = round(np.degrees(np.arctan2(down, right)) / 22.5) % 8
            hog[*cell, int(center < cells.DARK), slope - 1, orientation] += 1
        level = np.digitize(depth, cells.DEPTHS)
        tone[*cell, level, np.digitize(center, cells.TONES)] += 1
        if level:
            code = int((ring > center + depth // 2) @ 2 ** np.arange(8))
            pattern[*cell, level - 1, cells.pattern_class(code)] += 1
            highlight[*cell, level - 1, np.digitize(ring.max(), cells.HIGHLIGHTS)] += 1
    counted = cells_of(pixels)
    expected = np.dstack([part.reshape(2, 6, -1) for part in (hog, tone, pattern, highlight)])
    assert np.array_equal(counted.counts, expected)
    inside = slice(tracing.PAD_PX, -tracing.PAD_PX)
    assert np.array_equal(counted.darkness[inside, inside], darkness)


def test_tiles_share_cells_around_the_seam_and_are_scored_by_one_product():
    counted = cells_of(rubber(2, (48, 128), grain=20))
    counts = counted.counts.astype(float)
    pairs = counts + np.roll(counts, 1, axis=1)
    expected = np.sqrt(pairs + np.concatenate([0 * pairs[:1], pairs[:-1]]))
    corners = np.array(list(np.ndindex(3, 8)))
    weights = np.random.default_rng(0).normal(size=cells.BINS).astype(np.float32)
    assert np.allclose(counted.around(corners, 2), expected.reshape(24, -1))
    assert np.allclose(counted.weigh_tiles(weights), expected @ weights, atol=1e-3)


def test_a_traced_path_has_the_highest_reward_of_any():
    darkness = rubber(3, (120, 120), level=12, grain=12)
    reach, sway = tracing.REACH_PX, tracing.SWAY_PX
    rewards, costs = tracing.REWARDS[darkness], dict(enumerate(tracing.SIDESTEP_COSTS, -2))
    best = {60: 0.0}
    for x in range(31, 31 + reach):
        best = {
            y: rewards[y, x] + max(best.get(y + k, -np.inf) - cost for k, cost in costs.items())
            for y in range(60 - sway, 61 + sway)
        }
    line = np.empty((reach + 1, 2), np.float32)
    tracing.follow(darkness, 30, 60, np.float32(1), np.float32(0), line, 1)
    x, y = line.astype(int).T
    reward = rewards[y[1:], x[1:]].sum() - sum(costs[step] for step in np.diff(y))
    assert reward == pytest.approx(max(best.values()))


@pytest.mark.parametrize("degrees", range(0, 180, 25))
def test_a_bent_line_is_followed_in_any_direction(degrees):
    along = np.linspace(-40, 40, 81)
    crack = (along + 6j * np.sin(along / 12)) * np.exp(1j * np.radians(degrees)) + 130 + 62j
    pixels = rubber(4, (128, 256), grain=3)
    points = np.column_stack([crack.real, crack.imag])
    cv2.polylines(pixels, [np.rint(points).astype(np.int32)], False, 100, 2)
    (line,) = tracing.trace_lines(cells_of(pixels).darkness, np.array([[64, 128]]), 16)
    assert np.linalg.norm(points[:, None] - line, axis=2).min(axis=1).max() < 3


def test_histograms_of_a_stretch_are_those_of_numpy():
    stretch = np.random.default_rng(5).normal(0, 20, (1, 15, 32)).astype(np.float32)
    (tile,) = stretch
    across, along = (2 * part[1:-1, 1:-1] for part in np.gradient(tile))
    bands = np.broadcast_to(np.array(line_profiles.BANDS)[:, None], across.shape)
    expected, _, _ = np.histogram2d(
        bands.ravel(),
        np.arctan2(abs(along), across).ravel(),
        bins=(np.arange(8), np.linspace(0, np.pi, 6)),
        weights=np.hypot(across, along).ravel() / 32,
    )
    (histogram,), (profile,) = line_profiles.gradient_histograms(stretch)
    assert np.allclose(histogram, expected, atol=1e-3)
    assert np.allclose(profile.T, [tile.mean(axis=1), tile.std(axis=1)], atol=1e-3)

    rises = np.sort([tile[3:6].max(axis=0), tile[9:12].max(axis=0)] - tile[6:9].min(axis=0), axis=0)
    (shares,), (contrasts,) = line_profiles.patterns(stretch)
    assert np.allclose(shares, [(rises > limit).mean(axis=1) for limit in line_profiles.LBP_LIMITS])
    assert np.allclose(contrasts[2], rises[0], atol=1e-4)

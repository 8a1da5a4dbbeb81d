"""Rays that fan out across an ellipse, and the ellipse that the rays vote for.

Along a ray, samples are evenly spaced in log radius. Seen so, any nearby ellipse is a wave with
five terms: its size, its shift in x and y, and its stretch along the axes and the diagonals.
"""

import functools
import math

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Doubles, Floats, solved

UNSEEN = -1.0
"""The level of a sample outside the picture."""

# Each sample is the mean of three, a little to either side, against grain.
_SIDEWAYS = (1 + 0.004j * np.arange(-1, 2)[:, None]).astype(np.complex64)
_RANSAC_WAVES = 128
_RANSAC_RAYS = 7
_NEAR = np.arange(-2, 3)  # The columns around a wave whose votes move it.
_REFINEMENTS = 3
# What it costs, in mean votes, to differ from a clearer edge by one column in each term.
_UNLIKE = np.array([0, 0.005, 0.005, 0.06, 0.06])
# In shares of the rays: what keeps a wave with few votes from shifting and from stretching.
_DAMPING = np.diag([1e-4, 1e-3, 1e-3, 0.01, 0.01])


@functools.cache
def harmonics(rays: int) -> Doubles:
    """(rays, 5): 1, the cosine and sine of each ray's bearing, and those of twice that."""
    turn = (np.arange(rays) + 0.5) * math.tau / rays
    waves = [np.cos(turn), np.sin(turn), np.cos(2 * turn), np.sin(2 * turn)]
    return np.column_stack([np.ones(rays), *waves])


def sample(rgb: Pixels, ellipse: Doubles, rays: int, log_radii: NDArray[np.floating]) -> Floats:
    """Levels (rays, radii) from 0 to 255. Red is left out, and most rust with it."""
    along = (harmonics(rays)[:, 1:3] @ ellipse[:, :2].T).astype(np.float32).view(np.complex64)
    places = (_SIDEWAYS * along.T).reshape(-1, 1) * np.exp(log_radii, dtype=np.float32)
    places += complex(*ellipse[:, 2])
    xy = places[..., None].view(np.float32)
    pixels = cv2.remap(rgb, xy, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    both = np.add(pixels[..., 1], pixels[..., 2], dtype=np.float32).reshape(3, rays, -1)
    levels = (both[0] + both[1] + both[2]) / 6
    seen = cv2.inRange(xy[rays : 2 * rays], (0, 0), (rgb.shape[1] - 1, rgb.shape[0] - 1))
    levels[seen == 0] = UNSEEN
    return np.asarray(levels)


def fit_wave(votes: Floats, like: Doubles | None = None) -> Doubles:
    """The wave (5,), counted from the middle column, that collects most `votes` (rays, columns).

    RANSAC over each ray's best column finds it, and mean shift refines it. Rays with a chunk
    missing, or with something lying over the edge, have no say. Circles that are seen from one
    place are stretched alike, so a clearer edge may be given as `like`.
    """
    rays, columns = votes.shape
    basis, middle = harmonics(rays), columns // 2
    padded = np.asarray(cv2.copyMakeBorder(votes, 0, 0, 3, 3, cv2.BORDER_CONSTANT))
    row = np.arange(rays)[:, None]
    start = np.zeros(5) if like is None else like
    waves = start + (_solvers(rays) @ (votes.argmax(axis=1) - middle - basis @ start)).reshape(
        -1, 5
    )
    crossed = (basis @ waves.T + (middle + 3)).astype(np.int32).clip(0, columns + 4)
    # By the root, a faint edge all around beats half a bold one.
    pairs = np.sqrt(padded[:, :-1] + padded[:, 1:])
    merits = pairs.take(crossed + row * pairs.shape[1]).sum(axis=0) / rays
    if like is not None:
        merits -= (waves - like) ** 2 @ _UNLIKE
    wave = waves[merits.argmax()]
    for _ in range(_REFINEMENTS):
        expected = basis @ wave
        near = np.rint(expected + middle).clip(0, columns - 1).astype(np.intp)[:, None] + _NEAR
        weights = padded[row, near + 3]
        total = weights.sum(axis=1) + 1e-9
        misses = (weights * near).sum(axis=1) / total - middle - expected
        weighted = basis.T * (np.sqrt(total) / (1 + misses**2))
        wave = wave + solved(weighted @ basis + rays * _DAMPING, weighted @ misses)
    return np.asarray(wave)


def moved(ellipse: Doubles, wave: Doubles) -> Doubles:
    """The ellipse (2, 3) that is this wave, in log radius, when seen from the given one."""
    size, x, y, a, b = wave.tolist()
    size += (x * x + y * y) / 2  # A shift lowers the mean log radius.
    result = math.exp(size) * ellipse[:, :2] @ np.array([[1 + a, b, x], [b, 1 - a, y]])
    result[:, 2] += ellipse[:, 2]
    return np.asarray(result)


@functools.cache
def _solvers(rays: int) -> Doubles:
    """(waves * 5, rays): each five rows fit a wave to a few rays of an arc or of the ring.

    Every other one is loath to stretch, since rays of half a ring hardly show a stretch.
    """
    rng, solvers = np.random.default_rng(0), np.zeros((_RANSAC_WAVES, 5, rays))
    for index, solver in enumerate(solvers):
        spaced = (np.arange(_RANSAC_RAYS) + rng.random(_RANSAC_RAYS) / 2) / _RANSAC_RAYS
        drawn = (
            (rng.random() + spaced * rng.uniform(0.5, 0.7 if index % 4 == 0 else 1)) % 1 * rays
        ).astype(int)
        if index % 2:
            drawn = drawn[::2]
        rows, stiffness = harmonics(rays)[drawn], np.diag([0, 0, 0, 30, 30]) * (index % 2)
        solver[:, drawn] = np.linalg.solve(rows.T @ rows + stiffness, rows.T)
    return solvers.reshape(-1, rays)

"""A mark as any stamp or brush may leave it: more varied than the impressions on rendered tires."""

import math

import cv2
import numpy as np

from linesvc.domain.recipe import Shape
from sim.render.paint import Field, clouds

TEXELS = 128
SIZE_TEXELS = {
    Shape.SOLID_CIRCLE: 88,
    Shape.HOLLOW_CIRCLE: 88,
    Shape.SQUARE: 80,
    Shape.TRIANGLE: 100,
}
"""A circle's diameter, or a polygon's side."""

_Y, _X = np.indices((TEXELS, TEXELS), np.float32) - np.float32(TEXELS - 1) / 2
_R = np.hypot(_X, _Y)


def depth_in(shape: Shape, hole: float, wobble: float, rng: np.random.Generator) -> Field:
    """How far inside the outline each texel lies. `hole` and `wobble` are shares of the size."""
    size = SIZE_TEXELS[shape]
    match shape:
        case Shape.SQUARE:
            depth = size / 2 - np.maximum(abs(_X), abs(_Y))
        case Shape.TRIANGLE:
            depth = size / math.sqrt(12) - np.maximum(_Y, abs(_X) * math.sqrt(0.75) - _Y / 2)
        case Shape.HOLLOW_CIRCLE:
            depth = np.minimum(size / 2 - _R, _R - hole * size / 2)
        case _:
            depth = size / 2 - _R
    if wobble:
        depth = depth + wobble * size * clouds(rng, depth.shape, rng.uniform(8, 50))
    return np.asarray(depth, np.float32)


def worn(depth: Field, lost: float, rng: np.random.Generator) -> Field:
    """The share of its ink that each texel keeps, when about `lost` of the area is worn."""
    kept, causes = np.ones_like(depth), 1 if rng.random() < 0.8 else 2
    for _ in range(causes if lost > 0 else 0):
        grip = _grip(depth, rng)
        inside = np.sort(grip[::2, 1::2][depth[::2, 1::2] > 0])
        limit = inside[int(len(inside) * lost / causes)]
        left = (grip > limit).astype(np.float32)
        if rng.random() < 0.06:  # The ink thins out toward the gap.
            left = np.asarray(cv2.GaussianBlur(left, (0, 0), rng.uniform(1, 4)), np.float32)
        kept *= np.maximum(left, rng.uniform(0.05, 0.6) if rng.random() < 0.03 else 0.0)
    return kept


def _grip(depth: Field, rng: np.random.Generator) -> Field:
    """How well the ink holds at each texel. Only the order of the values matters."""

    def along(angle: float) -> Field:
        return np.asarray(_X * math.cos(angle) + _Y * math.sin(angle), np.float32)

    def scratch(whole: bool) -> Field:
        angle = rng.uniform(0, math.tau)
        across, ahead = along(angle) - rng.uniform(-30, 30), along(angle + math.pi / 2)
        if whole:
            return np.asarray(abs(across))
        across += ahead**2 * rng.normal(0, 0.003)
        beyond = np.maximum(abs(ahead - rng.uniform(-30, 30)) - rng.uniform(15, 90), 0)
        return np.asarray((abs(across) + beyond) * rng.uniform(0.6, 1.6), np.float32)

    def pits(count: int, nearest: float, farthest: float, spread: float) -> Field:
        places = rng.uniform(nearest, farthest, count) * np.exp(1j * rng.uniform(0, 7, count))
        squares = [
            ((_X[:1] - at.real) ** 2 + (_Y[:, :1] - at.imag) ** 2) * math.exp(rng.normal(0, spread))
            for at in places.tolist()
        ]
        return np.asarray(np.sqrt(np.min(squares, axis=0)))

    lot, angle = rng.random(), rng.uniform(0, math.tau)
    if lot < 0.16:  # Cut off.
        grip = along(angle)
    elif lot < 0.26:  # Split.
        grip = abs(along(angle) - rng.uniform(-14, 14))
    elif lot < 0.47:
        whole = rng.random() < 0.6
        grip = np.min([scratch(whole) for _ in range(rng.integers(2, 6))], axis=0)
    elif lot < 0.61:  # Bitten at the rim.
        grip = pits(int(rng.integers(1, 5)), 32, 50, rng.choice((0, 0.5)))
    elif lot < 0.7:
        grip = pits(int(math.exp(rng.uniform(0, 3.2))), 6, 44, 0.6)
    elif lot < 0.74:  # A wedge.
        grip = -along(angle) / (_R + 1) * 40
    elif lot < 0.77:  # Frayed all around, or more on one side.
        return depth + 4 * clouds(rng, depth.shape, rng.uniform(5, 20)) + along(angle) / 12
    else:  # Mottled.
        grip = clouds(rng, depth.shape, math.exp(rng.uniform(1.6, 3.4)))
        return np.asarray(grip + along(angle) * rng.choice((0, 0, 0.02)), np.float32)
    if rng.random() < 0.25:
        grip = grip + clouds(rng, depth.shape, rng.uniform(4, 20)) * rng.uniform(0.3, 2.5)
    return np.asarray(grip, np.float32)

"""Real rubber may have deeper relief than the renderer's, and shadows that cross a mark."""

import math

import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Floats
from sim.render.paint import clouds, light_in


def roughened(bare: Pixels, light: Floats, rng: np.random.Generator) -> tuple[Pixels, Floats]:
    """A square of rubber (side, side, 3) and the light on its ink (side, side), mostly changed."""
    if rng.random() < 0.35:
        return bare, light.clip(0.5, 1.2) ** np.float32(rng.choice((0, 1)))
    log = np.log((bare[..., 1] + np.float32(2)) / (np.median(bare) + 2)) * rng.uniform(0, 1.5)
    log += sum(_any_relief(len(bare), rng) for _ in range(rng.integers(0, 4)))
    log += clouds(rng, log.shape, rng.uniform(1.5, 12)) * 0.2 * rng.random() ** 2
    tint = rng.normal(0, 0.08, 3) + log[..., None] * rng.normal(0, 0.05, 3)
    rough = np.clip(bare * np.exp(log.clip(-1.8, 1.3)[..., None] + tint), 0, 255).astype(np.uint8)
    return rough, light_in(rough, rng.uniform(0.3, 1))


def _any_relief(side_px: int, rng: np.random.Generator) -> Floats:
    """(side, side), in log brightness: a step, a line or a field of hatching, straight or bent."""
    y, x = np.indices((side_px,) * 2, np.float32) - side_px / 2
    places = (x + 1j * y) * np.exp(1j * rng.uniform(0, math.tau))
    across = places.real + places.imag**2 * rng.laplace(0, 0.01) + rng.normal(0, 9)
    hatching = np.sin((places * np.exp(1j * rng.uniform(0, math.pi))).real * rng.uniform(0.5, 2.4))
    kinds = (
        np.tanh(across / rng.uniform(0.3, 5)) / 2,
        np.exp(-((across / rng.uniform(0.6, 6)) ** 2)),
        hatching * (across > -8) / 2,
    )
    return np.asarray(kinds[rng.integers(len(kinds))] * rng.laplace(0, 0.5), np.float32)

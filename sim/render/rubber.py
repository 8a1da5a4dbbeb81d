"""A sheet of molded rubber, from smooth to deeply lettered and hatched, in any light."""

import math

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from sim.render.paint import Field, any_lettering, clouds

SIGNS = list("ABCDDEGHILMNOOOPQRSTUVY0012568")


def any_rubber(shape: tuple[int, int], mm_per_px: float, rng: np.random.Generator) -> Pixels:
    def patches(cell_mm: float) -> Field:
        return clouds(rng, shape, max(cell_mm / mm_per_px, 1.5))

    light = _molding(shape, mm_per_px, rng)
    for cell_mm, most in ((0.9, 0.12), (2, 0.08), (5, 0.08), (12, 0.12), (50, 0.2)):
        light += patches(cell_mm) * (most * rng.random() ** 2)
    dust = np.clip(patches(rng.uniform(0.6, 2)) - 1.8, 0, 1)
    shadow = np.tanh((patches(60) - 0.8) * rng.uniform(5, 40))
    light += dust * rng.normal(0, 0.5) + shadow * rng.normal(0, 0.2)
    light = (light * rng.uniform(0.03, 0.9)).clip(-1.5, 1.1)
    level = math.exp(rng.uniform(math.log(20), math.log(175)))
    light *= min(90 / level, 1)  # Pale rubber is dusty, and scatters light into its own shadows.
    sheen = np.clip(patches(rng.uniform(8, 40)) - 1, 0, 1) * rng.uniform(0, 45)
    # Shadows are lit by another lamp than highlights are, so the tint follows the light.
    tints, drifts = rng.normal(0, rng.uniform(0.01, 0.06), (2, 3)).tolist()
    channels = [
        cv2.convertScaleAbs(level * np.exp(tint + (1 + drift) * light) + sheen)
        for tint, drift in zip(tints, drifts, strict=True)
    ]
    return np.asarray(cv2.merge(channels))


def _molding(shape: tuple[int, int], mm_per_px: float, rng: np.random.Generator) -> Field:
    """The logarithm of the light on letters, ribs and hatching."""
    y, x = (mm_per_px * np.arange(side, dtype=np.float32) for side in shape)
    y, letters = y[:, None], np.zeros(shape, np.float32)
    for _ in range(rng.integers(1, 6)):
        height_px = math.exp(rng.uniform(1.1, 3.7)) / mm_per_px
        words = any_lettering("".join(rng.choice(SIGNS, 9)), height_px, rng)
        under = letters[rng.integers(shape[0]) :, rng.integers(shape[1] // 2) :]
        under[: len(words), : words.shape[1]] = words[: len(under), : under.shape[1]]
    height = letters.copy()
    for _ in range(rng.integers(0, 6)):
        across = y - rng.uniform(0, y.max()) + x * rng.normal(0, 0.1) + x**2 * rng.normal(0, 4e-4)
        height += np.clip(rng.uniform(0.6, 4) - abs(across) / rng.uniform(0.3, 1.5), 0, 1)
    soft = cv2.GaussianBlur(height, (0, 0), rng.uniform(0.2, 0.8) / mm_per_px)
    along, down = (cv2.Sobel(soft, -1, dx, 1 - dx) / (8 * mm_per_px) for dx in (1, 0))
    light = height * rng.normal(0, 0.2) + along * rng.normal(0, 0.8) + down * rng.normal(0, 0.8)
    light += np.hypot(along, down) * rng.normal(0, 0.6)
    fields = clouds(rng, shape, 40 / mm_per_px)
    for hatched in ((fields > 0) * (1 - letters), letters * (fields < 0)):
        angle, pitch_mm = rng.uniform(0, math.pi), math.exp(rng.uniform(0, 1.5))
        ridges = np.sin((x * math.cos(angle) + y * math.sin(angle)) * (math.tau / pitch_mm))
        light += (ridges + rng.normal(0, 0.5) * ridges**2) * hatched * rng.uniform(0, 0.4)
    return np.asarray(light, np.float32)

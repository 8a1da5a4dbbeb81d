"""A sheet of molded rubber, from smooth to deeply lettered and hatched, in any light."""

import math

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from sim.render.paint import Field, any_lettering, clouds

SIGNS = list("ABCDDEGHILMNOOOPQRSTUVY0012568")


def any_rubber(shape: tuple[int, int], mm_per_px: float, rng: np.random.Generator) -> Pixels:
    return lit_rubber(any_relief(shape, mm_per_px, rng) * rng.uniform(0.03, 0.9), mm_per_px, rng)


def any_relief(shape: tuple[int, int], mm_per_px: float, rng: np.random.Generator) -> Field:
    """The logarithm of the light, at its harshest."""

    def patches(cell_mm: float) -> Field:
        return clouds(rng, shape, max(cell_mm / mm_per_px, 1.5))

    light = _molding(shape, mm_per_px, rng) + _grooves(shape, mm_per_px, rng)
    for cell_mm, most in ((0.7, 0.2), (2, 0.1), (5, 0.08), (12, 0.12), (50, 0.2)):
        light += patches(cell_mm) * (most * rng.random() ** 2)
    dust = np.clip(patches(rng.uniform(0.6, 2)) - 1.8, 0, 1)
    shadow = np.tanh((patches(60) - 0.8) * rng.uniform(5, 40))
    return np.asarray(light + dust * rng.normal(0, 0.5) + shadow * rng.normal(0, 0.25), np.float32)


def lit_rubber(relief: Field, mm_per_px: float, rng: np.random.Generator) -> Pixels:
    level = min(math.exp(rng.uniform(math.log(18), math.log(175))), rng.uniform(100, 260))
    if rng.random() < 0.35:
        level = rng.uniform(60, 125)
    # Pale rubber is dusty, and scatters light into its own shadows.
    light = relief.clip(-1.8, 1.2) * min(110 / level, 1)
    sheen = np.clip(clouds(rng, relief.shape, rng.uniform(8, 40) / mm_per_px) - 1, 0, 1)
    sheen *= rng.uniform(0, 45)
    # Shadows are lit by another lamp than highlights are, so the tint follows the light.
    casts = rng.normal(0, rng.uniform(0.005, 0.05), (2, 3))
    casts += rng.normal(0, rng.choice((0.01, 0.06, 0.18)), (2, 1)) * (-1, 0, 1)
    channels = [
        cv2.convertScaleAbs(level * np.exp(tint + (1 + drift) * light) + sheen)
        for tint, drift in casts.T.tolist()
    ]
    return np.asarray(cv2.merge(channels))


def _grooves(shape: tuple[int, int], mm_per_px: float, rng: np.random.Generator) -> Field:
    """Gently curved lines, steps and bands of any width, each lighter or darker than the last."""
    rows, columns = (mm_per_px * np.arange(side, dtype=np.float32) for side in shape)
    light = np.zeros(shape, np.float32)
    for _ in range(rng.integers(1, 3)):
        widths = np.exp(rng.normal(rng.uniform(1.8, 4), 1.2, 400)).clip(3, 250).astype(int)
        levels = rng.laplace(0, rng.uniform(0.05, 0.3), 400) * (1 + 12 / widths)
        profile = np.resize(np.repeat(levels.clip(-1.8, 1.1), widths), 4096)  # Tenths of a mm.
        profile = cv2.GaussianBlur(profile.astype(np.float32), (0, 0), rng.uniform(1, 5)).ravel()
        angle = rng.normal(0, rng.choice((0.05, 1.5)))
        across = rows[:, None] * math.cos(angle) + columns * math.sin(angle)
        across += (columns - columns.mean()) ** 2 * rng.normal(0, 1e-3)
        where = (clouds(rng, shape, 45 / mm_per_px) * rng.uniform(2, 40) + 1).clip(0, 1)
        light += profile[(10 * across).astype(np.int32) & 4095] * where
    return light


def _molding(shape: tuple[int, int], mm_per_px: float, rng: np.random.Generator) -> Field:
    """The logarithm of the light on letters, ribs and hatching."""
    y, x = (mm_per_px * np.arange(side, dtype=np.float32) for side in shape)
    y, letters = y[:, None], np.zeros(shape, np.float32)
    for _ in range(rng.integers(2, 9)):
        height_px = math.exp(rng.uniform(0.8, 3.6)) / mm_per_px
        words = any_lettering("".join(rng.choice(SIGNS, 9)), height_px, rng)
        under = letters[rng.integers(shape[0]) :, rng.integers(shape[1] // 2) :]
        under[: len(words), : words.shape[1]] = words[: len(under), : under.shape[1]]
    height = letters.copy()
    for _ in range(rng.integers(0, 6)):
        across = y - rng.uniform(0, y.max()) + x * rng.normal(0, 0.1) + x**2 * rng.normal(0, 4e-4)
        height += np.clip(rng.uniform(0.6, 4) - abs(across) / rng.uniform(0.3, 1.5), 0, 1)
    soft = cv2.GaussianBlur(height, (0, 0), rng.uniform(0.2, 0.8) / mm_per_px)
    along, down = (cv2.Sobel(soft, -1, dx, 1 - dx) / (8 * mm_per_px) for dx in (1, 0))
    light = soft * rng.normal(-0.1, 0.4) + along * rng.normal(0, 0.8) + down * rng.normal(0, 0.8)
    light += np.hypot(along, down) * rng.normal(0, 0.6)
    fields = clouds(rng, shape, 40 / mm_per_px)
    for hatched in ((fields > 0) * (1 - letters), letters * (fields < 0)):
        angle, pitch_mm = rng.uniform(0, math.pi), math.exp(rng.uniform(-0.2, 1.7))
        ridges = np.sin((x * math.cos(angle) + y * math.sin(angle)) * (math.tau / pitch_mm))
        ridges = np.tanh(ridges * rng.uniform(1, 3))
        light += (ridges + rng.normal(0, 0.5) * ridges**2) * hatched * rng.uniform(0, 0.6)
    return np.asarray(light, np.float32)

"""What the tire lies on."""

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from sim.render.paint import Field, clouds, paint, turn
from sim.render.scene import Camera, Conveyor, Ground

_PAINTS = ((225, 50, 45), (238, 208, 50), (238, 238, 232), (50, 90, 200))


def draw_ground(conveyor: Conveyor, camera: Camera) -> Pixels:
    """The empty conveyor, in RGB."""
    rng = np.random.default_rng(conveyor.seed)
    height, width = camera.height_px, camera.width_px
    phase = (np.arange(width) * camera.mm_per_px / conveyor.pitch_mm + rng.random()) % 1
    lengthwise = clouds(rng, (height, 1), 3 / camera.mm_per_px)
    if conveyor.ground is Ground.ROLLERS:
        shade = (1 + 0.05 * lengthwise) * _roller(phase.astype(np.float32), rng)
    elif conveyor.ground is Ground.YARD:
        shade = _yard(height, width, rng)
    else:
        stains = 0.08 if conveyor.ground is Ground.DARK_BELT else 0.012
        blotches = clouds(rng, (height, width), 90 / camera.mm_per_px) + lengthwise / 2
        shade = (1 + stains * blotches).astype(np.float32)
    tint = 255 * conveyor.level * rng.uniform(0.97, 1.03, 3)
    return np.asarray(cv2.merge([cv2.convertScaleAbs(shade, alpha=gain) for gain in tint]))


def spill_paint(picture: Pixels, mm_per_px: float, rng: np.random.Generator) -> None:
    """Drops from the stamps, as large as marks and in their colors."""
    drop = np.zeros((64, 64), np.float32)
    cv2.circle(drop, (32, 32), 28, 1.0, -1)
    for _ in range(rng.integers(4, 14)):
        size = np.diag(rng.uniform(0.85, 1.15, 2)) * rng.uniform(6, 16) / 56 / mm_per_px
        at_px = rng.random(2) * picture.shape[1::-1]
        color = _PAINTS[rng.integers(len(_PAINTS))]
        paint(picture, drop, color, at_px, turn(rng.uniform(0, 180)) @ size)


def _roller(phase: Field, rng: np.random.Generator) -> Field:
    """Steel cylinders with a highlight, and dark gaps between them."""
    across = (phase - 0.5) / rng.uniform(0.33, 0.46)
    body = 0.45 + 0.6 * np.sqrt(np.maximum(1 - across**2, 0))
    highlight = rng.uniform(0.3, 0.9) * np.exp(-(((across - rng.uniform(-0.3, 0.3)) / 0.13) ** 2))
    return np.where(abs(across) < 1, body + highlight, rng.uniform(0.08, 0.25)).astype(np.float32)


def _yard(height: int, width: int, rng: np.random.Generator) -> Field:
    """Shapes of every size that hide each other (the dead leaves model), and some round ones."""
    log, side = np.zeros((height, width), np.float32), min(height, width)
    contrast = rng.uniform(0.1, 0.9)
    for size in np.sort(np.minimum(0.02 / rng.random(rng.choice((0, 10, 150))), 0.6))[::-1]:
        corners = rng.random(2) * (width, height) + rng.normal(0, size * side, (5, 2))
        cv2.fillConvexPoly(log, cv2.convexHull(corners.astype(np.int32)), rng.normal(0, contrast))
    if rng.random() < 0.15:
        wires = np.arange(max(height, width)) % rng.integers(4, 16) < 2
        log += rng.normal(0, 0.8) * (wires[:width] | wires[:height, None])
    for _ in range(rng.integers(4)):  # A wheel arch, or the tires of a heap.
        x, y = (rng.normal(0.5, rng.choice((0.06, 0.35)), 2) * (width, height)).astype(int).tolist()
        radius, tone = round(rng.uniform(0.3, 0.7) * side), rng.uniform(-2.5, 0)
        cv2.circle(log, (x, y), radius, tone, cv2.FILLED if rng.random() < 0.5 else radius // 3)
    for cell in (2, 6, side / 5):
        log += clouds(rng, log.shape, cell) * (0.3 * rng.random() ** 2)
    return np.asarray(np.exp(log))

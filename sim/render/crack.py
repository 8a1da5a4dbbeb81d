"""A crack in the sidewall: a jagged dark line that tapers at both ends."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from sim.render.paint import paint, turn
from sim.render.scene import Scene
from sim.render.view import View

_TEXEL_MM = 0.1
_STEP_MM = 1.0


@dataclass(frozen=True)
class TrueCrack:
    """`path_px` is its center line in the picture."""

    path_px: tuple[tuple[float, float], ...]
    length_mm: float
    width_mm: float


def draw_crack(
    picture: Pixels, scene: Scene, view: View, bearing_deg: float, rng: np.random.Generator
) -> TrueCrack:
    length_mm, width_mm = rng.uniform(20, 50), rng.uniform(0.8, 1.3)
    steps = round(length_mm / _STEP_MM)
    heading = np.cumsum(rng.normal(0, 0.1, steps)) + rng.normal(0, 0.3, steps)
    path_mm = np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]), axis=0) * _STEP_MM
    path_mm = path_mm @ turn(rng.uniform(0, 180)).T
    path_mm -= (path_mm.min(axis=0) + path_mm.max(axis=0)) / 2
    half_mm = path_mm.max(axis=0) + 2

    columns, rows = (2 * np.ceil(half_mm / _TEXEL_MM) + 1).astype(int)
    gap = np.zeros((rows, columns), np.float32)
    texels = np.round(path_mm / _TEXEL_MM + (columns // 2, rows // 2)).astype(int).tolist()
    taper = np.sin(np.linspace(0.08, math.pi - 0.08, steps - 1)) ** 0.35
    widths = width_mm * taper * rng.uniform(0.8, 1.2, steps - 1) / _TEXEL_MM
    for start, end, width in zip(texels[:-1], texels[1:], widths, strict=True):
        cv2.line(gap, start, end, 1.0, max(round(width), 1))

    clearance = min((half_mm[1] + 8) / (view.outer_mm - view.bore_mm), 0.5)
    at_px, px_per_mm = view.spot(bearing_deg, rng.uniform(clearance, 1 - clearance))
    placing = px_per_mm * _TEXEL_MM
    lit_lip_px = at_px + turn(rng.uniform(0, 360))[0] * 0.5 / view.mm_per_px
    lip = (255 * scene.rubber_level * 1.5,) * 3
    paint(picture, gap * np.float32(rng.uniform(0, 0.5)), lip, lit_lip_px, placing)
    paint(picture, gap * np.float32(rng.uniform(*scene.crack_depth)), (0, 0, 0), at_px, placing)
    path_px = tuple((x, y) for x, y in (at_px + path_mm @ px_per_mm.T).tolist())
    return TrueCrack(path_px, length_mm, width_mm)

"""A bare tire on the ground: shadow, tread, inner liner and upper sidewall."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from sim.render.clutter import Clutter
from sim.render.paint import Points
from sim.render.scene import Scene
from sim.render.sidewall import draw_sidewall
from sim.render.view import View

_SUBPIXEL_BITS = 4
_SHADOW_SHRINK = 8
_STRIPES = ((215, 50, 45), (230, 200, 50), (225, 225, 220), (60, 110, 210), (60, 170, 90))


def draw_tire(picture: Pixels, scene: Scene, view: View, rng: np.random.Generator) -> None:
    width_mm = view.size.width_mm
    outline = np.vstack([view.circle(view.outer_mm), view.circle(view.outer_mm, width_mm)])
    margin_px = 60 / view.mm_per_px
    low = np.maximum(outline.min(axis=0) - margin_px, 0).astype(int)
    high = np.minimum(outline.max(axis=0) + margin_px, picture.shape[1::-1]).astype(int)
    if (high - low < 2 * _SHADOW_SHRINK).any():
        return
    box = np.s_[low[1] : high[1], low[0] : high[0]]
    tint = 255 * rng.uniform(0.96, 1.04, 3)
    _cast_shadow(picture[box], view, low, rng)
    _draw_underside(picture, scene, view, tint * scene.rubber_level, rng)
    _draw_face(picture, draw_sidewall(scene, view, rng), view, tint)


def _fixed(points: Points) -> NDArray[np.int32]:
    return np.asarray(np.round(points * 2**_SUBPIXEL_BITS), np.int32)


def _cast_shadow(ground: Pixels, view: View, corner_px: Points, rng: np.random.Generator) -> None:
    height, width = ground.shape[:2]
    light = np.full((height // _SHADOW_SHRINK, width // _SHADOW_SHRINK, 3), 255, np.uint8)
    shift_px = rng.uniform(-14, 14, 2) / view.mm_per_px - corner_px
    edges = [view.circle(r, view.size.width_mm) for r in (view.outer_mm + 10, view.bore_mm - 8)]
    ring = [_fixed((edge + shift_px) / _SHADOW_SHRINK) for edge in edges]
    cv2.fillPoly(light, ring, (rng.uniform(110, 210),) * 3, shift=_SUBPIXEL_BITS)
    soft = cv2.GaussianBlur(light, (0, 0), rng.uniform(4, 12) / view.mm_per_px / _SHADOW_SHRINK)
    ground[:] = cv2.multiply(ground, cv2.resize(soft, (width, height)), scale=1 / 255)


def _draw_underside(
    picture: Pixels, scene: Scene, view: View, rubber: Points, rng: np.random.Generator
) -> None:
    """Rings from the lower sidewall upward, each hiding those below it."""
    width_mm = view.size.width_mm

    def fill(edges: list[Points], color: Points) -> None:
        polygons = [_fixed(edge) for edge in edges]
        cv2.fillPoly(picture, polygons, color.tolist(), cv2.LINE_AA, _SUBPIXEL_BITS)

    def ring(inner_mm: float, outer_mm: float, depth_mm: float, color: Points) -> None:
        fill([view.circle(inner_mm, depth_mm), view.circle(outer_mm, depth_mm)], color)

    liner = rubber * rng.uniform(0.2, 0.55)
    ring(view.bore_mm, view.outer_mm - 1, width_mm, liner)
    ring(view.bore_mm, view.bore_mm + 9, width_mm, liner * rng.uniform(1.0, 1.3))
    tread = rubber * rng.uniform(0.55, 1.0)
    bands = 40
    colors = [tread * (0.4 if band % 8 == 0 and band else 1) for band in range(bands)]
    if Clutter.TREAD_STRIPES in scene.clutter:
        for band in rng.integers(3, bands - 3, rng.integers(1, 4)):
            colors[band] = np.array(_STRIPES[rng.integers(len(_STRIPES))]) * rng.uniform(0.6, 1)
    for band in reversed(range(bands)):
        # Each band reaches inward, under the next, so that no ground shows between the two.
        depth_mm = (band + 1) / bands * width_mm
        ring(view.outer_mm - 8, view.outer_mm - 1, depth_mm, colors[band])
    for lower_mm, upper_mm in ((0.02, 0.2), (0.8, 0.98)):
        lower, upper = (view.circle(view.outer_mm - 1, d * width_mm) for d in (lower_mm, upper_mm))
        outward = ((upper - lower) * (lower - lower.mean(axis=0))).sum(axis=1) > 0
        grooves = list(_fixed(np.stack([lower, upper], axis=1)[::5][outward[::5]]))
        thickness = max(round(3 / view.mm_per_px), 1)
        dark = (tread * 0.45).tolist()
        cv2.polylines(picture, grooves, False, dark, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def _draw_face(picture: Pixels, sidewall: NDArray[np.float32], view: View, tint: Points) -> None:
    edge = view.circle(view.outer_mm)
    left, top = np.maximum(edge.min(axis=0) - 2, 0).astype(int)
    right, bottom = np.minimum(edge.max(axis=0) + 3, picture.shape[1::-1]).astype(int)
    if right <= left:
        return
    rows, columns = sidewall.shape
    wrapped = np.hstack([sidewall, sidewall[:, :1]])
    colored = cv2.merge([cv2.convertScaleAbs(wrapped, alpha=gain) for gain in tint])
    span_mm = view.outer_mm - view.bore_mm
    for start in range(top, bottom, 64):  # A band at a time stays in the processor's cache.
        band = np.s_[start : min(start + 64, bottom), left:right]
        radius_mm, bearing = view.polar(*band)
        inward_mm = view.outer_mm - radius_mm
        x, y = bearing * (columns / math.tau), inward_mm * ((rows - 1) / span_mm)
        face = cv2.remap(colored, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        alpha = np.clip(np.minimum(inward_mm, span_mm - inward_mm) / view.mm_per_px + 0.5, 0, 1)
        picture[band] = cv2.blendLinear(face, picture[band], alpha, 1 - alpha)

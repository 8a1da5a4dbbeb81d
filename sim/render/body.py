"""A bare tire on the ground: shadow, tread, inner liner and upper sidewall."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from sim.render.clutter import Clutter
from sim.render.light import shade
from sim.render.paint import Field, Points, turn
from sim.render.scene import Lamp, Scene
from sim.render.skin import Skin
from sim.render.view import View
from sim.render.wheel import wheel_skin

_SAG_MM = 0.8
_SUBPIXEL_BITS = 4
_SHADOW_TEXEL_MM = 3.2
_LONG_SHADOW_LEVEL = 35
_STRIPES = ((215, 50, 45), (230, 200, 50), (225, 225, 220), (60, 110, 210), (60, 170, 90))


def draw_tire(
    picture: Pixels, scene: Scene, view: View, skin: Skin, rng: np.random.Generator
) -> Field:
    """Returns the light (height, width) that a matte coat on the sidewall would reflect."""
    light = np.zeros(picture.shape[:2], np.float32)
    width_mm = view.size.width_mm
    outline = np.vstack([view.circle(view.outer_mm), view.circle(view.outer_mm, width_mm)])
    margin_px = 60 / view.mm_per_px
    low = np.maximum(outline.min(axis=0) - margin_px, 0).astype(int)
    high = np.minimum(outline.max(axis=0) + margin_px, picture.shape[1::-1]).astype(int)
    if (high - low < 2 * _SHADOW_TEXEL_MM / view.mm_per_px).any():
        return light
    tint = 255 * rng.uniform(0.96, 1.04, 3)
    if scene.bar:
        _cast_long_shadow(picture, view, scene.bar)
    _cast_shadow(picture[low[1] : high[1], low[0] : high[0]], view, low, rng)
    _draw_underside(picture, scene, view, tint * scene.rubber_level, rng)
    if scene.on_a_wheel:
        _draw_skin(
            picture, light, scene, view, wheel_skin(scene, view, rng), tint, np.zeros((2, 1))
        )
    sag_mm = rng.normal(0, _SAG_MM, (2, 4)) / (1, 1, 2, 3)
    _draw_skin(picture, light, scene, view, skin, tint, sag_mm)
    return light


def _fixed(points: Points) -> NDArray[np.int32]:
    return np.asarray(np.round(points * 2**_SUBPIXEL_BITS), np.int32)


def _cast_shadow(ground: Pixels, view: View, corner_px: Points, rng: np.random.Generator) -> None:
    height, width = ground.shape[:2]
    shrink = max(round(_SHADOW_TEXEL_MM / view.mm_per_px), 1)
    light = np.full((height // shrink, width // shrink, 3), 255, np.uint8)
    shift_px = rng.uniform(-14, 14, 2) / view.mm_per_px - corner_px
    edges = [view.circle(r, view.size.width_mm) for r in (view.outer_mm + 10, view.bore_mm - 8)]
    ring = [_fixed((edge + shift_px) / shrink) for edge in edges]
    cv2.fillPoly(light, ring, (rng.uniform(110, 210),) * 3, shift=_SUBPIXEL_BITS)
    soft = cv2.GaussianBlur(light, (0, 0), rng.uniform(4, 12) / view.mm_per_px / shrink)
    ground[:] = cv2.multiply(ground, cv2.resize(soft, (width, height)), scale=1 / 255)


def _cast_long_shadow(picture: Pixels, view: View, bar: Lamp) -> None:
    """Each slice of the tire throws its ring away from the bar, the farther the higher it lies."""
    height, width = picture.shape[:2]
    shrink = max(round(_SHADOW_TEXEL_MM / view.mm_per_px), 1)
    light = np.full((height // shrink, width // shrink, 3), 255, np.uint8)
    away = -turn(bar.bearing_deg)[:, 0] / math.tan(math.radians(bar.elevation_deg))
    edges = [view.circle(r, view.size.width_mm) for r in (view.outer_mm, view.bore_mm)]
    for height_mm in np.linspace(0, view.size.width_mm, 12):
        ring = [_fixed((edge + away * height_mm / view.mm_per_px) / shrink) for edge in edges]
        cv2.fillPoly(light, ring, (_LONG_SHADOW_LEVEL,) * 3, shift=_SUBPIXEL_BITS)
    soft = cv2.GaussianBlur(light, (0, 0), bar.size_deg / _SHADOW_TEXEL_MM)
    picture[:] = cv2.multiply(picture, cv2.resize(soft, (width, height)), scale=1 / 255)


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
    ring(view.bore_mm, view.bore_mm + 9, width_mm, liner * rng.uniform(1.0, 1.5))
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
    if rng.random() < 0.4:  # The bead's base, which slopes down from its heel to its toe.
        toe_mm = view.bore_mm - rng.uniform(2, 8)
        fill([view.circle(toe_mm, 15), view.circle(view.bore_mm + 12)], liner * rng.uniform(1, 1.3))
    for lower_mm, upper_mm in ((0.02, 0.2), (0.8, 0.98)):
        lower, upper = (view.circle(view.outer_mm - 1, d * width_mm) for d in (lower_mm, upper_mm))
        outward = ((upper - lower) * (lower - lower.mean(axis=0))).sum(axis=1) > 0
        grooves = list(_fixed(np.stack([lower, upper], axis=1)[::5][outward[::5]]))
        thickness = max(round(3 / view.mm_per_px), 1)
        dark = (tread * 0.45).tolist()
        cv2.polylines(picture, grooves, False, dark, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def _draw_skin(
    picture: Pixels,
    light: Field,
    scene: Scene,
    view: View,
    skin: Skin,
    tint: Points,
    sag_mm: Points,
) -> None:
    inner_mm, outer_mm = skin.radii_mm
    edge = view.circle(outer_mm)
    left, top = np.maximum(edge.min(axis=0) - 4, 0).astype(int).tolist()
    right, bottom = np.minimum(edge.max(axis=0) + 5, picture.shape[1::-1]).astype(int).tolist()
    if right <= left or bottom <= top:
        return
    shaded = shade(skin, scene)
    rows, columns = skin.height_mm.shape
    radii_mm, bearings = view.polar(np.s_[top:bottom, left:right], sag_mm)
    for start in range(0, bottom - top, 64):  # A band at a time stays in the processor's cache.
        band = np.s_[top + start : min(top + start + 64, bottom), left:right]
        inward_mm = outer_mm - radii_mm[start : start + 64]
        x = bearings[start : start + 64] * (columns / math.tau) - skin.turned
        x -= columns * np.floor(x / columns)
        y = inward_mm * ((rows - 1) / (outer_mm - inner_mm))
        level, light[band] = (
            cv2.remap(each, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE) for each in shaded
        )
        inside_mm = np.minimum(inward_mm, outer_mm - inner_mm - inward_mm)
        alpha = np.clip(inside_mm / view.mm_per_px + 0.5, 0, 1)
        face = cv2.merge([cv2.convertScaleAbs(level, alpha=gain) for gain in tint])
        picture[band] = cv2.blendLinear(face, picture[band], alpha, 1 - alpha)

"""Shades rubber under lamps that stand still, by a reflectance map (Horn).

Under distant lamps, brightness depends only on the slope of the surface. So it is worked out once
for every slope, and then looked up. Rubber reflects a little light diffusely (Lambert) and about
as much as gloss (GGX), so much of what a picture shows is the lamps.
"""

import functools
import math

import cv2
import numpy as np

from sim.render.paint import Field
from sim.render.scene import Camera, Lamp, Scene
from sim.render.skin import Skin

_ALBEDO = 0.04
_FRESNEL = 0.04
_MATTE_ROUGHNESS = 0.6
_WET_ROUGHNESS = 0.25
_AMBIENT = 0.08  # Of the lamps' light, thrown back by the hood and the belt.
_LAMP_DISTANCE_MM = 1200.0
_WHITE_LEVEL = 0.85
_STEEPEST = 2.0
_SLOPES = 129
_BAND_TEXELS = 80_000


def shade(skin: Skin, scene: Scene) -> tuple[Field, Field]:
    """The brightness (0 to 1) of each texel, and the light on it (1 where it is flat)."""
    rows, columns = skin.height_mm.shape
    inner_mm, outer_mm = skin.radii_mm
    table = _reflectance_map(scene.lamps)
    flat_light, flat_matte, flat_wet = table[_SLOPES // 2, _SLOPES // 2].tolist()
    exposure = scene.rubber_level / (_ALBEDO + flat_matte + scene.gloss * (flat_wet - flat_matte))
    bearing = (np.arange(columns, dtype=np.float32) + skin.turned) * (math.tau / columns)
    cos, sin = np.cos(bearing), np.sin(bearing)
    # Away from the axis, lamps and lens are seen at a slant, as if the surface leaned outward.
    lean_per_mm = float(1 / _LAMP_DISTANCE_MM + 1 / scene.camera.distance_mm) / 2
    steps = (_SLOPES - 1) / (2 * _STEEPEST)
    x0, y0 = (_SLOPES // 2 - steps * lean_per_mm * float(each) for each in scene.offset_mm)
    radius_mm = np.linspace(outer_mm, inner_mm, rows, dtype=np.float32)[:, None]
    per_row = steps * rows / (outer_mm - inner_mm) / 2
    per_column = steps * columns / (math.tau * radius_mm) / 2
    level, light = np.empty((2, rows, columns), np.float32)
    band_rows = _BAND_TEXELS // columns + 1
    for top in range(0, rows, band_rows):  # A band at a time stays in the processor's cache.
        band, above = np.s_[top : top + band_rows], min(top, 1)
        height_mm = skin.height_mm[top - above : top + band_rows + 1]
        own = np.s_[above : above + len(level[band])]
        outward = np.asarray(cv2.Sobel(height_mm, -1, 0, 1, ksize=1, scale=-per_row), np.float32)[
            own
        ]
        outward -= steps * lean_per_mm * radius_mm[band]
        around = cv2.Sobel(height_mm[own], -1, 1, 0, ksize=1) * per_column[band]
        x, y = outward * cos - around * sin + x0, outward * sin + around * cos + y0
        diffuse, matte, wet = cv2.split(
            cv2.remap(table, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        )
        gloss = matte + (wet - matte) * skin.gloss[band].clip(0, 1)
        light[band] = diffuse * skin.openness[band]
        level[band] = (_ALBEDO * skin.albedo[band] * diffuse + gloss) * skin.openness[band]
        level[band] *= exposure
        if skin.white is not None:
            level[band] += skin.white[band] * (_WHITE_LEVEL * light[band] - level[band])
    return level, light / np.float32(flat_light)


def falloff(bar: Lamp, camera: Camera) -> Field:
    """(height, width): its light on level rubber, by the inverse square and the cosine."""
    assert bar.distance_mm, "a distant lamp lights all alike"
    elevation, bearing = math.radians(bar.elevation_deg), math.radians(bar.bearing_deg)
    foot_mm = bar.distance_mm * math.cos(elevation) * np.exp(1j * bearing)
    x, y = np.linspace(-0.5, 0.5, 48) * [[camera.width_px], [camera.height_px]] * camera.mm_per_px
    reach_mm = np.hypot(abs(x + 1j * y[:, None] - foot_mm), bar.distance_mm * math.sin(elevation))
    light = (bar.power * (bar.distance_mm / reach_mm) ** 3).astype(np.float32)
    return np.asarray(cv2.resize(light, (camera.width_px, camera.height_px)), np.float32)


@functools.lru_cache(maxsize=8)
def _reflectance_map(lamps: tuple[Lamp, ...]) -> Field:
    """By slope in y and in x: the diffuse light (1 if flat), and matte and wet rubber's gloss."""
    slope_y, slope_x = np.mgrid[
        -_STEEPEST : _STEEPEST : _SLOPES * 1j, -_STEEPEST : _STEEPEST : _SLOPES * 1j
    ]
    normal = np.dstack([-slope_x, -slope_y, np.ones_like(slope_x)]).astype(np.float32)
    normal /= np.linalg.norm(normal, axis=2, keepdims=True)
    table = np.zeros((_SLOPES, _SLOPES, 3), np.float32)
    for lamp in lamps:
        bearing, elevation = math.radians(lamp.bearing_deg), math.radians(lamp.elevation_deg)
        sideways = math.cos(elevation) * np.array([math.cos(bearing), math.sin(bearing)])
        toward = np.append(sideways, math.sin(elevation)).astype(np.float32)
        halfway = toward + np.array([0, 0, 1], np.float32)
        lit = np.maximum(normal @ toward, 0)
        facing = np.maximum(normal @ (halfway / np.linalg.norm(halfway)), 0)
        table[..., 0] += lamp.power * lit
        for channel, roughness in ((1, _MATTE_ROUGHNESS), (2, _WET_ROUGHNESS)):
            spread = roughness**4 + (math.radians(lamp.size_deg) / 2) ** 2  # A large lamp blurs.
            facets = spread / (facing**2 * (spread - 1) + 1) ** 2
            unmasked = lit / ((lit + 0.1) * (normal[..., 2] + 0.1))
            table[..., channel] += lamp.power * _FRESNEL * facets * unmasked / 4
    table /= table[_SLOPES // 2, _SLOPES // 2, 0] * (1 + _AMBIENT)
    table[..., 0] += _AMBIENT / (1 + _AMBIENT)
    return table

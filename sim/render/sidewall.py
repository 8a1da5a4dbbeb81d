"""One tire's sidewall, unrolled and lit. Rows run from shoulder to bead, columns clockwise."""

import math

import cv2
import numpy as np

from sim.render.clutter import Clutter
from sim.render.mold import Mold, engrave, write
from sim.render.paint import Field, clouds, lettering
from sim.render.scene import Scene
from sim.render.view import View

_WHITE_LEVEL = 0.85
_SAG_MM = 0.8


def draw_sidewall(scene: Scene, view: View, rng: np.random.Generator) -> Field:
    """The brightness (0 to 1) of the upper sidewall, with texels about a pixel in size."""
    texel_mm = view.mm_per_px
    rows = round((view.outer_mm - view.bore_mm) / texel_mm)
    shape = (rows, round(math.tau * view.radius_mm(0.6) / texel_mm))
    mold = engrave(scene.mold, scene.size, shape)
    turned = _rotation(scene, mold, texel_mm, rng)
    across = np.linspace(1, 0, rows, dtype=np.float32)[:, None]
    bearing = np.linspace(0, math.tau, shape[1], endpoint=False, dtype=np.float32)
    toward_light = np.roll(bearing, -turned) - np.float32(math.radians(scene.light_deg))

    height_mm = _date_code(scene.mold, shape, texel_mm, rng) + _flash(shape, texel_mm, rng)
    if scene.photographed_relief is None:
        shade = _lit(height_mm + mold.height_mm, toward_light, scene.side_light, texel_mm)
        shade *= mold.finish
    else:
        shade = _lit(height_mm, toward_light, scene.side_light, texel_mm)
        shade *= cv2.resize(scene.photographed_relief, shape[::-1])
    shade += clouds(rng, shape, max(0.9 / texel_mm, 1.5)) * np.float32(rng.uniform(0.015, 0.05))
    shade += clouds(rng, shape, 25 / texel_mm) * np.float32(rng.uniform(0.005, 0.035))
    shade *= _bulge(mold, across, toward_light, scene.side_light, rng)
    shade *= np.float32(scene.rubber_level)

    _add_dust(shade, texel_mm, rng)
    if Clutter.RELEASE_FILM in scene.clutter:
        film = np.clip(clouds(rng, shape, rng.uniform(15, 50) / texel_mm) - 0.8, 0, 1)
        shade += film * np.float32(rng.uniform(0.04, 0.16))
    if Clutter.BEAD_GLARE in scene.clutter:
        _add_glare(shade, across, toward_light, rng)
    if Clutter.WHITE_LETTERS in scene.clutter:
        shade += mold.brand * (np.float32(_WHITE_LEVEL) - shade)
    return _sagged(np.roll(shade, turned, axis=1), across, bearing, texel_mm, rng)


def _rotation(scene: Scene, mold: Mold, texel_mm: float, rng: np.random.Generator) -> int:
    """Any, in columns, at which no mark lands on white lettering."""
    columns = mold.brand.shape[1]
    clear = np.ones(columns, np.bool_)
    if Clutter.WHITE_LETTERS in scene.clutter:
        near = np.convolve(mold.brand.any(axis=0), np.ones(round(32 / texel_mm)), "same") > 0
        for mark in scene.marks:
            clear &= ~near[(round(mark.bearing_deg / 360 * columns) - np.arange(columns)) % columns]
    return int(rng.choice(np.flatnonzero(clear) if clear.any() else columns))


def _date_code(
    mold: int, shape: tuple[int, int], texel_mm: float, rng: np.random.Generator
) -> Field:
    """A plate in the mold that is changed every week."""
    height_mm = np.zeros(shape, np.float32)
    digits = lettering(f"{rng.integers(1, 53):02}{rng.integers(24, 30)}", 6.5 / texel_mm)
    write(height_mm, 0.45 * digits, mold * 0.37 % 1, 0.42)
    return height_mm


def _flash(shape: tuple[int, int], texel_mm: float, rng: np.random.Generator) -> Field:
    """Thin fins of rubber, where the parts of the mold meet."""
    rows, columns = shape
    height_mm = np.zeros(shape, np.float32)
    for _ in range(rng.integers(0, 4)):
        left, length = rng.integers(columns), round(rng.uniform(8, 90) / texel_mm)
        if rng.random() < 0.6:
            fin = height_mm[round(rng.choice((0.13, 0.97)) * rows), left : left + length]
        else:
            fin = height_mm[: min(length, round(0.13 * rows)), left]
        fin += rng.uniform(0.2, 0.7) * np.sin(np.linspace(0, math.pi, len(fin))) ** 0.5
    return height_mm


def _lit(height_mm: Field, toward_light: Field, side_light: float, texel_mm: float) -> Field:
    """Slopes that face the light are brighter; every slope loses some of the ring light."""
    smooth = cv2.GaussianBlur(height_mm, (0, 0), max(0.3 / texel_mm, 0.5))
    along = cv2.Sobel(smooth, cv2.CV_32F, 1, 0, ksize=1, scale=0.5 / texel_mm)
    inward = cv2.Sobel(smooth, cv2.CV_32F, 0, 1, ksize=1, scale=0.5 / texel_mm)
    shade = along * (np.float32(side_light) * np.sin(toward_light))
    shade += inward * (np.float32(side_light) * np.cos(toward_light))
    shade += 1 - cv2.magnitude(along, inward) * np.float32(0.2)
    return np.asarray(np.maximum(shade, 0.45), np.float32)


def _bulge(
    mold: Mold, across: Field, toward_light: Field, side_light: float, rng: np.random.Generator
) -> Field:
    """The sidewall is a cushion: darker where it rolls away, with a sheen toward the light."""
    band = np.exp(-(((across - mold.crest) / 0.2) ** 2))
    profile = 0.92 + rng.uniform(0.05, 0.3) * band
    profile -= rng.uniform(0.1, 0.35) * across**10 + rng.uniform(0, 0.2) * (1 - across) ** 14
    lean = (across - mold.crest) * (0.35 * side_light) * np.cos(toward_light)
    sheen = rng.uniform(0.1, 0.7) * side_light * band**2 * np.exp(4 * (np.cos(toward_light) - 1))
    return np.asarray(profile + lean + sheen, np.float32)


def _add_dust(shade: Field, texel_mm: float, rng: np.random.Generator) -> None:
    count = rng.choice((0, 30, 300))
    for x, y in (rng.random((count, 2)) * shade.shape[::-1]).astype(int).tolist():
        radius = round(rng.uniform(0.1, 0.6) / texel_mm)
        cv2.circle(shade, (x, y), radius, float(shade[y, x]) * rng.uniform(1.3, 2.5), cv2.FILLED)


def _add_glare(shade: Field, across: Field, toward_light: Field, rng: np.random.Generator) -> None:
    bead = np.s_[-len(shade) // 5 :]
    for _ in range(rng.integers(1, 5)):
        off_center = (toward_light + rng.uniform(0, math.tau)) % math.tau - math.pi
        arc = np.exp(-((off_center / rng.uniform(0.02, 0.3)) ** 2))
        band = np.exp(-(((across[bead] - rng.uniform(0.02, 0.08)) / rng.uniform(0.01, 0.03)) ** 2))
        shade[bead] += rng.uniform(0.4, 1.0) * band * arc


def _sagged(
    shade: Field, across: Field, bearing: Field, texel_mm: float, rng: np.random.Generator
) -> Field:
    """No two tires lie alike, and the crest, being nearer to the camera, shifts in perspective."""
    waves = np.cos(np.arange(4)[:, None] * bearing + rng.uniform(0, math.tau, (4, 1)))
    along, inward = rng.normal(0, _SAG_MM / texel_mm, (2, 4)) / (1, 1, 2, 3) @ waves
    rise = np.sin(math.pi * across)
    x = np.arange(shade.shape[1], dtype=np.float32) + rise * along.astype(np.float32)
    y = np.arange(len(shade), dtype=np.float32)[:, None] + rise * inward.astype(np.float32)
    return np.asarray(cv2.remap(shade, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP))

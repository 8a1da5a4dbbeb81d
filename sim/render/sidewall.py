"""The look of a sidewall, unrolled: rows run from the shoulder to the bead, columns clockwise."""

import math

import cv2
import numpy as np

from sim.render.clutter import Clutter
from sim.render.paint import Field, clouds, lettering
from sim.render.scene import Scene
from sim.render.view import View

_BRANDS = ("ORODON", "DORADO", "NOVADO", "CONDOR", "ROADO 100", "VELOD", "POLARO", "ODYSSO")
_SMALL_PRINT = (
    "TUBELESS RADIAL",
    "DOT 0D 8X 0420",
    "MAX LOAD 630 KG (1389 LBS)",
    "TREADWEAR 400 TRACTION A",
    "M+S",
    "OUTSIDE",
    "PLIES: 2 STEEL + 1 POLYESTER",
    "E4 0200871 S2WR2",
)
_WHITE_LEVEL = 0.85


def draw_sidewall(scene: Scene, view: View, rng: np.random.Generator) -> Field:
    """The brightness (0 to 1) of the upper sidewall, with texels about a pixel in size."""
    texel_mm = view.mm_per_px
    rows = round((view.outer_mm - view.bore_mm) / texel_mm)
    shape = (rows, round(math.tau * view.radius_mm(0.6) / texel_mm))
    across = np.linspace(1, 0, rows, dtype=np.float32)[:, None]
    bearing = np.linspace(0, math.tau, shape[1], endpoint=False, dtype=np.float32)
    toward_light = bearing - np.float32(rng.uniform(0, math.tau))

    letters, brand = _letters(scene, shape, texel_mm, rng)
    relief_mm = letters * np.float32(rng.uniform(0.3, 0.8))
    relief_mm += _ribs(across, rows * texel_mm, rng)
    _add_serrations(relief_mm, letters, texel_mm, rng)
    _add_shoulder_blocks(relief_mm, texel_mm, rng)
    shade = _lit(relief_mm, toward_light, texel_mm, rng)
    shade += letters * np.float32(rng.uniform(-0.12, 0.2))
    shade += clouds(rng, shape, max(0.9 / texel_mm, 1.5)) * np.float32(rng.uniform(0.015, 0.05))
    shade += clouds(rng, shape, 25 / texel_mm) * np.float32(rng.uniform(0.005, 0.035))
    shade *= _bulge(across, toward_light, rng) * np.float32(scene.rubber_level)

    if Clutter.RELEASE_FILM in scene.clutter:
        film = np.clip(clouds(rng, shape, rng.uniform(15, 50) / texel_mm) - 0.8, 0, 1)
        shade += film * np.float32(rng.uniform(0.04, 0.16))
    if Clutter.BEAD_GLARE in scene.clutter:
        _add_glare(shade, across, toward_light, rng)
    if Clutter.WHITE_LETTERS in scene.clutter:
        shade += brand * (np.float32(_WHITE_LEVEL) - shade)
    turned = rng.integers(shape[1]) if Clutter.WHITE_LETTERS not in scene.clutter else 0
    return np.roll(shade, turned, axis=1)


def _letters(
    scene: Scene, shape: tuple[int, int], texel_mm: float, rng: np.random.Generator
) -> tuple[Field, Field]:
    """The coverage of all lettering, and of the brand alone, which keeps clear of the marks."""
    rows, columns = shape
    letters, brand = np.zeros(shape, np.float32), np.zeros(shape, np.float32)

    def write(layer: Field, words: Field, turns: float, across: float) -> None:
        top = max(round((1 - across) * rows - len(words) / 2), 0)
        span = (round(turns * columns) + np.arange(words.shape[1])) % columns
        layer[top : top + len(words), span] = words[: rows - top]

    height = min(rng.uniform(11, 30) / texel_mm, 0.28 * rows)
    name = lettering(str(rng.choice(_BRANDS)), height, rng.uniform(0.03, 0.1))
    size = scene.size
    aspect = 5 * round((size.outer_diameter_mm - size.rim_diameter_mm) / size.width_mm * 10)
    code = f"{size.width_mm:.0f}/{aspect} R{size.rim_diameter_mm / 25.4:.0f} 90H"
    start, across = rng.random(), rng.uniform(0.52, 0.66)
    for turns in (start, start + 0.5):
        write(brand, name, turns, across)
        write(letters, lettering(code, height * 0.6), turns + 0.27, across)
    for place, words in enumerate(rng.permutation(_SMALL_PRINT)):
        small = lettering(str(words), rng.uniform(2.5, 5.5) / texel_mm)
        write(letters, small, start + (place + 0.3 * rng.random()) / 8, rng.uniform(0.2, 0.36))
    letters = np.maximum(letters, brand)
    for mark in scene.marks:
        reach = round(16 / texel_mm)
        brand[:, (round(mark.bearing_deg / 360 * columns) + np.arange(-reach, reach)) % columns] = 0
    return letters, brand


def _ribs(across: Field, span_mm: float, rng: np.random.Generator) -> Field:
    """The bead's ledge, the rim line and the mold's other concentric ribs."""
    places = [rng.uniform(0.05, 0.09), rng.uniform(0.12, 0.17), rng.uniform(0.78, 0.86)]
    height_mm = np.zeros_like(across)
    for place in (*places, *rng.uniform(0.1, 0.85, rng.integers(0, 4))):
        distance = (across - place) * span_mm / rng.uniform(0.5, 1.4)
        height_mm += rng.uniform(0.25, 0.8) * np.exp(-(distance**2))
    return height_mm


def _add_serrations(
    relief_mm: Field, letters: Field, texel_mm: float, rng: np.random.Generator
) -> None:
    rows, columns = relief_mm.shape
    for _ in range(rng.integers(0, 4)):
        top = int(rng.uniform(0.2, 0.55) * rows)
        left = rng.integers(columns * 3 // 4)
        bottom, right = top + int(rng.uniform(0.08, 0.3) * rows), left + rng.integers(columns // 2)
        box = np.s_[top:bottom, left:right]
        y, x = (np.arange(side, dtype=np.float32) for side in relief_mm[box].shape)
        pitch = rng.uniform(1.2, 2.6) / texel_mm
        # A pixel averages ridges finer than itself away.
        depth_mm = rng.uniform(0.04, 0.14) * math.exp(-((2 / pitch) ** 4))
        ridges = np.sin((x + y[:, None] * rng.uniform(-0.8, 0.8)) * (math.tau / pitch))
        relief_mm[box] += depth_mm * ridges * (1 - letters[box])


def _add_shoulder_blocks(relief_mm: Field, texel_mm: float, rng: np.random.Generator) -> None:
    """The ends of the tread's grooves."""
    rows, columns = relief_mm.shape
    count = rng.integers(56, 84)
    phase = np.arange(columns) * count / columns % 1
    length = round(min(rng.uniform(4, 14) / texel_mm, 0.12 * rows))
    fading = np.linspace(1, 0.3, length, dtype=np.float32)[:, None]
    relief_mm[:length] -= fading * (phase < rng.uniform(0.1, 0.22)) * rng.uniform(0.4, 1.2)


def _lit(relief_mm: Field, toward_light: Field, texel_mm: float, rng: np.random.Generator) -> Field:
    """Slopes that face the light are brighter; every slope loses some of the ring light."""
    smooth = cv2.GaussianBlur(relief_mm, (0, 0), max(0.3 / texel_mm, 0.5))
    along = cv2.Sobel(smooth, cv2.CV_32F, 1, 0, ksize=1, scale=0.5 / texel_mm)
    inward = cv2.Sobel(smooth, cv2.CV_32F, 0, 1, ksize=1, scale=0.5 / texel_mm)
    side_light = np.float32(rng.uniform(0.3, 0.9))
    shade = along * (side_light * np.sin(toward_light))
    shade += inward * (side_light * np.cos(toward_light) + np.float32(rng.uniform(-0.15, 0.15)))
    shade += 1 - cv2.magnitude(along, inward) * np.float32(rng.uniform(0.08, 0.3))
    return np.asarray(np.maximum(shade, 0.45), np.float32)


def _bulge(across: Field, toward_light: Field, rng: np.random.Generator) -> Field:
    """The sidewall is a cushion: a sheen on its crest, darker where it rolls away."""
    crest = rng.uniform(0.4, 0.65)
    profile = 0.92 + rng.uniform(0.05, 0.3) * np.exp(-(((across - crest) / 0.2) ** 2))
    profile -= rng.uniform(0.1, 0.35) * across**10 + rng.uniform(0, 0.2) * (1 - across) ** 14
    lean = (across - crest) * rng.uniform(0.05, 0.35)
    return np.asarray(profile + lean * np.cos(toward_light), np.float32)


def _add_glare(shade: Field, across: Field, toward_light: Field, rng: np.random.Generator) -> None:
    bead = np.s_[-len(shade) // 5 :]
    for _ in range(rng.integers(1, 5)):
        off_center = (toward_light + rng.uniform(0, math.tau)) % math.tau - math.pi
        arc = np.exp(-((off_center / rng.uniform(0.02, 0.3)) ** 2))
        band = np.exp(-(((across[bead] - rng.uniform(0.02, 0.08)) / rng.uniform(0.01, 0.03)) ** 2))
        shade[bead] += rng.uniform(0.4, 1.0) * band * arc

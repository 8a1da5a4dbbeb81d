"""What is stuck, stamped or scrawled on a sidewall, other than its marks."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from sim.render.clutter import Clutter
from sim.render.paint import Color, Field, any_lettering, clouds, lettering, paint, turn
from sim.render.scene import PlacedMark, Scene
from sim.render.stamp import Wear, paint_mark
from sim.render.view import View

Layers = list[tuple[Field, Color]]

TEXEL_MM = 0.2
_INKS: tuple[Color, ...] = ((225, 50, 45), (235, 205, 50), (232, 232, 228), (70, 160, 95))


def draw_decals(
    picture: Pixels,
    light: Field,
    scene: Scene,
    view: View,
    free_deg: list[float],
    rng: np.random.Generator,
) -> list[tuple[Clutter, float, float]]:
    """Paint the scene's clutter at bearings taken from `free_deg`, and say where it went."""
    placed = []
    for kind, (draw, low, high) in DECALS.items():
        if kind in scene.clutter:
            at_px, px_per_mm = view.spot(free_deg.pop(), rng.uniform(low, high))
            placing = px_per_mm @ turn(rng.normal(0, 4)) * TEXEL_MM
            for coverage, color in draw(rng):
                paint(picture, coverage, color, at_px, placing, light)
            placed.append((kind, float(at_px[0]), float(at_px[1])))
    if Clutter.OLD_MARK in scene.clutter and scene.marks:
        placed.append((Clutter.OLD_MARK, *_draw_old_mark(picture, scene.marks[0], view, rng)))
    if Clutter.INK_SPECKS in scene.clutter:
        for mark in scene.marks:
            _draw_specks(picture, mark, view, rng)
    return placed


def _label(rng: np.random.Generator) -> Layers:
    height, width = (round(rng.uniform(*mm) / TEXEL_MM) for mm in ((8, 16), (28, 48)))
    bars = np.zeros((height, width), np.float32)
    code = np.repeat(np.arange(width) % 2, rng.integers(2, 7, width))
    bars[height // 8 : height * 5 // 8, 14:-14] = code[: width - 28]
    digits = lettering(str(rng.integers(10**9, 10**10)), height / 6, 0)[:, : width - 28]
    top = height * 11 // 16
    bars[top : top + len(digits), 14 : 14 + digits.shape[1]] = digits
    paper = rng.uniform(200, 240)
    return [(np.ones_like(bars), (paper, paper, paper - 4)), (bars, (25, 25, 25))]


def _inspector_stamp(rng: np.random.Generator) -> Layers:
    """A number inside a thin ring or square."""
    half = round(rng.uniform(4.5, 8.5) / TEXEL_MM)
    line = round(rng.uniform(0.7, 1.3) / TEXEL_MM)
    middle = half + line
    ink = np.zeros((2 * middle, 2 * middle), np.float32)
    digits = str(rng.integers(1, 10 if rng.random() < 0.7 else 40))
    number = any_lettering(digits, half * rng.uniform(0.7, 1.1), rng)[:, : 2 * half]
    top, left = (middle - side // 2 for side in number.shape)
    ink[top : top + number.shape[0], left : left + number.shape[1]] = number
    if rng.random() < 0.6:
        cv2.circle(ink, (middle, middle), half, 1.0, line)
    else:
        cv2.rectangle(ink, (line, line), (middle + half, middle + half), 1.0, line)
    ink *= np.clip(0.9 + 0.12 * clouds(rng, ink.shape, 8), 0, 1)
    return [(ink, _INKS[rng.integers(len(_INKS))])]


def _ink_letters(rng: np.random.Generator) -> Layers:
    signs = "ABCDEFGHJKLMNOPQRSTUVWXYZ" if rng.random() < 0.6 else "0123456789"
    text = "".join(rng.choice(list(signs), 1 if signs[0] == "A" else rng.integers(1, 4)))
    ink = any_lettering(text, rng.uniform(6, 17) / TEXEL_MM, rng)
    ink *= np.clip(0.95 + 0.06 * clouds(rng, ink.shape, 8), 0, 1)
    return [(ink, _INKS[rng.choice(len(_INKS), p=(0.2, 0.4, 0.3, 0.1))])]


def _square_code(rng: np.random.Generator) -> Layers:
    """A Data Matrix or the like: printed in white, or in black on a white sticker."""
    count, side = int(rng.integers(6, 22)), round(rng.uniform(7, 18) / TEXEL_MM)
    modules = (rng.random((count, count)) < rng.uniform(0.4, 0.65)).astype(np.float32)
    if rng.random() < 0.6:
        modules[0], modules[:, -1] = np.arange(count) % 2, np.arange(count) % 2
        modules[-1] = modules[:, 0] = 1
    if rng.random() < 0.5:
        modules = np.pad(1 - modules, rng.integers(1, 3), constant_values=1)
    ink = cv2.resize(modules, (side, side), interpolation=cv2.INTER_NEAREST)
    return [(np.asarray(ink, np.float32), _INKS[2])]


def _chalk(rng: np.random.Generator) -> Layers:
    dust = np.zeros((150, 320), np.float32)
    for _ in range(rng.integers(1, 4)):
        start, bend, end = rng.uniform((15, 15), (305, 135), (3, 2))
        t = np.linspace(0, 1, 20)[:, None]
        stroke = (1 - t) ** 2 * start + 2 * t * (1 - t) * bend + t**2 * end
        cv2.polylines(dust, [stroke.astype(np.int32)], False, 1.0, int(rng.integers(8, 18)))
    dust *= np.clip(rng.uniform(0.35, 0.7) + 0.25 * clouds(rng, dust.shape, 3), 0, 1)
    return [(dust, (230, 230, 225) if rng.random() < 0.6 else (230, 210, 90))]


def word(rng: np.random.Generator) -> Layers:
    """A piece of a line of white letters, with one of them in the middle."""
    letters = "".join(rng.choice([*"OOODDQ00ABCEGHIKLMNPRSTUVY1258/"], 5))
    ink = any_lettering(letters, 6 * 5 ** rng.random() / TEXEL_MM, rng)
    shift = round(ink.shape[1] * 0.4 * rng.integers(-2, 3))
    ink = np.pad(ink, ((0, 0), (max(shift, 0), max(-shift, 0))))
    return [(ink, _INKS[2])]


def look_alike(rng: np.random.Generator) -> Layers:
    """What is as bright as ink, and neither a mark nor writing."""
    ink, lot = np.zeros((200, 200), np.float32), rng.random()
    if lot < 0.2:
        return _chalk(rng)
    if lot < 0.3:
        return _label(rng)
    if lot < 0.5:  # Glare.
        axes = (round(rng.uniform(10, 70)), round(rng.uniform(8, 35)))
        cv2.ellipse(ink, (100, 100), axes, 0, 0, 360, rng.uniform(0.5, 1), cv2.FILLED)
        ink = np.asarray(cv2.GaussianBlur(ink, (0, 0), rng.uniform(8, 18)))
    elif lot < 0.62:  # Bare cords.
        axes = (round(rng.uniform(30, 99)), round(rng.uniform(20, 60)))
        cv2.ellipse(ink, (100, 100), axes, rng.uniform(0, 180), 0, 360, 1.0, cv2.FILLED)
        ink *= np.arange(200) / rng.uniform(6, 15) % 1 < rng.uniform(0.3, 0.7)
    elif lot < 0.8:  # The end of a stripe, or a bent wire.
        path = np.cumsum(rng.normal((30, 0), 35, (rng.integers(2, 5), 2)), axis=0)
        path += 100 - path[rng.integers(len(path))]
        cv2.polylines(ink, [path.astype(np.int32)], False, 1.0, int(rng.integers(4, 22)))
    else:  # A jagged scrap.
        bearings = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(6, 10)))
        radii = rng.uniform(12, 65, (len(bearings), 1))
        corners = 100 + radii * np.column_stack([np.cos(bearings), np.sin(bearings)])
        cv2.fillPoly(ink, [corners.astype(np.int32)], rng.uniform(0.4, 0.9))
    return [(ink, _INKS[2])]


DECALS: dict[Clutter, tuple[Callable[[np.random.Generator], Layers], float, float]] = {
    Clutter.LABEL: (_label, 0.14, 0.3),
    Clutter.INSPECTOR_STAMP: (_inspector_stamp, 0.25, 0.75),
    Clutter.CHALK: (_chalk, 0.35, 0.65),
    Clutter.INK_LETTERS: (_ink_letters, 0.25, 0.75),
    Clutter.SQUARE_CODE: (_square_code, 0.25, 0.75),
}


def _draw_old_mark(
    picture: Pixels, beside: PlacedMark, view: View, rng: np.random.Generator
) -> tuple[float, float]:
    at_px, px_per_mm = view.spot(beside.bearing_deg, beside.across)
    x, y = at_px + px_per_mm @ (-rng.uniform(16, 26), rng.uniform(-4, 4))
    ghost = replace(
        beside.impression,
        inked=rng.uniform(35, 80),
        wear=Wear.MOTTLED,
        opacity=rng.uniform(0.08, 0.2),
        seed=int(rng.integers(2**31)),
    )
    paint_mark(picture, ghost, x, y, px_per_mm)
    return float(x), float(y)


def _draw_specks(picture: Pixels, beside: PlacedMark, view: View, rng: np.random.Generator) -> None:
    at_px, px_per_mm = view.spot(beside.bearing_deg, beside.across)
    for _ in range(rng.integers(1, 4)):
        x, y = at_px + px_per_mm @ turn(rng.uniform(0, 360))[0] * rng.uniform(9.5, 13)
        speck = replace(beside.impression, inked=100.0, scale=rng.uniform(0.06, 0.16))
        paint_mark(picture, speck, x, y, px_per_mm)

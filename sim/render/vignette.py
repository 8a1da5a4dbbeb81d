"""Small pictures of one mark each, on which the network that takes out relief is fitted.

Nobody knows how a given ink takes the light, or what a given camera does to an edge, so each
vignette draws its own way. They share neither wear nor shading with the rendered tires.
"""

import colorsys
import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from linesvc.domain.frame import Frame, Pixels
from linesvc.domain.recipe import Recipe, Shape
from sim.render.decals import TEXEL_MM
from sim.render.paint import Field, Points, clouds, turn
from sim.render.rubber import any_relief, lit_rubber
from sim.render.sensor import mosaic
from sim.render.stamp import SHAPES
from sim.render.swatch import LOOKALIKES
from sim.render.wear import SIZE_TEXELS, depth_in, worn

_SHEET, _SHEET_MM_PER_PX = (320, 320), 0.28
_INKS = list(Recipe().inks.values())


@dataclass(frozen=True)
class Vignette:
    """`intact` and `inked` are in texels, which the 2 x 3 matrix `placing` takes to the picture.

    `size_px` is a circle's diameter or a polygon's side, and `hole` a ring's share of that.
    """

    rgb: Pixels
    gamma: float
    shape: Shape
    size_px: float
    hole: float
    intact: Field
    inked: Field
    placing: Points


def draw_vignettes(seed: int, count: int, relief: Field | None = None) -> Iterator[Vignette]:
    """They share one square sheet of relief, which is the logarithm of the light."""
    rng = np.random.default_rng([seed, 15])
    sheet = any_relief(_SHEET, _SHEET_MM_PER_PX, rng) if relief is None else relief
    for _ in range(count):
        size_px = rng.uniform(24, 30) if rng.random() < 0.7 else rng.uniform(13, 42)
        yield _vignette(sheet, size_px, rng)


def _vignette(sheet: Field, size_px: float, rng: np.random.Generator) -> Vignette:
    side, mm_per_px = 2 * round(rng.uniform(0.85, 1.3) * size_px), 11 / size_px
    rubber, ink, lot = _rubber(sheet, side, mm_per_px, rng), _any_ink(rng), rng.random()
    opacity = 1.0 if lot < 0.75 else rng.uniform(0.8, 1) if lot < 0.97 else rng.uniform(0.25, 0.8)
    for _ in range(4):  # Ink that nobody could see would teach the networks to imagine marks.
        level, spread = cv2.meanStdDev(rubber)
        if opacity * np.linalg.norm((ink - level.ravel()).clip(-30)) < 40 + 2 * spread.mean():
            rubber *= 0.8
    scene = _Scene(rubber, rng)
    middle = side / 2 + rng.uniform(-1, 1, 2)

    def aside(nearest: float, farthest: float) -> Points:
        return np.asarray(middle + turn(rng.uniform(0, 360))[0] * rng.uniform(nearest, farthest))

    if rng.random() < 0.08:
        way, scale = turn(rng.uniform(0, 360)), TEXEL_MM / mm_per_px
        layers = LOOKALIKES[rng.integers(len(LOOKALIKES))](rng)
        at = middle + way[:, 1] * (size_px * rng.uniform(0.45, 1) + scale * len(layers[0][0]) / 2)
        for coverage, color in layers:
            scene.paint(coverage, np.array(color), _placing(coverage, way * scale, at))
    if rng.random() < 0.1:
        shape, _, _, inked = _any_print(rng)
        way = turn(rng.uniform(0, 360)) * size_px / SIZE_TEXELS[Shape.SOLID_CIRCLE]
        placing = _placing(inked, way, aside(0.95 * size_px, 1.5 * size_px))
        scene.paint(inked, ink if rng.random() < 0.5 else _any_ink(rng), placing)
    for _ in range(rng.integers(1, 4) if rng.random() < 0.1 else 0):
        speck = (depth_in(Shape.SOLID_CIRCLE, 0, 0.05, rng)[::8, ::8] > 0).astype(np.float32)
        way = np.eye(2) * size_px * rng.uniform(0.005, 0.022)
        scene.paint(speck, ink, _placing(speck, way, aside(0.55 * size_px, 1.1 * size_px)))

    shape, hole, intact, inked = _any_print(rng)
    squeeze = np.diag((1, math.exp(rng.normal(0, 0.06 if rng.random() < 0.1 else 0.012))))
    way = turn(rng.uniform(0, 360)) @ squeeze @ turn(rng.uniform(0, 360))
    placing = _placing(inked, way * size_px / SIZE_TEXELS[Shape.SOLID_CIRCLE], middle)
    soft_px = rng.choice((0, 0, 0, rng.uniform(0, 0.4), rng.uniform(0, 0.4), rng.uniform(0, 1.1)))
    scene.paint(inked * np.float32(opacity), ink, placing, soft_px)
    size_px = SIZE_TEXELS[shape] * math.sqrt(np.linalg.det(placing[:, :2]))
    return Vignette(scene.exposed(), scene.gamma, shape, size_px, hole, intact, inked, placing)


def _any_print(rng: np.random.Generator) -> tuple[Shape, float, Field, Field]:
    """A shape, its hole's share, and its texels when intact and as inked."""
    shape = SHAPES[rng.integers(len(SHAPES))]
    hole = 0.5 if rng.random() < 0.6 else rng.uniform(0.25, 0.82)
    wobble = rng.uniform(0, 0.012) if rng.random() < 0.12 else 0.0
    if shape is Shape.SOLID_CIRCLE and rng.random() < 0.1:  # Dabbed on by hand.
        wobble = rng.uniform(0, 0.03)
    depth, lot = depth_in(shape, hole, wobble, rng), rng.random()
    lost = 0.0 if lot < 0.08 else rng.uniform(0, 0.16) if lot < 0.6 else rng.uniform(0.08, 0.53)
    intact = (depth + 0.5).clip(0, 1)
    return shape, hole, intact, intact * worn(depth, lost, rng)


def _any_ink(rng: np.random.Generator) -> Points:
    lot = rng.random()
    if lot < 0.16:
        hsv = rng.random(), rng.uniform(0.3, 0.95), rng.uniform(120, 255)
        return np.array(colorsys.hsv_to_rgb(*hsv))
    if lot < 0.58:
        return np.asarray((_INKS[2] + rng.normal(0, 3, 3)) * rng.uniform(0.8, 1.03))
    ink = np.clip(_INKS[rng.integers(2)] + rng.uniform(-30, 20, 3), 0, 255)
    dull = rng.uniform(0, 0.4) if rng.random() < 0.2 else 0.0
    return np.asarray((ink + dull * (ink.mean() - ink)) * rng.uniform(0.75, 1.03))


def _rubber(sheet: Field, side: int, mm_per_px: float, rng: np.random.Generator) -> Field:
    relief = np.zeros((side, side), np.float32)
    for _ in range(rng.choice((1, 1, 2))):
        way = turn(rng.uniform(0, 360)) * min(mm_per_px / _SHEET_MM_PER_PX, 1.6)
        warp = np.column_stack([way * rng.uniform(0.6, 1.5), rng.uniform(40, len(sheet) - 40, 2)])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        part = cv2.warpAffine(sheet, warp, (side, side), flags=flags, borderMode=cv2.BORDER_REFLECT)
        relief += (part - part.mean()) * rng.uniform(0.15, 0.9) ** 1.6 * rng.choice((1, 1, 1, -1))
    if rng.random() < 0.4:
        relief *= rng.choice((0, 0.2))
    if rng.random() < 0.45:  # A shadow, a groove or a band of sheen runs through the mark.
        y, x = (np.indices(relief.shape, np.float32) - side / 2) * mm_per_px
        cos, sin = turn(rng.uniform(0, 360))[0].tolist()
        across = x * cos + y * sin + (x * x + y * y) * rng.normal(0, 0.01) - rng.uniform(-5, 5)
        if rng.random() < 0.55:
            across = math.exp(rng.uniform(-1.5, 1.4)) - abs(across)
        band = np.tanh(across / math.exp(rng.uniform(-2.3, 0.3)))
        relief += (band - band.mean()) * rng.normal(-0.1, 0.28)
    if rng.random() < 0.4:
        relief += clouds(rng, relief.shape, rng.uniform(1.2, 6)) * rng.uniform(0, 0.08)
    return lit_rubber(relief, mm_per_px, rng).astype(np.float32)


def _placing(texels: Field, way: Points, at: Points) -> Points:
    return np.column_stack([way, at - way @ (np.array(texels.shape[::-1]) - 1) / 2])


class _Scene:
    """Paint on a piece of rubber, and the camera that sees it."""

    def __init__(self, rubber: Field, rng: np.random.Generator) -> None:
        lot = rng.random()
        self.gamma = 1.0 if lot < 0.52 else 2.2 if lot < 0.92 else rng.uniform(1.3, 2.5)
        self._rng, self._rubber = rng, rubber
        # Paint that is finer than a pixel mixes as light does, unless it is only thin.
        self._mixing = self.gamma if rng.random() < 0.92 else 1.0
        self._light = _power(rubber, self._mixing)
        self._shade, self._sheen = self._relief_in_ink()

    def paint(self, coverage: Field, color: Points, placing: Points, soft_px: float = 0.0) -> None:
        rng, size = self._rng, self._light.shape[:2]
        spread = math.hypot(0.27, soft_px) / math.hypot(*placing[:, 0])
        alpha = cv2.warpAffine(cv2.GaussianBlur(coverage, (0, 0), spread), placing, size)
        if rng.random() < 0.15:  # Solid ink is uneven too.
            grain = clouds(rng, size, rng.uniform(1.2, 8)) * rng.uniform(0, 0.04)
            alpha = alpha * np.minimum(0.97 + grain, 1)
        ink = _power(
            cv2.merge([self._shade * each + self._sheen for each in color.tolist()]), self._mixing
        )
        self._light += cv2.merge([alpha] * 3) * (ink - self._light)

    def exposed(self) -> Pixels:
        rng = self._rng
        light = _power(self._light, self.gamma / self._mixing)
        blur_px = rng.uniform(0.45, 1.15) if rng.random() < 0.88 else rng.uniform(0.15, 1.5)
        seen = _power(cv2.GaussianBlur(light, (0, 0), blur_px), 1 / self.gamma)
        if rng.random() < 0.08:
            strength, reach_px = rng.uniform((0.2, 0.8), (1, 2)).tolist()  # Sharpening.
            seen += strength * (seen - cv2.GaussianBlur(seen, (0, 0), reach_px))
        gain = rng.uniform(0.78, 1.12) if rng.random() < 0.8 else rng.uniform(0.55, 1.35)
        seen *= np.exp(rng.normal(math.log(gain), 0.025, 3)).astype(np.float32)
        seen += rng.standard_normal(seen.shape, np.float32) * rng.uniform(0.3, 5.5)
        pixels = (seen + 0.5).clip(0, 255).astype(np.uint8)
        if (lot := rng.random()) < 0.4:
            pixels = Frame(mosaic(pixels), "BayerRG8").rgb()
        if 0.35 < lot < 0.68:
            quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(72, 97))]
            file = cv2.imencode(".jpg", pixels[..., ::-1], quality)[1]
            pixels = np.asarray(cv2.imdecode(file, cv2.IMREAD_COLOR_RGB), np.uint8)
        return pixels

    def _relief_in_ink(self) -> tuple[Field, Field]:
        """A factor on the ink's color, and the gray that is added to it."""
        rng = self._rng
        gray = np.asarray(cv2.transform(self._rubber, np.full((1, 3), 1 / 3))) + 2
        quarter = len(gray) // 5
        usual = np.median(gray[quarter:-quarter:2, quarter:-quarter:2])
        if rng.random() < 0.3:
            usual = cv2.blur(
                cv2.blur(gray, (side := 2 * int(rng.integers(4, 14)) + 1,) * 2), (side,) * 2
            )
        share = 0.0 if rng.random() < 0.33 else min(rng.uniform(0.2, 1.15), 1.0)
        light = (gray / usual).clip(rng.uniform(0.2, 0.55), rng.uniform(1.2, 2.2))
        light = light**share if rng.random() < 0.75 else 1 + share * (light - 1)
        shade = np.minimum(light, light ** float(rng.choice((0, 0.5, 0.5, 1, 1))))
        sheen = rng.choice((0, 1, rng.random())) * share * usual * np.maximum(light - 1, 0)
        if rng.random() < 0.06:  # Wet ink has a glint of its own.
            glint = clouds(rng, gray.shape, rng.uniform(4, 14)) - rng.uniform(0.5, 1.5)
            sheen = sheen + glint.clip(0, 1) * rng.uniform(20, 100)
        return shade.astype(np.float32), sheen.astype(np.float32)


def _power(values: cv2.typing.MatLike, exponent: float) -> Field:
    return np.asarray(np.maximum(values, 1e-3) ** np.float32(exponent), np.float32)

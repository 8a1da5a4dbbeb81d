"""Lays a small picture over a large one, with true area coverage at its edges."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont

from linesvc.domain.frame import Pixels

Field = NDArray[np.float32]
Points = NDArray[np.float64]
Color = tuple[float, float, float]

_MASTER_HEIGHT = 80


def paint(
    picture: Pixels,
    coverage: Field,
    color: ArrayLike,
    at_px: ArrayLike,
    px_per_texel: Points,
    light: Field | None = None,
) -> None:
    """Blend `color` into the picture, as far as `coverage` (0 to 1) says.

    The middle of `coverage` lands on `at_px`, and the 2 x 2 matrix scales and turns it.
    `light` (height, width) is what a matte coat would reflect at each pixel: 1 on flat rubber.
    """
    center = np.asarray(at_px, float)
    middle = (np.array(coverage.shape[::-1]) - 1) / 2
    reach = np.abs(px_per_texel) @ middle + 1
    left, top = low = np.maximum(np.floor(center - reach), 0).astype(int)
    right, bottom = np.minimum(np.ceil(center + reach) + 1, picture.shape[1::-1]).astype(int)
    if right <= left or bottom <= top:
        return
    fine = math.ceil(1 / np.linalg.norm(px_per_texel, axis=0).min())
    shift = (center - low + 0.5 - px_per_texel @ middle) * fine - 0.5
    size = (int(right - left), int(bottom - top))
    warp = np.column_stack([px_per_texel * fine, shift])
    alpha = cv2.warpAffine(coverage, warp, (size[0] * fine, size[1] * fine))
    alpha = cv2.resize(alpha, size, interpolation=cv2.INTER_AREA)[..., None]
    under = picture[top:bottom, left:right]
    lit = np.asarray(color, np.float32)
    if light is not None:
        lit = lit * light[top:bottom, left:right, None]
    under[:] = np.clip(under + alpha * (lit - under) + 0.5, 0, 255)


def light_in(picture: Pixels, share: float) -> Field:
    """For paint on a photograph: the light, if `share` of the rubber's contrast is shading."""
    gray = picture.mean(axis=2, dtype=np.float32) + 1
    light = np.clip(gray / np.median(gray), 0.3, 1.8) ** share
    return np.asarray(np.minimum(light, np.sqrt(light)), np.float32)


def turn(angle_deg: float) -> Points:
    """The matrix that turns the x axis toward the y axis."""
    cos, sin = math.cos(math.radians(angle_deg)), math.sin(math.radians(angle_deg))
    return np.array([[cos, -sin], [sin, cos]])


def clouds(rng: np.random.Generator, shape: Sequence[int], cell: float) -> Field:
    """Smooth noise with a deviation near 1, and features `cell` texels wide."""
    coarse = rng.standard_normal([int(side / cell) + 2 for side in shape[:2]], np.float32)
    return np.asarray(cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_CUBIC), np.float32)


@functools.lru_cache(maxsize=256)
def _lettering(text: str, size: int, stroke: int) -> Field:
    font = ImageFont.load_default(size)
    left, top, right, bottom = (int(side) for side in font.getbbox(text, stroke_width=stroke))
    image = Image.new("L", (right - left + 2, bottom - top + 2))
    ImageDraw.Draw(image).text((1 - left, 1 - top), text, 255, font, stroke_width=stroke)
    return np.asarray(image, np.float32) / np.float32(255)


def lettering(text: str, height: float, bold: float = 0.03) -> Field:
    """The coverage of a line of text whose capitals are `height` texels tall."""
    # A font's spacing jumps from size to size, so every size is scaled from one.
    master = _lettering(text, round(_MASTER_HEIGHT * 1.4), round(_MASTER_HEIGHT * bold))
    zoom = max(height, 3) / _MASTER_HEIGHT
    how = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(master, None, fx=zoom, fy=zoom, interpolation=how), np.float32)


def any_lettering(text: str, height: float, rng: np.random.Generator) -> Field:
    """As `lettering`, in one of many faces: light or heavy, narrow or wide, slanted or hollow."""
    ink: NDArray[Any]
    if rng.random() < 0.4:
        ink = lettering(text, 48, rng.uniform(0, 0.11))
    else:
        page = np.zeros((100, 64 * len(text) + 20), np.uint8)
        weight = int(rng.integers(300, 900))
        cv2.putText(page, text, (10, 72), (255,), cv2.FontFace("sans"), 64, weight)
        left, top, width, rows = cv2.boundingRect(page)
        ink = page[top : top + rows, left : left + width] / np.float32(255)
    ink = np.pad(ink, 3)
    if rng.random() < 0.12:
        ink = cv2.morphologyEx(ink, cv2.MORPH_GRADIENT, np.ones((4, 4), np.uint8))
    tall = height / (len(ink) - 6)
    wide, slant = tall * rng.uniform(0.75, 1.45), tall * rng.choice((0, 0, 0.25))
    if tall < 0.7:
        ink = cv2.GaussianBlur(ink, (0, 0), 0.4 / tall)
    size = math.ceil(wide * ink.shape[1] + slant * len(ink)), math.ceil(tall * len(ink))
    warp = np.array([[wide, -slant, slant * len(ink)], [0, tall, 0]])
    return np.asarray(cv2.warpAffine(ink, warp, size), np.float32)

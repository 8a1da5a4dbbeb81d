"""Marks of any plant's stamps and inks, drawn by lot, and what may lie beside them."""

from dataclasses import replace

import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Recipe, Shape, Stamps
from sim.render.decals import TEXEL_MM, word
from sim.render.impressions import any_color, any_impression
from sim.render.paint import Color, paint, turn
from sim.render.stamp import Impression, paint_mark

_INKS = Recipe().inks


def any_ink(rng: np.random.Generator) -> Color:
    if rng.random() < 0.12:
        return any_color(rng)
    name = rng.choice([*_INKS, "white"])
    shade = np.add(_INKS[name], rng.uniform(-25, 15, 3) * (name != "white"))
    red, green, blue = shade.clip(0, 255) * rng.uniform(0.7, 1.1)
    return red, green, blue


def any_mark(rng: np.random.Generator) -> Impression:
    stamps = Stamps(
        hole_mm=5.5 if rng.random() < 0.6 else rng.uniform(3, 8.8),
        square_mm=rng.uniform(9, 10.5),
        triangle_mm=rng.uniform(12, 14.5),
    )
    mark = replace(any_impression(rng), stamps=stamps, ink=any_ink(rng))
    if rng.random() < 0.15:
        mark = replace(mark, inked=100.0)
    if rng.random() < 0.1:
        mark = replace(mark, scale=rng.uniform(0.35, 1.3), inked=max(mark.inked, 85))
    if rng.random() < 0.08:
        mark = replace(mark, opacity=rng.uniform(0.2, 0.8))
    if mark.shape is Shape.SOLID_CIRCLE and rng.random() < 0.12:  # A dab from a brush.
        mark = replace(mark, soft_mm=rng.uniform(0.1, 0.5))
    return mark


def add_neighbor(
    picture: Pixels,
    mark: Impression,
    x: float,
    y: float,
    mm_per_px: float,
    rng: np.random.Generator,
) -> tuple[Impression, float, float] | None:
    """Now and then another mark, a speck, a line or a word of the same ink lies beside a mark.

    If it is another mark, that and its place are returned.
    """
    lot, away = rng.random(), turn(rng.uniform(0, 360)) / mm_per_px
    middle, ink = np.array([x, y]), mark.ink or _INKS[mark.color]
    if lot < 0.14:
        scale = rng.uniform(0.08, 0.25) if lot < 0.06 else 1.0
        other = replace(any_impression(rng), ink=ink, scale=scale)
        x, y = middle + away[0] * (5.5 * mark.scale + 5 * scale + max(rng.uniform(-2, 4), -0.2))
        paint_mark(picture, other, x, y, 1 / mm_per_px)
        return (other, x, y) if scale == 1 else None
    if lot < 0.17:
        line = np.full((round(rng.uniform(3, 10)), 300), rng.uniform(0.4, 0.9), np.float32)
        paint(picture, line, ink, middle + away[:, 1] * rng.normal(0, 4), away * TEXEL_MM)
    elif lot < 0.2:
        ((letters, _),) = word(rng)
        apart_mm = 6.5 + rng.uniform(0, 3) + len(letters) * TEXEL_MM / 2
        paint(picture, letters, ink, middle + away[:, 1] * apart_mm, away * TEXEL_MM)
    return None

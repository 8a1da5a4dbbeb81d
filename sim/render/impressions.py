"""Impressions of a stamp, drawn by lot."""

import colorsys
from dataclasses import replace

import numpy as np

from linesvc.domain.recipe import Recipe, Shape
from sim.render.paint import Color
from sim.render.stamp import SHAPES, Impression, Wear

COLORS = tuple(Recipe().inks)


def good_impression(rng: np.random.Generator) -> Impression:
    """A mark that is clearly qualified."""
    mark = Impression(
        color=COLORS[rng.integers(len(COLORS))],
        shape=SHAPES[rng.integers(len(SHAPES))],
        inked=min(rng.uniform(97, 102), 100.0),
        wear=list(Wear)[rng.integers(len(Wear))],
        scale=rng.uniform(0.99, 1.01),
        angle_deg=rng.uniform(0, 360),
        seed=int(rng.integers(2**31)),
    )
    finish = np.random.default_rng(mark.seed)
    return replace(mark, soft_mm=finish.uniform(0, 0.15))


def any_impression(rng: np.random.Generator) -> Impression:
    """A mark of any level that is at least half inked, within 3% of its size."""
    inked = rng.uniform(*((88, 102) if rng.random() < 0.55 else (50, 90)))
    return replace(
        good_impression(rng),
        inked=min(inked, 100.0),
        scale=rng.uniform(0.97, 1.03),
        opacity=rng.uniform(0.9, 1),
    )


def any_color(rng: np.random.Generator) -> Color:
    """A paint of any hue, vivid or dull."""
    red, green, blue = colorsys.hsv_to_rgb(
        rng.random(), rng.uniform(0.45, 0.9), rng.uniform(0.6, 1)
    )
    return 255 * red, 255 * green, 255 * blue


def hold_dot(rng: np.random.Generator) -> Impression:
    """A dab of 5 to 25 mm that no stamp of the recipe made: of another color, or another size."""
    dot = replace(good_impression(rng), shape=Shape.SOLID_CIRCLE, soft_mm=rng.uniform(0, 0.5))
    if rng.random() < 0.5:
        ink = colorsys.hsv_to_rgb(rng.uniform(0.25, 0.88), rng.uniform(0.5, 0.9), 255 * 0.8)
        dot, size_mm = replace(dot, color="unknown", ink=ink), rng.uniform(5, 25)
    else:
        size_mm = rng.uniform(5, 9) if rng.random() < 0.5 else rng.uniform(13.5, 25)
    return replace(dot, scale=size_mm / dot.stamps.solid_circle_mm)

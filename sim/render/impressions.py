"""Impressions of a stamp, drawn by lot."""

from dataclasses import replace

import numpy as np

from linesvc.domain.recipe import Recipe
from sim.render.stamp import SHAPES, Impression, Wear

COLORS = tuple(Recipe().inks)


def good_impression(rng: np.random.Generator) -> Impression:
    """A mark that is clearly qualified."""
    return Impression(
        color=COLORS[rng.integers(len(COLORS))],
        shape=SHAPES[rng.integers(len(SHAPES))],
        inked=min(rng.uniform(97, 102), 100.0),
        wear=list(Wear)[rng.integers(len(Wear))],
        scale=rng.uniform(0.99, 1.01),
        angle_deg=rng.uniform(0, 360),
        seed=int(rng.integers(2**31)),
    )


def any_impression(rng: np.random.Generator) -> Impression:
    """A mark of any level that is at least half inked, within 3% of its size."""
    inked = rng.uniform(*((88, 102) if rng.random() < 0.55 else (50, 90)))
    return replace(
        good_impression(rng),
        inked=min(inked, 100.0),
        scale=rng.uniform(0.97, 1.03),
        opacity=rng.uniform(0.9, 1),
    )

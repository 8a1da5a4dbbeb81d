"""Finds the rubber that the picture does not show, or that the tire's outline left out."""

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.surface.shading import BLOCK_PX, LOG, Mask, middle
from linesvc.vision.surface.unwrap import Grid

_BLACK, _BLOWN_OUT, _DIMMEST_SHEET = 6, 250, 150
_SHEET = np.ones((13, 13), np.uint8)  # In blocks: wider than any stroke of white lettering.
_GLARE = np.ones((5, 5), np.uint8)

_RAYS, _STEP_MM, _REACH_MM = 32, 1.0, 90
_DARKEST, _BRIGHTEST, _SHARP_EDGE = -36, 22, 14  # In steps of the strip; a shoulder is dim.
_PLAY_MM = 5
_ALL_AROUND = 0.8
# In shares of the rays. A mesh has edges at every distance, and the gaps between rollers none.
_ABOVE_CHANCE = {"shoulder": 0.3, "bead": 0.5}
_NARROWEST_MM = {"shoulder": 8, "bead": 30}  # The liner and the lower bead show inside the bore.


def hidden_blocks(gray: Pixels, rubber: int) -> Mask:
    """Where a sheet lies over the unwrapped sidewall, or glare or shadow leave no detail."""
    blocks = np.ascontiguousarray(gray[BLOCK_PX // 2 :: BLOCK_PX, BLOCK_PX // 2 :: BLOCK_PX])
    pale = blocks > min(max(3 * rubber, _DIMMEST_SHEET), _BLOWN_OUT)
    blind = (blocks < _BLACK) | (blocks > _BLOWN_OUT)
    sheets, glare = (
        cv2.morphologyEx(each.view(np.uint8), cv2.MORPH_OPEN, shape, borderValue=0)
        for each, shape in ((pale, _SHEET), (blind, _GLARE))
    )
    return np.asarray((sheets > 0) | (glare > 0))


def coverage(rgb: Pixels, grid: Grid, unseen: Mask, rubber: int) -> float:
    """The share of the sidewall's area that is neither `unseen` nor outside the outline."""
    tire = grid.tire
    bore_mm, outer_mm = (each.semi_major_px * tire.mm_per_px for each in (tire.bore, tire.outer))
    radii_mm = np.linspace(bore_mm, outer_mm, len(unseen))
    seen = float(1 - unseen.sum(axis=1) @ radii_mm / radii_mm.sum() / unseen.shape[1])
    true_bore_mm = bore_mm - _rubber_beyond_mm(rgb, grid, rubber, "bead")
    true_outer_mm = outer_mm + _rubber_beyond_mm(rgb, grid, rubber, "shoulder")
    return seen * (outer_mm**2 - bore_mm**2) / (true_outer_mm**2 - true_bore_mm**2)


def _rubber_beyond_mm(rgb: Pixels, grid: Grid, rubber: int, edge: str) -> float:
    """How far rubber goes on past an edge, up to another that runs all around like a tire's.

    A dark belt looks like rubber too, but has no such edge.
    """
    bore, outer = grid.ends(np.arange(_RAYS) * (grid.columns / _RAYS))
    start, away = (outer, outer - bore) if edge == "shoulder" else (bore, bore - outer)
    steps_px = np.arange(0, _REACH_MM, _STEP_MM) / grid.tire.mm_per_px
    x, y = start[..., None] + (away / np.hypot(*away))[..., None] * steps_px
    samples = cv2.remap(
        rgb,
        x.astype(np.float32),
        y.astype(np.float32),
        cv2.INTER_LINEAR,
        None,
        cv2.BORDER_REPLICATE,
    )
    levels = LOG[samples[..., 1]].astype(np.int16) - LOG[rubber]
    like_rubber = (levels > _DARKEST) & (levels < _BRIGHTEST)
    mostly_rubber = like_rubber.cumsum(axis=1) > 0.6 * np.arange(1, len(steps_px) + 1)
    ends = mostly_rubber[:, :-6] & (abs(levels[:, 2:-4] - levels[:, :-6]) > _SHARP_EDGE)
    if edge == "bead":  # The liner has edges that run all around, too, with more rubber behind.
        ends &= ~like_rubber[:, 3:-3] & ~like_rubber[:, 6:]
    rays = cv2.dilate(ends.view(np.uint8), np.ones((1, _PLAY_MM), np.uint8)).mean(axis=0)
    needed = middle(rays) + _ABOVE_CHANCE[edge]
    rays[mostly_rubber[:, :-6].mean(axis=0) < _ALL_AROUND] = 0
    rays[: _NARROWEST_MM[edge]] = 0
    return float(rays.argmax() * _STEP_MM) if rays.max() > needed else 0.0

"""Tells marks from lettering, codes, labels, glare and damage, once a stamp has been fitted.

A small network sees twenty physical measurements, and the ink as it lies in the outline. It is
fitted on rendered pictures alone, by `python -m tests.benchmarks.mark_classifier judges`.
"""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from linesvc.domain.recipe import UNKNOWN_COLOR, Shape
from linesvc.vision.ellipse import Doubles
from linesvc.vision.marks.arrays import Plane
from linesvc.vision.marks.reading import Recognition
from linesvc.vision.network import Layer, stored_layers

_FITTED = stored_layers(__package__)
_TILE_PX, _REACH_PX = 32, 10
_OUTWARD = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


def reading_odds(measured: Plane, tiles: Plane, layer: Layer = _FITTED) -> Plane:
    """The log odds that each reading is a mark's."""
    look = layer("reading/half", layer("reading/stem", tiles, 16, 4, 2, raw=True), 32, 4, 2)
    look = layer("reading/quarter", look + layer("reading/fine", look, 32, 3), 48, 4, 2)
    both = layer("reading/first", measured[:, None, None], 64, raw=True)
    both = both + layer("reading/whole", look, 64, 4, 4)
    return layer("reading/out", layer("reading/second", both, 32), 1).reshape(-1)


def prior(blob_odds: ArrayLike) -> Doubles:
    """The first of the measurements."""
    return np.asarray(np.minimum(np.maximum(blob_odds, -6), 10) / 4)


def measurements(seen: Recognition, blob_odds: float, beside: bool) -> Plane:
    """What the ink is like, and how well a stamp explains it.

    `beside` says that it was looked for next to a mark, whose ink may then lie on its rim.
    """
    outline, stamp, fit, mix = seen.outline, seen.stamp, seen.fit, seen.mix
    size, reach_px, ink = math.log(seen.scale), _reach_px(seen), mix.ink.tolist()
    rubber, step = float(mix.rubber.sum()) / 3, math.dist(ink, mix.rubber)
    named: list[float] = [
        float(prior(blob_odds)),
        beside,
        (max(ink) - min(ink)) / (max(ink) + 1),  # Saturation.
        max(ink) / 255,
        rubber / 128,
        math.log(step / (mix.relief * rubber + 4) + 1),  # How far the ink stands out.
        seen.color == UNKNOWN_COLOR,
        min(seen.contrast, 1.2),
        size,
        min(max(abs(size) - seen.tolerance, 0.0), 0.15),
        math.log(reach_px / 14),
        math.log(reach_px * seen.view.mm_per_px / 5.5),
        outline.hole_px / outline.radius_px - stamp.hole_px / stamp.radius_px,
        *(outline.shape is shape for shape in (Shape.HOLLOW_CIRCLE, Shape.SQUARE, Shape.TRIANGLE)),
        seen.sure,
        min(fit.support, 1.2),
        fit.inner_px / (math.tau * outline.hole_px + 1),
        min(fit.stray_px / outline.perimeter_px, 1.5),
    ]
    return np.array([named], np.float32)


def tile(seen: Recognition) -> Plane:
    """The ink, the outline and the light, seen head-on, at one size and with one side upright."""
    outline, mix, zoom = seen.outline, seen.mix, _reach_px(seen) / _REACH_PX
    cos, sin = zoom * math.cos(outline.angle_rad), zoom * math.sin(outline.angle_rad)
    turn = np.array([[cos, -sin], [sin, cos]])
    corner = (outline.x, outline.y) - turn.sum(axis=1) * (_TILE_PX - 1) / 2
    warp, size = seen.view.to_picture @ np.column_stack([turn, corner]), (_TILE_PX, _TILE_PX)
    ink, distances, colors = (
        np.asarray(cv2.warpAffine(each, warp, size, None, _OUTWARD, cv2.BORDER_REPLICATE))
        for each in (mix.fraction, seen.distances, mix.colors)
    )
    light = colors @ np.ones(3, np.float32) - float(mix.rubber.sum())
    light /= 1.7 * math.dist(mix.ink, mix.rubber) + 30
    inside = (0.5 - distances / (2 * zoom)).clip(0, 1)
    return np.asarray(cv2.merge([ink, inside, light]).clip(-1, 2)[None], np.float32)


def _reach_px(seen: Recognition) -> float:
    """The radius of a circle with the outer outline's area."""
    return math.sqrt(seen.outline.perimeter_px * seen.outline.radius_px / math.tau)

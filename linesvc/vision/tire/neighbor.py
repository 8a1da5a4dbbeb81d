"""How near the next tire lies, if the picture shows it.

Outside the shoulder, a neighbor is a wide body as dark as rubber, with a wedge of conveyor on
either side of its nearest point. On a belt no brighter than rubber, it goes unseen.
"""

import math

import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Floats, Mask, median
from linesvc.vision.tire.rays import UNSEEN, sample
from linesvc.vision.tire.search import Edges

_RAYS = 64
_STEP = 0.012  # In log radius. The next four are in such steps.
_WIDEST_GAP = 32
_DEPTH = 20  # So far into a neighbor is looked.
_LEAST_SEEN = 13  # So much of that must lie in the picture,
_RIM = 4  # and so much must be dark throughout.
_NO_RUBBER = 0.35  # What is brighter than the sidewall by this, in log level, is not rubber.
_CONVEYOR = 0.6  # And by this, surely the conveyor.
_ASIDE = np.arange(-6, 7)[:, None]  # In rays, from the one on which the neighbor is nearest.
# Aside, a neighbor of this tire's size is farther by the square of the bearing.
_CURVE = (_ASIDE * math.tau / _RAYS) ** 2 / _STEP
_DEPTHS = np.arange(_DEPTH)
_BODY = 1.3 * _CURVE <= _DEPTHS
_WEDGE = np.minimum(0.6 * _CURVE - 3, 7) > _DEPTHS
# A straight edge, such as that of the floor beside the belt, is farther by only half as much.
_BEYOND_STRAIGHT = (0.55 * _CURVE < _DEPTHS) & (0.9 * _CURVE - 1 > _DEPTHS)


def gap_to_neighbor(rgb: Pixels, edges: Edges) -> float | None:
    """In radii of this tire. It is 0 if no conveyor shows between the two."""
    levels = sample(rgb, edges.shoulder, _RAYS, (np.arange(_WIDEST_GAP + _DEPTH) + 0.5) * _STEP)
    rubber = median(sample(rgb, edges.bead, 16, np.linspace(0, edges.width, 7)[:-1]))
    brighter = np.log((levels + 5) / (rubber + 5))
    dark = brighter < _NO_RUBBER
    is_rim = np.all([dark[:, step : step + _WIDEST_GAP] for step in range(_RIM)], axis=0)
    is_rim &= levels[:, _LEAST_SEEN : _LEAST_SEEN + _WIDEST_GAP] > UNSEEN
    is_rim[:, 1:] &= ~dark[:, : _WIDEST_GAP - 1]
    rays, gaps = np.nonzero(is_rim)
    near = brighter[(rays[:, None, None] + _ASIDE) % _RAYS, gaps[:, None, None] + _DEPTHS]
    on_body = ((near > _NO_RUBBER) & _BODY).sum(axis=1)
    # A roller crosses the whole body at some depth. White lettering does not.
    solid = (on_body <= 0.45 * _BODY.sum(axis=0)).all(axis=1)
    solid &= on_body.sum(axis=1) < 0.15 * _BODY.sum()
    is_round = (gaps == 0) | _shows_conveyor(near, _BEYOND_STRAIGHT)
    found = gaps[solid & is_round & _shows_conveyor(near, _WEDGE)]
    return math.expm1(found.min() * _STEP) if found.size else None


def _shows_conveyor(near: Floats, where: Mask) -> Mask:
    """(n,): whether it does on both sides. `near` is (n, rays aside, depths)."""
    seen = ((near > _CONVEYOR) & where).sum(axis=2)
    narrower = np.minimum(seen[:, :6].sum(axis=1), seen[:, 7:].sum(axis=1))
    return np.asarray(narrower > 0.2 * where[:6].sum())

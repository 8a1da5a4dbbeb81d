"""Whether another tire touches this one, so that no conveyor shows between the two.

Outside the shoulder, a neighbor is a wide body as dark as rubber, with a wedge of conveyor on
either side of the contact. On a belt no brighter than rubber, it goes unseen.
"""

import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import median
from linesvc.vision.tire.rays import UNSEEN, sample
from linesvc.vision.tire.search import Edges

_RAYS = 64
_STEP = 0.012  # In log radius.
_DEPTH = 20  # Samples along a ray.
_LEAST_SEEN = 13  # So many of them must lie in the picture.
_NO_RUBBER = 0.35  # What is brighter than the sidewall by this, in log level, is not rubber.
_CONVEYOR = 0.6  # And by this, surely the conveyor.
# For each ray that a contact may lie on, the rays around it.
_AROUND = (np.arange(_RAYS)[:, None] + np.arange(-6, 7)) % _RAYS
# A neighbor of this tire's size lies about the square of the bearing away.
_GAP = (np.arange(-6, 7)[:, None] * 2 * np.pi / _RAYS) ** 2 / _STEP
_BODY = np.arange(_DEPTH) >= 1.3 * _GAP
_WEDGE = np.arange(_DEPTH) < np.minimum(0.6 * _GAP - 3, 7)


def is_touched(rgb: Pixels, edges: Edges) -> bool:
    levels = sample(rgb, edges.shoulder, _RAYS, (np.arange(_DEPTH) + 0.5) * _STEP)
    rubber = median(sample(rgb, edges.bead, 16, np.linspace(0, edges.width, 7)[:-1]))
    brighter = np.log((levels + 5) / (rubber + 5))
    clear = (brighter[:, :4] < _NO_RUBBER).all(axis=1) & (levels[:, _LEAST_SEEN] > UNSEEN)
    near = brighter[_AROUND[clear]]
    on_body = ((near > _NO_RUBBER) & _BODY).sum(axis=1)
    in_wedges = ((near > _CONVEYOR) & _WEDGE).sum(axis=2)
    # A roller crosses the whole body at some depth. White lettering does not.
    solid = (on_body <= 0.45 * _BODY.sum(axis=0)).all(axis=1)
    solid &= on_body.sum(axis=1) < 0.15 * _BODY.sum()
    narrower = np.minimum(in_wedges[:, :6].sum(axis=1), in_wedges[:, 7:].sum(axis=1))
    return bool((solid & (narrower > 0.2 * _WEDGE[:6].sum())).any())

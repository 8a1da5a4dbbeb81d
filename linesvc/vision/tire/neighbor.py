"""Whether another tire touches this one, so that no conveyor shows between the two.

Outside the shoulder, a neighbor is a wide body as dark as rubber, with a wedge of conveyor on
either side of the contact. On a belt no brighter than rubber, it goes unseen.
"""

import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.tire.polar import UNSEEN, harmonics, sample
from linesvc.vision.tire.sidewall import Sidewall

_BASIS = harmonics(64)
_STEP, _DEPTH, _LEAST_SEEN = 0.012, 20, 13
_NO_RUBBER, _CONVEYOR = 0.35, 0.6  # Brighter than rubber, in log level.
# For each ray that a contact may lie on, the rays around it.
_AROUND = (np.arange(len(_BASIS))[:, None] + np.arange(-6, 7)) % len(_BASIS)
# A neighbor of this tire's size lies about the square of the bearing away.
_GAP = (np.arange(-6, 7)[:, None] * 2 * np.pi / len(_BASIS)) ** 2 / _STEP
_BODY = np.arange(_DEPTH) >= 1.3 * _GAP
_WEDGE = np.arange(_DEPTH) < np.minimum(0.6 * _GAP - 3, 7)


def is_touched(rgb: Pixels, sidewall: Sidewall) -> bool:
    levels = sample(rgb, sidewall.shoulder, _BASIS, _STEP / 2, _STEP, _DEPTH)
    rubber = np.sort(
        sample(rgb, sidewall.bead, harmonics(16), 0.0, sidewall.width / 6, 6), axis=None
    )
    brighter = levels - rubber[len(rubber) // 2]
    clear = (brighter[:, :4] < _NO_RUBBER).all(axis=1) & (levels[:, _LEAST_SEEN] > UNSEEN)
    near = brighter[_AROUND[clear]]
    on_body = ((near > _NO_RUBBER) & _BODY).sum(axis=1)
    in_wedges = ((near > _CONVEYOR) & _WEDGE).sum(axis=2)
    # A roller crosses the whole body at some depth. White lettering does not.
    solid = (on_body <= 0.45 * _BODY.sum(axis=0)).all(axis=1)
    solid &= on_body.sum(axis=1) < 0.15 * _BODY.sum()
    narrower = np.minimum(in_wedges[:, :6].sum(axis=1), in_wedges[:, 7:].sum(axis=1))
    return bool((solid & (narrower > 0.2 * _WEDGE[:6].sum())).any())

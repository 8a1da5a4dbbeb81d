"""A small convolutional network that looks around the few candidates which the SVMs leave in doubt.

Histograms cannot see that a dark line is the edge of a letter, or that what a poor fit left has
the shape of the mold's own relief. The network can, but it has met no real rubber, so it may only
tip the balance. `python -m tests.benchmarks.surface_network` fits it, on rendered pictures alone.
"""

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.convolution import Tensor
from linesvc.vision.finite import finite
from linesvc.vision.network import Layer, stored_layers, unfolded
from linesvc.vision.surface.profiles import Points
from linesvc.vision.surface.residual import Residual
from linesvc.vision.surface.shading import PLAIN
from linesvc.vision.surface.svm import Floats
from linesvc.vision.surface.tracing import CUE_PX

MOST_OFF, MOST_ON = 0.7, 1.6
"""How far it may move a score."""

_FITTED = stored_layers(__package__)
_SIDE_PX = 128
_MIDDLES = np.arange(CUE_PX // 2, _SIDE_PX, CUE_PX)
_NEAR = np.s_[5:11, 5:11]  # The squares within 12 mm of the window's middle.
_EDGE_PX = 10
_EVEN_ODDS, _PER_ODDS = 6.0, 0.11  # It learned on sidewalls full of damage, and expects too much.
_INPUTS = np.arcsinh((np.arange(256, dtype=np.float32) - PLAIN) / 10)


def opinions(residual: Residual, centers: Points) -> Floats:
    """What to add to the score of the candidate at each place."""
    odds = np.empty(len(centers), np.float32)
    for place, center in enumerate(centers.tolist()):
        top, left = (2 * round(each / 2) - _SIDE_PX // 2 for each in (center.imag, center.real))
        squares = log_odds(window(residual, top, left, (_SIDE_PX, _SIDE_PX))[None], _FITTED)[0]
        # At bead and shoulder it takes any dark sliver for a cut, so there it may only doubt.
        inside = np.minimum(top + _MIDDLES, len(residual.pixels) - top - _MIDDLES) >= _EDGE_PX
        odds[place] = np.where(inside[:, None], squares, squares.clip(max=_EVEN_ODDS))[_NEAR].max()
    return np.asarray(np.clip(_PER_ODDS * (finite(odds) - _EVEN_ODDS), -MOST_OFF, MOST_ON))


def window(residual: Residual, top: int, left: int, shape: tuple[int, int]) -> Floats:
    """The residual, and the mold's look and edges if it is known. The numbers must be even."""
    planes = [_cut(residual.undamped, top, left, shape)]
    if residual.expected is not None and residual.edges is not None:
        edges = _cut(residual.edges, top // 2, left // 2, (shape[0] // 2, shape[1] // 2))
        planes += [_cut(residual.expected, top, left, shape), edges.repeat(2, 0).repeat(2, 1)]
    return np.asarray(cv2.LUT(cv2.merge(planes), _INPUTS), np.float32).reshape(*shape, -1)


def log_odds(inputs: Tensor, layer: Layer) -> Floats:
    """That each square of `CUE_PX` is damaged. New and known molds have a network each."""
    mold = "new" if inputs.shape[3] == 1 else "known"

    def refined(name: str, state: Tensor) -> Tensor:
        return state + layer(f"{mold}/{name}", state, state.shape[3], 3)

    fine = layer(f"{mold}/stem", inputs, 16, 4, 2, raw=True)
    fine = layer(f"{mold}/second", fine, 32, 4, 2)
    fine = refined("fine", layer(f"{mold}/third", fine, 48, 4, 2))
    coarse = layer(f"{mold}/fourth", fine, 64, 2, 2)
    for number in range(3):
        coarse = refined(f"coarse{number}", coarse)
    both = layer(f"{mold}/skip", fine, 16) + unfolded(layer(f"{mold}/grow", coarse, 64))
    return layer(f"{mold}/out", both, 1)[..., 0] - 3


def _cut(plane: Pixels, top: int, left: int, shape: tuple[int, int]) -> Pixels:
    """Around the seam, and plain beyond the bead and the shoulder."""
    move = np.array([[1.0, 0, -left], [0, 1, -top]])
    part = cv2.warpAffine(plane, move, shape[::-1], None, cv2.INTER_NEAREST, cv2.BORDER_WRAP)
    part[: max(-top, 0)] = part[max(len(plane) - top, 0) :] = PLAIN
    return np.asarray(part)

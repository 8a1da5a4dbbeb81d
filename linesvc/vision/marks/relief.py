"""Tells shade from wear: a small U-Net takes the relief out of what a mark lacks.

Ribs, hatching and shadows run on under a mark and keep its hue. A scratch ends at its edge and
shows the rubber. The network sees only how the picture differs from an intact mark in even light,
and corrects that difference, so on smooth rubber it has nothing to do. It is fitted on rendered
pictures alone, by `python -m tests.benchmarks.mark_classifier relief`.
"""

import math
from typing import cast

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.ellipse import Doubles
from linesvc.vision.marks.arrays import Plane
from linesvc.vision.marks.edge_spread import EdgeSpread
from linesvc.vision.marks.ink import Unmixed
from linesvc.vision.network import Layer, stored_layers, unfolded

_FITTED = stored_layers(__package__)
_RUBBER_PX = 7
_BLOCK_PX = 8  # The network halves a picture thrice, so its sides are multiples of this.


def box_around(distances: Plane) -> tuple[slice, slice]:
    """The rows and columns of a mark, and of enough rubber to show the relief."""
    left, top, width, height = cv2.boundingRect((distances < 0).view(np.uint8))
    side = _BLOCK_PX * math.ceil((max(width, height) + 2 * _RUBBER_PX) / _BLOCK_PX)
    left, top = max(left - (side - width) // 2, 0), max(top - (side - height) // 2, 0)
    return np.s_[top : top + side, left : left + side]


def differences(mix: Unmixed, edge: EdgeSpread, intact: Plane) -> tuple[Plane, Plane]:
    """The network's inputs: a square of six planes, and what holds for the whole mark.

    The numbers here only bring each input to about the size of 1.
    """
    step = mix.ink - mix.rubber
    full, tint = max(math.hypot(*step), 25.0), step - step.mean()
    chroma = math.hypot(*tint)
    axes = np.array([step / full**2, tint / (chroma + 0.15 * full) ** 2, np.ones(3)])
    axes[2] /= mix.rubber.sum() + 24
    inked, (rows, columns) = edge.inked(mix.fraction), intact.shape
    side = _BLOCK_PX * math.ceil(max(rows, columns) / _BLOCK_PX)
    planes = np.zeros((side, side, 6), np.float32)
    _fill(planes, mix.colors, inked, intact, edge.levels, mix.rubber, axes, axes @ step)
    planes[:rows, :columns, 5] = mix.clipped
    low, half, high = edge.levels[:: len(edge.levels) // 2].tolist()
    whole = [
        math.log((mix.rubber.sum() + 24) / 220),
        math.log(full / 170),
        2 * chroma / full,
        2 * float(axes[1] @ mix.rubber),
        2 * math.log(edge.blur_px),
        8 * (half - (low + high) / 2),
        4 * (high - 1),
        edge.gamma_stated,
        math.log(mix.relief + 0.02) + 2,
        mix.shade,
        math.log(float(intact.sum()) / 500 + 0.01),
    ]
    return planes[None], np.array([[[whole]]], np.float32)


def ink_fractions(planes: Plane, whole: Plane, layer: Layer = _FITTED) -> tuple[Plane, Plane]:
    """For each pixel, the share that it has of the ink that it should have.

    Also, for each picture, the share by which one in a hundred such marks is more worn than that.
    """

    def refined(name: str, state: Plane) -> Plane:
        return state + layer(name, state, state.shape[3], 3)

    fine = layer("stem", planes, 32, 4, 2, raw=True) + layer("whole", whole, 32, raw=True)
    fine = refined("fine", fine)
    middle = refined("middle", layer("to_middle", fine, 48, 2, 2))
    state = refined("coarser", refined("coarse", layer("to_coarse", middle, 64, 2, 2)))
    overall = layer("overall", state.clip(0).sum((1, 2))[:, None, None] / 36, 64)
    overall = overall + layer("whole_overall", whole, 64, raw=True)
    for name, finer in (("middle_up", middle), ("fine_up", fine)):
        grown = unfolded(layer(f"{name}/grow", state, 4 * finer.shape[3]))
        state = refined(name, finer * (1 + layer(f"{name}/gain", overall, finer.shape[3])) + grown)
    said = unfolded(layer("out", state, 8, 3))
    doubt = layer("doubt/out", layer("doubt", overall, 32), 1)
    lacking = planes[..., 0] / (3 * planes[..., 1] + 0.5)
    fractions = 1 - (1 + said[..., 0]) * lacking - said[..., 1] / 4
    return cast(tuple[Plane, Plane], (fractions, doubt.reshape(-1) / 8))


@fast_kernel
def _fill(
    planes: Plane,
    colors: Pixels,
    inked: Plane,
    intact: Plane,
    levels: Doubles,
    rubber: Doubles,
    axes: Doubles,
    on_ink: Doubles,
) -> None:
    """The ink that is lacking; the ink expected; the lack in color, and in chroma; the light.

    `axes` measure the last three, and give `on_ink` for solid ink.
    """
    for row, column in np.ndindex(intact.shape):
        seen, expected, out = colors[row, column], intact[row, column], planes[row, column]
        red, green, blue = seen[0] - rubber[0], seen[1] - rubber[1], seen[2] - rubber[2]
        at = expected * (len(levels) - 1.001)
        shown = levels[int(at)] + at % 1 * (levels[int(at) + 1] - levels[int(at)])
        out[0], out[1] = 3 * min(max(float(expected - inked[row, column]), -1.0), 1.5), expected
        for k, axis in enumerate(axes):
            out[2 + k] = shown * on_ink[k] - axis[0] * red - axis[1] * green - axis[2] * blue
        out[2], out[3] = 3 * out[2], 3 * out[3]
        out[4] *= 6 / (2 + 2 * shown * max(on_ink[2], 0.0) + abs(out[4]))

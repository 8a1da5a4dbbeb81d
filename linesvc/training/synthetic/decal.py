"""Something made up that can be laid on a strip, and how it is laid."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from linesvc.vision.arrays import Floats
from linesvc.vision.strip import STEPS_PER_E

_GAP_PX = 48  # So far apart that one patch seldom shows two.
_NEAR_EDGE_SHARE = 0.4  # Good tires differ most there, so the classifier must see most there.


@dataclass(frozen=True)
class Decal:
    """`steps` is added to the strip, after `opacity` has taken the relief under it away."""

    steps: Floats
    opacity: Floats | None = None
    at_edge: bool = False
    harmless: bool = False


@dataclass(frozen=True)
class Placed:
    """`steps` is the part of the decal that fell on the strip, from this row and column on."""

    decal: Decal
    top: int
    left: int
    steps: Floats


def through_lens(rng: Generator, change: ArrayLike) -> Floats:
    """The steps of the strip for a sharp change of brightness, in which -1 is black."""
    blurred = cv2.GaussianBlur(np.asarray(change, np.float32), (0, 0), rng.uniform(0.45, 0.95))
    return np.asarray(STEPS_PER_E * np.log1p(0.92 * np.maximum(blurred, -1)), np.float32)


def lay_all_around(
    residual: Floats, relief: Floats, decals: Sequence[Decal], rng: Generator
) -> tuple[Floats, list[Placed]]:
    """A copy of the residual of a strip with that relief, with decals side by side all around."""
    canvas = residual.copy()
    return canvas, list(_lay(canvas, relief, decals, rng))


def _lay(
    canvas: Floats, relief: Floats, decals: Sequence[Decal], rng: Generator
) -> Iterator[Placed]:
    rows, columns = canvas.shape
    left = int(rng.integers(_GAP_PX))
    while True:
        decal = decals[int(rng.integers(len(decals)))]
        height, width = decal.steps.shape
        if left + width > columns:
            return
        if decal.at_edge:
            middle = rng.choice((0, rows)) + rng.normal(0, 2)
        elif rng.random() < _NEAR_EDGE_SHARE and height < rows / 3:
            inward = height / 2 + rng.uniform(2, 17)
            middle = inward if rng.random() < 0.65 else rows - inward
        else:
            clearance = min(height / 2.5, rows / 2)
            middle = rng.uniform(clearance, rows - clearance)
        top = round(middle - height / 2)
        box = np.s_[max(top, 0) : max(top + height, 0), left : left + width]
        part = np.s_[max(-top, 0) : max(-top, 0) + len(canvas[box]), :: rng.choice((1, -1))]
        if canvas[box].size:
            steps = decal.steps[part]
            if decal.opacity is not None:
                steps = steps - relief[box] * decal.opacity[part]
            canvas[box] += steps
            yield Placed(decal, max(top, 0), left, steps)
        left += width + _GAP_PX

"""Something made up that can be laid on a strip, and how it is laid."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from linesvc.domain.frame import Pixels
from linesvc.domain.surface import DefectKind
from linesvc.vision.surface.candidates import Cue
from linesvc.vision.surface.shading import PLAIN, STEPS_PER_E
from linesvc.vision.surface.svm import Floats

_GAP_PX = 48  # So far apart that a line is seldom traced from one to the next.


@dataclass(frozen=True)
class Decal:
    """`steps` is added to the strip, after `opacity` has taken the relief under it away.

    A defect has a kind, and cues by which it should be noticed.
    """

    steps: Floats
    opacity: Floats | None = None
    at_edge: bool = False
    kind: DefectKind | None = None
    cues: tuple[Cue, ...] = ()


@dataclass(frozen=True)
class Placed:
    """`steps` is the part of the decal that fell on the strip, from this row and column on."""

    decal: Decal
    top: int
    left: int
    steps: Floats


def through_lens(rng: Generator, change: ArrayLike) -> Floats:
    """The steps of the strip for a sharp change of brightness, in which -1 is black."""
    blurred = cv2.GaussianBlur(np.asarray(change, np.float32), (0, 0), rng.uniform(0.5, 1.2))
    return np.asarray(STEPS_PER_E * np.log1p(0.92 * np.maximum(blurred, -1)), np.float32)


def paint(strip: Pixels, decals: Sequence[Decal], rng: Generator) -> tuple[Pixels, list[Placed]]:
    """A copy with decals, drawn by lot, side by side all around."""
    canvas = strip.copy()
    return canvas, list(_lay(canvas, decals, rng))


def _lay(canvas: Pixels, decals: Sequence[Decal], rng: Generator) -> Iterator[Placed]:
    rows, columns = canvas.shape
    left = int(rng.integers(_GAP_PX))
    while True:
        decal = decals[int(rng.integers(len(decals)))]
        height, width = decal.steps.shape
        if left + width > columns:
            return
        if decal.at_edge:
            middle = rng.choice((0, rows)) + rng.normal(0, 2)
        else:
            clearance = min(height / 2.5, rows / 2)
            middle = rng.uniform(clearance, rows - clearance)
        top = round(middle - height / 2)
        area = canvas[max(top, 0) : max(top + height, 0), left : left + width]
        part = np.s_[max(-top, 0) : max(-top, 0) + len(area), :: rng.choice((1, -1))]
        if area.size:
            relief = area - np.float32(PLAIN)
            if decal.opacity is not None:
                relief *= 1 - decal.opacity[part]
            area[:] = (relief + decal.steps[part] + np.float32(PLAIN + 0.5)).clip(0, 255)
            yield Placed(decal, max(top, 0), left, decal.steps[part])
        left += width + _GAP_PX

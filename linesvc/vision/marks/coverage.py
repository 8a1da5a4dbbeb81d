"""Measures how much ink is missing inside an outline.

Blur moves ink between pixels but keeps its sum. So the loss is the sum, over each gap and its
blurred fringe, of what an intact mark would show less what this one does. No threshold decides
an area: thresholds only say where to add up, which keeps the grain of the ink out of the sum.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from linesvc.vision.marks.arrays import Mask, Plane
from linesvc.vision.marks.outline import Outline
from linesvc.vision.marks.response import measure_response
from linesvc.vision.marks.segment import Segment
from linesvc.vision.marks.view import View

_MIN_DEPTH = 0.12
_DEPTH_IN_GRAINS = 3.0
_EDGE_PLAY_PX = 0.25
_BARE_BELOW = 0.3
_BLOCK = np.ones((3, 3), np.uint8)
_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
_FAR_PX = 99.0


@dataclass(frozen=True)
class Coverage:
    """`inked` is each pixel's share of ink, and `missing` what it lacks. Areas are upright."""

    outline: Outline
    distances: Plane
    inked: Plane
    missing: Plane
    blur_px: float
    missing_px: float
    largest_gap_px: float

    @property
    def inked_px(self) -> float:
        return max(self.outline.area_px - self.missing_px, 0.0)


def measure_coverage(segment: Segment, outline: Outline, view: View) -> Coverage:
    amount = segment.amount
    distances = outline.distances(amount.shape, view)
    unsound = _dilate(np.where(distances < 0, amount < 0.5, amount > 0.5) & (abs(distances) > 1))
    response = measure_response(segment, amount, np.where(unsound, _FAR_PX, distances))
    distances -= response.shift_px
    inked = response.inked(amount)

    intact = np.clip(0.5 - distances, 0, 1)
    spread_px = math.sqrt(max(response.blur_px**2 - 1 / 12, 0.01))  # Less a pixel's own width.
    intact = np.asarray(cv2.GaussianBlur(intact, (0, 0), spread_px))
    level, grain = _solid_level(inked[(intact > 0.97) & ~unsound])
    inked /= level

    lack = intact - inked
    play = _EDGE_PLAY_PX * 1.6 / response.blur_px * intact * (1 - intact)
    gaps = (lack > max(_MIN_DEPTH, _DEPTH_IN_GRAINS * grain) + play) & (intact > 0.3)
    counted = _dilate(gaps) & (intact > 0.01)
    bare = cv2.erode((inked < _BARE_BELOW).view(np.uint8), _DISC).view(np.bool_)
    missing = np.where(bare, intact, np.maximum(lack, -_DEPTH_IN_GRAINS * grain)) * counted

    _, labels = cv2.connectedComponents(
        cv2.dilate((gaps & (lack > 0.5 * intact)).view(np.uint8), _BLOCK)
    )
    largest = np.bincount(labels.ravel(), missing.ravel())[1:].max(initial=0.0)
    missing_px = max(float(missing.sum()), 0.0) / view.squash
    return Coverage(
        outline.grown(response.shift_px),
        distances,
        inked,
        missing,
        response.blur_px,
        missing_px,
        min(float(largest) / view.squash, missing_px),
    )


def _solid_level(inside: Plane) -> tuple[float, float]:
    """The level of solid ink and its grain, read from the bright side, which gaps cannot reach."""
    if len(inside) < 12:
        return 1.0, 0.03
    ordered = np.sort(inside)
    first = 0
    for _ in range(4):
        count = len(ordered) - first
        level = float(ordered[first + count // 2])
        grain = max(float(ordered[first + count * 84 // 100]) - level, 0.005)
        first = int(ordered.searchsorted(level - 2.5 * grain))
    return max(level, 0.5), grain / max(level, 0.5)


def _dilate(mask: Mask) -> Mask:
    return cv2.dilate(mask.view(np.uint8), _DISC).view(np.bool_)

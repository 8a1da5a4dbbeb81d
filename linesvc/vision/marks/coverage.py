"""Measures how much ink is missing inside an outline.

Blur moves ink between pixels but keeps its sum. So the loss is the sum, over each gap and its
blurred fringe, of what an intact mark would show less what this one does. No threshold decides
an area: thresholds only say where to add up, which keeps the grain of the ink out of the sum.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.marks.arrays import Mask, Plane
from linesvc.vision.marks.outline import Outline
from linesvc.vision.marks.response import measure_response
from linesvc.vision.marks.segment import Segment
from linesvc.vision.marks.view import View

_FRINGE_PX = 4.0  # How far blur carries an edge.
_CORNER_PX = 6
_MIN_DEPTH = 0.08
_DEPTH_IN_GRAINS = 3.0
_INK_GRAIN = 0.025  # Ink that is more uneven than this, and the noise, is mottled.
_EDGE_PLAY_PX = 0.25
_BARE_BELOW = 0.3
_DISCS = {side: cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)) for side in (3, 5, 7)}


@dataclass(frozen=True)
class Coverage:
    """`missing` is the share of ink that each pixel lacks. Areas are in upright pixels."""

    outline: Outline
    distances: Plane
    missing: Plane
    blur_px: float
    missing_px: float
    largest_gap_px: float

    @property
    def inked_px(self) -> float:
        return max(self.outline.area_px - self.missing_px, 0.0)


def measure_coverage(
    segment: Segment, outline: Outline, distances: Plane, view: View, camera_gamma: float | None
) -> Coverage:
    """`distances` are those of the outline, which must pass through the patch."""
    left, top, width, height = cv2.boundingRect((distances < _FRINGE_PX).view(np.uint8))
    box = np.s_[top : top + height, left : left + width]
    amount, near = segment.amount[box], distances[box]
    corners = outline.corners() @ view.to_picture - (left, top)
    sound = _sound_edge(amount, near, corners.round().astype(int).tolist())
    response = measure_response(segment, amount[sound], near[sound], camera_gamma)

    intact = np.clip(0.5 + response.shift_px - near, 0, 1)
    spread_px = math.sqrt(max(response.blur_px**2 - 1 / 12, 0.01))  # Less a pixel's own width.
    intact = np.asarray(cv2.GaussianBlur(intact, (0, 0), spread_px))
    inked = response.inked(amount)
    if segment.ceiling < math.inf:
        inked = _unclipped(inked, intact, amount > segment.ceiling)
    core = intact > 0.93 * intact.max()  # In a coarse picture, a ring is never fully inked.
    level, grain = _solid_level(inked[core] / intact[core], segment.noise)
    lack = intact - inked / level

    play = _EDGE_PLAY_PX * 1.6 / response.blur_px * intact * (1 - intact)
    gaps = (lack > max(_MIN_DEPTH, _DEPTH_IN_GRAINS * grain) + play) & (intact > 0.3)
    counted = _dilate(gaps, 5) & (intact > 0.01)
    bare = ~_dilate(inked > _BARE_BELOW, 5)
    lost = np.where(bare, intact, np.maximum(lack, -_DEPTH_IN_GRAINS * grain)) * counted

    _, labels = cv2.connectedComponents(_dilate(gaps & (lack > 0.5 * intact), 3).view(np.uint8))
    largest = float(np.bincount(labels.ravel(), lost.ravel())[1:].max(initial=0.0))
    total = max(float(lost.sum()), 0.0) + _unseen_px(outline.area_px * view.squash, distances)
    missing = np.zeros_like(distances)
    missing[box] = lost
    return Coverage(
        outline.grown(response.shift_px),
        distances - response.shift_px,
        missing,
        response.blur_px,
        total / view.squash,
        min(largest, total) / view.squash,
    )


def _unseen_px(area_px: float, distances: Plane) -> float:
    """The part of the outline that lies beyond the patch, and so cannot count as inked."""
    if min(distances[[0, -1]].min(), distances[:, [0, -1]].min()) >= 0:
        return 0.0
    return max(area_px - float(np.clip(0.5 - distances, 0, 1).sum()), 0.0)


def _sound_edge(amount: Plane, distances: Plane, corners: list[list[int]]) -> Mask:
    """The pixels along the outline that are clear of gaps, smears and corners."""
    damaged = ((distances < -0.3) & (amount < 0.5)) | ((distances < -2) & (amount < 0.85))
    smeared = (distances > 1) & (amount > 0.5)
    avoid: Pixels = _dilate(damaged | smeared, 7).view(np.uint8)
    for corner in corners:
        cv2.circle(avoid, corner, _CORNER_PX, 1, cv2.FILLED)
    return (abs(distances) < _FRINGE_PX) & ~avoid.view(np.bool_)


def _unclipped(inked: Plane, intact: Plane, clipped: Mask) -> Plane:
    """Take overexposed pixels as fully inked, or as halfway to that where they border a gap."""
    fringe = _dilate(~clipped & (intact - inked > _BARE_BELOW), 3)
    guess = np.where(fringe, (inked + intact) / 2, intact)
    return np.where(clipped, guess, inked)


def _solid_level(inside: Plane, noise: float) -> tuple[float, float]:
    """The level of solid ink and its grain, read from the bright side, which gaps cannot reach."""
    most_grain = math.hypot(noise, _INK_GRAIN)
    ordered = np.sort(inside[inside > 0.6])
    if len(ordered) < 12:
        return 1.0, most_grain
    first = 0
    for _ in range(6):
        count = len(ordered) - first
        level = float(ordered[first + count // 2])
        grain = min(float(ordered[first + count * 84 // 100]) - level + 0.003, most_grain)
        first = int(ordered.searchsorted(level - 2 * grain))
    return level, grain / level


def _dilate(mask: Mask, side: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), _DISCS[side]).view(np.bool_)

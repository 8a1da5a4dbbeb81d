"""K-means tells ink from thin ink and bare rubber, and the loss is summed over the last two.

Blur moves ink between pixels but keeps its sum. So the loss is the sum, over the clusters that
are not ink and their blurred fringe, of what an intact mark would show less what this one does.
A cluster that is no darker than the relief's shadows is ink, and costs nothing.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.marks.arrays import DISCS, Mask, Plane, dilated
from linesvc.vision.marks.clusters import kmeans
from linesvc.vision.marks.edge_spread import EdgeSpread
from linesvc.vision.marks.ink import Unmixed

RUBBER, THIN_INK, SHADED_INK, INK = range(4)

_GRAIN = 0.04  # Solid ink is this uneven in any light.
_DEEPEST_SHADE = 0.55  # What is darker is never taken for ink.
_BARE_BELOW = 0.3


@dataclass(frozen=True)
class Coverage:
    """`kinds` says what each pixel's cluster is, and `missing` what share of ink it lacks.

    `level` is the mean of the clusters that are ink. Areas are in upright pixels.
    """

    kinds: Pixels
    missing: Plane
    level: float
    missing_px: float
    largest_gap_px: float


def measure_coverage(mix: Unmixed, edge: EdgeSpread, distances: Plane) -> Coverage:
    """`distances` are those from the outline, which must pass through the patch."""
    left, top, width, height = cv2.boundingRect((distances < 4).view(np.uint8))
    box = np.s_[top : top + height, left : left + width]
    spread_px = math.sqrt(max(edge.blur_px**2 - 1 / 12, 0.01))  # Less a pixel's own width.
    sharp = (0.5 - distances[box]).clip(0, 1)
    intact = np.asarray(cv2.GaussianBlur(sharp, (0, 0), spread_px), np.float32)
    inked, clipped, inside = edge.inked(mix.fraction[box]), mix.clipped[box], intact > 0.3
    if overexposed := np.count_nonzero(clipped & inside):
        inked = _unclipped(inked, intact, clipped)

    # What each pixel would show with ink all around it, given some play in the edge's place.
    play = (0.2 + 0.3 * mix.relief) / edge.blur_px * intact * (1 - intact)
    smooth = cv2.GaussianBlur(inked + (1 - intact), (3, 3), min(0.26 / edge.view.mm_per_px, 0.65))
    solidity = np.asarray(smooth + play, np.float32)
    core = intact > 0.8 * intact.max()  # In a coarse picture, a ring is never fully inked.
    brightest, highlights = _bright_side(solidity[core])
    # Gaps only darken. So ink without highlights has no shadows either, whatever the rubber has.
    shading = mix.relief * mix.shade
    if overexposed < 0.1 * np.count_nonzero(inside):
        shading = min(shading, 1.5 * highlights + 0.1 * shading)

    kinds = classify(_without_broad_shade(solidity, core, inside, shading), inside, shading)
    gaps = inside & (kinds <= THIN_INK)
    solid = solidity[core & ~gaps]
    level = (float(solid.sum()) + 1) / (len(solid) + 1)
    lost, largest = np.zeros_like(intact), 0.0
    if gaps.any():
        clean = intact * (inside & ~dilated(gaps, 5))
        light = _light_on(inked * clean, intact * clean, brightest - 0.7 * shading, shading)
        lack = np.minimum(np.maximum(intact - inked / light, -0.3 - shading), intact + 0.1)
        lost = np.where(dilated(inked > _BARE_BELOW, 5), lack, intact)
        lost *= dilated(gaps, 7) & (intact > 0.01)
        _, labels = cv2.connectedComponents(dilated(gaps & (lost > intact / 2), 3).view(np.uint8))
        largest = float(np.bincount(labels.ravel(), lost.ravel())[1:].max(initial=0.0))

    squash = edge.view.squash
    total = max(float(lost.sum()), 0.0) + _unseen_px(edge.outline.area_px * squash, distances)
    all_kinds, missing = np.zeros(distances.shape, np.uint8), np.zeros_like(distances)
    all_kinds[box], missing[box] = kinds, lost
    return Coverage(all_kinds, missing, level, total / squash, min(largest, total) / squash)


def classify(solidity: Plane, inside: Mask, shading: float) -> Pixels:
    """Cluster the pixels `inside` the outline, and say of each what its cluster is."""
    centers, sizes = kmeans(solidity[inside])
    main = 3 if centers[2] < 0.93 or sizes[3] > sizes[2] else 2  # Over it lie highlights.
    darkest = max(centers[main] * (1 - _GRAIN - 1.5 * shading), _DEEPEST_SHADE)
    kinds = [
        INK if k >= main else SHADED_INK if centers[k] > darkest else THIN_INK for k in (1, 2, 3)
    ]
    nearest = ((centers[1:] + centers[:-1]) / 2).searchsorted(solidity)
    return np.asarray(np.array([RUBBER, *kinds], np.uint8)[nearest] * inside)


def _bright_side(solidity: Plane) -> tuple[float, float]:
    """The brightest ink, and how far it stands over the usual ink by more than noise does."""
    ordered = np.sort(solidity)
    ordered = ordered[ordered.searchsorted(0.75 * max(ordered[len(ordered) * 9 // 10], 0.1)) :]
    if not len(ordered):
        return 1.0, 0.0
    usual, high, top = (float(ordered[int(len(ordered) * each)]) for each in (0.6, 0.95, 0.98))
    return min(top, 1.06), max(high - usual - 0.02, 0.0)


def _without_broad_shade(solidity: Plane, core: Mask, inside: Mask, shading: float) -> Plane:
    """Ink is there or not, so a gap that is wider than the blur is bare. A dim plateau is shade."""
    widened = cv2.dilate(solidity * core, DISCS[7])
    closing = cv2.erode(np.where(inside, widened, np.float32(1.5)), DISCS[7])
    return np.asarray(solidity / np.maximum(closing, max(1 - _GRAIN - 2 * shading, _DEEPEST_SHADE)))


def _light_on(seen: Plane, expected: Plane, likely: float, shading: float) -> Plane:
    """The light on each gap: that on the clean ink around it, or `likely` if none is left."""
    level = (float(seen.sum()) + 25 * likely) / (float(expected.sum()) + 25)
    doubt = 0.08**2 / (shading**2 + 1e-5)
    near_seen, near_expected = (cv2.GaussianBlur(each, (13, 13), 3) for each in (seen, expected))
    return np.asarray(np.maximum((near_seen + doubt * level) / (near_expected + doubt), 0.3))


def _unseen_px(area_px: float, distances: Plane) -> float:
    """The part of the outline that lies beyond the patch, and so cannot count as inked."""
    if min(distances[[0, -1]].min(), distances[:, [0, -1]].min()) >= 0:
        return 0.0
    return max(area_px - float(np.clip(0.5 - distances, 0, 1).sum()), 0.0)


def _unclipped(inked: Plane, intact: Plane, clipped: Mask) -> Plane:
    """Take overexposed pixels as fully inked, or as halfway to that where they border a gap."""
    fringe = dilated(~clipped & (intact - inked > _BARE_BELOW), 3)
    return np.where(clipped, np.where(fringe, (inked + intact) / 2, intact), inked)

"""K-means tells ink from thin ink and bare rubber, and the loss is summed over the last two.

Blur moves ink between pixels but keeps its sum. So the loss is the sum, over the clusters that
are not ink and their blurred fringe, of what an intact mark would show less what this one does.
A cluster counts as far as it is darker than the relief's shadows, so shaded ink costs nothing.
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
_DEEPEST_SHADE = 0.315  # At this depth a cluster is half lost, whatever the relief.
_BARE_BELOW = 0.3
_AMPLE_PX = 450  # The area within an outline at which wear is resolved.
_BRIGHT_SIDE = np.array([0.6, 0.95, 0.98])


@dataclass(frozen=True)
class Coverage:
    """`kinds` says what each pixel's cluster is, and `missing` what share of ink it lacks.

    `level` is the brightness of the ink that is left. Areas are in upright pixels.
    """

    kinds: Pixels
    missing: Plane
    level: float
    missing_px: float
    largest_gap_px: float


def measure_coverage(
    mix: Unmixed, fine_relief: float, edge: EdgeSpread, distances: Plane
) -> Coverage:
    """`distances` are those from the outline, which must pass through the patch."""
    left, top, width, height = cv2.boundingRect((distances < 4).view(np.uint8))
    box = np.s_[top : top + height, left : left + width]
    spread_px = math.sqrt(max(edge.blur_px**2 - 1 / 12, 0.01))  # Less a pixel's own width.
    sharp = (0.5 - distances[box]).clip(0, 1)
    intact = np.asarray(cv2.GaussianBlur(sharp, (0, 0), spread_px), np.float32)
    core = intact > 0.8 * intact.max()  # In a coarse picture, a ring is never fully inked.
    inked, clipped, inside = edge.inked(mix.fraction[box]), mix.clipped[box], intact > 0.3
    if overexposed := np.count_nonzero(clipped & core) / np.count_nonzero(core):
        inked = _unclipped(inked, intact, clipped)

    # In a coarse picture wear looks like shade, so shade gets less benefit of the doubt.
    benefit = min(edge.outline.perimeter_px * edge.outline.radius_px / 2 / _AMPLE_PX, 1.0)
    # What each pixel would show with ink all around it, given some play in the edge's place.
    play = benefit * (0.2 + 0.3 * mix.relief) / edge.blur_px * intact * (1 - intact)
    smooth = cv2.GaussianBlur(inked + (1 - intact), (3, 3), min(0.26 / edge.view.mm_per_px, 0.7))
    solidity = np.asarray(smooth + play, np.float32)
    # Gaps only darken. So ink without highlights has no shadows either, whatever the rubber has.
    ordered = np.sort(solidity[core])
    usual, high, brightest = ordered[(len(ordered) * _BRIGHT_SIDE).astype(int)].tolist()
    highlights = max(high - usual - 0.02, 0.0) + float(overexposed)
    fine = benefit * min(fine_relief * mix.shade, 1.3 * highlights)
    broad = benefit * min(mix.relief * mix.shade, 2.5 * highlights)

    kinds, doubt = classify(_without_broad_shade(solidity, core, inside, broad), inside, fine)
    lost, largest = np.zeros_like(intact), 0.0
    if doubt.any():
        counted = cv2.dilate(doubt, DISCS[5])
        clean = intact * inside * np.maximum(1 - 4 * counted, 0)
        likely = min(brightest, 1.26 - 0.2 * benefit) - 0.3 * broad
        light = _light_on(inked * clean, intact * clean, likely, broad)
        lost = np.where(dilated(inked > _BARE_BELOW, 5), intact - inked / light, intact)
        lost *= counted * (intact > 0.01)
        _, gaps = cv2.connectedComponents(dilated(inside & (lost > intact / 2), 3).view(np.uint8))
        largest = float(np.bincount(gaps.ravel(), lost.ravel())[1:].max(initial=0.0))

    level = (float(inked[core].sum()) + 1) / (max(float((intact - lost)[core].sum()), 0.0) + 1)
    squash = edge.view.squash
    total = max(float(lost.sum()), 0.0) + _unseen_px(edge.outline.area_px * squash, distances)
    all_kinds, missing = np.zeros(distances.shape, np.uint8), np.zeros_like(distances)
    all_kinds[box], missing[box] = kinds, lost
    return Coverage(all_kinds, missing, level, total / squash, min(largest, total) / squash)


def classify(solidity: Plane, inside: Mask, shading: float) -> tuple[Pixels, Plane]:
    """Cluster the pixels `inside` the outline: each one's kind, and how surely it lacks ink."""
    centers, sizes = kmeans(solidity[inside])
    main = 3 if centers[2] < 0.93 or sizes[3] > sizes[2] else 2  # Over it lie highlights.
    depths = (1 - centers / centers[main]) / min(_GRAIN + 1.5 * shading, _DEEPEST_SHADE)
    doubts = (depths - 0.5).clip(0, 1).astype(np.float32)
    kinds = [RUBBER, *(INK if not d else SHADED_INK if d < 0.5 else THIN_INK for d in doubts[1:])]
    nearest = ((centers[1:] + centers[:-1]) / 2).searchsorted(solidity)
    return np.array(kinds, np.uint8)[nearest] * inside, doubts[nearest] * inside


def _without_broad_shade(solidity: Plane, core: Mask, inside: Mask, shading: float) -> Plane:
    """Ink is there or not, so a gap that is wider than the blur is bare. A dim plateau is shade."""
    widened = cv2.dilate(solidity * core, DISCS[7])
    closing = cv2.erode(np.where(inside, widened, np.float32(1.5)), DISCS[7])
    return np.asarray(solidity / np.maximum(closing, max(1 - 2 * shading, 0.5)))


def _light_on(seen: Plane, expected: Plane, likely: float, shading: float) -> Plane:
    """The light on each gap: that on the clean ink around it, or `likely` if none is left."""
    level = (float(seen.sum()) + 35 * likely) / (float(expected.sum()) + 35)
    prior = 0.08**2 / (shading**2 + 1e-5)
    near_seen, near_expected = (cv2.GaussianBlur(each, (11, 11), 2.5) for each in (seen, expected))
    return np.asarray(np.maximum((near_seen + prior * level) / (near_expected + prior), 0.3))


def _unseen_px(area_px: float, distances: Plane) -> float:
    """The part of the outline that lies beyond the patch, and so cannot count as inked."""
    if min(distances[[0, -1]].min(), distances[:, [0, -1]].min()) >= 0:
        return 0.0
    return max(area_px - float(np.clip(0.5 - distances, 0, 1).sum()), 0.0)


def _unclipped(inked: Plane, intact: Plane, clipped: Mask) -> Plane:
    """Take overexposed pixels as fully inked, or as halfway to that where they border a gap."""
    fringe = dilated(~clipped & (intact - inked > _BARE_BELOW), 3)
    return np.where(clipped, np.where(fringe, (inked + intact) / 2, intact), inked)

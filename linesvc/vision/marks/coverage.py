"""K-means sorts a mark's pixels into ink, thin ink and rubber, and the clusters give the grade.

As in the published method, a cluster weighs its center's share of the way from rubber to ink, and
completeness is the mean weight within the outline. Only the space differs: not brightness, which
any shadow changes, but each pixel's share of ink.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.finite import finite
from linesvc.vision.marks.arrays import Plane, dilated
from linesvc.vision.marks.clusters import kmeans
from linesvc.vision.marks.edge_spread import EdgeSpread
from linesvc.vision.marks.ink import Unmixed
from linesvc.vision.marks.relief import box_around, differences, ink_fractions

RUBBER, TRACES, THIN_INK, INK = range(4)

_GRAIN = 0.05  # Solid ink is this uneven.
_OVEREXPOSED_DOUBT = 0.3  # Overexposure hides fine wear without a sign, even from the network.


@dataclass(frozen=True)
class Coverage:
    """`kinds` says what each pixel's cluster is, and `missing` what share of ink it lacks.

    Areas are in upright pixels. `doubt` is the share of the mark that may well be missing besides.
    """

    kinds: Pixels
    missing: Plane
    missing_px: float
    largest_gap_px: float
    doubt: float


def measure_coverage(mix: Unmixed, edge: EdgeSpread, distances: Plane) -> Coverage:
    """`distances` are those from the outline, which must pass through the patch."""
    box = box_around(distances)
    intact = edge.intact(distances[box])
    planes, whole = differences(mix.cropped(box), edge, intact)
    seen = np.s_[0, : intact.shape[0], : intact.shape[1]]
    fractions, doubts = ink_fractions(finite(planes), finite(whole))
    kinds, weights = classify(fractions[seen], intact)
    lost = intact * (1 - weights)
    _, gaps = cv2.connectedComponents(dilated(lost > np.maximum(intact, 0.3) / 2, 3).view(np.uint8))
    largest = float(np.bincount(gaps.ravel(), lost.ravel())[1:].max(initial=0.0))

    overexposed = np.vdot(mix.clipped[box], intact) / (intact.sum() + 1)
    doubt = finite(doubts)[0] * (1 + _OVEREXPOSED_DOUBT * overexposed)
    squash = edge.view.squash
    total = float(lost.sum()) + _unseen_px(edge.outline.area_px * squash, distances)
    all_kinds, missing = np.zeros(distances.shape, np.uint8), np.zeros_like(distances)
    all_kinds[box], missing[box] = kinds * (distances[box] < 0), lost
    return Coverage(all_kinds, missing, total / squash, largest / squash, float(doubt))


def classify(fractions: Plane, intact: Plane) -> tuple[Pixels, Plane]:
    """Each pixel's cluster, and that cluster's weight. A pixel counts as far as it is `intact`."""
    centers = kmeans(np.minimum(finite(fractions), 1).ravel(), intact.ravel())
    weights = centers / centers[INK]
    kinds = np.where(weights > 1 - _GRAIN, INK, range(4))
    nearest = ((centers[1:] + centers[:-1]) / 2).searchsorted(fractions)
    return kinds.astype(np.uint8)[nearest], weights[kinds].astype(np.float32)[nearest]


def _unseen_px(area_px: float, distances: Plane) -> float:
    """The part of the outline that lies beyond the patch, and so cannot count as inked."""
    if min(distances[[0, -1]].min(), distances[:, [0, -1]].min()) >= 0:
        return 0.0
    return max(area_px - float(np.clip(0.5 - distances, 0, 1).sum()), 0.0)

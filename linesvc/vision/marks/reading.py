"""Reads the pieces of ink in a small patch, one after another, strongest first."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Recipe, Shape, Stamps
from linesvc.vision.marks.arrays import Mask
from linesvc.vision.marks.coverage import Coverage, measure_coverage
from linesvc.vision.marks.fit import Fit
from linesvc.vision.marks.outline import Outline
from linesvc.vision.marks.recognize import recognize
from linesvc.vision.marks.segment import (
    Segment,
    ink_strength,
    rubber_around,
    segment_ink,
    strongest_spot,
)
from linesvc.vision.marks.view import View

_FINEST_STAMP_PX = 44  # Finer patches are binned: that costs no accuracy and bounds the time.
_MAX_READINGS = 4
_FAINTEST_NEIGHBOR = 0.11
_NO_STAMP_SCALE = 1.7
_RELIEF_CONTRAST = 0.12


@dataclass(frozen=True)
class Reading:
    """One piece of ink, measured on the patch with `binning` pixels a side joined into one.

    `tolerance` is the share by which its size may differ from that of `stamp`.
    """

    view: View
    binning: int
    segment: Segment
    fit: Fit
    sure: bool
    stamp: Outline
    tolerance: float
    coverage: Coverage

    @property
    def scale(self) -> float:
        """Its size over the stamp's."""
        return self.coverage.outline.radius_px / self.stamp.radius_px

    @property
    def share(self) -> float:
        """Its inked area over the stamp's."""
        return self.coverage.inked_px / self.stamp.area_px

    @property
    def fill(self) -> float:
        """Its inked area over its own outline's."""
        return self.coverage.inked_px / self.coverage.outline.area_px

    @property
    def center(self) -> tuple[float, float]:
        """In the patch's own pixels."""
        outline = self.coverage.outline
        x, y = (self.view.to_picture @ (outline.x, outline.y) + 0.5) * self.binning - 0.5
        return float(x), float(y)


def read_patch(
    patch: Pixels,
    view: View,
    recipe: Recipe,
    shape: Shape | None = None,
    margin_px: int = 0,
    screen: Callable[[Segment, float, Stamps], bool] | None = None,
) -> Iterator[Reading]:
    """Yield what may be marks. Ink that lies only in the margin is context, and is not read.

    Nor is ink that `screen`, given it, the scale and the stamps, turns down.
    """
    stamp_px = min(recipe.stamps.sizes_mm.values()) / view.mm_per_px
    binning = math.ceil(stamp_px / _FINEST_STAMP_PX)
    if min(patch.shape[:2]) < 4 * binning:
        return
    patch = _binned(patch, binning)
    view = replace(view, mm_per_px=view.mm_per_px * binning)
    radius_px, margin_px = stamp_px / binning / 2, margin_px // binning

    rubber = rubber_around(patch)
    height, width, _ = patch.shape
    core = np.s_[margin_px : height - margin_px, margin_px : width - margin_px]
    strength = np.zeros((height, width), np.uint8)
    unread = ink_strength(patch, rubber.color)
    strength[core] = unread[core]
    taken = np.zeros((height, width), np.bool_)
    floor = _FAINTEST_NEIGHBOR * float(strength.max())
    for _ in range(_MAX_READINGS):
        spot = strongest_spot(strength, radius_px, floor)
        if spot is None:
            return
        segment = segment_ink(patch, strength, taken, spot, radius_px, rubber, recipe.inks)
        if segment.contrast < _RELIEF_CONTRAST:
            return
        if screen and not screen(segment, view.mm_per_px, recipe.stamps):
            refused = _piece_at(segment)
            strength[refused] = unread[refused] = 0
            continue
        reading = _read(segment, view, binning, recipe, shape)
        if reading is None:
            return
        yield reading
        distances = reading.coverage.distances
        taken |= (distances < 1) & (segment.amount > 0.2)
        read = distances < 2 * reading.coverage.blur_px + 0.5
        if reading.scale > _NO_STAMP_SCALE:
            read |= _piece_at(segment)  # The rest of a large letter is no mark either.
        strength[read] = unread[read] = 0
        if reading.fit.support > 0.6:
            # The coarse search overlooks a faint mark that leans on a bold one.
            np.copyto(strength, unread, where=distances < radius_px)


def _read(
    segment: Segment, view: View, binning: int, recipe: Recipe, shape: Shape | None
) -> Reading | None:
    stamps = recipe.stamps
    seen = recognize(segment, view, stamps, shape)
    if seen is None:
        return None
    outline, view = seen.fit.outline, seen.view
    distances = outline.distances(segment.amount.shape, view)
    if not distances.min() < 0:
        return None
    coverage = measure_coverage(segment, outline, distances, view, recipe.camera_gamma)
    stamp = Outline.of_stamp(outline.shape, stamps, view.mm_per_px)
    tolerance = view.size_tolerance(stamps)
    return Reading(view, binning, segment, seen.fit, seen.sure, stamp, tolerance, coverage)


def _piece_at(segment: Segment) -> Mask:
    """All the ink that hangs on the segment's spot, fringes and small gaps included."""
    ink = cv2.dilate((segment.amount > 0.25).view(np.uint8), np.ones((5, 5), np.uint8))
    cv2.circle(ink, (segment.x, segment.y), 3, 1, cv2.FILLED)
    cv2.floodFill(ink, None, (segment.x, segment.y), 2)
    return np.asarray(ink == 2)


def _binned(patch: Pixels, binning: int) -> Pixels:
    if binning == 1:
        return patch.copy()  # Contiguous and writable, as the kernels were compiled for.
    height, width = patch.shape[0] // binning, patch.shape[1] // binning
    whole = patch[: height * binning, : width * binning]
    return np.asarray(cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA))

"""Reads the pieces of ink in a small patch, one after another, strongest first."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from linesvc.pictures import Pixels
from linesvc.recipe import Recipe, Shape
from linesvc.vision.marks.color import contrast, is_neutral, name_color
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
_MAX_READINGS = 3


@dataclass(frozen=True)
class Reading:
    """One piece of ink, measured on the patch with `binning` pixels a side joined into one."""

    view: View
    binning: int
    segment: Segment
    color: str
    neutral: bool
    contrast: float
    fit: Fit
    sure: bool
    stamp: Outline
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
    def center(self) -> tuple[float, float]:
        """In the patch's own pixels."""
        outline = self.coverage.outline
        x, y = (self.view.to_picture @ (outline.x, outline.y) + 0.5) * self.binning - 0.5
        return float(x), float(y)


def read_patch(
    patch: Pixels, view: View, recipe: Recipe, shape: Shape | None = None, margin_px: int = 0
) -> Iterator[Reading]:
    """Yield what may be marks. Ink that lies only in the margin is context, and is not read."""
    stamp_px = min(recipe.stamps.sizes_mm.values()) / view.mm_per_px
    binning = math.ceil(stamp_px / _FINEST_STAMP_PX)
    if min(patch.shape[:2]) < 4 * binning:
        return
    patch = _binned(patch, binning)
    view = replace(view, mm_per_px=view.mm_per_px * binning)
    radius_px, margin_px = stamp_px / binning / 2, margin_px // binning

    rubber, texture = rubber_around(patch)
    height, width, _ = patch.shape
    core = np.s_[margin_px : height - margin_px, margin_px : width - margin_px]
    strength = np.zeros((height, width), np.uint8)
    strength[core] = ink_strength(patch, rubber)[core]
    taken = np.zeros((height, width), np.bool_)
    for _ in range(_MAX_READINGS):
        spot = strongest_spot(strength, radius_px)
        if spot is None:
            return
        segment = segment_ink(patch, strength, taken, spot, radius_px, rubber, texture)
        seen = recognize(segment, view, recipe.stamps, shape)
        if seen is None:
            return
        outline = seen.fit.outline
        distances = outline.distances(strength.shape, seen.view)
        if not distances.min() < 0:
            return
        coverage = measure_coverage(segment, outline, distances, seen.view)
        ink, base = segment.ink.tolist(), rubber.tolist()
        color, neutral = name_color(ink, base, recipe.inks), is_neutral(ink, base)
        stamp = Outline.of_stamp(outline.shape, recipe.stamps, seen.view.mm_per_px)
        inks = [recipe.inks[color]] if color in recipe.inks else recipe.inks.values()
        boldness = max(contrast(ink, base, taught) for taught in inks)
        yield Reading(
            seen.view,
            binning,
            segment,
            color,
            neutral,
            boldness,
            seen.fit,
            seen.sure,
            stamp,
            coverage,
        )
        taken |= (coverage.distances < 1) & (segment.amount > 0.2)
        strength[coverage.distances < 2 * coverage.blur_px + 0.5] = 0


def _binned(patch: Pixels, binning: int) -> Pixels:
    if binning == 1:
        return patch.copy()  # Contiguous and writable, as the kernels were compiled for.
    height, width = patch.shape[0] // binning, patch.shape[1] // binning
    whole = patch[: height * binning, : width * binning]
    return np.asarray(cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA))

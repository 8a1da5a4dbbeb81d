"""Reads the piece of ink at one place of a small patch: first what it is, then how complete."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Recipe, Shape, Stamps
from linesvc.vision.ellipse import Doubles
from linesvc.vision.marks.arrays import Plane
from linesvc.vision.marks.color import chroma_contrast, identify_ink
from linesvc.vision.marks.coverage import Coverage, measure_coverage
from linesvc.vision.marks.edge_spread import fit_edge_spread
from linesvc.vision.marks.edges import trace_edges
from linesvc.vision.marks.fit import Fit
from linesvc.vision.marks.ink import Unmixed, unmix
from linesvc.vision.marks.outline import Outline
from linesvc.vision.marks.recognize import recognize
from linesvc.vision.marks.view import View

_FINEST_STAMP_PX = 44  # Finer patches are binned: that costs no accuracy and bounds the time.
_RELIEF_CONTRAST = 0.12
_MIN_POINTS = 8
_REACH = 2.1  # In radii: a triangle's corner, from a place somewhat off its center.


@dataclass(frozen=True)
class Outlined:
    """Ink with an outline, on the patch with `binning` pixels a side joined into one.

    `distances` are those of the pixels from the outline. `tolerance` is the share by which its
    size may differ from that of `stamp`.
    """

    binning: int
    view: View
    mix: Unmixed
    color: str
    contrast: float
    outline: Outline
    distances: Plane
    stamp: Outline
    tolerance: float

    @property
    def scale(self) -> float:
        """Its size over the stamp's."""
        return self.outline.radius_px / self.stamp.radius_px

    @property
    def center(self) -> tuple[float, float]:
        """In the patch's own pixels."""
        x, y = (self.view.to_picture @ (self.outline.x, self.outline.y) + 0.5) * self.binning - 0.5
        return float(x), float(y)


@dataclass(frozen=True)
class Recognition(Outlined):
    """`points` are the ink's subpixel edges, and `sure` says whether they name the shape."""

    points: Doubles
    fit: Fit
    sure: bool


@dataclass(frozen=True)
class Reading(Outlined):
    """With the outline placed exactly, and the missing ink measured."""

    seen: Recognition
    coverage: Coverage

    @property
    def inked_px(self) -> float:
        return max(self.outline.area_px - self.coverage.missing_px, 0.0)


def recognize_ink(
    patch: Pixels,
    near: tuple[int, int],
    radius_px: float,
    view: View,
    recipe: Recipe,
    shape: Shape | None = None,
) -> Recognition | None:
    """The ink of about `radius_px` that lies `near` a pixel. None if there is hardly any."""
    stamps = recipe.stamps
    binning = math.ceil(min(stamps.sizes_mm.values()) / view.mm_per_px / _FINEST_STAMP_PX)
    if min(patch.shape[:2]) < 4 * binning:
        return None
    patch, radius_px = _binned(patch, binning), radius_px / binning
    x, y = min(near[0] // binning, patch.shape[1] - 1), min(near[1] // binning, len(patch) - 1)
    view = replace(view, mm_per_px=view.mm_per_px * binning) if binning > 1 else view
    mix = unmix(patch, x, y, radius_px)
    color, contrast = identify_ink(mix.ink.tolist(), mix.rubber.tolist(), recipe.inks)
    upright = view.to_upright @ (x, y)
    points = trace_edges(mix.fraction, view.to_upright, x, y, _REACH * radius_px)
    if contrast < _RELIEF_CONTRAST or points.shape[1] < _MIN_POINTS:
        return None
    fit, sure = recognize(points, mix.fraction, upright, view, stamps, shape)
    outline, tolerance = fit.outline, view.size_tolerance(stamps)
    distances = outline.distances(patch.shape, view)
    stamp = Outline.of_stamp(outline.shape, stamps, view.mm_per_px)
    return Recognition(
        binning, view, mix, color, contrast, outline, distances, stamp, tolerance, points, fit, sure
    )


def read(seen: Recognition, recipe: Recipe) -> Reading | None:
    """None if the outline turns out to hold no pixel."""
    mix = seen.mix
    edge = fit_edge_spread(mix, seen.distances, seen.outline, seen.view, recipe)
    distances = edge.outline.distances(mix.fraction.shape, edge.view)
    if not distances.min() < -0.3:
        return None
    coverage = measure_coverage(mix, edge, distances)
    by_color = chroma_contrast(mix.ink.tolist(), mix.rubber.tolist(), recipe.inks.get(seen.color))
    # The ink's color was that of the blurred crest, which a thin ring keeps well under its own.
    gain = max(float(edge.levels[-1]), 1.0) if seen.outline.hole_px else 1.0
    return Reading(
        binning=seen.binning,
        view=edge.view,
        mix=mix,
        color=seen.color,
        contrast=gain * min(seen.contrast, by_color),
        outline=edge.outline,
        distances=distances,
        stamp=Outline.of_stamp(seen.outline.shape, recipe.stamps, edge.view.mm_per_px),
        tolerance=seen.tolerance,
        seen=seen,
        coverage=coverage,
    )


def stamp_radius_px(stamps: Stamps, mm_per_px: float) -> float:
    """One radius that suits a reading of any stamp."""
    circle_mm = max(stamps.solid_circle_mm, stamps.hollow_circle_mm)
    return max(circle_mm, 1.1 * stamps.square_mm, 0.78 * stamps.triangle_mm) / 2 / mm_per_px


def _binned(patch: Pixels, binning: int) -> Pixels:
    if binning == 1:
        return patch.copy()  # Contiguous and writable, as the kernels were compiled for.
    height, width = patch.shape[0] // binning, patch.shape[1] // binning
    whole = patch[: height * binning, : width * binning]
    return np.asarray(cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA))

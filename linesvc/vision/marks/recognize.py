"""Tells which stamp made a mark, by which outline its edge follows."""

from dataclasses import replace

import numpy as np

from linesvc.domain.recipe import Shape, Stamps
from linesvc.vision.ellipse import Doubles
from linesvc.vision.marks.arrays import Plane
from linesvc.vision.marks.fit import Fit, fit_outline
from linesvc.vision.marks.outline import Outline
from linesvc.vision.marks.view import View

_OUTER_SHAPES = (Shape.SOLID_CIRCLE, Shape.SQUARE, Shape.TRIANGLE)
_BAND_PX, _BAND_MM = 0.6, 0.2
_BAND_SHARE = 0.035  # Of the smallest stamp: in a wider band, a circle passes for a square.
_PLAIN_SUPPORT = 0.75  # No stamp follows another's edge this far, so the search can end.
_MIN_SUPPORT, _MIN_LEAD = 0.25, 1.15
_ODD_SIZE, _ODD_SIZE_CREDIT = 0.05, 0.8
_ARC_CREDIT = 1.1  # A straight edge may be a cut, and proves less than an arc.


def recognize(
    points: Doubles, fraction: Plane, near: Doubles, view: View, stamps: Stamps, shape: Shape | None
) -> tuple[Fit, bool]:
    """The best fit `near` an upright place, and whether it leads by enough to name the shape.

    Each stamp, or only `shape` if that is known, is tried at its own size and then at the ink's.
    """
    smallest_px = min(stamps.sizes_mm.values()) / view.mm_per_px
    band_px = max(min(_BAND_PX, _BAND_SHARE * smallest_px), _BAND_MM / view.mm_per_px)
    band_px *= 1 + view.tilt
    shapes = (shape,) if shape else _OUTER_SHAPES
    starts = [Outline.of_stamp(each, stamps, view.mm_per_px) for each in shapes]
    if not shape and stamps.hollow_circle_mm != stamps.solid_circle_mm:
        starts.append(replace(starts[0], radius_px=stamps.hollow_circle_mm / 2 / view.mm_per_px))
    x, y = near.tolist()
    ranked: list[tuple[float, Fit]] = []

    def attempt(stamp: Outline, scale: float) -> bool:
        start = Outline(stamp.shape, x, y, scale * stamp.radius_px, scale * stamp.hole_px)
        fit = fit_outline(points, start, band_px * max(scale, 1.0))
        off_size = abs(fit.outline.radius_px / stamp.radius_px - 1) - view.size_tolerance(stamps)
        credit = _ARC_CREDIT if stamp.shape is Shape.SOLID_CIRCLE else 1.0
        odd = off_size > _ODD_SIZE
        ranked.append((fit.score * credit * (_ODD_SIZE_CREDIT if odd else 1.0), fit))
        return not odd and fit.support > _PLAIN_SUPPORT and fit.stray_px < 0.05 * fit.outer_px

    if not any(attempt(stamp, 1.0) for stamp in starts):
        seen_px = _radius_seen(points, near)
        for stamp in starts:
            if abs(seen_px / stamp.radius_px - 1) > _ODD_SIZE:
                attempt(stamp, seen_px / stamp.radius_px)
    score, best = max(ranked, key=lambda item: item[0])
    rivals = [rival for rival, fit in ranked if fit.outline.shape is not best.outline.shape]
    sure = best.support > _MIN_SUPPORT and score > _MIN_LEAD * max([0.0, *rivals])
    if shape or best.outline.shape is not Shape.SOLID_CIRCLE:
        return best, sure or shape is not None
    best, plain = _ring_or_disc(best, points, fraction, view, stamps, band_px)
    return best, sure and plain


def _radius_seen(points: Doubles, near: Doubles) -> float:
    """How far the edges that face away from a place lie from it."""
    offsets = points[:, :2] - near
    reach = (offsets * points[:, 2:4]).sum(axis=1)
    facing = np.sort(reach[reach > 0.6 * np.hypot(*offsets.T)])
    return max(float(facing[int(0.45 * len(facing))]), 1.5) if len(facing) else 1.5


def _ring_or_disc(
    disc: Fit, points: Doubles, fraction: Plane, view: View, stamps: Stamps, band_px: float
) -> tuple[Fit, bool]:
    """A ring has a bare middle, and ink that ends at its hole. One of the two leaves a doubt."""
    circle = disc.outline
    hole_px = circle.radius_px * stamps.hole_mm / stamps.hollow_circle_mm
    depth = -circle.distances(fraction.shape, view)
    middle = fraction[depth > circle.radius_px - max(0.75 * hole_px, 0.75)]
    if not middle.size or middle.mean() > 0.5:
        return disc, True
    start = replace(circle, shape=Shape.HOLLOW_CIRCLE, hole_px=hole_px)
    for widths, share in ((1, 0.4), (2, 0.55)):  # Sheen in the hole moves its edge.
        ring = fit_outline(points, start, widths * band_px)
        if ring.inner_px > share * ring.outer_px * hole_px / circle.radius_px:
            return ring, True
    if middle.mean() < 0.12:
        return replace(disc, outline=start), False
    return disc, True

"""Tells which stamp made a mark, by which outline its edge follows."""

from dataclasses import replace

import numpy as np

from linesvc.domain.recipe import Shape, Stamps
from linesvc.vision.ellipse import Doubles
from linesvc.vision.least_squares import least_squares
from linesvc.vision.marks.arrays import Plane
from linesvc.vision.marks.fit import Fit, fit_outline
from linesvc.vision.marks.outline import Outline
from linesvc.vision.marks.view import View

_OUTER_SHAPES = (Shape.SOLID_CIRCLE, Shape.SQUARE, Shape.TRIANGLE)
_BAND_PX, _BAND_MM = 0.6, 0.2
_BAND_SHARE = 0.035  # Of the smallest stamp: in a wider band, a circle passes for a square.
_PLAIN_SUPPORT = 0.75  # No stamp follows another's edge this far, so the search can end.
_MIN_SUPPORT, _MIN_LEAD = 0.25, 1.15
_ODD_SIZE, _ODD_SIZE_CREDIT = 0.05, 0.65
# A straight edge may be a cut, and proves less than an arc.
_CREDITS = {Shape.SOLID_CIRCLE: 1.1, Shape.TRIANGLE: 0.9}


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
        odd = off_size > _ODD_SIZE
        credit = _CREDITS.get(stamp.shape, 1.0) * (_ODD_SIZE_CREDIT if odd else 1.0)
        ranked.append((credit * fit.outer_px - fit.stray_px / 4, fit))
        return not odd and fit.support > _PLAIN_SUPPORT and fit.stray_px < 0.05 * fit.outer_px

    if not any(attempt(stamp, 1.0) for stamp in starts):
        x, y, seen_px = _circle_seen(points, near)
        for stamp in starts:
            if abs(seen_px / stamp.radius_px - 1) > _ODD_SIZE:
                attempt(stamp, seen_px / stamp.radius_px)
    score, best = max(ranked, key=lambda item: item[0])
    rivals = [rival for rival, fit in ranked if fit.outline.shape is not best.outline.shape]
    sure = best.support > _MIN_SUPPORT and score > _MIN_LEAD * max([0.0, *rivals])
    if not shape and best.outline.shape is Shape.SOLID_CIRCLE:
        best, plain = _ring_or_disc(best, points, fraction, view, stamps, band_px)
        sure &= plain
    return best, sure or shape is not None


def _circle_seen(points: Doubles, near: Doubles) -> tuple[float, float, float]:
    """The center and radius that suit the edges which face away from a place."""
    offsets = points[:2] - near[:, None]
    reach = (offsets * points[2:4]).sum(axis=0)
    facing, rows = reach > 0.6 * np.hypot(*offsets), np.column_stack([*points[2:4], reach**0])
    shift = least_squares(rows, reach, facing * 1.0, np.array([8.0, 8.0, 0.0]))[:2]
    radii = np.sort((reach - shift @ points[2:4])[facing])
    x, y = (near + shift).tolist()
    return x, y, max(float(radii[int(0.45 * len(radii))]), 1.5) if len(radii) else 1.5


def _ring_or_disc(
    disc: Fit, points: Doubles, fraction: Plane, view: View, stamps: Stamps, band_px: float
) -> tuple[Fit, bool]:
    """A ring has a bare middle, and ink that ends at its hole. Little such edge leaves a doubt."""
    circle, ratio = disc.outline, stamps.hole_mm / stamps.hollow_circle_mm
    depth_px = (1 - 0.75 * ratio) * circle.radius_px
    middle = fraction[circle.distances(fraction.shape, view) < -depth_px]
    if not middle.sum() < 0.5 * middle.size:
        return disc, True
    start = replace(circle, shape=Shape.HOLLOW_CIRCLE, hole_px=ratio * circle.radius_px)
    ring = fit_outline(points, start, band_px)
    edge = ring.inner_px / (ratio * ring.outer_px + 1)
    return (ring, edge > 0.35) if edge > 0.15 + 0.8 * middle.mean() else (disc, True)

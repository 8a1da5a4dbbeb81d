"""Tells which stamp made a mark, by which outline its edge follows."""

import math
from dataclasses import dataclass, replace

import cv2

from linesvc.domain.recipe import Shape, Stamps
from linesvc.vision.marks.arrays import Floats
from linesvc.vision.marks.edges import trace_edges
from linesvc.vision.marks.fit import Fit, fit_outline
from linesvc.vision.marks.lookalikes import piece_at
from linesvc.vision.marks.outline import Outline
from linesvc.vision.marks.segment import Segment
from linesvc.vision.marks.slant import local_view
from linesvc.vision.marks.view import View

_OUTER_SHAPES = (Shape.SOLID_CIRCLE, Shape.SQUARE, Shape.TRIANGLE)
_MIN_POINTS = 8
_BAND_PX = 0.6
_BAND_MM = 0.2
_BAND_SHARE = 0.07  # Of the smallest stamp: in a wider band, a circle passes for a square.
_PLAIN_SUPPORT = 0.75  # No stamp follows another's edge this far, so the search can end.
_MIN_SUPPORT = 0.25
_MIN_LEAD = 1.15
_ODD_SIZE = 0.1
_ODD_SIZE_CREDIT = 0.8
_ARC_CREDIT = 1.1  # A straight edge may be a cut, and proves less than an arc.
_MIN_TILT = 0.06


@dataclass(frozen=True)
class Recognition:
    """The best fit, the view it holds in, and whether it leads the others by enough to name it."""

    fit: Fit
    view: View
    sure: bool


def recognize(
    segment: Segment, view: View, stamps: Stamps, shape: Shape | None
) -> Recognition | None:
    """Fit each stamp, or only `shape` if that is known. None if the ink has hardly an edge."""
    sizes_px = [size_mm / view.mm_per_px for size_mm in stamps.sizes_mm.values()]
    band_px = max(min(_BAND_PX, _BAND_SHARE * min(sizes_px) / 2), _BAND_MM / view.mm_per_px)

    def edge_points(view: View) -> Floats:
        return trace_edges(
            segment.amount, view.to_upright, segment.x, segment.y, 1.2 * max(sizes_px)
        )

    points = edge_points(view)
    if len(points) < _MIN_POINTS:
        return None
    shapes = (shape,) if shape else _OUTER_SHAPES
    fit, sure = _best_fit(points, segment, view, stamps, shapes, band_px)
    if view.tilt > _MIN_TILT:
        local = local_view(points, fit.outline, view, band_px)
        local_points = edge_points(local)
        likely_first = tuple(sorted(shapes, key=lambda each: each is not fit.outline.shape))
        refit, resure = _best_fit(local_points, segment, local, stamps, likely_first, band_px)
        if refit.score > 0.9 * fit.score:
            view, points, fit, sure = local, local_points, refit, resure
    if shape:
        return Recognition(fit, view, sure=True)
    if fit.outline.shape is Shape.SOLID_CIRCLE:
        fit, plain = _ring_or_disc(fit, points, segment, view, stamps, band_px)
        sure &= plain
    return Recognition(fit, view, sure)


def _best_fit(
    points: Floats,
    segment: Segment,
    view: View,
    stamps: Stamps,
    shapes: tuple[Shape, ...],
    band_px: float,
) -> tuple[Fit, bool]:
    """Try the stamps at their own size, and then at the size that the ink seems to have."""
    starts = [Outline.of_stamp(shape, stamps, view.mm_per_px) for shape in shapes]
    if len(shapes) > 1 and stamps.hollow_circle_mm != stamps.solid_circle_mm:
        ring_px = stamps.hollow_circle_mm / 2 / view.mm_per_px
        starts.append(Outline(Shape.SOLID_CIRCLE, 0.0, 0.0, ring_px))
    tolerance = view.size_tolerance(stamps)
    ranked: list[tuple[float, Fit]] = []

    def attempt(stamp: Outline, scale: float) -> bool:
        start = Outline(stamp.shape, 0.0, 0.0, scale * stamp.radius_px, scale * stamp.hole_px)
        fit = fit_outline(points, start, band_px)
        odd = abs(fit.outline.radius_px / stamp.radius_px - 1) > tolerance + _ODD_SIZE / 2
        credit = _ARC_CREDIT if stamp.shape is Shape.SOLID_CIRCLE else 1.0
        ranked.append((fit.score * credit * (_ODD_SIZE_CREDIT if odd else 1.0), fit))
        return not odd and fit.support > _PLAIN_SUPPORT and fit.stray_px < 0.05 * fit.outer_px

    if not any(attempt(stamp, 1.0) for stamp in starts):
        seen_px = _area_seen(segment) / view.squash
        for stamp in starts:
            scale = math.sqrt(2 * seen_px / (stamp.perimeter_px * stamp.radius_px))
            if max(abs(scale - 1), tolerance) > _ODD_SIZE and scale * stamp.radius_px > 1:
                attempt(stamp, scale)
    score, best = max(ranked, key=lambda item: item[0])
    rivals = [rival for rival, fit in ranked if _are_rivals(fit.outline, best.outline)]
    return best, best.support > _MIN_SUPPORT and score > _MIN_LEAD * max([0.0, *rivals])


def _are_rivals(one: Outline, other: Outline) -> bool:
    """Whether they name the same ink differently, rather than two marks side by side."""
    apart_px = math.hypot(one.x - other.x, one.y - other.y)
    return one.shape is not other.shape and apart_px < 0.7 * (one.radius_px + other.radius_px)


def _area_seen(segment: Segment) -> float:
    """The area of the convex hull of the piece of ink nearest to the segment's spot."""
    piece = piece_at(segment.amount > 0.5, segment)
    if piece is None:
        return 0.0
    hull = cv2.convexHull(piece)
    return cv2.contourArea(hull) + cv2.arcLength(hull, True) / 2  # It joins pixel centers.


def _ring_or_disc(
    disc: Fit, points: Floats, segment: Segment, view: View, stamps: Stamps, band_px: float
) -> tuple[Fit, bool]:
    """A ring has a bare middle, and ink that ends at its hole. One of the two leaves a doubt."""
    circle = disc.outline
    hole_px = circle.radius_px * stamps.hole_mm / stamps.hollow_circle_mm
    depth = -circle.distances(segment.amount.shape, view)
    middle = segment.amount[depth > circle.radius_px - max(0.75 * hole_px, 0.75)]
    if not middle.size or middle.mean() > 0.5:
        return disc, True
    start = replace(circle, shape=Shape.HOLLOW_CIRCLE, hole_px=hole_px)
    ring = fit_outline(points, start, band_px)
    if ring.inner_px > 0.4 * ring.outer_px * hole_px / circle.radius_px and ring.score > disc.score:
        return ring, True
    if middle.mean() < 0.12:
        return replace(disc, outline=start), False
    return disc, True

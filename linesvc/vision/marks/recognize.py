"""Tells which stamp made a mark, by which outline its edge follows."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from linesvc.recipe import Shape, Stamps
from linesvc.vision.marks.arrays import Floats
from linesvc.vision.marks.edges import trace_edges
from linesvc.vision.marks.fit import Fit, fit_outline
from linesvc.vision.marks.outline import Outline
from linesvc.vision.marks.segment import Segment
from linesvc.vision.marks.view import View

_CIRCLES = (Shape.SOLID_CIRCLE, Shape.HOLLOW_CIRCLE)
_MIN_POINTS = 8
_BAND_PX = 0.6
_BAND_MM = 0.2
_PLAIN_SUPPORT = 0.8  # No stamp follows another's edge this far, so the search can end.
_MIN_SUPPORT = 0.25
_MIN_LEAD = 1.15
_ODD_SIZE = 0.1
_ODD_SIZE_CREDIT = 0.8


@dataclass(frozen=True)
class Recognition:
    """The best fit, and whether it leads the other shapes by enough to name it."""

    fit: Fit
    sure: bool


def recognize(
    segment: Segment, view: View, stamps: Stamps, shape: Shape | None
) -> Recognition | None:
    """Fit each stamp, or only `shape` if that is known. None if the ink has hardly an edge."""
    reach_px = 1.2 * max(stamps.sizes_mm.values()) / view.mm_per_px
    points = trace_edges(segment.amount, view.to_upright, segment.x, segment.y, reach_px)
    if len(points) < _MIN_POINTS:
        return None
    band_px = max(_BAND_PX, _BAND_MM / view.mm_per_px)
    shapes = [shape] if shape else [Shape.SOLID_CIRCLE, Shape.SQUARE, Shape.TRIANGLE]
    ranked: list[tuple[float, Fit]] = []
    for each in shapes:
        stamp = Outline.of_stamp(each, stamps, view.mm_per_px)
        ranked.append(_rank(fit_outline(points, stamp, band_px), stamp))
        if ranked[-1][1].support > _PLAIN_SUPPORT and stamp.radius_px > 12 * band_px:
            break
    else:
        if not shape:
            ranked += _fits_of_ring_size(points, stamps, view, band_px)
        seen_px = _area_seen(segment) / view.squash
        for each in shapes:
            stamp = Outline.of_stamp(each, stamps, view.mm_per_px)
            scale = math.sqrt(seen_px / (stamp.perimeter_px * stamp.radius_px / 2))
            if abs(scale - 1) > _ODD_SIZE and scale * stamp.radius_px > 1:
                start = Outline(each, 0, 0, scale * stamp.radius_px, scale * stamp.hole_px)
                ranked.append(_rank(fit_outline(points, start, band_px), stamp))

    score, best = max(ranked, key=lambda item: item[0])
    if shape:
        return Recognition(best, sure=True)
    rival = max((s for s, fit in ranked if fit.outline.shape != best.outline.shape), default=0)
    sure = best.support > _MIN_SUPPORT and score > _MIN_LEAD * max(rival, 0)
    if best.outline.shape in _CIRCLES:
        best = _ring_or_disc(best, points, segment, view, stamps, band_px)
    return Recognition(best, sure)


def _rank(fit: Fit, stamp: Outline) -> tuple[float, Fit]:
    odd = abs(fit.outline.radius_px / stamp.radius_px - 1) > _ODD_SIZE
    return fit.score * (_ODD_SIZE_CREDIT if odd else 1.0), fit


def _fits_of_ring_size(
    points: Floats, stamps: Stamps, view: View, band_px: float
) -> list[tuple[float, Fit]]:
    """The ring's outer circle, where the solid circle does not already stand for it."""
    if abs(stamps.hollow_circle_mm / stamps.solid_circle_mm - 1) < _ODD_SIZE / 2:
        return []
    circle = Outline(Shape.SOLID_CIRCLE, 0, 0, stamps.hollow_circle_mm / 2 / view.mm_per_px)
    return [_rank(fit_outline(points, circle, band_px), circle)]


def _area_seen(segment: Segment) -> float:
    """The area of the convex hull of the piece of ink nearest to the segment's spot."""
    solid = (segment.amount > 0.5).view(np.uint8)
    pieces, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    spot = (float(segment.x), float(segment.y))
    hull = cv2.convexHull(max(pieces, key=lambda piece: cv2.pointPolygonTest(piece, spot, True)))
    return cv2.contourArea(hull) + cv2.arcLength(hull, True) / 2  # It joins pixel centers.


def _ring_or_disc(
    disc: Fit, points: Floats, segment: Segment, view: View, stamps: Stamps, band_px: float
) -> Fit:
    """A ring if the middle is bare, and the ink ends at about the ring's hole."""
    circle = disc.outline
    hole_px = circle.radius_px * stamps.hole_mm / stamps.hollow_circle_mm
    depth = -circle.distances(segment.amount.shape, view)
    middle = segment.amount[depth > circle.radius_px - max(0.7 * hole_px, 0.75)]
    if not middle.size or middle.mean() > 0.4:
        return disc
    start = replace(circle, shape=Shape.HOLLOW_CIRCLE, hole_px=hole_px)
    ring = fit_outline(points, start, band_px)
    expected_px = ring.outer_px * hole_px / circle.radius_px
    return ring if ring.inner_px > 0.4 * expected_px and ring.score > disc.score else disc

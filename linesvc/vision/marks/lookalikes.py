"""Knows labels, inspectors' stamps and letters by their build."""

import math

import cv2
import numpy as np
from cv2.typing import MatLike

from linesvc.vision.marks.arrays import Mask, Plane
from linesvc.vision.marks.segment import Segment

_THIN_INK = 0.33  # Blur keeps a thin line from reaching one half.
_BLURRED_BARS = 0.15
_BAR_GAP_MM = 2.5
_BANDS = 10
_MIN_FRAME_PX = 4.5  # From rim to middle. Any less, and some bands hold no pixel.


def is_strip(segment: Segment, mm_per_px: float, stamp_mm: float) -> bool:
    """A label, a stripe or a streak: long and, once its bars are filled in, without a waist."""
    side = 2 * round(_BAR_GAP_MM / mm_per_px / 2) + 1
    bold = (segment.amount > _THIN_INK) | segment.other_ink
    for ink in (bold | (segment.amount > _BLURRED_BARS), bold):
        closed = cv2.morphologyEx(ink.view(np.uint8), cv2.MORPH_CLOSE, np.ones((side, side)))
        piece = piece_at(closed > 0, segment)
        if piece is None:
            return False
        breadth, length = sorted(cv2.minAreaRect(piece)[1])
        stamps_long = length * mm_per_px / stamp_mm
        if stamps_long < 1.3:
            return False
        inside = _filled(piece, ink)
        if length < 1.5 * breadth or _length(bold & inside) < 0.8 * length:
            continue  # Such as a mark on a patch of film.
        if length > 3.2 * breadth and solidity(piece) > 0.75:
            return True
        if solidity(piece) > 0.9 and (stamps_long > 2.1 or _leaves_patch(piece, closed)):
            return True
        # Two squares edge to edge make a rectangle too, but a short one without bars.
        if cv2.contourArea(piece) > 0.88 * length * breadth:
            bars = ((segment.amount < 0.6) & ~segment.other_ink)[inside].mean()
            if stamps_long > 1.7 or (ink is bold and bars > 0.3):
                return True
    return False


def is_framed_number(segment: Segment) -> bool:
    """An inspector's stamp whose frame is whole."""
    piece = piece_at(segment.amount > _THIN_INK, segment)
    if piece is None or solidity(piece) < 0.92:
        return False
    left, top, width, height = cv2.boundingRect(piece)
    amount = segment.amount[top : top + height, left : left + width]
    inside = np.pad(_filled(piece - (left, top), amount), 1).view(np.uint8)
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, cv2.DIST_MASK_5)[1:-1, 1:-1]
    return has_moat(amount, np.asarray(depth - 0.5, np.float32))


def has_moat(amount: Plane, depth: Plane) -> bool:
    """Whether the ink, from a figure's rim inward, soon gives out and then comes back.

    A ring's ink goes half the way in, and its hole is bare.
    """
    inside = depth > 0
    if depth.max() < _MIN_FRAME_PX:
        return False
    bands = (depth[inside] * (_BANDS - 0.01) / depth.max()).astype(np.intp)
    ink, area = np.bincount(bands, amount[inside], _BANDS), np.bincount(bands, minlength=_BANDS)
    pairs = area[:-1] + area[1:]
    if not pairs[2:6].all():
        return False
    by_depth = ((ink[:-1] + ink[1:]) / np.maximum(pairs, 1)).tolist()
    rim, moat, middle = max(by_depth[:2]), min(by_depth[2:6]), max(by_depth[6:])
    return bool(moat < 0.75 * rim and middle > moat + 0.1)


def is_dot(segment: Segment) -> bool:
    """Whether the ink's silhouette is about round."""
    piece = piece_at(segment.amount > 0.4, segment)
    if piece is None:
        return False
    _, radius_px = cv2.minEnclosingCircle(piece)
    return solidity(piece) > 0.9 and cv2.contourArea(piece) > 0.62 * math.pi * radius_px**2


def has_counter(ink: Mask, area_px: float) -> bool:
    """Whether the ink closes around a hole of a seventh of `area_px`, as in O, D, 0, 6 or 8."""
    contours, links = cv2.findContours(ink.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    holes = [each for index, each in enumerate(contours) if links[0, index, 3] >= 0]
    return any(cv2.contourArea(hole) > area_px / 7 and solidity(hole) > 0.9 for hole in holes)


def is_blob(ink: Mask) -> bool:
    """Whether the ink is one convex piece, as glare is and a mottled mark is not."""
    points = cv2.findNonZero(ink.view(np.uint8))
    if points is None:
        return False
    return len(points) > 0.85 * int(np.count_nonzero(_filled(cv2.convexHull(points), ink)))


def is_stroke(ink: Mask, area_px: float, dusty: bool) -> bool:
    """Whether the ink is a line, as of chalk. What wear leaves of `area_px` is thick or spread."""
    points = cv2.findNonZero(ink.view(np.uint8))
    if points is None:
        return False
    depth_px = cv2.distanceTransform(ink.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5).max()
    spread_px = np.count_nonzero(_filled(cv2.convexHull(points), ink))
    is_thin = 2 * depth_px - 1 < 0.37 * math.sqrt(area_px)
    return bool(is_thin and spread_px < (0.9 if dusty else 0.72) * area_px)


def piece_at(ink: Mask, segment: Segment) -> MatLike | None:
    """The outer contour of the piece of ink around the segment's spot, or else nearest to it."""
    pieces, _ = cv2.findContours(ink.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    spot = (float(segment.x), float(segment.y))
    return max(pieces, key=lambda piece: cv2.pointPolygonTest(piece, spot, True), default=None)


def solidity(contour: MatLike) -> float:
    return cv2.contourArea(contour) / max(cv2.contourArea(cv2.convexHull(contour)), 1.0)


def _length(ink: Mask) -> float:
    points = cv2.findNonZero(ink.view(np.uint8))
    return 0.0 if points is None else max(cv2.minAreaRect(points)[1])


def _leaves_patch(contour: MatLike, like: MatLike) -> bool:
    left, top, width, height = cv2.boundingRect(contour)
    return min(left, top, like.shape[1] - left - width, like.shape[0] - top - height) == 0


def _filled(contour: MatLike, like: MatLike | Mask) -> Mask:
    canvas = np.zeros(like.shape, np.uint8)
    cv2.drawContours(canvas, [contour], 0, 1, cv2.FILLED)
    return canvas.view(np.bool_)

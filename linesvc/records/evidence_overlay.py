"""Pictures for people: a tire colored by its verdict's reasons, and close-ups of its defects.

The overlay keeps the frame's proportions. Its labels stand in a column in the tire's bore, where
they hide no rubber and cannot collide, and a line leads from each to what it names.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from linesvc.domain.findings import Ellipse, Findings, Mark, Tire
from linesvc.domain.frame import Pixels
from linesvc.domain.lettering import BOLD, IN_ENGLISH, Color, Lettering
from linesvc.domain.phrases import joined, say
from linesvc.domain.repairs import Defect
from linesvc.domain.surface import Region, SurfaceState
from linesvc.domain.values import Reason, Record, Verdict
from linesvc.domain.wording import describe_mark, name_of, spoken

Point = tuple[float, float]

GOOD, BAD, DOUBT, NEUTRAL = (70, 220, 90), (255, 70, 70), (255, 196, 61), (150, 200, 255)
_PAPER = (14, 19, 25)

# Nobody studies a passed tire, and there are fifty times as many.
_PASSED_WIDTH_PX, _WIDTH_PX = 816, 1224
_CLOSE_UP_PX, _LEAST_CLOSE_UP_MM, _SCALE_BAR_MM = 480, 40, 10
_MOST_LABELS, _LABEL_PITCH_PX = 9, 52
_LETTER_PX = 28
_BRIGHTER = (255 * np.linspace(0, 1, 256) ** 0.7).round().astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Callout:
    """A label, and the circle in the frame that it names. What is missing has no place."""

    text: str
    color: Color
    at_px: Point | None = None
    radius_px: float = 0


def brightened(rgb: Pixels) -> Pixels:
    """Black rubber hides its relief on a screen."""
    return np.asarray(cv2.LUT(rgb, _BRIGHTER))


def callouts(record: Record, defects: Sequence[Defect]) -> list[Callout]:
    """What to point out, worst first. `defects` are those of the record's marks."""
    findings, judgment = record.findings, record.judgment
    if not (findings and findings.tire):
        return []
    tire = findings.tire
    found = [Callout(defect.words, BAD) for defect in defects if not defect.marks]
    if Reason.TIRE_WRONG_SIZE in judgment.reasons:
        found.append(Callout(say("wrong size: {diameter:.0f} mm", diameter=tire.diameter_mm), BAD))
    if record.surface_state is SurfaceState.DEFECT:
        found += _surface_callouts(findings, tire, Reason.SURFACE_DEFECT in judgment.reasons)
    for mark in findings.marks:
        text, color = _of_mark(mark, defects, judgment.verdict)
        found.append(Callout(text, color, (mark.x, mark.y), 1.3 * mark.size_mm / tire.mm_per_px))
    return sorted(found, key=lambda callout: (BAD, DOUBT, GOOD, NEUTRAL).index(callout.color))


def _of_mark(mark: Mark, defects: Sequence[Defect], verdict: Verdict) -> tuple[str, Color]:
    if verdict is Verdict.UNINSPECTED:  # Nothing was judged, so nothing is green.
        return name_of(mark), NEUTRAL
    if reason := next((defect.reason for defect in defects if mark in defect.marks), None):
        name = describe_mark(mark) if reason is Reason.MARK_INCOMPLETE else name_of(mark)
        return joined(": ", [name, spoken(reason.removeprefix("mark_"))]), BAD
    return describe_mark(mark), GOOD


def _surface_callouts(findings: Findings, tire: Tire, enforced: bool) -> Iterator[Callout]:
    assert findings.surface
    color = BAD if enforced else DOUBT
    for number, region in enumerate(findings.surface.regions, 1):
        radius_px = math.hypot(region.width, region.height) / 2 + 8 / tire.mm_per_px
        yield Callout(
            joined(": ", [str(number), spoken(region.kind)]), color, _center(region), radius_px
        )
    if not findings.surface.regions:
        yield Callout(say("surface defect"), color)
    elif (bearing_deg := findings.surface.label_bearing_deg) is not None:
        bore, bearing = tire.bore, math.radians(bearing_deg)
        reach_px = bore.semi_major_px + 5 / tire.mm_per_px
        at_px = bore.x + reach_px * math.cos(bearing), bore.y + reach_px * math.sin(bearing)
        yield Callout(say("barcode label"), NEUTRAL, at_px)


def draw_overlay(
    rgb: Pixels, record: Record, defects: Sequence[Defect], lettering: Lettering
) -> Pixels:
    width_px = _PASSED_WIDTH_PX if record.judgment.verdict is Verdict.PASS else _WIDTH_PX
    scale = min(1.0, width_px / rgb.shape[1])
    canvas = np.asarray(cv2.resize(rgb, None, fx=scale, fy=scale), np.uint8)
    if not (record.findings and (tire := record.findings.tire)):
        return canvas
    if record.judgment.verdict is not Verdict.UNINSPECTED:  # Else the picture may be the fault.
        canvas = _spotlit(canvas, tire, scale)
    at_fault = tire.clipped or Reason.TIRE_WRONG_SIZE in record.judgment.reasons
    for edge in (tire.outer, tire.bore):
        _ellipse(canvas, edge, scale, BAD if at_fault else NEUTRAL, 3 if at_fault else 1)
    _draw_callouts(canvas, callouts(record, defects), tire, scale, lettering)
    return canvas


def _spotlit(canvas: Pixels, tire: Tire, scale: float) -> Pixels:
    """The sidewall brightened, and the conveyor dimmed."""
    sidewall = np.zeros(canvas.shape[:2], np.uint8)
    _ellipse(sidewall, tire.outer, scale, (1, 1, 1), cv2.FILLED)
    _ellipse(sidewall, tire.bore, scale, (0, 0, 0), cv2.FILLED)
    dimmed = cv2.convertScaleAbs(canvas, alpha=0.14, beta=12)
    return np.asarray(cv2.copyTo(brightened(canvas), sidewall, dimmed))


def _draw_callouts(
    canvas: Pixels, found: Sequence[Callout], tire: Tire, scale: float, lettering: Lettering
) -> None:
    unit = canvas.shape[1] / _WIDTH_PX
    x, y = _scaled((tire.bore.x, tire.bore.y), scale)
    # In the order of their heights in the picture, so that the lines seldom cross.
    named = sorted(found[:_MOST_LABELS], key=lambda c: c.at_px[1] if c.at_px else tire.bore.y)
    top = y - _LABEL_PITCH_PX * unit * (len(named) - 1) / 2
    rows = {
        callout: (x, round(top + _LABEL_PITCH_PX * unit * n)) for n, callout in enumerate(named)
    }
    # A long label shrinks toward the bore's width, while it stays legible.
    usual_px, bore_px = math.ceil(_LETTER_PX * unit), round(1.8 * tire.bore.semi_minor_px * scale)
    letter_px = {
        callout: max(
            lettering.fitted(callout.text, usual_px, bore_px, BOLD), math.ceil(0.7 * usual_px)
        )
        for callout in named
    }
    for callout in found:
        if callout.at_px:
            at, radius = _scaled(callout.at_px, scale), callout.radius_px * scale
            cv2.circle(canvas, at, round(radius), callout.color, math.ceil(4 * unit), cv2.LINE_AA)
            if callout in rows:
                half = lettering.width_px(callout.text, letter_px[callout], BOLD) // 2
                start = min(max(at[0], x - half), x + half), rows[callout][1]
                rim = np.add(at, np.subtract(start, at) * radius / max(math.dist(start, at), 1))
                end = round(rim[0]), round(rim[1])
                cv2.line(canvas, start, end, callout.color, math.ceil(2 * unit), cv2.LINE_AA)
    for callout, row in rows.items():
        _label(canvas, callout.text, row, callout.color, letter_px[callout], lettering)


def draw_close_up(rgb: Pixels, shape: Pixels | None, region: Region, mm_per_px: float) -> Pixels:
    """The defect with rubber around it and a scale bar. Nothing is drawn over it.

    `shape` is a burst's gray picture of heights, at any size. Its piece stands to the right.
    """
    side_px = max(1.5 * max(region.width, region.height), _LEAST_CLOSE_UP_MM / mm_per_px)
    square = _square_around(rgb, _center(region), side_px)
    gain = min(110 / max(cv2.mean(square)[1], 1), 4)
    view = np.asarray(cv2.convertScaleAbs(square, alpha=max(gain, 1)), np.uint8)
    if shape is not None:
        scale = shape.shape[1] / rgb.shape[1]
        heights = _square_around(shape, _scaled(_center(region), scale), side_px * scale)
        view = np.hstack([view, np.dstack([heights] * 3)])
    zoom = _CLOSE_UP_PX / side_px
    bar_px, foot = round(_SCALE_BAR_MM / mm_per_px * zoom), _CLOSE_UP_PX - 28
    cv2.line(view, (132, foot), (132 + bar_px, foot), (255, 255, 255), 4)
    _label(view, f"{_SCALE_BAR_MM} mm", (66, foot), (255, 255, 255), 22, IN_ENGLISH)
    return view


def _square_around(picture: Pixels, center: Point, side_px: float) -> Pixels:
    """At the size of a close-up."""
    square = cv2.getRectSubPix(picture, (round(side_px), round(side_px)), center)
    method = cv2.INTER_CUBIC if side_px < _CLOSE_UP_PX else cv2.INTER_AREA
    return np.asarray(cv2.resize(square, (_CLOSE_UP_PX, _CLOSE_UP_PX), interpolation=method))


def _label(
    canvas: Pixels,
    text: str,
    center: tuple[int, int],
    color: Color,
    letter_px: int,
    lettering: Lettering,
) -> None:
    """What is wrong is printed on its color, so that it also stands out to the color-blind."""
    unit = letter_px / _LETTER_PX
    width, (x, y) = lettering.width_px(text, letter_px, BOLD), center
    ground, ink = (color, _PAPER) if color in (BAD, DOUBT) else (_PAPER, color)
    half_width, half_height = width // 2 + round(12 * unit), round(22 * unit)
    corners = (x - half_width, y - half_height), (x + half_width, y + half_height)
    cv2.rectangle(canvas, *corners, ground, cv2.FILLED)
    origin = x - width // 2, y + round(10 * unit)
    lettering.write(canvas, text, origin, letter_px, ink, BOLD)


def _ellipse(canvas: Pixels, edge: Ellipse, scale: float, color: Color, thickness: int) -> None:
    axes = 2 * scale * edge.semi_major_px, 2 * scale * edge.semi_minor_px
    box = (scale * edge.x, scale * edge.y), axes, edge.angle_deg
    cv2.ellipse(canvas, box, color, thickness, cv2.LINE_AA)


def _center(region: Region) -> Point:
    return region.x + region.width / 2, region.y + region.height / 2


def _scaled(point: Point, scale: float) -> tuple[int, int]:
    return round(point[0] * scale), round(point[1] * scale)

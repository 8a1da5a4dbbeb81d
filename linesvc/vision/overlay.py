"""Draws findings over their picture, with the evidence for each in a column beside it."""

import math
from collections.abc import Sequence
from string import ascii_uppercase
from typing import NamedTuple

import cv2
import numpy as np

from linesvc.domain.findings import Ellipse, Findings, Flaw, Mark
from linesvc.domain.frame import Pixels
from linesvc.domain.lettering import BOLD, IN_ENGLISH, Color, Lettering
from linesvc.domain.phrases import joined, say
from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import Region, Surface, SurfaceState
from linesvc.domain.surface_wording import describe_measures, describe_region, describe_state
from linesvc.domain.wording import describe_flaws, describe_grade, name_of
from linesvc.vision.ellipse import points_on
from linesvc.vision.marks import explain
from linesvc.vision.marks.panel import captioned
from linesvc.vision.surface.check import Examination


class _Line(NamedTuple):
    """A row of the column that is words. Any other row is a picture."""

    text: str
    color: Color


_LONG_SIDE_PX = 1200
_COLUMN_PX, _MARGIN_PX, _LINE_PX, _CLOSE_UP_PX = 456, 12, 22, 140
_LETTER_PX, _TAG_PX = 15, 22
_MOST_PANELS = 8
_PAPER, _TEXT, _QUIET = (18, 20, 24), (235, 235, 235), (160, 165, 172)
_GOOD, _BAD, _EDGE = (70, 220, 130), (255, 90, 80), (80, 190, 255)
_DOUBTFUL, _RECOGNIZED, _UNSEEN = (255, 150, 0), (70, 110, 255), (230, 70, 230)
_DOUBT = 0.2  # Below the threshold.
_MOST_REGIONS = 3
# Black rubber hides its relief on a screen.
_BRIGHTER = (255 * np.linspace(0, 1, 256) ** 0.7).round().astype(np.uint8)


def draw_overlay(
    rgb: Pixels,
    findings: Findings,
    recipe: Recipe,
    examination: Examination | None,
    lettering: Lettering = IN_ENGLISH,
) -> Pixels:
    """`recipe` and `examination` are those that gave the findings."""
    zoom = _LONG_SIDE_PX / max(rgb.shape[:2])
    view = _brightened(rgb, zoom)
    tire, surface = findings.tire, findings.surface
    if tire is None:
        return _side_by_side(view, [_Line(say("no tire"), _BAD)], lettering)

    across_mm = 2 * tire.outer.semi_major_px * tire.mm_per_px
    words = say(
        "Tire {diameter:.0f} mm across, at {scale:.3g} mm per pixel",
        diameter=across_mm,
        scale=tire.mm_per_px,
    )
    column: list[_Line | Pixels] = [_Line(words, _EDGE)]
    if tire.clipped:
        column.append(_Line(say("It is cut off by the edge of the picture"), _BAD))
    if surface and examination:
        _tint_surface(view, examination, surface.threshold, zoom)
    for ellipse in (tire.outer, tire.bore):
        _draw_ellipse(view, ellipse, zoom)
    for number, mark in enumerate(findings.marks, 1):
        _circle_mark(view, mark, number, zoom, tire.mm_per_px)
        if number <= _MOST_PANELS:
            panel = captioned(explain(rgb, mark, tire, recipe), lettering)
            column += [*_caption(mark, number), _padded(panel)]
    for ink in findings.other_ink:
        center = (round(ink.x * zoom), round(ink.y * zoom))
        cv2.circle(
            view, center, round(ink.size_mm / 2 / tire.mm_per_px * zoom) + 5, _QUIET, 1, cv2.LINE_AA
        )
    if not findings.marks:
        column.append(_Line(say("no marks"), _TEXT))
    if findings.other_ink:
        words = say("Gray circles: other ink, {count} in all", count=len(findings.other_ink))
        column.append(_Line(words, _QUIET))
    for letter, region in zip(ascii_uppercase, surface.regions if surface else (), strict=False):
        box = [round(zoom * side) for side in (region.x, region.y, region.width, region.height)]
        cv2.rectangle(view, box, _BAD, 2)
        corner = (box[0], box[1] - 6)
        IN_ENGLISH.write(view, letter, corner, _TAG_PX, _BAD, BOLD)
    return _side_by_side(view, column + _surface_notes(rgb, surface), lettering)


def _brightened(rgb: Pixels, zoom: float) -> Pixels:
    size = [max(round(zoom * side), 1) for side in rgb.shape[1::-1]]
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.LUT(cv2.resize(rgb, size, interpolation=method), _BRIGHTER))


def _tint_surface(view: Pixels, found: Examination, threshold: float, zoom: float) -> None:
    tinted, places = view.copy(), (zoom * found.grid.maps(2)).astype(int)
    for cells, color in ((found.hidden, _RECOGNIZED), (found.unseen, _UNSEEN)):
        for x, y in places[:, cells].T.tolist():
            cv2.circle(tinted, (x, y), 2, color, cv2.FILLED)
    for suspect in found.suspects:
        if threshold - _DOUBT < suspect.score <= threshold:
            center = places[:, suspect.row // 2, suspect.column // 2].tolist()
            cv2.circle(tinted, center, 8 << suspect.band, _DOUBTFUL, 4)
    cv2.addWeighted(view, 0.7, tinted, 0.3, 0, dst=view)


def _draw_ellipse(view: Pixels, ellipse: Ellipse, zoom: float) -> None:
    points = (points_on(ellipse, np.linspace(0, math.tau, 360)).T + 0.5) * zoom - 0.5
    sixteenths = np.rint(16 * points).astype(np.int32)
    cv2.polylines(view, [sixteenths], True, _EDGE, 1, cv2.LINE_AA, shift=4)


def _circle_mark(view: Pixels, mark: Mark, number: int, zoom: float, mm_per_px: float) -> None:
    x, y = round(mark.x * zoom), round(mark.y * zoom)
    radius = math.ceil(0.8 * mark.size_mm / mm_per_px * zoom) + 5
    color = _GOOD if mark.qualified else _BAD
    cv2.circle(view, (x, y), radius, color, 2, cv2.LINE_AA)
    corner = (x + radius + 4, y + 8)
    IN_ENGLISH.write(view, str(number), corner, _TAG_PX, color, BOLD)


def _caption(mark: Mark, number: int) -> list[_Line | Pixels]:
    grade = joined(": ", [name_of(mark), describe_flaws(mark) or say("qualified")])
    words = joined("  ", [str(number), grade])
    outcome = _Line(words, _GOOD if mark.qualified else _BAD)
    if Flaw.TOO_FEW_PIXELS in mark.flaws:
        return [_gap(), outcome]
    return [_gap(), outcome, _Line(describe_grade(mark), _TEXT)]


def _surface_notes(rgb: Pixels, surface: Surface | None) -> list[_Line | Pixels]:
    if surface is None:
        return [_gap(), _Line(describe_state(SurfaceState.UNCHECKED), _QUIET)]
    notes: list[_Line | Pixels] = [
        _gap(),
        _Line(describe_state(surface.state), _GOOD if surface.state is SurfaceState.OK else _BAD),
        _Line(describe_measures(surface), _TEXT),
        _Line(say("Blue: recognized. Purple: unseen. Orange: doubtful."), _QUIET),
    ]
    if regions := surface.regions[:_MOST_REGIONS]:
        lettered = zip(ascii_uppercase, regions, strict=False)
        notes += [
            _Line(joined("  ", [letter, describe_region(region)]), _BAD)
            for letter, region in lettered
        ]
        notes.append(_padded(np.hstack([_close_up(rgb, region) for region in regions])))
    return notes


def _close_up(rgb: Pixels, region: Region) -> Pixels:
    side_px = max(region.width, region.height) + 16
    center = (region.x + region.width / 2, region.y + region.height / 2)
    square = np.asarray(cv2.getRectSubPix(rgb, (side_px, side_px), center), np.uint8)
    return _framed(_brightened(square, _CLOSE_UP_PX / side_px), right=4)


def _written(line: _Line, lettering: Lettering) -> Pixels:
    row = np.full((_LINE_PX, _COLUMN_PX, 3), _PAPER, np.uint8)
    size_px = lettering.fitted(line.text, _LETTER_PX, _COLUMN_PX - 2 * _MARGIN_PX)
    lettering.write(row, line.text, (_MARGIN_PX, _LINE_PX - 7), size_px, line.color)
    return row


def _gap() -> Pixels:
    return np.full((_MARGIN_PX, _COLUMN_PX, 3), _PAPER, np.uint8)


def _padded(picture: Pixels) -> Pixels:
    right = _COLUMN_PX - _MARGIN_PX - picture.shape[1]
    return _framed(picture, left=_MARGIN_PX, right=right)


def _side_by_side(view: Pixels, column: Sequence[_Line | Pixels], lettering: Lettering) -> Pixels:
    rows = (_written(row, lettering) if isinstance(row, _Line) else row for row in column)
    parts = (view, np.vstack([_gap(), *rows, _gap()]))
    height = max(len(part) for part in parts)
    return np.hstack([_framed(part, bottom=height - len(part)) for part in parts])


def _framed(picture: Pixels, bottom: int = 0, left: int = 0, right: int = 0) -> Pixels:
    return np.asarray(
        cv2.copyMakeBorder(picture, 0, bottom, left, right, cv2.BORDER_CONSTANT, value=_PAPER)
    )

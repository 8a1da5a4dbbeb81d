"""Draws findings over their picture, with the evidence for each in a column beside it."""

import math
from collections.abc import Sequence
from string import ascii_uppercase

import cv2
import numpy as np

from linesvc.domain.findings import Ellipse, Findings, Flaw, Mark
from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import Region, Surface, SurfaceState
from linesvc.domain.surface_wording import describe_measures, describe_region
from linesvc.domain.wording import describe_flaws, describe_grade, name_of
from linesvc.vision.ellipse import points_on
from linesvc.vision.marks import explain
from linesvc.vision.surface.check import Examination

Color = tuple[int, int, int]

_LONG_SIDE_PX = 1200
_COLUMN_PX, _MARGIN_PX, _LINE_PX, _CLOSE_UP_PX = 456, 12, 22, 140
_MOST_PANELS = 8
_PAPER, _TEXT, _QUIET = (18, 20, 24), (235, 235, 235), (160, 165, 172)
_GOOD, _BAD, _EDGE = (70, 220, 130), (255, 90, 80), (80, 190, 255)
_DOUBTFUL, _RECOGNIZED, _UNSEEN = (255, 150, 0), (70, 110, 255), (230, 70, 230)
_DOUBT = 0.2  # Below the threshold.
_MOST_REGIONS = 3
# Black rubber hides its relief on a screen.
_BRIGHTER = (255 * np.linspace(0, 1, 256) ** 0.7).round().astype(np.uint8)


def draw_overlay(
    rgb: Pixels, findings: Findings, recipe: Recipe, examination: Examination | None
) -> Pixels:
    """`recipe` and `examination` are those that gave the findings."""
    zoom = _LONG_SIDE_PX / max(rgb.shape[:2])
    view = _brightened(rgb, zoom)
    tire, surface = findings.tire, findings.surface
    if tire is None:
        return _side_by_side(view, [_line("No tire found", _BAD)])

    across_mm = 2 * tire.outer.semi_major_px * tire.mm_per_px
    column = [_line(f"Tire {across_mm:.0f} mm across, at {tire.mm_per_px:.3g} mm per pixel", _EDGE)]
    if tire.clipped:
        column.append(_line("It is cut off by the edge of the picture", _BAD))
    if surface and examination:
        _tint_surface(view, examination, surface.threshold, zoom)
    for ellipse in (tire.outer, tire.bore):
        _draw_ellipse(view, ellipse, zoom)
    for number, mark in enumerate(findings.marks, 1):
        _circle_mark(view, mark, number, zoom, tire.mm_per_px)
        if number <= _MOST_PANELS:
            column += [*_caption(mark, number), _padded(explain(rgb, mark, tire, recipe))]
    for ink in findings.other_ink:
        center = (round(ink.x * zoom), round(ink.y * zoom))
        cv2.circle(
            view, center, round(ink.size_mm / 2 / tire.mm_per_px * zoom) + 5, _QUIET, 1, cv2.LINE_AA
        )
    if not findings.marks:
        column.append(_line("No marks found", _TEXT))
    if findings.other_ink:
        column.append(_line(f"Gray circles: other ink, {len(findings.other_ink)} in all", _QUIET))
    for letter, region in zip(ascii_uppercase, surface.regions if surface else (), strict=False):
        box = [round(zoom * side) for side in (region.x, region.y, region.width, region.height)]
        cv2.rectangle(view, box, _BAD, 2)
        corner = (box[0], box[1] - 6)
        cv2.putText(view, letter, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.8, _BAD, 2, cv2.LINE_AA)
    return _side_by_side(view, column + _surface_notes(rgb, surface))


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
    cv2.putText(view, str(number), corner, cv2.FONT_HERSHEY_SIMPLEX, 0.8, color, 2, cv2.LINE_AA)


def _caption(mark: Mark, number: int) -> list[Pixels]:
    words = f"{number}  {name_of(mark)}: {describe_flaws(mark) or 'qualified'}"
    outcome = _line(words, _GOOD if mark.qualified else _BAD)
    if Flaw.TOO_FEW_PIXELS in mark.flaws:
        return [_gap(), outcome]
    return [_gap(), outcome, _line(describe_grade(mark), _TEXT)]


def _surface_notes(rgb: Pixels, surface: Surface | None) -> list[Pixels]:
    if surface is None:
        return [_gap(), _line("Surface not checked", _QUIET)]
    notes = [
        _gap(),
        _line(f"Surface {surface.state}", _GOOD if surface.state is SurfaceState.OK else _BAD),
        _line(describe_measures(surface), _TEXT),
        _line("Blue: recognized. Purple: unseen. Orange: doubtful.", _QUIET),
    ]
    if regions := surface.regions[:_MOST_REGIONS]:
        lettered = zip(ascii_uppercase, regions, strict=False)
        notes += [
            _line(f"{letter}  {describe_region(region)}", _BAD) for letter, region in lettered
        ]
        notes.append(_padded(np.hstack([_close_up(rgb, region) for region in regions])))
    return notes


def _close_up(rgb: Pixels, region: Region) -> Pixels:
    side_px = max(region.width, region.height) + 16
    center = (region.x + region.width / 2, region.y + region.height / 2)
    square = np.asarray(cv2.getRectSubPix(rgb, (side_px, side_px), center), np.uint8)
    return _framed(_brightened(square, _CLOSE_UP_PX / side_px), right=4)


def _line(text: str, color: Color) -> Pixels:
    line = np.full((_LINE_PX, _COLUMN_PX, 3), _PAPER, np.uint8)
    (width_px, _), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.55, 1)
    scale = 0.55 * min((_COLUMN_PX - 2 * _MARGIN_PX) / width_px, 1)
    corner = (_MARGIN_PX, _LINE_PX - 7)
    cv2.putText(line, text, corner, cv2.FONT_HERSHEY_SIMPLEX, scale, color, 1, cv2.LINE_AA)
    return line


def _gap() -> Pixels:
    return np.full((_MARGIN_PX, _COLUMN_PX, 3), _PAPER, np.uint8)


def _padded(picture: Pixels) -> Pixels:
    right = _COLUMN_PX - _MARGIN_PX - picture.shape[1]
    return _framed(picture, left=_MARGIN_PX, right=right)


def _side_by_side(view: Pixels, rows: Sequence[Pixels]) -> Pixels:
    parts = (view, np.vstack([_gap(), *rows, _gap()]))
    height = max(len(part) for part in parts)
    return np.hstack([_framed(part, bottom=height - len(part)) for part in parts])


def _framed(picture: Pixels, bottom: int = 0, left: int = 0, right: int = 0) -> Pixels:
    return np.asarray(
        cv2.copyMakeBorder(picture, 0, bottom, left, right, cv2.BORDER_CONSTANT, value=_PAPER)
    )

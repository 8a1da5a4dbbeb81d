"""Draws findings over their picture, with the evidence for each in a column beside it."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from linesvc.domain.findings import LEVEL_NAMES, Ellipse, Findings, Flaw, Mark
from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Recipe, Shape
from linesvc.domain.surface import Region, Surface
from linesvc.vision.marks import explain
from linesvc.vision.surface.check import heat_map
from linesvc.vision.surface.model import SurfaceModel
from linesvc.vision.tire.outline import as_outline, directions, points_of

Color = tuple[int, int, int]

_LONG_SIDE_PX = 1200
_COLUMN_PX, _MARGIN_PX, _LINE_PX, _CLOSE_UP_PX = 456, 12, 22, 140
_MOST_PANELS = 8
_PAPER, _TEXT, _QUIET = (18, 20, 24), (235, 235, 235), (160, 165, 172)
_GOOD, _BAD, _EDGE = (70, 220, 130), (255, 90, 80), (80, 190, 255)
_HEAT, _UNCHECKED = (255, 150, 0), (70, 110, 255)
# Black rubber hides its relief on a screen.
_BRIGHTER = (255 * np.linspace(0, 1, 256) ** 0.7).round().astype(np.uint8)


def draw_overlay(
    rgb: Pixels, findings: Findings, recipe: Recipe, model: SurfaceModel | None
) -> Pixels:
    """`recipe` and `model` are those that gave the findings."""
    zoom = _LONG_SIDE_PX / max(rgb.shape[:2])
    view = _brightened(rgb, zoom)
    tire, surface = findings.tire, findings.surface
    if tire is None:
        return _side_by_side(view, [_line("No tire found", _BAD)])

    across_mm = 2 * tire.outer.semi_major_px * tire.mm_per_px
    column = [_line(f"Tire {across_mm:.0f} mm across, at {tire.mm_per_px:.3g} mm per pixel", _EDGE)]
    if tire.clipped:
        column.append(_line("It is cut off by the edge of the picture", _BAD))
    if surface and model:
        heat, unchecked = heat_map(rgb, tire, findings.marks, model)
        _tint(view, 0.55 * heat**2, _HEAT)
        _tint(view, np.float32(0.3) * unchecked, _UNCHECKED)
    for ellipse in (tire.outer, tire.bore):
        _draw_ellipse(view, ellipse, zoom)
    for number, mark in enumerate(findings.marks, 1):
        _circle_mark(view, mark, number, zoom, tire.mm_per_px)
        if number <= _MOST_PANELS:
            column += [*_caption(mark, number), _padded(explain(rgb, mark, tire, recipe))]
    if not findings.marks:
        column.append(_line("No marks found", _TEXT))
    for region in surface.regions if surface else ():
        box = [round(zoom * side) for side in (region.x, region.y, region.width, region.height)]
        cv2.rectangle(view, box, _BAD, 2)
    return _side_by_side(view, column + _surface_notes(rgb, surface))


def _brightened(rgb: Pixels, zoom: float) -> Pixels:
    size = [max(round(zoom * side), 1) for side in rgb.shape[1::-1]]
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.LUT(cv2.resize(rgb, size, interpolation=method), _BRIGHTER))


def _tint(view: Pixels, strength: np.typing.ArrayLike, color: Color) -> None:
    alpha = cv2.resize(np.asarray(strength, np.float32), view.shape[1::-1])[..., None]
    view[:] = view + alpha * (np.array(color, np.float32) - view)


def _draw_ellipse(view: Pixels, ellipse: Ellipse, zoom: float) -> None:
    points = (points_of(as_outline(ellipse), directions(360)) + 0.5) * zoom - 0.5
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
    shape = "mark" if mark.shape is Shape.UNKNOWN else mark.shape.replace("_", " ")
    name = f"{number}  {mark.color} {shape}"
    flaws = ", ".join(flaw.replace("_", " ") for flaw in mark.flaws)
    outcome = _line(f"{name}: {flaws or 'qualified'}", _GOOD if mark.qualified else _BAD)
    if Flaw.TOO_FEW_PIXELS in mark.flaws:
        return [_gap(), outcome]
    measures = (
        f"{mark.completeness:.1f}%, {LEVEL_NAMES[mark.level]}, {mark.size_mm:.1f} mm, "
        f"contrast {mark.contrast:.2f}"
    )
    return [_gap(), outcome, _line(measures, _TEXT)]


def _surface_notes(rgb: Pixels, surface: Surface | None) -> list[Pixels]:
    if surface is None:
        return [_gap(), _line("Surface not checked", _QUIET)]
    word, color = ("defective", _BAD) if surface.defective else ("ok", _GOOD)
    notes = [
        _gap(),
        _line(f"Surface {word}: score {surface.score:.2f}, limit {surface.threshold:.2f}", color),
        _line(f"{surface.coverage:.0%} checked. Orange: suspect. Blue: left out.", _QUIET),
    ]
    if surface.regions:
        notes.append(_padded(np.hstack([_close_up(rgb, region) for region in surface.regions[:3]])))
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

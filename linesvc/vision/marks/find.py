"""Accounts for every piece of ink on a sidewall. None is dropped."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.findings import Flaw, Mark, OtherInk, Tire
from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Recipe, Shape
from linesvc.vision.arrays import Floats, Mask
from linesvc.vision.marks.color import common_name, is_colored
from linesvc.vision.marks.ink import CELL_MM, COLORED, WHITE, cells_of, ink_map, may_be_sheen
from linesvc.vision.marks.label import find_labels
from linesvc.vision.marks.pieces import Piece, pieces_of
from linesvc.vision.marks.reading import Reading, read_if_mark, stamp_radius_mm
from linesvc.vision.marks.tile import View
from linesvc.vision.marks.window import Window, bearing_deg, lies_on
from linesvc.vision.strip import Grid, Sidewall

MOST_READINGS = 300
"""So many take about half a second. A tire that needs more is not judged."""

_BRIDGE = np.ones((1, 17), np.uint8)  # In cells.
_BRIGHTER = 0.85  # A quantile.
_STAMPED = 0.5  # The share of its outline that the edge of a stamp's ink follows, even when worn.


@dataclass(eq=False)
class Ink:
    """All the ink on one sidewall. The arrays are (rows, columns) of cells.

    `accounted` is what lies under a label or a mark, and `recognized` is the same without marks
    that may as well be scrap. With each of the `others` comes the index of its cells. `unread`
    counts places beyond `MOST_READINGS`.
    """

    accounted: Mask
    recognized: Mask
    marks: list[Mark] = field(default_factory=list)
    others: list[tuple[OtherInk, tuple[NDArray[np.intp], ...]]] = field(default_factory=list)
    label_bearing_deg: float | None = None
    unread: int = 0


def find_ink(sidewall: Sidewall, grid: Grid, molded: Pixels | None, recipe: Recipe) -> Ink:
    """`molded` is the ink map of what the mold itself shows, such as white letters, if known."""
    return _Search(sidewall, grid, molded, recipe).run()


def find_marks(rgb: Pixels, tire: Tire, recipe: Recipe) -> tuple[Mark, ...]:
    """Every mark on a sidewall whose mold is not known, in order of bearing."""
    return tuple(find_ink(Sidewall(rgb, tire), Grid.of(tire), None, recipe).marks)


def _may_be_damage(mark: Mark, reading: Reading) -> bool:
    """Scrap can have any shape, and a hole over a bright conveyor looks like a white dot."""
    is_large_dot = Flaw.TOO_LARGE in mark.flaws and mark.shape is Shape.SOLID_CIRCLE
    is_shapeless = reading.support - reading.stray < _STAMPED and not mark.qualified
    is_white = not is_colored(reading.tile.ink, reading.tile.rubber)
    return is_large_dot or Flaw.UNRECOGNIZED in mark.flaws or (is_white and is_shapeless)


class _Search:
    def __init__(
        self, sidewall: Sidewall, grid: Grid, molded: Pixels | None, recipe: Recipe
    ) -> None:
        self._rgb, self._tire, self._recipe = sidewall.rgb, grid.tire, recipe
        self._maps = cells_of(grid)
        self._colors = sidewall.color(self._maps)
        cells = ink_map(self._colors)
        self._white = cells == WHITE
        self._new = cells if molded is None else cells & ~molded
        self._ink = Ink(*np.zeros((2, *cells.shape), np.bool_))
        self._readings = 0

    def run(self) -> Ink:
        colored, white = (
            [*pieces_of(self._new == kind, self._maps, self._tire.mm_per_px)]
            for kind in (COLORED, WHITE)
        )
        # A label may lie across bright relief of the mold, which then parts it.
        bridged = cv2.morphologyEx((self._new == WHITE).view(np.uint8), cv2.MORPH_CLOSE, _BRIDGE)
        papers = pieces_of(self._white & (bridged > 0), self._maps, self._tire.mm_per_px)
        if labels := [corners for piece in papers for corners in self._take_labels(piece)]:
            # A small white stamp with a frame can pass for one too.
            x, y = max(labels, key=cv2.contourArea).mean(axis=0).tolist()
            self._ink.label_bearing_deg = bearing_deg(x, y, self._tire)
        for piece in (*colored, *white):
            piece.left[self._ink.accounted[piece.index]] = False
            self._take_marks(piece)
            if not piece.is_speck:
                self._report(piece, piece in colored)
        self._ink.marks.sort(key=lambda mark: mark.bearing_deg)
        return self._ink

    def _take_labels(self, piece: Piece) -> list[Floats]:
        labels = find_labels(self._rgb, piece.points(grown=True), self._tire.mm_per_px)
        for corners in labels:
            self._account(piece, piece.under_rectangle(corners))
        return labels

    def _take_marks(self, piece: Piece) -> None:
        """Read place after place, and take off what each explains."""
        for x, y, size_mm in piece.places(2 * stamp_radius_mm(self._recipe.stamps)):
            if self._readings == MOST_READINGS:
                self._ink.unread += 1
                break
            self._readings += 1
            window = Window.around(self._rgb, x, y, size_mm, self._tire, self._recipe)
            if reading := read_if_mark(window.look(), View.of(self._tire), self._recipe):
                mark = window.graded(reading)
                if not any(lies_on(each, mark.x, mark.y, self._tire) for each in self._ink.marks):
                    self._ink.marks.append(mark)
                    under = piece.under_mark(mark.x, mark.y, mark.size_mm)
                    self._account(piece, under, not _may_be_damage(mark, reading))

    def _report(self, piece: Piece, colored: bool) -> None:
        cells = tuple(each[piece.left] for each in np.broadcast_arrays(*piece.index))
        (x, y), sides_px, _ = cv2.minAreaRect(piece.points())
        width_mm, size_mm = (
            round(side * self._tire.mm_per_px + CELL_MM, 1) for side in sorted(sides_px)
        )
        window = Window.around(
            self._rgb, round(x), round(y), width_mm / 1.5, self._tire, self._recipe
        )
        is_paint = colored or not self._may_be_sheen(piece)
        other = OtherInk(
            x=x,
            y=y,
            color=common_name(self._colors[cells].mean(axis=0)) if colored else "white",
            size_mm=size_mm,
            width_mm=width_mm,
            area_mm2=round(len(cells[0]) * CELL_MM**2),
            bearing_deg=bearing_deg(x, y, self._tire),
            writing=is_paint and window.look().is_writing,
        )
        self._ink.others.append((other, cells))

    def _may_be_sheen(self, piece: Piece) -> bool:
        """By the brighter cells of both: strokes are thin, and sheen fades toward its sides."""
        levels = self._colors[piece.index].max(axis=2)
        own, around = (
            np.quantile(each, _BRIGHTER)
            for each in (levels[piece.left], levels * ~self._white[piece.index])
        )
        return may_be_sheen(float(own), float(around))

    def _account(self, piece: Piece, cells: Mask, recognized: bool = True) -> None:
        piece.left[cells] = False
        self._ink.accounted[piece.index] |= cells
        self._ink.recognized[piece.index] |= cells & recognized

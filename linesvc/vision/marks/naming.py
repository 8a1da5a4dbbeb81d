"""Names the ink on a tile: a mark of some shape, writing, or neither.

What the network calls no mark is still reported, as other ink.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from linesvc.domain.recipe import Shape
from linesvc.vision.arrays import Floats
from linesvc.vision.marks.color import is_colored
from linesvc.vision.marks.tile import MIDDLE, RADIUS_PX, Tile
from linesvc.vision.network import network

SHAPES = (Shape.SOLID_CIRCLE, Shape.HOLLOW_CIRCLE, Shape.SQUARE, Shape.TRIANGLE)
WRITING, NEITHER = len(SHAPES), len(SHAPES) + 1
"""With `SHAPES`, the classes of the network. Writing is letters, numbers and codes."""

_LIKELY_WRITING = 0.3
_SURE_WRITING = 0.8
_WORTH_A_TRY = 0.003
_DOT_ALONE = 0.75  # A dot is so much of the ink in the middle of its tile.
_DOT_SOLIDITY = 0.92  # Of its convex hull.
_DOT_EVEN = 0.62  # The least share of ink inside it.
_DOT_ASPECT = 1.7
_NEAR = slice(round(MIDDLE - 1.3 * RADIUS_PX), round(MIDDLE + 1.3 * RADIUS_PX))


@dataclass(frozen=True, eq=False)
class Look:
    """A tile, and the probability of each class."""

    tile: Tile
    classes: Floats

    @classmethod
    def at(cls, tile: Tile, stamp_radius_mm: float) -> "Look":
        return cls(tile, network("naming")(**naming_inputs(tile, stamp_radius_mm))[0][0])

    @property
    def mark_probability(self) -> float:
        """A solid dot of color is a mark by definition, whatever a network thinks of its looks."""
        by_network = float(self.classes[:WRITING].sum())
        doubted = by_network < 0.9 and is_colored(self.tile.ink, self.tile.rubber)
        return 1.0 if doubted and _is_solid_dot(self.tile.shares) else by_network

    @property
    def is_writing(self) -> bool:
        """Glare on relief can look like writing, but has no color."""
        least = _LIKELY_WRITING if is_colored(self.tile.ink, self.tile.rubber) else _SURE_WRITING
        return bool(self.classes[WRITING] > least)

    @property
    def shapes(self) -> dict[Shape, float]:
        """The probability of each shape that is worth a try, if this is a mark."""
        shares = (self.classes[:WRITING] + 1e-9) / (self.classes[:WRITING] + 1e-9).sum()
        pairs = zip(SHAPES, shares.tolist(), strict=True)
        return {shape: share for shape, share in pairs if share > _WORTH_A_TRY}


def naming_inputs(tile: Tile, stamp_radius_mm: float) -> dict[str, Floats]:
    """`planes` (1, 2, side, side): each pixel's share of ink, and its color that is no such mix.

    `facts` (1, 4): the rubber's level, the ink's contrast and chroma, and the tile's size.
    """
    planes = np.array([tile.shares.clip(-0.5, 1.5), tile.foreign], np.float32)
    size = math.log(tile.mm_per_px * RADIUS_PX / stamp_radius_mm)
    return {"planes": planes[None], "facts": np.array([[*tile.facts, 2 * size]], np.float32)}


def _is_solid_dot(ink: Floats) -> bool:
    """Whether the piece of ink in the middle of a tile is compact, and has no hole."""
    inked = (ink > 0.5).astype(np.uint8)
    middle = round(MIDDLE)
    if not inked[middle, middle]:
        return False
    area = cv2.floodFill(inked, None, (middle, middle), 2)[0]
    if area < _DOT_ALONE * np.count_nonzero(inked[_NEAR, _NEAR]):
        return False
    dot = (inked == 2).view(np.uint8)
    if ink[cv2.erode(dot, np.ones((5, 5), np.uint8)) > 0].min(initial=1) < _DOT_EVEN:
        return False
    hull = cv2.convexHull(cv2.findNonZero(dot))
    short, long = sorted(cv2.minAreaRect(hull)[1])
    hull_area = cv2.contourArea(hull) + cv2.arcLength(hull, True) / 2
    return area > _DOT_SOLIDITY * hull_area and long < min(_DOT_ASPECT * short, len(ink) - 2)

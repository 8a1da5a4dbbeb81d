"""Finds the rubber that the picture does not show."""

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Mask, median
from linesvc.vision.ellipse import is_within
from linesvc.vision.strip import LOG, STEPS_PER_E, Grid

_BLACK = LOG[3]
_BLOWN_OUT = LOG[250]
_DIMMEST_SHEET = LOG[150]
_SHEET_OVER_RUBBER = STEPS_PER_E  # Nearly three times as bright.
_SHEET = np.ones((16, 16), np.uint8)  # In cells: wider than any stroke of white lettering.
_GLARE = np.ones((7, 7), np.uint8)


def outside_picture(grid: Grid, picture_shape: tuple[int, ...]) -> Mask:
    """At half the strip's resolution."""
    if is_within(grid.tire.outer, picture_shape):
        return np.zeros(grid.shrunk(2), np.bool_)
    x, y = grid.maps(2)
    return np.asarray((x < 0) | (y < 0) | (x > picture_shape[1] - 1) | (y > picture_shape[0] - 1))


def without_detail(strip: Pixels, explained: Mask) -> Mask:
    """Where a sheet lies over a strip, or glare or shadow show nothing, at half its resolution."""
    cells = cv2.resize(strip, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    pale = min(max(median(cells[::4, ::16]) + _SHEET_OVER_RUBBER, _DIMMEST_SHEET), _BLOWN_OUT)
    found = np.zeros_like(explained)
    for blind, shape in (
        (cells > int(pale), _SHEET),
        ((cells < _BLACK) | (cells > _BLOWN_OUT), _GLARE),
    ):
        blind &= ~explained
        if np.count_nonzero(blind) >= shape.size:
            found |= (
                cv2.morphologyEx(blind.view(np.uint8), cv2.MORPH_OPEN, shape, borderValue=0) > 0
            )
    return found


def share_seen(unseen: Mask, grid: Grid) -> float:
    """By area."""
    radii = np.linspace(grid.tire.bore.semi_major_px, grid.tire.outer.semi_major_px, len(unseen))
    return float(1 - np.count_nonzero(unseen, axis=1) @ radii / radii.sum() / unseen.shape[1])

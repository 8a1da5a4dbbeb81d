"""One tire's sidewall as a strip, less the marks and labels that were recognized on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from linesvc.domain.findings import Mark, Tire
from linesvc.domain.frame import Pixels
from linesvc.vision.surface.coverage import coverage, hidden_blocks
from linesvc.vision.surface.labels import find_labels
from linesvc.vision.surface.shading import BLOCK_PX, Mask, hide_disk, middle, without_shading
from linesvc.vision.surface.unwrap import Grid, unwrap

_MARK_RADIUS_SHARE = 0.62  # Of `size_mm`; a square's corners reach 0.71, and the margin the rest.
_MARGIN = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Sidewall:
    """`masked` is not judged: marks, labels, and what is outside the picture.

    `unseen` is what counts against the `coverage`.
    """

    grid: Grid
    pixels: Pixels
    masked: Mask
    unseen: Mask
    coverage: float
    label_bearing_deg: float | None


def read_sidewall(rgb: Pixels, tire: Tire, marks: Sequence[Mark]) -> Sidewall:
    """`marks` are those to leave out."""
    grid = Grid.of(tire)
    gray = unwrap(rgb, grid)
    rubber = max(int(middle(gray[::8, ::16])), 1)
    x, y = grid.blocks_in_picture(BLOCK_PX)
    outside = (x < 0) | (y < 0) | (x > rgb.shape[1] - 1) | (y > rgb.shape[0] - 1)
    recognized = np.zeros(x.shape, np.uint8)
    for mark in marks:
        radius_px = _MARK_RADIUS_SHARE * mark.size_mm / tire.mm_per_px
        hide_disk(recognized.view(np.bool_), x, y, mark.x, mark.y, radius_px)
    label_bearing_deg = None
    for outline in find_labels(rgb, gray, grid, rubber):
        label_bearing_deg = grid.bearing_deg(float(outline[:, 0].mean()))
        for turn_px in (-grid.columns, 0, grid.columns):
            blocks = np.floor((outline + np.array([turn_px, 0])) / BLOCK_PX).astype(np.int32)
            cv2.fillConvexPoly(recognized, cv2.convexHull(blocks), 1)
    masked = np.asarray(cv2.dilate(recognized | outside, _MARGIN) > 0)
    unseen = outside | (hidden_blocks(gray, rubber) & ~masked)
    seen = coverage(rgb, grid, unseen, rubber)
    return Sidewall(grid, without_shading(gray, masked), masked, unseen, seen, label_bearing_deg)

"""The same job as a user would assemble it from OpenCV, scikit-image and scikit-learn.

Every doubt is settled in its favor. It is told where the tire is, takes every mark for a circle,
keeps to the paper's features on tiles that do not overlap, and predicts all tiles in one call.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.feature import hog, local_binary_pattern
from sklearn.svm import SVC

from linesvc.domain.findings import Tire
from linesvc.domain.frame import Frame, Pixels
from linesvc.domain.recipe import Shape
from linesvc.vision.marks.paper import evaluate_by_kmeans
from linesvc.vision.strip import STRIP_MM_PER_PX

_TILE_PX, _BLOCK_PX = 64, 16
_PATCH_MM = 19.2  # The paper's 48 pixels, at the default scale.
_MARK_AREA_MM2 = (30, 130)
_HSV_RANGES = (
    ((0, 120, 120), (10, 255, 255)),
    ((170, 120, 120), (180, 255, 255)),
    ((18, 120, 120), (38, 255, 255)),
    ((0, 0, 170), (180, 50, 255)),
)


class Baseline:
    """Its SVMs learn from one good tire, with a line drawn into every other tile."""

    def __init__(self, frame: Frame, tire: Tire) -> None:
        tiles = _tiles(frame.rgb(), tire)
        rng = np.random.default_rng(0)
        for tile in tiles[1::2]:
            start, end = rng.integers(_TILE_PX, size=(2, 2)).tolist()
            cv2.line(tile, start, end, float(tile.mean()) / 4, 2)
        cracked = np.arange(len(tiles)) % 2
        self._svms = [SVC().fit(features, cracked) for features in _features(tiles)]

    def inspect(self, frame: Frame, tire: Tire) -> tuple[list[float], float]:
        """The completeness of each mark, and the score of the worst tile."""
        rgb = frame.rgb()
        by_hog, by_lbp = (
            svm.decision_function(features)
            for svm, features in zip(self._svms, _features(_tiles(rgb, tire)), strict=True)
        )
        return _grade_marks(rgb, tire), float((0.3 * by_hog + 0.7 * by_lbp).max())


def _grade_marks(rgb: Pixels, tire: Tire) -> list[float]:
    hsv = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)
    inked = np.zeros(rgb.shape[:2], np.uint8)
    for low, high in _HSV_RANGES:
        inked |= np.asarray(cv2.inRange(hsv, np.array(low), np.array(high)), np.uint8)
    _, _, stats, centers = cv2.connectedComponentsWithStats(inked)
    side_px = round(_PATCH_MM / tire.mm_per_px)
    grades = []
    for area_px, (x, y) in zip(stats[:, cv2.CC_STAT_AREA].tolist(), centers.tolist(), strict=True):
        radius_px = math.hypot(x - tire.outer.x, y - tire.outer.y)
        on_sidewall = tire.bore.semi_major_px < radius_px < tire.outer.semi_minor_px
        if on_sidewall and _MARK_AREA_MM2[0] < area_px * tire.mm_per_px**2 < _MARK_AREA_MM2[1]:
            patch = np.asarray(cv2.getRectSubPix(rgb, (side_px, side_px), (x, y)), np.uint8)
            grades.append(evaluate_by_kmeans(patch, Shape.SOLID_CIRCLE, 0).completeness)
    return grades


def _tiles(rgb: Pixels, tire: Tire) -> list[Pixels]:
    zoom = tire.mm_per_px / STRIP_MM_PER_PX
    outer_px, bore_px = tire.outer.semi_major_px, tire.bore.semi_major_px
    size = (round(outer_px * zoom), round(math.pi * (outer_px + bore_px) * zoom))
    gray = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    polar = cv2.warpPolar(gray, size, (tire.outer.x, tire.outer.y), outer_px, cv2.INTER_LINEAR)
    strip = np.asarray(polar[:, round(bore_px * zoom) :], np.uint8)
    rows, columns = (
        np.linspace(0, side - _TILE_PX, math.ceil(side / _TILE_PX)).astype(int)
        for side in strip.shape
    )
    return [strip[y : y + _TILE_PX, x : x + _TILE_PX].copy() for y in rows for x in columns]


def _features(tiles: list[Pixels]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    cells = {"pixels_per_cell": (8, 8), "cells_per_block": (2, 2)}
    hogs = [hog(tile, 9, block_norm="L2", transform_sqrt=True, **cells) for tile in tiles]
    # scikit-image's blocks overlap, and the paper's do not.
    apart = np.array(hogs).reshape(len(tiles), 7, 7, -1)[:, ::2, ::2].reshape(len(tiles), -1)
    return apart, np.array([_lbp_histograms(tile) for tile in tiles])


def _lbp_histograms(tile: Pixels) -> NDArray[np.float64]:
    blocks_a_side = _TILE_PX // _BLOCK_PX
    place = np.arange(_TILE_PX) // _BLOCK_PX
    bins = 256 * (blocks_a_side * place[:, None] + place) + local_binary_pattern(tile, 8, 1)
    return np.sqrt(np.bincount(bins.astype(int).ravel(), minlength=256 * blocks_a_side**2))

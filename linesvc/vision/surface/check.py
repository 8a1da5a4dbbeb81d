"""Looks for cracks in one tire's sidewall."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.errors import InputError
from linesvc.domain.findings import Mark, Tire
from linesvc.domain.frame import Pixels
from linesvc.domain.surface import Region, Surface
from linesvc.vision.surface.candidates import Candidates, find_candidates
from linesvc.vision.surface.cells import count_cells
from linesvc.vision.surface.model import Kind, SurfaceModel
from linesvc.vision.surface.strip import BLOCK_PX, Strip, sidewall_strip
from linesvc.vision.surface.svm import Floats, fuse
from linesvc.vision.surface.unwrap import STRIP_MM_PER_PX, Grid

_SOUND_SCORE = -1.0  # The SVMs' margin on the good side.
_REGION_MARGIN_MM = 4.0


def check_surface(rgb: Pixels, tire: Tire, marks: Sequence[Mark], model: SurfaceModel) -> Surface:
    """The tire's score is that of its worst tile: about -1 if sound, and over 1 for a crack."""
    strip, grid = sidewall_strip(rgb, tire, marks)
    candidates, scores = _score_candidates(strip, model)
    threshold = model.thresholds.fused
    regions: list[Region] = []
    for index in np.argsort(-scores)[: np.count_nonzero(scores > threshold)]:
        _add_region(regions, grid.to_picture(candidates.crack(index)), float(scores[index]), tire)
    regions = [_crop(region, rgb) for region in regions]
    return Surface(float(scores.max()), threshold, _coverage(strip, tire), tuple(regions))


def heat_map(
    rgb: Pixels, tire: Tire, marks: Sequence[Mark], model: SurfaceModel
) -> tuple[Floats, NDArray[np.bool_]]:
    """For each pixel: from 0 if sound to 1 at the threshold, and whether it went unchecked."""
    strip, grid = sidewall_strip(rgb, tire, marks)
    candidates, scores = _score_candidates(strip, model)
    warmth = ((scores - _SOUND_SCORE) / (model.thresholds.fused - _SOUND_SCORE)).clip(0, 1)
    heat = np.zeros(rgb.shape[:2], np.float32)
    width_px = max(round(3 * _REGION_MARGIN_MM / tire.mm_per_px), 1)
    for index in np.argsort(scores):
        line = np.rint(grid.to_picture(candidates.crack(index))).astype(np.int32)
        cv2.polylines(heat, [line], False, float(warmth[index]), width_px)
    soft = cv2.blur(heat, (width_px // 2 + 1,) * 2)
    return np.asarray(soft).clip(0, 1), _masked_in_picture(strip, grid, rgb)


def _score_candidates(strip: Strip, model: SurfaceModel) -> tuple[Candidates, Floats]:
    if model.kind is not Kind.WHOLE_TIRE:
        raise InputError("the surface model was trained on close-ups and cannot judge whole tires")
    candidates = find_candidates(count_cells(strip), model.screen)
    hog, lbp = candidates.features
    return candidates, fuse(model.hog.margins(hog), model.lbp.margins(lbp), model.hog_weight)


def _coverage(strip: Strip, tire: Tire) -> float:
    """The share of the sidewall's area that is not masked. Outer rows stand for more rubber."""
    radii = np.linspace(tire.bore.semi_major_px, tire.outer.semi_major_px, len(strip.masked))
    return float(np.average(1 - strip.masked.mean(axis=1), weights=radii))


def _add_region(regions: list[Region], line: NDArray[np.float64], score: float, tire: Tire) -> None:
    """Add a box around a line, or grow the box of a worse line that it touches."""
    margin_px = _REGION_MARGIN_MM / tire.mm_per_px
    left, top = (int(edge) for edge in line.min(axis=0) - margin_px)
    right, bottom = (int(edge) for edge in line.max(axis=0) + margin_px)
    for index, old in enumerate(regions):
        old_right, old_bottom = old.x + old.width, old.y + old.height
        if left < old_right and old.x < right and top < old_bottom and old.y < bottom:
            left, top = min(left, old.x), min(top, old.y)
            right, bottom = max(right, old_right), max(bottom, old_bottom)
            regions[index] = Region(left, top, right - left, bottom - top, old.score)
            return
    regions.append(Region(left, top, right - left, bottom - top, score))


def _crop(region: Region, rgb: Pixels) -> Region:
    left, right = np.clip([region.x, region.x + region.width], 0, rgb.shape[1]).tolist()
    top, bottom = np.clip([region.y, region.y + region.height], 0, rgb.shape[0]).tolist()
    return Region(left, top, right - left, bottom - top, region.score)


def _masked_in_picture(strip: Strip, grid: Grid, rgb: Pixels) -> NDArray[np.bool_]:
    masked = np.zeros(rgb.shape[:2], np.uint8)
    radius_px = round(BLOCK_PX * STRIP_MM_PER_PX / grid.tire.mm_per_px)
    for x, y in grid.blocks_in_picture(BLOCK_PX)[:, strip.masked].T:
        cv2.circle(masked, (round(x), round(y)), radius_px, 1, cv2.FILLED)
    return masked > 0

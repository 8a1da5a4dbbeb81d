"""A small picture that shows why a mark got its grade."""

import cv2
import numpy as np

from linesvc.domain.findings import Mark, Tire
from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Recipe
from linesvc.vision.marks.arrays import Mask, Plane
from linesvc.vision.marks.clusters import cluster_centers
from linesvc.vision.marks.find import cut_patch, read_again
from linesvc.vision.marks.reading import Reading

TILE_PX = 144
_CAPTION_PX = 18
_CAPTIONS = ("picture", "four clusters", "outline, missing")
_CLUSTER_COLORS = np.array(
    [(24, 24, 32), (60, 84, 140), (120, 170, 200), (245, 245, 235)], np.uint8
)
_OUTLINE = (0, 230, 120)
_MISSING = np.array((0, 130, 255))


def explain(rgb: Pixels, mark: Mark, tire: Tire, recipe: Recipe) -> Pixels:
    """Three tiles side by side: the mark, its four clusters, its outline with the missing area."""
    patch, origin = cut_patch(rgb, mark, tire)
    found = read_again(patch, origin, mark, tire, recipe)
    return draw_reading(patch, found[1] if found else None)


def draw_reading(patch: Pixels, reading: Reading | None) -> Pixels:
    if reading is None:
        return draw_nothing(patch)
    side_px = 1.6 * max(reading.stamp.size_px, reading.coverage.outline.size_px) * reading.binning
    (x, y), zoom = reading.center, TILE_PX / side_px

    def tile(plane: Pixels | Plane, binning: int, beyond: float = 0.0) -> Plane:
        shift = TILE_PX / 2 + zoom * (binning - 1) / 2
        move = np.array(
            [[zoom * binning, 0, shift - zoom * x], [0, zoom * binning, shift - zoom * y]]
        )
        size = (TILE_PX, TILE_PX)
        return np.asarray(cv2.warpAffine(plane.astype(np.float32), move, size, borderValue=beyond))

    coverage, binning = reading.coverage, reading.binning
    levels = np.clip(200 * tile(reading.segment.amount, binning), 0, 255).astype(np.uint8)
    centers = cluster_centers(levels.flatten())
    clusters = np.digitize(levels, (centers[1:] + centers[:-1]) / 2).astype(np.uint8)
    # A shrunken mark is held against the stamp, so its lost rim is shown as missing.
    shrunken = reading.scale < 1 - reading.tolerance
    rim_px = reading.stamp.radius_px - coverage.outline.radius_px if shrunken else 0.0
    distances = tile(coverage.distances, binning, beyond=side_px)
    inside = distances < rim_px
    missing = np.where(distances < 0, np.clip(tile(coverage.missing, binning), 0, 1), 1) * inside
    return draw_panel(tile(patch, 1).astype(np.uint8), clusters, inside, missing)


def draw_nothing(patch: Pixels) -> Pixels:
    """The panel of a patch in which no mark was found."""
    blank = np.zeros((TILE_PX, TILE_PX), np.uint8)
    return draw_panel(patch, blank, blank > 0, blank.astype(np.float32))


def draw_panel(picture: Pixels, clusters: Pixels, inside: Mask, missing: Plane) -> Pixels:
    """`clusters` numbers the pixels from rubber (0) to solid ink (3)."""
    size = (TILE_PX, TILE_PX)
    shown = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    tint = 0.8 * cv2.resize(missing, size)[..., None]
    marked = (shown * (1 - tint) + _MISSING * tint).astype(np.uint8)
    region = cv2.resize(inside.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST)
    outlines, _ = cv2.findContours(region, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    cv2.drawContours(marked, outlines, -1, _OUTLINE)
    painted = cv2.resize(_CLUSTER_COLORS[clusters], size, interpolation=cv2.INTER_NEAREST)

    panel = np.zeros((TILE_PX + _CAPTION_PX, 3 * TILE_PX, 3), np.uint8)
    panel[:TILE_PX] = np.hstack([shown, painted, marked])
    for index, caption in enumerate(_CAPTIONS):
        corner = (index * TILE_PX + 4, TILE_PX + _CAPTION_PX - 5)
        cv2.putText(
            panel, caption, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.4, (230,) * 3, 1, cv2.LINE_AA
        )
    return panel

"""Three tiles that show why a mark got its grade: the picture, its clusters, what is missing."""

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.marks.arrays import Mask, Plane
from linesvc.vision.marks.reading import Reading

TILE_PX = 144
_CAPTION_PX = 18
_CAPTIONS = ("picture", "ink, thin ink, rubber", "outline, missing")
_CLUSTER_COLORS = np.array(
    [(24, 24, 32), (60, 110, 190), (160, 190, 225), (245, 245, 235)], np.uint8
)
_OUTLINE = (0, 230, 120)
_MISSING = np.array((0, 130, 255))


def draw_reading(patch: Pixels, reading: Reading | None) -> Pixels:
    if reading is None:
        blank = np.zeros((TILE_PX, TILE_PX), np.uint8)
        return draw_panel(patch, blank, blank > 0, blank.astype(np.float32))
    side_px = 1.6 * max(reading.stamp.size_px, reading.outline.size_px) * reading.binning
    (x, y), zoom = reading.center, TILE_PX / side_px

    def tile(
        plane: Pixels | Plane, binning: int, how: int = cv2.INTER_LINEAR, beyond: float = 0
    ) -> Plane:
        shift = TILE_PX / 2 + zoom * (binning - 1) / 2
        move = np.array(
            [[zoom * binning, 0, shift - zoom * x], [0, zoom * binning, shift - zoom * y]]
        )
        size = (TILE_PX, TILE_PX)
        return np.asarray(
            cv2.warpAffine(plane.astype(np.float32), move, size, flags=how, borderValue=beyond)
        )

    coverage, binning = reading.coverage, reading.binning
    clusters = tile(coverage.kinds, binning, cv2.INTER_NEAREST).astype(np.uint8)
    # A shrunken mark is held against the stamp, so its lost rim is shown as missing.
    shrunken = reading.scale < 1 - reading.tolerance
    rim_px = reading.stamp.radius_px - reading.outline.radius_px if shrunken else 0.0
    distances = tile(reading.distances, binning, beyond=side_px)
    inside = distances < rim_px
    missing = np.where(distances < 0, np.clip(tile(coverage.missing, binning), 0, 1), 1) * inside
    return draw_panel(tile(patch, 1).astype(np.uint8), clusters, inside, missing)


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

"""Three tiles that show why a mark got its grade: the picture, its clusters, what is missing."""

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.domain.lettering import Lettering
from linesvc.domain.phrases import say
from linesvc.vision.arrays import Floats, Mask
from linesvc.vision.marks.reading import Reading

PANEL_PX = 144
_CAPTION_PX = 18
_LETTER_PX = 12
_CAPTIONS = (say("picture"), say("ink, thin ink, rubber"), say("outline, missing"))
_CLUSTER_COLORS = np.array(
    [(24, 24, 32), (60, 110, 190), (160, 190, 225), (245, 245, 235)], np.uint8
)
_OUTLINE = (0, 230, 120)
_MISSING = np.array((0, 130, 255))


def draw_reading(patch: Pixels, reading: Reading | None) -> Pixels:
    if reading is None:
        blank = np.zeros((PANEL_PX, PANEL_PX), np.uint8)
        return draw_panel(patch, blank, blank > 0, blank.astype(np.float32))
    outline, coverage = reading.outline, reading.coverage
    zoom = PANEL_PX / (1.6 * max(reading.stamp.size_px, outline.size_px))
    move = np.column_stack(
        [zoom * np.eye(2), PANEL_PX / 2 - zoom * np.array([outline.x, outline.y])]
    )

    def zoomed(plane: Pixels | Floats, how: int = cv2.INTER_LINEAR) -> Floats:
        size, border = (PANEL_PX, PANEL_PX), cv2.BORDER_REPLICATE
        return np.asarray(cv2.warpAffine(plane.astype(np.float32), move, size, None, how, border))

    # A shrunken mark is held against the stamp, so its lost rim is shown as missing.
    shrunken = reading.scale < 1 - reading.tolerance
    rim_px = reading.stamp.radius_px - outline.radius_px if shrunken else 0.0
    distances = zoomed(reading.distances)
    inside = distances < rim_px
    missing = np.where(distances < 0, zoomed(coverage.missing).clip(0, 1), 1) * inside
    picture = zoomed(reading.tile.colors).clip(0, 255).astype(np.uint8)
    return draw_panel(
        picture, zoomed(coverage.kinds, cv2.INTER_NEAREST).astype(np.uint8), inside, missing
    )


def draw_panel(picture: Pixels, clusters: Pixels, inside: Mask, missing: Floats) -> Pixels:
    """`clusters` numbers the pixels from rubber (0) to solid ink (3)."""
    size = (PANEL_PX, PANEL_PX)
    shown = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    tint = 0.8 * cv2.resize(missing, size)[..., None]
    marked = (shown * (1 - tint) + _MISSING * tint).astype(np.uint8)
    region = cv2.resize(inside.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST)
    outlines, _ = cv2.findContours(region, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    cv2.drawContours(marked, outlines, -1, _OUTLINE)
    painted = cv2.resize(_CLUSTER_COLORS[clusters], size, interpolation=cv2.INTER_NEAREST)

    return np.hstack([shown, painted, marked])


def captioned(panel: Pixels, lettering: Lettering) -> Pixels:
    """With a few words under each tile."""
    foot = np.zeros((_CAPTION_PX, panel.shape[1], 3), np.uint8)
    for index, caption in enumerate(_CAPTIONS):
        size_px = lettering.fitted(caption, _LETTER_PX, PANEL_PX - 8)
        lettering.write(foot, caption, (index * PANEL_PX + 4, _CAPTION_PX - 5), size_px, (230,) * 3)
    return np.vstack([panel, foot])

"""Finds the few places on a sidewall that are worth reading at full resolution.

The sidewall is sampled on a grid of about six cells a stamp, whatever the camera's resolution,
once for color and once for whiteness.
"""

import math

import cv2
import numpy as np

from linesvc.domain.findings import Ellipse, Tire
from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Stamps
from linesvc.vision.compiled import kernel
from linesvc.vision.marks.spots import Cells, find_spots

Box = tuple[int, int, int, int]

_CELLS_A_STAMP = 6
_MIN_COLOR = 15
_MIN_WHITE = 25
_NEIGHBOR_STAMPS = 1.0
_MAX_GROUP_GAPS = 4


def locate(rgb: Pixels, tire: Tire, stamps: Stamps, mm_per_px: float) -> list[Box]:
    """Boxes (left, top, right, bottom) around ink of about a mark's size."""
    sizes_px = [size_mm / mm_per_px for size_mm in stamps.sizes_mm.values()]
    step = max(round(min(sizes_px) / _CELLS_A_STAMP), 1)
    reach = tire.outer.semi_major_px
    left, top = max(int(tire.outer.x - reach), 0), max(int(tire.outer.y - reach), 0)
    columns = (min(int(tire.outer.x + reach), rgb.shape[1]) - left) // step
    rows = (min(int(tire.outer.y + reach), rgb.shape[0]) - top) // step
    if min(rows, columns) < 3:
        return []
    ys = top + step * np.arange(rows)
    outer = _crossings(tire.outer, ys, left, step, columns)
    bore = _crossings(tire.bore, ys, left, step, columns)
    planes = _sample(rgb, left, top, step, columns, outer, bore)

    small, large = min(sizes_px) / step, max(sizes_px) / step
    side = 2 * math.ceil(0.75 * large) + 1
    block = np.ones((side, side), np.uint8)
    boxes: list[Box] = []
    for plane, floor in zip(planes, (_MIN_COLOR, _MIN_WHITE), strict=True):
        # The top hat takes away the rubber, the light's slope, and all that is wider than a mark.
        raised = np.asarray(cv2.morphologyEx(plane, cv2.MORPH_TOPHAT, block), np.uint8)
        for x0, y0, x1, y1 in find_spots(
            raised, _peaks(raised, floor), floor, small, large
        ).tolist():
            boxes.append((left + step * x0, top + step * y0, left + step * x1, top + step * y1))
    return _joined(boxes, _NEIGHBOR_STAMPS * max(sizes_px))


def _peaks(raised: Pixels, floor: int) -> Cells:
    """Where the ink under a stamp-sized box is greatest, strongest first."""
    spread = cv2.blur(raised, (5, 5))
    highest = cv2.max(cv2.dilate(spread, np.ones((3, 3), np.uint8)), floor)
    found = np.flatnonzero(spread == highest)
    found = found[np.argsort(255 - spread.ravel()[found], kind="stable")]
    return np.column_stack(np.divmod(found, raised.shape[1])[::-1])


def _joined(boxes: list[Box], gap_px: float) -> list[Box]:
    """One box for each group of neighbors, so that each is read knowing of the others."""
    groups: list[Box] = []
    for box in boxes:
        for index, group in enumerate(groups):
            both = (*map(min, group[:2], box[:2]), *map(max, group[2:], box[2:]))
            near = all(max(group[k] - box[k + 2], box[k] - group[k + 2]) < gap_px for k in (0, 1))
            if near and max(both[2] - both[0], both[3] - both[1]) < _MAX_GROUP_GAPS * gap_px:
                groups[index] = (both[0], both[1], both[2], both[3])
                break
        else:
            groups.append(box)
    return groups


def _crossings(ellipse: Ellipse, ys: Cells, left: int, step: int, columns: int) -> Cells:
    """For each row, the first cell inside the ellipse and the first one after it."""
    angle = math.radians(ellipse.angle_deg)
    cos, sin, a, b = math.cos(angle), math.sin(angle), ellipse.semi_major_px, ellipse.semi_minor_px
    height_squared = max((a * sin) ** 2 + (b * cos) ** 2, 1e-9)
    dy = ys - ellipse.y
    middle = ellipse.x + dy * (a * a - b * b) * sin * cos / height_squared
    half = a * b * np.sqrt(np.maximum(height_squared - dy * dy, 0)) / height_squared
    cells = np.ceil((np.array([middle - half, middle + half]) - left) / step)
    return np.clip(cells, 0, columns).astype(np.int64)


@kernel
def _sample(
    rgb: Pixels,
    left: int,
    top: int,
    step: int,
    columns: int,
    outer: Cells,
    bore: Cells,
) -> Pixels:
    """Two planes, of chroma and of the darkest channel, that are 0 off the sidewall."""
    planes = np.zeros((2, outer.shape[1], columns), np.uint8)
    for row in range(outer.shape[1]):
        line = rgb[top + step * row]
        for side in range(2):
            first = max(bore[1, row], outer[0, row]) if side else outer[0, row]
            last = outer[1, row] if side else min(bore[0, row], outer[1, row])
            for column in range(first, last):
                x = left + step * column
                low = min(line[x, 0], line[x, 1], line[x, 2])
                planes[0, row, column] = max(line[x, 0], line[x, 1], line[x, 2]) - low
                planes[1, row, column] = low
    return planes

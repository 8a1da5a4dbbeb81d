"""Finds the few places on a sidewall that are worth reading at full resolution.

The sidewall is sampled on a grid of about six cells a stamp, whatever the camera's resolution,
once for color and once for whiteness.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.findings import Ellipse, Tire
from linesvc.pictures import Pixels
from linesvc.recipe import Stamps
from linesvc.vision.marks.arrays import Floats, kernel

Box = tuple[int, int, int, int]

_CELLS_A_STAMP = 6
_MIN_COLOR = 16
_MIN_WHITE = 26
_MAX_SPOTS = 48


def locate(rgb: Pixels, tire: Tire, stamps: Stamps, mm_per_px: float) -> list[Box]:
    """Boxes (left, top, right, bottom) around ink of about a mark's size, colored ink first."""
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
    boxes: list[Box] = []
    for plane, floor in zip(planes, (_MIN_COLOR, _MIN_WHITE), strict=True):
        raised = cv2.morphologyEx(plane, cv2.MORPH_TOPHAT, np.ones((side, side), np.uint8))
        spread = cv2.blur(raised, (3, 3))
        for x0, y0, x1, y1 in _spots(raised, spread, floor, small, large).tolist():
            box = (left + step * x0, top + step * y0, left + step * x1 + 1, top + step * y1 + 1)
            if not any(_holds(other, box, step) for other in boxes):
                boxes.append(box)
    return boxes


def _holds(outer: Box, inner: Box, play: int) -> bool:
    return all(outer[k] - play <= inner[k] and inner[k + 2] <= outer[k + 2] + play for k in (0, 1))


def _crossings(
    ellipse: Ellipse, ys: NDArray[np.int64], left: int, step: int, columns: int
) -> NDArray[np.int64]:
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
    outer: NDArray[np.int64],
    bore: NDArray[np.int64],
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


@kernel
def _spots(raised: Pixels, spread: Pixels, floor: int, small: float, large: float) -> Floats:
    height, width = raised.shape
    seen = np.zeros((height, width), np.int32)
    queue = np.empty((height * width, 2), np.int32)
    boxes = np.empty((_MAX_SPOTS, 4), np.int64)
    count = visit = 0
    for row in range(1, height - 1):
        for column in range(1, width - 1):
            peak = spread[row, column]
            if peak < floor or count == _MAX_SPOTS:
                continue
            level, y0, x0, highest = 0, row, column, True
            for y in range(row - 1, row + 2):
                for x in range(column - 1, column + 2):
                    highest = highest and spread[y, x] <= peak
                    if raised[y, x] > level:
                        level, y0, x0 = int(raised[y, x]), y, x
            if not highest or seen[y0, x0]:
                continue
            visit += 1
            queue[0, 0], queue[0, 1], seen[y0, x0] = y0, x0, visit
            head, tail, y1, x1 = 0, 1, y0, x0
            while head < tail and max(y1 - y0, x1 - x0) < 2.3 * large:
                at_y, at_x = queue[head, 0], queue[head, 1]
                head += 1
                y0, y1, x0, x1 = min(y0, at_y), max(y1, at_y), min(x0, at_x), max(x1, at_x)
                for y in range(max(at_y - 1, 0), min(at_y + 2, height)):
                    for x in range(max(at_x - 1, 0), min(at_x + 2, width)):
                        if seen[y, x] != visit and 2 * int(raised[y, x]) > level:
                            seen[y, x], queue[tail, 0], queue[tail, 1] = visit, y, x
                            tail += 1
            if head == tail and tail > 0.12 * small * small:
                boxes[count, 0], boxes[count, 1], boxes[count, 2], boxes[count, 3] = x0, y0, x1, y1
                count += 1
    return boxes[:count]

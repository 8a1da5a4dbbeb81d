"""Picks the spots that could be marks from a coarse map of ink.

Reading a spot costs a thousand times more than these tests, which leave a few spots a tire.
Lengths are in cells of the map; `small` and `large` are the sizes of the extreme stamps.
"""

import math

import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import kernel
from linesvc.vision.marks.arrays import Mask

Cells = NDArray[np.int64]

_REACH = 2  # Pieces this close belong together: those of a broken mark, or the letters of a word.


@kernel
def find_spots(raised: Pixels, peaks: Cells, floor: int, small: float, large: float) -> Cells:
    """Boxes (left, top, right, bottom) around the peaks (x, y), which come strongest first.

    A mark's edge steps by more than `floor` from one cell to the next. Film and glare fade out.
    """
    height, width = raised.shape
    claimed = np.zeros((height, width), np.bool_)
    cells, boxes = np.empty((height * width, 2), np.int64), np.empty((len(peaks), 4), np.int64)
    count = 0
    for peak in range(len(peaks)):
        peak_x, peak_y = peaks[peak, 0], peaks[peak, 1]
        level, box = 0, boxes[count]
        for y in range(max(peak_y - 2, 0), min(peak_y + 3, height)):
            for x in range(max(peak_x - 2, 0), min(peak_x + 3, width)):
                if raised[y, x] > level:
                    level, cells[0, 0], cells[0, 1] = int(raised[y, x]), x, y
        if _steepest(raised, peak_x, peak_y, int(small)) < max(1.3 * floor, 0.33 * level):
            continue
        if not claimed[cells[0, 1], cells[0, 0]]:
            area = _flood(raised, level, claimed, cells, box)
            if _could_be_marks(raised, level, cells[:area], box, small, large):
                count += 1
                continue
        # A solid mark that touches a line or a letter is part of something too large.
        core = _inked_share(raised, level, peak_x, peak_y, 0.0, 0.35 * small)
        if core > 0.85 and (
            _inked_share(raised, level, peak_x, peak_y, 0.55 * large, 0.8 * large) < 0.14
        ):
            reach = int(small / 2)
            box[0], box[1] = peak_x - reach, peak_y - reach
            box[2], box[3] = peak_x + reach, peak_y + reach
            count += 1
    return boxes[:count]


@kernel
def _steepest(raised: Pixels, at_x: int, at_y: int, reach: int) -> int:
    height, width = raised.shape
    steepest = 0
    for y in range(max(at_y - reach, 1), min(at_y + reach + 2, height)):
        for x in range(max(at_x - reach, 1), min(at_x + reach + 2, width)):
            here = np.int64(raised[y, x])
            steepest = max(steepest, abs(here - raised[y - 1, x]), abs(here - raised[y, x - 1]))
    return steepest


@kernel
def _flood(raised: Pixels, level: int, claimed: Mask, cells: Cells, box: Cells) -> int:
    """Claim the ink over half of `level` that hangs on the first cell. List, box and count it."""
    height, width = raised.shape
    claimed[cells[0, 1], cells[0, 0]] = True
    box[0], box[1], box[2], box[3] = width, height, 0, 0
    done, area = 0, 1
    while done < area:
        at_x, at_y = cells[done, 0], cells[done, 1]
        done += 1
        box[0], box[1] = min(box[0], at_x), min(box[1], at_y)
        box[2], box[3] = max(box[2], at_x), max(box[3], at_y)
        for y in range(max(at_y - _REACH, 0), min(at_y + _REACH + 1, height)):
            for x in range(max(at_x - _REACH, 0), min(at_x + _REACH + 1, width)):
                if 2 * int(raised[y, x]) > level and not claimed[y, x]:
                    claimed[y, x], cells[area, 0], cells[area, 1] = True, x, y
                    area += 1
    # Its blurred fringe must not join a fainter neighbor.
    for i in range(area):
        for y in range(max(cells[i, 1] - 1, 0), min(cells[i, 1] + 2, height)):
            for x in range(max(cells[i, 0] - 1, 0), min(cells[i, 0] + 2, width)):
                claimed[y, x] = True
    return area


@kernel
def _could_be_marks(
    raised: Pixels, level: int, cells: Cells, box: Cells, small: float, large: float
) -> bool:
    """Whether the cells have the build of one mark or of two in a row, and room enough."""
    area, stamp_area = len(cells), small * small
    if area < 0.1 * stamp_area or max(box[2] - box[0], box[3] - box[1]) > 2.3 * large:
        return False
    x, y, length, breadth = _moments(cells)
    if breadth > 0.33 * large or area < 2.6 * length * breadth:
        return False  # A large letter, or a scatter.
    if breadth < 0.11 * small and length > 0.33 * large:
        return False  # A stroke.
    reach = 2 * length + 0.8 * large
    others = _inked_share(raised, level, int(x), int(y), 0.0, reach) * math.pi * reach**2 - area
    if length > 0.38 * large:
        return others < 0.3 * stamp_area
    return others < 1.2 * stamp_area or (breadth > 0.8 * length and area > 0.55 * stamp_area)


@kernel
def _moments(cells: Cells) -> tuple[float, float, float, float]:
    """The center of the cells, and their deviation along their longest and shortest axes."""
    x = y = xx = xy = yy = 0.0
    for i in range(len(cells)):
        u, v = cells[i, 0], cells[i, 1]
        x, y, xx, xy, yy = x + u, y + v, xx + u * u, xy + u * v, yy + v * v
    x, y = x / len(cells), y / len(cells)
    xx, xy, yy = xx / len(cells) - x * x, xy / len(cells) - x * y, yy / len(cells) - y * y
    mean, swing = (xx + yy) / 2, math.sqrt(((xx - yy) / 2) ** 2 + xy * xy)
    return x, y, math.sqrt(mean + swing), math.sqrt(max(mean - swing, 0.0))


@kernel
def _inked_share(raised: Pixels, level: int, x: int, y: int, near: float, far: float) -> float:
    """The share of a ring around (x, y) that is over half of `level`."""
    height, width = raised.shape
    inked = total = 0
    for down in range(-int(far), int(far) + 1):
        for across in range(-int(far), int(far) + 1):
            if near * near <= across * across + down * down <= far * far:
                total += 1
                if 0 <= y + down < height and 0 <= x + across < width:
                    inked += 2 * int(raised[y + down, x + across]) > level
    return inked / total

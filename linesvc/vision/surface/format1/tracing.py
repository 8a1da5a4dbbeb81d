"""Follows the darkest line through a tile, wherever it bends."""

import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.surface.svm import Floats
from linesvc.vision.surface.tracing import PAD_PX

REACH_PX = 48
SWAY_PX = 24
SIDESTEP_COSTS = (1.4, 0.4, 0.0, 0.4, 1.4)  # For 2 and 1 pixels to the left, none, and right.
# The root favors a line that goes on over a spot that is very dark.
REWARDS = np.sqrt(np.arange(256, dtype=np.float32) + 4)

_HEADINGS = np.array([(np.cos(a), np.sin(a)) for a in np.arange(16) * np.pi / 16], np.float32)
_SIGHT_PX = 14


def trace_lines(darkness: Pixels, centers_px: NDArray[np.intp], search_px: int) -> Floats:
    """The darkest line that comes within `search_px` of each row and column in `centers_px`.

    `darkness` has a border of `PAD_PX`. The result is (lines, 2 * REACH_PX + 1, 2), as x and y
    in the strip.
    """
    lines = np.empty((len(centers_px), 2 * REACH_PX + 1, 2), np.float32)
    _trace(darkness, centers_px + PAD_PX, search_px, lines)
    return lines - PAD_PX


@fast_kernel
def _trace(darkness: Pixels, centers: NDArray[np.intp], search_px: int, lines: Floats) -> None:
    for i in range(len(centers)):
        x, y, heading = _start(darkness, centers[i, 0], centers[i, 1], search_px)
        for order in (1, -1):
            dx, dy = _HEADINGS[heading, 0], _HEADINGS[heading, 1]
            half = lines[i, REACH_PX:] if order > 0 else lines[i, : REACH_PX + 1]
            follow(darkness, x, y, np.float32(order) * dx, np.float32(order) * dy, half, order)


@fast_kernel
def _start(darkness: Pixels, corner_y: int, corner_x: int, side: int) -> tuple[int, int, int]:
    """Of the darkest pixel in each of four squares, the one on the best line, and its heading."""
    best, start = -1.0, (0, 0, 0)
    for top in (corner_y - side, corner_y):
        for left in (corner_x - side, corner_x):
            x, y = left, top
            for row in range(top, top + side):
                for column in range(left, left + side):
                    if darkness[row, column] > darkness[y, x]:
                        x, y = column, row
            for heading in range(len(_HEADINGS)):
                dx, dy = _HEADINGS[heading, 0], _HEADINGS[heading, 1]
                total = 0.0
                for step in range(-_SIGHT_PX, _SIGHT_PX + 1):
                    total += REWARDS[darkness[int(y + step * dy + 0.5), int(x + step * dx + 0.5)]]
                if total > best:
                    best, start = total, (x, y, heading)
    return start


@fast_kernel
def follow(
    darkness: Pixels, x: int, y: int, dx: float, dy: float, line: Floats, order: int
) -> None:
    """Write the path from x, y with the most reward, found by dynamic programming, into `line`.

    Each step goes one pixel along dx, dy and up to two aside. With `order` -1 it is written
    from the back.
    """
    lanes = 2 * SWAY_PX + 1
    totals = np.full((REACH_PX + 1, lanes + 4), -1e9, np.float32)
    totals[0, SWAY_PX + 2] = 0
    near, far = np.float32(SIDESTEP_COSTS[1]), np.float32(SIDESTEP_COSTS[0])
    for step in range(1, REACH_PX + 1):
        before, now = totals[step - 1], totals[step]
        for lane in range(lanes):
            aside = lane - SWAY_PX
            row, column = y + step * dy + aside * dx + 0.5, x + step * dx - aside * dy + 0.5
            reward = REWARDS[darkness[np.uint32(row), np.uint32(column)]]
            one = max(before[lane + 1], before[lane + 3]) - near
            two = max(before[lane], before[lane + 4]) - far
            now[lane + 2] = max(before[lane + 2], one, two) + reward
    lane = SWAY_PX
    for other in range(lanes):
        if totals[REACH_PX, other + 2] > totals[REACH_PX, lane + 2]:
            lane = other
    for step in range(REACH_PX, -1, -1):
        aside = lane - SWAY_PX
        point = line[step if order > 0 else REACH_PX - step]
        point[0], point[1] = x + step * dx - aside * dy, y + step * dy + aside * dx
        before, came = totals[max(step - 1, 0)], 2
        for k in range(5):
            if before[lane + k] - SIDESTEP_COSTS[k] > before[lane + came] - SIDESTEP_COSTS[came]:
                came = k
        lane += came - 2

"""Follows thin lines through a strip, wherever they bend.

A picture of `floors` says how much each pixel looks like the middle of one, and has a border of
`PAD_PX`. A traced line is (2 * REACH_PX + 1, 2), as x and y in the strip.
"""

import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.surface.svm import Floats

PAD_PX = 72  # More than a traced line can stray from where it starts.
CUE_PX = 8
"""The side of a square of the strip, for which a cue's map has one value."""

REACH_PX, SWAY_PX = 48, 24
SIDESTEP_COST = 0.6
# The root favors a line that goes on over a spot that is very dark.
REWARDS = np.sqrt(np.arange(256, dtype=np.float32) + 4)

_HEADINGS = np.array([(np.cos(a), np.sin(a)) for a in np.arange(16) * np.pi / 16], np.float32)
_SIGHT_PX = 14
_ERASED_PX, _LEFT_SHARE = 2, 0.3  # What is left of a groove still leads a crack across it.
_NEXT_TURN = 0.5


def trace_each(floors: Pixels, squares: NDArray[np.intp]) -> Floats:
    """The best line through each square, given by its row and column."""
    lines = np.empty((len(squares), 2 * REACH_PX + 1, 2), np.float32)
    for (top, left), line in zip((squares * CUE_PX + PAD_PX).tolist(), lines, strict=True):
        _trace(floors, top, left, line)
    return lines - PAD_PX


def trace_strongest(
    floors: Pixels, squares: NDArray[np.intp], strengths: Floats, count: int
) -> tuple[NDArray[np.intp], Floats]:
    """So many lines, after the indices of the squares in which they start.

    As in matching pursuit, each line is erased once it is traced, and a square is as strong as
    what is left in it. So a long groove takes few turns, and a crack that crosses it gets its own.
    """
    starts, lines = np.empty(count, np.intp), np.empty((count, 2 * REACH_PX + 1, 2), np.float32)
    corners = np.ascontiguousarray(squares * CUE_PX + PAD_PX)
    _pursue(floors, floors.copy(), corners, strengths, starts, lines)
    return starts, lines - PAD_PX


@fast_kernel
def _pursue(
    floors: Pixels,
    left_over: Pixels,
    corners: NDArray[np.intp],
    strengths: Floats,
    starts: NDArray[np.intp],
    lines: Floats,
) -> None:
    """Priorities only ever fall, so each is brought up to date when it comes first."""
    priorities, traced = strengths.copy(), 0
    while traced < len(lines):
        best = np.argmax(priorities)
        top, left = corners[best, 0], corners[best, 1]
        now = strengths[best] * _energy(left_over, top, left) / _energy(floors, top, left)
        if now < priorities[best] * np.float32(0.99) and now > 0:
            priorities[best] = now
            continue
        _trace(left_over, top, left, lines[traced])
        for point in lines[traced]:
            x, y = int(point[0] + 0.5), int(point[1] + 0.5)
            for row in range(y - _ERASED_PX, y + _ERASED_PX + 1):
                for column in range(x - _ERASED_PX, x + _ERASED_PX + 1):
                    left_over[row, column] = floors[row, column] * _LEFT_SHARE
        starts[traced], traced = best, traced + 1
        priorities[best] *= _NEXT_TURN


@fast_kernel
def _energy(floors: Pixels, top: int, left: int) -> np.float32:
    total = 1
    for row in range(top, top + CUE_PX):
        for column in range(left, left + CUE_PX):
            total += int(floors[row, column]) ** 2
    return np.float32(total)


@fast_kernel
def _trace(floors: Pixels, top: int, left: int, line: Floats) -> None:
    """From the square's deepest pixel, both ways along the heading with the most reward."""
    x, y = left, top
    for row in range(top, top + CUE_PX):
        for column in range(left, left + CUE_PX):
            if floors[row, column] > floors[y, x]:
                x, y = column, row
    totals = np.zeros(len(_HEADINGS), np.float32)
    for heading in range(len(_HEADINGS)):
        dx, dy = _HEADINGS[heading, 0], _HEADINGS[heading, 1]
        for step in range(-_SIGHT_PX, _SIGHT_PX + 1):
            totals[heading] += REWARDS[floors[int(y + step * dy + 0.5), int(x + step * dx + 0.5)]]
    dx, dy = _HEADINGS[np.argmax(totals)]
    follow(floors, x, y, dx, dy, line[REACH_PX::1])
    follow(floors, x, y, -dx, -dy, line[REACH_PX::-1])


@fast_kernel
def follow(floors: Pixels, x: int, y: int, dx: float, dy: float, line: Floats) -> None:
    """Write the path from x, y with the most reward, found by dynamic programming, into `line`.

    Each step goes one pixel along dx, dy, and may go one aside.
    """
    middle, cost = SWAY_PX + 1, np.float32(SIDESTEP_COST)
    totals = np.full((REACH_PX + 1, 2 * middle + 1), -1e9, np.float32)
    totals[0, middle] = 0
    for step in range(1, REACH_PX + 1):
        before, now, sway = totals[step - 1], totals[step], min(step, SWAY_PX)
        ahead_x, ahead_y = np.float32(x + step * dx + 0.5), np.float32(y + step * dy + 0.5)
        for lane in range(middle - sway, middle + sway + 1):
            aside = np.float32(lane - middle)
            floor = floors[np.uint32(ahead_y + aside * dx), np.uint32(ahead_x - aside * dy)]
            sidestep = max(before[np.uint32(lane - 1)], before[np.uint32(lane + 1)]) - cost
            now[np.uint32(lane)] = max(before[np.uint32(lane)], sidestep) + REWARDS[floor]
    lane = int(np.argmax(totals[REACH_PX]))
    for step in range(REACH_PX, -1, -1):
        line[step, 0] = x + step * dx - (lane - middle) * dy
        line[step, 1] = y + step * dy + (lane - middle) * dx
        before = totals[max(step - 1, 0)]
        side = lane - 1 if before[lane - 1] > before[lane + 1] else lane + 1
        if before[side] - cost > before[lane]:
            lane = side

"""Judges whether a sidewall lies between two outlines."""

import math

import numpy as np

from linesvc.vision.compiled import fast_kernel
from linesvc.vision.tire.edges import in_view, sureness
from linesvc.vision.tire.guesses import BORE_RATIOS
from linesvc.vision.tire.outline import Numbers, Outline, directions, point_on
from linesvc.vision.tire.thumbnail import Plane

_SPOKES = directions(32)
_SAMPLES_ACROSS = 10


@fast_kernel
def best_pair(
    level: Plane, slope: Plane, outlines: Numbers, supports: Numbers
) -> tuple[int, int, float]:
    """The indices of the likeliest shoulder and bore, and their score: near 2 at best."""
    best_outer, best_bore, best = 0, 0, -1.0
    height, width = level.shape
    for i in range(len(outlines)):
        outer = outlines[i]
        # Of two tires, the one that the beam placed under the camera is meant.
        off_center = math.hypot(outer[0] / width - 0.5, outer[1] / height - 0.5)
        for j in range(len(outlines)):
            ratio = outlines[j, 2] / outer[2]
            if BORE_RATIOS[0] < ratio < BORE_RATIOS[1]:
                unusual = max(ratio - 0.7, 0.0) + 4 * max(ratio - 0.8, 0.48 - ratio, 0.0)
                score = supports[i] + supports[j] - 0.3 * off_center - unusual
                if score > best:
                    score -= mismatch(outer, outlines[j])
                if score > best:
                    score -= impurity(level, slope, outer, outlines[j])
                if score > best:
                    best_outer, best_bore, best = i, j, score
    return best_outer, best_bore, best


@fast_kernel
def mismatch(outer: Outline, bore: Outline) -> float:
    """The penalty for not looking like two concentric circles in one plane."""
    shift = math.hypot(outer[0] - bore[0], outer[1] - bore[1]) / float(outer[2])
    a, b = outer[3] / outer[2], outer[4] / outer[2]
    stretch = math.hypot(a, b)
    unlike = math.hypot(a - bore[3] / bore[2], b - bore[4] / bore[2])
    by_perspective = 0.08 + 0.4 * math.sqrt(stretch)
    too_slanted = max(stretch - 0.08, 0.0)
    return (shift / by_perspective) ** 2 + (unlike / (0.035 + 0.2 * stretch)) ** 2 + 2 * too_slanted


@fast_kernel
def impurity(level: Plane, slope: Plane, outer: Outline, bore: Outline) -> float:
    """The penalty for what lies between the outlines and is no sidewall.

    Ground is unlike rubber, grooves and spokes cross the ring, and a crescent of tread or liner
    makes the levels along one spoke unlike those along the others.
    """
    levels = np.zeros((len(_SPOKES), _SAMPLES_ACROSS))  # No level is 0, so 0 is out of view.
    by_spoke, by_step = np.zeros((len(_SPOKES), 2)), np.zeros((_SAMPLES_ACROSS, 2))
    seen, crossing, typical = 0, 0.0, 0.0
    for k in range(len(_SPOKES)):
        x0, y0, _, _ = point_on(bore, _SPOKES[k, 0], _SPOKES[k, 1])
        x1, y1, nx, ny = point_on(outer, _SPOKES[k, 0], _SPOKES[k, 1])
        for step in range(_SAMPLES_ACROSS):
            across = (step + 0.8) / (_SAMPLES_ACROSS + 0.6)
            x, y = x0 + across * (x1 - x0), y0 + across * (y1 - y0)
            if in_view(slope, x, y, 0.0):
                row, column = int(y + 0.5), int(x + 0.5)
                crossing += sureness(abs(slope[row, column, 0] * ny - slope[row, column, 1] * nx))
                levels[k, step] = here = level[row, column]
                by_spoke[k, 0], by_spoke[k, 1] = by_spoke[k, 0] + here, by_spoke[k, 1] + 1
                by_step[step, 0], by_step[step, 1] = by_step[step, 0] + here, by_step[step, 1] + 1
                seen, typical = seen + 1, typical + here
    if seen < 0.3 * levels.size:
        return 10.0
    typical /= seen
    foreign = uneven = 0.0
    for k in range(len(_SPOKES)):
        for step in range(_SAMPLES_ACROSS):
            if levels[k, step]:
                usual = by_spoke[k, 0] / by_spoke[k, 1] + by_step[step, 0] / by_step[step, 1]
                uneven += min(abs(levels[k, step] + typical - usual), 0.25)
                foreign += min(max(abs(levels[k, step] - typical) - 0.3, 0.0) / 0.6, 1.0)
    return (2.0 * foreign + 0.7 * crossing + 3.0 * uneven) / seen - 0.15

"""Tells marks from lettering, codes, labels, glare and damage, by physical measurements.

A network of one hidden layer does it twice: on a blob candidate's rings, to choose the few that
are worth reading, and then on the ink with its outline. `weights` says how both were fitted.
"""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from linesvc.domain.recipe import UNKNOWN_COLOR, Shape
from linesvc.vision.ellipse import Doubles
from linesvc.vision.marks.arrays import DISCS, Plane
from linesvc.vision.marks.reading import Recognition

_SHAPES = (Shape.HOLLOW_CIRCLE, Shape.SQUARE, Shape.TRIANGLE)
_TURNS = np.arange(32) * math.tau / 32
_RADII = np.array([0.2, 0.45, 0.68, 0.88, 1.15, 1.5])[:, None, None]
_SPOKES = _RADII * np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])
_HARMONICS = (0, 1, 2, 3, 4, 5, 8)  # The first of each group.


def log_odds(network: Doubles, features: ArrayLike) -> Doubles:
    """A row of `network` is a hidden unit: its weights, its bias, and its own weight."""
    hidden = np.maximum(np.asarray(features) @ network[:, :-2].T + network[:, -2], 0)
    return np.asarray(hidden @ network[:, -1])


def measurements(seen: Recognition, rings: Plane) -> list[float]:
    """`rings` are the features of the blob candidate that was read."""
    outline, stamp, fit, ink = seen.outline, seen.stamp, seen.fit, seen.mix.ink
    fraction, distances = seen.mix.fraction.clip(0, 1), seen.distances

    # The ink's angular spectrum at each distance from the center, which no turn changes.
    reach_px = math.sqrt(outline.perimeter_px * outline.radius_px / math.tau)
    places = (reach_px * _SPOKES + (outline.x, outline.y)) @ seen.view.to_picture
    x, y = np.ascontiguousarray(places.transpose(2, 0, 1), np.float32)
    around = cv2.remap(fraction, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    spectrum = abs(np.fft.rfft(around)) / len(_TURNS)
    harmonics = np.sqrt(np.add.reduceat(spectrum**2, _HARMONICS, axis=1))

    # A letter has strokes of one width. A worn mark has none, and no ink outside its outline.
    solid = (fraction > 0.5) & (distances < 0.5 * outline.radius_px)
    depths = cv2.distanceTransform(solid.view(np.uint8), cv2.DIST_L2, 3)[solid] / outline.radius_px
    count = len(depths) + 1
    slopes = abs(cv2.Laplacian(fraction, -1))[distances < -1]

    # Wear leaves edges that run any way. Those of a code are square, and those of a letter long.
    offsets = seen.points[:, :2] - (outline.x, outline.y)
    within = seen.points[np.hypot(*offsets.T) < 0.85 * outline.radius_px]
    normals, length_px = within[:, 2] + 1j * within[:, 3], within[:, 4].sum() + 3
    along = abs(distances) < 1.5
    misfit = abs(fraction[along] - np.clip(0.5 - distances[along] / 2.4, 0, 1))
    steepness = cv2.morphologyEx(fraction, cv2.MORPH_GRADIENT, DISCS[3])[along & solid]
    size = math.log(seen.scale)
    return [
        *rings.tolist(),
        *harmonics.ravel().tolist(),
        min(float(depths.max(initial=0)), 2.0),
        min(float(depths.sum()) / count, 2.0),
        math.sqrt(np.count_nonzero(solid & (distances > 1)) / count),
        math.log(count / stamp.area_px),
        float(slopes.sum()) / (slopes.size + 1),
        min(fit.support, 1.2),
        fit.inner_px / (math.tau * outline.hole_px + 3),
        min(fit.stray_px / outline.perimeter_px, 1.5),
        seen.sure,
        float(misfit.sum()) / (misfit.size + 1),
        float(fraction[distances < 0].sum()) / outline.area_px,
        length_px / outline.perimeter_px,
        abs(within[:, 4] @ normals**2) / length_px,
        abs(within[:, 4] @ normals**4) / length_px,
        size,
        min(max(abs(size) - seen.tolerance, 0.0), 0.15),
        outline.hole_px / outline.radius_px - stamp.hole_px / stamp.radius_px,
        stamp.hole_px / stamp.radius_px,
        *(outline.shape is shape for shape in _SHAPES),
        min(seen.contrast, 1.2),
        float(np.ptp(ink) / (ink.max() + 1)),
        seen.color == UNKNOWN_COLOR,
        float(steepness.sum()) / (steepness.size + 1),
        math.log(seen.view.mm_per_px),
        min(seen.mix.relief * seen.mix.shade, 0.6),
    ]

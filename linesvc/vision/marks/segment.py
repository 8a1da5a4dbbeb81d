"""Separates one ink from the rubber, and from any other ink, by K-means."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from linesvc.pictures import Pixels
from linesvc.vision.marks.arrays import Floats, Mask, Plane, kernel
from linesvc.vision.marks.clusters import cluster_centers

_MIN_STRENGTH = 9  # Of 255; white ink at a tenth of its contrast, on black rubber.
_CAMERA_NOISE = 10.0  # Levels. Rubber whose texture is fainter than this counts as plain.
_FULL_COLOR = 0.25  # The share of an ink's step that lies off the gray axis, as for yellow.
_OTHER_HUE = math.sin(math.radians(20)) ** 2
_OTHER_INK = 0.3**2
_BLOCK = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Segment:
    """The ink around (x, y). `amount` is 0 on rubber and 1 on solid ink, and is not clipped.

    It is the product of `weights` with a pixel's difference from the rubber. `noise` is its
    deviation from one pixel to the next but one, on rubber.
    """

    x: float
    y: float
    ink: Floats
    rubber: Floats
    weights: Floats
    amount: Plane
    noise: float


def rubber_around(patch: Pixels) -> tuple[Floats, float]:
    """The rubber's color along the patch's border, and the deviation of its brightness."""
    border = np.concatenate([patch[0], patch[-1], patch[:, 0], patch[:, -1]])
    border.sort(axis=0, kind="stable")
    low, middle, high = (border[len(border) * k // 4] for k in (1, 2, 3))
    return middle.astype(np.float64), float(high[1] - low[1]) / 1.35


@kernel
def ink_strength(patch: Pixels, rubber: Floats) -> Pixels:
    """How unlike rubber each pixel is: half its gain in brightness, and its gain in color."""
    height, width, _ = patch.shape
    strength = np.empty((height, width), np.uint8)
    base_red, base_green, base_blue = int(rubber[0]), int(rubber[1]), int(rubber[2])
    for row in range(height):
        for column in range(width):
            red = int(patch[row, column, 0]) - base_red
            green = int(patch[row, column, 1]) - base_green
            blue = int(patch[row, column, 2]) - base_blue
            high, low = max(red, green, blue), min(red, green, blue)
            strength[row, column] = min(max((high + (high - low)) >> 1, 0), 255)
    return strength


def strongest_spot(strength: Pixels, radius_px: float) -> tuple[int, int] | None:
    """Where ink lies thickest over a stamp's radius, so that a speck does not count."""
    side = 2 * round(radius_px / 2) + 1
    spread = cv2.blur(strength, (side, side), borderType=cv2.BORDER_CONSTANT)
    _, peak, _, (x, y) = cv2.minMaxLoc(spread)
    return (x, y) if peak >= _MIN_STRENGTH else None


def segment_ink(
    patch: Pixels,
    strength: Pixels,
    taken: Mask,
    spot: tuple[int, int],
    radius_px: float,
    rubber: Floats,
    texture: float,
) -> Segment:
    """Measure the ink at `spot` all over the patch, except on pixels `taken` by other marks."""
    (x, y), reach = spot, max(round(0.7 * radius_px), 1)
    near = np.s_[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1]
    levels = strength[near]
    centers = cluster_centers(levels.flatten())
    solid = patch[near][levels >= int((centers[2] + centers[3]) / 2)]
    solid.sort(axis=0, kind="stable")
    ink = solid[len(solid) // 2].astype(np.float64)

    # Fisher's discriminant: relief changes brightness, so rough rubber leaves more to color.
    step = ink - rubber
    roughness = 3 * texture**2 / (3 * texture**2 + _CAMERA_NOISE**2)
    colorful = 1 - step.sum() ** 2 / max(3 * step @ step, 1e-6)
    weights = step - roughness * min(colorful / _FULL_COLOR, 1.0) * step.sum() / 3
    weights /= max(weights @ step, 1e-6)
    amount, foreign = _project(patch, rubber, step, weights)
    # The color fringes of a demosaic are foreign too, but no more than two pixels wide.
    other_ink = cv2.dilate(cv2.erode(foreign, _BLOCK), _BLOCK, iterations=2) & foreign
    rim = np.concatenate([amount[0], amount[-1], amount[:, 0], amount[:, -1]])
    steps = np.sort(abs(rim[2:] - rim[:-2]))
    amount[other_ink.view(np.bool_) | taken] = 0
    return Segment(x, y, ink, rubber, weights, amount, float(steps[len(steps) // 2]) / 0.95)


@kernel
def _project(patch: Pixels, rubber: Floats, step: Floats, weights: Floats) -> tuple[Plane, Pixels]:
    """The amount of ink in each pixel, and whether its color is no mix of this ink and rubber."""
    height, width, _ = patch.shape
    amount, foreign = np.empty((height, width), np.float32), np.empty((height, width), np.uint8)
    full = step[0] ** 2 + step[1] ** 2 + step[2] ** 2
    for row in range(height):
        for column in range(width):
            red = patch[row, column, 0] - rubber[0]
            green = patch[row, column, 1] - rubber[1]
            blue = patch[row, column, 2] - rubber[2]
            # Squared lengths: of the whole difference, and of its part along the ink's.
            whole = red * red + green * green + blue * blue
            along = (red * step[0] + green * step[1] + blue * step[2]) ** 2 / full
            foreign[row, column] = whole - along > max(_OTHER_HUE * whole, _OTHER_INK * full)
            amount[row, column] = red * weights[0] + green * weights[1] + blue * weights[2]
    return amount, foreign

"""Separates one ink from the rubber, and from any other ink, by K-means."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Ink
from linesvc.vision.compiled import kernel
from linesvc.vision.marks.arrays import Floats, Mask, Plane
from linesvc.vision.marks.clusters import cluster_centers
from linesvc.vision.marks.color import identify_ink

_MIN_STRENGTH = 9  # Of 255; white ink at a tenth of its contrast, on black rubber.
_SATURATED = 251
_FLOOR_STEP = 80
_CAMERA_NOISE = 10.0  # Levels. Rubber whose texture is fainter than this counts as plain.
_FULL_COLOR = 0.25  # The share of an ink's step that lies off the gray axis, as for yellow.
_OTHER_HUE = math.sin(math.radians(20)) ** 2
_OTHER_INK = 0.3**2
_QUARTILES_APART = 1.35  # In deviations of a normal distribution,
_MEDIAN_DIFFERENCE = 0.95  # and so is the typical distance between two samples of one.
_BLOCK = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Rubber:
    """`texture` is the deviation of its brightness."""

    color: Floats
    texture: float


@dataclass(frozen=True)
class Segment:
    """The ink around (x, y), whose RGB is `ink` and whose name in the recipe is `color`.

    `amount` is 0 on rubber and 1 on solid ink, unclipped: the product of `weights` with a
    pixel's difference from the rubber. It leaves out marks that were read before; `solid` does
    not. `noise` is its deviation on rubber, and `edge_px` the blur of its sharpest edges.
    """

    x: int
    y: int
    ink: Floats
    rubber: Floats
    color: str
    neutral: bool
    contrast: float
    weights: Floats
    amount: Plane
    solid: Mask
    other_ink: Mask
    noise: float
    edge_px: float

    @property
    def ceiling(self) -> float:
        """The amount over which a pixel may be brighter than the sensor could say."""
        return 0.95 if self.ink.max() >= _SATURATED else math.inf


def rubber_around(patch: Pixels) -> Rubber:
    """The rubber along the patch's border."""
    border = np.concatenate([patch[0], patch[-1], patch[:, 0], patch[:, -1]])
    border.sort(axis=0, kind="stable")
    low, middle, high = (border[len(border) * k // 4] for k in (1, 2, 3))
    is_mostly_floor = int(middle[1]) - int(low[1]) > _FLOOR_STEP  # As beside a white bore.
    color = low if is_mostly_floor else middle
    return Rubber(color.astype(np.float64), float(high[1] - low[1]) / _QUARTILES_APART)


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


def strongest_spot(strength: Pixels, radius_px: float, floor: float = 0) -> tuple[int, int] | None:
    """Where ink lies thickest over a stamp's radius, so that a speck does not count."""
    side = 2 * round(radius_px / 2) + 1
    spread = cv2.blur(strength, (side, side), borderType=cv2.BORDER_CONSTANT)
    _, peak, _, (x, y) = cv2.minMaxLoc(spread)
    return (x, y) if peak >= max(floor, _MIN_STRENGTH) else None


def segment_ink(
    patch: Pixels,
    strength: Pixels,
    taken: Mask,
    spot: tuple[int, int],
    radius_px: float,
    rubber: Rubber,
    inks: Mapping[str, Ink],
) -> Segment:
    """Measure the ink at `spot` all over the patch, except on pixels `taken` by other marks."""
    near = _around(spot, 0.7 * radius_px)
    ink = _top_cluster(patch[near], strength[near])
    step = ink - rubber.color
    weights = _weights(step.tolist(), rubber.texture)
    amount, foreign = _project(patch, rubber.color, step, weights)
    rim = np.concatenate([amount[0], amount[-1], amount[:, 0], amount[:, -1]])
    noise = _quantile(abs(rim[2:] - rim[:-2]), 0.5) / _MEDIAN_DIFFERENCE
    edge_px = _edge_blur_px(amount[_around(spot, 1.3 * radius_px)])

    # The color fringes of a demosaic are foreign too, but no more than two pixels wide.
    other_ink = cv2.dilate(cv2.erode(foreign, _BLOCK), _BLOCK, iterations=2)
    other = np.logical_and(other_ink, foreign)
    amount[other] = 0
    solid = amount > 0.5
    amount[taken] = 0
    color, neutral, contrast = identify_ink(ink.tolist(), rubber.color.tolist(), inks)
    return Segment(
        *spot,
        ink,
        rubber.color,
        color,
        neutral,
        contrast,
        weights,
        amount,
        solid,
        other,
        noise,
        edge_px,
    )


def _around(spot: tuple[int, int], reach_px: float) -> tuple[slice, slice]:
    (x, y), reach = spot, max(round(reach_px), 1)
    return slice(max(y - reach, 0), y + reach + 1), slice(max(x - reach, 0), x + reach + 1)


def _top_cluster(pixels: Pixels, levels: Pixels) -> Floats:
    """The median color of the strongest of four clusters."""
    centers = cluster_centers(levels.flatten())
    members = pixels[levels >= min(int((centers[2] + centers[3]) / 2), levels.max())]
    members.sort(axis=0, kind="stable")
    return np.asarray(members[len(members) // 2], np.float64)


def _weights(step: list[float], texture: float) -> Floats:
    """Fisher's discriminant: relief changes brightness, so rough rubber leaves more to color."""
    gray, full = sum(step) / 3, max(sum(each * each for each in step), 1e-6)
    roughness = 3 * texture**2 / (3 * texture**2 + _CAMERA_NOISE**2)
    discount = roughness * min((1 - 3 * gray**2 / full) / _FULL_COLOR, 1.0)
    return np.array([(each - discount * gray) / (full - 3 * discount * gray**2) for each in step])


def _edge_blur_px(amount: Plane) -> float:
    """The deviation of a Gaussian blur that would leave a step as steep as the steepest here."""
    slopes = cv2.magnitude(cv2.Sobel(amount, -1, 1, 0), cv2.Sobel(amount, -1, 0, 1)) / 8
    return 1 / math.sqrt(math.tau) / max(_quantile(np.ravel(slopes).astype(np.float32), 0.97), 1e-3)


def _quantile(values: Plane, share: float) -> float:
    """Much quicker on a few values than NumPy's."""
    return float(np.sort(values)[int(share * len(values))])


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

"""Tells wear from shade, with a small U-Net.

Both darken ink. But relief runs on under a mark and keeps its hue, while a scratch ends at the
mark's edge and shows the rubber. The network sees only how a tile differs from an intact mark in
even light, and corrects that difference. So on smooth rubber it has little to do.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from linesvc.vision.arrays import Floats
from linesvc.vision.marks.outline import Fit
from linesvc.vision.marks.tile import Tile
from linesvc.vision.network import network

SATURATED = 251
USUAL_GAMMA = 2.2


class Wear(NamedTuple):
    """`shares` (side, side) is what each pixel has of the ink that it should have.

    Blur and gamma made the outline larger by `grown_px`. One such mark in a hundred lacks more
    ink than `shares` says, by the share `doubt` of its area.
    """

    shares: Floats
    grown_px: float
    doubt: float


def intact_mark(distances: Floats, fit: Fit) -> Floats:
    """(side, side): each pixel's share of ink if nothing were missing, as the lens shows it."""
    return np.asarray(cv2.GaussianBlur((0.5 - distances).clip(0, 1), (0, 0), fit.blur_px))


def measure_wear(inputs: dict[str, Floats]) -> Wear:
    shares, numbers = network("wear")(**inputs)
    return Wear(shares[0].clip(0, 1), *numbers[0].tolist())


def wear_inputs(tile: Tile, intact: Floats, fit: Fit, gamma: float | None) -> dict[str, Floats]:
    """`planes` (1, 7, side, side) and `facts` (1, 7), each scaled to about the size of 1.

    The planes are the ink that is lacking, the `intact` mark, the lack in chroma and in
    brightness, the color that is neither ink nor rubber, overexposure, and what more would be
    lacking if the camera had the usual gamma.
    """
    linear = tile.without_gamma(gamma)
    step = linear.ink - linear.rubber
    tint = step - step.mean()
    lacking = intact[..., None] * step - (linear.colors - linear.rubber)
    chroma = lacking @ (tint / (np.linalg.norm(tint) + 0.15 * linear.contrast_levels) ** 2)
    level = float(linear.rubber.sum()) + 24
    brightness = lacking @ np.full(3, 1 / level, np.float32)
    red, green, blue = cv2.split(tile.colors)
    planes = [
        3 * (intact - linear.shares).clip(-1, 1.5),
        intact,
        3 * chroma.clip(-1.5, 1.5),
        6 * brightness / (2 + 2 * intact * max(float(step.sum()) / level, 0) + abs(brightness)),
        2 * linear.foreign,
        cv2.max(cv2.max(red, green), blue) > SATURATED,
        5 * (linear.shares - tile.without_gamma(gamma or USUAL_GAMMA).shares).clip(-0.5, 0.5),
    ]
    facts = [
        *tile.facts,
        math.log(min(tile.patch_px_per_px, 1.5)),
        2 * math.log(fit.blur_px),
        2 * fit.support - 1,
        0 if gamma is None else 1 if gamma < 1.5 else -1,
    ]
    return {"planes": np.array(planes, np.float32)[None], "facts": np.array([facts], np.float32)}

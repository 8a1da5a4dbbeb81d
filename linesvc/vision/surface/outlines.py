"""Describes a patch by its outline, along rays from its deepest spot.

Holes and scrap have a sharp edge all around. Film, glare and shading fade out.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.surface.profiles import Points, as_rows, compressed, quantiles
from linesvc.vision.surface.rays import RAYS, REACH_PX, cast_rays
from linesvc.vision.surface.svm import Features, Floats
from linesvc.vision.surface.tracing import PAD_PX

_ACROSS_PX = np.array([-9, -5, -3, -1, 2, 4, 6, 10, 16])  # From the last pixel inside.
_WITHIN = np.linspace(0.1, 0.85, 6)
_LBP_LIMITS = np.array([4, 8, 14, 24, 40], np.float32)[:, None, None]
_CLEAR_PX = 3


@dataclass(frozen=True)
class Patches:
    origins: Points
    features: Features


def describe_patches(pixels: Pixels, near: Points, signs: Floats) -> Patches:
    """`pixels` has a border of `PAD_PX`. A sign is 1 for a dark patch and -1 for a bright one."""
    origins, cores, depths, radii_px = cast_rays(pixels, near, signs)

    # Where the strip or a ray ends is no edge of the patch. Other rays take those places.
    reached = origins.imag[:, None] + RAYS.imag * (radii_px + _CLEAR_PX)
    cut_off = (reached < 0) | (reached > len(pixels) - 2 * PAD_PX - 1)
    cut_off |= radii_px > REACH_PX - _CLEAR_PX
    whole = len(RAYS) - cut_off.sum(axis=1, keepdims=True)
    patch = np.arange(len(depths))[:, None]
    chosen = np.argsort(cut_off, kind="stable")[patch, np.arange(len(RAYS)) * whole // len(RAYS)]
    radii_px = radii_px[patch, chosen]
    across = (radii_px[:, None] + _ACROSS_PX[:, None]).clip(0, REACH_PX - 1)
    inside = (radii_px[:, None] * _WITHIN[:, None]).astype(np.intp)
    edge, within = (depths[patch[..., None], chosen[:, None], each] for each in (across, inside))

    falls = edge[:, 3:0:-1] - edge[:, 4:7]
    sharpness = (falls[:, :2] / (edge[:, :1] - edge[:, -2:-1]).clip(6)).clip(0, 1.2)
    steepest = ((edge[:, 1:5] - edge[:, 3:7]).max(axis=1) / (np.ptp(edge, axis=1) + 4)).clip(0)
    form = as_rows(
        _shape(radii_px),
        2 * whole / len(RAYS),
        3 * quantiles(sharpness, 0.15, 0.5, 0.85),
        3 * quantiles(steepest, 0.05, 0.25, 0.5),
        np.log(cores),
        np.log1p(quantiles(abs(np.diff(within, axis=1)).mean(axis=1), 0.2, 0.8)),
        compressed(quantiles(within.reshape(len(within), -1), 0.05, 0.3, 0.7, 0.95)) / 2,
    )
    gradients = compressed(quantiles(-np.diff(edge, axis=1), 0.2, 0.5, 0.8)) / 2
    patterns = 2 * (falls[:, None] > _LBP_LIMITS).mean(axis=3)
    levels = compressed(quantiles(edge[:, [0, 2, 6, 8]], 0.1, 0.5, 0.9)) / 2
    return Patches(origins, Features(as_rows(gradients, form), as_rows(patterns, levels, form)))


def _shape(radii_px: NDArray[np.intp]) -> Floats:
    """The outline's size, its Fourier descriptors, and how ragged it is."""
    logs = np.log(radii_px + np.float32(3))
    waves = abs(np.fft.rfft(logs)) * (3 / len(RAYS))
    ragged = abs(logs - np.roll(logs, 1, axis=1)).mean(axis=1).clip(0, 0.5)
    return as_rows(
        quantiles(logs, 0.1, 0.5, 0.9), waves[:, 1:5], waves[:, 5:].sum(axis=1) / 2, 3 * ragged
    )

"""Describes a patch by its outline, along rays from its middle.

Holes and scrap have a sharp edge all around. Film, glare and shading fade out.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.surface.profiles import as_rows, compressed, depths_at, quantiles
from linesvc.vision.surface.svm import Features, Floats
from linesvc.vision.surface.tracing import PAD_PX

_RAYS = np.exp(2j * np.pi * np.arange(24) / 24).astype(np.complex64)
_RADII_PX = np.arange(128, dtype=np.float32)
_CORE_PX = 4
_SEARCH_PX = np.add.outer(np.arange(-8, 9, 2) * 1j, np.arange(-8, 9, 2)).astype(np.complex64)
_SMOOTHING = cv2.GaussianBlur(np.eye(len(_SEARCH_PX), dtype=np.float32), (1, 5), 0)
_ACROSS_PX = np.array([-9, -5, -3, -1, 2, 4, 6, 10, 16])  # From the last pixel inside.
_LBP_LIMITS = np.array([4, 8, 14, 24, 40], np.float32)[:, None, None]
_CLEAR_PX = 3


def describe_outlines(pixels: Pixels, centers_px: NDArray[np.intp], signs: Floats) -> Features:
    """`pixels` has a border of `PAD_PX`. A sign is 1 for a dark patch and -1 for a bright one."""
    near = (centers_px @ np.array([1j, 1])).astype(np.complex64)
    around = depths_at(pixels, near[:, None, None] + _SEARCH_PX, signs)
    smooth = (_SMOOTHING @ around @ _SMOOTHING.T).reshape(len(near), -1)
    centers = near + _SEARCH_PX.flat[smooth.argmax(axis=1)]
    rays = depths_at(pixels, centers[:, None, None] + _RAYS[:, None] * _RADII_PX, signs)
    core = rays[..., :_CORE_PX].mean(axis=(1, 2)).clip(3)[:, None, None]
    radii_px = np.cumsum(np.minimum(rays, core) - core / 2, axis=2).argmax(axis=2)

    # Where the strip or a ray ends is no edge of the patch. Other rays take those places.
    reached = centers.imag[:, None] + _RAYS.imag * (radii_px + _CLEAR_PX)
    cut_off = (reached < 0) | (reached > len(pixels) - 2 * PAD_PX - 1)
    cut_off |= radii_px > len(_RADII_PX) - _CLEAR_PX
    whole = len(_RAYS) - cut_off.sum(axis=1, keepdims=True)
    patch = np.arange(len(rays))[:, None]
    chosen = np.argsort(cut_off, kind="stable")[patch, np.arange(len(_RAYS)) * whole // len(_RAYS)]
    radii_px = radii_px[patch, chosen]
    places = (radii_px[:, None] + _ACROSS_PX[:, None]).clip(0, len(_RADII_PX) - 1)
    edge = rays[patch[..., None], chosen[:, None], places]

    falls = edge[:, 3:0:-1] - edge[:, 4:7]
    sharpness = (falls[:, :2] / (edge[:, :1] - edge[:, -2:-1]).clip(6)).clip(0, 1.2)
    uneven = abs(radii_px - np.roll(radii_px, 1, axis=1)) / (radii_px + 4)
    form = as_rows(
        np.log(quantiles(radii_px + np.float32(2), 0.1, 0.5, 0.9)),
        3 * quantiles(sharpness, 0.15, 0.5, 0.85),
        3 * uneven.mean(axis=1).clip(0, 0.5),
        2 * whole / len(_RAYS),
        np.log(core),
    )
    gradients = compressed(quantiles(-np.diff(edge, axis=1), 0.2, 0.5, 0.8)) / 2
    patterns = 2 * (falls[:, None] > _LBP_LIMITS).mean(axis=3)
    levels = compressed(quantiles(edge[:, [0, 2, 6, 8]], 0.1, 0.5, 0.9)) / 2
    return Features(as_rows(gradients, form), as_rows(patterns, levels, form))

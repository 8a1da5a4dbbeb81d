"""Places an edge to a fraction of a pixel, and measures on it how sharp the picture is."""

import math
from dataclasses import astuple, dataclass

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Doubles, Floats
from linesvc.vision.ellipse import from_affine
from linesvc.vision.tire.rays import UNSEEN, fit_wave, harmonics, moved, sample

_RAYS = 96
_STEP = 0.0015  # In log radius, unless that is finer than `_FINEST_STEP_PX`.
_FINEST_STEP_PX = 0.7
_REACH = 0.03  # In log radius: how far the edge may be from where the network saw it,
_LIKELY = 0.02  # and how far it usually is.
_LEAST_REACH = 8  # In samples.
_FLANK = 8  # In samples: where the levels on either side of an edge are read.
_STRAY = 6  # In samples.
_CLEAR_STEP = 0.12  # As a share of the darker side.
_PARALLEL = 0.02  # In radii. A bead that is no farther from parallel to the shoulder is parallel.
_ROUNDED = 0.99  # A bead darkens as it curves down, so the network sees it too far out.
_DIRECTIONS = 4
_LEAST_CONTRAST = 10  # In levels. On a fainter edge the steepest slope is the noise's.


@dataclass(frozen=True)
class Edge:
    """An ellipse (2, 3). Each ray (rays,) has the edge's height in levels, and its blur."""

    ellipse: Doubles
    contrast: Floats
    blur_px: Floats


def likeliest_bead(bead: Doubles, shoulder: Doubles) -> Doubles:
    """A bead in shade hardly shows against the liner. Unless seen from aside, it has this shape."""
    ratio = math.sqrt(np.linalg.det(bead[:, :2]) / np.linalg.det(shoulder[:, :2]))
    parallel = shoulder * (ratio, ratio, 1)
    own, other = (np.array(astuple(from_affine(each))[:4]) for each in (bead, parallel))
    is_parallel = abs(own - other).max() < _PARALLEL * own[2]
    return np.asarray((parallel if is_parallel else bead) * (_ROUNDED, _ROUNDED, 1))


def snap(rgb: Pixels, ellipse: Doubles) -> Edge:
    """Move onto the step that is sharp, unlike sheen's, and that lasts, unlike a rib's."""
    radius_px = from_affine(ellipse).semi_major_px
    step = max(_STEP, _FINEST_STEP_PX / radius_px)
    reach = max(round(_REACH / step), _LEAST_REACH)
    levels = sample(rgb, ellipse, _RAYS, np.arange(-reach - _FLANK, reach + _FLANK + 1) * step)
    smooth: Floats = np.mean([np.roll(levels, by, axis=0) for by in (-1, 0, 1)], axis=0)

    def rise(values: Floats, distance: int) -> Floats:
        """(rays, 2 * reach + 1)"""
        inside, outside = (
            np.s_[:, _FLANK + d : _FLANK + d + 2 * reach + 1] for d in (-distance, distance)
        )
        seen = np.minimum(levels[inside], levels[outside]) > UNSEEN
        return np.asarray((values[outside] - values[inside]) * seen)

    sharp, lasting = rise(smooth, 1), (rise(smooth, 3) + rise(smooth, _FLANK)) / 2
    clear = _CLEAR_STEP * (np.minimum(smooth[:, : -2 * _FLANK], smooth[:, 2 * _FLANK :]) + 6)
    strength = (np.minimum(abs(sharp), abs(lasting)) * (sharp * lasting > 0) / clear) ** 2
    likely = np.exp(-((np.arange(-reach, reach + 1, dtype=np.float32) * step / _LIKELY) ** 2) / 2)
    votes = strength / (1 + strength) * likely
    crests = strength >= 0.9 * cv2.dilate(strength, np.ones((1, 3), np.uint8))
    wave = fit_wave(votes * crests)

    # A real edge strays from its ellipse, so each ray's is sought near that.
    away = np.arange(-reach, reach + 1) - (harmonics(_RAYS) @ wave)[:, None]
    slopes = abs(rise(levels, 1)) * (abs(away) < _STRAY) / 2
    at = np.arange(_RAYS), slopes.argmax(axis=1)
    contrast, steepest = abs(rise(levels, _FLANK)[at]), slopes[at]
    # The slope of a step under Gaussian blur, less the blur of a difference over two samples.
    blur = contrast / (math.sqrt(math.tau) * steepest + 1e-6)
    blur_px = np.sqrt(np.maximum(blur**2 - 1 / 3, 0)) * (step * radius_px)
    return Edge(moved(ellipse, wave * step), contrast, blur_px)


def picture_blur_px(bead: Edge, shoulder: Edge) -> float:
    """The deviation of the picture's blur, in its worst direction, since motion blurs one way.

    A rounded edge looks soft in the sharpest picture, so the sharper of the bold rays count.
    """
    contrast, blur_px = (
        np.concatenate(both).reshape(4, _DIRECTIONS, -1).swapaxes(0, 1).reshape(_DIRECTIONS, -1)
        for both in ((bead.contrast, shoulder.contrast), (bead.blur_px, shoulder.blur_px))
    )
    boldest = np.argsort(contrast, axis=1)[:, -contrast.shape[1] // 4 :]
    by_direction = (
        float(np.sort(blurs[rays])[len(rays) // 4])
        for heights, blurs, rays in zip(contrast, blur_px, boldest, strict=True)
        if heights[rays].min() > _LEAST_CONTRAST
    )
    return max(by_direction, default=0.0)

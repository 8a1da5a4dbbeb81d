"""Places an edge to a fraction of a pixel, and measures on it how sharp the picture is."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Doubles, Floats, median
from linesvc.vision.ellipse import from_affine, radius_of
from linesvc.vision.tire.rays import UNSEEN, fit_wave, harmonics, moved, sample

_RAYS = 64
_STEP = 0.0015  # In log radius, unless that is finer than `_FINEST_STEP_PX`.
_FINEST_STEP_PX = 0.7
_REACH = 0.024  # In log radius: how far the edge may be from where the network saw it,
_LIKELY = 0.013  # and how far it usually is.
_LEAST_REACH = 13  # In samples.
_FLANK = 8  # In samples: where the levels on either side of an edge are read.
_EDGE_FLANK = 5  # The same for its blur, which the shade on a rounded edge must not swell.
_STRAY = 6  # In samples.
_CLEAR_STEP = 0.12  # As a share of the darker side.
_PARALLEL = 0.02  # In radii. A bead that is no farther from parallel to the shoulder is parallel.
_ROUNDED = 0.997  # A bead darkens as it curves down, so the network sees it too far out.
_TOE_SAY = 0.65  # Inside the bead lie its darker toe and the lower bead, and they hide the belt.
_DIRECTIONS = 4
_CLEAR_CONTRAST = 10  # In levels. A fainter edge may be a shadow's, which is always soft.
_NOISE_PEAK = 1.7  # Times the usual slope: what noise adds to the steepest one.
_MOST_BLUR_PX = 99.0


@dataclass(frozen=True)
class Edge:
    """An ellipse (2, 3). Each ray (rays,) has the edge's height in levels, and its blur."""

    ellipse: Doubles
    contrast: Floats
    blur_px: Floats


def snap_bead(rgb: Pixels, bead: Doubles, shoulder: Doubles) -> Edge:
    """A bead in shade hardly shows against the liner. Unless seen from aside, it has this shape."""
    ratio = radius_of(bead) / radius_of(shoulder)
    parallel = shoulder * (ratio, ratio, 1)
    own, other = (np.array([*vars(from_affine(each)).values()][:4]) for each in (bead, parallel))
    is_parallel = abs(own - other).max() < _PARALLEL * own[2]
    return snap(rgb, (parallel if is_parallel else bead) * (_ROUNDED, _ROUNDED, 1), _TOE_SAY)


def snap(rgb: Pixels, ellipse: Doubles, falling_say: float = 1.0) -> Edge:
    """Move onto the step that is sharp, unlike sheen's, and that lasts, unlike a rib's.

    A step that is darker outside has the share `falling_say` of a vote.
    """
    radius_px = from_affine(ellipse).semi_major_px
    step = max(_STEP, _FINEST_STEP_PX / radius_px)
    reach = max(round(_REACH / step), _LEAST_REACH)
    levels = sample(rgb, ellipse, _RAYS, np.arange(-reach - _FLANK, reach + _FLANK + 1) * step)
    smooth = np.asarray(
        cv2.blur(np.vstack([levels[-1], levels, levels[0]]), (1, 3))[1:-1], np.float32
    )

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
    votes = strength / (1 + strength) * likely * np.where(lasting < 0, np.float32(falling_say), 1)
    crests = strength >= 0.9 * cv2.dilate(strength, np.ones((1, 3), np.uint8))
    wave = fit_wave(votes * crests)

    # A real edge strays from its ellipse, so each ray's is sought near that.
    away = np.arange(-reach, reach + 1) - (harmonics(_RAYS) @ wave)[:, None]
    slopes = abs(rise(levels, 1)) * (abs(away) < _STRAY) / 2
    at = np.arange(_RAYS), slopes.argmax(axis=1)
    contrast = abs(rise(levels, _EDGE_FLANK)[at])
    steepest = np.maximum(slopes[at] - _NOISE_PEAK * median(abs(rise(levels, 1))[::4]) / 2, 0)
    # The slope of a step under Gaussian blur, less the blur of a difference over two samples.
    blur = (contrast + 1e-3) / (math.sqrt(math.tau) * steepest + 1e-6)
    blur_px = np.sqrt(np.maximum(blur**2 - 1 / 3, 0)) * (step * radius_px)
    return Edge(moved(ellipse, wave * step), contrast, blur_px)


def picture_blur_px(bead: Edge, shoulder: Edge) -> float:
    """The deviation of the picture's blur, in its worst direction, since motion blurs one way.

    A rounded edge looks soft in the sharpest picture, so the sharper of the steepest rays count.
    """
    contrast, blur_px = (
        np.concatenate(both).reshape(4, _DIRECTIONS, -1).swapaxes(0, 1).reshape(_DIRECTIONS, -1)
        for both in ((bead.contrast, shoulder.contrast), (bead.blur_px, shoulder.blur_px))
    )
    boldest = np.argsort(contrast / (blur_px + 0.5), axis=1)[:, -contrast.shape[1] // 4 :]
    heights = np.take_along_axis(contrast, boldest, 1).min(axis=1)
    blurs = np.sort(np.take_along_axis(blur_px, boldest, 1), axis=1)[:, boldest.shape[1] // 4]
    # If no edge is clear, the clearest must do. Where noise hides its slope, it counts as blurred.
    return min(float(blurs[heights >= min(_CLEAR_CONTRAST, heights.max())].max()), _MOST_BLUR_PX)

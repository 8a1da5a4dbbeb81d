"""The light on a strip. The lamps stand still, so on each row it is a wave around the picture.

A light is (rows, `WAVES`): the terms of each row's Fourier series, in steps.
"""

import cv2
import numpy as np

from linesvc.vision.arrays import Floats, Mask, median
from linesvc.vision.strip import fourier_at

_SECTOR_PX = 16
_WIDEST_CUT = np.ones((7, 1), np.uint8)
_DEEPEST_SHADOW = 12  # In steps.
# In steps, round by round: how much darker and brighter a place may pull. Glints are common.
_LIGHT_PULLS = ((-30, 30), (-16, 14), (-10, 5), (-7, 2.5), (-5, 2))


def light_within(
    residual: Floats, turn: float, hidden: Mask, usual: Floats, leeway: Floats
) -> Floats:
    """One tire's light, at any exposure, but otherwise within `leeway` (rows, 1) of the usual."""
    sectors, usual = sectors_of(residual), usual.copy()
    basis = waves(sectors.shape[1], turn)
    usual[:, 0] += median(sectors - usual @ basis)
    change = (fit_light(sectors, turn, hidden, usual) - usual) @ basis
    change = np.maximum(change, _darkest(change)).clip(-leeway, leeway)
    return np.asarray(usual + change @ _projection(basis))


def _darkest(change: Floats) -> Floats:
    """How dark a change of light (rows, sectors) can be. A cut must not pass for a rib's shadow.

    A lamp that shades a flank on one side of the tire lights it on the other. A cut lights nothing.
    """
    unlined = np.minimum(cv2.morphologyEx(change, cv2.MORPH_CLOSE, _WIDEST_CUT), 0)
    lit = np.minimum(cv2.morphologyEx(change, cv2.MORPH_TOPHAT, _WIDEST_CUT), change.clip(0))
    return np.asarray(unlined - _DEEPEST_SHADOW - np.roll(lit, change.shape[1] // 2, axis=1))


def sectors_of(strip: Floats, length_px: int = _SECTOR_PX) -> Floats:
    """(rows, sectors): each row's mean over short stretches."""
    share = np.full(length_px, 1 / length_px, np.float32)
    return np.asarray(strip.reshape(-1, length_px) @ share).reshape(len(strip), -1)


def fit_light(sectors: Floats, turn: float, hidden: Mask, start: Floats) -> Floats:
    """(rows, `WAVES`): a robust fit, on which a defect has little pull, and what is hidden none."""
    seen = sectors_of(hidden.astype(np.float32), _SECTOR_PX // 2).repeat(2, axis=0) == 0
    basis = waves(sectors.shape[1], turn)
    projection, light = _projection(basis), start
    for pulls in _LIGHT_PULLS:
        light = light + (seen * (sectors - light @ basis).clip(*pulls)) @ projection
    return light


def waves(columns: int, turn: float) -> Floats:
    """(`WAVES`, columns): the Fourier terms of each column's bearing in the picture."""
    return fourier_at((np.arange(columns) + 0.5) / columns + turn)


def _projection(basis: Floats) -> Floats:
    """The terms are orthogonal, so each is fitted by itself."""
    return np.asarray(basis.T / np.vecdot(basis, basis))

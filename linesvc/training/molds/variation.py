"""The statistics of aligned strips: their mean, their modes, and their spread."""

from collections.abc import Sequence

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Floats, Mask
from linesvc.vision.surface.residual import (
    MODE_LEVELS_PER_STEP,
    TILE_PX,
    Appearance,
    Spreads,
    bands_of,
    coarse_of,
    fill_in,
    light_of,
    light_terms,
)

MODES = 3

_MOST_POWER = 3.0  # Times the median tire's, in one tile.
_MODE_DETAIL_PX = 21  # Modes follow the relief. What is broader is the light's, or stays.
_LIGHT_LEEWAY = 2.0  # Times the most that a good tire showed,
_LIGHT_STEPS = 3.0  # and this much more.
_LEAST_SPREADS = (1.2, 1.0, 0.9, 2.8)  # By band, in steps.
_OWN_SHARE = 0.7
_RING_SHARE = 0.7  # The lamps may show anywhere around the ring what they showed in one place.
_MISALIGNED_PX = 0.3
_DROPPED_GAIN = 1.35  # What leaving out each place's worst tire takes off the variance.


class Strips:
    """The aligned strips (rows, columns) of one mold, each with what is `hidden` on it."""

    def __init__(self, strips: Sequence[Pixels], hidden: Sequence[Mask]) -> None:
        rough = np.median([cv2.pyrDown(each) for each in strips], axis=0).astype(np.float32)
        self._rough = np.asarray(cv2.pyrUp(rough))
        lights, self._broad, details = [], [], []
        for strip, mask in zip(strips, hidden, strict=True):
            change = strip - self._rough
            fill_in(change, mask)
            lights.append(light_terms(coarse_of(change)))
            change -= light_of(lights[-1], change.shape)
            broad = np.asarray(cv2.blur(change, (_MODE_DETAIL_PX,) * 2), np.float32)
            self._broad.append(coarse_of(broad))
            details.append(_tiled(change - broad))
        self._lights = np.array(lights)
        self._details = np.stack(details, axis=1)  # (tiles, tires, pixels)
        # One tire's dust or damage must not become a mode of its own.
        centers = self._details.mean(axis=1, keepdims=True)
        self._details -= centers
        power = np.einsum("tnp,tnp->tn", self._details, self._details) + 1
        usual = _MOST_POWER * np.median(power, axis=1, keepdims=True)
        self._details *= np.sqrt(np.minimum(usual / power, 1))[..., None]
        self._details += centers
        self._products = self._details @ self._details.swapaxes(1, 2)

    def appearance(self, used: Mask) -> Appearance:
        """From the `used` (tires,) alone. The modes are each tile's principal components."""
        share = (used / used.sum()).astype(np.float32)
        centering: Floats = (np.diag(used) - np.outer(used, share)).astype(np.float32)
        components = np.linalg.eigh(centering @ self._products @ centering.T)[1][
            ..., : -MODES - 1 : -1
        ]
        mixes = (
            components.swapaxes(1, 2)
            @ centering
            * np.float32(MODE_LEVELS_PER_STEP / used.sum() ** 0.5)
        )
        modes = [
            _levels(_untiled(each - each.mean(axis=1, keepdims=True), self._rough.shape) + 128)
            for each in (mixes @ self._details).swapaxes(0, 1)
        ]
        broad = np.median(np.compress(used, self._broad, axis=0), axis=0)
        mean = self._rough + _untiled(share @ self._details, self._rough.shape)
        mean += cv2.resize(broad, mean.shape[::-1])
        limits = _LIGHT_LEEWAY * abs(self._lights[used]).max(axis=0) + _LIGHT_STEPS
        limits[0] = 255  # Exposure has its own check.
        return Appearance(_levels(mean), tuple(modes), limits)


def energies_of(residual: Floats, hidden: Mask) -> list[Floats]:
    """Each band's square, at half its resolution."""
    return [np.asarray(cv2.pyrDown(band * band)) for band in bands_of(residual, hidden)]


def spreads_of(energies: Sequence[Sequence[Floats]], mean: Pixels) -> Spreads:
    """From the `energies_of` several good tires, each made without that tire's help."""
    # On the edge of a white letter, the least misalignment makes a large difference.
    slopes = cv2.morphologyEx(mean, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) / np.float32(2)
    spreads, misaligned = [], (_MISALIGNED_PX * slopes) ** 2
    for by_tire, least in zip(zip(*energies, strict=True), _LEAST_SPREADS, strict=True):
        stack = np.array(by_tire)
        variance = (stack.sum(axis=0) - stack.max(axis=0)) * (_DROPPED_GAIN / (len(stack) - 1))
        variance = cv2.GaussianBlur(variance, (3, 3), 0)
        ring = stack.mean(axis=(0, 2))[:, None]
        variance = np.maximum(_OWN_SHARE * variance + _RING_SHARE * ring, 0.8 * np.median(variance))
        misaligned = np.asarray(cv2.pyrDown(misaligned)) / 2
        variance = np.maximum(np.maximum(variance, misaligned), least**2)
        spreads.append(np.sqrt(variance, dtype=np.float32))
    return tuple(spreads)


def _tiled(strip: Floats) -> Floats:
    """(tiles, pixels)"""
    tiles = strip.reshape(-1, TILE_PX[0], strip.shape[1] // TILE_PX[1], TILE_PX[1])
    return tiles.swapaxes(1, 2).reshape(-1, TILE_PX[0] * TILE_PX[1])


def _untiled(tiles: Floats, shape: tuple[int, ...]) -> Floats:
    return tiles.reshape(shape[0] // TILE_PX[0], -1, *TILE_PX).swapaxes(1, 2).reshape(shape)


def _levels(values: Floats) -> Pixels:
    return np.asarray(cv2.add(values, 0, dtype=cv2.CV_8U))

"""How much relief each place of a sidewall has, which hardly depends on where the light is.

Molds are told apart by it, and first aligned by it.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.surface.alignment import Warp
from linesvc.vision.surface.shading import PLAIN, Mask
from linesvc.vision.surface.svm import Floats

SIGNATURE_SHAPE = (16, 256)

_DOUBT = 100
_BOLDEST = 3  # Standard deviations. Glare or a stamp must not outweigh faint lettering.
_COMPRESSED = np.rint(50 * np.log1p(np.arange(256) / 12)).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class ReliefMap:
    """`energy` has one pixel for 4 x 4 of the strip."""

    energy: Pixels

    @classmethod
    def of(cls, strip: Pixels, masked: Mask) -> "ReliefMap":
        half = halved(strip)
        fourfold: Pixels = np.asarray(
            cv2.convertScaleAbs(cv2.absdiff(half, cv2.blur(half, (5, 5))), alpha=4)
        )
        energy = cv2.LUT(halved(fourfold), _COMPRESSED)
        usual = np.sort(energy[:, ::16].astype(np.int16))[:, energy.shape[1] // 32, None]
        np.copyto(energy, usual.astype(np.uint8), where=masked)
        return cls(np.asarray(cv2.medianBlur(energy, 3)))  # Less its dust.

    @cached_property
    def levels(self) -> tuple[Pixels, Pixels]:
        """Coarse and fine, each without what changes slowly."""
        coarse = cv2.GaussianBlur(halved(self.energy), (5, 5), 1)
        fine = cv2.GaussianBlur(self.energy, (3, 3), 0.6)
        return high_pass(np.asarray(coarse), 11), high_pass(np.asarray(fine), 9)

    @cached_property
    def _patterns(self) -> tuple[Floats, ...]:
        return tuple(map(_standardized, self.levels))

    @property
    def signature(self) -> NDArray[np.complex64]:
        """Each row's spectrum around the tire, scaled so that two give their correlation."""
        small = cv2.resize(self.levels[0], SIGNATURE_SHAPE[::-1], interpolation=cv2.INTER_AREA)
        pattern = _standardized(np.asarray(small)).reshape(SIGNATURE_SHAPE)
        return np.asarray(np.fft.rfft(pattern), np.complex64)

    def turned_against(self, signatures: NDArray[np.complex64]) -> Floats:
        """The correlation with one signature or many, at each turn: (signatures, turns)."""
        spectra = np.einsum("...rf,rf->...f", signatures, self.signature.conj())
        correlation = np.fft.irfft(spectra.conj(), 2 * SIGNATURE_SHAPE[1]) * 2
        return np.asarray(np.atleast_2d(correlation), np.float32)

    def aligned(self, mold: "ReliefMap", turn: float) -> tuple[Warp, float]:
        """The warp onto a mold, from a turn that is nearly right, and their correlation.

        The fine level tells sister molds apart. The coarse one cares less for the light.
        """
        rows, columns = mold.energy.shape
        warp = Warp(turn, (4 * rows, 4 * columns))
        for ours, theirs in zip(self.levels, mold.levels, strict=True):
            warped = warp.apply(ours, theirs.shape)
            warp = warp.improved(warped, theirs, _DOUBT)
        coarse, fine = mold._patterns
        return warp, float(self.layout(warp, mold) @ coarse + _standardized(warped) @ fine) / 2

    def layout(self, warp: Warp, mold: "ReliefMap") -> Floats:
        """The coarse level as it lies on a mold, such that two give their correlation."""
        return _standardized(warp.apply(self.levels[0], mold.levels[0].shape))


def halved(picture: Pixels) -> Pixels:
    return np.asarray(cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


def high_pass(picture: Pixels, side_px: int) -> Pixels:
    slow = cv2.blur(picture, (side_px, side_px))
    return np.asarray(cv2.addWeighted(picture, 1, slow, -1, PLAIN))


def _standardized(picture: Pixels) -> Floats:
    """A vector of length 1, and without the ribs, which all molds have."""
    values = picture.astype(np.float32)
    values -= cv2.blur(values, (values.shape[1] // 12 | 1, 1))
    most = _BOLDEST * np.linalg.norm(values) / values.size**0.5
    values = values.clip(-most, most).ravel()
    return np.asarray(values / (np.linalg.norm(values) + np.float32(1e-6)), np.float32)

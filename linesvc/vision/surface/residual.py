"""What is left of a sidewall when all that is known of it has been taken off."""

from dataclasses import dataclass

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.surface.alignment import Warp
from linesvc.vision.surface.mold import LEAST_TRUST, appearance_of, mixed
from linesvc.vision.surface.mold_library import Match
from linesvc.vision.surface.shading import PLAIN, Mask, middle, remove_ribs
from linesvc.vision.surface.sidewall import Sidewall
from linesvc.vision.surface.svm import Floats

FINE_PX = 15
"""Variation between good tires excuses only detail finer than this."""

_EXCUSED_STEPS = 8  # At full trust, and more in proportion where there is less.
_MISFIT_WEIGHT = 1.5
_CONTRASTS = (0.55, 1.4)
_FAINT_RELIEF = 100  # Where there is no more than this, it is taken to show as expected.


@dataclass(frozen=True)
class Residual:
    """`pixels` is a smoothed strip that is `PLAIN` wherever the sidewall is explained.

    In `undamped`, nothing is excused where good tires vary, so a defect's edge stays sharp.
    The energies of the relief, as expected and as seen, have a value for each 8 x 8 pixels. A poor
    fit leaves a residual too, but only a defect adds to the relief that there is.
    """

    pixels: Pixels
    undamped: Pixels
    expected: Pixels | None
    edges: Pixels | None
    expected_energy: Floats
    seen_energy: Floats


@dataclass(frozen=True)
class Comparison:
    """A strip beside what its mold leads one to expect. Of a new mold only ribs are expected.

    `trust` and `edges` are those of the mold's `Appearance`.
    """

    pixels: Pixels
    masked: Mask
    expected: Pixels | None = None
    trust: Pixels | None = None
    edges: Pixels | None = None

    def residual(self) -> Residual:
        left, expected = self.pixels, self.expected
        products = _products(left, np.full_like(left, PLAIN) if expected is None else expected)
        products *= ~(self.masked[::2, ::2] | self.masked[1::2, 1::2])
        if expected is not None:
            left = _less(left, expected, _local_contrast(products, left.shape))
        left = np.asarray(cv2.GaussianBlur(left, (3, 3), 0))
        remove_ribs(left, self.masked)
        damped = left
        if self.trust is not None:
            trust = cv2.min(self.trust, cv2.resize(_fit_trust(products), self.trust.shape[::-1]))
            damped = _damped(
                left, np.asarray(cv2.blur(left, (FINE_PX, FINE_PX))), np.asarray(trust)
            )
        return Residual(damped, left, expected, self.edges, *products[1:])


def compare(sidewall: Sidewall, match: Match | None) -> Comparison:
    """With a match, the comparison is laid out as the mold is."""
    if match is None:
        return Comparison(sidewall.pixels, sidewall.masked)
    appearance = appearance_of(match.mold)
    expected = mixed(appearance.planes, match.fit.weights)
    return Comparison(
        *laid_over(sidewall, match.fit.warp), expected, appearance.trust, appearance.edges
    )


def laid_over(sidewall: Sidewall, warp: Warp) -> tuple[Pixels, Mask]:
    rows, columns = warp.shape
    masked = warp.apply(255 * sidewall.masked.view(np.uint8), (rows // 4, columns // 4)) > 0
    return warp.apply(sidewall.pixels, warp.shape), masked


def _local_contrast(products: Floats, shape: tuple[int, ...]) -> Pixels:
    """How strongly the relief shows at each pixel, in 128ths. Film dulls it, sheen lifts it."""
    shared, own = (cv2.blur(each, (5, 5)) + _FAINT_RELIEF for each in products[:2])
    contrast = (128 * np.clip(shared / own, *_CONTRASTS)).astype(np.uint8)
    return np.asarray(cv2.resize(contrast, shape[::-1]))


def _fit_trust(products: Floats) -> Pixels:
    """Less trust in strong relief, by as much as this tire's relief fits badly all around."""
    shared, own, seen = (cv2.blur(each, (2, 2)) for each in products)
    error = (seen - 2 * shared + own).ravel()[::3]
    noise = middle(error[::4]) + 1
    relief = own.ravel()[::3]
    strongest = np.argpartition(relief, -len(relief) // 16)[-len(relief) // 16 :]
    misfit = max(middle((error[strongest] - noise) / (relief[strongest] + 1)), 0)
    trust = 255 * np.sqrt(noise / (noise + _MISFIT_WEIGHT * misfit * own.clip(0)))
    return np.asarray(trust.clip(LEAST_TRUST), np.uint8)


@fast_kernel
def _products(pixels: Pixels, expected: Pixels) -> Floats:
    """For each square of 8 pixels: slopes expected times seen, expected squared, seen squared."""
    sums = np.zeros((3, len(pixels) // 8, pixels.shape[1] // 8), np.float32)
    width = pixels.shape[1] - 2
    band = np.zeros((3, pixels.shape[1]), np.float32)
    shared, own, found = band[0], band[1], band[2]
    for top in range(0, len(pixels), 8):
        band[:] = 0
        for y, other in ((top + 1, top + 3), (top + 6, top + 4)):
            seen, seen_next = pixels[y], pixels[other][2:]
            wanted, wanted_next = expected[y], expected[other][2:]
            for x in range(width):
                slope = np.float32(wanted_next[x]) - np.float32(wanted[x])
                rise = np.float32(seen_next[x]) - np.float32(seen[x])
                shared[x] += slope * rise
                own[x] += slope * slope
                found[x] += rise * rise
        for which in range(3):
            squares, out = band[which].reshape(-1, 8), sums[which, top // 8]
            for square in range(len(out)):
                for x in range(8):
                    out[square] += squares[square, x]
    return sums


@fast_kernel
def _less(pixels: Pixels, expected: Pixels, contrast: Pixels) -> Pixels:
    left = np.empty_like(pixels)
    for y in range(len(pixels)):
        row, wanted, gain, out = pixels[y], expected[y], contrast[y], left[y]
        for x in range(len(row)):
            relief = np.int32(np.int32(wanted[x] - PLAIN) * np.int32(gain[x]) + 64) >> 7
            out[x] = min(max(np.int32(row[x] - relief), np.int32(0)), np.int32(255))
    return left


@fast_kernel
def _damped(pixels: Pixels, slow: Pixels, trust: Pixels) -> Pixels:
    """Scale fine detail by its trust, but excuse no more than good tires could account for."""
    damped = np.empty_like(pixels)
    doubts, limits = np.empty(pixels.shape[1], np.float32), np.empty(pixels.shape[1], np.float32)
    for y in range(len(pixels)):
        row, level, trusted, out = pixels[y], slow[y], trust[y // 2], damped[y]
        for x in range(0 if y % 2 else len(trusted)):
            weight = (np.float32(trusted[x]) + np.float32(1)) / np.float32(256)
            doubts[2 * x] = doubts[2 * x + 1] = np.float32(1) - weight
            limits[2 * x] = limits[2 * x + 1] = np.float32(_EXCUSED_STEPS) / weight
        for x in range(len(row)):
            fine = np.float32(row[x]) - np.float32(level[x])
            excused = min(max(fine * doubts[x], -limits[x]), limits[x])
            out[x] = np.int32(np.float32(row[x]) - excused + np.float32(0.5))
    return damped

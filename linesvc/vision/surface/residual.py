"""What is left of a strip when its mold is taken off, at every scale.

Nothing is taken off that good tires did not show. Relief looks different as a tire turns under
the lamps: the mold's `modes` follow that, tile by tile, but only as far as on its good tires. The
same holds for the broad fall of the light. What is left is split into bands, from the fineness of
a crack to the breadth of a stain, and each is measured in the spread of the good tires there.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Doubles, Floats, Mask
from linesvc.vision.strip import BLOCK_PX, fourier, legendre

BANDS = 4
"""Band n has one pixel for 2 ** n pixels of the strip, each way."""

Spreads = tuple[Floats, ...]
"""For each band, at half its resolution: the deviation of good tires, in steps."""

TILE_PX = (BLOCK_PX, 4 * BLOCK_PX)
MODE_LEVELS_PER_STEP = 2
"""A mode is stored with 128 for no change, and this many levels for each step."""

_MOST_WEIGHT = 5.0  # Over good tires, a mode's weight has a deviation of 1.
_LEAST_POWER = 0.5 * TILE_PX[0] * TILE_PX[1]  # That of rounding a mode to levels.
_LIGHT_TERMS = (3, 5)  # Legendre terms across, and Fourier terms around.
_LIGHT_OUTLIER = 6.0  # In steps.


@dataclass(frozen=True, eq=False)
class Appearance:
    """`mean` and each of the `modes` are (rows, columns). In each tile, modes are orthogonal.

    `light_limits` (terms,) is how large each term of `light_terms` may be.
    """

    mean: Pixels
    modes: tuple[Pixels, ...]
    light_limits: Doubles

    def taken_off(self, strip: Pixels, hidden: Mask) -> Floats:
        """The residual (rows, columns), in steps. `hidden` has half that resolution."""
        residual = np.asarray(cv2.subtract(strip, self.mean, dtype=cv2.CV_32F), np.float32)
        fill_in(residual, hidden)
        terms = light_terms(coarse_of(residual)).clip(-self.light_limits, self.light_limits)
        residual -= light_of(terms, residual.shape)
        tiles, most = _tiled(residual), _MOST_WEIGHT / MODE_LEVELS_PER_STEP
        for mode in self.modes:
            change = _tiled(np.subtract(mode, 128, dtype=np.float32))
            shared, own = (np.einsum("rytx,rytx->rt", each, change) for each in (tiles, change))
            weights = (shared / (own + _LEAST_POWER)).clip(-most, most)
            change *= weights[:, None, :, None]
            tiles -= change
        return residual


def bands_of(residual: Floats, hidden: Mask) -> list[Floats]:
    """Differences of Gaussians, two octaves wide. The last band holds all that is broader."""
    halved = [residual]
    while len(halved) < BANDS:
        halved.append(_shrunk(halved[-1], 2))
    pyramid = [np.asarray(cv2.GaussianBlur(each, (3, 3), 0.7), np.float32) for each in halved]
    broader = [*pyramid[2:], cv2.blur(pyramid[-1], (7, 7))]
    bands = [
        own - cv2.resize(wide, own.shape[::-1]) for own, wide in zip(pyramid, broader, strict=False)
    ]
    bands.append(pyramid[-1])
    rows, columns = np.divmod(np.flatnonzero(hidden), hidden.shape[1])
    bands[0].reshape(len(hidden), 2, -1, 2)[rows, :, columns] = 0
    for level, band in enumerate(bands[1:]):
        band[rows >> level, columns >> level] = 0
    return bands


def fill_in(residual: Floats, hidden: Mask) -> None:
    """Give what is `hidden` (half the resolution) the level of its surroundings, in place."""
    rows, columns = np.divmod(np.flatnonzero(hidden), hidden.shape[1])
    if not rows.size:
        return
    blocks = residual.reshape(len(hidden), 2, -1, 2)
    blocks[rows, :, columns] = 0
    seen = 1 - _shrunk(hidden.astype(np.float32), 4)
    total, weight = (
        cv2.GaussianBlur(each, (0, 0), 0.7) + 0.02 * cv2.GaussianBlur(each, (0, 0), 2)
        for each in (coarse_of(residual), seen)
    )
    level = (total + 1e-5 * total.mean()) / (weight + 1e-5)
    blocks[rows, :, columns] = level[rows >> 2, columns >> 2, None, None]


def coarse_of(residual: Floats) -> Floats:
    return _shrunk(residual, 8)


def light_terms(coarse: Floats) -> Doubles:
    """(terms,): a robust fit of the broadest changes in (rows, columns). The first is exposure."""
    across, around = _light_bases(coarse.shape)
    terms = np.zeros(_LIGHT_TERMS)
    terms[0, 0] = np.median(coarse[::2, ::8])
    for _ in range(3):
        misses = (coarse - across @ terms @ around).clip(-_LIGHT_OUTLIER, _LIGHT_OUTLIER)
        # The terms are orthogonal, so each is fitted by itself.
        terms += (
            across.T
            @ misses
            @ around.T
            / np.outer((across**2).sum(axis=0), (around**2).sum(axis=1))
        )
    return terms.ravel()


def light_of(terms: Doubles, shape: tuple[int, ...]) -> Floats:
    across, around = _light_bases(shape)
    return np.asarray(across @ (terms.reshape(_LIGHT_TERMS).astype(np.float32) @ around))


def _light_bases(shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    return legendre(shape[0])[:, : _LIGHT_TERMS[0]], fourier(shape[1])[: _LIGHT_TERMS[1]]


def _tiled(strip: Floats) -> Floats:
    """A view (rows of tiles, y, tiles, x)."""
    return strip.reshape(-1, TILE_PX[0], strip.shape[1] // TILE_PX[1], TILE_PX[1])


def _shrunk(values: Floats, factor: int) -> Floats:
    return np.asarray(
        cv2.resize(values, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    )

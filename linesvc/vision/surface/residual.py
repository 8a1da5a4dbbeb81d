"""What is left of a strip when its mold is taken off, at every scale.

Nothing is taken off that good tires did not show. The mold's `mean` turns with the tire. The lamps
stand still, so their sheen on each row is a wave that does not turn. Lettering looks different as
it turns under them, and the `Modes` follow that. What is left is split into bands, from the
fineness of a crack to the breadth of a stain.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Floats, Mask, wrapped
from linesvc.vision.strip import BLOCK_PX
from linesvc.vision.surface.sheen import light_within, sectors_of, waves

BANDS = 4
"""Band n has one pixel for 2 ** n pixels of the strip, each way."""

TILE_PX = (BLOCK_PX, 2 * BLOCK_PX)
MODE_LEVELS_PER_STEP = 4

_SEAM_PX = 32  # The filters reach so far around the seam.
_MOST_WEIGHT = 5.0  # Over good tires, a mode's weight has a deviation of 1.
_LEAST_POWER = 0.5 * TILE_PX[0] * TILE_PX[1]  # That of rounding a mode to levels.
_DETAIL_PX = (7, 7)
_MOST_SHIFT_PX = 1.0
_LEAST_RISE = 2.0 * TILE_PX[0]  # That of noise, squared and summed over a column of a tile.


@dataclass(frozen=True, eq=False)
class Modes:
    """The principal components (k, modes, pixels) of the k `tiles` that vary most."""

    tiles: NDArray[np.intp]
    changes: NDArray[np.int8]

    def picture(self, mode: int, shape: tuple[int, ...]) -> Floats:
        """(rows, columns): one deviation of a mode, in steps."""
        strip = np.zeros(shape, np.float32)
        tiles, changes = tiles_of(strip), self.changes[:, mode] / MODE_LEVELS_PER_STEP
        tiles[np.unravel_index(self.tiles, tiles.shape[:2])] = changes.reshape(-1, *TILE_PX)
        return strip

    def take_off(self, residual: Floats) -> None:
        """In place, and only as far as on good tires."""
        tiles = tiles_of(residual)
        index = np.unravel_index(self.tiles, tiles.shape[:2])
        own = tiles[index].reshape(len(self.tiles), TILE_PX[0] * TILE_PX[1], 1)
        changes, most = self.changes.astype(np.float32), _MOST_WEIGHT / MODE_LEVELS_PER_STEP
        powers = np.vecdot(changes, changes)[..., None] + np.float32(_LEAST_POWER)
        own -= changes.swapaxes(1, 2) @ (changes @ own / powers).clip(-most, most)
        tiles[index] = own.reshape(-1, *TILE_PX)


@dataclass(frozen=True, eq=False)
class Appearance:
    """`mean` is (rows, columns).

    `light` (rows, `WAVES`) is each row's usual Fourier series around the picture, and `leeway`
    (rows, 1) how far the light may differ from that, in steps.
    """

    mean: Pixels
    light: Floats
    leeway: Floats
    modes: Modes | None = None

    def taken_off(self, strip: Pixels, turn: float, hidden: Mask) -> Floats:
        """The residual (rows, columns), in steps. `hidden` has half that resolution."""
        residual = np.asarray(cv2.subtract(strip, self.mean, dtype=cv2.CV_32F), np.float32)
        light = light_within(residual, turn, hidden, self.light, self.leeway)
        residual -= light @ waves(strip.shape[1], turn)
        fill_in(residual, hidden)
        if self.modes:
            self.modes.take_off(residual)
            self._take_off_shifts(residual)
        return residual

    def _take_off_shifts(self, residual: Floats) -> None:
        """No alignment is perfect, so each tile of the mean may lie up to a pixel off."""
        tiles = residual.reshape(-1, TILE_PX[0], residual.shape[1])
        # A film on a slope of the mean is no shift.
        detail = (residual - cv2.blur(residual, _DETAIL_PX)).reshape(tiles.shape)
        for way in ((1, 0), (0, 1)):
            rises = np.reshape(cv2.Sobel(self.mean, cv2.CV_32F, *way, ksize=1), tiles.shape)
            shared, own = (
                sectors_of(np.einsum("tyx,tyx->tx", each, rises), TILE_PX[1])
                for each in (detail, rises)
            )
            shifts = (shared / (own + _LEAST_RISE)).clip(-_MOST_SHIFT_PX / 2, _MOST_SHIFT_PX / 2)
            rises *= shifts.repeat(TILE_PX[1], axis=1)[:, None]
            tiles -= rises


def bands_of(residual: Floats, hidden: Mask) -> list[Floats]:
    """Differences of Gaussians, two octaves wide. The last band holds all that is broader."""
    halved = [wrapped(residual, _SEAM_PX)]
    while len(halved) < BANDS:
        halved.append(_shrunk(halved[-1], 2))
    pyramid = [np.asarray(cv2.GaussianBlur(each, (3, 3), 0.6), np.float32) for each in halved]
    broader = [*pyramid[2:], cv2.blur(pyramid[-1], (5, 5))]
    for own, wide in zip(pyramid, broader, strict=False):
        own -= cv2.resize(wide, own.shape[::-1])
    rows, columns = np.divmod(np.flatnonzero(hidden), hidden.shape[1])
    columns += _SEAM_PX // 2
    pyramid[0].reshape(len(hidden), 2, -1, 2)[rows, :, columns] = 0
    for level, band in enumerate(pyramid[1:]):
        band[rows >> level, columns >> level] = 0
    return [band[:, _SEAM_PX >> level : -_SEAM_PX >> level] for level, band in enumerate(pyramid)]


def fill_in(residual: Floats, hidden: Mask) -> None:
    """Give what is `hidden` (half the resolution) the level of its surroundings, in place."""
    rows, columns = np.divmod(np.flatnonzero(hidden), hidden.shape[1])
    if not rows.size:
        return
    blocks = residual.reshape(len(hidden), 2, -1, 2)
    blocks[rows, :, columns] = 0
    seen = 1 - _shrunk(hidden.astype(np.float32), 4)
    total, weight = (
        cv2.GaussianBlur(each, (3, 3), 0.6) + 0.02 * cv2.blur(each, (7, 7))
        for each in (_shrunk(residual, 8), seen)
    )
    at = rows >> 2, columns >> 2
    level = (total[at] + 1e-5 * total.mean()) / (weight[at] + 1e-5)
    blocks[rows, :, columns] = level[:, None, None]


def tiles_of(strip: Floats) -> Floats:
    """A view (rows of tiles, tiles in a row, y, x)."""
    return strip.reshape(-1, TILE_PX[0], strip.shape[1] // TILE_PX[1], TILE_PX[1]).swapaxes(1, 2)


def _shrunk(values: Floats, factor: int) -> Floats:
    return np.asarray(
        cv2.resize(values, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    )

"""The statistics of aligned strips: their mean, their light and their modes."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Floats, Mask
from linesvc.vision.strip import WAVES
from linesvc.vision.surface.residual import (
    MODE_LEVELS_PER_STEP,
    TILE_PX,
    Appearance,
    Modes,
    fill_in,
    tiles_of,
)
from linesvc.vision.surface.sheen import fit_light, sectors_of, waves

MODES = 3

_VARYING_SHARE = 0.3  # Of the tiles. No more get modes.
_LETTERED = 1.3  # Times the power that noise leaves on smooth tiles.
_MOST_POWER = 8.0  # Times the median tire's, in one tile.
_MODE_DETAIL_PX = 15  # Modes follow the relief. What is broader is the light's, or stays.
_MOST_OF_THE_RING = 0.9
_MOST_TIRES = 0.8
_LIGHT_LEEWAY = 2.0  # Times what most good tires stayed within,
_AGING = 0.5  # and this share of the lamps' usual sheen, since one may grow dim,
_LIGHT_STEPS = 1.5  # and this much more.


class Strips:
    """The aligned strips (rows, columns) of one mold, each with its turn and what is `hidden`."""

    def __init__(
        self, strips: Sequence[Pixels], turns: Sequence[float], hidden: Sequence[Mask]
    ) -> None:
        self._lights, exposures = _lights_of(strips, turns, hidden)
        even = [
            strip - light @ waves(strip.shape[1], turn) - exposure
            for strip, light, turn, exposure in zip(
                strips, self._lights, turns, exposures, strict=True
            )
        ]
        halves = np.sort([cv2.pyrDown(each) for each in even], axis=0)
        self._rough = np.asarray(cv2.pyrUp(halves[len(halves) // 2]))
        details = []
        for strip, mask in zip(even, hidden, strict=True):
            change = strip - self._rough
            fill_in(change, mask)
            change -= cv2.blur(change, (_MODE_DETAIL_PX,) * 2)
            details.append(tiles_of(change).reshape(-1, TILE_PX[0] * TILE_PX[1]))
        self._details = np.stack(details, axis=1)  # (tiles, tires, pixels)
        # One tire's dust or damage must not become a mode of its own.
        centers = self._details.mean(axis=1, keepdims=True)
        self._details -= centers
        power = np.vecdot(self._details, self._details) + 1
        usual = np.median(power, axis=1, keepdims=True)
        self._details *= np.sqrt(np.minimum(_MOST_POWER * usual / power, 1))[..., None]
        self._details += centers
        self._tiles = _lettered_tiles(self._details)
        self._varying = self._details[self._tiles]
        self._products = self._varying @ self._varying.swapaxes(1, 2)

    def appearance(self, used: Mask) -> Appearance:
        """From the `used` (tires,) alone."""
        share = (used / used.sum()).astype(np.float32)
        mean = self._rough.copy()
        tiles = tiles_of(mean)
        tiles += (share @ self._details).reshape(tiles.shape)
        light = np.median(self._lights[used], axis=0)
        return Appearance(
            np.asarray(cv2.add(mean, 0, dtype=cv2.CV_8U)),
            light,
            _leeway(self._lights[used], light),
            Modes(self._tiles, self._components(used, share)),
        )

    def _components(self, used: Mask, share: Floats) -> NDArray[np.int8]:
        """(k, modes, pixels), each as large as its deviation."""
        centering: Floats = (np.diag(used) - np.outer(used, share)).astype(np.float32)
        vectors = np.linalg.eigh(centering @ self._products @ centering.T)[1]
        mixes = vectors[..., : -MODES - 1 : -1].swapaxes(1, 2) @ centering
        changes = mixes @ self._varying * np.float32(MODE_LEVELS_PER_STEP / used.sum() ** 0.5)
        changes -= changes.mean(axis=2, keepdims=True)
        return np.asarray(np.rint(changes).clip(-127, 127), np.int8)


def _lettered_tiles(details: Floats) -> NDArray[np.intp]:
    """Of details (tiles, tires, pixels), those that vary most along the ring, as glare does not."""
    tiles = details.reshape(*details.shape[:2], *TILE_PX)
    bends = 2 * tiles[..., 2:-2:2] - tiles[..., :-4:2] - tiles[..., 4::2]
    power = np.median(np.einsum("tnyx,tnyx->tn", bends, bends), axis=1)
    most = np.argsort(-power)[: round(_VARYING_SHARE * len(power))]
    return np.sort(most[power[most] > _LETTERED * np.quantile(power, 0.2)])


def _lights_of(
    strips: Sequence[Pixels], turns: Sequence[float], hidden: Sequence[Mask]
) -> tuple[Floats, Floats]:
    """Each tire's light (tires, rows, `WAVES`) and exposure (tires,).

    What turns with the tires is parted from what stands still by fitting each in turn.
    """
    sectors = np.array([sectors_of(each.astype(np.float32)) for each in strips])
    bases = np.array([waves(sectors.shape[2], turn) for turn in turns])
    light = np.zeros((sectors.shape[1], WAVES), np.float32)
    exposures = np.zeros((len(strips), 1, 1), np.float32)
    for _ in range(3):
        unlit = sectors - light @ bases
        mold = np.median(unlit - exposures, axis=0)
        exposures = np.median(unlit - mold, axis=(1, 2), keepdims=True)
        changes = sectors - mold - exposures
        lights = np.array(
            [fit_light(*each, light) for each in zip(changes, turns, hidden, strict=True)]
        )
        light = np.median(lights, axis=0)
    return lights, exposures.ravel()


def _leeway(lights: Floats, usual: Floats) -> Floats:
    """(rows, 1), from how the light of each tire (tires, rows, `WAVES`) differed from the usual."""
    basis = waves(2 * WAVES, 0)
    by_tire = np.quantile(abs((lights - usual) @ basis), _MOST_OF_THE_RING, axis=2)
    nearby = cv2.dilate(
        np.quantile(by_tire, _MOST_TIRES, axis=0)[:, None].astype(np.float32),
        np.ones((3, 1), np.uint8),
    )
    sheen = abs(usual @ basis).max(axis=1, keepdims=True)
    return np.asarray(_LIGHT_LEEWAY * nearby + _AGING * sheen + _LIGHT_STEPS, np.float32)

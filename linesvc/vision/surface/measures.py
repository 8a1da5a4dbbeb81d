"""A few measures of each candidate that the histograms of HOG and LBP cannot give."""

from collections.abc import Sequence

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Floats
from linesvc.vision.surface.candidates import (
    CELL_PX,
    LEVELS_PER_SPREAD,
    SIDE_PX,
    Band,
    Places,
)

_PIECE_LIMITS = (18, 36)  # In levels of `Band.deviations`.
_SPREAD_WEIGHT = 10
_NOISE_POWER = 1.0  # In squared steps.


def measures_of(
    patches: Pixels, bands: Sequence[Band], places: Sequence[Places], mean: Pixels
) -> Floats:
    """(n, measures), for the patches (n, side, side) of all bands' places. None is negative."""
    context = np.concatenate([_context(bands, *each) for each in enumerate(places)])
    steps_per_level = context[:, :1] / (_SPREAD_WEIGHT * LEVELS_PER_SPREAD)
    peaks = np.column_stack([128.0 - patches.min(axis=(1, 2)), patches.max(axis=(1, 2)) - 128.0])
    by_relief, finest = np.zeros((len(patches), 2), np.float32), np.s_[: len(places[0])]
    if len(places[0]):
        steps = (patches[finest] - np.float32(128)) * steps_per_level[finest, None]
        by_relief[finest] = _against_relief(steps, mean, places[0])
    return np.hstack(
        [_largest_pieces(patches), peaks.clip(0) * steps_per_level, context, by_relief]
    )


def _largest_pieces(patches: Pixels) -> Floats:
    """Of patches (n, side, side), by limit and side: the largest area, length and height.

    Histograms cannot tell one long crack from as many scattered specks. Flash follows the ring,
    and so has no height. Both lengths are squared.
    """
    gaps = np.full((len(patches), 1, SIDE_PX), 128, np.uint8)
    apart = np.hstack([patches, gaps]).reshape(-1, SIDE_PX)
    beyond = [
        each for limit in _PIECE_LIMITS for each in (apart < 128 - limit, apart > 128 + limit)
    ]
    largest = np.zeros((len(patches), len(beyond), 3), np.float32)
    for number, mask in enumerate(beyond):
        _, top, width, height, area = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:].T
        sizes = np.column_stack([area, width**2 + height**2, height**2]).astype(np.float32)
        np.maximum.at(largest[:, number], top // (SIDE_PX + 1), sizes)
    return largest.reshape(len(patches), -1)


def _context(bands: Sequence[Band], level: int, places: Places) -> Floats:
    """(n, 4 + 2 * bands): the spread, the rows off the strip, and what is nearby.

    Nearby are the sharp steps of the finest band, and the dark and the bright evidence of this band
    and of each finer one. A patch with a sharp border shows in those too, and a film does not.
    """
    band, context = bands[level], np.zeros((len(places), 4 + 2 * len(bands)), np.float32)
    rows, columns = np.minimum(places[:, 0], len(band.deviations) - 1), places[:, 1]
    context[:, 0] = (
        _SPREAD_WEIGHT
        * band.spread[rows // 2 % len(band.spread), columns // 2 % band.spread.shape[1]]
    )
    context[:, 1] = np.maximum(SIDE_PX / 2 - np.minimum(rows, len(band.deviations) - rows), 0)

    def nearby(by_cell: Floats, finer: int) -> Floats:
        """(..., n, cells), of a map (..., rows, columns) of a band that is so much finer."""
        cells, (height, width) = np.arange(-1 << finer, 2 << finer), by_cell.shape[-2:]
        down, along = ((at // CELL_PX << finer)[:, None] + cells for at in (rows, columns))
        around = by_cell[..., down.clip(0, height - 1)[..., None], along[:, None] % width]
        return around.reshape(*around.shape[:-2], len(cells) ** 2)

    sharp = nearby(bands[0].sharpness, level)
    context[:, 2], context[:, 3] = sharp.max(axis=1), sharp.mean(axis=1)
    for finer, each in enumerate(bands[level::-1]):
        context[:, 4 + 2 * finer :][:, :2] = nearby(each.evidence, finer).max(axis=2).T
    return context


def _against_relief(steps: Floats, mean: Pixels, places: Places) -> Floats:
    """(n, 2): in percent, how much of the mold's relief is gone, and how much change lies on it.

    `steps` (n, side, side) are patches of the finest band. Letters in an unusual light change
    along their own edges, and keep some relief. A crack runs across them, and a bare spot has none.
    """
    rows, columns = (at[:, None] + np.arange(SIDE_PX) - SIDE_PX // 2 for at in places.T[:2])
    molded = mean[rows.clip(0, len(mean) - 1)[..., None], columns[:, None] % mean.shape[1]]
    tall = molded.reshape(-1, SIDE_PX).astype(np.float32)
    relief = (tall - cv2.blur(tall, (7, 7))).reshape(molded.shape)[:, 3:-3]
    had, has = (np.square(each).mean(axis=(1, 2)) for each in (relief, relief + steps[:, 3:-3]))
    edges, change = (
        cv2.blur(np.square(each).reshape(-1, SIDE_PX), (3, 3)).reshape(len(steps), -1)
        for each in (relief, steps[:, 3:-3])
    )
    edges, change = (each - each.mean(axis=1, keepdims=True) for each in (edges, change))
    alike = np.vecdot(edges, change) / np.sqrt(
        np.vecdot(edges, edges) * np.vecdot(change, change) + 1
    )
    return np.asarray(100 * np.column_stack([(had - has) / (had + _NOISE_POWER), alike]).clip(0))

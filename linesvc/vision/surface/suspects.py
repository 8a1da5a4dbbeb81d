"""Picks the tiles that deserve a close look, and describes each along its darkest line.

A tile's histograms cannot tell one long crack from several short shadows of letters. With the
tile straightened along the line, they can, and they no longer depend on its direction.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.vision.surface.cells import HOG_BINS, PAD_PX, Cells
from linesvc.vision.surface.strip import PLAIN
from linesvc.vision.surface.svm import Features, Floats
from linesvc.vision.surface.tracing import trace_lines

SUSPECTS = 32

_CONTEXT_CELLS = 6
_STRETCHES_PX = (16, 32, 56)
_ACROSS_PX = np.array([-11, -8, -6, -4.5, -3, -2, -1, 0, 1, 2, 3, 4.5, 6, 8, 11], np.float32)
_BANDS = np.array([0, 0, 1, 1, 2, 2, 3, 4, 4, 5, 5, 6, 6])  # Of the inner samples, for HOG.
_ORIENTATIONS = 5
_LBP_LIMITS = np.array([4, 8, 14, 24, 40], np.float32)


@dataclass(frozen=True)
class Suspects:
    """`lines` is (tiles, points, 2) in the strip, and `strength` how dark each point is."""

    lines: Floats
    strength: Floats
    features: Features

    def crack(self, index: int) -> Floats:
        """The part of a line that is really dark."""
        strength = self.strength[index]
        gain = np.cumsum(np.append(0, strength - 0.5 * np.quantile(strength, 0.9)))
        end = int(np.argmax(gain - np.minimum.accumulate(gain)))
        return np.asarray(self.lines[index, np.argmin(gain[: end + 1]) : max(end, 1)])


def find_suspects(cells: Cells, screen: Floats) -> Suspects:
    """Score every tile with the linear SVM `screen`, and describe the worst."""
    return describe_tiles(cells, worst_tiles(cells.weigh_tiles(screen)))


def worst_tiles(scores: Floats, count: int = SUSPECTS) -> NDArray[np.intp]:
    """The rows and columns (n, 2) of the highest peaks among the tiles' scores."""
    peaks = np.argwhere(scores >= cv2.dilate(scores, np.ones((3, 3), np.uint8)))
    return peaks[np.argsort(-scores[tuple(peaks.T)], kind="stable")[:count]]


def describe_tiles(cells: Cells, corners: NDArray[np.intp]) -> Suspects:
    lines = _smooth(trace_lines(cells, corners), 5, 1.0)
    headings = np.gradient(_smooth(lines, 9, 1.8), axis=1)
    headings /= np.linalg.norm(headings, axis=2, keepdims=True)
    straight = _straighten(cells, lines, headings)
    floor, left, right = _floor_and_banks(straight)
    bank = np.minimum(left, right)
    strength = bank - floor + (np.minimum(bank, 4) - floor).clip(0) + (-16 - floor).clip(0)
    running = np.cumsum(np.sqrt(strength.clip(0)), axis=1)
    outward = lines[..., 1] / (len(cells.pixels) - 2 * PAD_PX)

    context = cells.around(corners, _CONTEXT_CELLS)
    hog, lbp = [context[:, :HOG_BINS]], [context[:, HOG_BINS:]]
    tiles = np.arange(len(corners))[:, None]
    for length in _STRETCHES_PX:
        start = np.argmax(running[:, length:] - running[:, :-length], axis=1) + 1
        points = start[:, None] + np.arange(length)
        stretch = _darker_side_first(straight[:, tiles, points])
        course = _course(headings[tiles, points], outward[tiles, points])
        hog += [_gradient_histograms(stretch), _profile(stretch), course]
        lbp += [_pattern_shares(stretch), _contrast_quantiles(stretch), course]
    features = Features(np.hstack(hog, dtype=np.float32), np.hstack(lbp, dtype=np.float32))
    return Suspects(lines, strength, features)


def _smooth(lines: Floats, points: int, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(lines, (points, 1), sigma, borderType=cv2.BORDER_REPLICATE))


def _straighten(cells: Cells, lines: Floats, headings: Floats) -> Floats:
    """Samples across each line at each of its points: (across, tiles, points), 0 for plain."""
    across = _ACROSS_PX[:, None, None]
    x = lines[..., 0] + PAD_PX - across * headings[..., 1]
    y = lines[..., 1] + PAD_PX + across * headings[..., 0]
    flat = (len(across), -1)
    samples = cv2.remap(cells.pixels, x.reshape(flat), y.reshape(flat), cv2.INTER_LINEAR)
    return np.asarray(samples.reshape(x.shape) - np.float32(PLAIN))


def _floor_and_banks(straight: Floats) -> tuple[Floats, Floats, Floats]:
    return straight[6:9].min(axis=0), straight[3:6].max(axis=0), straight[9:12].max(axis=0)


def _darker_side_first(stretch: Floats) -> Floats:
    flip = stretch[:7].sum(axis=(0, 2)) > stretch[8:].sum(axis=(0, 2))
    return np.where(flip[:, None], stretch[::-1], stretch)


def _gradient_histograms(stretch: Floats) -> Floats:
    """HOG in bands along the line, with orientations counted from the line's own."""
    across = stretch[2:, :, 1:-1] - stretch[:-2, :, 1:-1]
    along = np.abs(stretch[1:-1, :, 2:] - stretch[1:-1, :, :-2])
    orientation = (np.arctan2(along, across) * (_ORIENTATIONS / 3.1416)).astype(np.intp)
    _, tiles, length = stretch.shape
    bands = np.arange(tiles)[:, None] * (_BANDS[-1] + 1) + _BANDS[:, None, None]
    bins = (bands * _ORIENTATIONS + orientation).ravel()
    magnitude = np.sqrt(across * across + along * along).ravel()
    sums = np.bincount(bins, magnitude, (bands.max() + 1) * _ORIENTATIONS)
    return np.sqrt(sums.reshape(tiles, -1) / length, dtype=np.float32)


def _profile(stretch: Floats) -> Floats:
    return _compress(np.concatenate([stretch.mean(axis=2), stretch.std(axis=2)]).T)


def _course(headings: Floats, outward: Floats) -> Floats:
    """Which way the line runs, how much it wavers, and where on the sidewall it lies."""
    mean = headings.mean(axis=1)
    radial = np.abs(headings[..., 1])
    bend = np.abs(headings[:, 4:] - headings[:, :-4]).mean(axis=(1, 2))
    spread = (1 - np.square(mean).sum(axis=1)).clip(0) ** 0.25
    where = outward.min(axis=1), outward.max(axis=1)
    return np.column_stack([np.abs(mean), radial.mean(axis=1), np.sqrt(bend), spread, *where])


def _pattern_shares(stretch: Floats) -> Floats:
    """LBP across the line: how often both neighbors, or either, are brighter than its floor."""
    floor, left, right = _floor_and_banks(stretch)
    rises = np.stack([np.minimum(left, right), np.maximum(left, right)]) - floor
    shares = (rises[:, None] > _LBP_LIMITS[:, None, None]).mean(axis=3, dtype=np.float32)
    return np.asarray(4 * shares.reshape(-1, len(floor)).T)


def _contrast_quantiles(stretch: Floats) -> Floats:
    """The sizes of the differences whose signs LBP counts. Low quantiles show a line's gaps."""
    floor, left, right = _floor_and_banks(stretch)
    far_left, far_right = stretch[:3].mean(axis=0), stretch[12:].mean(axis=0)
    contrasts = [
        floor,
        np.minimum(stretch[5], stretch[9]) - floor,
        np.minimum(left, right) - floor,
        np.minimum(far_left, far_right) - floor,
        right - left,
        np.maximum(left, right) - np.maximum(far_left, far_right),
    ]
    ranks = np.array([1, 4, 8, 12, 15]) * (floor.shape[1] - 1) // 16
    return _compress(np.sort(np.stack(contrasts, axis=1))[..., ranks].reshape(len(floor), -1))


def _compress(steps: Floats) -> Floats:
    return np.asarray(np.copysign(np.sqrt(np.abs(steps) + 4) - 2, steps))

"""Picks the tiles that deserve a close look, and describes each along its darkest line.

A tile's histograms cannot tell one long crack from several short shadows of letters. With the
tile straightened along the line, they can, and they no longer depend on its direction.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.vision.surface.cells import HOG_BINS, PAD_PX, Cells
from linesvc.vision.surface.line_profiles import ACROSS_PX, describe_lines
from linesvc.vision.surface.strip import PLAIN
from linesvc.vision.surface.svm import Features, Floats, finite
from linesvc.vision.surface.tracing import trace_lines

CANDIDATES = 32

_CONTEXT_CELLS = 6
_HALVES = np.full(2, 0.5, np.float32)


@dataclass(frozen=True)
class Candidates:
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


def find_candidates(cells: Cells, screen: Floats) -> Candidates:
    """Score every tile with the linear SVM `screen`, and describe the worst."""
    return describe_tiles(cells, worst_tiles(cells.weigh_tiles(finite(screen))))


def worst_tiles(scores: Floats, count: int = CANDIDATES) -> NDArray[np.intp]:
    """The rows and columns (n, 2) of the highest peaks among the tiles' scores."""
    peaks = np.argwhere(scores >= cv2.dilate(scores, np.ones((3, 3), np.uint8)))
    return peaks[np.argsort(-scores[tuple(peaks.T)], kind="stable")[:count]]


def describe_tiles(cells: Cells, corners: NDArray[np.intp]) -> Candidates:
    lines = _smooth(trace_lines(cells, corners), 5, 1.0)
    straight, headings = _straighten(cells, lines)
    strength, hog, lbp, best = describe_lines(straight)
    course = _course(headings, lines[..., 1] / np.float32(len(cells.pixels) - 2 * PAD_PX), best)
    context = cells.around(corners, _CONTEXT_CELLS)
    features = Features(
        np.hstack([context[:, :HOG_BINS], hog, course]),
        np.hstack([context[:, HOG_BINS:], lbp, course]),
    )
    return Candidates(lines, strength, features)


def _smooth(lines: Floats, points: int, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(lines, (points, 1), sigma, borderType=cv2.BORDER_REPLICATE))


def _straighten(cells: Cells, lines: Floats) -> tuple[Floats, Floats]:
    """Samples across each line, (tiles, across, points) with 0 for plain, and its unit headings."""
    headings: Floats = np.gradient(_smooth(lines, 9, 1.8), axis=1)
    headings /= np.hypot(headings[..., :1], headings[..., 1:])
    x, y, dx, dy = np.concatenate([lines + PAD_PX, headings], axis=2).transpose(2, 0, 1).copy()
    xs, ys = (
        x[:, None] - ACROSS_PX[:, None] * dy[:, None],
        y[:, None] + ACROSS_PX[:, None] * dx[:, None],
    )
    flat = (len(lines), -1)
    samples = cv2.remap(cells.pixels, xs.reshape(flat), ys.reshape(flat), cv2.INTER_LINEAR)
    return np.asarray(samples.reshape(xs.shape) - np.float32(PLAIN)), headings


def _course(headings: Floats, outward: Floats, stretches: Floats) -> Floats:
    """Which way each stretch runs, how much it wavers, and where on the sidewall it lies."""
    bend = np.abs(np.roll(headings, 2, axis=1) - np.roll(headings, -2, axis=1)) @ _HALVES
    points = np.dstack([headings, np.abs(headings[..., 1]), bend, outward])
    along, across, radial, bend, outward = (stretches @ points).transpose(2, 0, 1)
    spread = (1 - along**2 - across**2).clip(0) ** 0.25
    return np.hstack([np.abs(along), np.abs(across), radial, np.sqrt(bend), spread, 2 * outward])

"""Describes a line with its surroundings straightened along it.

A tile's histograms cannot tell one long crack from several short shadows of letters. Straightened,
they can, and they no longer depend on its direction.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.surface.format1.line_profiles import ACROSS_PX, describe_profiles
from linesvc.vision.surface.format1.tracing import trace_lines
from linesvc.vision.surface.shading import PLAIN
from linesvc.vision.surface.svm import Features, Floats
from linesvc.vision.surface.tracing import PAD_PX

_HALVES = np.full(2, 0.5, np.float32)


@dataclass(frozen=True)
class Lines:
    """`points` is (lines, points, 2) in the strip, and `strength` how dark each point is."""

    points: Floats
    strength: Floats
    features: Features

    def dark_part(self, index: int) -> Floats:
        strength = self.strength[index]
        gain = np.cumsum(np.append(0, strength - 0.5 * np.quantile(strength, 0.9)))
        end = int(np.argmax(gain - np.minimum.accumulate(gain)))
        return np.asarray(self.points[index, np.argmin(gain[: end + 1]) : max(end, 1)])


def describe_lines(
    pixels: Pixels, darkness: Pixels, centers_px: NDArray[np.intp], search_px: int
) -> Lines:
    """The darkest line near each center. Both pictures have a border of `PAD_PX`."""
    points = _smooth(trace_lines(darkness, centers_px, search_px), 5, 1.0)
    straight, headings = _straighten(pixels, points)
    strength, hog, lbp, best = describe_profiles(straight)
    course = _course(headings, points[..., 1] / np.float32(len(pixels) - 2 * PAD_PX), best)
    return Lines(points, strength, Features(np.hstack([hog, course]), np.hstack([lbp, course])))


def _smooth(lines: Floats, points: int, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(lines, (points, 1), sigma, borderType=cv2.BORDER_REPLICATE))


def _straighten(pixels: Pixels, lines: Floats) -> tuple[Floats, Floats]:
    """Samples across each line, (tiles, across, points) with 0 for plain, and its unit headings."""
    headings: Floats = np.gradient(_smooth(lines, 9, 1.8), axis=1)
    headings /= np.hypot(headings[..., :1], headings[..., 1:])
    x, y, dx, dy = np.concatenate([lines + PAD_PX, headings], axis=2).transpose(2, 0, 1).copy()
    xs, ys = (
        x[:, None] - ACROSS_PX[:, None] * dy[:, None],
        y[:, None] + ACROSS_PX[:, None] * dx[:, None],
    )
    flat = (len(lines), -1)
    samples = cv2.remap(pixels, xs.reshape(flat), ys.reshape(flat), cv2.INTER_LINEAR)
    return np.asarray(samples.reshape(xs.shape) - np.float32(PLAIN)), headings


def _course(headings: Floats, outward: Floats, stretches: Floats) -> Floats:
    """Which way each stretch runs, how much it wavers, and where on the sidewall it lies."""
    bend = np.abs(np.roll(headings, 2, axis=1) - np.roll(headings, -2, axis=1)) @ _HALVES
    points = np.dstack([headings, np.abs(headings[..., 1]), bend, outward])
    along, across, radial, bend, outward = (stretches @ points).transpose(2, 0, 1)
    spread = (1 - along**2 - across**2).clip(0) ** 0.25
    return np.hstack([np.abs(along), np.abs(across), radial, np.sqrt(bend), spread, 2 * outward])

"""From any circle of a tire, finds the two ellipses between which its upper sidewall lies."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from linesvc.domain.findings import Ellipse
from linesvc.domain.frame import Pixels
from linesvc.vision.ellipse import Doubles, from_affine
from linesvc.vision.network import stored_weights
from linesvc.vision.tire.consensus import consensus
from linesvc.vision.tire.network import COLUMNS, RAYS, STEP, crossings
from linesvc.vision.tire.polar import (
    UNSEEN,
    Profiles,
    edge_strength,
    fit_wave,
    harmonics,
    moved,
    sample,
)

# In log radius. Few tires are taller, while every wheel has rings inside its flange.
TALL, _RARELY = 0.62, 0.05

_MIDDLE = COLUMNS // 2
_NEAR = np.arange(-1, 3)
_STIFFNESS, _GUESS = 0.05, 0.1
_UNLIKE_SHAPES = 6  # A true pair is stretched alike, so a small difference says much.


@dataclass(frozen=True)
class Sidewall:
    """Two ellipses as affine maps, and the mean probability that rays cross each right there.

    `skew` is how far they are from parallel to the searched ellipse and each other, in log radius.
    """

    bead: Doubles
    shoulder: Doubles
    beliefs: tuple[float, float]
    skew: float

    @cached_property
    def bore(self) -> Ellipse:
        return from_affine(self.bead)

    @cached_property
    def outer(self) -> Ellipse:
        return from_affine(self.shoulder)

    @property
    def belief(self) -> float:
        return min(self.beliefs)

    @property
    def width(self) -> float:
        """In log radius."""
        return math.log(self.outer.semi_major_px / self.bore.semi_major_px)

    @property
    def middle(self) -> Doubles:
        """About midway between the edges, in the shape of the surer one."""
        bead, shoulder = (belief**2 + 1e-9 for belief in self.beliefs)
        inward = min(self.width, 0.5) / 2  # What is far wider may include some of a wheel.
        grown, shrunk = math.exp(self.width - inward), math.exp(-inward)
        middle = bead * self.bead * (grown, grown, 1)
        middle += shoulder * self.shoulder * (shrunk, shrunk, 1)
        return np.asarray(middle / (bead + shoulder))


def sidewall_near(rgb: Pixels, ellipse: Doubles, fans: int = 1) -> Sidewall:
    """Each of the `fans` is a set of rays all around, between those of the others."""
    basis = harmonics(fans * RAYS)
    levels = sample(rgb, ellipse, basis, -_MIDDLE * STEP, STEP, COLUMNS)
    probabilities = np.empty((2, *levels.shape), np.float32)
    for fan in range(fans):
        probabilities[:, fan::fans] = crossings(levels[fan::fans], stored_weights(__package__))
    # The network also guesses where it sees nothing. Rays with an edge to show know better.
    strength = edge_strength(levels)
    shown = probabilities * (_GUESS + strength)
    width = (probabilities[1].argmax(axis=1)[:, None] - np.arange(COLUMNS)) * STEP
    shown[0][width > TALL] *= _RARELY
    if fans > 1:
        shown[1] += _first_edges(probabilities[1], strength)
    waves, beliefs = consensus(shown), np.empty(2)
    for edge, probability in enumerate(probabilities):
        waves[edge] = fit_wave(shown[edge] / (1 + shown[edge]), basis, waves[edge], 2, _STIFFNESS)
        beliefs[edge] = _belief(probability, levels, basis @ waves[edge])
    bead, shoulder = (waves - (_MIDDLE, 0, 0, 0, 0)) * STEP
    skew = float(abs(basis[:, 1:] @ (bead + shoulder)[1:]).max()) / 2
    skew += _UNLIKE_SHAPES * math.hypot(*(bead - shoulder)[3:])
    return Sidewall(moved(ellipse, bead), moved(ellipse, shoulder), (beliefs[0], beliefs[1]), skew)


def _first_edges(probability: Profiles, strength: Profiles) -> Profiles:
    """Bold edges that end plain rubber, about where the shoulder is thought to be.

    Among other tires the network knows it only roughly. It takes many rays for these to add up.
    """
    near = np.maximum(cv2.boxFilter(probability, -1, (15, 1), normalize=False), 0)
    rough = np.roll(cv2.blur(strength, (5, 1)), 4, axis=1)
    return np.asarray(2 * near * strength**6 * np.maximum(1 - 1.5 * rough, 0), np.float32)


def _belief(probability: Profiles, levels: Profiles, columns: Doubles) -> float:
    """Half an edge may lie outside the picture, at no cost."""
    rays = np.arange(len(levels))[:, None]
    near = (columns.astype(int)[:, None] + _NEAR).clip(0, COLUMNS - 1)
    seen = np.count_nonzero(levels[rays, near[:, 1:2]] > UNSEEN)
    return float(probability[rays, near].sum() / max(seen, len(levels) / 2))

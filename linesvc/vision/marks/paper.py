"""The published method and its Otsu baseline, exactly, blind spots included.

From "Research on Tire Marking Point Completeness Evaluation Based on K-Means Clustering Image
Segmentation". The paper starts K-means at random and gives no radius for a ring's hole. Here
the clusters start evenly spread in brightness, and the caller gives the hole.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Shape
from linesvc.vision.arrays import Doubles, Floats, Mask
from linesvc.vision.marks.coverage import CLUSTERS
from linesvc.vision.marks.outline import Outline

ENLARGEMENT = 3
_UNTIL_SETTLED = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 100, 0.01)
_SQUARE_ANGLES = np.radians(np.arange(0, 90, 0.1))


@dataclass(frozen=True)
class Evaluation:
    """On the enlarged patch. `clusters` numbers each pixel from R4 (0) up to R1 (3)."""

    clusters: Pixels
    weights: Floats
    outline: Outline
    inside: Mask

    @property
    def completeness(self) -> float:
        return 100 * float(self.weights[self.inside].mean()) if self.inside.any() else 0.0


def cluster_weights(brightness: Doubles) -> Doubles:
    """The weight of each cluster, from 0 for the darkest center to 1 for the brightest."""
    return np.asarray((brightness - brightness.min()) / max(np.ptp(brightness), 1e-9))


def evaluate_by_kmeans(patch: Pixels, shape: Shape, hole_ratio: float) -> Evaluation:
    enlarged = _enlarge(patch)
    pixels = enlarged.reshape(-1, 3).astype(np.float32)
    value = pixels.max(axis=1, keepdims=True)
    start = ((value - value.min()) * CLUSTERS / (np.ptp(value) + 1)).astype(np.int32)
    _, labels, centers = cv2.kmeans(
        pixels, CLUSTERS, start, _UNTIL_SETTLED, 1, cv2.KMEANS_USE_INITIAL_LABELS
    )
    brightness = centers.max(axis=1).astype(np.float64)
    cluster = labels.reshape(enlarged.shape[:2]).astype(np.intp)
    ranks = brightness.argsort().argsort().astype(np.uint8)
    weights = cluster_weights(brightness).astype(np.float32)
    return _evaluate(ranks[cluster], weights[cluster], shape, hole_ratio)


def evaluate_by_otsu(patch: Pixels, shape: Shape, hole_ratio: float) -> Evaluation:
    gray = cv2.cvtColor(_enlarge(patch), cv2.COLOR_RGB2GRAY)
    _, ink = cv2.threshold(gray, 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    clusters = ((CLUSTERS - 1) * ink).astype(np.uint8)
    return _evaluate(clusters, ink.astype(np.float32), shape, hole_ratio)


def enclosing_outline(region: Mask, shape: Shape, hole_ratio: float) -> Outline:
    """The paper's outline of the intact mark, around the pixels of a region that is not empty."""
    hull = cv2.convexHull(np.argwhere(region)[:, ::-1].astype(np.float32))
    if shape is Shape.SQUARE:
        return _enclosing_square(hull.reshape(-1, 2).astype(np.float64))
    if shape is Shape.TRIANGLE and len(hull) >= 3:
        _, corners = cv2.minEnclosingTriangle(hull)
        return _equilateral(corners.reshape(3, 2).astype(np.float64))
    (x, y), radius = cv2.minEnclosingCircle(hull)
    return Outline(shape, x, y, radius, hole_ratio * radius if shape is Shape.HOLLOW_CIRCLE else 0)


def _enlarge(patch: Pixels) -> Pixels:
    return np.asarray(
        cv2.resize(patch, None, fx=ENLARGEMENT, fy=ENLARGEMENT, interpolation=cv2.INTER_LINEAR)
    )


def _evaluate(clusters: Pixels, weights: Floats, shape: Shape, hole_ratio: float) -> Evaluation:
    outline = enclosing_outline(clusters == clusters.max(), shape, hole_ratio)
    return Evaluation(clusters, weights, outline, outline.distances(clusters.shape) <= 0)


def _enclosing_square(hull: Doubles) -> Outline:
    along = np.exp(1j * _SQUARE_ANGLES)
    turned = (hull[:, :1] + 1j * hull[:, 1:]) / along
    sides = np.maximum(np.ptp(turned.real, axis=0), np.ptp(turned.imag, axis=0))
    best = sides.argmin()
    u, v = turned[:, best].real, turned[:, best].imag
    center = complex(u.min() + u.max(), v.min() + v.max()) / 2 * along[best]
    return Outline(Shape.SQUARE, center.real, center.imag, sides[best] / 2, 0, _SQUARE_ANGLES[best])


def _equilateral(corners: Doubles) -> Outline:
    """The equilateral triangle on the longest side, toward the third corner."""
    first, second, third = max(
        (np.roll(corners, turn, axis=0) for turn in range(3)),
        key=lambda order: math.dist(order[0], order[1]),
    )
    side, middle = math.dist(first, second), (first + second) / 2
    inward = np.array([first[1] - second[1], second[0] - first[0]]) / side
    inward *= math.copysign(1, inward @ (third - middle))
    radius = side / (2 * math.sqrt(3))
    x, y = middle + radius * inward
    return Outline(Shape.TRIANGLE, x, y, radius, 0, math.atan2(-inward[1], -inward[0]))

"""Finds bead and shoulder roughly: a network says where rays cross them, from one start or more.

No one edge can tell. A rib, a white wall, a wheel and the lower bead are as round, and often
bolder. So the network sees each whole ray, and what the rays have in common.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Doubles
from linesvc.vision.ellipse import from_affine, radius_of
from linesvc.vision.network import network
from linesvc.vision.strip import LOG
from linesvc.vision.tire.rays import UNSEEN, fit_wave, harmonics, moved, sample

RAYS = 32
COLUMNS = 160
STEP = 0.01  # In log radius.
LOG_RADII = (np.arange(COLUMNS) - COLUMNS // 2) * STEP

_USUAL_RADII = (0.34, 0.44)  # Of the picture's shorter side, around its middle.
_THUMBNAIL_PX = 160
_MOST_CIRCLES = 6
_MOST_LOOKS = 5  # From one start.
_SETTLED_SKEW = 0.03
_CERTAIN_SKEW = 0.08
_WORTH_ANOTHER_LOOK = 0.15  # This and the next three are beliefs.
_LEAST_BELIEF = 0.47  # Of both edges, by their geometric mean.
_CONVINCING = 0.75
_CERTAIN = 0.82
_BEYOND_DOUBT = 0.61  # The product of both beliefs.
_CAREFUL_FANS = 6
_CAREFUL_START = 0.32  # In log radius, from the other edge.
_PEAK = np.ones((1, 15), np.uint8)
_RIVAL = 0.5  # Of the most votes.
_WILDEST = np.array([1, 1, 1, 0.4, 0.4])  # A wave with more stretch is no ellipse at all.
_MIN_RADIUS_PX = 32
_WIDTHS = (0.13, 0.92)  # Of sidewalls, in log radius.
_BRIGHTEST_RUBBER = 215
_MOST_SATURATION = 0.45


@dataclass(frozen=True)
class Edges:
    """Two ellipses (2, 3), and for each the mean probability that a ray crosses it right there.

    `skew` is how far they are from parallel to the ellipse that was searched, in log radius.
    """

    bead: Doubles
    shoulder: Doubles
    beliefs: tuple[float, float]
    skew: float

    @property
    def width(self) -> float:
        """In log radius."""
        return math.log(radius_of(self.shoulder) / radius_of(self.bead))

    @property
    def middle(self) -> Doubles:
        """About midway between the edges, in the shape of the surer one."""
        bead, shoulder = (belief**2 + 1e-9 for belief in self.beliefs)
        inward = min(self.width, 0.5) / 2  # What is far wider may include some of a wheel.
        grown, shrunk = math.exp(self.width - inward), math.exp(-inward)
        middle = bead * self.bead * (grown, grown, 1) + shoulder * self.shoulder * (
            shrunk,
            shrunk,
            1,
        )
        return np.asarray(middle / (bead + shoulder))


def find_edges(rgb: Pixels) -> Edges | None:
    """Of two tires, the one nearer to the picture's middle is meant."""
    found = []
    for start in _starts(rgb):
        edges = _settled(rgb, start)
        if math.prod(edges.beliefs) > _LEAST_BELIEF**2 and _could_be_a_tire(rgb, edges):
            if min(edges.beliefs) > _CONVINCING and _off_center(rgb, edges) < 1:
                return _made_sure(rgb, edges)
            found.append(edges)
    best = max(found, key=lambda each: _merit(each) - 0.3 * _off_center(rgb, each), default=None)
    return best and _made_sure(rgb, best)


def _made_sure(rgb: Pixels, edges: Edges) -> Edges:
    """A doubtful edge may be pieced together from the arcs of rivals, anew in each picture.

    It is then taken to be parallel to the other, at the radius for which many more rays vote.
    """
    if math.prod(edges.beliefs) > _BEYOND_DOUBT:
        return edges
    doubtful = int(edges.beliefs[1] < edges.beliefs[0])
    zoom = math.exp(_CAREFUL_START * (1 if doubtful else -1))
    start = (edges.shoulder, edges.bead)[doubtful] * (zoom, zoom, 1)
    levels = sample(rgb, start, _CAREFUL_FANS * RAYS, LOG_RADII)
    fans = (levels[None, fan::_CAREFUL_FANS] for fan in range(_CAREFUL_FANS))
    votes = np.vstack([network("outline")(levels=each)[0][0, doubtful] for each in fans])
    by_radius = cv2.blur(votes, (5, 1)).mean(axis=0, keepdims=True)
    peaks = by_radius >= np.maximum(cv2.dilate(by_radius, _PEAK), _RIVAL * by_radius.max())
    # A shoulder that lies too far in would leave rubber unchecked.
    zoom = math.exp(LOG_RADII[np.flatnonzero(peaks)[-1] if doubtful else by_radius.argmax()])
    parallel = start * (zoom, zoom, 1)
    again = replace(edges, shoulder=parallel) if doubtful else replace(edges, bead=parallel)
    return again if _could_be_a_tire(rgb, again) else edges


def _starts(rgb: Pixels) -> Iterator[Doubles]:
    """The usual places, then the Hough transform's circles. Any circle of the tire will do."""
    height, width = rgb.shape[:2]
    for radius in np.multiply(_USUAL_RADII, min(height, width)):
        yield np.array([[radius, 0, width / 2], [0, radius, height / 2]])
    radius = _USUAL_RADII[0] * min(height, width)
    for x in (width / 5, width * 4 / 5):  # A tire that comes early or late.
        yield np.array([[radius, 0, x], [0, radius, height / 2]])
    step = max(min(height, width) // _THUMBNAIL_PX, 1)
    green = cv2.resize(rgb[..., 1], None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
    log = cv2.GaussianBlur(cv2.LUT(green, LOG), (3, 3), 0)
    circles = cv2.HoughCircles(log, cv2.HOUGH_GRADIENT, 2, 10, None, 60, 20, 10, len(log) * 6 // 10)
    for x, y, radius in () if circles is None else step * circles[0, :_MOST_CIRCLES]:
        yield np.array([[radius, 0, x], [0, radius, y]], float)


def _settled(rgb: Pixels, start: Doubles) -> Edges:
    """Look again from the middle of what was found, since parallel edges are the easiest to see."""
    looks = [_look(rgb, start)]
    while len(looks) < _MOST_LOOKS and max(looks[-1].beliefs) > _WORTH_ANOTHER_LOOK:
        if min(looks[-1].beliefs) > _CERTAIN and looks[-1].skew < _CERTAIN_SKEW:
            break
        looks.append(_look(rgb, looks[-1].middle))
        if looks[-1].skew < _SETTLED_SKEW:
            break
    return max(looks, key=_merit)


def _look(rgb: Pixels, ellipse: Doubles) -> Edges:
    levels = sample(rgb, ellipse, RAYS, LOG_RADII)
    (probabilities,) = network("outline")(levels=levels[None])[0]  # (both edges, rays, columns)
    clearer = int(probabilities.max(axis=2).mean(axis=1).argmax())
    like = fit_wave(probabilities[clearer])
    waves = [like if edge == clearer else fit_wave(probabilities[edge], like) for edge in (0, 1)]
    beliefs, row = [], np.arange(RAYS)[:, None]
    for votes, wave in zip(probabilities, waves, strict=True):
        near = (harmonics(RAYS) @ wave + COLUMNS // 2).astype(int)[:, None] + np.arange(-1, 3)
        near = near.clip(0, COLUMNS - 1)
        # Half an edge may lie outside the picture, at no cost.
        seen = max(np.count_nonzero(levels[row, near[:, 1:2]] > UNSEEN), RAYS / 2)
        beliefs.append(float(votes[row, near].sum() / seen))
    bead, shoulder = ((wave * STEP).clip(-_WILDEST, _WILDEST) for wave in waves)
    skew = float(abs(harmonics(RAYS)[:, 1:] @ (bead + shoulder)[1:]).max()) / 2
    return Edges(moved(ellipse, bead), moved(ellipse, shoulder), (beliefs[0], beliefs[1]), skew)


def _merit(edges: Edges) -> float:
    return math.sqrt(math.prod(edges.beliefs)) - edges.skew


def _off_center(rgb: Pixels, edges: Edges) -> float:
    """In radii."""
    outer = from_affine(edges.shoulder)
    return math.hypot(outer.x - rgb.shape[1] / 2, outer.y - rgb.shape[0] / 2) / outer.semi_major_px


def _could_be_a_tire(rgb: Pixels, edges: Edges) -> bool:
    x, y = np.maximum(edges.middle @ harmonics(RAYS)[:, [1, 2, 0]].T, 0).astype(int)
    pixels = rgb[np.minimum(y, rgb.shape[0] - 1), np.minimum(x, rgb.shape[1] - 1)]
    low, _, high = sorted(np.sort(pixels, axis=0)[len(pixels) // 2].tolist())
    return bool(
        high - low < _MOST_SATURATION * (high + 20)  # The color of black means nothing.
        and low < _BRIGHTEST_RUBBER
        and from_affine(edges.shoulder).semi_minor_px > _MIN_RADIUS_PX
        and _WIDTHS[0] < edges.width < _WIDTHS[1]
    )

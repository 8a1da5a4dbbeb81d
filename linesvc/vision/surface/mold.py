"""What the tires of one mold look like, and how much they vary: a variation model."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.expectation import TireSize
from linesvc.domain.findings import Tire
from linesvc.domain.frame import Pixels
from linesvc.vision.surface.alignment import Warp
from linesvc.vision.surface.relief_map import ReliefMap, halved, high_pass
from linesvc.vision.surface.shading import PLAIN, STEPS_PER_E
from linesvc.vision.surface.svm import Floats

Jpeg = NDArray[np.uint8]

LEAST_TRUST = 38
DENSE_ROWS, _SPARSE_ROWS = 4, 11  # Two weights need far fewer samples than learning them does.

_DETAIL_PX = 7
_CHANGE_OF_LIGHT = abs(np.expm1((np.arange(256) - PLAIN) / STEPS_PER_E))
_EDGE_STRENGTH = np.rint(30 * np.log1p(10 * _CHANGE_OF_LIGHT)).astype(np.uint8)
# Which edges show still depends on the light. Trusted fully, they would pull a letter's shadow
# onto the far side of its stroke.
_EDGE_DOUBT, _DETAIL_DOUBT = 400, 12
_STEEPEST = 16  # Dust and damage must not outweigh the lettering.
_SAME_DIAMETER = 0.015  # The next rim is 4% larger, or more.
_QUALITY = 92
_UNPACKED_MOLDS = 24  # Of about 4 MB each.


@dataclass(frozen=True)
class Fit:
    warp: Warp
    weights: Floats
    likeness: float


@dataclass(frozen=True, eq=False)
class Appearance:
    """A tire's strip is a weighted sum of `planes`, each counted from `PLAIN`.

    The first, of weight 1, is the mold's mean. The others, if any, are how it changes with the
    light's direction. `trust` has half the resolution: 255 where good tires agree as well as they
    do on plain rubber, and less in proportion where they vary more. `edges` is the mean of
    `edges_of`.
    """

    edges: Pixels
    trust: Pixels
    planes: tuple[Pixels, ...]

    def fit(self, strip: Pixels, warp: Warp) -> Fit:
        """Improve a rough warp, and find the weight of each plane in this tire's light."""
        detail = detail_of(strip)
        warp = aligned_by_edges(detail, self.edges, warp)
        mean, least_squares = self._solver
        for _ in range(2):
            warped = warp.apply(detail, self.edges.shape)
            weights = np.append(np.float32(1), least_squares @ (samples_of(warped) - mean))
            expected = mixed(self._details, weights)
            warp = warp.improved(warped, expected, _DETAIL_DOUBT)
        return Fit(warp, weights, likeness(warped, expected))

    @cached_property
    def _details(self) -> list[Pixels]:
        return [detail_of(plane) for plane in self.planes]

    @cached_property
    def _solver(self) -> tuple[Floats, Floats]:
        samples = np.stack([samples_of(detail) for detail in self._details])
        lights, ridge = samples[1:], np.eye(len(samples) - 1, dtype=np.float32)
        return samples[0], np.asarray(np.linalg.inv(lights @ lights.T + ridge) @ lights)


@dataclass(frozen=True, eq=False)
class Mold:
    """Kept as JPEG, since hundreds would not fit in memory otherwise.

    `size_mm`, as a `Grid` has it, and `likeness` are the usual ones of its own tires.
    `stated_size` is what the MES said of them.
    """

    name: str
    tires: int
    size_mm: tuple[float, float]
    likeness: float
    energy: Jpeg
    edges: Jpeg
    trust: Jpeg
    planes: tuple[Jpeg, ...]
    stated_size: TireSize | None = None

    def has_diameters_of(self, tire: Tire) -> bool:
        """A sister mold may bear the same lettering, but not on the same bead and shoulder."""
        width_mm, middle_mm = self.size_mm[0], self.size_mm[1] / math.pi
        bore_mm = tire.diameter_mm * tire.bore.semi_major_px / tire.outer.semi_major_px
        pairs = (bore_mm, middle_mm - width_mm), (tire.diameter_mm, middle_mm + width_mm)
        return all(math.isclose(*pair, rel_tol=_SAME_DIAMETER) for pair in pairs)

    @cached_property
    def signature(self) -> NDArray[np.complex64]:
        return ReliefMap(unpacked(self.energy)).signature


def detail_of(strip: Pixels) -> Pixels:
    """At half the resolution."""
    return high_pass(halved(strip), _DETAIL_PX)


def edges_of(detail: Pixels) -> Pixels:
    """An edge is bright or dark as the light falls, but is in the same place either way."""
    strength = cv2.GaussianBlur(cv2.LUT(detail, _EDGE_STRENGTH), (3, 3), 0)
    return high_pass(np.asarray(strength), 2 * _DETAIL_PX + 1)


def aligned_by_edges(detail: Pixels, edges: Pixels, warp: Warp) -> Warp:
    return warp.improved(warp.apply(edges_of(detail), edges.shape), edges, _EDGE_DOUBT)


def samples_of(detail: Pixels, every: int = _SPARSE_ROWS) -> Floats:
    """Slopes both ways, in `every` so many rows. They show where the light is."""
    across = np.subtract(detail[3:-1:every], detail[1:-3:every], dtype=np.float32)
    return np.append(_slopes_around(detail, every), across.clip(-_STEEPEST, _STEEPEST))


def likeness(detail: Pixels, expected: Pixels) -> float:
    """By slopes around the tire alone, since all molds have ribs."""
    ours, theirs = (
        _slopes_around(each, DENSE_ROWS).clip(-_STEEPEST, _STEEPEST) for each in (detail, expected)
    )
    return float(ours @ theirs / (np.linalg.norm(ours) * np.linalg.norm(theirs) + 1))


def _slopes_around(detail: Pixels, every: int) -> Floats:
    rows = detail[2:-2:every]
    return np.subtract(rows[:, 2:], rows[:, :-2], dtype=np.float32).ravel()


def mixed(planes: Sequence[Pixels], weights: Floats) -> Pixels:
    """The first plane's weight is always 1."""
    total = planes[0]
    for plane, weight in zip(planes[1:], weights[1:].tolist(), strict=True):
        total = np.asarray(cv2.addWeighted(total, 1, plane, weight, -PLAIN * weight))
    return total


@functools.lru_cache(maxsize=_UNPACKED_MOLDS)
def appearance_of(mold: Mold) -> Appearance:
    return Appearance(unpacked(mold.edges), unpacked(mold.trust), (*map(unpacked, mold.planes),))


@functools.lru_cache(maxsize=4 * _UNPACKED_MOLDS)
def relief_map_of(mold: Mold) -> ReliefMap:
    return ReliefMap(unpacked(mold.energy))


def packed(picture: Pixels) -> Jpeg:
    return np.asarray(cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, _QUALITY))[1])


def unpacked(jpeg: Jpeg) -> Pixels:
    picture = cv2.imdecode(np.asarray(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE) if jpeg.size else None
    if picture is None:
        raise ValueError("a mold's picture is damaged")
    return np.asarray(picture)

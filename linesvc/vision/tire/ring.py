"""Searches the thumbnail for the two outlines between which a sidewall lies."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from linesvc.vision.tire.edges import settle
from linesvc.vision.tire.guesses import (
    BORE_RATIOS,
    around,
    best_distinct,
    edge_points,
    faces_within,
    is_plausible,
    through_points,
)
from linesvc.vision.tire.outline import Numbers, Outline
from linesvc.vision.tire.pairing import best_pair, impurity, mismatch
from linesvc.vision.tire.thumbnail import Plane, Thumbnail

_GUESSES, _SEEDS, _PARTNERS = 130, 4, 3
_LEAST_SUPPORT = 0.17
_LEAST_SCORE, _ENOUGH_FROM_ABOVE = 0.3, 0.82
_FREE_SHAPE, _HELD_SHAPE = 0.0, 12.0
# What a ring gains by growing outward or inward, for each factor of e in that radius.
_OUTWARD_GAIN, _INWARD_GAIN = 3.0, 1.4
_LEAST_BORE_RATIO, _NARROW_RATIO = 0.43, 0.74


@dataclass(frozen=True)
class Edge:
    outline: Outline
    support: float


@dataclass(frozen=True)
class Ring:
    outer: Edge
    bore: Edge
    score: float


class _Search:
    """Collects the edges of one thumbnail, each only once."""

    def __init__(self, thumbnail: Thumbnail) -> None:
        self._level, self._slope = thumbnail.level, thumbnail.slope
        self._seeds = itertools.count()
        self._explored = 0
        self.edges: list[Edge] = []

    @cached_property
    def _points(self) -> tuple[Plane, NDArray[np.int64]]:
        return edge_points(self._slope)

    def go_on(self, effort: int) -> None:
        """Try more outlines by lot, then partners for the best of the new ones."""
        guesses = through_points(self._slope, *self._points, next(self._seeds), effort * _GUESSES)
        self.edges += self._settled(guesses, effort * _SEEDS, _FREE_SHAPE, self.edges)
        ranked = sorted(self.edges[self._explored :], key=lambda edge: -edge.support)
        self._explored = len(self.edges)
        self._add_partners(ranked[:effort])

    def look_for_slant(self) -> None:
        """Take the boldest large edges for the silhouette of a slanted tire."""
        for edge in sorted(self.edges, key=lambda edge: -edge.support * edge.outline[2])[:2]:
            faces = self._settled(
                faces_within(self._slope, edge.outline), _SEEDS + 1, _HELD_SHAPE, []
            )
            self.edges += faces
            self._add_partners(faces)

    def _add_partners(self, edges: list[Edge]) -> None:
        for edge in edges:
            radius = edge.outline[2]
            guesses = around(
                self._slope, edge.outline, radius * BORE_RATIOS[0], radius / BORE_RATIOS[0]
            )
            self.edges += self._settled(guesses, _PARTNERS, _HELD_SHAPE, self.edges)

    def concentric(self, outline: Outline, smallest: float, largest: float) -> list[Edge]:
        return self._settled(
            around(self._slope, outline, smallest, largest), _PARTNERS, _HELD_SHAPE, []
        )

    def _settled(
        self, guesses: tuple[Numbers, Numbers], count: int, shape_hold: float, known: list[Edge]
    ) -> list[Edge]:
        edges = (
            Edge(*settle(self._level, self._slope, guesses[0][index], shape_hold))
            for index in best_distinct(*guesses, _outlines(known), count)
        )
        return [
            edge
            for edge in edges
            if edge.support > _LEAST_SUPPORT and is_plausible(self._slope, edge.outline)
        ]


def find_ring(thumbnail: Thumbnail, least_score: float = _LEAST_SCORE) -> Ring | None:
    """The most convincing ring, in the thumbnail's pixels. A doubtful one prolongs the search."""
    searches: list[_Search] = []
    ring = None
    for search, enough in _rounds(thumbnail):
        if search not in searches:
            searches.append(search)
        if edges := [edge for search in searches for edge in search.edges]:
            supports = np.array([edge.support for edge in edges])
            outer, bore, score = best_pair(
                thumbnail.level, thumbnail.slope, _outlines(edges), supports
            )
            ring = Ring(edges[outer], edges[bore], score)
            if _is_conclusive(ring, enough, thumbnail.level):
                break
    if ring is None or ring.score < least_score:
        return None
    if len(searches) == 1 and ring.bore.outline[2] > _NARROW_RATIO * ring.outer.outline[2]:
        searches.append(_Search(thumbnail.blurred()))
    return _widest(ring, searches, thumbnail)


def _rounds(thumbnail: Thumbnail) -> Iterator[tuple[_Search, float]]:
    """Search harder and harder. Each round says what score is enough to stop after it."""
    plain = _Search(thumbnail)
    for enough in (1.6, 1.5):
        plain.go_on(effort=1)
        yield plain, enough
    plain.go_on(effort=3)
    plain.look_for_slant()
    yield plain, 1.0
    for variant, enough in ((thumbnail.filled, 0.9), (thumbnail.blurred, 0.8)):
        other = _Search(variant())
        other.go_on(effort=4)
        yield other, enough
    plain.go_on(effort=8)
    yield plain, 0.0


def _widest(ring: Ring, searches: list[_Search], thumbnail: Thumbnail) -> Ring:
    """A rib can be a bolder circle than the shoulder, but nothing on the ground is concentric."""

    def merit(other: Ring) -> float:
        outer, bore = other.outer.outline, other.bore.outline
        size = _OUTWARD_GAIN * math.log(outer[2]) - _INWARD_GAIN * math.log(bore[2])
        flaws = mismatch(outer, bore) + impurity(thumbnail.level, thumbnail.slope, outer, bore)
        return other.outer.support + other.bore.support + size - flaws

    outer, bore = ring.outer.outline, ring.bore.outline
    larger = [
        replace(ring, outer=edge)
        for search in searches
        for edge in search.concentric(outer, outer[2] + 4, bore[2] / _LEAST_BORE_RATIO)
    ]
    ring = max([ring, *larger], key=merit)
    smallest = ring.outer.outline[2] * _LEAST_BORE_RATIO
    smaller = [
        replace(ring, bore=edge) for edge in searches[0].concentric(bore, smallest, bore[2] - 4)
    ]
    return max([ring, *smaller], key=merit)


def _outlines(edges: list[Edge]) -> Numbers:
    return np.array([edge.outline for edge in edges]).reshape(-1, 5)


def _is_conclusive(ring: Ring, enough: float, level: Plane) -> bool:
    """A slanted tire has several rings that are nearly right. One seen from above does not."""
    outer, bore = ring.outer.outline, ring.bore.outline
    off_center = math.dist(outer[:2], (level.shape[1] / 2, level.shape[0] / 2))
    if off_center > outer[2] and enough > _ENOUGH_FROM_ABOVE:
        return False  # It may be the next tire.
    slant = max(math.hypot(*bore[3:]), math.hypot(*outer[3:]), math.dist(outer[:2], bore[:2]) / 5)
    return ring.score > (min(enough, _ENOUGH_FROM_ABOVE) if slant < 0.006 * outer[2] else enough)

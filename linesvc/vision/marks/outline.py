"""The outline of an intact mark, and how it is laid on whatever is left of the ink's edge.

An enclosing figure follows every speck and shrinks with every loss. Here only the edge points
that lie on the outline, and face the way it does, have a say.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.recipe import Shape, Stamps
from linesvc.vision.arrays import Doubles, Floats, solved

Places = NDArray[np.complex128]
"""Points or directions, as x + iy."""

_SIDES = {Shape.TRIANGLE: 3, Shape.SQUARE: 4}
_SIZE_PER_RADIUS = {Shape.TRIANGLE: 2 * math.sqrt(3)}
_SEEDS = 14  # Edge points from which poses are tried.
_SLIDES = np.linspace(-0.85, 0.85, 9)  # Where on a polygon's side such a point may lie.
_BANDS_PX = (2.0, 1.3, 0.8, 0.6, 0.5)  # How near the outline an edge point counts, round by round.
_SAME_DIRECTION = math.cos(math.radians(25))
_SIZE_PRIOR_PX = 0.7  # The stamp's size has as much say as this length of edge.
_SHEAR_PER_TILT = 0.06  # Its deviation, for a camera about three tire diameters away.
_ROUNDED_CORNER_PX = 1.7
_MOST_STRAY = 0.4
_SLOPE_VARIANCE_PX2 = 0.6  # The blur that measuring a slope between pixels adds by itself.


@dataclass(frozen=True)
class Outline:
    """`radius_px` is that of the inscribed circle, and `hole_px` that of a ring's hole.

    `angle_rad` is the direction in which one side of a polygon faces. `shear` is how perspective
    stretches it, along the axes (real) and the diagonals (imaginary).
    """

    shape: Shape
    x: float
    y: float
    radius_px: float
    hole_px: float = 0.0
    angle_rad: float = 0.0
    shear: complex = 0j

    @classmethod
    def of_stamp(cls, shape: Shape, stamps: Stamps, mm_per_px: float) -> Self:
        radius_mm = stamps.sizes_mm[shape] / _SIZE_PER_RADIUS.get(shape, 2)
        hole_mm = stamps.hole_mm / 2 if shape is Shape.HOLLOW_CIRCLE else 0.0
        return cls(shape, 0.0, 0.0, radius_mm / mm_per_px, hole_mm / mm_per_px)

    @property
    def size_px(self) -> float:
        """The diameter of a circle, or the side of a polygon."""
        return self.radius_px * _SIZE_PER_RADIUS.get(self.shape, 2)

    @property
    def perimeter_px(self) -> float:
        """The length of the outer edge."""
        return self.size_px * _SIDES.get(self.shape, math.pi)

    @property
    def area_px(self) -> float:
        return self.perimeter_px * self.radius_px / 2 - math.pi * self.hole_px**2

    def overlaps(self, other: "Outline") -> bool:
        """Whether the two are readings of one mark, and not of two that touch."""
        return math.hypot(self.x - other.x, self.y - other.y) < self.radius_px

    def shrunk(self, by_px: float) -> Self:
        """With every edge moved so far into the ink."""
        hole_px = self.hole_px and self.hole_px + by_px
        radius_px = max(self.radius_px - by_px, hole_px + 0.5)
        return replace(self, radius_px=radius_px, hole_px=hole_px)

    def distances(self, size: tuple[int, ...]) -> Floats:
        """(height, width): how far outside the outline each pixel lies; negative on the mark."""
        places = np.arange(size[1]) + 1j * np.arange(size[0])[:, None]
        return self.nearest_edge(self.centered(places))[0].astype(np.float32)

    def centered(self, places: Places) -> Places:
        offsets = places - complex(self.x, self.y)
        return offsets + self.shear * offsets.conj() if self.shear else offsets

    def nearest_edge(
        self, offsets: Places, angle_rad: Doubles | None = None
    ) -> tuple[Doubles, Places]:
        """For `centered` places: the signed distance from the outline, and its outward normal."""
        if sides := _SIDES.get(self.shape):
            first = np.exp(1j * (self.angle_rad if angle_rad is None else angle_rad))
            ways = np.exp(1j * math.tau * np.arange(sides) / sides)
            side = np.rint(np.angle(offsets * np.conj(first)) * (sides / math.tau)).astype(np.intp)
            normals = first * ways[side]
            return (offsets * normals.conj()).real - self.radius_px, normals
        radii = abs(offsets) + 1e-9
        if not self.hole_px:
            return radii - self.radius_px, offsets / radii
        on_hole = radii < (self.radius_px + self.hole_px) / 2
        distances = np.where(on_hole, self.hole_px - radii, radii - self.radius_px)
        return distances, offsets * (np.where(on_hole, -1, 1) / radii)


@dataclass(frozen=True)
class EdgePoints:
    """Each is (n,): a subpixel place, the normal away from the ink, and its length of edge.

    `slopes` is how much the share of ink falls there from one pixel to the next. `area_px` is
    all that the edge encloses.
    """

    places: Places
    normals: Places
    lengths: Doubles
    slopes: Doubles
    area_px: float

    @classmethod
    def of(cls, ink: Floats) -> Self:
        """Where the share of `ink` (height, width) crosses one half, between neighboring pixels."""
        slopes = cv2.merge([cv2.Scharr(ink, -1, *way, None, -1) for way in ((1, 0), (0, 1))])
        falls = np.asarray(slopes).view(np.complex64).ravel()
        inked, flat, width = ink > 0.5, ink.ravel(), ink.shape[1]
        across = np.flatnonzero(inked[:, 1:] != inked[:, :-1])
        across += across // (width - 1)
        down = np.flatnonzero(inked[1:] != inked[:-1])
        here, there = np.concatenate([across, down]), np.concatenate([across + 1, down + width])
        share = (0.5 - flat[here]) / (flat[there] - flat[here])
        places = here % width + 1j * (here // width) + share * np.where(there == here + 1, 1, 1j)
        fall = falls[here] + share * (falls[there] - falls[here]) + 1e-9
        normals = (fall / abs(fall)).astype(complex)
        return cls(
            places,
            normals,
            1 / (abs(normals.real) + abs(normals.imag)),
            abs(fall) / 32,
            float(inked.sum()),
        )


class Fit(NamedTuple):
    """`support` is the share of the outline that the ink's edge follows, with that `blur_px`.

    `stray` is the length of the ink's edge outside the outline, as a share of the outline's.
    """

    outline: Outline
    support: float
    stray: float
    blur_px: float

    @property
    def merit(self) -> float:
        """Another mark may lie beside this one, so stray ink counts only so far."""
        return self.support - min(self.stray, _MOST_STRAY)


def fit_outline(points: EdgePoints, start: Outline, tilt: float) -> Fit:
    """For an outline of about the size of `start`."""
    outline = _best_pose(points, start)
    stiffness = (0.2 / (1e-4 + _SHEAR_PER_TILT * tilt)) ** 2
    priors = np.array([0.1, 0.1, _SIZE_PRIOR_PX, 1.0, stiffness, stiffness])
    for band_px in _BANDS_PX:  # Gauss-Newton, with Tukey's weights.
        offsets = outline.centered(points.places)
        misses, normals = outline.nearest_edge(offsets)
        weights = _support(points, misses, normals, band_px) ** 2
        relative, sheared = offsets * normals.conj(), offsets * normals
        on_hole = relative.real < 0
        own = -1.0 * on_hole if start.hole_px else -relative.imag
        rows = np.array([normals.real, normals.imag, ~on_hole, own, -sheared.real, -sheared.imag])
        pulls = np.zeros(6)
        pulls[2:] = start.radius_px - outline.radius_px, 0, -outline.shear.real, -outline.shear.imag
        weighted = rows * weights
        step = solved(weighted @ rows.T + np.diag(priors), weighted @ misses + priors * pulls)
        dx, dy, grown, turned, plus, cross = step.tolist()
        radius_px = max(outline.radius_px + grown, start.radius_px / 2)
        outline = Outline(
            start.shape,
            outline.x + dx,
            outline.y + dy,
            radius_px,
            min(max(outline.hole_px + turned, 1), 0.9 * radius_px) if start.hole_px else 0.0,
            outline.angle_rad + turned if start.shape in _SIDES else 0.0,
            outline.shear + complex(plus, cross),
        )
    followed_px = float(points.lengths @ ((weights > 0.1) & ~on_hole))
    sharp_px = outline.perimeter_px - _ROUNDED_CORNER_PX * _SIDES.get(start.shape, 0)
    slope = float(weights @ points.slopes + 0.3) / float(weights.sum() + 1)
    blur_px = math.sqrt(max(1 / (math.tau * slope**2) - _SLOPE_VARIANCE_PX2, 0.1))
    outside = (misses > _BANDS_PX[0]) & (misses < 0.7 * start.radius_px + _BANDS_PX[0])
    stray = float(points.lengths @ outside) / outline.perimeter_px
    return Fit(outline, followed_px / max(sharp_px, outline.perimeter_px / 2), stray, blur_px)


def _best_pose(points: EdgePoints, start: Outline) -> Outline:
    """A generalized Hough transform: each of a few edge points says where the center may be."""
    seeds = np.argsort(np.angle(points.normals))[:: max(len(points.places) // _SEEDS, 1)]
    slides = _SLIDES * start.size_px / 2 if start.shape in _SIDES else np.zeros(1)
    normals = points.normals[seeds].repeat(len(slides))
    centers = points.places[seeds].repeat(len(slides))
    centers -= normals * (start.radius_px + 1j * np.tile(slides, len(seeds)))
    some = replace(
        points, places=points.places[::2], normals=points.normals[::2], lengths=points.lengths[::2]
    )
    angles = np.angle(normals)
    misses, facing = start.nearest_edge(some.places - centers[:, None], angles[:, None])
    stray = (misses > _BANDS_PX[0]) & (misses < 0.7 * start.radius_px + _BANDS_PX[0])
    best = int(((_support(some, misses, facing, _BANDS_PX[0]) - stray) @ some.lengths).argmax())
    return replace(start, x=centers[best].real, y=centers[best].imag, angle_rad=angles[best])


def _support(points: EdgePoints, misses: Doubles, normals: Places, band_px: float) -> Doubles:
    facing = (normals * points.normals.conj()).real > _SAME_DIRECTION
    return np.asarray(facing * np.maximum(1 - (misses / band_px) ** 2, 0))

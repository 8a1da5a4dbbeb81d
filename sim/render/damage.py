"""The damage for which plants reject a tire, other than one crack."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from linesvc.domain.frame import Pixels
from sim.render.paint import Field, Points, clouds, turn
from sim.render.scene import Damage
from sim.render.view import View

_TEXEL_MM = 0.25
_HALF_MM = 90.0
_SIDE = round(2 * _HALF_MM / _TEXEL_MM)
_SCRAPS = ((120, 120, 115), (150, 110, 60), (60, 90, 170), (170, 170, 160), (20, 20, 20))


@dataclass(frozen=True)
class TrueDamage:
    kind: Damage
    x: float
    y: float
    size_mm: float


class _Patch:
    """A square of the picture around the damage, which is drawn in millimeters from its middle.

    There x runs clockwise and y toward the bead.
    """

    def __init__(
        self,
        picture: Pixels,
        ground: Pixels,
        rubber: float,
        at_px: Points,
        px_per_mm: Points,
    ) -> None:
        reach_px = np.abs(px_per_mm).sum(axis=1) * _HALF_MM
        left, top = np.maximum(at_px - reach_px, 0).astype(int)
        right, bottom = (at_px + reach_px).astype(int)
        self.pixels, self.ground = picture[top:bottom, left:right], ground[top:bottom, left:right]
        shift = at_px - (left, top) - px_per_mm @ (_HALF_MM, _HALF_MM)
        self._warp = np.column_stack([px_per_mm * _TEXEL_MM, shift])
        self.rubber = rubber

    def cover(self, coverage: Field, color: ArrayLike) -> None:
        change = np.asarray(color, np.float32) - self.pixels
        self._set(self.pixels + self._placed(coverage) * change)

    def shade(self, change: Field) -> None:
        self._set(self.pixels * (1 + self._placed(change)))

    def _placed(self, field: Field) -> Field:
        smooth = cv2.blur(np.asarray(field, np.float32), (2, 2))
        return np.asarray(cv2.warpAffine(smooth, self._warp, self.pixels.shape[1::-1])[..., None])

    def _set(self, pixels: NDArray[np.number]) -> None:
        self.pixels[:] = np.clip(pixels + 0.5, 0, 255)


def draw_damage(
    picture: Pixels,
    ground: Pixels,
    rubber_level: float,
    kind: Damage,
    view: View,
    bearing_deg: float,
    rng: np.random.Generator,
) -> TrueDamage:
    """`ground` is the picture without the tire, which shows where rubber is missing."""
    draw, (least_mm, most_mm), across = _KINDS[kind]
    size_mm = rng.uniform(least_mm, most_mm)
    at_px, px_per_mm = view.spot(bearing_deg, rng.uniform(*across))
    draw(_Patch(picture, ground, 255 * rubber_level, at_px, px_per_mm), size_mm, rng)
    return TrueDamage(kind, float(at_px[0]), float(at_px[1]), size_mm)


def _texels(points_mm: Points) -> NDArray[np.int32]:
    return np.asarray(np.rint((points_mm + _HALF_MM) / _TEXEL_MM), np.int32)


def _filled(corners_mm: Points) -> Field:
    coverage = np.zeros((_SIDE, _SIDE), np.float32)
    cv2.fillPoly(coverage, [_texels(corners_mm)], 1.0)
    return coverage


def _lump(size_mm: float, rng: np.random.Generator, squeeze: float = 0.6) -> Field:
    angles = np.linspace(0, math.tau, 18, endpoint=False)
    radii = size_mm / 2 * rng.uniform(0.85, 1.15, (18, 1))
    corners = radii * np.column_stack([np.cos(angles), np.sin(angles) * rng.uniform(squeeze, 1)])
    return _filled(corners @ turn(rng.uniform(0, 180)))


def _strokes(paths_mm: list[Points], width_mm: float) -> Field:
    coverage = np.zeros((_SIDE, _SIDE), np.float32)
    thickness = max(round(width_mm / _TEXEL_MM) - 1, 1)
    cv2.polylines(coverage, [_texels(path) for path in paths_mm], False, 1.0, thickness)
    return coverage


def _path(size_mm: float, angle_deg: float, sway_mm: float, rng: np.random.Generator) -> Points:
    along = np.linspace(-size_mm / 2, size_mm / 2, int(size_mm / 3) + 2)
    aside = np.cumsum(rng.normal(0, sway_mm, len(along)))
    return np.asarray(np.column_stack([along, aside - aside.mean()]) @ turn(angle_deg).T)


def _hole(patch: _Patch, size_mm: float, rng: np.random.Generator) -> None:
    """It shows the dark inside of the tire, or right through to the conveyor."""
    behind = patch.ground * rng.uniform(0.7, 1) if rng.random() < 0.5 else patch.rubber * 0.2
    patch.cover(_lump(size_mm, rng, 0.8), behind)


def _gouge(patch: _Patch, size_mm: float, rng: np.random.Generator) -> None:
    pit = _lump(size_mm, rng, 0.4)
    floor = rng.uniform(0.45, 0.75) + 0.15 * clouds(rng, pit.shape, 6)
    lip = np.roll(pit, rng.choice((-4, 4), 2), (0, 1)) * (1 - pit)
    patch.shade(lip * rng.uniform(0.1, 0.6) - pit * floor.clip(0, 0.95))


def _chunk(patch: _Patch, size_mm: float, rng: np.random.Generator) -> None:
    behind = patch.ground * 0.8 if rng.random() < 0.5 else patch.rubber * rng.uniform(0.2, 0.45)
    patch.cover(_lump(size_mm, rng, 0.8), behind)


def _slit(angles_deg: tuple[float, float], widths_mm: tuple[float, float]) -> "_Draw":
    def draw(patch: _Patch, size_mm: float, rng: np.random.Generator) -> None:
        path = _path(size_mm, rng.uniform(*angles_deg), rng.uniform(0, 0.4), rng)
        patch.shade(_strokes([path], rng.uniform(*widths_mm)) * -rng.uniform(0.7, 0.92))

    return draw


def _cords(patch: _Patch, size_mm: float, rng: np.random.Generator) -> None:
    bare = _lump(size_mm, rng, 0.5)
    offsets_mm = np.arange(-size_mm, size_mm, rng.uniform(1.4, 2.6))
    lean = turn(rng.normal(0, 20))
    cords = [np.array([[x, -size_mm], [x, size_mm]]) @ lean for x in offsets_mm]
    patch.shade(-0.5 * bare)
    patch.cover(bare * _strokes(cords, 0.9), np.array((1, 0.93, 0.75)) * rng.uniform(120, 210))


def _wire(patch: _Patch, size_mm: float, rng: np.random.Generator) -> None:
    wire = _strokes([_path(size_mm, rng.uniform(0, 180), 0.5, rng)], rng.uniform(0.8, 1.5))
    patch.shade(-0.4 * np.roll(wire, 3, axis=0))
    patch.cover(wire, rng.uniform(140, 230))


def _scrap(patch: _Patch, size_mm: float, rng: np.random.Generator) -> None:
    corners = size_mm / 2 * np.exp(1j * (np.arange(5) + rng.uniform(-0.3, 0.3, 5)) * math.tau / 5)
    piece = _filled(np.column_stack([corners.real, corners.imag * rng.uniform(0.6, 1)]))
    patch.cover(piece, np.array(_SCRAPS[rng.integers(len(_SCRAPS))]))
    patch.shade(0.1 * piece * clouds(rng, piece.shape, 8))


def _blister(patch: _Patch, size_mm: float, rng: np.random.Generator) -> None:
    """A dome, lit on one flank and shaded on the other."""
    y, x = (np.indices((_SIDE, _SIDE)) * _TEXEL_MM - _HALF_MM) / (size_mm / 2)
    facing = rng.uniform(0, math.tau)
    slope = 2.6 * np.maximum(1 - x**2 - y**2, 0) * (x * math.cos(facing) + y * math.sin(facing))
    patch.shade(rng.uniform(0.35, 0.6) * slope)


def _paper(patch: _Patch, size_mm: float, rng: np.random.Generator) -> None:
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (0.5, 0.35) * size_mm
    patch.cover(_filled(corners @ turn(rng.uniform(0, 180))), rng.uniform(170, 240))


def _crack_field(patch: _Patch, size_mm: float, rng: np.random.Generator) -> None:
    """Short cracks that lean one way, and fork."""
    grain_deg, paths = rng.uniform(0, 180), []
    for _ in range(round(size_mm**2 / 40)):
        path = _path(rng.uniform(3, 10), rng.normal(grain_deg, 15), 0.5, rng)
        path += rng.normal(0, size_mm / 5, 2)
        paths += [path, path[-1] + _path(3, grain_deg + rng.choice((-50, 50)), 0.3, rng)]
    patch.shade(_strokes(paths, 0.5) * -rng.uniform(0.5, 0.9))


_Draw = Callable[[_Patch, float, np.random.Generator], None]
_ANYWHERE, _AT_THE_BEAD = (0.2, 0.8), (0.0, 0.02)

# How each kind is drawn, its sizes in millimeters, and where it lies between bead and shoulder.
_KINDS: dict[Damage, tuple[_Draw, tuple[float, float], tuple[float, float]]] = {
    Damage.HOLE: (_hole, (10, 35), _ANYWHERE),
    Damage.GOUGE: (_gouge, (12, 45), _ANYWHERE),
    Damage.BEAD_CHUNK: (_chunk, (16, 45), _AT_THE_BEAD),
    Damage.SHOULDER_CHUNK: (_chunk, (16, 45), (0.98, 1.0)),
    Damage.SPLIT: (_slit((-8, 8), (1.5, 5)), (70, 170), (0.3, 0.6)),
    Damage.BEAD_CUT: (_slit((60, 120), (1.2, 3)), (14, 30), (0.05, 0.07)),
    Damage.RADIAL_CUT: (_slit((85, 95), (1, 2.5)), (20, 60), (0.4, 0.6)),
    Damage.CORDS: (_cords, (14, 50), _ANYWHERE),
    Damage.WIRE: (_wire, (20, 70), (0.35, 0.65)),
    Damage.SCRAP: (_scrap, (12, 40), _ANYWHERE),
    Damage.BLISTER: (_blister, (15, 45), (0.3, 0.7)),
    Damage.PAPER: (_paper, (80, 145), (0.4, 0.6)),
    Damage.CRACK_FIELD: (_crack_field, (30, 70), (0.4, 0.6)),
}

"""The damage for which plants reject a tire. It is height and gloss; only matter has color."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from sim.render.mold import write
from sim.render.paint import Color, Field, Points, clouds, turn
from sim.render.scene import Damage, Scene
from sim.render.skin import Skin
from sim.render.view import View

TEXEL_MM = 0.2

_SCRAPS = ((120, 120, 115), (150, 110, 60), (60, 90, 170), (170, 170, 160), (10, 10, 10))


@dataclass(frozen=True)
class TrueDamage:
    kind: Damage
    x: float
    y: float
    size_mm: float


@dataclass(frozen=True)
class TrueCrack:
    """`path_px` is its center line in the picture."""

    path_px: tuple[tuple[float, float], ...]
    length_mm: float
    width_mm: float


@dataclass(frozen=True, eq=False)
class Patch:
    """A square of a skin, drawn on in millimeters from its middle: x clockwise, y to the bead.

    `coats` are painted after shading: each a coverage and a color, or None where the ground shows.
    """

    skin: Skin
    bearing_deg: float
    across: float
    half_mm: float
    coats: list[tuple[Field, Color | None]] = field(default_factory=list)

    def add(self, layer: Field, change: NDArray[np.floating]) -> None:
        """Add to one of the skin's arrays."""
        rows, columns = layer.shape
        inner_mm, outer_mm = self.skin.radii_mm
        radius_mm = inner_mm + self.across * (outer_mm - inner_mm)
        per_mm = np.array([columns / (math.tau * radius_mm), rows / (outer_mm - inner_mm)])
        size = np.ceil(2 * self.half_mm * per_mm).astype(int).tolist()
        texels = cv2.resize(change.astype(np.float32), size, interpolation=cv2.INTER_AREA)
        top = round((1 - self.across) * rows - size[1] / 2)
        left = round(self.bearing_deg / 360 * columns - self.skin.turned - size[0] / 2)
        texels = texels[max(-top, 0) : rows - top]
        layer[max(top, 0) :][: len(texels), (left + np.arange(size[0])) % columns] += texels

    def scale(self, layer: Field, change: NDArray[np.floating]) -> None:
        """Multiply one of the skin's arrays by 1 plus the change."""
        factor = np.ones_like(layer)
        self.add(factor, change)
        layer *= factor

    def sink(self, area: Field, depth_mm: float, trapped: float | Field) -> None:
        """A hollow, in which the share `trapped` of the light is lost."""
        self.add(self.skin.height_mm, -depth_mm * _rounded(area, 0.3))
        self.scale(self.skin.openness, -trapped * area)

    def smooth(self, area: Field) -> None:
        """Take the mold's fine relief away."""
        share, side = np.zeros_like(self.skin.height_mm), 2 * round(3 / self.skin.texel_mm) + 1
        self.add(share, area)
        for layer in (self.skin.height_mm, self.skin.openness):
            layer += share * (cv2.blur(layer, (side, side)) - layer)

    def blank(self) -> Field:
        return np.zeros((round(2 * self.half_mm / TEXEL_MM),) * 2, np.float32)

    def filled(self, corners_mm: Points) -> Field:
        return np.asarray(cv2.fillPoly(self.blank(), [self._texels(corners_mm)], 1.0))

    def lump(self, size_mm: float, rng: np.random.Generator, squeeze: float = 0.6) -> Field:
        angles = np.linspace(0, math.tau, 18, endpoint=False)
        radii = size_mm / 2 * rng.uniform(0.85, 1.15, (18, 1))
        circle = np.column_stack([np.cos(angles), np.sin(angles) * rng.uniform(squeeze, 1)])
        return self.filled(radii * circle @ turn(rng.uniform(0, 180)))

    def strokes(self, paths_mm: list[Points], width_mm: float) -> Field:
        paths, thickness = [*map(self._texels, paths_mm)], max(round(width_mm / TEXEL_MM) - 1, 1)
        return np.asarray(cv2.polylines(self.blank(), paths, False, 1.0, thickness))

    def _texels(self, points_mm: Points) -> NDArray[np.int32]:
        return np.asarray(np.rint((points_mm + self.half_mm) / TEXEL_MM), np.int32)


def add_damage(
    skin: Skin, kind: Damage, view: View, bearing_deg: float, rng: np.random.Generator
) -> tuple[TrueDamage, Patch]:
    draw, (least_mm, most_mm), across = _KINDS[kind]
    size_mm = least_mm * (most_mm / least_mm) ** rng.random()
    patch = Patch(skin, bearing_deg, rng.uniform(*across), min(0.7 * size_mm + 4, 110))
    draw(patch, size_mm, rng)
    x, y = view.spot(bearing_deg, patch.across)[0].tolist()
    return TrueDamage(kind, x, y, size_mm), patch


def add_crack(
    skin: Skin, scene: Scene, view: View, bearing_deg: float, rng: np.random.Generator
) -> TrueCrack:
    """A jagged gap that tapers at both ends."""
    length_mm, width_mm = rng.uniform(20, 50), rng.uniform(0.8, 1.3)
    steps = round(length_mm)
    heading = np.cumsum(rng.normal(0, 0.1, steps)) + rng.normal(0, 0.3, steps)
    path_mm = np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]), axis=0)
    path_mm = path_mm @ turn(rng.uniform(0, 180)).T
    path_mm -= (path_mm.min(axis=0) + path_mm.max(axis=0)) / 2
    span_mm = view.outer_mm - view.bore_mm
    clearance = min((path_mm[:, 1].max() + 10) / span_mm, 0.5)
    patch = Patch(skin, bearing_deg, rng.uniform(clearance, 1 - clearance), length_mm / 2 + 3)
    taper = np.sin(np.linspace(0.08, math.pi - 0.08, steps - 1)) ** 0.35
    widths_mm = width_mm * taper * rng.uniform(0.8, 1.2, steps - 1)
    gap = np.max([patch.strokes([path_mm[n : n + 2]], mm) for n, mm in enumerate(widths_mm)], 0)
    trapped = rng.uniform(*scene.crack_depth)
    patch.sink(gap, 0.5 * trapped**2, trapped)
    degrees_per_mm = math.degrees(1 / view.radius_mm(patch.across))
    path_px = tuple(
        tuple(view.spot(bearing_deg + x * degrees_per_mm, patch.across - y / span_mm)[0].tolist())
        for x, y in path_mm
    )
    return TrueCrack(path_px, length_mm, width_mm)


def _rounded(area: Field, radius_mm: float) -> Field:
    return np.asarray(cv2.GaussianBlur(area, (0, 0), radius_mm / TEXEL_MM))


def _path(size_mm: float, angle_deg: float, sway_mm: float, rng: np.random.Generator) -> Points:
    along = np.linspace(-size_mm / 2, size_mm / 2, int(size_mm / 3) + 2)
    aside = np.cumsum(rng.normal(0, sway_mm, len(along)))
    return np.asarray(np.column_stack([along, aside - aside.mean()]) @ turn(angle_deg).T)


def _hole(patch: Patch, size_mm: float, rng: np.random.Generator) -> None:
    """It shows the dark inside of the tire, or right through to the conveyor."""
    area = patch.lump(size_mm, rng, 0.8)
    patch.sink(area, 2, rng.uniform(0.55, 0.85))
    if rng.random() < 0.5:
        patch.coats.append((area, None))


def _gouge(patch: Patch, size_mm: float, rng: np.random.Generator) -> None:
    """Torn rubber is rough and dull."""
    pit = patch.lump(size_mm, rng, 0.4)
    patch.smooth(pit)
    patch.sink(pit, rng.uniform(1.5, 3), rng.uniform(0.15, 0.5))
    patch.add(patch.skin.height_mm, 0.25 * pit * clouds(rng, pit.shape, 7))
    patch.add(patch.skin.gloss, -pit)


def _slit(angles_deg: tuple[float, float], widths_mm: tuple[float, float]) -> "_Draw":
    def draw(patch: Patch, size_mm: float, rng: np.random.Generator) -> None:
        path = _path(size_mm, rng.uniform(*angles_deg), rng.uniform(0, 0.4), rng)
        patch.sink(patch.strokes([path], rng.uniform(*widths_mm)), 1, rng.uniform(0.7, 0.92))

    return draw


def _ring_cut(patch: Patch, size_mm: float, rng: np.random.Generator) -> None:
    """A blade that the tire turned against."""
    skin, columns = patch.skin, patch.skin.openness.shape[1]
    length = min(round(size_mm / skin.texel_mm), columns)
    cut = np.ones((max(round(rng.uniform(1, 1.8) / skin.texel_mm), 1), length), np.float32)
    start = patch.bearing_deg / 360 - (skin.turned + length / 2) / columns
    gap = np.zeros_like(skin.openness)
    write(gap, cut, start, patch.across)
    np.subtract(skin.height_mm, gap, out=skin.height_mm)
    np.multiply(skin.openness, 1 - rng.uniform(0.6, 0.9) * gap, out=skin.openness)


def _cords(patch: Patch, size_mm: float, rng: np.random.Generator) -> None:
    bare = patch.lump(size_mm, rng, 0.5)
    offsets_mm = np.arange(-size_mm, size_mm, rng.uniform(1.4, 2.6))
    lean = turn(rng.normal(0, 20))
    cords = [np.array([[x, -size_mm], [x, size_mm]]) @ lean for x in offsets_mm]
    patch.sink(bare, 0.8, 0.3)
    level = rng.uniform(70, 200)
    patch.coats.append((bare * patch.strokes(cords, 0.9), (level, 0.93 * level, 0.75 * level)))


def _wire(patch: Patch, size_mm: float, rng: np.random.Generator) -> None:
    wire = patch.strokes([_path(size_mm, rng.uniform(0, 180), 0.5, rng)], rng.uniform(0.8, 1.5))
    patch.add(patch.skin.height_mm, 0.5 * _rounded(wire, 0.4))
    level = rng.uniform(100, 230)
    patch.coats.append((wire, (level, level, level)))


def _shard(patch: Patch, size_mm: float, rng: np.random.Generator) -> Field:
    corners = size_mm / 2 * np.exp(1j * (np.arange(5) + rng.uniform(-0.3, 0.3, 5)) * math.tau / 5)
    return patch.filled(np.column_stack([corners.real, corners.imag * rng.uniform(0.6, 1)]))


def _scrap(patch: Patch, size_mm: float, rng: np.random.Generator) -> None:
    piece = _shard(patch, size_mm, rng)
    patch.smooth(piece)
    patch.add(patch.skin.height_mm, piece * (0.4 + 0.1 * clouds(rng, piece.shape, 10)))
    patch.coats.append((piece, _SCRAPS[rng.integers(len(_SCRAPS))]))


def _cured_film(patch: Patch, size_mm: float, rng: np.random.Generator) -> None:
    """A piece of plastic sheet, cured in: milky, shiny and wrinkled."""
    piece = _shard(patch, size_mm, rng)
    patch.add(patch.skin.height_mm, piece * (0.15 + 0.06 * clouds(rng, piece.shape, 10)))
    patch.add(patch.skin.albedo, rng.uniform(0.5, 1.5) * piece)
    patch.add(patch.skin.gloss, piece)


def _bare_spot(patch: Patch, size_mm: float, rng: np.random.Generator) -> None:
    area = patch.lump(size_mm, rng)
    patch.smooth(area)
    patch.sink(area, 0.7, 0.05)
    patch.add(patch.skin.gloss, area)


def _scuff(patch: Patch, size_mm: float, rng: np.random.Generator) -> None:
    """Rubbed one way, until it is dull and streaked."""
    area = _rounded(patch.lump(size_mm, rng, 0.3), 0.6)
    streaks = cv2.resize(clouds(rng, (len(area), 8), 4), area.shape)
    streaks = streaks.T if rng.random() < 0.5 else streaks
    patch.add(patch.skin.height_mm, 0.08 * area * streaks)
    patch.add(patch.skin.albedo, area * (rng.uniform(0.3, 0.9) + 0.25 * streaks))
    patch.add(patch.skin.gloss, -area)


def _stain(patch: Patch, size_mm: float, rng: np.random.Generator) -> None:
    """Oil, soaked in."""
    area = _rounded(patch.lump(size_mm, rng, 0.4), rng.uniform(1, 4))
    patch.scale(patch.skin.openness, -rng.uniform(0.35, 0.6) * area)


def _blister(patch: Patch, size_mm: float, rng: np.random.Generator) -> None:
    y, x = (np.indices(patch.blank().shape) * TEXEL_MM - patch.half_mm) / (size_mm / 2)
    patch.add(patch.skin.height_mm, rng.uniform(1, 2) * np.maximum(1 - x**2 - y**2, 0) ** 1.5)


def _paper(patch: Patch, size_mm: float, rng: np.random.Generator) -> None:
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (0.5, 0.35) * size_mm
    sheet, level = patch.filled(corners @ turn(rng.uniform(0, 180))), rng.uniform(170, 240)
    patch.smooth(sheet)
    patch.coats.append((sheet, (level, level, level)))


def _crack_field(patch: Patch, size_mm: float, rng: np.random.Generator) -> None:
    """Short cracks that lean one way, and fork."""
    grain_deg, paths = rng.uniform(0, 180), []
    for _ in range(round(size_mm**2 / 40)):
        path = _path(rng.uniform(3, 10), rng.normal(grain_deg, 15), 0.5, rng)
        path += rng.normal(0, size_mm / 5, 2)
        paths += [path, path[-1] + _path(3, grain_deg + rng.choice((-50, 50)), 0.3, rng)]
    patch.sink(patch.strokes(paths, 0.5), 0.2, rng.uniform(0.5, 0.9))


_Draw = Callable[[Patch, float, np.random.Generator], None]
_ANYWHERE = (0.2, 0.8)

# How each kind is drawn, its sizes in millimeters, and where it lies between bead and shoulder.
_KINDS: dict[Damage, tuple[_Draw, tuple[float, float], tuple[float, float]]] = {
    Damage.HOLE: (_hole, (10, 35), _ANYWHERE),
    Damage.GOUGE: (_gouge, (12, 45), _ANYWHERE),
    Damage.BEAD_CHUNK: (_hole, (16, 45), (0.0, 0.02)),
    Damage.SHOULDER_CHUNK: (_hole, (16, 45), (0.98, 1.0)),
    Damage.SPLIT: (_slit((-8, 8), (1.5, 5)), (70, 150), (0.3, 0.6)),
    Damage.BEAD_CUT: (_slit((60, 120), (1.2, 3)), (14, 30), (0.05, 0.07)),
    Damage.RADIAL_CUT: (_slit((85, 95), (1, 2.5)), (20, 60), (0.4, 0.6)),
    Damage.CORDS: (_cords, (14, 50), _ANYWHERE),
    Damage.WIRE: (_wire, (20, 70), (0.35, 0.65)),
    Damage.SCRAP: (_scrap, (12, 40), _ANYWHERE),
    Damage.BLISTER: (_blister, (12, 28), (0.3, 0.7)),
    Damage.PAPER: (_paper, (80, 145), (0.4, 0.6)),
    Damage.CRACK_FIELD: (_crack_field, (30, 70), (0.4, 0.6)),
    Damage.RING_CUT: (_ring_cut, (20, 5000), (0.05, 0.95)),
    Damage.BARE_SPOT: (_bare_spot, (15, 40), _ANYWHERE),
    Damage.CURED_FILM: (_cured_film, (15, 45), _ANYWHERE),
    Damage.SCUFF: (_scuff, (20, 60), _ANYWHERE),
    Damage.STAIN: (_stain, (30, 140), _ANYWHERE),
}

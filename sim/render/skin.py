"""One tire's sidewall, unrolled: its mold, and the harmless ways in which it is like no other."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from sim.render.clutter import Clutter
from sim.render.mold import PLAIN_MOLDS, Mold, engrave, write
from sim.render.paint import Field, clouds, lettering
from sim.render.scene import Scene
from sim.render.view import View

TEXELS_PER_PX = 2  # Hatching is nearly as fine as a pixel.

_FINEST_TEXEL_MM = 0.15
_GRAIN_TILE = 509


@dataclass(frozen=True, eq=False)
class Skin:
    """A ring between two radii. Each array is (rows from the outside in, columns clockwise).

    `albedo` is 1 for clean rubber, and `gloss` runs from 0 for matte to 1 for wet. `openness` is
    the share of the light that reaches a texel, and `white` the coverage of white rubber. Column 0
    lies `turned` columns clockwise from the picture's x axis.
    """

    radii_mm: tuple[float, float]
    turned: int
    height_mm: Field
    albedo: Field
    gloss: Field
    openness: Field
    white: Field | None = None

    @property
    def texel_mm(self) -> float:
        return (self.radii_mm[1] - self.radii_mm[0]) / len(self.height_mm)


def sidewall_skin(scene: Scene, view: View, rng: np.random.Generator) -> Skin:
    texel_mm = max(view.mm_per_px / TEXELS_PER_PX, _FINEST_TEXEL_MM)
    rows = round((view.outer_mm - view.bore_mm) / texel_mm)
    shape = (rows, round(math.tau * view.radius_mm(0.5) / texel_mm))
    photographed = scene.photographed_relief
    mold = engrave(scene.mold if photographed is None else PLAIN_MOLDS[0], scene.size, shape)
    openness = mold.openness.copy()
    if photographed is not None:
        openness *= cv2.resize(photographed, shape[::-1])
    skin = Skin(
        radii_mm=(view.bore_mm, view.outer_mm),
        turned=_rotation(scene, mold, texel_mm, rng),
        height_mm=mold.height_mm.copy(),
        albedo=_grain(shape, texel_mm, rng),
        gloss=mold.polish + np.float32(scene.gloss),
        openness=openness,
        white=_white_rubber(scene, mold),
    )
    if scene.mold not in PLAIN_MOLDS:
        _add_date_code(skin, scene.mold, rng)
    if scene.plate:
        _emboss(skin, scene.plate, 12, 0.8, (scene.mold * 0.37 + 0.1) % 1)
    _add_flash(skin, rng)
    _add_dust(skin, rng)
    if Clutter.VENT_HAIRS in scene.clutter:
        _add_vent_hairs(skin, rng)
    if Clutter.RELEASE_FILM in scene.clutter:
        film = np.clip(clouds(rng, shape, rng.uniform(15, 50) / texel_mm) - 0.8, 0, 1)
        from_seam_mm = np.minimum(np.arange(shape[1]), np.arange(shape[1])[::-1]) * texel_mm
        film *= np.minimum(from_seam_mm / 12, 1)  # Else it would end in a straight cut there.
        np.add(skin.albedo, film * rng.uniform(0.25, 1), out=skin.albedo)
    if Clutter.BEAD_GLARE in scene.clutter:
        _add_soap(skin, rng)
    return skin


def _rotation(scene: Scene, mold: Mold, texel_mm: float, rng: np.random.Generator) -> int:
    """Any, in columns, at which no mark lands on white lettering."""
    columns = mold.brand.shape[1]
    clear = np.ones(columns, np.bool_)
    if Clutter.WHITE_LETTERS in scene.clutter:
        near = np.convolve(mold.brand.any(axis=0), np.ones(round(32 / texel_mm)), "same") > 0
        for mark in scene.marks:
            clear &= ~near[(round(mark.bearing_deg / 360 * columns) - np.arange(columns)) % columns]
    return int(rng.choice(np.flatnonzero(clear) if clear.any() else columns))


def _white_rubber(scene: Scene, mold: Mold) -> Field | None:
    if Clutter.WHITE_WALL in scene.clutter:
        rng, across = np.random.default_rng([scene.mold, 9]), np.linspace(1, 0, len(mold.brand))
        band = abs(across - rng.uniform(0.3, 0.75)) < rng.uniform(0.02, 0.13)
        return np.asarray(band[:, None] * rng.uniform(0.2, 1), np.float32)
    return mold.brand if Clutter.WHITE_LETTERS in scene.clutter else None


def _grain(shape: tuple[int, int], texel_mm: float, rng: np.random.Generator) -> Field:
    tile = clouds(rng, [min(side, _GRAIN_TILE) for side in shape], max(0.9 / texel_mm, 1.5))
    extra = np.subtract(shape, tile.shape).tolist()
    fine = cv2.copyMakeBorder(tile, 0, extra[0], 0, extra[1], cv2.BORDER_WRAP)
    broad = clouds(rng, shape, 25 / texel_mm)
    return np.asarray(
        cv2.addWeighted(fine, rng.uniform(0.02, 0.06), broad, rng.uniform(0.005, 0.04), 1)
    )


def _add_date_code(skin: Skin, mold: int, rng: np.random.Generator) -> None:
    """A plate in the mold that is changed every week."""
    digits = f"{rng.integers(1, 53):02}{rng.integers(24, 30)}"
    _emboss(skin, digits, 6.5, 0.4, mold * 0.37 % 1)


def _emboss(skin: Skin, text: str, tall_mm: float, raised_mm: float, turns: float) -> None:
    letters = lettering(text, tall_mm / skin.texel_mm)
    rounded = cv2.GaussianBlur(letters, (0, 0), max(0.2 / skin.texel_mm, 0.4))
    write(skin.height_mm, np.asarray(raised_mm * rounded, np.float32), turns, 0.42)


def _add_flash(skin: Skin, rng: np.random.Generator) -> None:
    """Thin fins of rubber, where the parts of the mold meet."""
    rows, columns = skin.height_mm.shape
    width = max(round(0.4 / skin.texel_mm), 1)
    for _ in range(rng.integers(0, 4)):
        left, length = rng.integers(columns), round(rng.uniform(8, 90) / skin.texel_mm)
        if rng.random() < 0.6:
            fin = skin.height_mm[round(rng.choice((0.13, 0.95)) * rows) :, left:][:width, :length]
        else:
            fin = skin.height_mm[: min(length, round(0.13 * rows)), left : left + width].T
        fin += rng.uniform(0.2, 0.7) * np.sin(np.linspace(0, 3.14, fin.shape[1])) ** 0.5


def _add_dust(skin: Skin, rng: np.random.Generator) -> None:
    count = rng.choice((0, 30, 300))
    for x, y in (rng.random((count, 2)) * skin.albedo.shape[::-1]).astype(int).tolist():
        radius = round(rng.uniform(0.1, 0.6) / skin.texel_mm)
        cv2.circle(skin.albedo, (x, y), radius, rng.uniform(1.4, 3), cv2.FILLED)


def _add_vent_hairs(skin: Skin, rng: np.random.Generator) -> None:
    """Stubs of rubber from the mold's vents, which lie any way."""
    across, count = rng.uniform(0.4, 0.8), int(rng.integers(12, 32))
    half = math.ceil(4 / skin.texel_mm)
    for turns in (np.arange(count) + rng.random()) / count:
        hair = np.zeros((2 * half + 1,) * 2, np.float32)
        tip = rng.uniform(0.75, 3) / skin.texel_mm * np.exp(1j * rng.uniform(0, math.tau))
        ends = [(round(half + each.real), round(half + each.imag)) for each in (tip, -tip)]
        cv2.line(hair, ends[0], ends[1], 0.7, max(round(0.7 / skin.texel_mm), 1))
        write(skin.height_mm, np.asarray(cv2.GaussianBlur(hair, (3, 3), 0)), turns, across)


def _add_soap(skin: Skin, rng: np.random.Generator) -> None:
    """Wet, pale smears along the bead."""
    rows, columns = skin.albedo.shape
    bead = np.s_[-rows // 5 :]
    across = np.linspace(1, 0, rows, dtype=np.float32)[bead, None]
    for _ in range(rng.integers(1, 5)):
        off_center = (np.arange(columns, dtype=np.float32) / columns + rng.random()) % 1 - 0.5
        arc = np.exp(-((off_center / rng.uniform(0.003, 0.05)) ** 2))
        smear = arc * np.exp(-(((across - rng.uniform(0.02, 0.08)) / rng.uniform(0.01, 0.03)) ** 2))
        skin.gloss[bead] += smear
        skin.albedo[bead] += rng.uniform(2, 6) * smear

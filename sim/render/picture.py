"""Photographs a scene, and states the truth about the picture."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from linesvc.domain.findings import Tire
from linesvc.domain.frame import Frame, Pixels
from sim.render.body import draw_tire
from sim.render.clutter import Clutter
from sim.render.damage import TEXEL_MM, Patch, TrueCrack, TrueDamage, add_crack, add_damage
from sim.render.decals import draw_decals
from sim.render.ground import draw_ground, spill_paint
from sim.render.light import falloff
from sim.render.paint import Field, paint
from sim.render.scene import Scene
from sim.render.sensor import photograph
from sim.render.skin import sidewall_skin
from sim.render.stamp import Impression, paint_mark
from sim.render.view import View

_SLOT_DEG = 18


@dataclass(frozen=True)
class TrueMark:
    """`x` and `y` are the center of the intact outline, in pixels."""

    x: float
    y: float
    bearing_deg: float
    impression: Impression


@dataclass(frozen=True)
class Truth:
    """`tire` holds the edges of the upper sidewall. `clutter` has the place of each decal."""

    tire: Tire
    marks: tuple[TrueMark, ...]
    cracks: tuple[TrueCrack, ...]
    clutter: tuple[tuple[Clutter, float, float], ...]
    damage: TrueDamage | None


@dataclass(frozen=True, eq=False)
class Unmarked:
    """A scene before its marks, its lens and its sensor: sharp RGB, and the light that ink gets."""

    picture: Pixels
    light: Field
    truth: Truth


def render(scene: Scene) -> tuple[Frame, Truth]:
    """The same scene always gives the same picture."""
    drawn, view = draw_unmarked(scene), view_of(scene)
    for placed in scene.marks:
        (x, y), px_per_mm = view.spot(placed.bearing_deg, placed.across)
        paint_mark(drawn.picture, placed.impression, x, y, px_per_mm, drawn.light)
    shot = round(scene.bar.bearing_deg) % 360 + 100 if scene.bar else 0  # Each has its own noise.
    frame = photograph(drawn.picture, scene.camera, np.random.default_rng([scene.seed, shot]))
    return frame, drawn.truth


def view_of(scene: Scene) -> View:
    return View(scene.camera, scene.size, scene.offset_mm)


def draw_unmarked(scene: Scene) -> Unmarked:
    """Its truth has the marks."""
    # A stream for each part, so that adding a crack to a scene changes nothing else.
    ground_rng, tire_rng, decal_rng, damage_rng = np.random.default_rng([scene.seed, 1]).spawn(4)
    view = view_of(scene)
    picture = draw_ground(scene.conveyor, scene.camera)
    if Clutter.CONVEYOR_PAINT in scene.clutter:
        spill_paint(picture, scene.camera.mm_per_px, ground_rng)
    if scene.next_tire_mm is not None:
        _draw_next_tire(picture, scene, scene.next_tire_mm, ground_rng)
    ground = picture.copy() if scene.damage else picture

    skin, free_deg = sidewall_skin(scene, view, tire_rng), _free_bearings(scene, decal_rng)
    cracks = [add_crack(skin, scene, view, deg, damage_rng) for deg in free_deg[: scene.cracks]]
    damage = patch = None
    if scene.damage:
        damage, patch = add_damage(skin, scene.damage, view, free_deg[scene.cracks], damage_rng)
    light = draw_tire(picture, scene, view, skin, tire_rng)
    clutter = draw_decals(picture, light, scene, view, free_deg, decal_rng)
    if patch:
        _paint_coats(picture, light, ground, patch, view)
    if scene.bar:
        reaching = falloff(scene.bar, scene.camera)
        picture[:] = cv2.multiply(picture, cv2.merge([reaching] * 3), dtype=cv2.CV_8U)
        light *= reaching

    marks = []
    for placed in scene.marks:
        x, y = view.spot(placed.bearing_deg, placed.across)[0].tolist()
        marks.append(TrueMark(x, y, placed.bearing_deg, placed.impression))
    truth = Truth(_true_tire(view), tuple(marks), tuple(cracks), tuple(clutter), damage)
    return Unmarked(picture, light, truth)


def _paint_coats(picture: Pixels, light: Field, ground: Pixels, patch: Patch, view: View) -> None:
    at_px, px_per_mm = view.spot(patch.bearing_deg, patch.across)
    for coverage, color in patch.coats:
        if color is None:
            through = np.zeros_like(picture)
            paint(through, coverage, (255, 255, 255), at_px, px_per_mm * TEXEL_MM)
            alpha = through[..., 0] / np.float32(255)
            picture[:] = cv2.blendLinear(ground, picture, alpha, 1 - alpha)
        else:
            paint(picture, coverage, color, at_px, px_per_mm * TEXEL_MM, light)


def _draw_next_tire(picture: Pixels, scene: Scene, gap_mm: float, rng: np.random.Generator) -> None:
    x_mm = scene.offset_mm[0] + gap_mm + math.copysign(scene.size.outer_diameter_mm, gap_mm)
    other = replace(scene, offset_mm=(x_mm, scene.offset_mm[1] + rng.uniform(-40, 40)))
    view = view_of(other)
    light = draw_tire(picture, other, view, sidewall_skin(other, view, rng), rng)
    for placed in scene.marks:  # Its marks face our tire, where they can do most harm.
        at_px, px_per_mm = view.spot(rng.uniform(-30, 30) + 180 * (gap_mm > 0), placed.across)
        paint_mark(picture, placed.impression, at_px[0], at_px[1], px_per_mm, light)


def _free_bearings(scene: Scene, rng: np.random.Generator) -> list[float]:
    """Bearings in random order, clear of the marks and of each other."""
    slots = rng.permutation(np.arange(0, 360, _SLOT_DEG)) + rng.uniform(0, _SLOT_DEG)
    return [
        float(slot)
        for slot in slots
        if all(abs((slot - mark.bearing_deg + 180) % 360 - 180) > 14 for mark in scene.marks)
    ]


def _true_tire(view: View) -> Tire:
    outer = view.ellipse(view.outer_mm)
    edge = view.circle(view.outer_mm)
    camera = view.camera
    clipped = (edge < 0).any() or (edge > (camera.width_px - 1, camera.height_px - 1)).any()
    diameter_mm = 2 * outer.semi_major_px * camera.mm_per_px
    return Tire(outer, view.ellipse(view.bore_mm), bool(clipped), view.mm_per_px, diameter_mm)

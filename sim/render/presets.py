"""Scenes drawn by lot: from one fixed line, or from anywhere. Vary one with `replace`."""

import math
from dataclasses import replace

import numpy as np

from linesvc.domain.expectation import TireSize
from sim.render.clutter import LINE_CLUTTER, USUAL_CLUTTER, Clutter
from sim.render.impressions import any_impression, good_impression
from sim.render.scene import Camera, Conveyor, Ground, Lamp, PlacedMark, Scene, ring_of_lamps
from sim.render.stamp import Impression
from sim.render.view import View

# The light is even along the belt and the rollers divide the frame, so a picture can be shifted.
LINE_CAMERA = Camera(light_slope=(0.0, 0.03), light_falloff=(0.0, 0.08))
LINE_CONVEYOR = Conveyor(Ground.ROLLERS, level=0.5, pitch_mm=81.6, seed=1)

LINE_MOLDS = 4

_EXTREME_WIDTHS_MM = {2: 155.0, 3: 315.0}  # By mold.
_WHITE_LETTERS_EVERY = 4
_GROUND_LEVELS = {
    Ground.ROLLERS: (0.3, 0.7),
    Ground.DARK_BELT: (0.05, 0.3),
    Ground.WHITE_FLOOR: (0.75, 1.0),
}


def line_scene(seed: int, mold: int | None = None) -> Scene:
    """A good tire under one station's camera: the default recipe, with up to three marks.

    It is from one of the line's `LINE_MOLDS` usual molds, unless another is named.
    """
    rng = np.random.default_rng([seed, 2])
    usual = int(rng.integers(LINE_MOLDS))
    mold = usual if mold is None else mold
    clutter = {kind for kind, share in LINE_CLUTTER.items() if rng.random() < share}
    clutter.discard(Clutter.WHITE_LETTERS)
    if mold % _WHITE_LETTERS_EVERY == _WHITE_LETTERS_EVERY - 1:
        clutter.add(Clutter.WHITE_LETTERS)
    size = _any_size(np.random.default_rng([mold, 7]))
    count = rng.choice(4, p=(0.08, 0.25, 0.55, 0.12))
    return Scene(
        seed=seed,
        camera=LINE_CAMERA,
        conveyor=LINE_CONVEYOR,
        mold=mold,
        size=replace(size, width_mm=_EXTREME_WIDTHS_MM.get(mold, size.width_mm)),
        offset_mm=(rng.uniform(-10, 10), rng.uniform(-12, 12)),
        rubber_level=rng.uniform(0.1, 0.13),
        marks=_spread([good_impression(rng) for _ in range(count)], rng),
        clutter=frozenset(clutter),
        gloss=rng.uniform(0.2, 0.4),
    )


def any_scene(seed: int, megapixels: float | None = None) -> Scene:
    """An uncracked tire, wholly in view, with any marks and clutter, under any camera.

    Without `megapixels` the picture has 1 to 20. Its scale is `scene.camera.mm_per_px`.
    """
    rng = np.random.default_rng([seed, 3])
    drawn_megapixels = math.exp(rng.triangular(0, math.log(4), math.log(20)))
    size = _any_size(rng)
    camera = _any_camera(megapixels or drawn_megapixels, size, rng)
    ground = list(_GROUND_LEVELS)[rng.integers(len(_GROUND_LEVELS))]
    marks = _spread([any_impression(rng) for _ in range(rng.integers(0, 4))], rng)
    offset_mm = _offset_in_view(camera, size, rng)
    if len(marks) > 1 and rng.random() < 0.1:
        marks = _touching(marks, View(camera, size, offset_mm), rng)
    return Scene(
        seed=seed,
        camera=camera,
        conveyor=Conveyor(ground, rng.uniform(*_GROUND_LEVELS[ground]), rng.uniform(50, 130), seed),
        size=size,
        offset_mm=offset_mm,
        rubber_level=math.exp(rng.uniform(math.log(0.09), math.log(0.42))),
        marks=marks,
        clutter=frozenset(kind for kind in USUAL_CLUTTER if rng.random() < 0.45),
        next_tire_mm=_gap_to_next_tire(camera, size, offset_mm[0], rng),
        mold=LINE_MOLDS + seed,
        lamps=any_lamps(rng),
        gloss=rng.uniform(0, 0.6),
    )


def any_lamps(rng: np.random.Generator) -> tuple[Lamp, ...]:
    """A ring of lamps, high or low, small or large, and one more that may outshine them."""
    ring = ring_of_lamps(int(rng.choice((2, 4, 8))), rng.uniform(35, 75), rng.uniform(8, 30))
    side = Lamp(rng.uniform(0, 360), rng.uniform(25, 70), len(ring) * rng.uniform(0, 1.2))
    return (*ring, side)


def _any_size(rng: np.random.Generator) -> TireSize:
    outer_mm = round(rng.uniform(545, 755))
    rims_mm = [25.4 * inches for inches in range(13, 22)]
    fitting = [rim_mm for rim_mm in rims_mm if 75 <= (outer_mm - rim_mm) / 2 <= 165]
    width_mm = 10 * round((165 + (outer_mm - 545) * 0.35 + rng.uniform(-15, 15)) / 10) + 5
    return TireSize(float(outer_mm), round(float(rng.choice(fitting)), 1), float(width_mm))


def _any_camera(megapixels: float, size: TireSize, rng: np.random.Generator) -> Camera:
    aspect = rng.choice((1.0, 1.2, 4 / 3, 1.5))
    height_px = 2 * round(math.sqrt(megapixels * 1e6 / aspect) / 2)
    # A mark keeps about ten pixels across, however small the tire is in the frame.
    least_fill = min(max(size.outer_diameter_mm / 1.05 / height_px, 0.45), 0.9)
    red, green, blue = rng.uniform(0.85, 1.05) * rng.uniform(0.9, 1.1, 3)
    return Camera(
        width_px=2 * round(height_px * aspect / 2),
        height_px=height_px,
        mm_per_px=size.outer_diameter_mm / (rng.uniform(least_fill, 0.95) * height_px),
        distance_mm=rng.uniform(2000, 4000),
        tilt_deg=rng.uniform(0, 30) if rng.random() < 0.5 else 0.0,
        tilt_toward_deg=rng.uniform(0, 360),
        gain=(red, green, blue),
        light_slope=(rng.uniform(-0.15, 0.15), rng.uniform(-0.15, 0.15)),
        light_falloff=(rng.uniform(0, 0.15), rng.uniform(0, 0.15)),
        blur_px=rng.uniform(0.5, 1.1),
        noise=rng.uniform(0.8, 3),
        bayer=rng.random() < 0.6,
    )


def _offset_in_view(
    camera: Camera, size: TireSize, rng: np.random.Generator
) -> tuple[float, float]:
    frame_px = np.array([camera.width_px, camera.height_px])
    x_mm, y_mm = rng.uniform(-0.5, 0.5, 2) * (frame_px * camera.mm_per_px - size.outer_diameter_mm)
    for share in (1.0, 0.8, 0.5, 0.25):
        offset_mm = (float(share * x_mm), float(share * y_mm))
        edge = View(camera, size, offset_mm).circle(size.outer_diameter_mm / 2)
        if (edge > 4).all() and (edge < frame_px - 5).all():
            return offset_mm
    return (0.0, 0.0)


def _gap_to_next_tire(
    camera: Camera, size: TireSize, x_mm: float, rng: np.random.Generator
) -> float | None:
    """Sometimes a second tire, but never a whole one: the truth could not say which is meant."""
    if rng.random() >= 0.3:
        return None
    side, gap_mm = float(rng.choice((-1, 1))), rng.uniform(5, 150)
    from_middle_mm = side * x_mm + size.outer_diameter_mm + gap_mm
    return side * gap_mm if from_middle_mm > 0.45 * camera.width_px * camera.mm_per_px else None


def _spread(impressions: list[Impression], rng: np.random.Generator) -> tuple[PlacedMark, ...]:
    bearings_deg = rng.uniform(0, 360) + np.cumsum(rng.uniform(25, 160, len(impressions)))
    return tuple(
        PlacedMark(impression, float(bearing_deg % 360), rng.uniform(0.25, 0.72))
        for impression, bearing_deg in zip(impressions, bearings_deg, strict=True)
    )


def _touching(
    marks: tuple[PlacedMark, ...], view: View, rng: np.random.Generator
) -> tuple[PlacedMark, ...]:
    """The same marks, with the second moved up against the first."""
    first, second, *others = marks
    apart_deg = math.degrees(rng.uniform(11, 12.5) / view.radius_mm(first.across))
    moved = replace(second, bearing_deg=(first.bearing_deg + apart_deg) % 360, across=first.across)
    return (first, moved, *others)

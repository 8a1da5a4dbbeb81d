"""A short stretch of sidewall with marks, strange ink and look-alikes, under any camera.

Swatches are quick to make and vary far more than one line's tires do, so the marks' classifier
is fitted on them. They share no rubber with the rendered tires that it is then tried on.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from linesvc.domain.findings import Ellipse, Tire
from linesvc.domain.frame import Frame, Pixels
from linesvc.domain.recipe import Recipe, Shape, Stamps
from sim.render.decals import DECALS, TEXEL_MM, Layers
from sim.render.impressions import any_color, any_impression, hold_dot
from sim.render.paint import Field, any_lettering, clouds, paint, turn
from sim.render.rubber import SIGNS, any_rubber
from sim.render.sensor import mosaic
from sim.render.stamp import Impression, paint_mark

_SIZE_MM = (230, 90)
_SLOTS_MM = [(x_mm, y_mm) for x_mm in (25, 70, 115, 160, 205) for y_mm in (24, 68)]


@dataclass(frozen=True)
class Swatch:
    """`marks` holds the x and y of each, and what was stamped there.

    `lookalikes` counts the other things on it, with a line of white lettering as one.
    """

    rgb: Pixels
    tire: Tire
    recipe: Recipe
    marks: list[tuple[float, float, Impression]]
    lookalikes: int = 0


def draw_swatch(
    seed: int, rubber: Pixels | None = None, marked: float = 0.45, dotted: float = 0.0
) -> Swatch:
    """`rubber` is a photograph to paint on.

    `marked` is the share of places that get a mark, and `dotted` that of the others that get a
    white hold dot, which is the hardest to tell from scrap and sheen.
    """
    rng = np.random.default_rng([seed, 14])
    mm_per_px = rng.uniform(0.33, 0.55) if rng.random() < 0.65 else rng.uniform(0.55, 1.1)
    recipe = Recipe(mm_per_px=mm_per_px, stamps=_any_stamps(rng))
    width, height = (2 * round(mm / mm_per_px / 2) for mm in _SIZE_MM)
    if rubber is None:
        picture = any_rubber((height, width), mm_per_px, rng)
    else:
        picture = np.asarray(cv2.resize(rubber, (width, height), interpolation=cv2.INTER_AREA))
    # So large a tire that this stretch of it is straight, with the conveyor along its shoulder.
    far_px, shoulder_px = 3000 / mm_per_px, round(6 / mm_per_px)
    picture[:shoulder_px] = rng.uniform(20, 240)
    radii = far_px - shoulder_px - 2 / mm_per_px, far_px - height + 2
    outer, bore = (Ellipse(width / 2, far_px, radius, radius, 0) for radius in radii)

    marks, slots, lookalikes = [], list(_SLOTS_MM), 0
    dimmest = min(0.65 + float(np.median(picture[::8, ::8])) / 400, 1.0)  # Lit as the rubber is.

    def stamp(mark: Impression, x_mm: float, y_mm: float) -> None:
        dabbed = mark.shape is Shape.SOLID_CIRCLE and abs(mark.scale - 1) > 0.1
        squeeze = np.diag(1 + rng.normal(0, 0.04 if dabbed else 0.015, 2) * (0, 1))
        placing = turn(rng.uniform(0, 180)) @ squeeze / mm_per_px
        paint_mark(picture, mark, x_mm / mm_per_px, y_mm / mm_per_px, placing)
        marks.append((x_mm / mm_per_px, y_mm / mm_per_px, mark))

    if rng.random() < 0.6:
        x_mm, y_mm, slots = *_write_brand(picture, mm_per_px, rng), slots[6:]
        lookalikes += 1
        if rng.random() < 0.7:
            mark = _any_mark(recipe, dimmest, rng, plain=True)
            stamp(mark, x_mm, y_mm)
    for slot_mm in slots:
        x_mm, y_mm = rng.uniform(-4, 4, 2) + slot_mm
        if rng.random() < marked:
            mark = _any_mark(recipe, dimmest, rng)
            stamp(mark, x_mm, y_mm)
            if abs(mark.scale - 1) < 0.1 and rng.random() < 0.2:
                apart_mm = recipe.stamps.solid_circle_mm * rng.uniform(0.95, 1.6)
                stamp(_any_mark(recipe, dimmest, rng, plain=True), x_mm - apart_mm, y_mm)
        elif dotted and rng.random() < dotted:
            ink, scale = (240 * rng.uniform(dimmest, 1),) * 3, math.exp(rng.uniform(-0.8, 0.82))
            dot = replace(hold_dot(rng), color="white", ink=ink, scale=scale, shading=rng.random())
            stamp(dot, x_mm, y_mm)
        else:
            lookalikes += 1
            placing = turn(rng.choice((4, 4, 90)) * rng.normal()) * TEXEL_MM / mm_per_px
            at_px, shading = np.array((x_mm, y_mm)) / mm_per_px, rng.uniform(0, 0.7)
            for coverage, color in LOOKALIKES[rng.integers(len(LOOKALIKES))](rng):
                paint(picture, coverage, color, at_px, placing, shading)
    tire = Tire(outer, bore, True, mm_per_px, 600)
    return Swatch(_exposed(picture, rng), tire, recipe, marks, lookalikes)


def _any_stamps(rng: np.random.Generator) -> Stamps:
    if rng.random() < 0.6:
        return Stamps()
    size_mm = rng.uniform(8, 14)
    ring_mm, square_mm, triangle_mm = size_mm * rng.uniform((0.95, 0.8, 1.1), (1.15, 1.0, 1.35))
    return Stamps(
        solid_circle_mm=size_mm,
        hollow_circle_mm=ring_mm,
        hole_mm=ring_mm * rng.uniform(0.35, 0.8),
        square_mm=square_mm,
        triangle_mm=triangle_mm,
    )


def _any_mark(
    recipe: Recipe, dimmest: float, rng: np.random.Generator, plain: bool = False
) -> Impression:
    """A `plain` one is of the stamp's size, and seldom much worn."""
    lot = 1.0 if plain else rng.random()
    if lot < 0.2:
        return replace(hold_dot(rng), shading=rng.uniform(0, 1), opacity=rng.uniform(0.75, 1))
    mark = replace(any_impression(rng), stamps=recipe.stamps, shading=rng.uniform(0, 1))
    ink = np.clip(
        recipe.inks[mark.color] + rng.uniform(-20, 15, 3) * (mark.color != "white"), 0, 255
    )
    mark = replace(
        mark, ink=tuple(ink * rng.uniform(dimmest, 1)), soft_mm=max(rng.normal(0, 0.3), 0)
    )
    nearly_whole = replace(mark, inked=min(rng.uniform(85, 110), 100))
    if lot < 0.27:
        return replace(
            nearly_whole, opacity=rng.uniform(0.3 if mark.color == "white" else 0.22, 0.7)
        )
    if lot < 0.33:
        return replace(mark, inked=min(rng.uniform(93, 110), 100), scale=rng.uniform(0.55, 1.4))
    if lot < 0.38:
        shape = Shape.HOLLOW_CIRCLE if rng.random() < 0.4 else mark.shape
        return replace(nearly_whole, ink=any_color(rng), color="unknown", shape=shape)
    if plain:
        return nearly_whole if rng.random() < 0.6 else mark
    return replace(mark, inked=rng.uniform(48, 80)) if lot > 0.85 else mark


def _write_brand(
    picture: Pixels, mm_per_px: float, rng: np.random.Generator
) -> tuple[float, float]:
    """White lettering on the left. Returns a place close beside it, in millimeters."""
    height_mm, top_mm = math.exp(rng.uniform(math.log(7), math.log(36))), rng.uniform(24, 34)
    text = "".join(rng.choice([*SIGNS, " "], 14)).strip()
    words = any_lettering(text, height_mm / mm_per_px, rng)[:, : round(112 / mm_per_px)]
    gaps = np.flatnonzero(words.max(axis=0) < 0.3)
    words = words[:, : gaps[-1] + 1] if len(gaps) and gaps[-1] > words.shape[1] / 2 else words
    rows, columns = words.shape
    at_px = (4 / mm_per_px + columns / 2, top_mm / mm_per_px + rows / 2)
    paint(picture, words, (rng.uniform(170, 245),) * 3, at_px, np.eye(2), rng.uniform(0, 0.7))
    clear_mm = rng.uniform(6, 12)
    if rng.random() < 0.4:
        return 4 + columns * mm_per_px + clear_mm, top_mm + height_mm * rng.random()
    return rng.uniform(15, 100), rng.choice((top_mm - clear_mm, top_mm + height_mm + clear_mm + 1))


def _exposed(picture: Pixels, rng: np.random.Generator) -> Pixels:
    gamma = rng.choice((1.0, 2.2))
    light = cv2.LUT(picture, np.arange(256, dtype=np.float32) ** np.float32(gamma))
    blurred = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.3, 1.25))
    seen = np.asarray(cv2.pow(blurred, 1 / gamma), np.float32)
    seen *= (rng.uniform(0.8, 1.1) * rng.uniform(0.93, 1.07, 3)).astype(np.float32)
    seen += rng.standard_normal(seen.shape, np.float32) * np.float32(rng.uniform(0.3, 4.5))
    pixels = seen.clip(0, 255).astype(np.uint8)
    if (lot := rng.random()) < 0.5:
        return Frame(mosaic(pixels), "BayerRG8").rgb()
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(75, 96))]
    file = cv2.imencode(".jpg", pixels[..., ::-1], quality)[1]
    return pixels if lot < 0.75 else np.asarray(cv2.imdecode(file, cv2.IMREAD_COLOR_RGB), np.uint8)


def _ragged(rng: np.random.Generator) -> Field:
    """A torn shape of 8 to 35 mm."""
    reach = rng.uniform(4, 16) / TEXEL_MM
    corners = int(rng.integers(5, 14))
    rim = np.exp(1j * np.sort(rng.uniform(0, math.tau, corners))) * rng.uniform(0.45, 1.1, corners)
    points = np.column_stack([rim.real, rim.imag * rng.uniform(0.4, 1)]) * reach + 90
    shape = np.zeros((181, 181), np.float32)
    cv2.fillPoly(shape, [points.astype(np.int32)], 1.0)
    return shape


def _damage(rng: np.random.Generator) -> Layers:
    """Gray scrap, the conveyor seen through a hole, or pale cords."""
    shape, level = _ragged(rng), rng.uniform(90, 235)
    if rng.random() < 0.4:  # Something round is damage too, if it is not as bright as ink.
        shape[:], level = 0, rng.uniform(90, 170)
        half = rng.uniform(6.8, 16) / TEXEL_MM * np.array((1, rng.uniform(0.6, 1)))
        cv2.ellipse(shape, (90, 90), half.astype(int).tolist(), 0, 0, 360, 1.0, -1)
    if rng.random() < 0.35:
        cords = np.sin(np.arange(181, dtype=np.float32) * rng.uniform(0.5, 1.1)) > rng.uniform(
            -0.5, 0.3
        )
        return [
            (shape, (15, 15, 15)),
            (shape * cords, (level + 20, level + 10, level * rng.uniform(0.65, 1))),
        ]
    uneven = np.clip(0.9 + rng.uniform(0, 0.2) * clouds(rng, shape.shape, rng.uniform(6, 60)), 0, 1)
    return [(shape * uneven, (level, level, level))]


def _smear(rng: np.random.Generator) -> Layers:
    """A glint, a stain, or a few specks of ink."""
    glow = np.zeros((181, 181), np.float32)
    if rng.random() < 0.25:
        for x, y in rng.integers(50, 130, (rng.integers(1, 5), 2)).tolist():
            cv2.circle(glow, (x, y), int(rng.integers(2, 8)), 1.0, -1)
        return [(glow, any_color(rng) if rng.random() < 0.6 else (235, 235, 230))]
    stain = rng.random() < 0.25
    if stain:
        glow = _ragged(rng) * np.clip(0.4 + 0.25 * clouds(rng, glow.shape, 12), 0, 1)
    else:
        cv2.ellipse(glow, (90, 90), rng.integers((8, 4), (60, 34)).tolist(), 0, 0, 360, 1.0, -1)
    side = 2 * int(rng.integers(3, 12) if stain else rng.integers(17, 36)) + 1
    glow = np.asarray(
        cv2.stackBlur(glow, (side, side)) * rng.uniform(0.3, 1 if stain else 2), np.float32
    )
    return [(glow.clip(0, 1), (200, rng.uniform(110, 170), 70) if stain else (255, 255, 255))]


def _stripe(rng: np.random.Generator) -> Layers:
    """A painted line, or a slip of paper."""
    if rng.random() < 0.4:
        return [(np.ones(rng.integers((30, 110), (200, 200)), np.float32), (225, 225, 220))]
    line = np.ones(rng.integers((5, 70), (22, 220)), np.float32)
    return [(line, any_color(rng) if rng.random() < 0.7 else (230, 230, 225))]


_DRAWN = [draw for draw, _, _ in DECALS.values()]
LOOKALIKES: list[Callable[[np.random.Generator], Layers]] = [
    *_DRAWN,
    *_DRAWN[1:],
    *(_damage, _damage, _smear, _smear, _stripe, _DRAWN[3], _DRAWN[3]),
]

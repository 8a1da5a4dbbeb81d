"""Worn marks on the rubber of rendered tires, each with the outline that the station would fit."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Frame, Pixels
from linesvc.training.networks.roughening import roughened
from linesvc.training.networks.stamping import add_neighbor, any_mark
from linesvc.vision.arrays import Floats
from linesvc.vision.marks.outline import Outline
from linesvc.vision.marks.reading import edge_of, lay_stamp, stamp_radius_mm
from linesvc.vision.marks.tile import TILE_PX, View, cut_tile
from linesvc.vision.marks.wear import intact_mark, wear_inputs
from sim.render.clutter import Clutter
from sim.render.picture import draw_unmarked, view_of
from sim.render.presets import any_scene
from sim.render.scene import Camera
from sim.render.sensor import mosaic
from sim.render.stamp import paint_mark

_TILES = 300
_WINDOW_PX = 72
_LEAST_OVERLAP = 0.7  # Of the fitted outline and the true one. No network mends a worse fit.

_Example = tuple[NDArray[np.float16], Floats, NDArray[np.float16], Floats]


def marks_on_a_tire(seed: int) -> list[NDArray[np.generic]]:
    """One row a mark: planes, facts, each pixel's true share, and the inked share and growth."""
    rng = np.random.default_rng([seed, 12])
    scene = any_scene(seed, 1)
    mm_per_px = rng.uniform(0.33, 0.47) if rng.random() < 0.8 else rng.uniform(0.47, 0.8)
    side_px = round(0.6 * scene.size.outer_diameter_mm / mm_per_px)
    scene = replace(
        scene,
        camera=Camera(side_px, side_px, mm_per_px),
        offset_mm=(scene.size.outer_diameter_mm / -4,) * 2,  # Only a quarter is in view.
        clutter=scene.clutter & {Clutter.RELEASE_FILM, Clutter.VENT_HAIRS, Clutter.BEAD_GLARE},
        next_tire_mm=None,
    )
    drawn, view, rows = draw_unmarked(scene), view_of(scene), []
    for _ in range(_TILES):
        x, y = view.spot(rng.uniform(3, 87), rng.uniform(0.12, 0.88))[0].tolist()
        bare, light = (
            cv2.getRectSubPix(each, (_WINDOW_PX,) * 2, (round(x), round(y)))
            for each in (drawn.picture, drawn.light)
        )
        rough = roughened(np.asarray(bare, np.uint8), np.asarray(light, np.float32), rng)
        rows.append(_example(*rough, view.mm_per_px, rng))
    return [np.array(column) for column in zip(*filter(None, rows), strict=True)]


def _example(
    bare: Pixels, light: Floats, mm_per_px: float, rng: np.random.Generator
) -> _Example | None:
    gamma, mark = 1.0 if rng.random() < 0.65 else 2.2, any_mark(rng)
    x, y = (_WINDOW_PX / 2 + rng.uniform(-0.5, 0.5, 2)).tolist()
    own, whole, stray = np.zeros((3, _WINDOW_PX, _WINDOW_PX, 1), np.uint8)
    stencil = replace(mark, ink=(255.0,), opacity=1)  # type: ignore[arg-type]
    paint_mark(own, stencil, x, y, 1 / mm_per_px)
    paint_mark(whole, replace(stencil, inked=100), x, y, 1 / mm_per_px)
    add_neighbor(stray, stencil, x, y, mm_per_px, rng)
    sheen = np.median(bare) * np.maximum(light**2 - 1, 0) * rng.uniform(0, 1)
    painted = ((light[..., None] * np.array(mark.ink) + sheen[..., None]) / 255) ** gamma
    linear = (bare / np.float32(255)) ** gamma
    linear += np.maximum(own * mark.opacity, stray) / 255 * (painted - linear)
    picture = _photographed(np.asarray(linear, np.float32), gamma, rng)

    moments, radius_mm = cv2.moments(own), stamp_radius_mm(mark.stamps)
    middle = np.divide([moments["m10"], moments["m01"]], moments["m00"])
    x, y = middle + rng.normal(0, 0.6 / mm_per_px, 2)
    tile = cut_tile(picture, x, y, radius_mm * rng.uniform(0.95, 1.1) / mm_per_px, View(mm_per_px))
    stated = gamma if rng.random() < 0.25 else None
    stamp = Outline.of_stamp(mark.shape, mark.stamps, tile.mm_per_px)
    # The station knows a tire's scale only roughly, unless it is told the width.
    assumed_mm_per_px = tile.mm_per_px * rng.lognormal(0, rng.choice((0, 0, 0.03)))
    assumed = Outline.of_stamp(mark.shape, mark.stamps, assumed_mm_per_px)
    if (fit := lay_stamp(edge_of(tile.without_gamma(stated)), assumed, 0)) is None:
        return None
    intact = intact_mark(fit.outline.distances((TILE_PX, TILE_PX)), fit)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    has, should_have = (
        cv2.warpAffine(each / np.float32(255), tile.to_patch, (TILE_PX, TILE_PX), None, flags)
        for each in (own, whole)
    )
    if np.minimum(intact, should_have).sum() < _LEAST_OVERLAP * max(
        intact.sum(), should_have.sum()
    ):
        return None
    # Just outside the true outline, a pixel takes after those inside.
    has, should_have = (
        each + 0.05 * cv2.GaussianBlur(each, (0, 0), 1.5) + 1e-5 for each in (has, should_have)
    )
    inputs = wear_inputs(tile, intact, fit, stated)
    numbers = mark.inked / 100, fit.outline.radius_px - mark.scale * stamp.radius_px
    return (
        inputs["planes"][0].astype(np.float16),
        inputs["facts"][0],
        (has / should_have).astype(np.float16),
        np.array(numbers, np.float32),
    )


def _photographed(linear: Floats, gamma: float, rng: np.random.Generator) -> Pixels:
    blur_px = rng.uniform(0.4, 1.15) if rng.random() < 0.9 else rng.uniform(1.15, 1.7)
    seen = 255 * cv2.GaussianBlur(linear, (0, 0), blur_px) ** (1 / gamma) * rng.uniform(0.75, 1.25)
    seen += rng.standard_normal(seen.shape, np.float32) * (0.7 * 7 ** rng.random())
    picture = np.clip(seen + 0.5, 0, 255).astype(np.uint8)
    if rng.random() < 0.5:
        picture = Frame(mosaic(picture), "BayerRG8").rgb()
    if rng.random() < 0.06:
        soft = cv2.GaussianBlur(picture, (0, 0), 1.3)
        picture = np.asarray(cv2.addWeighted(picture, 1.6, soft, -0.6, 0))
    if rng.random() < 0.22:
        options = cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(75, 97))
        file = cv2.imencode(".jpg", picture[..., ::-1], options)[1]
        picture = np.asarray(cv2.imdecode(file, cv2.IMREAD_COLOR_RGB))
    return picture

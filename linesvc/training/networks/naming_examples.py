"""Rendered tires full of marks and look-alikes, and the tiles that the station would cut there.

The pictures are never compressed, sharpened, paled, tinted, or coarser than can be graded. So
`mark_cameras` in the benchmarks shows how marks survive what the network has not met.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from linesvc.domain.findings import Tire
from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Recipe
from linesvc.training.networks.roughening import roughened
from linesvc.training.networks.stamping import add_neighbor, any_ink, any_mark
from linesvc.vision.arrays import Floats
from linesvc.vision.marks.ink import COLORED, WHITE, cells_of, ink_map
from linesvc.vision.marks.naming import NEITHER, SHAPES, WRITING, naming_inputs
from linesvc.vision.marks.pieces import pieces_of
from linesvc.vision.marks.reading import stamp_radius_mm
from linesvc.vision.marks.window import Window
from linesvc.vision.strip import Grid, Sidewall
from sim.render.clutter import Clutter
from sim.render.decals import DECALS, TEXEL_MM, Layers, look_alike, word
from sim.render.impressions import hold_dot
from sim.render.paint import paint, turn
from sim.render.picture import Unmarked, draw_unmarked, view_of
from sim.render.presets import any_scene
from sim.render.scene import Camera
from sim.render.sensor import photograph
from sim.render.stamp import Impression, paint_mark
from sim.render.view import View

_RECIPE = Recipe()
_APART_MM = 30
_MARK_SHARE = 0.5
_ROUGH_SHARE = 0.5
_WRITINGS = (*[Clutter.INSPECTOR_STAMP] * 2, *[Clutter.INK_LETTERS] * 2, Clutter.SQUARE_CODE)
_OF_THE_TIRE = {Clutter.RELEASE_FILM, Clutter.VENT_HAIRS, Clutter.BEAD_GLARE, Clutter.TREAD_STRIPES}

_Stamped = tuple[Impression, float, float]


def tiles_of_a_tire(seed: int) -> list[NDArray[np.generic]]:
    """Planes, facts and class: one row a tile."""
    rng, scene = np.random.default_rng([seed, 14]), any_scene(seed, 1)
    mm_per_px = rng.uniform(0.36, 0.55) if rng.random() < 0.55 else rng.uniform(0.55, 0.85)
    side_px = 2 * round(0.54 * scene.size.outer_diameter_mm / mm_per_px)
    gamma = 2.2 if rng.random() < 0.3 else 1.0
    camera = Camera(side_px, side_px, mm_per_px, gamma=gamma, bayer=rng.random() < 0.55)
    scene = replace(
        scene,
        camera=replace(
            camera, blur_px=0.4 * 4.5 ** rng.random(), noise=rng.uniform(0.7, 3) / gamma
        ),
        offset_mm=(0, 0),
        rubber_level=scene.rubber_level / gamma,
        clutter=scene.clutter & _OF_THE_TIRE,
        next_tire_mm=None,
    )
    drawn = draw_unmarked(scene)
    marks, written = _paint_all_over(drawn, view_of(scene), rng)
    rgb = photograph(drawn.picture, scene.camera, rng).rgb()
    tire = replace(drawn.truth.tire, mm_per_px=drawn.truth.tire.mm_per_px * rng.uniform(0.9, 1.1))
    return [np.array(each) for each in zip(*_tiles(rgb, tire, marks, written), strict=True)]


def _paint_all_over(
    drawn: Unmarked, view: View, rng: np.random.Generator
) -> tuple[list[_Stamped], Pixels]:
    """The marks, and where writing is (height, width, 1)."""
    rings = int((view.outer_mm - view.bore_mm) / _APART_MM)
    spots = [
        view.spot(bearing_deg, across + rng.uniform(-0.3, 0.3) / rings)[0]
        for across in (np.arange(rings) + 0.5) / rings
        for bearing_deg in np.arange(5, 360, math.degrees(_APART_MM / view.radius_mm(across)))
    ]
    written, cluttered = np.zeros((2, *drawn.light.shape, 1), np.uint8)
    marks: list[_Stamped] = []
    lots, reach_px = rng.random(len(spots)), round(_APART_MM / 2 / view.mm_per_px)
    for x, y in np.rint(spots).astype(int).tolist() if rng.random() < _ROUGH_SHARE else ():
        box = np.s_[y - reach_px : y + reach_px, x - reach_px : x + reach_px]
        drawn.picture[box], drawn.light[box] = roughened(drawn.picture[box], drawn.light[box], rng)
    for lot, at_px in sorted(zip(lots.tolist(), map(tuple, spots), strict=True), reverse=True):
        if lot > _MARK_SHARE:
            is_writing = rng.random() < 0.6
            layers = _writing(rng) if is_writing else look_alike(rng)
            if len(layers) == 1 and max(layers[0][0].shape) < 300 and rng.random() < 0.3:
                layers = [(layers[0][0], any_ink(rng))]
            placing = turn(rng.uniform(0, 360)) * TEXEL_MM / view.mm_per_px * rng.uniform(0.6, 1.1)
            for coverage, color in layers:
                paint(drawn.picture, coverage, color, at_px, placing, drawn.light)
            paint(written if is_writing else cluttered, layers[0][0], 255, at_px, placing)
        elif all(
            _share_near(each, at_px[0], at_px[1], 5 / view.mm_per_px) < 0.1
            for each in (written, cluttered)
        ):
            mark = any_mark(rng) if lot > 0.05 else hold_dot(rng)
            paint_mark(drawn.picture, mark, at_px[0], at_px[1], 1 / view.mm_per_px, drawn.light)
            beside = add_neighbor(drawn.picture, mark, at_px[0], at_px[1], view.mm_per_px, rng)
            marks += [(mark, at_px[0], at_px[1]), *([beside] if beside else [])]
    return marks, written


def _writing(rng: np.random.Generator) -> Layers:
    return word(rng) if rng.random() < 0.25 else DECALS[_WRITINGS[rng.integers(5)]][0](rng)


def _tiles(
    rgb: Pixels, tire: Tire, marks: list[_Stamped], written: Pixels
) -> Iterator[tuple[NDArray[np.float16], Floats, int]]:
    """A place at the rim of a mark has no right answer, and is left out."""
    maps, radius_mm = cells_of(Grid.of(tire)), stamp_radius_mm(_RECIPE.stamps)
    cells = ink_map(Sidewall(rgb, tire).color(maps))
    middles = np.array([complex(x, y) for _, x, y in marks])
    sizes_mm = np.array([2 * radius_mm * mark.scale for mark, _, _ in marks])
    for kind in (COLORED, WHITE):
        for piece in pieces_of(cells == kind, maps, tire.mm_per_px):
            for x, y, size_mm in piece.places(2 * radius_mm):
                away = abs(middles - complex(x, y)) * tire.mm_per_px / np.maximum(sizes_mm, 8)
                mark, *middle = marks[nearest := int(away.argmin())]
                if away[nearest] < 0.42:
                    name = SHAPES.index(mark.shape)
                    piece.left[piece.under_mark(middle[0], middle[1], sizes_mm[nearest])] = False
                elif away[nearest] < 0.7:
                    continue
                else:
                    is_writing = _share_near(written, x, y, 5 / tire.mm_per_px) > 0.08
                    name = WRITING if is_writing else NEITHER
                tile = Window.around(rgb, x, y, size_mm, tire, _RECIPE).tile()
                inputs = naming_inputs(tile, radius_mm)
                yield inputs["planes"][0].astype(np.float16), inputs["facts"][0], name


def _share_near(stencil: Pixels, x: float, y: float, reach_px: float) -> float:
    top, left = max(round(y - reach_px), 0), max(round(x - reach_px), 0)
    return float(stencil[top : round(y + reach_px), left : round(x + reach_px)].mean()) / 255

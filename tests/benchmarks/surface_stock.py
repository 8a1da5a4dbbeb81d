"""The rendered tires, sheets and decals of which the surface network's examples are made."""

import math
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace

import cv2
import numpy as np

from linesvc.domain.errors import InputError
from linesvc.domain.progress import silent
from linesvc.domain.recipe import Recipe
from linesvc.training.molds.survey import Survey
from linesvc.training.shelf import temporary_shelf
from linesvc.training.synthetic import defects, drawing, relief
from linesvc.training.synthetic.blemishes import blemishes
from linesvc.training.synthetic.decal import Decal, through_lens
from linesvc.training.synthetic.drawing import log_uniform, wander
from sim.render.clutter import Clutter
from sim.render.decals import DECALS
from sim.render.picture import render
from sim.render.presets import any_scene, line_scene
from sim.render.rubber import any_relief
from tests.benchmarks.molded_sheets import SHAPE, molded_sheet

SHEET_STEPS_PER_E, SHEET_PLAIN = 35, 150

_FIRST_MOLD, _TIRES = 5000, 10  # The benchmarks use other molds.
_INKED = (*[Clutter.INSPECTOR_STAMP] * 6, Clutter.INK_LETTERS, Clutter.SQUARE_CODE, Clutter.LABEL)


@dataclass
class Stock:
    """`tires` are comparisons. `bold` defects show on any mold, and `faint` on a known one."""

    tires: list
    sheets: list
    parts: list
    words: list
    harmless: list
    bold: list
    faint: list


def stock_of(molds):
    with ProcessPoolExecutor() as pool:
        lots = list(pool.map(_lot, range(molds)))
    return Stock(*([item for part in parts for item in part] for parts in zip(*lots, strict=True)))


def _lot(number):
    cv2.setNumThreads(1)
    rng = np.random.default_rng([number, 11])
    return _tires(_FIRST_MOLD + number, rng), [_sheet(rng) for _ in range(32)], *_decals(rng)


def _decals(rng):
    others = [draw(rng) for draw in (*(_anything,) * 5, _cut_through, _tape, _cord_window) * 16]
    return (
        [*relief.mold_parts(rng, 54), *relief.brand_names(rng, 16), *relief.channels(rng, 8)],
        [_white_word(rng) for _ in range(16)],
        [*blemishes(rng, 84), *(_inked(rng) for _ in range(20)), *(_sliver(rng) for _ in range(6))],
        [*defects.defects(rng, 240, faint_too=False), *defects.bold_cracks(rng, 160), *others],
        [*defects.defects(rng, 360, faint_too=True), *others],
    )


def _tires(mold, rng):
    """Those of one mold at one station, each beside what the others lead one to expect."""
    station = line_scene(mold, mold)
    if mold % 3 == 0:
        station = any_scene(mold, rng.uniform(2, 4))
        station = replace(station, mold=mold, next_tire_mm=None)
    scatter_deg = rng.choice((0, 180, 180))
    with temporary_shelf(Recipe(mm_per_px=station.camera.mm_per_px)) as shelf:
        tires = []
        for seed in rng.integers(2**40, size=_TIRES).tolist():
            clutter = {kind for kind in Clutter if rng.random() < 0.35} | {Clutter.LABEL}
            clutter -= {Clutter.CHALK, Clutter.WHITE_LETTERS}
            scene = replace(
                station,
                seed=seed,
                marks=line_scene(seed).marks,
                clutter=frozenset(clutter | (station.clutter & {Clutter.WHITE_LETTERS})),
                light_deg=rng.uniform(-1, 1) * scatter_deg,
                side_light=rng.uniform(0.3, 0.9),
            )
            with suppress(InputError):
                tires.append(shelf.add(str(seed), render(scene)[0]))
        whole = [tire for tire in tires if tire.coverage > 0.995]
        return [comparison for _, comparison in Survey(whole, silent).comparisons()]


def _sheet(rng):
    if rng.random() < 0.8:
        light = 1.9 * molded_sheet(rng)
    else:
        flat = any_relief(SHAPE, log_uniform(rng, 0.35, 0.9), rng)
        light = cv2.merge([cv2.GaussianBlur(flat, (0, 0), rng.uniform(0.5, 1))] * 3)
    steps = (light - np.median(light[::8, ::8])) * SHEET_STEPS_PER_E + SHEET_PLAIN
    return steps.clip(0, 255).astype(np.uint8)


def _inked(rng):
    gain, opacity, rubber = 1, 0, log_uniform(rng, 30, 100)
    for coverage, color in DECALS[rng.choice(_INKED)][0](rng):
        gain = gain + coverage * (np.mean(color) / rubber - gain)
        opacity = np.maximum(opacity, coverage)
    zoom = rng.uniform(0.33, 0.47)
    change, opacity = (
        np.pad(cv2.resize(np.float32(each), None, None, zoom, zoom, cv2.INTER_AREA), 4)
        for each in (gain - 1, opacity)
    )
    return Decal(through_lens(rng, change), opacity)


def _white_word(rng):
    white = drawing.lettering(rng, rng.integers(3, 8), rng.uniform(10, 34), rng.uniform(0, 0.12))
    return Decal(through_lens(rng, white * log_uniform(rng, 1.5, 6)), white)


def _tape(rng):
    """Longer than any stroke of a letter."""
    strip = drawing.rectangle(rng, rng.uniform(7, 24), rng.uniform(42, 150))
    return Decal(through_lens(rng, strip * log_uniform(rng, 0.5, 5)), strip)


def _sliver(rng):
    """The ground, a shadow or glare, in the outermost two millimeters."""
    path = wander(rng, log_uniform(rng, 6, 80), rng.normal(0, 0.02), 0)
    cover = drawing.strokes([path], rng.uniform(1, 4), rng.choice((0, 0.5)))
    change = log_uniform(rng, 0.5, 4) if rng.random() < 0.4 else -rng.uniform(0.3, 0.9)
    return Decal(through_lens(rng, cover * change), at_edge=True)


def _cut_through(rng):
    """As long and as straight as a joint of the mold, but far darker."""
    heading = rng.normal(math.pi / 2, 0.1) if rng.random() < 0.6 else rng.uniform(0, math.pi)
    path = wander(rng, rng.uniform(50, 170), heading, rng.choice((0, 0, 0.1)))
    gap = drawing.strokes([path], log_uniform(rng, 1.2, 7))
    return Decal(through_lens(rng, gap * -rng.uniform(0.7, 0.98)), gap * rng.integers(2))


def _cord_window(rng):
    """Unlike a label, it has no margin."""
    bare = np.pad(np.ones(rng.integers((20, 20), (70, 150)), np.float32), 6)
    cords = drawing.stripes(rng, bare.shape, log_uniform(rng, 1.1, 4.5)) > rng.uniform(-0.4, 0.5)
    gain = np.where(cords, log_uniform(rng, 2, 5.5), rng.uniform(0.3, 1))
    return Decal(through_lens(rng, bare * (gain - 1)), bare)


def _anything(rng):
    """Shapes of any tone and texture in a heap, so that damage need not be of a known kind."""
    size_mm = log_uniform(rng, 11, rng.choice((30, 60)))
    shapes = [drawing.lump(rng, size_mm)]
    for _ in range(rng.integers(0, 3)):
        path = wander(rng, size_mm * rng.uniform(0.6, 1.5), rng.uniform(0, math.pi), rng.random())
        stroke = drawing.strokes([path], log_uniform(rng, 1.2, 6))
        shapes.append(stroke if rng.random() < 0.5 else drawing.lump(rng, size_mm * 0.6))
    canvas = np.max([each.shape for each in shapes], axis=0) + 6
    gain, opacity = np.ones(canvas, np.float32), np.zeros(canvas, np.float32)
    for shape in shapes:
        corner = rng.integers(canvas - shape.shape)
        cover = np.pad(shape, np.column_stack([corner, canvas - shape.shape - corner]))
        if rng.random() < 0.3:
            tone, depth, grain_mm = rng.normal(0, 0.2), rng.uniform(0.22, 0.5), rng.uniform(0.8, 3)
        else:
            tone = rng.uniform(0.3, 1.5) * rng.choice((1, -1))
            depth, grain_mm = log_uniform(rng, 0.02, 0.4), log_uniform(rng, 0.8, 12)
        gain += cover * (np.exp(tone + depth * drawing.grain(rng, canvas, grain_mm)) - gain)
        opacity = np.maximum(opacity, cover)
    return Decal(through_lens(rng, gain - 1), opacity, at_edge=rng.random() < 0.25)

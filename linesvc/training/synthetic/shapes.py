"""Synthetic defects and harmless things for the shape map. Each is drawn as a height in mm."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from linesvc.training.synthetic import drawing
from linesvc.training.synthetic.decal import Decal
from linesvc.training.synthetic.drawing import log_uniform, wander
from linesvc.vision.arrays import Floats
from linesvc.vision.shape import height_of
from linesvc.vision.strip import STRIP_MM_PER_PX

_STEPS_PER_SLOPE = (50, 170)  # Low lamps and glossy rubber show a slope most.
_FILM_SLOPE_STEPS = 9
_FILM_MM = 0.4  # Relief shows through what is thinner.
_MARGIN_PX = 10

_Painter = Callable[[Generator], Decal]


def shape_defects(rng: Generator, count: int) -> list[Decal]:
    painters = (*[_dome] * 4, *[_step] * 4, _groove, _groove, _ridge, _rough)
    return _painted(rng, painters, count)


def shape_blemishes(rng: Generator, count: int) -> list[Decal]:
    painters = (_vent_hair, _vent_hair, _flash, _flash, _date_code, _film, _film, _stray_edge)
    return [replace(each, harmless=True) for each in _painted(rng, painters, count)]


def _painted(rng: Generator, painters: tuple[_Painter, ...], count: int) -> list[Decal]:
    return [painters[index % len(painters)](rng) for index in range(count)]


def _seen(rng: Generator, height_mm: Floats, opacity: Floats | None = None) -> Decal:
    """As the shape map shows it."""
    soft = cv2.GaussianBlur(np.pad(height_mm, _MARGIN_PX), (0, 0), rng.uniform(0.5, 1))
    gain = -log_uniform(rng, *_STEPS_PER_SLOPE) / STRIP_MM_PER_PX / 2
    right, down = (cv2.Sobel(soft, cv2.CV_32F, x, 1 - x, ksize=1, scale=gain) for x in (1, 0))
    steps = height_of(np.asarray(right), np.asarray(down)) - np.float32(128)
    steps *= drawing.fading(steps.shape)
    return Decal(steps, None if opacity is None else np.pad(opacity, _MARGIN_PX))


def _dome(rng: Generator) -> Decal:
    """A blister, or a dent."""
    radius_mm = log_uniform(rng, 4.5, 30)
    shape, heading = (round(3 * radius_mm),) * 2, rng.uniform(0, np.pi)
    along, across = (drawing.ramp(shape, heading + turn) / radius_mm for turn in (0, np.pi / 2))
    out = along**2 + (across / rng.uniform(0.6, 1)) ** 2
    peak_mm = log_uniform(rng, 0.6, 2.5) * max(radius_mm / 14, 1) * rng.choice((1, 1, 1, -1))
    return _seen(rng, np.asarray(peak_mm * np.maximum(1 - out, 0) ** rng.uniform(0.8, 2), "f4"))


def _step(rng: Generator) -> Decal:
    """Rubber that is missing or never reached the mold, or something that lies on it.

    However thin it is, it has a sharp border all around.
    """
    area = drawing.lump(rng, log_uniform(rng, 10, 60))
    height_mm = log_uniform(rng, 0.12, 2) * float(rng.choice((-1, 1)))
    return _seen(rng, area * height_mm, area if abs(height_mm) > _FILM_MM else None)


def _groove(rng: Generator) -> Decal:
    path = wander(rng, log_uniform(rng, 18, 120), rng.uniform(0, np.pi), rng.uniform(0, 1))
    return _seen(rng, drawing.strokes([path], log_uniform(rng, 1.2, 6)) * -log_uniform(rng, 0.7, 2))


def _ridge(rng: Generator) -> Decal:
    """Broader than flash: a fold, or a cord that shows through."""
    path = wander(rng, log_uniform(rng, 18, 100), rng.uniform(0, np.pi), rng.uniform(0, 0.5))
    return _seen(rng, drawing.strokes([path], log_uniform(rng, 3, 12)) * log_uniform(rng, 0.7, 2))


def _rough(rng: Generator) -> Decal:
    area = drawing.lump(rng, log_uniform(rng, 14, 90))
    grain_mm = log_uniform(rng, 1.5, 8)
    waves = drawing.grain(rng, area.shape, grain_mm) * log_uniform(rng, 0.2, 0.5) * grain_mm**0.5
    return _seen(rng, area * waves, area)


def _vent_hair(rng: Generator) -> Decal:
    path = wander(rng, rng.uniform(1.5, 7.5), rng.uniform(0, np.pi), 0.4)
    return _seen(rng, drawing.strokes([path], rng.uniform(0.6, 1.4)) * rng.uniform(0.4, 1.2))


def _flash(rng: Generator) -> Decal:
    radial = rng.random() < 0.3
    path = wander(rng, rng.uniform(8, 45 if radial else 90), radial * np.pi / 2, 0)
    fin = drawing.strokes([path], rng.uniform(0.5, 1), 0.3) * rng.uniform(0.2, 0.9)
    return replace(_seen(rng, fin), at_edge=radial)


def _date_code(rng: Generator) -> Decal:
    digits = drawing.lettering(rng, rng.integers(2, 5), rng.uniform(4, 8), rng.uniform(0, 0.06))
    return _seen(rng, (digits - int(rng.integers(2)) * digits[:, ::-1]) * rng.uniform(0.2, 0.6))


def _film(rng: Generator) -> Decal:
    """Film and soap change how much of the light is sheen, and sheen reads as a slope."""
    shape = tuple(round(log_uniform(rng, 40, 150)) for _ in range(2))
    cloud = drawing.grain(rng, shape, log_uniform(rng, 11, 50)) + rng.uniform(-0.8, 0.6)
    cloud -= 3 * (1 - drawing.fading(shape))
    film = np.pad((cloud * rng.uniform(0.6, 1.5)).clip(0, 1), _MARGIN_PX)
    right, down = (film * np.float32(each) for each in rng.normal(0, _FILM_SLOPE_STEPS, 2))
    return Decal(height_of(right, down) - np.float32(128))


def _stray_edge(rng: Generator) -> Decal:
    """The ground, whose shadows read as steep slopes."""
    along, across = np.hanning(int(log_uniform(rng, 30, 400))), np.hanning(rng.integers(6, 24))
    steps = np.outer(across, along) * rng.uniform(-30, 30)
    return Decal(steps.astype(np.float32), at_edge=True)

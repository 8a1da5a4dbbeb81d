"""Harmless things that differ from tire to tire. A few dozen tires show only some of them."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from linesvc.training.synthetic import drawing
from linesvc.training.synthetic.decal import Decal, through_lens
from linesvc.training.synthetic.drawing import log_uniform, wander
from linesvc.vision.strip import STEPS_PER_E


def blemishes(rng: Generator, count: int) -> list[Decal]:
    painters = [painter for painter, share in _PAINTERS.items() for _ in range(share)]
    return [replace(painters[index % len(painters)](rng), harmless=True) for index in range(count)]


def _dust(rng: Generator) -> Decal:
    specks = [np.tile(rng.random(2) * 40, (2, 1)) for _ in range(int(log_uniform(rng, 1, 40)))]
    cover = drawing.strokes(specks, log_uniform(rng, 0.5, 3 if len(specks) < 20 else 1.5))
    cover *= (0.7 + 0.4 * drawing.grain(rng, cover.shape, 4)).clip(0.1, 1)
    change = (
        log_uniform(rng, 0.4, 5)
        if len(specks) > 4 or rng.random() < 0.6
        else -rng.uniform(0.2, 0.6)
    )
    return Decal(through_lens(rng, cover * change))


def _vent_hair(rng: Generator) -> Decal:
    path = wander(rng, rng.uniform(1.5, 7.5), rng.uniform(0, np.pi), 0.4)
    hair = drawing.strokes([path], rng.uniform(0.6, 1.4))
    shadow = np.roll(hair, rng.integers(-1, 2, 2), (0, 1))
    change = hair * rng.choice((0, rng.uniform(0.1, 0.8))) - shadow * rng.uniform(0.1, 0.75)
    return Decal(through_lens(rng, change))


def _film(rng: Generator) -> Decal:
    """Release agent: pale clouds, with no sharp edge and no shadow."""
    cloud_mm = log_uniform(rng, 11, 60)
    shape = tuple(round(cloud_mm * rng.uniform(3, 5)) for _ in range(2))
    cloud = drawing.grain(rng, shape, cloud_mm) + rng.uniform(-0.5, 1)
    cloud -= 3 * (1 - drawing.fading(shape))
    film = cv2.GaussianBlur((cloud * rng.uniform(0.6, 1.5)).clip(0, 1), (0, 0), 1.2)
    return replace(_veil(rng, film * rng.uniform(0.3, 0.9)), at_edge=rng.random() < 0.2)


def _spot_of_film(rng: Generator) -> Decal:
    """So small that only its soft edge tells it from a scrap."""
    radius_mm, heading = log_uniform(rng, 5, 16), rng.uniform(0, np.pi)
    shape = (round(5 * radius_mm),) * 2
    along, across = (drawing.ramp(shape, heading + turn) / radius_mm for turn in (0, np.pi / 2))
    dome = np.maximum(1 - (along / rng.uniform(1, 1.8)) ** 2 - across**2, 0) ** rng.uniform(1, 2)
    return _veil(rng, dome * min(rng.uniform(0.015, 0.075) * radius_mm, 0.8))


def _veil(rng: Generator, paler: ArrayLike) -> Decal:
    """Some of its light is added to the rubber's, and that takes contrast from the relief."""
    steps = through_lens(rng, paler)
    added = rng.choice((0, rng.random()))
    return Decal(steps, np.asarray(added * -np.expm1(-steps / STEPS_PER_E), np.float32))


def _moire(rng: Generator) -> Decal:
    """Hatching beats with the pixels, differently at each turn. A scuff has no such order."""
    area = cv2.blur(drawing.lump(rng, log_uniform(rng, 20, 90)), (5, 5))
    stripes = drawing.stripes(rng, area.shape, log_uniform(rng, 1.7, 6))
    return Decal(np.asarray(area * stripes * log_uniform(rng, 2, 7), np.float32))


def _date_code(rng: Generator) -> Decal:
    """What one week's digits leave when they are compared with another's."""
    digits = drawing.lettering(rng, rng.integers(2, 5), rng.uniform(4, 8), rng.uniform(0, 0.06))
    relief = digits - rng.choice((0, 1)) * digits[:, ::-1]
    return Decal(through_lens(rng, drawing.embossed(rng, relief) * rng.uniform(0.12, 0.45)))


def _flash(rng: Generator) -> Decal:
    """A straight, thin fin along a joint of the mold: around it, or between its tread segments."""
    radial = rng.random() < 0.3
    path = wander(rng, rng.uniform(8, 45 if radial else 90), radial * np.pi / 2, 0)
    fin = drawing.strokes([path], rng.uniform(0.5, 1), 0.3)
    shadow = np.roll(fin, rng.choice((-1, 1)), (0, 1)) * rng.uniform(0, 1)
    change = fin * rng.choice((0, 1, 1)) - shadow
    return Decal(through_lens(rng, change * rng.uniform(0.1, 0.45)), at_edge=radial)


def _edge(rng: Generator) -> Decal:
    """The ground or the liner, where the tire's edge strays from the fitted ellipse."""
    along, across = np.hanning(int(log_uniform(rng, 38, 400))), np.hanning(rng.integers(4, 12))
    change = log_uniform(rng, 0.3, 4) if rng.random() < 0.45 else -rng.uniform(0.2, 0.8)
    streak = Decal(through_lens(rng, np.pad(np.outer(across, along), 3) * change))
    return replace(streak, at_edge=True)


def _glint(rng: Generator) -> Decal:
    """Glare on a ridge, mostly near the bead or the shoulder. It fades out softly."""
    along, across = (np.hanning(int(log_uniform(rng, *px))) ** 2 for px in ((18, 300), (5, 33)))
    inward = int(log_uniform(rng, 1, 60))
    glint = np.pad(np.outer(across, along), ((0, 2 * inward), (0, 0)))
    return Decal(
        through_lens(rng, np.maximum(glint, glint[::-1]) * log_uniform(rng, 0.5, 6)), at_edge=True
    )


_PAINTERS = {
    _dust: 2,
    _vent_hair: 2,
    _film: 3,
    _spot_of_film: 2,
    _date_code: 1,
    _flash: 2,
    _edge: 1,
    _glint: 2,
    _moire: 1,
}

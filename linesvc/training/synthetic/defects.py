"""Synthetic defects. Bold ones stand out from any mold; faint ones only from a known one."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from linesvc.training.synthetic import drawing
from linesvc.training.synthetic.decal import Decal, through_lens
from linesvc.training.synthetic.drawing import log_uniform, wander
from linesvc.vision.arrays import Floats
from linesvc.vision.strip import STEPS_PER_E

# Through the lens. What a poor fit leaves, or else the shaded edge of a letter, is seldom as dark.
_FAINT_STEPS = 6
_BOLD_STEPS = 23


def defects(rng: Generator, count: int, faint_too: bool) -> list[Decal]:
    odds = np.divide([*_PAINTERS.values()], sum(_PAINTERS.values()))
    painters = [[*_PAINTERS][index] for index in rng.choice(len(odds), count, p=odds)]
    return [painter(rng, faint_too and rng.random() < 0.65) for painter in painters]


def _crack(rng: Generator, faint: bool) -> Decal:
    thin = faint or rng.random() < 0.5  # The thin ones are the hard ones.
    width_mm = log_uniform(rng, 0.7 if faint else 0.85, 1.5 if thin else 3)
    darkening = log_uniform(rng, 0.16, 0.55) if faint else rng.uniform(0.55, 0.95)
    # What is shorter looks like a vent hair.
    shortest_mm = 13 if width_mm * darkening > 1 else 19
    heading = _heading(rng)
    cut = darkening > 0.68 and width_mm > 1  # Only so bold a line may be as smooth as a groove.
    jaggedness = rng.choice((0, 0.2, 0.6, 1)) if cut else rng.uniform(0.4, 1)
    paths = [wander(rng, log_uniform(rng, shortest_mm, 70), heading, jaggedness)]
    for _ in range(rng.choice((0, 0, 0, 1, 2))):
        branch = wander(rng, rng.uniform(3, 12), heading + rng.normal(0, 0.8), 1)
        paths.append(branch - branch[0] + rng.choice(paths[0]))
    gap = drawing.strokes(paths, width_mm, rng.choice((0, 0.3, 0.5)))
    crack = _opening(rng, gap, darkening)
    visible = crack.steps.min() < -(_FAINT_STEPS if faint else _BOLD_STEPS)
    return crack if visible else _crack(rng, faint)


def _heading(rng: Generator) -> float:
    """Often around or across the sidewall, as ribs and flash run."""
    if rng.random() < 0.35:
        return float(rng.choice((0, 0, np.pi / 2)) + rng.normal(0, 0.12))
    return rng.uniform(0, np.pi)


def _split(rng: Generator, faint: bool) -> Decal:
    length_mm = log_uniform(rng, 40, 320)
    heading, jaggedness = rng.normal(0, 12 / length_mm), rng.uniform(0, 25 / length_mm)
    path = wander(rng, length_mm, heading, jaggedness)
    width_mm = log_uniform(rng, 1.5, 8)
    gap = drawing.strokes([path], width_mm, rng.choice((0, 0.5)))
    darkening = rng.uniform(0.35 if faint else 0.6, 0.95)
    return _opening(rng, gap, darkening)


def _cut_edge(rng: Generator, faint: bool) -> Decal:
    """Only half of it falls on the sidewall."""
    path = wander(rng, log_uniform(rng, 20, 50), rng.normal(np.pi / 2, 0.3), rng.uniform(0, 0.4))
    gap = drawing.strokes([path], log_uniform(rng, 1.3, 4))
    cut = _opening(rng, gap, rng.uniform(0.5 if faint else 0.7, 0.95))
    return replace(cut, at_edge=True)


def _piece(rng: Generator) -> Floats:
    """The shape of a hole or of foreign matter: a lump, a sheet, a tape, a chip or a crumb."""
    size_mm = log_uniform(rng, 9.5, 50)
    match rng.integers(10):
        case 0:
            return drawing.lump(rng, rng.uniform(50, 170))
        case 5:
            return drawing.rectangle(rng, rng.uniform(25, 90), rng.uniform(50, 170))
        case 1 | 4:
            path = wander(rng, log_uniform(rng, 25, 130), rng.uniform(0, np.pi), 0)
            return drawing.strokes([path], log_uniform(rng, 5, 20))
        case 6 | 7:
            path = wander(rng, log_uniform(rng, 9, 25), _heading(rng), rng.uniform(0, 0.6))
            return drawing.strokes([path], rng.uniform(3, 6))
        case 2 | 3:
            smooth = cv2.blur(drawing.lump(rng, size_mm + 2), (9, 9))
            ragged = smooth * (1 + 0.5 * drawing.grain(rng, smooth.shape, log_uniform(rng, 2, 6)))
            return np.asarray(ragged > 0.5, np.float32)
    return drawing.lump(rng, size_mm)


def _pit(rng: Generator, faint: bool) -> Decal:
    pit = _piece(rng)
    pit *= 1 + rng.choice((0, 0.1, 0.25)) * drawing.grain(rng, pit.shape, log_uniform(rng, 1, 5))
    darkening = rng.uniform(0.28 if faint else 0.36, 0.95)
    return _opening(rng, pit, darkening)


def _opening(rng: Generator, gap: Floats, darkening: float) -> Decal:
    """It either dims what it crosses or has a floor of its own. One lip may catch the light."""
    lip = np.roll(gap, rng.integers(-2, 3, 2), (0, 1)) * (1 - gap.clip(0, 1))
    change = lip * rng.choice((0, rng.uniform(0.05, 0.4))) - gap * darkening
    opacity = gap.clip(0, 1) if rng.random() < 0.4 else None
    return Decal(through_lens(rng, change), opacity)


def _crack_field(rng: Generator, faint: bool) -> Decal:
    """Short cracks that lean one way, and fork."""
    size_mm, heading = np.exp(rng.uniform(np.log(12), np.log(70), 2)), rng.uniform(0, np.pi)
    length_mm, scatter = log_uniform(rng, 3, 14), rng.uniform(0.1, 0.8)
    shapes = [
        wander(rng, length_mm * rng.uniform(0.5, 1.5), rng.normal(heading, scatter), 1)
        for _ in range(12)
    ]
    forks = [wander(rng, 3, heading + turn, 1) for turn in (-1, 1)]
    paths = []
    for place in range(int(size_mm.prod() * log_uniform(rng, 0.1, 0.45) / length_mm) + 7):
        paths.append(shapes[place % len(shapes)] + rng.random(2) * size_mm)
        if place % 3 == 0:
            paths.append(paths[-1][-1] + forks[place % 2])
    gaps = drawing.strokes(paths, rng.uniform(0.3 if faint else 0.6, 1))
    darkening = log_uniform(rng, 0.15, 0.6) if faint else rng.uniform(0.65, 0.95)
    return _opening(rng, gaps, darkening)


def _scrap(rng: Generator, faint: bool) -> Decal:
    """Or a sheet."""
    piece = _piece(rng)
    pattern = log_uniform(rng, 0.02, 0.3) * drawing.grain(rng, piece.shape, log_uniform(rng, 1, 8))
    gain = log_uniform(rng, 1.3 if faint else 1.4, 6) * (1 + pattern)
    rim = cv2.dilate(piece, np.ones((rng.choice((1, 1, 4, 7)),) * 2, np.uint8)) - piece
    steps = through_lens(rng, piece * (gain - 1) - rim * rng.uniform(0.3, 0.8))
    return Decal(steps, piece)


def _abrasion(rng: Generator, faint: bool) -> Decal:
    """Torn or porous rubber, which has no order as molded textures do."""
    patch = drawing.lump(rng, log_uniform(rng, 13, 70))
    rough = drawing.grain(rng, patch.shape, log_uniform(rng, 0.8, 3))
    change = rough * rng.uniform(0.15 if faint else 0.3, 0.55) + rng.uniform(-0.2, 0.3)
    return Decal(through_lens(rng, patch * change), patch)


def _scuff(rng: Generator, faint: bool) -> Decal:
    """Pale, and streaked one way. Flash is one line, and film and glare have no streaks."""
    area = drawing.lump(rng, log_uniform(rng, 16, 60))
    across = drawing.ramp(area.shape, _heading(rng) + np.pi / 2) / rng.uniform(0.8, 2)
    streaks = np.interp(across, np.arange(-99, 100), rng.standard_normal(199))
    tone = log_uniform(rng, 0.15, 0.6) if faint else rng.uniform(0.5, 1)
    change = np.maximum(tone + streaks * rng.uniform(0.08, 0.22), 0)
    return Decal(through_lens(rng, area * change))


def _anything(rng: Generator, faint: bool) -> Decal:
    """A bold pattern of any size and fineness, which stands for what nobody has foreseen."""
    area = drawing.lump(rng, size_mm := log_uniform(rng, 25, 150))
    pattern = drawing.grain(rng, area.shape, rng.uniform(3, min(size_mm / 3, 20)))
    steps = STEPS_PER_E * (pattern * log_uniform(rng, 0.12, 0.6) + rng.normal(0, 0.12))
    return Decal(np.asarray(cv2.GaussianBlur(area * steps, (3, 3), 0), np.float32), area)


def _opening_on_rollers(rng: Generator, faint: bool) -> Decal:
    """A hole right through, which shows bright steel and the dark gaps between."""
    hole = drawing.lump(rng, log_uniform(rng, 11, 60))
    phase = drawing.ramp(hole.shape, rng.uniform(0, 7)) / log_uniform(rng, 20, 100) + rng.random()
    steel = log_uniform(rng, 1.7, 5) * (0.6 + 0.4 * np.sin(2 * np.pi * phase))
    gain = np.where(phase % 1 < 0.6, steel, rng.uniform(0.2, 0.8))
    steps = through_lens(rng, hole * (gain - 1))
    if abs(steps).max() < 22:
        return _pit(rng, faint)
    return Decal(steps, hole)


def _missing_edge(rng: Generator, faint: bool) -> Decal:
    """A bite, of which half falls on the sidewall. The ground in it may be partly in glare."""
    bite = drawing.lump(rng, log_uniform(rng, 15, 55))
    across = drawing.ramp(bite.shape, rng.uniform(0, 7)) / (len(bite) / 4)
    tone = log_uniform(rng, 0.3, 1.6) * rng.choice((-1, -1, 1))
    gain = np.exp(tone * (1 + rng.uniform(0, 0.8) * across))
    if rng.random() < 0.4:
        gain[across > rng.uniform(0.1, 0.6)] = log_uniform(rng, 1.5, 4)
    steps = through_lens(rng, bite * (gain - 1))
    return Decal(steps, bite, at_edge=True)


def _cords(rng: Generator, faint: bool) -> Decal:
    bare = drawing.lump(rng, log_uniform(rng, 11, 60))
    cords = drawing.stripes(rng, bare.shape, log_uniform(rng, 1.3, 4)) > rng.uniform(-0.4, 0.7)
    gain = np.where(cords, log_uniform(rng, 1.7 if faint else 2.4, 5.5), rng.uniform(0.3, 1))
    steps = through_lens(rng, bare * (gain - 1))
    return Decal(steps, bare)


def _wire(rng: Generator, faint: bool) -> Decal:
    path = wander(rng, log_uniform(rng, 14, 100), _heading(rng), rng.uniform(0, 0.6))
    wire = drawing.strokes([path], log_uniform(rng, 0.6, rng.choice((1.2, 2.5))))
    shadow = np.roll(wire, rng.integers(-2, 3, 2), (0, 1)) * (1 - wire) * rng.uniform(0, 0.5)
    steps = through_lens(rng, wire * log_uniform(rng, 0.9 if faint else 1.5, 5) - shadow)
    return Decal(steps, wire)


def _blister(rng: Generator, faint: bool) -> Decal:
    """A dome: lit on one flank and shaded on the other, or darker all around in a ring light."""
    radius_mm, heading = log_uniform(rng, 5.5, 30), rng.uniform(0, 2 * np.pi)
    shape = (round(4 * radius_mm),) * 2
    along, across = (drawing.ramp(shape, heading + turn) / radius_mm for turn in (0, np.pi / 2))
    out = along**2 + (across / rng.uniform(0.7, 1.2)) ** 2
    steepness = np.maximum(1 - out, 0) ** log_uniform(rng, 0.3, 2.5)
    light = steepness * (along - rng.choice((0, 0, 0.5, 2)) * (out - rng.uniform(0, 0.3)))
    change = light / abs(light).max() * rng.uniform(0.16 if faint else 0.25, 0.6)
    return Decal(through_lens(rng, change))


def _dome(rng: Generator, faint: bool) -> Decal:
    """A blister under a light from above: a highlight, with shade all around it."""
    radius_mm = log_uniform(rng, 6, 25)
    shape = (round(4.5 * radius_mm),) * 2
    out = np.hypot(drawing.ramp(shape, 0), drawing.ramp(shape, np.pi / 2)) / radius_mm
    top = np.exp(-((out / rng.uniform(0.3, 0.7)) ** 2)) * rng.uniform(0.2, 1)
    flank = np.exp(-(((out - 1) / rng.uniform(0.12, 0.3)) ** 2))
    steps = through_lens(rng, top - flank * rng.uniform(0.2 if faint else 0.3, 0.6))
    return Decal(steps)


def _ring_cut(rng: Generator, faint: bool) -> Decal:
    """As straight as a rib, and darker than any."""
    path = wander(rng, log_uniform(rng, 20, 120), 0, 0)
    gap = drawing.strokes([path], log_uniform(rng, 0.9, 2.5))
    return _opening(rng, gap, rng.uniform(0.5 if faint else 0.7, 0.95))


def _stain(rng: Generator, faint: bool) -> Decal:
    """Broad, with a soft edge. Along the ring, it is a band."""
    if rng.random() < 0.5:
        area = drawing.strokes(
            [wander(rng, rng.uniform(220, 550), 0, 0)], 4 + 150 * rng.random() ** 2
        )
        change = rng.choice((-0.6, 1.0))
    else:
        area, change = drawing.lump(rng, log_uniform(rng, 20, 160)), rng.choice((-0.6, -0.6, 1.3))
    softest_pale_px = 2.5 if change > 1 else 5.5  # A softer pale cloud is release film.
    blur_px = log_uniform(rng, 0.8, softest_pale_px if change > 0 else 16)
    soft = cv2.GaussianBlur(np.pad(area, round(2.5 * blur_px)), (0, 0), blur_px)
    soft = soft / soft.max()  # Next to nothing would make a defect of the vent hair under it.
    return Decal(through_lens(rng, soft * change * rng.uniform(0.35 if faint else 0.7, 1)))


def _bare(rng: Generator, faint: bool) -> Decal:
    """Rubber that has none of the mold's relief, and may have a rim and a sheen of its own."""
    if not faint:
        return _pit(rng, faint)
    area = drawing.lump(rng, log_uniform(rng, 14, 120))
    rim = drawing.embossed(rng, area) * rng.choice((0, rng.uniform(0.2, 0.7)))
    return Decal(through_lens(rng, rim + area * rng.normal(0, 0.15)), area)


def _patch(rng: Generator, faint: bool) -> Decal:
    """Another finish with a sharp border: a little paler or darker, and perhaps streaked."""
    if not faint:
        return _scrap(rng, faint)
    area = drawing.lump(rng, log_uniform(rng, 9.5, 55))
    texture = drawing.grain(rng, area.shape, log_uniform(rng, 1, 3))
    if rng.random() < 0.5:
        streaks = drawing.stripes(rng, area.shape, log_uniform(rng, 1.2, 5))
        texture = streaks * drawing.grain(rng, area.shape, 8)
    tone = log_uniform(rng, 0.15, 0.8) if rng.random() < 0.7 else -log_uniform(rng, 0.1, 0.35)
    change = tone + texture * rng.choice((0, rng.uniform(0.04, 0.2)))
    rim = drawing.embossed(rng, area) * rng.choice((0, rng.uniform(0.1, 0.4)))
    soft = cv2.blur(area, (int(rng.integers(1, 3)),) * 2)
    return Decal(through_lens(rng, soft * change + rim), area if rng.random() < 0.4 else None)


_PAINTERS: dict[Callable[[Generator, bool], Decal], int] = {
    _crack: 44,
    _patch: 44,
    _split: 2,
    _ring_cut: 14,
    _stain: 20,
    _anything: 32,
    _bare: 22,
    _cut_edge: 2,
    _pit: 5,
    _crack_field: 26,
    _scrap: 12,
    _opening_on_rollers: 2,
    _missing_edge: 18,
    _cords: 3,
    _wire: 7,
    _blister: 3,
    _dome: 1,
    _abrasion: 5,
    _scuff: 12,
}

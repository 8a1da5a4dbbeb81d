"""Made-up parts of molds, so that the general check knows more than the line has made so far."""

import cv2
import numpy as np
from numpy.random import Generator

from linesvc.domain.frame import Pixels
from linesvc.training.synthetic import drawing
from linesvc.training.synthetic.decal import Decal, through_lens
from linesvc.training.synthetic.drawing import log_uniform
from linesvc.vision.surface.shading import PLAIN
from linesvc.vision.surface.svm import Floats

_PIECE_PX, _EDGE_PX = 256, 6


def mold_parts(rng: Generator, count: int) -> list[Decal]:
    usual = (_lettering, _lettering, _sunk_lettering, _white_lettering, _hatching, _border)
    painters = (*usual, _channel, _grooves, _dimples, *usual, _channel, _grooves, _rim_guard)
    return [painters[index % len(painters)](rng) for index in range(count)]


def brand_names(rng: Generator, count: int) -> list[Decal]:
    """Their edges are as long as a crack."""
    return [_lettering(rng, least_mm=12) for _ in range(count)]


def channels(rng: Generator, count: int) -> list[Decal]:
    """Of all that a mold has, they are the most like a cut."""
    return [_channel(rng) for _ in range(count)]


def remolded(rng: Generator, strip: Pixels, gains: tuple[float, float]) -> Pixels:
    """Another mold, made of pieces of this one. Some are inverted, as in other light."""
    edges = np.linspace(0, strip.shape[1], strip.shape[1] // _PIECE_PX + 2).astype(int)
    pieces = [
        _piece(rng, strip, (len(strip), width))
        * np.float32(rng.uniform(*gains) * rng.choice((1, 1, 1, -1)))
        * np.minimum(8 * np.hanning(width), 1, dtype=np.float32)
        for width in np.diff(edges).tolist()
    ]
    return np.asarray((np.hstack(pieces) + (PLAIN + 0.5)).clip(0, 255), np.uint8)


def cut_out(rng: Generator, strip: Pixels) -> Floats:
    """A piece of relief that fades out on every side."""
    shape = (int(rng.integers(110, 200)),) * 2
    return _piece(rng, strip, shape) * drawing.fading(shape) * np.float32(rng.uniform(0.8, 1.5))


def _piece(rng: Generator, strip: Pixels, shape: tuple[int, int]) -> Floats:
    """The relief around some place of a strip, turned, scaled and perhaps mirrored."""
    inside = strip[_EDGE_PX:-_EDGE_PX]  # What shows at the tire's edge is found nowhere else.
    center = (rng.uniform(0.05, 0.95) * strip.shape[1], len(inside) / 2)
    turn = cv2.getRotationMatrix2D(center, rng.uniform(0, 360), log_uniform(rng, 0.65, 1.5))
    turn[0] *= rng.choice((1, -1))
    turn[:, 2] = np.divide(shape[::-1], 2) - turn[:, :2] @ center
    piece = cv2.warpAffine(
        inside, turn, shape[::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
    ).astype(np.float32)
    return np.asarray(piece - cv2.blur(piece, (41, 41)), np.float32)


def _lettering(rng: Generator, least_mm: float = 3) -> Decal:
    letters = _word(rng, log_uniform(rng, least_mm, 32))
    change = drawing.embossed(rng, letters) * rng.uniform(0.1, 0.65)
    return Decal(through_lens(rng, change + letters * rng.uniform(-0.25, 0.35)))


def _sunk_lettering(rng: Generator) -> Decal:
    """Thin strokes that lie in shadow, and are as dark as a crack."""
    letters = drawing.lettering(
        rng, rng.integers(3, 9), log_uniform(rng, 5, 14), rng.uniform(0, 0.03)
    )
    change = drawing.embossed(rng, letters) * rng.uniform(0, 0.3) - letters * rng.uniform(
        0.25, 0.65
    )
    return Decal(through_lens(rng, change))


def _white_lettering(rng: Generator) -> Decal:
    letters = _word(rng, rng.uniform(10, 30))
    if rng.random() < 0.3:
        letters -= cv2.erode(letters, np.ones((5, 5), np.uint8))
    return Decal(through_lens(rng, letters * log_uniform(rng, 1, 5)), letters)


def _word(rng: Generator, height_mm: float) -> Floats:
    count = rng.integers(4, 7 if height_mm > 10 else 16)
    return drawing.lettering(rng, count, height_mm, rng.uniform(0, 0.11))


def _hatching(rng: Generator) -> Decal:
    panel = np.pad(np.ones((rng.integers(16, 140), rng.integers(60, 260)), np.float32), 6)
    pitch_mm, crossed = log_uniform(rng, 1.3, 7), rng.random() < 0.3
    ridges = np.max([drawing.stripes(rng, panel.shape, pitch_mm) for _ in range(1 + crossed)], 0)
    ridges = (ridges - ridges.mean()) * rng.uniform(0.1, 0.5) * (1 + crossed / 2)
    change = panel * (ridges + rng.uniform(-0.3, 0.05))
    return Decal(through_lens(rng, change + drawing.embossed(rng, panel) * rng.uniform(0, 0.4)))


def _border(rng: Generator) -> Decal:
    """A ridge or a step that sweeps smoothly."""
    angles = rng.uniform(0, 2 * np.pi) + np.linspace(0, rng.uniform(0.5, 2 * np.pi), 60)
    radii_mm = log_uniform(rng, 5, 70), log_uniform(rng, 5, 35)
    arc = np.column_stack([np.cos(angles), np.sin(angles)]) * radii_mm
    ridge = drawing.strokes([arc], log_uniform(rng, 0.8, 4))
    return Decal(through_lens(rng, drawing.embossed(rng, ridge) * rng.uniform(0.2, 0.55)))


def _channel(rng: Generator) -> Decal:
    """A molded line in shadow. Unlike a crack it is smooth, long, and often has a twin.

    One as dark as a cut has a wall that shines.
    """
    along = np.linspace(-1, 1, 40) * rng.uniform(25, 70)
    line = (along + 1j * rng.normal(0, 0.006) * along**2) * np.exp(1j * rng.uniform(0, np.pi))
    twins = [
        line + 1j * (line[-1] - line[0]) / abs(line[-1] - line[0]) * gap_mm
        for gap_mm in (0, rng.uniform(2, 6))
    ]
    paths = [np.column_stack([each.real, each.imag]) for each in twins[: rng.integers(1, 3)]]
    floor = drawing.strokes(paths, log_uniform(rng, 0.9, 3.5), rng.choice((0, 0.5, 1)))
    walls, darkening = drawing.embossed(rng, floor), rng.uniform(0.2, 0.8)
    shine = rng.uniform(0.8, 1.8) if darkening > 0.55 else rng.uniform(0.1, 0.5)
    return Decal(through_lens(rng, walls.clip(-0.3 / shine) * shine - floor * darkening))


def _grooves(rng: Generator) -> Decal:
    """The ends of the tread's grooves, in a row along the shoulder."""
    pitch_mm, length_mm, lean = rng.uniform(10, 32), rng.uniform(5, 20), rng.uniform(-0.5, 0.5)
    groove = np.array([[-lean, -1], [lean, 1]]) * length_mm
    paths = [groove + np.array([place * pitch_mm, 0]) for place in range(7)]
    floors = drawing.strokes(paths, log_uniform(rng, 1, 6))
    change = drawing.embossed(rng, floors) * rng.uniform(0.1, 0.5) - floors * rng.uniform(0, 0.35)
    return Decal(through_lens(rng, change), at_edge=True)


def _dimples(rng: Generator) -> Decal:
    """Vents and the seats of studs: as dark as a hole, but small."""
    dots = [np.tile(rng.random(2) * 30, (2, 1)) for _ in range(rng.integers(1, 4))]
    floors = drawing.strokes(dots, log_uniform(rng, 1.5, 4.5))
    change = drawing.embossed(rng, floors) * rng.uniform(0, 0.5) - floors * rng.uniform(0.3, 0.85)
    return Decal(through_lens(rng, change), at_edge=rng.random() < 0.3)


def _rim_guard(rng: Generator) -> Decal:
    """A long, high step: its crest shines, and its shadow fades out softly."""
    shape, heading = (int(rng.integers(120, 240)),) * 2, rng.uniform(0, 2 * np.pi)
    along, across = (drawing.ramp(shape, heading + turn) for turn in (0, np.pi / 2))
    across = across + rng.normal(0, 0.002) * along**2
    shadow = np.exp(-abs(across) / log_uniform(rng, 1, 6)) * (across > 0) * rng.uniform(0.5, 1.3)
    crest = np.exp(-abs(across) / log_uniform(rng, 1, 6)) * (across <= 0) * rng.uniform(0.4, 2.5)
    return Decal(through_lens(rng, (crest - shadow.clip(0, 0.95)) * drawing.fading(shape)))

"""Sheets of sound rubber in harsh light, with whatever a mold could give them.

A sheet is a field of heights, so each dark line or spot on it has a cause: a slope, a hollow or a
cast shadow. That is how the surface's network learns to tell them from damage.
"""

import cv2
import numpy as np

from linesvc.training.synthetic.drawing import log_uniform
from sim.render.paint import any_lettering, clouds
from sim.render.rubber import SIGNS

SIDE_PX = 420
SHAPE = (SIDE_PX, SIDE_PX)
Y, X = np.indices(SHAPE, np.float32)


def molded_sheet(rng):
    """The logarithm of the light, with the lamp on three sides in turn: (rows, columns, 3).

    Heights and lengths are in pixels, of about half a millimeter.
    """
    height, finish = _pins(rng), 0
    for draw in (_bands, *rng.choice(PARTS, rng.integers(3, 10))):
        part, bevel_px = draw(rng), log_uniform(rng, 0.5, 2.5)
        height += _blurred(part, bevel_px) * bevel_px**0.7
        painted = draw is _words and rng.random() < 0.06
        polish = rng.uniform(0.4, 1.1) if painted else rng.normal(0, rng.choice((0.05, 0.3)))
        finish += abs(part) / (abs(part).max() + 1e-6) * polish
    height += clouds(rng, SHAPE, rng.uniform(1.5, 5)) * log_uniform(rng, 0.005, 0.1)
    lamp, turns = rng.integers(2**32), rng.random() + np.arange(3) / 3
    lights = [_lit(np.random.default_rng(lamp), height, turn) for turn in turns]
    light = np.dstack(lights) * (_soil(rng, height) * np.exp(finish))[..., None]
    light = np.log(_blurred(light, rng.uniform(0.4, 1)))
    # No molded edge is quite straight.
    dx, dy = (clouds(rng, SHAPE, rng.uniform(4, 16)) * rng.uniform(0, 0.25) for _ in "xy")
    return cv2.remap(light, X + dx, Y + dy, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def _blurred(field, sigma_px):
    return cv2.GaussianBlur(field, (0, 0), sigma_px)


def _rise(rng):
    return log_uniform(rng, 0.4, 3.5) * float(rng.choice((1, 1, -1)))


def _drawn(paths, width_px=None):
    """Filled, unless they have a width. The paths are complex."""
    canvas = np.zeros(SHAPE, np.uint8)
    for path in paths:
        points = [np.rint(16 * np.column_stack([path.real, path.imag])).astype(np.int32)]
        if width_px:
            cv2.polylines(canvas, points, False, 255, int(width_px), cv2.LINE_AA, 4)
        else:
            cv2.fillPoly(canvas, points, 255, cv2.LINE_AA, 4)
    return canvas / np.float32(255)


def _anywhere(rng):
    return complex(*rng.uniform(0, SIDE_PX, 2))


def _bands(rng):
    """Ribs, grooves and steps that run side by side."""
    profile, tenths = np.zeros(SIDE_PX * 10, np.float32), np.arange(SIDE_PX * 10)
    for _ in range(rng.integers(0, 14)):
        half, rise = log_uniform(rng, 5, 200), _rise(rng) * rng.choice((1, 1, 1, 3))
        away = abs(tenths - rng.integers(len(tenths)))
        profile += rise * np.clip((half - away) / log_uniform(rng, 3, half + 3), 0, 1)
    across = Y + rng.normal(0, 4e-4) * (X - SIDE_PX / 2) ** 2
    return profile[(10 * across).astype(np.int32) % len(profile)]


def _words(rng):
    layer = np.zeros(SHAPE, np.float32)
    height_px, top = log_uniform(rng, 5, 110), rng.integers(SIDE_PX - 60)
    for _ in range(rng.integers(1, 2 + 60 // height_px)):
        signs = "".join(rng.choice(SIGNS, rng.integers(2, 4 + 300 // height_px)))
        words, under = any_lettering(signs, height_px, rng), layer[top:, rng.integers(200) :]
        under[: len(words), : words.shape[1]] = words[: len(under), : under.shape[1]]
        top += len(words)
    return _finished(rng, layer, outlined=height_px > 25)


def _figure(rng, size_px):
    """A closed outline of straight and curved sides."""
    count = rng.integers(3, 7)
    corners = np.exp(2j * np.pi * (np.arange(count) + rng.uniform(-0.35, 0.35, count)) / count)
    ends, along = np.roll(corners, -1), np.linspace(0, 1, 12)[:, None]
    bulge = rng.normal(0, 0.5, count) * rng.integers(2, size=count)
    outline = (corners + (ends - corners) * (along + 1j * bulge * along * (1 - along))).T.ravel()
    squeezed = outline.real + 1j * outline.imag * log_uniform(rng, 0.15, 1)
    return squeezed * size_px / 2 * np.exp(2j * np.pi * rng.random())


def _emblems(rng):
    figures = [_figure(rng, log_uniform(rng, 16, 260)) + _anywhere(rng) for _ in range(4)]
    return _finished(rng, _drawn(figures), outlined=True)


def _finished(rng, shapes, outlined):
    lot = rng.random() if outlined else 1
    if lot < 0.35:
        shapes = shapes - cv2.erode(shapes, np.ones((rng.integers(3, 8),) * 2, np.uint8))
    elif lot < 0.55:
        shapes = shapes * (0.6 + 0.4 * _ridges(rng))
    return shapes * _rise(rng)


def _ridges(rng):
    angle, pitch_px = rng.uniform(0, np.pi), log_uniform(rng, 2.8, 14)
    return np.sin((X * float(np.cos(angle)) + Y * float(np.sin(angle))) * (2 * np.pi / pitch_px))


def _hatching(rng):
    ridges = np.max([_ridges(rng) for _ in range(rng.choice((1, 1, 2)))], axis=0)
    band = abs(Y - rng.uniform(0, SIDE_PX)) < rng.uniform(8, 70)
    panel = band if rng.random() < 0.5 else _drawn([_figure(rng, 400) + _anywhere(rng)])
    return panel * ridges * log_uniform(rng, 0.15, 1.5)


def _pattern(rng):
    """One motif, over and over: the shoulder's blocks and sipes, or an ornament."""
    pitch_px, start = log_uniform(rng, 14, 90), 1j * rng.uniform(0, SIDE_PX)
    motif = _figure(rng, pitch_px * rng.uniform(0.5, 1.8))
    width_px = rng.choice((0, 0, 1, 2, 4))
    motif = motif[: rng.integers(12, 30)] if width_px else motif
    places = start + np.arange(-1, SIDE_PX / pitch_px + 1) * pitch_px
    return _drawn([motif + place for place in places], width_px) * _rise(rng) * rng.uniform(1, 2)


def _joints(rng):
    """Vents and the joints of the mold, which run right across."""
    lines = [
        _anywhere(rng) + np.array([-500, 500]) * np.exp(1j * rng.normal(np.pi / 2, 0.4))
        for _ in range(rng.integers(1, 4))
    ]
    return _drawn(lines, rng.integers(1, 4)) * _rise(rng)


def _pins(rng):
    """Vent hairs, upright or lying down, and the dimples that they leave."""
    height = np.zeros(SHAPE, np.float32)
    for _ in range(rng.integers(0, 4)):
        reach = log_uniform(rng, 0.1, 14) * np.exp(2j * np.pi * rng.random(8))
        pins = [_anywhere(rng) + np.array([0, each]) for each in reach]
        height += _drawn(pins, rng.integers(1, 7)) * rng.uniform(1, 8) * rng.choice((1, 1, -1))
    return _blurred(height, rng.uniform(0.5, 1.5))


def _lit(rng, height, turn):
    """One lamp that casts shadows and glints, and the sky, which hollows see less of."""
    toward, slope = np.exp(2j * np.pi * turn), log_uniform(rng, 0.35, 3)
    right, down = (cv2.Sobel(height, -1, dx, 1 - dx, ksize=1, scale=0.5) for dx in (1, 0))
    steep = np.sqrt(1 + right**2 + down**2)
    facing = (slope - right * float(toward.real) - down * float(toward.imag)) / steep
    horizon = height.copy()
    for step in (1, 2, 4, 8):
        move = np.array([[1, 0, -step * toward.real], [0, 1, -step * toward.imag]])
        moved = cv2.warpAffine(horizon, move, SHAPE, borderMode=cv2.BORDER_REPLICATE)
        horizon = np.maximum(horizon, moved - step * slope)
    lamp = _blurred(np.exp(-2 * (horizon - height)), rng.uniform(0.4, 1.2)) * facing.clip(0)
    glint = (lamp / float(np.hypot(slope, 1))) ** rng.uniform(4, 30) * log_uniform(rng, 0.05, 3)
    hollow = (cv2.blur(height, (int(rng.integers(2, 9)) * 2 + 1,) * 2) - height).clip(0)
    sky = np.exp(-hollow * rng.uniform(0.1, 0.9)) / steep ** rng.uniform(0, 1)
    share = rng.uniform(0.1, 0.8)
    return 0.06 + (1 - share) * sky + share * (lamp / slope + glint)


def _soil(rng, height):
    """Dust settles in hollows and lies in specks. Tops are rubbed, and film lies in clouds."""
    lift = height - cv2.blur(height, (15, 15))
    uneven = (1 + rng.uniform(0, 0.7) * clouds(rng, SHAPE, log_uniform(rng, 2, 30))).clip(0)
    light = np.exp(np.tanh(lift) * uneven * rng.normal(0, 0.2))
    specks = clouds(rng, SHAPE, rng.uniform(1.5, 5)) + 0.5 * clouds(rng, SHAPE, 60)
    light *= 1 + (specks - rng.uniform(2, 4)).clip(0, 0.5) * log_uniform(rng, 0.5, 6)
    for cell_px in (1.5, 4, 10, 30):
        light *= np.exp(clouds(rng, SHAPE, cell_px) * (0.08 * rng.random() ** 3))
    return light.astype(np.float32)


PARTS = (_words, _words, _words, _emblems, _emblems, _hatching, _pattern, _joints)

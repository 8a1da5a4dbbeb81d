"""Pieces of sidewall with defects painted on, as the surface's network is shown them."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from linesvc.training.curriculum import ill_fitted, strange_relief
from linesvc.training.examples import CORE_SHARE
from linesvc.training.synthetic import drawing
from linesvc.training.synthetic.decal import paint
from linesvc.training.synthetic.drawing import log_uniform
from linesvc.vision.surface.mold import detail_of, edges_of
from linesvc.vision.surface.residual import Comparison
from linesvc.vision.surface.shading import BLOCK_PX, PLAIN, STEPS_PER_E
from linesvc.vision.surface.tracing import CUE_PX
from linesvc.vision.surface.verifier import window
from tests.benchmarks.surface_stock import SHEET_STEPS_PER_E

SOUND, UNCLEAR = 0, -1

_ROWS, _COLUMNS = 192, 640
_SHOWN_ROWS, _BEYOND_ROWS = 176, 32
_SHALLOWEST_PX = 9  # Less of a defect at the edge is no more than a stray outline shows.
_NOISE = 1.5 * cv2.GaussianBlur(
    np.random.default_rng(0).standard_normal((400, 800), np.float32), (0, 0), 0.5
)
_NOISE_BY_LEVEL = np.exp((PLAIN - np.arange(256, dtype=np.float32)) / 85).clip(0, 3)


class Example(NamedTuple):
    """For each square, `owners` has `SOUND`, `UNCLEAR` or the number of a defect, from 1."""

    inputs: np.ndarray
    owners: np.ndarray


def example(rng, stock, known):
    place = rng.integers(len(stock.tires))
    tire, other = stock.tires[place], stock.tires[place - 1]
    if known and rng.random() < 0.3 and np.array_equal(tire.edges, other.edges):
        tire = replace(tire, expected=_in_other_light(rng, tire.expected, other.expected))
    piece = _piece(rng, tire, known)
    if rng.random() < (0.4 if known else 0.6):
        piece = _with_sheets(rng, piece, stock.sheets)
    pixels = piece.pixels
    if not known and rng.random() < 0.3:
        pixels = paint(pixels, stock.parts, rng)[0]
    if not known and rng.random() < 0.25:
        pixels = paint(pixels, stock.words, rng)[0]
    if rng.random() < (0.7 if known else 0.5):
        pixels = paint(pixels, stock.harmless, rng)[0]
    decals = [_any(rng, stock.faint if known else stock.bold) for _ in range(24)]
    if known and rng.random() < 0.85:
        shape = tuple(rng.integers(100, 190, 2).tolist())
        relief = _bent(rng, _any(rng, stock.sheets), shape)[..., 0] * drawing.fading(shape)
        decals += filter(None, [strange_relief(relief * np.float32(rng.uniform(0.5, 1.2)))] * 7)
    pixels, placed = paint(pixels, decals, rng)
    piece = replace(piece, pixels=_photographed(rng, pixels))
    if known and rng.random() < 0.3:
        piece = ill_fitted(rng, piece)
    # The line's windows reach past the sidewall's edges, and end anywhere else.
    top = CUE_PX * int(rng.integers((_ROWS + 2 * _BEYOND_ROWS - _SHOWN_ROWS) // CUE_PX + 1))
    top -= _BEYOND_ROWS
    inputs = window(piece.residual(), top, 0, (_SHOWN_ROWS, _COLUMNS))
    return Example(inputs, _owners(placed, piece.masked, top))


def _any(rng, items):
    return items[rng.integers(len(items))]


def _in_other_light(rng, own, other):
    share = rng.uniform(0.3, 1)
    return cv2.addWeighted(own, 1 - share, other, share, 0)


def _piece(rng, tire, known):
    """Somewhat scaled, and perhaps mirrored."""
    rows, columns = tire.pixels.shape
    height = min(rows, 8 * int(_ROWS / 8 * rng.uniform(0.9, 1.25)))
    width = 8 * int(_COLUMNS / 8 * height / _ROWS * rng.uniform(0.88, 1.12))
    top, left = rng.choice((0, rows - height)), 8 * rng.integers((columns - width) // 8)
    way, gain = rng.choice((1, -1)), rng.uniform(0.7, 1.5)

    def cut(plane, per):
        part = plane[top // per :, left // per :][: height // per, : width // per]
        return cv2.resize(part[:, ::way], (_COLUMNS // per, _ROWS // per))

    pixels, masked = cut(tire.pixels, 1), cut(tire.masked.view(np.uint8), BLOCK_PX) > 0
    if not known:
        return Comparison(_added(pixels, gain), masked)
    expected, edges = _added(cut(tire.expected, 1), gain), cut(tire.edges, 2)
    return Comparison(_added(pixels, gain), masked, expected, None, edges)


def _added(strip, gain, steps=None):
    steps = np.zeros_like(strip) if steps is None else steps
    return cv2.addWeighted(strip, gain, steps, 1, PLAIN * (1 - gain), dtype=cv2.CV_8U)


def _with_sheets(rng, piece, sheets):
    """Harsher relief than the simulator's molds have, known from more or less the same light."""
    seam, gain = int(rng.integers(200, 440)), rng.uniform(0.1, 0.7)
    fade = np.linspace(0, 1, 40, dtype=np.float32)[:, None]
    sheets = [_any(rng, sheets) for _ in range(2)]
    if piece.expected is None:
        sheets = [cv2.extractChannel(each, int(rng.integers(3))) for each in sheets]
    first = _bent(rng, sheets[0], (_ROWS, seam + 40))
    second = _bent(rng, sheets[1], (_ROWS, _COLUMNS - seam))
    second[:, :40] += (1 - fade) * (first[:, seam:] - second[:, :40])
    own, *others = cv2.split(np.hstack([first[:, :seam], second]))
    pixels = _added(piece.pixels, gain, own)
    if piece.expected is None:
        return replace(piece, pixels=pixels)
    astray = np.float32(rng.random() ** 2 * rng.uniform(0.1, 0.42, 2))
    learned = (1 - astray.sum()) * own + astray[0] * others[0] + astray[1] * others[1]
    lit = [_added(piece.expected, gain, each) for each in (own, others[0])]
    edges = cv2.addWeighted(edges_of(detail_of(lit[0])), 0.4, edges_of(detail_of(lit[1])), 0.4, 0)
    edges = cv2.addWeighted(edges, 1, piece.edges, 0.2, 0)
    return Comparison(pixels, piece.masked, _added(piece.expected, gain, learned), None, edges)


def _bent(rng, sheet, shape):
    """The relief of part of a sheet, in steps: turned, scaled and curved."""
    zoom = log_uniform(rng, 0.6, 1.15)
    y, x = (np.linspace(-side / 2, side / 2, 9) * zoom for side in shape)
    turn = rng.choice((0, np.pi / 2, rng.uniform(0, 2 * np.pi))) + rng.normal(0, 0.15)
    knots = (x * rng.choice((1, -1)) + 1j * y[:, None]) * np.exp(1j * turn)
    knots += 1j * knots.real**2 * rng.normal(0, 0.0008) + complex(*rng.uniform(170, 250, 2))
    places = cv2.warpAffine(
        knots.astype(np.complex64)[..., None].view(np.float32),
        np.array([[shape[1] / 8, 0, 0], [0, shape[0] / 8, 0]]),
        shape[::-1],
    )
    part = cv2.remap(sheet, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    slow = cv2.blur(part, (int(rng.choice((25, 25, 35, 71))),) * 2)
    gain = STEPS_PER_E / SHEET_STEPS_PER_E * log_uniform(rng, 0.22, 0.95)
    return np.atleast_3d(cv2.subtract(part, slow, dtype=cv2.CV_32F) * np.float32(gain))


def _photographed(rng, pixels):
    """Noise comes last, or a smooth patch would give a painted defect away."""
    steps = pixels.astype(np.float32)
    if rng.random() < 0.3:
        steps = cv2.GaussianBlur(steps, (0, 0), rng.uniform(0.4, 0.8))
    noise = _NOISE[rng.integers(100) :, rng.integers(100) :][:_ROWS, :_COLUMNS]
    steps += noise * cv2.LUT(pixels, _NOISE_BY_LEVEL * np.float32(log_uniform(rng, 0.6, 3.5)))
    return cv2.convertScaleAbs(cv2.max(steps, 0))


def _owners(placed, masked, top):
    """In a window from row `top` of the strip. A defect that is largely hidden is unclear."""
    shape = _SHOWN_ROWS // CUE_PX, _COLUMNS // CUE_PX
    owners, near = np.zeros(shape, np.int16), np.zeros(shape, np.uint8)
    for each in placed:
        strength = abs(each.steps)
        core = CORE_SHARE * strength.max()
        y, x = np.nonzero(strength >= min(core, 4))
        in_core, y, x = strength[y, x] >= core, y + each.top, x + each.left
        shown = (top <= y) & (y < top + _SHOWN_ROWS)
        squares = (y - top) // CUE_PX * shape[1] + x // CUE_PX
        near.ravel()[squares[shown]] = 1
        seen = in_core & shown & ~masked[y // BLOCK_PX, x // BLOCK_PX]
        sliver = each.decal.at_edge and np.unique(y[seen]).size < _SHALLOWEST_PX
        if not sliver and seen.sum() >= max(min(0.8 * in_core.sum(), 1500), 20):
            counts = np.bincount(squares[seen], minlength=owners.size).reshape(shape)
            owners[counts >= min(6, counts.max())] = owners.max() + 1
    owners[(cv2.dilate(near, np.ones((3, 3), np.uint8)) > 0) & (owners == SOUND)] = UNCLEAR
    return owners

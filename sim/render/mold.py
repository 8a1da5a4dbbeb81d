"""What a mold leaves on each of its tires. Rows run from shoulder to bead, columns clockwise."""

import functools
import math
from dataclasses import dataclass

import cv2
import numpy as np

from linesvc.domain.expectation import TireSize
from sim.render.paint import Field, lettering
from sim.render.view import BULGE

_BRANDS = ("ORODON", "DORADO", "NOVADO", "CONDOR", "ROADO 100", "VELOD", "POLARO", "ODYSSO")
_SMALL_PRINT = (
    "TUBELESS RADIAL",
    "DOT 0D 8X 0420",
    "MAX LOAD 630 KG (1389 LBS)",
    "TREADWEAR 400 TRACTION A",
    "M+S",
    "OUTSIDE",
    "PLIES: 2 STEEL + 1 POLYESTER",
    "E4 0200871 S2WR2",
)


PLAIN_MOLDS = range(10**6, 10**6 + 1000)
"""These have ribs, and no lettering or anything else that shows how a tire is turned."""


@dataclass(frozen=True, eq=False)
class Mold:
    """Each array is (rows, columns).

    `polish` is what a place adds to the rubber's gloss, and `openness` the share of the light
    that reaches it. `brand` is the coverage of the large lettering, which some tires have white.
    """

    height_mm: Field
    polish: Field
    openness: Field
    brand: Field


@functools.lru_cache(maxsize=5)
def engrave(seed: int, size: TireSize, shape: tuple[int, int]) -> Mold:
    """The same seed and size give the same mold, at any number of texels."""
    rng = np.random.default_rng([seed, 6])
    span_mm = (size.outer_diameter_mm - size.rim_diameter_mm) / 2
    texel_mm = span_mm / shape[0]
    height_mm, polish, brand = np.zeros((3, *shape), np.float32)
    if seed not in PLAIN_MOLDS:
        brand, code, small = _letters(size, shape, texel_mm, rng)
        letters = np.maximum(brand, code)
        height_mm += letters * (rng.uniform(0.4, 1.2) * int(rng.choice((1, 1, -1)))) + 0.3 * small
        polish += letters * rng.uniform(-0.2, 0.4)
        for _ in range(rng.integers(2, 9)):
            _add_hatching(height_mm, polish, letters, texel_mm, rng)
        _add_shoulder_blocks(height_mm, texel_mm, rng)
    height_mm += _ribs(shape[0], span_mm, rng)
    height_mm = np.asarray(cv2.GaussianBlur(height_mm, (0, 0), max(0.2 / texel_mm, 0.4)))
    side = 2 * math.ceil(1.2 / texel_mm) + 1
    hollow_mm = np.maximum(cv2.blur(height_mm, (side, side)) - height_mm, 0)
    return Mold(height_mm + _section(shape[0], span_mm, rng), polish, np.exp(-hollow_mm), brand)


def write(layer: Field, words: Field, turns: float, across: float) -> None:
    """Add lettering that starts at a share of a turn, and lies at a share of the way outward."""
    rows, columns = layer.shape
    top = max(round((1 - across) * rows - len(words) / 2), 0)
    span = (round(turns * columns) + np.arange(words.shape[1])) % columns
    layer[top : top + len(words), span] += words[: rows - top]


def _letters(
    size: TireSize, shape: tuple[int, int], texel_mm: float, rng: np.random.Generator
) -> tuple[Field, Field, Field]:
    """The coverage of the brand, of the size, and of the small print."""
    brand, letters, small_print = np.zeros((3, *shape), np.float32)
    height = min(rng.uniform(11, 30) / texel_mm, 0.28 * shape[0])
    name = lettering(str(rng.choice(_BRANDS)), height, rng.uniform(0.03, 0.1))
    aspect = 5 * round((size.outer_diameter_mm - size.rim_diameter_mm) / size.width_mm * 10)
    code = f"{size.width_mm:.0f}/{aspect} R{size.rim_diameter_mm / 25.4:.0f} 90H"
    start, across = rng.random(), rng.uniform(0.52, 0.66)
    for turns in (start, start + 0.5):
        write(brand, name, turns, across)
        write(letters, lettering(code, height * 0.6), turns + 0.27, across)
    for place, words in enumerate(rng.permutation(_SMALL_PRINT)):
        small = lettering(str(words), rng.uniform(2.5, 5.5) / texel_mm)
        write(small_print, small, start + (place + 0.3 * rng.random()) / 8, rng.uniform(0.2, 0.36))
    return brand, letters, small_print


def _ribs(rows: int, span_mm: float, rng: np.random.Generator) -> Field:
    """The bead's ledge, the rim line and the mold's other concentric ribs."""
    across = np.linspace(1, 0, rows, dtype=np.float32)[:, None]
    places = [rng.uniform(0.05, 0.09), rng.uniform(0.12, 0.17), rng.uniform(0.78, 0.86)]
    height_mm = np.zeros_like(across)
    for place in (*places, *rng.uniform(0.1, 0.85, rng.integers(0, 4))):
        distance = (across - place) * span_mm / rng.uniform(0.5, 1.4)
        height_mm += rng.uniform(0.25, 0.8) * np.exp(-(distance**2))
    return height_mm


def _section(rows: int, span_mm: float, rng: np.random.Generator) -> Field:
    """The broad shape (rows, 1): the bulge, its rounded edges, a rim protector and a curb rib."""
    across = np.linspace(1, 0, rows, dtype=np.float32)[:, None]
    height_mm = BULGE * span_mm * 4 * across * (1 - across)
    for edge in (0, 1):
        height_mm -= rng.uniform(0, 4) * np.exp(-abs(across - edge) * span_mm / rng.uniform(3, 9))
    for place in (rng.uniform(0.07, 0.22), rng.uniform(0.82, 0.95)):
        distance = (across - place) * span_mm / rng.uniform(1.5, 5)
        height_mm += max(rng.uniform(-1.5, 2.5), 0) * np.exp(-(distance**2))
    return np.asarray(height_mm, np.float32)


def _add_hatching(
    height_mm: Field, polish: Field, letters: Field, texel_mm: float, rng: np.random.Generator
) -> None:
    """A panel of fine ridges, which scatter the gloss, inside a raised border."""
    rows, columns = height_mm.shape
    top, left = int(rng.uniform(0.2, 0.55) * rows), int(rng.uniform(0, 0.9) * columns)
    bottom = top + int(rng.uniform(0.08, 0.35) * rows)
    box = np.s_[top:bottom, left : left + int(rng.uniform(0.03, 0.35) * columns)]
    y, x = (np.arange(side, dtype=np.float32) for side in height_mm[box].shape)
    pitch = rng.uniform(0.9, 2.2) / texel_mm
    # A pixel averages ridges finer than itself away.
    depth_mm = rng.uniform(0.05, 0.14) * math.exp(-((2 / pitch) ** 4))
    ridges = np.sin((x + y[:, None] * rng.uniform(-0.8, 0.8)) * (math.tau / pitch))
    border = np.zeros_like(ridges)
    cv2.rectangle(
        border, (0, 0), (len(x) - 1, len(y) - 1), rng.uniform(0, 0.4), round(1 / texel_mm)
    )
    height_mm[box] += (depth_mm * ridges + border) * (1 - letters[box])
    polish[box] -= rng.uniform(0, 0.25) * (1 - letters[box])


def _add_shoulder_blocks(height_mm: Field, texel_mm: float, rng: np.random.Generator) -> None:
    """The ends of the tread's grooves."""
    rows, columns = height_mm.shape
    count = rng.integers(56, 84)
    phase = np.arange(columns) * count / columns % 1
    length = round(min(rng.uniform(4, 22) / texel_mm, 0.18 * rows))
    fading = np.linspace(1, 0.3, length, dtype=np.float32)[:, None]
    height_mm[:length] -= fading * (phase < rng.uniform(0.1, 0.22)) * rng.uniform(0.4, 2)

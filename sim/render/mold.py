"""What a mold leaves on each of its tires. Rows run from shoulder to bead, columns clockwise."""

import functools
import math
from dataclasses import dataclass

import cv2
import numpy as np

from linesvc.domain.expectation import TireSize
from sim.render.paint import Field, lettering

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


@dataclass(frozen=True, eq=False)
class Mold:
    """`finish` is the brightness of polished and frosted parts, and `brand` the large lettering.

    The sidewall bulges most at `crest`, from 0 at the bead to 1 at the shoulder.
    """

    height_mm: Field
    finish: Field
    brand: Field
    crest: float


@functools.lru_cache(maxsize=6)
def engrave(seed: int, size: TireSize, shape: tuple[int, int]) -> Mold:
    """The same seed and size give the same mold, at any number of texels."""
    rng = np.random.default_rng([seed, 6])
    span_mm = (size.outer_diameter_mm - size.rim_diameter_mm) / 2
    texel_mm = span_mm / shape[0]
    letters, brand = _letters(size, shape, texel_mm, rng)
    depth_mm = rng.uniform(0.3, 1.4) * rng.choice((1, 1, -1))
    height_mm = letters * np.float32(depth_mm) + _ribs(shape[0], span_mm, rng)
    finish = 1 + letters * np.float32(rng.uniform(-0.2, 0.25))
    for _ in range(rng.integers(2, 9)):
        _add_hatching(height_mm, finish, letters, texel_mm, rng)
    _add_shoulder_blocks(height_mm, texel_mm, rng)
    return Mold(height_mm, finish, brand, rng.uniform(0.4, 0.65))


def write(layer: Field, words: Field, turns: float, across: float) -> None:
    rows, columns = layer.shape
    top = max(round((1 - across) * rows - len(words) / 2), 0)
    span = (round(turns * columns) + np.arange(words.shape[1])) % columns
    layer[top : top + len(words), span] = words[: rows - top]


def _letters(
    size: TireSize, shape: tuple[int, int], texel_mm: float, rng: np.random.Generator
) -> tuple[Field, Field]:
    """The coverage of all lettering, and of the brand alone."""
    letters, brand = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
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
        write(letters, small, start + (place + 0.3 * rng.random()) / 8, rng.uniform(0.2, 0.36))
    return np.maximum(letters, brand), brand


def _ribs(rows: int, span_mm: float, rng: np.random.Generator) -> Field:
    """The bead's ledge, the rim line and the mold's other concentric ribs."""
    across = np.linspace(1, 0, rows, dtype=np.float32)[:, None]
    places = [rng.uniform(0.05, 0.09), rng.uniform(0.12, 0.17), rng.uniform(0.78, 0.86)]
    height_mm = np.zeros_like(across)
    for place in (*places, *rng.uniform(0.1, 0.85, rng.integers(0, 4))):
        distance = (across - place) * span_mm / rng.uniform(0.5, 1.4)
        height_mm += rng.uniform(0.25, 0.8) * np.exp(-(distance**2))
    return height_mm


def _add_hatching(
    height_mm: Field, finish: Field, letters: Field, texel_mm: float, rng: np.random.Generator
) -> None:
    """A panel of fine ridges, which trap light, inside a raised border."""
    rows, columns = height_mm.shape
    top, left = int(rng.uniform(0.2, 0.55) * rows), int(rng.uniform(0, 0.9) * columns)
    bottom = top + int(rng.uniform(0.08, 0.35) * rows)
    box = np.s_[top:bottom, left : left + int(rng.uniform(0.03, 0.35) * columns)]
    y, x = (np.arange(side, dtype=np.float32) for side in height_mm[box].shape)
    pitch = rng.uniform(1.2, 3) / texel_mm
    # A pixel averages ridges finer than itself away.
    depth_mm = rng.uniform(0.04, 0.22) * math.exp(-((2 / pitch) ** 4))
    ridges = np.sin((x + y[:, None] * rng.uniform(-0.8, 0.8)) * (math.tau / pitch))
    border = np.zeros_like(ridges)
    cv2.rectangle(border, (0, 0), (len(x) - 1, len(y) - 1), rng.uniform(0, 0.4), 3)
    height_mm[box] += (depth_mm * ridges + border) * (1 - letters[box])
    darker = 1 - rng.uniform(0, 0.25) * (1 - letters[box])
    finish[box] = np.maximum(finish[box] * darker, 0.7)


def _add_shoulder_blocks(height_mm: Field, texel_mm: float, rng: np.random.Generator) -> None:
    """The ends of the tread's grooves."""
    rows, columns = height_mm.shape
    count = rng.integers(56, 84)
    phase = np.arange(columns) * count / columns % 1
    length = round(min(rng.uniform(4, 14) / texel_mm, 0.12 * rows))
    fading = np.linspace(1, 0.3, length, dtype=np.float32)[:, None]
    height_mm[:length] -= fading * (phase < rng.uniform(0.1, 0.22)) * rng.uniform(0.4, 1.2)

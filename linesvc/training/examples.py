"""Makes training examples of good sidewalls: their own worst tiles, and painted cracks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from sklearn.svm import LinearSVC

from linesvc.training.synthetic_defects import Path, paint_cracks, paint_harmless
from linesvc.vision.surface.candidates import Candidates, describe_tiles, worst_tiles
from linesvc.vision.surface.cells import Cells, count_cells
from linesvc.vision.surface.strip import Strip
from linesvc.vision.surface.svm import Features, Floats, stack
from linesvc.vision.surface.unwrap import CELL_PX, STRIP_MM_PER_PX

_MIN_TRACED_MM = 12.0
_PAINTED_STEPS = np.int16(4)
_GRADED_PX = 32
_STRENGTHS = (10, 30, 60, 130)
_TARGETS = (0.7, 1.2, 2.2, 4.0)


@dataclass(frozen=True)
class Examples:
    """Tiles, each with the score that it should reach: -1 if sound, and about 1 to 4 if cracked."""

    features: Features
    targets: Floats


def fit_screen(strips: Sequence[Strip], rng: np.random.Generator) -> Floats:
    """A linear SVM on tile histograms: rough, but cheap enough for every tile."""
    cracked, sound = [], []
    good = [count_cells(strip) for strip in strips]
    for strip, cells in zip(strips, good, strict=True):
        painted, cracks = paint_cracks(strip, rng)
        painted_cells = count_cells(painted)
        for crack in cracks:
            middle = crack[len(crack) // 3 : -len(crack) // 3]
            cracked.append(painted_cells.around(_tiles_on(middle, cells), 2))
        sound.append(cells.around(rng.integers(0, cells.counts.shape[:2], (80, 2)), 2))
    rough = _fit_linear(cracked, sound)
    sound += [cells.around(worst_tiles(cells.weigh_tiles(rough), 50), 2) for cells in good]
    return _fit_linear(cracked, sound)


def sound_examples(strip: Strip, screen: Floats, count: int, rng: np.random.Generator) -> Examples:
    """The worst tiles of a good sidewall as it is, and of two harmless variations."""
    parts = []
    for version in (strip, paint_harmless(strip, rng), paint_harmless(strip, rng)):
        cells = count_cells(version)
        corners = worst_tiles(cells.weigh_tiles(screen), count // 3)
        parts.append(describe_tiles(cells, corners).features)
    features = stack(parts)
    return Examples(features, np.full(len(features.hog), -1, np.float32))


def cracked_examples(strip: Strip, screen: Floats, rng: np.random.Generator) -> Examples | None:
    """One tile for each painted crack: the one that the screen would pick."""
    painted, cracks = paint_cracks(strip, rng)
    if not cracks:
        return None
    cells = count_cells(painted)
    scores = cells.weigh_tiles(screen)
    tiles = [_tiles_on(crack, cells) for crack in cracks]
    candidates = describe_tiles(cells, np.array([t[scores[tuple(t.T)].argmax()] for t in tiles]))
    # A line that followed a letter instead would teach that letters are cracks.
    x, y = np.rint(candidates.lines).astype(np.intp).transpose(2, 0, 1)
    at = y.clip(0, len(strip.pixels) - 1), x % strip.pixels.shape[1]
    on_paint = (painted.pixels[at] + _PAINTED_STEPS <= strip.pixels[at]) & (at[0] == y)
    followed = on_paint.sum(axis=1) * STRIP_MM_PER_PX >= _MIN_TRACED_MM
    return as_cracks(candidates, np.flatnonzero(followed))


def as_cracks(candidates: Candidates, rows: NDArray[np.intp]) -> Examples:
    """The darker a crack, the higher its target.

    A faint crack is much like a letter's shadow. If all had the same target, a strong shadow
    would score as high as a gaping crack, and a threshold safe from one would miss the other.
    """
    stretches = sliding_window_view(candidates.strength[rows], _GRADED_PX, axis=1)
    lasting = np.sort(stretches)[..., _GRADED_PX // 4].max(axis=1)
    targets = np.interp(lasting, _STRENGTHS, _TARGETS)
    return Examples(candidates.features.rows(rows), targets.astype(np.float32))


def _tiles_on(path: Path, cells: Cells) -> NDArray[np.intp]:
    last = np.subtract(cells.counts.shape[:2], 1)
    return np.unique(np.rint(path[:, ::-1] / CELL_PX).astype(np.intp).clip(0, last), axis=0)


def _fit_linear(cracked: list[Floats], sound: list[Floats]) -> Floats:
    rows = np.concatenate(cracked + sound)
    defective = np.arange(len(rows)) < sum(map(len, cracked))
    return np.asarray(LinearSVC(C=0.01, dual=False).fit(rows, defective).coef_[0], np.float32)

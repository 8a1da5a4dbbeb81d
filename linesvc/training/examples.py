"""What one good tire teaches the classifier: its own candidates, and synthetic ones laid on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from linesvc.training.molds.learning import Comparison
from linesvc.training.synthetic.blemishes import blemishes
from linesvc.training.synthetic.decal import Decal, Placed, lay_all_around
from linesvc.training.synthetic.defects import defects
from linesvc.vision.arrays import Floats
from linesvc.vision.surface.candidates import CELL_PX, SIDES, Band, candidates, measured, place_at
from linesvc.vision.surface.residual import BANDS, bands_of
from linesvc.vision.surface.svm import Features, stack
from linesvc.vision.surface.texture import describe

_ROUNDS = 420  # In each, about 15 defects are laid all around one tire.
_DECALS = 1000
_LEAST_EVIDENCE = 8.0  # What adds less than this cannot be told from what good tires show.
_STANDS_OUT = 2.0  # A defect must multiply the evidence that was there by this,
_NEARLY_BEST = 0.35  # and is an example only in the bands with this share of its best.
_MOST_RELIT = 3.0  # In deviations of a mode.
_RELIEF_PX = 23

ByBand = list[Features]


class Teacher:
    """The synthetic things to lay on so many `tires`. Only a known mold shows faint ones."""

    def __init__(self, tires: int, close_ups: Sequence[Decal] = (), faint_too: bool = True) -> None:
        rng = np.random.default_rng(0)
        self.rounds_a_tire = _ROUNDS / max(tires, 1) * (1 if faint_too else 2)
        self.defects = [
            *defects(rng, _DECALS, faint_too),
            *(each for each in close_ups if not each.harmless),
        ]
        self.blemishes = [
            *blemishes(rng, _DECALS // 3),
            *(each for each in close_ups if each.harmless),
        ]


@dataclass(frozen=True, eq=False)
class Examples:
    """Each has the features of every band. `own` are the candidates that the line would score."""

    own: ByBand
    harmless: ByBand
    defects: ByBand

    @classmethod
    def of(cls, comparison: Comparison, teacher: Teacher | None) -> "Examples":
        """Without a teacher, only the tire's own."""
        aligned, bare = comparison.aligned, _bands(comparison.residual, comparison)
        own, rng = (
            _features(bare, comparison),
            np.random.default_rng(int(aligned.tire.facts.checksum, 16)),
        )
        nothing = [each.rows(np.arange(0)) for each in own]
        if not teacher:
            return cls(own, nothing, nothing)
        rounds = int(teacher.rounds_a_tire + rng.random())
        before, harmless, shown = _evidence(bare), [nothing], [nothing]
        relief = np.subtract(
            aligned.strip, cv2.blur(aligned.strip, (_RELIEF_PX,) * 2), dtype=np.float32
        )
        for done in range(rounds):
            residual, placed = lay_all_around(comparison.residual, relief, teacher.defects, rng)
            bands = _bands(residual, comparison)
            after = _evidence(bands)
            showing = [row for each in placed for row in _showing(each, before, after)]
            places = [
                np.array([place for band, place in showing if band == level], np.intp).reshape(
                    -1, 3
                )
                for level in range(BANDS)
            ]
            if showing:
                shown.append(describe(bands, places, comparison.appearance.mean))
            if done % 2 == 0:
                residual, _ = lay_all_around(
                    _relit(comparison, rng), relief, teacher.blemishes, rng
                )
                harmless.append(_features(_bands(residual, comparison), comparison))
        return cls(
            own,
            [*map(stack, zip(*harmless, strict=True))],
            [*map(stack, zip(*shown, strict=True))],
        )


def _relit(comparison: Comparison, rng: np.random.Generator) -> Floats:
    """The residual as at a turn that no good tire had, where the modes leave some lettering."""
    residual, modes = comparison.residual, comparison.appearance.modes
    if modes is None:
        return residual
    mode = modes.picture(int(rng.integers(2)), residual.shape)
    return residual + mode * np.float32(rng.uniform(-_MOST_RELIT, _MOST_RELIT))


def _features(bands: Sequence[Band], comparison: Comparison) -> ByBand:
    return describe(bands, candidates(bands), comparison.appearance.mean)


def own_features(comparison: Comparison) -> ByBand:
    return _features(_bands(comparison.residual, comparison), comparison)


def _bands(residual: Floats, comparison: Comparison) -> list[Band]:
    return measured(bands_of(residual, comparison.aligned.hidden), comparison.spreads)


def _evidence(bands: Sequence[Band]) -> list[Floats]:
    return [band.evidence for band in bands]


def _showing(
    placed: Placed, before: Sequence[Floats], after: Sequence[Floats]
) -> Iterator[tuple[int, tuple[int, int, int]]]:
    """The band and the place of each candidate that a decal makes."""
    peaks = []
    height, width = placed.steps.shape
    for level in range(BANDS):
        cell_px = CELL_PX << level
        top, left = min(placed.top // cell_px, len(after[level][1]) - 1), placed.left // cell_px
        box = np.s_[
            top : (placed.top + height) // cell_px + 1, left : (placed.left + width) // cell_px + 1
        ]
        for side, evidence, whole in zip(SIDES, after[level], before[level], strict=True):
            was = whole[box]
            _, added, _, (x, y) = cv2.minMaxLoc(evidence[box] - was)
            # Around a dark thing a band is bright. That says nothing new.
            own_side = (side * placed.steps).max() > 0.4 * abs(placed.steps).max()
            if own_side and added > max(_LEAST_EVIDENCE, _STANDS_OUT * was[y, x]):
                peaks.append((added, (level, place_at(top + y, left + x, side))))
    least = _NEARLY_BEST * max((added for added, _ in peaks), default=0)
    return (place for added, place in peaks if added >= least)

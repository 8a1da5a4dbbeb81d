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
from linesvc.vision.surface.candidates import CELL_PX, Band, candidates, measured, place_at
from linesvc.vision.surface.residual import BANDS, bands_of
from linesvc.vision.surface.svm import Features, stack
from linesvc.vision.surface.texture import describe

_ROUNDS = 190  # In each, about 20 defects are laid all around one tire.
_DECALS = 1000
_HARMLESS = ((20, 12), (10, 10), (6, 6), (4, 4))  # By band: dark places, and bright ones.
_LEAST_EVIDENCE = 14.0  # What adds less than this cannot be told from what good tires show.
_STANDS_OUT = 2.0  # A defect must multiply the evidence that was there by this,
_NEARLY_BEST = 0.6  # and is an example only in the bands that show it about best.
_RELIEF_PX = 31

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
        own, aligned = own_features(comparison), comparison.aligned
        rng = np.random.default_rng(int(aligned.tire.facts.checksum, 16))
        rounds = int(teacher.rounds_a_tire + rng.random()) if teacher else 0
        nothing = [each.rows(np.arange(0)) for each in own]
        if not (teacher and rounds):
            return cls(own, nothing, nothing)
        bare = _bands(comparison.residual, comparison)
        before, harmless, shown = (
            _evidence(bare),
            [_many_candidates(bare)],
            [[each] for each in nothing],
        )
        relief = np.subtract(
            aligned.strip, cv2.blur(aligned.strip, (_RELIEF_PX,) * 2), dtype=np.float32
        )
        for done in range(rounds):
            residual, placed = lay_all_around(comparison.residual, relief, teacher.defects, rng)
            bands = _bands(residual, comparison)
            after = _evidence(bands)
            showing = [row for each in placed for row in _showing(each, before, after)]
            for level in {level for level, _ in showing}:
                places = np.array([place for band, place in showing if band == level])
                shown[level] += describe([bands[level]], [places])
            if done % 2 == 0:
                residual, _ = lay_all_around(comparison.residual, relief, teacher.blemishes, rng)
                harmless.append(_many_candidates(_bands(residual, comparison)))
        return cls(own, [*map(stack, zip(*harmless, strict=True))], [*map(stack, shown)])


def _many_candidates(bands: Sequence[Band]) -> ByBand:
    return describe(bands, [*map(Band.places, bands, _HARMLESS)])


def own_features(comparison: Comparison) -> ByBand:
    bands = _bands(comparison.residual, comparison)
    return describe(bands, candidates(bands))


def _bands(residual: Floats, comparison: Comparison) -> list[Band]:
    return measured(bands_of(residual, comparison.aligned.hidden), comparison.spreads)


def _evidence(bands: Sequence[Band]) -> list[dict[int, Floats]]:
    return [band.evidence() for band in bands]


def _showing(
    placed: Placed, before: Sequence[dict[int, Floats]], after: Sequence[dict[int, Floats]]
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
        for side, evidence in after[level].items():
            was = before[level][side][box]
            _, added, _, (x, y) = cv2.minMaxLoc(evidence[box] - was)
            # Around a dark thing a band is bright. That says nothing new.
            own_side = (side * placed.steps).max() > 0.4 * abs(placed.steps).max()
            if own_side and added > max(_LEAST_EVIDENCE, _STANDS_OUT * was[y, x]):
                peaks.append((added, (level, place_at(top + y, left + x, side))))
    least = _NEARLY_BEST * max((added for added, _ in peaks), default=0)
    return (place for added, place in peaks if added >= least)

"""What one good tire teaches the classifier: its own candidates, and synthetic ones laid on it."""

import copy
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.training.molds.learning import Comparison, Layer
from linesvc.training.synthetic.blemishes import blemishes
from linesvc.training.synthetic.decal import Decal, Placed, lay_all_around
from linesvc.training.synthetic.defects import defects
from linesvc.training.synthetic.shapes import shape_blemishes, shape_defects
from linesvc.vision.arrays import Floats
from linesvc.vision.surface.candidates import (
    CELL_PX,
    SIDES,
    Band,
    Places,
    candidates,
    measured,
    place_at,
    together,
)
from linesvc.vision.surface.classifier import Classifier
from linesvc.vision.surface.residual import bands_of
from linesvc.vision.surface.svm import Features, stack
from linesvc.vision.surface.texture import describe

_ROUNDS = 420  # In each, about 15 defects are laid all around one tire.
_DECALS = 1500
_LEAST_EVIDENCE = 11.0  # What adds less than this cannot be told from what good tires show.
_STANDS_OUT = 2.0  # A defect must multiply the evidence that was there by this,
_NEARLY_BEST = 0.35  # and is an example only in the bands with this share of its best.
_MOST_RELIT = 1.5  # In deviations of a mode.
_RELIEF_PX = 23
_CLOUD_PX = 15
_PALER_THAN_SHOWN = 2.0

ByBand = list[Features]


class Teacher:
    """The synthetic things to lay on so many `tires`. Only a known mold shows faint ones.

    `defects` and `blemishes` are by layer: those for the brightness, and those for the shape.
    """

    def __init__(
        self,
        tires: int,
        close_ups: Sequence[Decal] = (),
        faint_too: bool = True,
        shape_too: bool = False,
    ) -> None:
        rng = np.random.default_rng(0)
        self.rounds_a_tire = _ROUNDS / max(tires, 1) * (1 if faint_too else 2)
        self.defects = [
            [*defects(rng, _DECALS, faint_too), *(each for each in close_ups if not each.harmless)]
        ]
        self._made_up = blemishes(rng, _DECALS // 2)
        self._photographed = [each for each in close_ups if each.harmless]
        self.blemishes = [[*self._made_up, *self._photographed]]
        if shape_too:
            self.defects.append(shape_defects(rng, _DECALS // 3))
            self.blemishes.append(shape_blemishes(rng, _DECALS // 7))

    def for_mold(self, tires: Sequence[Comparison]) -> "Teacher":
        """With no made-up film that is much paler than any on these good tires.

        Where a plant has no such film, the like of it must not be taught as harmless.
        """
        inside = np.s_[_CLOUD_PX // 2 : -_CLOUD_PX // 2]
        most = _PALER_THAN_SHOWN * max(_palest(each.layers[0].residual[inside]) for each in tires)
        likely = [each for each in self._made_up if _palest(each.steps) <= most]
        teacher = copy.copy(self)
        teacher.blemishes = [[*likely, *self._photographed], *self.blemishes[1:]]
        return teacher


def _palest(steps: Floats) -> float:
    """The mean of the palest cloud in a map (rows, columns)."""
    return float(cv2.blur(steps, (_CLOUD_PX,) * 2, borderType=cv2.BORDER_CONSTANT).max())


@dataclass(frozen=True, eq=False)
class Examples:
    """Each has the features of every band. `own` are the candidates that the line would score.

    One defect may make several candidates. `sources` has, by band, the number of each one's defect.
    `places` are those of its own candidates. The plain search scores each alone, and has none.
    """

    own: ByBand
    harmless: ByBand
    defects: ByBand
    sources: list[NDArray[np.intp]]
    places: list[Places]

    def score(self, classifier: Classifier) -> float:
        """The tire's, as the line would give it."""
        scores = classifier.scores(self.own)[0]
        return float((together(scores, self.places) if self.places else scores).max())

    @classmethod
    def of(cls, comparison: Comparison, teacher: Teacher | None) -> "Examples":
        """Without a teacher, only the tire's own."""
        rng = np.random.default_rng(int(comparison.aligned.tire.facts.checksum, 16))
        rounds = int(teacher.rounds_a_tire + rng.random()) if teacher else 0
        examples, numbers = cls([], [], [], [], []), itertools.count()
        for index, layer in enumerate(comparison.layers):
            bare = _bands(layer.residual, layer, comparison)
            own = _features(bare, layer, comparison)
            nothing = [each.rows(np.arange(0)) for each in own]
            harmless, shown = [nothing], [nothing]
            sources: list[list[int]] = [[] for _ in own]
            smooth = cv2.blur(layer.strip, (_RELIEF_PX,) * 2)
            relief = np.subtract(layer.strip, smooth, dtype=np.float32)
            for done in range(rounds):
                assert teacher, "without one there are no rounds"
                laid, placed = lay_all_around(layer.residual, relief, teacher.defects[index], rng)
                bands = _bands(laid, layer, comparison)
                places: list[list[tuple[int, int, int]]] = [[] for _ in own]
                for each, number in zip(placed, numbers, strict=False):
                    for band, place in _showing(each, bare, bands):
                        places[band].append(place)
                        sources[band].append(number)
                if any(places):
                    by_band = [np.array(each, np.intp).reshape(-1, 3) for each in places]
                    shown.append(describe(bands, by_band, layer.appearance.mean))
                if done % 2 == 0:
                    relit = _relit(layer, rng)
                    laid, _ = lay_all_around(relit, relief, teacher.blemishes[index], rng)
                    harmless.append(_features(_bands(laid, layer, comparison), layer, comparison))
            examples.own.extend(own)
            if comparison.mold_is_known:
                examples.places.extend(candidates(bare, mold_is_known=True))
            examples.harmless.extend(map(stack, zip(*harmless, strict=True)))
            examples.defects.extend(map(stack, zip(*shown, strict=True)))
            examples.sources.extend(np.array(each, np.intp) for each in sources)
        return examples


def _relit(layer: Layer, rng: np.random.Generator) -> Floats:
    """The residual as at a turn that no good tire had, where the modes leave some lettering.

    Such examples resemble faint scuffs. But without them a dozen tires are too few for a mold.
    """
    modes = layer.appearance.modes
    if modes is None:
        return layer.residual
    mode = modes.picture(int(rng.integers(2)), layer.residual.shape)
    return layer.residual + mode * np.float32(rng.uniform(-_MOST_RELIT, _MOST_RELIT))


def _features(bands: Sequence[Band], layer: Layer, comparison: Comparison) -> ByBand:
    return describe(bands, candidates(bands, comparison.mold_is_known), layer.appearance.mean)


def _bands(residual: Floats, layer: Layer, comparison: Comparison) -> list[Band]:
    bands = bands_of(residual, comparison.aligned.hidden)
    return measured(bands, layer.spreads, comparison.mold_is_known)


def _showing(
    placed: Placed, bare: Sequence[Band], bands: Sequence[Band]
) -> Iterator[tuple[int, tuple[int, int, int]]]:
    """The band and the place of each candidate that a decal makes."""
    peaks = []
    height, width = placed.steps.shape
    for level, (before, after) in enumerate(zip(bare, bands, strict=True)):
        cell_px = CELL_PX << level
        top, left = min(placed.top // cell_px, len(after.evidence[0]) - 1), placed.left // cell_px
        box = np.s_[
            top : (placed.top + height) // cell_px + 1, left : (placed.left + width) // cell_px + 1
        ]
        for side, evidence, whole in zip(SIDES, after.evidence, before.evidence, strict=True):
            was = whole[box]
            _, added, _, (x, y) = cv2.minMaxLoc(evidence[box] - was)
            # Around a dark thing a band is bright. That says nothing new.
            own_side = (side * placed.steps).max() > 0.4 * abs(placed.steps).max()
            if own_side and added > max(_LEAST_EVIDENCE, _STANDS_OUT * was[y, x]):
                peaks.append((added, (level, place_at(top + y, left + x, side))))
    least = _NEARLY_BEST * max((added for added, _ in peaks), default=0)
    return (place for added, place in peaks if added >= least)

"""What each of the two judges is shown."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from linesvc.domain.surface import DefectKind
from linesvc.training.examples import Examples, negatives, own_features, positives
from linesvc.training.synthetic import drawing
from linesvc.training.synthetic.blemishes import blemishes
from linesvc.training.synthetic.decal import Decal, paint
from linesvc.training.synthetic.defects import bold_cracks, defects
from linesvc.training.synthetic.relief import brand_names, channels, cut_out, mold_parts, remolded
from linesvc.vision.surface.candidates import Cue, Shares
from linesvc.vision.surface.judge import CueFeatures
from linesvc.vision.surface.residual import Comparison
from linesvc.vision.surface.svm import Floats

_DEFECTS, _BLEMISHES, _MOLD_PARTS, _BRANDS, _CHANNELS = 1500, 720, 540, 400, 300
_RELIEF_GAINS = ((0.4, 1), (1, 1.4), (1.4, 2), (0.7, 1.5), (0.7, 1.5))
_REMOLDED = (32, 8, 8, 8, 5)
_DARK_LINES = (32, 0, 0, 0, 0)
_CHANNELED = (40, 4, 4, 0, 0)
_WIDE_PX = 45  # More than a date code.
_BLEMISHED = (10, 8, 6, 10, 4)
_FAINTEST_RELIEF = 2.2  # Steps, as a deviation.


class Curriculum:
    """`close_ups` is the relief of a plant's own close-ups, if it has any."""

    def __init__(self, close_ups: Sequence[Decal] = ()) -> None:
        sound = [each for each in close_ups if not each.kind]
        cracked = [each for each in close_ups if each.kind][: _DEFECTS // 4]
        self._rng = rng = np.random.default_rng(0)
        self._blemishes = blemishes(rng, _BLEMISHES)
        self._mold_parts = [*mold_parts(rng, _MOLD_PARTS), *sound]
        self._brands = brand_names(rng, _BRANDS)
        self._channels = channels(rng, _CHANNELS)
        self._wide_parts = [
            each.steps
            for each in self._mold_parts
            if min(each.steps.shape) > _WIDE_PX and not each.at_edge
        ]
        self._bold = defects(rng, _DEFECTS, faint_too=False)
        self._cracks = bold_cracks(rng, _DEFECTS)
        self._faint = [*defects(rng, _DEFECTS, faint_too=True), *cracked]

    def for_known_mold(
        self, comparison: Comparison, own: CueFeatures, rounds: int
    ) -> list[Examples]:
        """Here even sound relief is a defect, if the mold does not have it."""
        rng, examples = self._rng, negatives(own)
        for _ in range(rounds):
            strange = [self._strange_relief(comparison) for _ in range(8)]
            decals = self._faint + [each for each in strange if each] * (len(self._faint) // 20)
            blemished = [self._painted(comparison, self._blemishes) for _ in range(2)]
            misfits = [ill_fitted(rng, comparison) for _ in range(2)]
            for sound in (*blemished, *misfits):
                examples += _sound(sound, _BLEMISHED)
            for sound in (comparison, comparison, comparison, blemished[0]):
                examples += positives(sound, decals, rng)
        return examples

    def for_new_mold(self, comparison: Comparison, own: CueFeatures, rounds: int) -> list[Examples]:
        """A few molds stand for all, so their relief is also shown fainter, deeper and turned."""
        rng, examples = self._rng, negatives(own)
        for _ in range(rounds):
            fainter, alike, deeper, *others = (
                replace(comparison, pixels=remolded(rng, comparison.pixels, gains))
                for gains in _RELIEF_GAINS
            )
            busier, parts = (
                self._painted(each, self._mold_parts) for each in (comparison, fainter)
            )
            lettered = [self._painted(fainter, self._brands) for _ in range(2)]
            blemished = [self._painted(each, self._blemishes) for each in (comparison, *lettered)]
            for sound in (fainter, alike, deeper, busier, parts, lettered[0]):
                examples += _sound(sound, _REMOLDED)
            for sound in blemished:
                examples += _sound(sound, _BLEMISHED)
            for sound in (comparison, lettered[0], fainter, alike, busier, blemished[0]):
                examples += positives(sound, self._bold, rng)
            # Cracks are the hardest to tell from relief, so there are more examples of both.
            for sound in (*others, lettered[1]):
                examples += _sound(sound, _DARK_LINES)
            examples += _sound(self._painted(comparison, self._channels), _CHANNELED)
            for sound in others:
                examples += positives(sound, self._cracks, rng)
        return examples

    def _painted(self, comparison: Comparison, decals: Sequence[Decal]) -> Comparison:
        return replace(comparison, pixels=paint(comparison.pixels, decals, self._rng)[0])

    def _strange_relief(self, comparison: Comparison) -> Decal | None:
        rng = self._rng
        if (lot := rng.random()) < 0.45:
            piece = cut_out(rng, comparison.pixels)
        elif lot < 0.75:
            piece = self._wide_parts[int(rng.integers(len(self._wide_parts)))]
            piece = piece * np.float32(rng.uniform(0.4, 1))
        else:
            shape = tuple(rng.integers(100, 180, 2))
            piece = drawing.grain(rng, shape, drawing.log_uniform(rng, 0.8, 3)) * drawing.fading(
                shape
            )
            piece *= np.float32(drawing.log_uniform(rng, 2.5, 10))
        return strange_relief(piece)


def strange_relief(steps: Floats) -> Decal | None:
    """None if it is too faint to be told from grain."""
    fine = cv2.GaussianBlur(steps, (3, 3), 0) - cv2.blur(steps, (9, 9))
    if np.minimum(abs(fine), 8).mean() < _FAINTEST_RELIEF / 2:
        return None
    return Decal(steps, kind=DefectKind.STRANGE_RELIEF, cues=(Cue.ROUGHNESS,))


def ill_fitted(rng: Generator, comparison: Comparison) -> Comparison:
    """As if the mold had been learned in other light: blurred, faded and out of line."""
    assert comparison.expected is not None
    size = comparison.pixels.shape[::-1]
    move = np.column_stack([np.eye(2), rng.normal(0, rng.uniform(0.1, 0.8), 2)])
    moved = cv2.warpAffine(comparison.expected, move, size, borderMode=cv2.BORDER_REPLICATE)
    blurred, share = cv2.GaussianBlur(moved, (0, 0), rng.uniform(1, 4)), rng.uniform(0, 0.9)
    faded = cv2.addWeighted(moved, 1 - share, blurred, share, 0)
    return replace(comparison, expected=np.asarray(faded))


def _sound(comparison: Comparison, shares: Shares) -> list[Examples]:
    return negatives(own_features(comparison, shares))

"""Learns how much the good tires of a mold differ, from their residuals."""

from collections.abc import Sequence

import cv2
import numpy as np

from linesvc.vision.arrays import BESIDE, Floats, Mask, median
from linesvc.vision.surface.residual import Appearance, bands_of
from linesvc.vision.surface.spread import GLINT_CELLS, Spread, levels_of

_LEAST_SPREADS = (1.0, 0.9, 0.9, 2.4)  # By band, in steps.
_OWN_SHARE = 0.7
_MOST_OF_THE_RING = 0.93
_RING_SHARE = 0.35  # The lamps may show anywhere around the ring what they showed in one place.
_MISALIGNED_PX = 0.15
_DROPPED_GAIN = 1.35  # What leaving out each place's worst tire takes off the variance.
_MOST_GLINT = 2.0  # Dust and hairs on faint relief must not count for more.
_SOME_RELIEF = 0.5  # Times the usual variance. A cell with less relief tells little.
_BOLDEST_RELIEF = 6.0  # In steps. What is bolder is paint, which no lamp can take away.
_MODE_REACH = 2.0  # In deviations.
_UNSEEN_SHARE = 1.0  # Of a mode's power: what a turn may leave that no good tire had.
_ANYWHERE = 0.3  # Of the worst glint, since no lettering may have passed through another.
_GLINT_GAIN = 0.75


def powers_of(residual: Floats, hidden: Mask) -> list[Floats]:
    """Each band's square, at half its resolution."""
    return [np.asarray(cv2.pyrDown(band * band)) for band in bands_of(residual, hidden)]


class Spreads:
    """Of a mold's `appearance`, and the `powers_of` its tires, each made without its own help."""

    def __init__(
        self, appearance: Appearance, powers: Sequence[Sequence[Floats]], turns: Sequence[float]
    ) -> None:
        mean, (still, turning) = appearance.mean, _relief_powers(appearance)
        self._reliefs = [
            np.minimum(own, _BOLDEST_RELIEF**2) + _MODE_REACH**2 * more
            for own, more in zip(still, turning, strict=True)
        ]
        self._powers = [np.array(each) for each in zip(*powers, strict=True)]
        # On the edge of a white letter, the least misalignment makes a large difference.
        rises = cv2.morphologyEx(mean, cv2.MORPH_GRADIENT, BESIDE)
        self._floors, misaligned = [], np.square(np.float32(_MISALIGNED_PX / 2) * rises)
        for least, mode in zip(_LEAST_SPREADS, turning, strict=True):
            misaligned = np.asarray(cv2.pyrDown(misaligned)) / 2
            self._floors.append(np.maximum(misaligned, least**2 + _UNSEEN_SHARE * _smoothed(mode)))
        self._glints = []
        for stack, relief, floor in zip(self._powers, self._reliefs, self._floors, strict=True):
            usual = _usual(stack, floor)
            pairs = zip(stack, turns, strict=True)
            self._glints.append(np.array([_glint(*each, usual, relief) for each in pairs]))

    def of(self, used: Mask) -> tuple[Spread, ...]:
        """For each band, from the `used` (tires,) alone."""
        spreads = []
        for stack, relief, floor, glints in zip(
            self._powers, self._reliefs, self._floors, self._glints, strict=True
        ):
            most = glints[used].max(axis=0)
            nearby = np.max([np.roll(most, by, axis=1) for by in (-1, 0, 1)], axis=0)
            nearby = _GLINT_GAIN * np.maximum(nearby, _ANYWHERE * most.max(axis=1, keepdims=True))
            spreads.append(Spread(levels_of(_usual(stack[used], floor)), levels_of(relief), nearby))
        return tuple(spreads)


def _relief_powers(appearance: Appearance) -> tuple[list[Floats], list[Floats]]:
    """By band: that of the mean's lettering, and that of its first mode."""
    mean, modes = appearance.mean, appearance.modes
    assert modes, "only the stand-in for an unknown mold has none"
    lettering = mean - mean.mean(axis=1, keepdims=True, dtype=np.float32)
    nothing = np.zeros((len(mean) // 2, mean.shape[1] // 2), np.bool_)
    return powers_of(lettering, nothing), powers_of(modes.picture(0, mean.shape), nothing)


def _usual(powers: Floats, floor: Floats) -> Floats:
    """The variance (rows, columns) that the powers (tires, rows, columns) show."""
    own = _smoothed((powers.sum(axis=0) - powers.max(axis=0)) * (_DROPPED_GAIN / (len(powers) - 1)))
    around = np.sort(powers[..., ::4], axis=2)
    ring = np.median(around[..., int(_MOST_OF_THE_RING * around.shape[2]), None], axis=0)
    variance = np.maximum(_OWN_SHARE * own + _RING_SHARE * ring, 0.8 * median(own[::2, ::4]))
    return np.asarray(np.maximum(variance, floor))


def _glint(power: Floats, turn: float, usual: Floats, relief: Floats) -> Floats:
    """(`GLINT_CELLS`): one tire's power beyond the usual, as a share of the relief's."""
    weight = relief / (relief + usual)
    beyond = np.minimum(power - usual, _MOST_GLINT * relief)
    shift = round(turn * power.shape[1])
    shown, could, noise = (
        cv2.resize(np.roll(each, shift, axis=1), GLINT_CELLS[::-1], interpolation=cv2.INTER_AREA)
        for each in (weight * beyond, weight * relief, usual)
    )
    return np.asarray(np.maximum(shown, 0) / (could + _SOME_RELIEF * noise), np.float32)


def _smoothed(values: Floats) -> Floats:
    return np.asarray(cv2.GaussianBlur(values, (3, 3), 0), np.float32)

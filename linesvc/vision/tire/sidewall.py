"""From an ellipse that runs on rubber, finds where the rubber ends: inward and outward.

Each ray is walked from the rubber. A place scores for being an edge with rubber on its near
side, and the more for the rubber passed on the way. So a rib or a band of sheen loses to the
shoulder beyond it, and the lower bead, beyond the dark liner, loses to the upper. The rays then
vote for an ellipse, so that no few of them matter.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linesvc.domain.findings import Ellipse
from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import fast_kernel
from linesvc.vision.ellipse import Doubles, from_affine
from linesvc.vision.tire.polar import (
    UNSEEN,
    Profiles,
    edge_strength,
    fit_wave,
    harmonics,
    moved,
    sample,
)

_BASIS = harmonics(64)
_STEP = 0.01  # Of the radius, from one sample to the next. Other lengths here are in samples.
_INWARD, _OUTWARD, _NEAREST = 70, 60, 3
_MOST_SHIFT, _SHIFT_COST = 7, 0.002  # Perspective keeps a tire's circles from being concentric.
_RAMP, _STIFFNESS, _WHOLE_EDGE = 0.27, 0.15, 0.45

# Changes of log level at which rubber is as likely as not. A shoulder may roll into deep shade,
# but a darker band inside the bead is liner.
_DARKER_INWARD, _DARKER_OUTWARD, _BRIGHTER = 0.13, 0.39, 0.27
_MAY_BE_SHEEN = 0.67
_GAIN, _FOLLOW = 0.022, 0.2


@dataclass(frozen=True)
class Sidewall:
    """Two ellipses as affine maps. `support` is how much the fainter shows, beyond chance."""

    bead: Doubles
    shoulder: Doubles
    support: float
    score: float

    @cached_property
    def bore(self) -> Ellipse:
        return from_affine(self.bead)

    @cached_property
    def outer(self) -> Ellipse:
        return from_affine(self.shoulder)

    @property
    def width(self) -> float:
        """In log radius."""
        return math.log(self.outer.semi_major_px / self.bore.semi_major_px)

    @property
    def middle(self) -> Doubles:
        """Midway between the edges, in the bead's shape, since tread can blur the shoulder's."""
        grown = math.exp(self.width / 2)
        middle = self.bead * (grown, grown, 1)
        middle[:, 2] += 0.3 * (self.shoulder[:, 2] - middle[:, 2])
        return np.asarray(middle)


def sidewall_through(rgb: Pixels, on_rubber: Doubles, width: float) -> Sidewall:
    """Rubber is known to lie in a band of `width`, in log radius, along `on_rubber`."""
    levels = sample(rgb, on_rubber, _BASIS, -_INWARD * _STEP, _STEP, _INWARD + _OUTWARD)
    half = min(max(int(0.42 * width / _STEP), 2), 25)
    # Under the median, since sheen and lettering are bright.
    rubber = np.sort(levels[:, _INWARD - half : _INWARD + half + 1])[:, int(0.72 * half)]
    seen = np.sort(rubber[rubber > UNSEEN])
    if len(seen) < len(rubber) / 2:
        return Sidewall(on_rubber, on_rubber, 0.0, 0.0)
    # Light from one side changes the rubber's level. A sheet of paper must not.
    usual = seen[len(seen) // 2]
    rubber = np.where(abs(rubber - usual) < _DARKER_OUTWARD, rubber, usual)
    strength = edge_strength(levels, _RAMP)
    found, supports, score = [], [], 0.0
    for way in (-1, 1):
        ends, votes = _walk(levels, strength, rubber, way)
        wave, _ = _vote(votes, np.array([_INWARD, 0.0, 0, 0, 0]), way, _MOST_SHIFT)
        for _ in range(4):
            edge = fit_wave(strength, _BASIS, wave, 2, _STIFFNESS)
            # Nothing on the ground is concentric with the tire, so a farther edge is its own.
            wave, support = _vote(ends, edge, way, 1)
            if support < _WHOLE_EDGE:
                break
        columns = np.minimum(abs(_BASIS @ edge + 0.5).astype(int), levels.shape[1] - 1)
        along = np.arange(len(_BASIS)), columns
        supports.append(float(strength[along].sum()) / len(seen))
        score += (
            float(votes[along].sum()) / len(_BASIS) - 1.5 * _SHIFT_COST * (edge[1:3] ** 2).sum()
        )
        edge[0] -= _INWARD
        found.append(moved(on_rubber, edge * _STEP))
    # A fit finds the peaks of any texture, which stand well over its mean.
    texture = float(strength[:, _INWARD - half : _INWARD + half].sum()) / (2 * half * len(seen))
    return Sidewall(found[0], found[1], min(supports) - 1.5 * texture, score)


@fast_kernel
def _walk(
    levels: Profiles, strength: Profiles, rubber: Profiles, way: int
) -> tuple[Profiles, Profiles]:
    """For each sample on the way: how clearly rubber ends there, and its vote for that."""
    ends, votes = np.zeros(levels.shape, np.float32), np.zeros(levels.shape, np.float32)
    per_darker = 1 / (_DARKER_OUTWARD if way > 0 else _DARKER_INWARD)
    loss = _GAIN if way > 0 else 1.7 * _GAIN
    rays = len(levels)
    low, high = rubber.copy(), rubber.copy()  # The range of rubber, widened by gradual change.
    gain, on_rubber, on_sheen = np.ones(rays), np.ones(rays), np.ones(rays)
    for i in range(_INWARD, levels.shape[1] if way > 0 else -1, way):
        for k in range(rays):
            level, edge = levels[k, i], strength[k, i]
            ends[k, i] = edge * max(on_rubber[k], 0.2 * way)
            votes[k, i] = edge * on_sheen[k] * max(gain[k], 0.0)
            if level > UNSEEN:
                darker, brighter = max(low[k] - level, 0.0), max(level - high[k], 0.0)
                alike = 1 / (1 + (darker * per_darker + brighter * (1 / _BRIGHTER)) ** 4)
                low[k] -= _FOLLOW * alike * (1 - edge) * darker
                high[k] += _FOLLOW * alike * (1 - edge) * brighter
                gain[k] += _GAIN * alike - loss * (1 - alike)
                on_rubber[k] += 0.6 * (alike - on_rubber[k])
                on_sheen[k] += 0.6 * (max(alike, _MAY_BE_SHEEN * (brighter > 0)) - on_sheen[k])
    return ends, votes


@fast_kernel
def _vote(votes: Profiles, start: Doubles, way: int, most_shift: int) -> tuple[Doubles, float]:
    """A Hough transform over size and shift: the best wave beyond `start`, and its mean vote."""
    rays, columns = votes.shape
    first = int(start[0]) + _NEAREST + 1 if way > 0 else _MOST_SHIFT
    count = (columns - _MOST_SHIFT if way > 0 else int(start[0]) - _NEAREST) - first
    wave, best, totals = start.copy(), -1.0, np.empty(columns, np.float32)
    offsets = np.zeros(rays)
    for k in range(rays):
        for j in range(1, 5):
            offsets[k] += start[j] * _BASIS[k, j]
    for x in range(-most_shift, most_shift + 1):
        for y in range(-most_shift, most_shift + 1):
            if x * x + y * y > most_shift**2 + 1 or (x + y) % 2:
                continue  # Every other shift is enough, since the wave is refined afterward.
            totals[:] = 0
            for k in range(rays):
                shift = round(offsets[k] + x * _BASIS[k, 1] + y * _BASIS[k, 2])
                ray = votes[k, max(first + shift, 0) :]
                for i in range(min(count, len(ray))):
                    totals[i] += ray[i]
            for i in range(count):
                mean = totals[i] / rays - _SHIFT_COST * (x * x + y * y)
                if mean > best:
                    best, wave[0], wave[1], wave[2] = mean, first + i, start[1] + x, start[2] + y
    return wave, best

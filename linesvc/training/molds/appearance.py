"""Learns a mold's variation model from its tires, which may include a damaged one."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import repeat

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.training.molds.turning import turned_alike
from linesvc.training.shelf import ShelvedTire
from linesvc.vision.surface.alignment import Warp
from linesvc.vision.surface.mold import (
    DENSE_ROWS,
    LEAST_TRUST,
    Appearance,
    Mold,
    aligned_by_edges,
    detail_of,
    edges_of,
    likeness,
    packed,
    samples_of,
    unpacked,
)
from linesvc.vision.surface.mold_library import best_alignment, hypotheses
from linesvc.vision.surface.relief_map import ReliefMap, high_pass
from linesvc.vision.surface.residual import FINE_PX, Comparison, laid_over
from linesvc.vision.surface.shading import BLOCK_PX, PLAIN, Mask
from linesvc.vision.surface.sidewall import Sidewall
from linesvc.vision.surface.svm import Floats

MIN_TIRES = 8
MAX_TIRES = 24

_LIGHT_PLANES = 2
_SHARED_VARIANCE = 1.35  # Times that of a component which is only one tire's noise.
_ROUNDS, _FILLING_ROUNDS = 4, 3
_OUTLIER_STEPS = 6
_NOISE_MARGIN = 1.6
_MOST_LEVERAGE = 0.7
_STRANGER_BELOW = 0.35
_LEAST_LIKENESS = 0.25
_USUAL_SPREAD = 1.25


@dataclass(frozen=True)
class LearnedMold:
    """Each tire that it was learned from is compared with a model of the others alone."""

    mold: Mold
    comparisons: dict[ShelvedTire, Comparison]


def learn_mold(tires: Sequence[ShelvedTire], relief: ReliefMap) -> LearnedMold | None:
    """None if too few of the tires turn out to be alike."""
    size_mm = tuple(np.median([tire.size_mm for tire in tires], axis=0).tolist())
    placed = _placed(tires, relief, size_mm)
    if len(placed) < MIN_TIRES:
        return None
    for _ in range(_ROUNDS):
        edges = _mean_edges(placed.values())
        for tire, (sidewall, warp) in placed.items():
            placed[tire] = sidewall, aligned_by_edges(detail_of(sidewall.pixels), edges, warp)
    rough = _Regression(placed.values())
    appearance = Appearance(edges, edges, rough.planes)
    placed = {
        tire: (sidewall, appearance.fit(sidewall.pixels, warp).warp)
        for (tire, (sidewall, warp)), own in zip(placed.items(), rough.likenesses, strict=True)
        if own >= _STRANGER_BELOW * rough.usual_likeness
    }
    if (
        len(placed) < MIN_TIRES
        or (final := _Regression(placed.values())).usual_likeness < _LEAST_LIKENESS
    ):
        return None
    strips, expected, masks = final.strips, final.expected, final.masks
    trust, trusts = _trust(strips, expected, masks)
    energies = [ReliefMap.of(*pair).energy for pair in zip(strips, masks, strict=True)]
    energy = packed(np.mean(energies, axis=0).round().astype(np.uint8))
    name = hashlib.sha256(energy.tobytes()).hexdigest()[:6]
    pictures = energy, packed(edges), packed(trust), (*map(packed, final.planes),)
    mold = Mold(name, len(placed), size_mm, final.usual_likeness, *pictures)
    comparisons = map(Comparison, strips, masks, expected, trusts, repeat(unpacked(mold.edges)))
    return LearnedMold(mold, dict(zip(placed, comparisons, strict=True)))


def _placed(
    tires: Sequence[ShelvedTire], relief: ReliefMap, size_mm: tuple[float, float]
) -> dict[ShelvedTire, tuple[Sidewall, Warp]]:
    """Those that fit the relief."""
    sidewalls, found = {}, []
    for tire in tires:
        sidewall = tire.sidewall.read()
        own = ReliefMap.of(sidewall.pixels, sidewall.masked)
        turns = hypotheses(own, size_mm, relief.signature[None], [size_mm])
        if best := best_alignment(own, turns, lambda _: relief):
            sidewalls[tire] = sidewall
            found.append((own, best.warp))
    warps = turned_alike(relief, found) if found else []
    return dict(zip(sidewalls, zip(sidewalls.values(), warps, strict=True), strict=True))


def _mean_edges(placed: Iterable[tuple[Sidewall, Warp]]) -> Pixels:
    edges = [
        warp.apply(edges_of(detail_of(sidewall.pixels)), (warp.shape[0] // 2, warp.shape[1] // 2))
        for sidewall, warp in placed
    ]
    return np.asarray(np.mean(edges, axis=0).round(), np.uint8)


class _Regression:
    def __init__(self, placed: Iterable[tuple[Sidewall, Warp]]) -> None:
        self.strips, self.masks = zip(*(laid_over(*each) for each in placed), strict=True)
        self.planes, self.expected = _regress(np.stack(self.strips), self.masks)
        pairs = zip(self.strips, self.expected, strict=True)
        self.likenesses = [likeness(detail_of(seen), detail_of(wanted)) for seen, wanted in pairs]
        self.usual_likeness = float(np.median(self.likenesses))


def _regress(strips: Pixels, masks: Sequence[Mask]) -> tuple[tuple[Pixels, ...], list[Pixels]]:
    """The planes, by robust regression at each pixel, and what the other tires expect of each."""
    median, replaced = _replace_outliers(strips, masks)
    design = _lighting(strips)
    solve = np.linalg.pinv(design)
    seen = strips.reshape(len(strips), -1) - np.float32(PLAIN)
    fitted = solve @ seen
    for _ in range(_FILLING_ROUNDS):  # The median has the wrong light, so the fit takes its place.
        for own, shares, unknown in zip(seen, design, replaced, strict=True):
            own[unknown] = shares @ fitted[:, unknown]
        fitted = solve @ seen
    lights = np.reshape([_fine(each, median.shape) for each in fitted[1:]], (-1, *median.shape))
    gain = _wiener_gain(lights)
    planes = [fitted[0], *(gain * lights)]
    stored = tuple(unpacked(packed(_as_strip(plane, median))) for plane in planes)
    leverage = np.diag(design @ solve).clip(0, _MOST_LEVERAGE)
    whole = design @ (np.reshape(stored, (len(stored), -1)) - np.float32(PLAIN))
    others = []
    for own, error, pull in zip(whole, seen - design @ fitted, leverage, strict=True):
        share = 1 / len(strips) + gain * (pull - 1 / len(strips))
        own_pull = share / (1 - pull) * _fine(error, median.shape)
        others.append(_as_strip(own - own_pull.ravel(), median))
    return stored, others


def _fine(values: Floats, shape: tuple[int, ...]) -> Floats:
    """Light changes how relief looks. Anything wider that varies is one tire's film."""
    picture = values.reshape(shape)
    return np.asarray(picture - cv2.blur(picture, (FINE_PX, FINE_PX)), np.float32)


def _wiener_gain(lights: Floats) -> Floats:
    """0 on plain rubber, where these planes hold only noise that would weaken their fit."""
    energy = cv2.blur(np.square(lights).sum(axis=0, dtype=np.float32), (7, 7)) + 1e-3
    noise = _NOISE_MARGIN * np.quantile(energy[::4, ::4], 0.25)
    return np.asarray((1 - noise / energy).clip(0), np.float32)


def _replace_outliers(
    strips: Pixels, masks: Sequence[Mask]
) -> tuple[Pixels, list[NDArray[np.intp]]]:
    """Put the median in place of what is masked or only one tire's own. Returns it, and where."""
    median: Pixels = np.sort(strips, axis=0, kind="stable")[len(strips) // 2]
    reliefs = np.stack(
        [cv2.absdiff(strip, cv2.blur(strip, (FINE_PX, FINE_PX))) for strip in strips]
    )
    usual = np.sort(reliefs, axis=0, kind="stable")[len(strips) * 2 // 3]
    # Lit from the other side, an edge is as bright as it was dark.
    allowed = cv2.convertScaleAbs(
        cv2.dilate(usual, np.ones((5, 5), np.uint8)), None, 3, _OUTLIER_STEPS
    )
    replaced = []
    for strip, masked in zip(strips, masks, strict=True):
        hidden = masked.repeat(BLOCK_PX, 0).repeat(BLOCK_PX, 1)
        unknown = hidden | (cv2.absdiff(strip, median) > allowed)
        np.copyto(strip, median, where=unknown)
        replaced.append(np.flatnonzero(unknown))
    return median, replaced


def _lighting(strips: Pixels) -> Floats:
    """For each tire a 1, and its share of the principal components that many tires have."""
    details = np.stack([samples_of(detail_of(strip), DENSE_ROWS) for strip in strips])
    left = details - details.mean(axis=0)
    lengths = np.linalg.norm(left, axis=1) + 1
    variances, components = np.linalg.eigh(left @ left.T / np.outer(lengths, lengths))
    shared = variances[-_LIGHT_PLANES:] > _SHARED_VARIANCE * np.median(variances)
    shares = components[:, -_LIGHT_PLANES:][:, shared] * lengths[:, None]
    return np.column_stack(
        [np.ones(len(strips)), shares / (abs(shares).max(axis=0) + 1e-6)]
    ).astype(np.float32)


def _trust(
    strips: Sequence[Pixels], expected: Sequence[Pixels], masks: Sequence[Mask]
) -> tuple[Pixels, list[Pixels]]:
    """From all the tires, and for each from the others.

    What counts at a place is the second and third worst tire: the worst may have a defect there.
    """
    squares = np.stack([*map(_local_variance, strips, expected, masks)])
    fourth, third, second, _ = np.sort(squares, axis=0)[-4:]
    others = (
        np.where(own >= third, fourth + np.where(own >= second, third, second), second + third)
        for own in squares
    )
    return _as_trust(second + third), [*map(_as_trust, others)]


def _local_variance(strip: Pixels, expected: Pixels, masked: Mask) -> Floats:
    fine = high_pass(Comparison(strip, masked, expected).residual().pixels, FINE_PX) - np.float32(
        PLAIN
    )
    squares = cv2.resize(fine * fine, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.blur(squares, (3, 3)), np.float32)


def _as_trust(variance: Floats) -> Pixels:
    spread = np.sqrt(abs(cv2.blur(variance, (3, 3))) + 0.1)
    trust = _USUAL_SPREAD * np.median(spread[::4, ::4]) / spread
    return np.asarray((255 * trust).clip(LEAST_TRUST, 255), np.uint8)


def _as_strip(values: Floats, like: Pixels) -> Pixels:
    return np.asarray((values + (PLAIN + 0.5)).clip(0, 255), np.uint8).reshape(like.shape)

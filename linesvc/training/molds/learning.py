"""Learns one mold from its good tires, and compares each of them with what the others show."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import cv2
import numpy as np

from linesvc.domain.findings import OtherInk
from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Recipe
from linesvc.training.good_tires import KeptTire
from linesvc.training.molds.clustering import Group
from linesvc.training.molds.laying import laid_alike
from linesvc.training.molds.spreads import Spreads, powers_of
from linesvc.training.molds.variation import Strips
from linesvc.vision.arrays import Floats, Mask
from linesvc.vision.marks import find_ink
from linesvc.vision.marks.ink import COLORED, WHITE, cells_of, ink_map
from linesvc.vision.strip import Grid, Sidewall, size_mm
from linesvc.vision.surface.along_ring import Lines, harmless_steps
from linesvc.vision.surface.check import at_half, even_rubber, explain_ink
from linesvc.vision.surface.flatness import relief_power
from linesvc.vision.surface.model import InkKind
from linesvc.vision.surface.mold import Look, Mold
from linesvc.vision.surface.relief import edges_of, signature_of
from linesvc.vision.surface.residual import Appearance

MOST_LEARNED = 24
"""A mold is learned from no more tires than this."""

_FOLDS = 8
_LARGEST_STAMP_MM = 25.0
_MOLDED_SHARE = 0.4  # Ink that so many tires have in one place belongs to the mold.
_MOLDED_MARGIN = np.ones((5, 5), np.uint8)

_Item = TypeVar("_Item")


@dataclass(frozen=True, eq=False)
class Aligned:
    """A tire's `strips` (rows, columns) as its mold lies, with all that is surely ink `hidden`."""

    tire: KeptTire
    strips: list[Pixels]
    turn: float
    hidden: Mask
    other_ink: tuple[OtherInk, ...]

    @classmethod
    def of(
        cls, tire: KeptTire, sidewall: Sidewall, grid: Grid, molded: Pixels | None, recipe: Recipe
    ) -> "Aligned":
        ink = find_ink(sidewall, grid, molded, recipe)
        sure = tuple(other for other, _ in ink.others if _is_surely_ink(other))
        # Every mark is hidden, since it may be right for a product with other stamps.
        hidden = explain_ink(ink, [*map(InkKind.of, sure)], grid, molded is not None)[1]
        hidden |= at_half(ink.accounted, grid)
        strips = [sidewall.gray(grid), *sidewall.heights(grid, hidden)]
        return cls(tire, strips, grid.turn, hidden, sure)


@dataclass(frozen=True, eq=False)
class Layer:
    """A tire's strip, and its `residual` from an `appearance` and `spreads` that lack it."""

    strip: Pixels
    appearance: Appearance
    residual: Floats
    spreads: Sequence[Floats]

    @classmethod
    def of(
        cls, tire: Aligned, strip: Pixels, appearance: Appearance, spreads: Sequence[Floats]
    ) -> "Layer":
        return cls(strip, appearance, appearance.taken_off(strip, tire.turn, tire.hidden), spreads)


@dataclass(frozen=True, eq=False)
class Comparison:
    """Of the brightness, and of the shape if that was seen."""

    aligned: Aligned
    layers: Sequence[Layer]
    mold_is_known: bool = True

    @property
    def lines(self) -> Lines:
        brightness = self.layers[0]
        return Lines.of(brightness.strip, brightness.appearance.mean, brightness.residual)


def learn_mold(group: Group, recipe: Recipe) -> tuple[Mold, list[Comparison]]:
    """From up to `MOST_LEARNED` of the tires, whose comparisons come with it."""
    tires = evenly(group.tires, MOST_LEARNED)
    sidewalls = [tire.sidewall() for tire in tires]
    relief, grids, distance = laid_alike(sidewalls, group.plain)
    molded = _molded_ink(sidewalls, grids, recipe)
    aligned = [
        Aligned.of(*each, molded, recipe) for each in zip(tires, sidewalls, grids, strict=True)
    ]
    looks, layers = zip(
        *(
            _variation_of(aligned, strips)
            for strips in zip(*(each.strips for each in aligned), strict=True)
        ),
        strict=True,
    )
    comparisons = [*map(Comparison, aligned, zip(*layers, strict=True))]
    width_mm, length_mm = np.median([size_mm(each.tire) for each in sidewalls], axis=0).tolist()
    stated = Counter(
        tire.facts.stated_size for tire in tires if tire.facts.stated_size
    ).most_common(1)
    cut_steps, band_steps = harmless_steps([each.lines for each in comparisons])
    mold = Mold(
        name=hashlib.sha256(tires[0].facts.checksum.encode()).hexdigest()[:6],
        tires=len(tires),
        size_mm=(width_mm, length_mm),
        plain=group.plain,
        distance=distance,
        relief=edges_of(relief),
        signature=signature_of(relief),
        ink=molded,
        least_power=np.min([relief_power(each.strips[0]) for each in aligned], axis=0),
        cut_steps=cut_steps,
        band_steps=band_steps,
        looks=looks,
        stated_size=stated[0][0] if stated and stated[0][1] > len(tires) / 2 else None,
    )
    return mold, comparisons


def _variation_of(tires: Sequence[Aligned], strips: Sequence[Pixels]) -> tuple[Look, list[Layer]]:
    """What one strip of each tire shows, and each one's comparison with what the others show."""
    turns, folds = [each.turn for each in tires], np.arange(len(tires)) % _FOLDS
    together = Strips(strips, turns, [each.hidden for each in tires])
    others = [folds != fold for fold in range(folds.max() + 1)]
    appearance, *by_fold = map(together.appearance, (folds >= 0, *others))
    layers = [
        Layer.of(tire, strip, by_fold[fold], ())
        for tire, strip, fold in zip(tires, strips, folds, strict=True)
    ]
    powers = [powers_of(own.residual, each.hidden) for own, each in zip(layers, tires, strict=True)]
    whole, *spreads = map(Spreads(appearance, powers, turns).of, (folds >= 0, *others))
    return Look(appearance, whole), [
        replace(layer, spreads=[band.deviation(turn) for band in spreads[fold]])
        for layer, turn, fold in zip(layers, turns, folds, strict=True)
    ]


def compare(
    tire: KeptTire, sidewall: Sidewall, grid: Grid, mold: Mold, recipe: Recipe
) -> Comparison:
    """For a tire that the mold was not learned from."""
    aligned = Aligned.of(tire, sidewall, grid, mold.ink, recipe)
    layers = [
        Layer.of(aligned, strip, look.appearance, look.deviations(grid.turn))
        for strip, look in zip(aligned.strips, mold.looks, strict=True)
    ]
    return Comparison(aligned, layers)


def plainly(tire: KeptTire, recipe: Recipe) -> Comparison:
    """As the plain search sees a tire."""
    aligned = Aligned.of(tire, tire.sidewall(), Grid.of(tire.facts.tire), None, recipe)
    strip = aligned.strips[0]
    layer = Layer.of(aligned, strip, *even_rubber(strip, aligned.hidden))
    return Comparison(aligned, [layer], mold_is_known=False)


def _is_surely_ink(ink: OtherInk) -> bool:
    """What is only bright may as well be glare, unless it is writing of a stamp's size."""
    return ink.colored or (ink.writing and ink.size_mm < _LARGEST_STAMP_MM)


def evenly(items: Sequence[_Item], most: int) -> list[_Item]:
    """No more than `most`, from all through the sequence."""
    count = min(len(items), most)
    return [items[index * len(items) // count] for index in range(count)]


def _molded_ink(sidewalls: Sequence[Sidewall], grids: Sequence[Grid], recipe: Recipe) -> Pixels:
    """The ink map of white letters and the like. A mark is never the mold's, wherever it lies."""
    maps = np.array(
        [ink_map(each.color(cells_of(grid))) for each, grid in zip(sidewalls, grids, strict=True)]
    )
    white, colored = ((maps == bit).mean(axis=0) >= _MOLDED_SHARE for bit in (WHITE, COLORED))
    molded = np.asarray(
        WHITE * cv2.dilate((white | colored).view(np.uint8), _MOLDED_MARGIN), np.uint8
    )
    if colored.any():
        colored &= ~find_ink(sidewalls[0], grids[0], molded, recipe).recognized
    return np.asarray(molded + COLORED * cv2.dilate(colored.view(np.uint8), _MOLDED_MARGIN))

"""Lays the tires of one mold on each other, by their relief."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from linesvc.domain.findings import Tire
from linesvc.domain.frame import Pixels
from linesvc.vision.strip import Grid, Sidewall, size_mm
from linesvc.vision.surface.alignment import Distance, Start, best_aligned
from linesvc.vision.surface.mold import likely_outlines
from linesvc.vision.surface.recognition import hypotheses
from linesvc.vision.surface.relief import RELIEF_PX, edges_of, relief_of, signature_of


def laid_alike(sidewalls: Sequence[Sidewall], plain: bool) -> tuple[Pixels, list[Grid], float]:
    """Their mean relief, each one's grid, and their usual distance from that mean."""
    sizes = np.array([size_mm(each.tire) for each in sidewalls])
    width_mm, length_mm = np.median(sizes, axis=0).tolist()
    reliefs = [_reliefs(each, (width_mm, length_mm)) for each in sidewalls]
    typical = abs(sizes / (width_mm, length_mm) - 1).sum(axis=1).argmin()
    mean = next(iter(reliefs[typical].values()))
    for last in (False, False, True):
        grids, distances = zip(*(_laid_on(own, mean, plain) for own in reliefs), strict=True)
        if not last:  # The mold must not keep the first tire's own perspective and sag.
            usual = np.median([grid.shifts_mm for grid in grids], axis=0)
            grids = tuple(replace(grid, shifts_mm=grid.shifts_mm - usual) for grid in grids)
        laid = [
            [grid.rewrapped(each, RELIEF_PX) for each in own[grid.tire]]
            for grid, own in zip(grids, reliefs, strict=True)
        ]
        mean = np.rint(np.mean(laid, axis=0)).astype(np.uint8)
    # Each was part of the mean that it was measured from.
    distance = statistics.median(each.trimmed for each in distances)
    return mean, list(grids), distance * (len(grids) + 1) / (len(grids) - 1)


def distances_from(first: Sidewall, others: Sequence[Sidewall]) -> list[float]:
    """How far each one's relief is from that of the first tire, once it lies on that."""
    target = relief_of(first.gray(Grid.of(first.tire)))
    reliefs = (_reliefs(each, size_mm(first.tire)) for each in others)
    return [_laid_on(own, target, plain=False)[1].whole for own in reliefs]


def _reliefs(sidewall: Sidewall, strip_mm: tuple[float, float]) -> dict[Tire, Pixels]:
    """A relief map for each outline that the tire may really have."""
    outlines = likely_outlines(sidewall.tire, strip_mm) or [sidewall.tire]
    return {tire: relief_of(sidewall.gray(Grid.of(tire))) for tire in outlines}


def _laid_on(reliefs: Mapping[Tire, Pixels], target: Pixels, plain: bool) -> tuple[Grid, Distance]:
    own = signature_of(next(iter(reliefs.values())))
    starts = [
        Start(tire, edges_of(relief), turn, edges_of(target), plain)
        for _, turn in hypotheses(own, signature_of(target)[None], [plain])
        for tire, relief in reliefs.items()
    ]
    return best_aligned(starts)[1:]

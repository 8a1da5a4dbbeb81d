"""Sorts tires by mold: each joins the group whose mean relief map it fits, or starts one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from linesvc.domain.progress import Progress
from linesvc.training.shelf import ShelvedTire
from linesvc.vision.surface.mold_library import best_alignment, hypotheses
from linesvc.vision.surface.relief_map import SIGNATURE_SHAPE, ReliefMap

_LEAST_CORRELATION = 0.3  # Low, for molds with faint relief; learning a mold drops strangers.
_SAME_LENGTH = 0.04  # A sister mold for the next rim looks alike, and is about 5% longer.
_LONGEST_MEAN = 20


@dataclass
class Group:
    tires: list[ShelvedTire]
    relief: ReliefMap


def group_by_mold(tires: Sequence[ShelvedTire], progress: Progress) -> list[Group]:
    """The largest group comes first."""

    def singles() -> Iterable[Group]:
        for done, tire in enumerate(tires, 1):
            sidewall = tire.sidewall.read()
            yield Group([tire], ReliefMap.of(sidewall.pixels, sidewall.masked))
            progress("Finding the molds", done, len(tires))

    # Two tires lit from different sides may not fit each other, and yet fit the mean of many.
    groups = _merged(singles(), len(tires))
    return _merged(groups, len(groups))


def _merged(parts: Iterable[Group], count: int) -> list[Group]:
    groups: list[Group] = []
    signatures = np.empty((count, SIGNATURE_SHAPE[0], SIGNATURE_SHAPE[1] // 2 + 1), np.complex64)
    sizes_mm = np.empty((count, 2))
    for part in parts:
        size_mm, known = part.tires[0].size_mm, len(groups)
        turns = hypotheses(part.relief, size_mm, signatures[:known], sizes_mm[:known], _SAME_LENGTH)
        best = best_alignment(part.relief, turns, lambda place: groups[place].relief)
        if best and best.correlation >= _LEAST_CORRELATION:
            place, group = best.place, groups[best.place]
            maps = (
                group.relief.energy,
                best.warp.apply(part.relief.energy, group.relief.energy.shape),
            )
            weights = [min(len(each.tires), _LONGEST_MEAN) for each in (group, part)]
            group.relief = ReliefMap(np.average(maps, 0, weights).round().astype(np.uint8))
            group.tires += part.tires
        else:
            place, sizes_mm[known] = known, size_mm
            groups.append(part)
        signatures[place] = groups[place].relief.signature
    return sorted(groups, key=lambda group: -len(group.tires))

"""Goes through good tires mold by mold, and compares each with its own."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from linesvc.domain.expectation import TireSize
from linesvc.domain.progress import Progress
from linesvc.training.molds.appearance import MAX_TIRES, MIN_TIRES, learn_mold
from linesvc.training.molds.clustering import Group, group_by_mold
from linesvc.training.shelf import ShelvedTire
from linesvc.vision.surface.mold import Mold
from linesvc.vision.surface.mold_library import MoldLibrary
from linesvc.vision.surface.residual import Comparison, compare

_Item = TypeVar("_Item")


class Survey:
    """`members` and `too_few` are complete once `comparisons` has been gone through."""

    def __init__(self, tires: Sequence[ShelvedTire], progress: Progress) -> None:
        self._progress = progress
        self.groups = group_by_mold(tires, progress)
        self.members: dict[Mold, list[ShelvedTire]] = {}
        self.too_few: list[list[ShelvedTire]] = []

    def comparisons(self) -> Iterator[tuple[ShelvedTire, Comparison]]:
        """Each tire of a learned mold, beside a model that it had no part in."""
        waiting, done = list(self.groups), 0
        while waiting:
            group = waiting.pop(0)
            unmatched: list[ShelvedTire] = []
            yield from self._learn(group, unmatched)
            if len(unmatched) == len(group.tires):
                self.too_few.append(unmatched)
            elif unmatched:  # Those of a sister mold, whose lettering is laid out alike.
                waiting += group_by_mold(unmatched, lambda *_: None)
            done += 1
            self._progress("Learning the molds", done, done + len(waiting))

    def molds(self, damaged: Collection[ShelvedTire]) -> list[Mold]:
        """Each with the count of its sound tires. What one tire alone shows was never learned."""
        return [
            replace(
                mold,
                tires=max(sum(tire not in damaged for tire in tires), 1),
                stated_size=_agreed_size(tires),
            )
            for mold, tires in self.members.items()
        ]

    def _learn(
        self, group: Group, unmatched: list[ShelvedTire]
    ) -> Iterator[tuple[ShelvedTire, Comparison]]:
        comparisons = {}
        molds = list(self.members)
        if len(group.tires) >= MIN_TIRES and (
            learned := learn_mold(evenly(group.tires, MAX_TIRES), group.relief)
        ):
            molds, comparisons = [learned.mold], learned.comparisons
            self.members[learned.mold] = list(comparisons)
        yield from comparisons.items()
        library = MoldLibrary(tuple(molds))
        for tire in group.tires:
            if tire not in comparisons:
                sidewall = tire.sidewall.read()
                if match := library.match(sidewall):
                    self.members[match.mold].append(tire)
                    yield tire, compare(sidewall, match)
                else:
                    unmatched.append(tire)


def _agreed_size(tires: Sequence[ShelvedTire]) -> TireSize | None:
    """The one that the MES gave for most of them, so that a mix-up is not learned."""
    ((size, count),) = Counter(tire.stated_size for tire in tires).most_common(1)
    return size if count > len(tires) / 2 else None


def evenly(items: Sequence[_Item], count: int) -> list[_Item]:
    """At most `count` of the items, evenly spaced."""
    count = min(count, len(items))
    return [items[i * len(items) // count] for i in range(count)]

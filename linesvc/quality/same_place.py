"""Notices when one mold's tires keep failing at one place, as after a new date plate or insert."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass

from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from linesvc.domain.place import Place, around
from linesvc.domain.surface import SurfaceState
from linesvc.domain.values import Record

_WATCHED = 8  # Of a mold's latest so many tires,
_FAILING = 4  # so many must fail at the place.
_REMEMBERED = 24
_OUT_OF_USE_AFTER = 1000  # Tires of other molds.
_SAME_PLACE_MM = 10.0
_MARGIN_MM = 6.0


@dataclass(frozen=True)
class FailingPlace:
    """`tires` are the mold's latest that failed there, newest first, one for each barcode."""

    mold: str
    name: str
    place: Place
    tires: tuple[Record, ...]

    def failed_only_there(self) -> list[Record]:
        """Those whose surface is otherwise sound."""
        return [
            record
            for record in self.tires
            if all(place and self.place.is_near(place, 0) for place in _places(record))
        ]


class PlaceWatch:
    def __init__(self) -> None:
        self._tires: dict[str, deque[Record]] = defaultdict(lambda: deque(maxlen=_REMEMBERED))
        self._failing: dict[str, tuple[int, FailingPlace]] = {}
        self._count = 0

    def observe(self, record: Record) -> None:
        surface = record.findings and record.findings.surface
        repaired = record.expectation and record.expectation.accepted
        unchecked = record.surface_state is SurfaceState.UNCHECKED
        if not (surface and surface.mold) or unchecked or repaired or record.challenge:
            return
        self._count += 1
        tires = self._tires[surface.mold]
        # One bad tire that goes round and round says nothing of its mold.
        for earlier in [each for each in tires if each.tire.barcode == record.tire.barcode]:
            tires.remove(earlier)
        tires.appendleft(record)
        self._failing.pop(surface.mold, None)
        if found := _failing_place(surface.mold, surface.mold_name or surface.mold, [*tires]):
            self._failing[surface.mold] = self._count, found

    def failing(self) -> list[FailingPlace]:
        in_use = self._count - _OUT_OF_USE_AFTER
        return [found for seen, found in self._failing.values() if seen > in_use]

    def errors(self) -> list[FaultError]:
        names = ", ".join(each.name for each in self.failing())
        return [FaultError(faults.MOLD_FAILS_AT_ONE_PLACE, names)] if names else []


def _failing_place(mold: str, name: str, tires: Sequence[Record]) -> FailingPlace | None:
    def near(place: Place, record: Record) -> list[Place]:
        return [each for each in _places(record) if each and place.is_near(each, _SAME_PLACE_MM)]

    def failing_at(place: Place) -> int:
        return sum(bool(near(place, record)) for record in tires[:_WATCHED])

    places = [place for record in tires[:_WATCHED] for place in _places(record) if place]
    if not places or failing_at(worst := max(places, key=failing_at)) < _FAILING:
        return None
    failed = tuple(record for record in tires if near(worst, record))
    box = around([place for record in failed for place in near(worst, record)], _MARGIN_MM)
    return FailingPlace(mold, name, box, failed)


def _places(record: Record) -> list[Place | None]:
    assert record.findings and record.findings.surface
    return [region.place for region in record.findings.surface.regions]

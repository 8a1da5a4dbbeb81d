"""Notices when one mold's tires keep failing at one place, as after a new date plate or insert."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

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
    """`tires` are the mold's latest that failed there, newest first, one for each barcode.

    Most molds bear their lettering twice, so a tire may be laid on its mold half a turn off. One
    plate then shows at two opposite `places`.
    """

    mold: str
    name: str
    places: tuple[Place, ...]
    tires: tuple[Record, ...]

    def failed_only_there(self) -> list[Record]:
        """Those whose surface is otherwise sound."""
        return [
            record
            for record in self.tires
            if all(each and _touches(each, self.places) for each in _places(record))
        ]

    def beyond(self, varying: Sequence[Place]) -> tuple[Place, ...]:
        """The places that are not yet among these."""
        return tuple(place for place in self.places if not _touches(place, varying))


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
    def near(place: Place, records: Sequence[Record]) -> list[Place]:
        found = (each for record in records for each in _places(record))
        return [each for each in found if each and place.is_near(each, _SAME_PLACE_MM)]

    def failing_at(place: Place, records: Sequence[Record]) -> tuple[Record, ...]:
        return tuple(r for r in records if any(near(each, [r]) for each in _both_ways(place)))

    latest = tires[:_WATCHED]
    counts = {p: len(failing_at(p, latest)) for record in latest for p in _places(record) if p}
    if max(counts.values(), default=0) < _FAILING:
        return None
    worst = max(counts, key=counts.__getitem__)
    sides = (near(each, tires) for each in _both_ways(worst))
    boxes = tuple(around(side, _MARGIN_MM) for side in sides if side)
    return FailingPlace(mold, name, boxes, failing_at(worst, tires))


def _both_ways(place: Place) -> tuple[Place, Place]:
    return place, replace(place, bearing_deg=(place.bearing_deg + 180) % 360)


def _touches(place: Place, others: Sequence[Place]) -> bool:
    return any(place.is_near(other, 0) for other in others)


def _places(record: Record) -> list[Place | None]:
    assert record.findings and record.findings.surface
    return [region.place for region in record.findings.surface.regions]

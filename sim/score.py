"""Holds what the station recorded and reported against what really happened on the belt."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from linesvc.domain.values import Record, Route, TireId, Verdict
from sim.belt import BeltTire
from sim.plc.program import Exit

_ROUTES = {
    Exit.RELEASED: Route.RELEASED,
    Exit.DIVERTED: Route.DIVERTED,
    Exit.BYPASSED: Route.BYPASSED,
    Exit.DIVERT_FAILED: Route.DIVERT_FAILED,
}


@dataclass(frozen=True)
class Score:
    """`diverted` is every tire that was not released on its verdict, `bypassed` ones included."""

    tires: int
    good: int
    released: int
    diverted: int
    bypassed: int
    uninspected: int
    wrongly_released: int
    wrongly_diverted: int
    released_without_record: int
    diverted_without_record: int
    recorded_twice: int
    not_flagged_simulated: int
    mes_missing: int
    mes_wrong_route: int
    latency_ms: Mapping[str, float | None]

    @property
    def broken_promises(self) -> list[str]:
        promises = (
            "wrongly_released",
            "released_without_record",
            "recorded_twice",
            "not_flagged_simulated",
            "mes_missing",
            "mes_wrong_route",
        )
        return [name for name in promises if getattr(self, name)]


def score(
    tires: Sequence[BeltTire[Any]],
    records: Sequence[Record],
    mes_routes: Mapping[str, str],
    numbered: bool = True,
    stray_codes: Sequence[str] = (),
) -> Score:
    """A release is wrong if the tire was bad, or if no well-lit picture ever showed it.

    Unless the records are `numbered` as the PLC numbers its tires, they go by their barcodes.
    Then `stray_codes` are those that were read with no tire under them. Each has a record too.
    """
    by_tire = _matched(tires, records) if numbered else _matched_by_barcode(tires, records)
    verdicts = {tire: record.judgment.verdict for tire, record in by_tire.items()}
    released = [tire for tire in tires if tire.exit is Exit.RELEASED]
    reported = {tire: mes_routes.get(by_tire[tire].result_id) for tire in verdicts}
    latencies_ms = [
        (tire.tracked.verdict_s - tire.tracked.beam_s) * 1000
        for tire in tires
        if tire.tracked.verdict_s is not None
    ]
    return Score(
        tires=len(tires),
        good=sum(tire.product.good for tire in tires),
        released=len(released),
        diverted=len(tires) - len(released),
        bypassed=sum(tire.exit is Exit.BYPASSED for tire in tires),
        uninspected=sum(verdicts.get(tire) in (None, Verdict.UNINSPECTED) for tire in tires),
        wrongly_released=sum(not (tire.product.good and tire.seen) for tire in released),
        wrongly_diverted=sum(
            tire.product.good and verdicts.get(tire) is Verdict.REJECT for tire in tires
        ),
        released_without_record=sum(verdicts.get(tire) is not Verdict.PASS for tire in released),
        diverted_without_record=sum(
            tire.exit is not Exit.RELEASED and tire not in verdicts for tire in tires
        ),
        recorded_twice=(
            _recorded_twice(tires, records)
            if numbered
            else _surplus_of_barcodes(tires, records, stray_codes)
        ),
        not_flagged_simulated=sum(not record.simulated for record in records),
        mes_missing=sum(record.result_id not in mes_routes for record in records),
        mes_wrong_route=sum(_misreported(tire, route) for tire, route in reported.items()),
        latency_ms={
            name: round(float(np.percentile(latencies_ms, share)), 1) if latencies_ms else None
            for name, share in (("p50", 50), ("p99", 99))
        },
    )


def _matched(
    tires: Sequence[BeltTire[Any]], records: Sequence[Record]
) -> dict[BeltTire[Any], Record]:
    """After a download of the block, a name can be given again. Those go by order, and route."""
    namesakes: dict[TireId, list[Record]] = defaultdict(list)
    for record in records:
        namesakes[record.tire].append(record)
    matched = {}
    for tire in tires:
        if left := namesakes[tire.id]:
            matched[tire] = next(
                (each for each in left if not _misreported(tire, each.route)), left[0]
            )
            left.remove(matched[tire])
    return matched


def _matched_by_barcode(
    tires: Sequence[BeltTire[Any]], records: Sequence[Record]
) -> dict[BeltTire[Any], Record]:
    """Of a barcode's passes, each release takes a PASS. The rest go by route, or stay unmatched."""
    namesakes: dict[str, list[Record]] = defaultdict(list)
    for record in sorted(records, key=lambda each: each.judgment.verdict is not Verdict.PASS):
        if record.tire.barcode:
            namesakes[record.tire.barcode].append(record)
    passes, matched = Counter(tire.id.barcode for tire in tires), {}
    for tire in sorted(tires, key=lambda each: each.exit is not Exit.RELEASED):
        left, alone = namesakes[tire.id.barcode], passes[tire.id.barcode] == 1
        for record in left:
            if alone or not _misreported(tire, record.route):
                matched[tire] = record
                left.remove(record)
                break
    return matched


def _surplus_of_barcodes(
    tires: Sequence[BeltTire[Any]], records: Sequence[Record], stray_codes: Sequence[str]
) -> int:
    passes = Counter([*(tire.id.barcode for tire in tires), *stray_codes])
    counts = Counter(record.tire.barcode for record in records if record.tire.barcode)
    return (counts - passes).total()


def _recorded_twice(tires: Sequence[BeltTire[Any]], records: Sequence[Record]) -> int:
    """Without a barcode, only the run tells two tires of one number apart."""
    passes = Counter(tire.id for tire in tires)
    counts = Counter((each.tire, 0 if each.tire.barcode else each.run) for each in records)
    return sum(
        max(count - max(passes[tire] * bool(tire.barcode), 1), 0)
        for (tire, _), count in counts.items()
    )


def _misreported(tire: BeltTire[Any], route: str | None) -> bool:
    if route in (None, Route.UNKNOWN) or tire.exit is None:
        return False
    # Of two tires diverted close together, the lane's sensor cannot say which one arrived.
    held = {Route.DIVERTED, Route.DIVERT_FAILED}
    return route != _ROUTES[tire.exit] and not {route, _ROUTES[tire.exit]} <= held

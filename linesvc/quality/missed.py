"""Charges the tires that went by unwatched to the outage that hid them.

The station learns of such tires only when it sees the PLC again, and records them all at once.
The PLC keeps no times, so they are taken to have come evenly through the outage.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from linesvc.domain import faults
from linesvc.quality.downtime import Outage, Span
from linesvc.records.history import PastAlarm

_FOUND_WITHIN = timedelta(minutes=1)  # The longest that the service takes to warm up.
_TIRE_COUNT = re.compile(r"(\d+) tires?,")


@dataclass
class Missed:
    """`went_by` has a time for each record. `tires` also counts those that have no record."""

    went_by: list[datetime] = field(default_factory=list)
    tires: Counter[Outage] = field(default_factory=Counter)
    without_outage: int = 0


def charge_missed(
    recorded_at: Iterable[datetime], alarms: Iterable[PastAlarm], outages: Sequence[Outage]
) -> Missed:
    blind = [(outage, span) for outage in outages if outage.hides_tires for span in outage.spans]

    def cause(found_at: datetime) -> tuple[Outage, Span] | None:
        """The longest that stood then, or had just ended."""
        near = (each for each in blind if each[1][0] <= found_at <= each[1][1] + _FOUND_WITHIN)
        return max(near, key=lambda each: each[1][1] - each[1][0], default=None)

    missed = Missed()
    recorded: defaultdict[tuple[Outage, Span], list[datetime]] = defaultdict(list)
    for found_at in recorded_at:
        if hidden_by := cause(found_at):
            recorded[hidden_by].append(found_at)
            missed.tires[hidden_by[0]] += 1
        else:
            missed.went_by.append(found_at)
            missed.without_outage += 1
    forgotten: Counter[tuple[Outage, Span]] = Counter()
    for alarm in alarms:
        count = alarm.code == faults.BELT_GAP.code and _TIRE_COUNT.match(alarm.detail)
        if count and (hidden_by := cause(alarm.raised_at)):
            forgotten[hidden_by] += int(count[1])
            missed.tires[hidden_by[0]] += int(count[1])
    for (outage, (start, end)), times in recorded.items():
        earlier = forgotten[outage, (start, end)]  # The PLC remembers the latest tires.
        pitch = (end - start) / (earlier + len(times))
        for place, found_at in enumerate(times, earlier):
            missed.went_by.append(min(start + (place + 0.5) * pitch, found_at))
    return missed

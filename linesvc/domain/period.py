"""Stretches of time, and the plant's shifts."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, time, timedelta


@dataclass(frozen=True)
class Period:
    """From `start` up to, and without, `end`. None leaves that side open."""

    start: datetime | None = None
    end: datetime | None = None
    shift: str | None = None

    def __contains__(self, moment: datetime) -> bool:
        return (self.start is None or self.start <= moment) and (
            self.end is None or moment < self.end
        )


def recent_shifts(starts: Mapping[str, time], now: datetime) -> Iterator[Period]:
    """The current shift, then those of the day before it, latest first.

    Each ends when the next begins, by the plant's clock, so a night may have 7 or 9 hours.
    """
    today = now.astimezone().date()
    changes = sorted(
        (datetime.combine(today + timedelta(days), start).astimezone(), name)
        for days in range(-2, 2)
        for name, start in starts.items()
    )
    for (end, _), (start, name) in itertools.pairwise(reversed(changes)):
        if start <= now:
            yield Period(start, end, name)

"""When the station could not inspect, and why."""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from linesvc.domain.faults import CATALOGUE, PLC_BYPASS, PLC_TEST_KEY, Fault
from linesvc.domain.status import Uptime
from linesvc.records.history import PastAlarm

Span = tuple[datetime, datetime]

STOPPED = "The service was stopped"
CRASHED = "The service crashed, or the PC lost power"
NOT_ON_RECORD = "Not on record: the time after the backup that was restored"
_DEAD_AFTER = timedelta(seconds=20)  # Several heartbeats.


@dataclass(frozen=True, eq=False)
class Outage:
    """One cause, and each time that it stood. `fault` is None when the service was away."""

    summary: str
    spans: tuple[Span, ...]
    fault: Fault | None = None

    @property
    def is_downtime(self) -> bool:
        if self.fault is None:
            return self.summary != NOT_ON_RECORD
        return self.fault.stops_inspection and not self.is_under_key

    @property
    def is_under_key(self) -> bool:
        """A key changes where tires go. The station inspects them as always."""
        return self.fault in (PLC_BYPASS, PLC_TEST_KEY)

    @property
    def hides_tires(self) -> bool:
        """Whether tires go by unseen, to be found later in the PLC's memory."""
        return self.is_downtime and (self.fault is None or self.fault.code.startswith("PLC"))

    @property
    def costs_single_tires(self) -> bool:
        return self.fault is not None and self.fault.one_tire

    @property
    def seconds(self) -> float:
        return _covered_s(self.spans)


def outages(
    alarms: Iterable[PastAlarm], runs: Sequence[Uptime], period: Span, now: datetime
) -> list[Outage]:
    """The longest first. `period` ends no later than `now`."""
    absences = list(_absences([run for run in runs if run.started_at <= now], now))
    by_cause: defaultdict[tuple[str, Fault | None], list[Span]] = defaultdict(list)
    for summary, span in absences:
        by_cause[summary, None].append(span)
    departures = [*sorted(start for _, (start, _) in absences), now]
    for alarm in alarms:
        # No alarm outlives the service that raised it, even if nothing was left to clear it.
        left_at = departures[bisect.bisect_left(departures, min(alarm.raised_at, now))]
        fault = _fault(alarm.code)
        span = alarm.raised_at, min(alarm.cleared_at or now, left_at)
        by_cause[fault.summary, fault].append(span)
    found = [
        Outage(summary, inside, fault)
        for (summary, fault), spans in by_cause.items()
        if (inside := tuple(_within(spans, period)))
    ]
    return sorted(found, key=lambda outage: -outage.seconds)


def downtime_s(found: Iterable[Outage]) -> float:
    """Causes that overlap count once."""
    return _covered_s(span for outage in found if outage.is_downtime for span in outage.spans)


def merged(spans: Iterable[Span], closer_than: timedelta = timedelta()) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start - joined[-1][1] <= closer_than:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def _absences(runs: Sequence[Uptime], now: datetime) -> Iterator[tuple[str, Span]]:
    """From each run's last sign of life to the next run, or to now."""
    for run, following in itertools.zip_longest(runs, runs[1:]):
        back_at = following.started_at if following else now
        still_runs = not following and not run.stopped and now - run.seen_at < _DEAD_AFTER
        if not still_runs and run.started_at <= run.seen_at < back_at:
            cause = NOT_ON_RECORD if run.ran_on else STOPPED if run.stopped else CRASHED
            yield cause, (run.seen_at, back_at)


def _within(spans: Iterable[Span], period: Span) -> Iterator[Span]:
    for start, end in spans:
        start, end = max(start, period[0]), min(end, period[1])
        if start < end:
            yield start, end


def _covered_s(spans: Iterable[Span]) -> float:
    return sum((end - start).total_seconds() for start, end in merged(spans))


def _fault(code: str) -> Fault:
    retired = Fault(code, "A fault of another release", "", "")
    return next((fault for fault in CATALOGUE if fault.code == code), retired)

"""Adds up a period's records in one pass, in memory that does not grow with their number."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from linesvc.domain.faults import CATALOGUE, Fault
from linesvc.domain.recipe import UNKNOWN_COLOR, Shape
from linesvc.domain.surface import SurfaceMode
from linesvc.domain.values import Reason, Route, Verdict, Versions
from linesvc.records.evidence_files import is_suspect
from linesvc.records.history import PastAlarm, StoredRecord

_MIN_STEPS, _MAX_STEPS = 10, 60
_TIRES_A_STEP = 20  # With fewer, a yield is mostly chance.
_STEPS_S = (1, 2, 5, 10, 30, 60, 120, 300, 600, 900, 1800, 3600, 10_800, 21_600, 43_200)
_DAY_S = 86_400


class Spread:
    """Values rounded to a grain and counted, which is enough for percentiles."""

    def __init__(self, grain: float) -> None:
        self._grain = grain
        self._counts: Counter[int] = Counter()

    def __len__(self) -> int:
        return self._counts.total()

    def add(self, value: float) -> None:
        if math.isfinite(value):
            self._counts[round(value / self._grain)] += 1

    def percentile(self, percent: float) -> float:
        """By nearest rank. NaN if there is no value."""
        remaining = percent * len(self) / 100
        for value, count in sorted(self._counts.items()):
            remaining -= count
            if remaining <= 0:
                return value * self._grain
        return math.nan


class Series:
    """A measurement's spread over the whole period, and in each step of it."""

    def __init__(self, grain: float) -> None:
        self.overall = Spread(grain)
        self.steps: defaultdict[int, Spread] = defaultdict(lambda: Spread(grain))

    def add(self, step: int, value: float) -> None:
        self.overall.add(value)
        self.steps[step].add(value)

    def trend(self, percent: float) -> dict[int, float]:
        return {step: each.percentile(percent) for step, each in self.steps.items() if len(each)}


@dataclass(frozen=True)
class Timeline:
    """Equal steps that begin at a round local time."""

    start: datetime
    step: timedelta
    steps: int

    @classmethod
    def covering(cls, start: datetime, end: datetime, tires: int) -> "Timeline":
        most_steps = min(max(tires // _TIRES_A_STEP, _MIN_STEPS), _MAX_STEPS)
        least_s = (end - start).total_seconds() / most_steps
        step_s = next((s for s in _STEPS_S if s >= least_s), math.ceil(least_s / _DAY_S) * _DAY_S)
        step = timedelta(seconds=step_s)
        midnight = start.astimezone().replace(hour=0, minute=0, second=0, microsecond=0)
        first = midnight + (start - midnight) // step * step
        return cls(first, step, max(1, math.ceil((end - first) / step)))

    def index(self, moment: datetime) -> int:
        return min(max((moment - self.start) // self.step, 0), self.steps - 1)


class Tally:
    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.verdicts: Counter[Verdict] = Counter()
        self.verdicts_by_step: defaultdict[int, Counter[Verdict]] = defaultdict(Counter)
        self.reasons: defaultdict[Verdict, Counter[Reason]] = defaultdict(Counter)
        self.routes: Counter[Route] = Counter()
        self.deliveries: Counter[str] = Counter()
        self.versions: Counter[Versions] = Counter()
        self.latency_ms = Series(grain=1)
        self.completeness: defaultdict[tuple[str, Shape], Series] = defaultdict(lambda: Series(0.1))
        self.simulated = self.surface_not_enforced = self.passed_with_defect = 0

    def add(self, attempt: StoredRecord) -> None:
        record = attempt.record
        step, verdict = self.timeline.index(record.created_at), record.judgment.verdict
        self.verdicts[verdict] += 1
        self.verdicts_by_step[step][verdict] += 1
        for reason in record.judgment.reasons:
            self.reasons[verdict][reason] += 1
        self.routes[record.route or Route.UNKNOWN] += 1
        self.deliveries[attempt.delivery] += 1
        self.versions[record.versions] += 1
        self.simulated += record.simulated
        self.surface_not_enforced += record.surface_mode is not SurfaceMode.ENFORCE
        self.passed_with_defect += verdict is Verdict.PASS and is_suspect(record)
        if record.latency_ms is not None:
            self.latency_ms.add(step, record.latency_ms)
        if record.findings and verdict is not Verdict.UNINSPECTED:
            for mark in record.findings.marks:
                if mark.color != UNKNOWN_COLOR and mark.shape is not Shape.UNKNOWN:
                    self.completeness[mark.color, mark.shape].add(step, mark.completeness)


def yield_percent(verdicts: Counter[Verdict]) -> float | None:
    """Of the tires that were inspected: the station's own faults are not the tires'."""
    inspected = verdicts[Verdict.PASS] + verdicts[Verdict.REJECT]
    return 100 * verdicts[Verdict.PASS] / inspected if inspected else None


@dataclass(frozen=True)
class Outage:
    """How often one fault appeared, and for how long it stood in all."""

    fault: Fault
    times: int
    seconds: float


def outages(alarms: Iterable[PastAlarm], start: datetime, end: datetime) -> list[Outage]:
    """The longest first."""
    by_code = defaultdict(list)
    for alarm in alarms:
        by_code[alarm.code].append(alarm)
    found = [
        Outage(_fault(code), len(each), standing_s(each, start, end))
        for code, each in by_code.items()
    ]
    return sorted(found, key=lambda outage: -outage.seconds)


def downtime_s(alarms: Iterable[PastAlarm], start: datetime, end: datetime) -> float:
    return standing_s([a for a in alarms if _fault(a.code).stops_inspection], start, end)


def standing_s(alarms: Iterable[PastAlarm], start: datetime, end: datetime) -> float:
    """How long, between `start` and `end`, at least one of these stood. They come as raised."""
    total_s = 0.0
    for alarm in alarms:
        begin, finish = max(alarm.raised_at, start), min(alarm.cleared_at or end, end)
        if finish > begin:
            total_s += (finish - begin).total_seconds()
            start = finish
    return total_s


def _fault(code: str) -> Fault:
    retired = Fault(code, "A fault of another release", "", "")
    return next((fault for fault in CATALOGUE if fault.code == code), retired)

"""Adds up a period's records in one pass, in memory that does not grow with their number."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from linesvc.domain.faults import faults_named
from linesvc.domain.recipe import UNKNOWN_COLOR, Shape
from linesvc.domain.surface import SurfaceMode, SurfaceState
from linesvc.domain.values import Reason, Record, Route, Verdict, Versions
from linesvc.quality.timeline import Timeline
from linesvc.records.history import StoredRecord

_ESCAPES_NAMED, _STAMP_STEPS = 30, 20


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

    def include(self, other: "Spread") -> None:
        self._counts += other._counts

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
        self._grain = grain
        self.steps: defaultdict[int, Spread] = defaultdict(lambda: Spread(grain))

    def add(self, step: int, value: float) -> None:
        self.steps[step].add(value)

    @property
    def overall(self) -> Spread:
        spread = Spread(self._grain)
        for each in self.steps.values():
            spread.include(each)
        return spread

    def trend(self, percent: float) -> dict[int, float]:
        return {step: each.percentile(percent) for step, each in self.steps.items() if len(each)}


class Totals:
    """`escapes` holds the first few of the `escaped` tires. Each stamp marks only some of the
    tires, so completeness has a coarser timeline. Challenge tires count only as `challenges`,
    and as escapes. Missed tires are in no step until `place_missed` says when they went by.
    """

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.stamp_timeline = Timeline.covering(timeline.start, timeline.end, _STAMP_STEPS)
        self.verdicts: Counter[Verdict] = Counter()
        self.verdicts_by_step: defaultdict[int, Counter[Verdict]] = defaultdict(Counter)
        self.reasons: defaultdict[Verdict, Counter[Reason]] = defaultdict(Counter)
        self.tires_by_fault: Counter[str] = Counter()
        self.routes: Counter[Route | None] = Counter()
        self.surfaces: Counter[SurfaceState] = Counter()
        self.reports: Counter[tuple[str, str]] = Counter()
        self.versions: Counter[Versions] = Counter()
        self.latency_ms = Series(grain=1)
        self.completeness: defaultdict[tuple[str, Shape], Series] = defaultdict(lambda: Series(0.1))
        self.products: defaultdict[str, Counter[Verdict]] = defaultdict(Counter)
        self.product_reasons: defaultdict[str, Counter[Reason]] = defaultdict(Counter)
        self.missed_recorded_at: list[datetime] = []
        self.challenges: list[Record] = []
        self.escapes: list[Record] = []
        self.last: Record | None = None
        self.escaped = self.simulated = self.surface_not_enforced = self.passed_with_defect = 0

    def add(self, attempt: StoredRecord) -> None:
        record = self.last = attempt.record
        if attempt.escaped:
            self.escaped += 1
            self.escapes = [*self.escapes, record][:_ESCAPES_NAMED]
        if record.challenge:
            self.challenges.append(replace(record, findings=None))
            return
        step, verdict = self.timeline.index(record.created_at), record.judgment.verdict
        self.verdicts[verdict] += 1
        if Reason.MISSED in record.judgment.reasons:
            self.missed_recorded_at.append(record.created_at)
        else:
            self.verdicts_by_step[step][verdict] += 1
        for reason in record.judgment.reasons:
            self.reasons[verdict][reason] += 1
        self.products[record.product_code][verdict] += 1
        if verdict is Verdict.REJECT:
            self.product_reasons[record.product_code].update(record.judgment.reasons)
        self.routes[record.route] += 1
        self.surfaces[surface := record.surface_state] += 1
        for destination, report in (attempt.reports or {}).items():
            self.reports[destination, report.state] += 1
        self.versions[record.versions] += 1
        self.simulated += record.simulated
        self.surface_not_enforced += record.surface_mode is not SurfaceMode.ENFORCE
        self.passed_with_defect += verdict is Verdict.PASS and surface is SurfaceState.DEFECT
        if record.latency_ms is not None:
            self.latency_ms.add(step, record.latency_ms)
        if verdict is Verdict.UNINSPECTED:
            self.tires_by_fault.update(each.code for each in faults_named(record.judgment.summary))
        elif record.findings:
            step = self.stamp_timeline.index(record.created_at)
            for mark in record.findings.marks:
                if mark.color != UNKNOWN_COLOR and mark.shape is not Shape.UNKNOWN:
                    self.completeness[mark.color, mark.shape].add(step, mark.completeness)

    def place_missed(self, went_by: Iterable[datetime]) -> None:
        for moment in went_by:
            self.verdicts_by_step[self.timeline.index(moment)][Verdict.UNINSPECTED] += 1


def yield_percent(verdicts: Counter[Verdict]) -> float | None:
    """Of the tires that were inspected: the station's own faults are not the tires'."""
    inspected = verdicts[Verdict.PASS] + verdicts[Verdict.REJECT]
    return 100 * verdicts[Verdict.PASS] / inspected if inspected else None

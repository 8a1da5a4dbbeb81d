"""The quality report: one HTML page that needs no other file."""

from datetime import datetime, timedelta

import jinja2

from linesvc import __version__
from linesvc.config import Settings
from linesvc.domain.progress import Progress, silent
from linesvc.domain.text import printable
from linesvc.domain.values import Verdict
from linesvc.quality.charts import line_chart
from linesvc.quality.golive import Comparison
from linesvc.quality.record_words import local_time, spoken
from linesvc.quality.tally import Tally, Timeline, downtime_s, outages, yield_percent
from linesvc.records.history import History, Period

_WIDE, _SMALL = (940, 200), (300, 150)


def render_report(
    history: History,
    period: Period,
    settings: Settings,
    now: datetime,
    comparison: Comparison | None = None,
    progress: Progress = silent,
) -> str:
    start, end = _extent(history, period, now)
    total = history.count(period)
    tally = Tally(Timeline.covering(start, end, total))
    for done, attempt in enumerate(history.during(Period(start, period.end or end)), 1):
        tally.add(attempt)
        if done % 1000 == 0 or done == total:
            progress("Reading records", done, total)
    alarms, until = history.alarms(Period(start, end)), min(end, now)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("linesvc.quality"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        local_time=local_time,
        spoken=spoken,
        printable=printable,
        duration=_duration,
        number="{:,.0f}".format,
        percent=lambda share: f"{100 * share:.2f}%",
    )
    return environment.get_template("report.html").render(
        station=settings.station.name,
        version=__version__,
        start=start,
        end=end,
        now=now,
        tally=tally,
        yield_percent=yield_percent(tally.verdicts),
        outages=outages(alarms, start, until),
        downtime_s=downtime_s(alarms, start, until),
        deadline_ms=settings.timing.deadline_ms,
        comparison=comparison,
        **_charts(tally, settings),
    )


def _extent(history: History, period: Period, now: datetime) -> tuple[datetime, datetime]:
    """An open start is the first record. "Since six" runs up to now, even if the line stands."""
    first, last = history.span(period) or (period.end or now, period.start or now)
    start = period.start or min(first, last)
    latest = max(last, start, now if period.start else last)
    return start, period.end or latest + timedelta(seconds=1)


def _charts(tally: Tally, settings: Settings) -> dict[str, object]:
    timeline, steps = tally.timeline, tally.verdicts_by_step
    yields = {step: y for step in steps if (y := yield_percent(steps[step])) is not None}
    counts = {v: {step: steps[step][v] for step in range(timeline.steps)} for v in Verdict}
    latencies = {"tail": tally.latency_ms.trend(99), "main": tally.latency_ms.trend(50)}
    deadline_ms = settings.timing.deadline_ms
    stamps = []
    for (color, shape), series in sorted(tally.completeness.items()):
        limit = settings.recipe.qualified_above(shape)
        lines = {"tail": series.trend(10), "main": series.trend(50)}
        # A spoiled mark in a quiet step must not flatten the trend, so the axis has a floor.
        floor = (limit - 5) // 10 * 10
        floored = {n: {s: max(v, floor) for s, v in line.items()} for n, line in lines.items()}
        chart = line_chart(timeline, floored, _SMALL, (floor, 100), limit)
        stamps.append((f"{color} {spoken(shape)}", series.overall, chart))
    return {
        "yield_chart": line_chart(timeline, {"main": yields}, _WIDE, (96, 100)),
        "count_chart": line_chart(timeline, {v.value: counts[v] for v in counts}, _WIDE, (0,)),
        "latency_chart": line_chart(timeline, latencies, _WIDE, (0, deadline_ms), deadline_ms),
        "stamps": stamps,
    }


def _duration(seconds: float) -> str:
    for unit, size_s in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size_s or seconds == size_s:
            return f"{round(seconds / size_s, 1):g} {unit}"
    return f"{round(seconds, 1):g} s"

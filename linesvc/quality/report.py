"""The quality report: one HTML page that needs no other file."""

from datetime import datetime, timedelta

import jinja2

from linesvc import __version__
from linesvc.config import Settings
from linesvc.domain import faults
from linesvc.domain.period import Period
from linesvc.domain.progress import Progress, silent
from linesvc.domain.recipe import Recipe
from linesvc.domain.values import Verdict
from linesvc.domain.wording import describe_verdict, name_of_stamp
from linesvc.quality.charts import bar_chart, line_chart, span_boxes
from linesvc.quality.downtime import Outage, downtime_s, outages
from linesvc.quality.golive import Comparison
from linesvc.quality.missed import Missed, charge_missed
from linesvc.quality.record_words import FILTERS
from linesvc.quality.timeline import Timeline
from linesvc.quality.totals import Totals, yield_percent
from linesvc.records.history import History
from linesvc.records.versions import VersionStore

_MIN_STEPS, _MAX_STEPS = 10, 60
_TIRES_A_STEP = 20  # With fewer, a yield is mostly chance.
# Their details name tires that a record may not.
_NAMING_TIRES = {
    fault.code
    for fault in (
        faults.BELT_GAP,
        faults.BELT_COUNT_RESET,
        faults.BELT_JUDGED_ELSEWHERE,
        faults.PLC_WRONG_RELEASE,
        faults.PLC_DIVERT_FAILED,
    )
}
_WHILE_READING = timedelta(hours=1)  # Tires that come while the report is made are not postdated.


def render_report(
    history: History,
    period: Period,
    settings: Settings,
    now: datetime,
    comparison: Comparison | None = None,
    progress: Progress = silent,
    product: str | None = None,
) -> tuple[str, int]:
    """The page, and the number of records in it. It covers no time after `now`.

    With a `product`, it counts only the tires of that one.
    """
    end = min(period.end or now, now)
    start = min(period.start or history.beginning() or end, end)
    totals = _add_up(history, start, end, product, progress)
    alarms = history.alarms(Period(start, end))
    found = outages(alarms, history.runs(), (start, end), now)
    missed = charge_missed(totals.missed_recorded_at, alarms, found)
    totals.place_missed(missed.went_by)
    versions = VersionStore(settings.station.data_dir)
    changes, unreadable = versions.during(Period(start, end))
    kept = versions.behind(totals.last) if totals.last else None
    criteria = kept[1] if kept else settings.criteria(None)
    page = _template().render(
        station=settings.station.name,
        version=__version__,
        period=period,
        start=start,
        end=end,
        now=now,
        totals=totals,
        yield_percent=yield_percent(totals.verdicts),
        outages=found,
        tires_lost={outage: _tires_lost(outage, totals, missed) for outage in found},
        downtime_s=downtime_s(found),
        named=[alarm for alarm in alarms if alarm.code in _NAMING_TIRES],
        span_boxes=span_boxes,
        deadline_ms=settings.timing.deadline_ms,
        comparison=comparison,
        postdated=_postdated(history, period, now),
        damage=history.damage.lines() + unreadable,
        product=product,
        changes=changes,
        challenge_tires=criteria.challenge.tires,
        limits_version=kept[0].version if kept else None,
        **_charts(totals, criteria.recipe.for_product(product or ""), settings.timing.deadline_ms),
    )
    return page, totals.verdicts.total()


def _add_up(
    history: History, start: datetime, end: datetime, product: str | None, progress: Progress
) -> Totals:
    tires = history.count(Period(start, end))
    most_steps = min(max(tires // _TIRES_A_STEP, _MIN_STEPS), _MAX_STEPS)
    totals = Totals(Timeline.covering(start, end, most_steps))
    for done, attempt in enumerate(history.during(Period(start, end)), 1):
        if product in (None, attempt.record.product_code):
            totals.add(attempt)
        if done % 1000 == 0 or done == tires:
            progress("Reading records", done, tires)
    return totals


def _tires_lost(outage: Outage, totals: Totals, missed: Missed) -> int | None:
    """None for a cause that costs no tires."""
    if outage.hides_tires:
        return missed.tires[outage]
    if outage.fault == faults.BELT_MISSED:
        return missed.without_outage
    fault = outage.fault
    return totals.tires_by_fault[fault.code] if fault and fault.reason else None


def _postdated(history: History, period: Period, now: datetime) -> int:
    """The records that the period would hold, had a clock not dated them in the future."""
    return history.count(Period(now + _WHILE_READING, period.end))


def _charts(totals: Totals, recipe: Recipe, deadline_ms: float) -> dict[str, object]:
    timeline, steps = totals.timeline, totals.verdicts_by_step
    yields = {step: y for step in steps if (y := yield_percent(steps[step])) is not None}
    counts = {v.value: {step: steps[step][v] for step in steps} for v in reversed(Verdict)}
    latencies = {"tail": totals.latency_ms.trend(99), "main": totals.latency_ms.trend(50)}
    stamps = []
    for (color, shape), series in sorted(totals.completeness.items()):
        limit = recipe.qualified_above(shape)
        lines = {"tail": series.trend(10), "main": series.trend(50)}
        # A spoiled mark in a quiet step must not flatten the trend, so the axis has a floor.
        floor = (limit - 5) // 10 * 10
        floored = {n: {s: max(v, floor) for s, v in line.items()} for n, line in lines.items()}
        chart = line_chart(totals.stamp_timeline, floored, (floor, 100), limit)
        stamps.append((name_of_stamp(color, shape), series.overall, chart))
    return {
        "yield_chart": line_chart(timeline, {"main": yields}, (96, 100)),
        "count_chart": bar_chart(timeline, counts),
        "latency_chart": line_chart(timeline, latencies, (0, deadline_ms), deadline_ms),
        "stamps": stamps,
    }


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("linesvc.quality"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        FILTERS,
        verdict=describe_verdict,
        yield_of=yield_percent,
        percent=lambda share: f"{100 * share:.2f}%",
        css_text=lambda text: "".join(f"\\{ord(char):06x}" for char in text),
    )
    return environment.get_template("report.html")

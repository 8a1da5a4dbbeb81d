"""Lays out the report's charts. The template draws them, so that it also escapes their text.

Places are percentages of the plot, from its left and top. A chart can then take any width, on a
phone or on paper, while its lettering keeps its size.
"""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta

from linesvc.quality.downtime import Span, merged
from linesvc.quality.timeline import Timeline

Steps = Mapping[int, float]

_MOST_TIME_LABELS = 8
_RANKS = ("major", "minor", "middle", "minor")
_FINEST_SPAN = 1 / 300


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Tick:
    """`rank` is a CSS class: a narrow chart hides the minor labels, and then the middle ones."""

    x: float
    label: str
    rank: str


@dataclass(frozen=True)
class Chart:
    """`lines` holds each line's unbroken runs and `bars` each series' boxes, by CSS class."""

    x_ticks: list[Tick]
    y_ticks: list[tuple[float, str]]
    lines: dict[str, list[list[tuple[float, float]]]] = field(default_factory=dict)
    bars: dict[str, list[Box]] = field(default_factory=dict)


class _Scale:
    """A vertical axis with round ends that covers the values."""

    def __init__(self, values: Collection[float]) -> None:
        low, high = min(values), max(values)
        least = max(high - low, 4) / 4
        power = 10 ** math.floor(math.log10(least))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
        first = math.floor(low / step)
        last = max(math.ceil(high / step), first + 1)
        self._ticks: list[float] = [n * step for n in range(first, last + 1)]

    def __call__(self, value: float) -> float:
        return round(100 * (self._ticks[-1] - value) / (self._ticks[-1] - self._ticks[0]), 2)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        return [(self(tick), f"{tick:,.0f}") for tick in self._ticks]


def line_chart(
    timeline: Timeline,
    lines: Mapping[str, Steps],
    reach: Iterable[float],
    limit: float | None = None,
) -> Chart:
    """The y axis covers the lines, and every value in `reach`."""
    y = _Scale([*reach, *(value for line in lines.values() for value in line.values())])

    def runs(line: Steps) -> list[list[tuple[float, float]]]:
        found: list[list[tuple[float, float]]] = []
        for step in sorted(line):
            if step - 1 not in line:  # No line is drawn across a time without tires.
                found.append([])
            found[-1].append((round(sum(_edges(timeline, step)) / 2, 2), y(line[step])))
        return found

    drawn = {} if limit is None else {"limit": [[(0.0, y(limit)), (100.0, y(limit))]]}
    drawn |= {name: runs(line) for name, line in lines.items()}
    return Chart(time_ticks(timeline), y.ticks, lines=drawn)


def bar_chart(timeline: Timeline, series: Mapping[str, Steps]) -> Chart:
    """Stacked, with the first series at the foot."""
    steps = range(timeline.steps)
    y = _Scale([0, *(sum(each.get(step, 0) for each in series.values()) for step in steps)])
    bars: dict[str, list[Box]] = {name: [] for name in series}
    for step in steps:
        (left, right), foot = _edges(timeline, step), 0.0
        for name, each in series.items():
            if count := each.get(step):
                top = y(foot + count)
                bars[name].append(Box(left, top, round(right - left, 2), round(y(foot) - top, 2)))
                foot += count
    return Chart(time_ticks(timeline), y.ticks, bars=bars)


def span_boxes(timeline: Timeline, spans: Iterable[Span]) -> list[Box]:
    """When something stood. The briefest span is still wide enough to see."""
    boxes = []
    for start, end in merged(spans, (timeline.end - timeline.start) * _FINEST_SPAN):
        width = round(max(timeline.percent(end) - timeline.percent(start), 100 * _FINEST_SPAN), 2)
        boxes.append(Box(min(timeline.percent(start), 100 - width), 0, width, 100))
    return boxes


def time_ticks(timeline: Timeline) -> list[Tick]:
    coarse = Timeline.covering(timeline.start, timeline.end, _MOST_TIME_LABELS)
    edges = [at for at in map(coarse.edge, range(coarse.steps + 1)) if at >= coarse.start]
    edges = [at for at in edges if at <= coarse.end]
    # Counted from a midnight, so that dates are the last labels to be hidden.
    first = next((index for index, at in enumerate(edges) if _is_midnight(at)), 0)
    return [
        Tick(coarse.percent(at), _time_label(coarse, at), _RANKS[(index - first) % len(_RANKS)])
        for index, at in enumerate(edges)
    ]


def _edges(timeline: Timeline, step: int) -> tuple[float, float]:
    return timeline.percent(timeline.edge(step)), timeline.percent(timeline.edge(step + 1))


def _is_midnight(moment: datetime) -> bool:
    return moment.astimezone().time() == time()


def _time_label(timeline: Timeline, moment: datetime) -> str:
    if timeline.step >= timedelta(days=1):
        return f"{moment:%b %d}"
    local = moment.astimezone()
    if _is_midnight(moment):
        return f"{local:%b %d}"
    return local.strftime("%H:%M:%S" if timeline.step.seconds < 60 else "%H:%M")

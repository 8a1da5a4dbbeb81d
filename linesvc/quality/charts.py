"""Lays out the report's charts. The template draws them, so that it also escapes their text."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta

from linesvc.quality.tally import Timeline

_LEFT, _RIGHT, _TOP, _BOTTOM = 42, 30, 10, 24


@dataclass(frozen=True)
class Chart:
    """In SVG units. `lines` holds each line's unbroken runs, by its CSS class."""

    width: int
    height: int
    left: int
    right: int
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    lines: dict[str, list[list[tuple[float, float]]]]
    limit_y: float | None


def line_chart(
    timeline: Timeline,
    lines: Mapping[str, Mapping[int, float]],
    size: tuple[int, int],
    reach: tuple[float, ...],
    limit: float | None = None,
) -> Chart:
    """`lines` map steps to values. The y axis covers them all, and every value in `reach`."""
    width, height = size
    values = [*reach, *(value for line in lines.values() for value in line.values())]
    y_ticks = _round_ticks(min(values), max(values))

    def x(step: float) -> float:
        return round(_LEFT + step / timeline.steps * (width - _LEFT - _RIGHT), 1)

    def y(value: float) -> float:
        share = (y_ticks[-1] - value) / (y_ticks[-1] - y_ticks[0])
        return round(_TOP + share * (height - _TOP - _BOTTOM), 1)

    def runs(line: Mapping[int, float]) -> list[list[tuple[float, float]]]:
        found: list[list[tuple[float, float]]] = []
        for step in sorted(line):
            if step - 1 not in line:  # No line is drawn across a time without tires.
                found.append([])
            found[-1].append((x(step + 0.5), y(line[step])))
        return found

    every = math.ceil(timeline.steps / (width // 100))
    return Chart(
        width,
        height,
        _LEFT,
        width - _RIGHT,
        [(x(step), _time_label(timeline, step)) for step in range(0, timeline.steps + 1, every)],
        [(y(tick), f"{tick:,g}") for tick in y_ticks],
        {name: runs(line) for name, line in lines.items()},
        None if limit is None else y(limit),
    )


def _round_ticks(low: float, high: float) -> list[float]:
    least = max(high - low, 4) / 4
    power = 10 ** math.floor(math.log10(least))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
    first = math.floor(low / step)
    return [index * step for index in range(first, max(math.ceil(high / step), first + 1) + 1)]


def _time_label(timeline: Timeline, step: int) -> str:
    moment = timeline.start + step * timeline.step
    if timeline.step >= timedelta(days=1):
        return f"{moment:%b %d}"
    if timeline.steps * timeline.step > timedelta(days=1):
        return f"{moment.astimezone():%d %H:%M}"
    return moment.astimezone().strftime("%H:%M:%S" if timeline.step.seconds < 60 else "%H:%M")

"""How early the wear warning comes, and how often it comes for nothing.

    python -m tests.benchmarks.wear_warning [--runs 100] [--steady-runs 10]

Grades are drawn at random; no picture is rendered. Each tire has two marks out of several stamps.
A stamp starts at a level of its own and scatters from tire to tire, each batch of 40 tires (one
product) shifts every grade a little, and 2% of marks are spoiled by accident, by 3 to 40 points.
A spoiled mark is no wear reject. In a wear run one stamp loses 10 points over 1,000 tires.
"""

import argparse
import itertools
import random
import statistics
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from linesvc.domain.findings import Findings, Light, Mark
from linesvc.domain.recipe import Recipe, Shape
from linesvc.domain.surface import SurfaceMode
from linesvc.domain.values import Judgment, Record, TireId, Verdict, Versions
from linesvc.quality.drift import DriftWatch

RECIPE = Recipe()
STAMPS = list(itertools.product(list(Shape)[:4], RECIPE.inks))


class Line(NamedTuple):
    stamps: int
    scatter_points: float
    steady_tires: int  # Before the wear begins.


LINES = [
    Line(2, 1.0, 500),
    Line(4, 1.0, 500),
    Line(4, 1.5, 500),
    Line(12, 1.0, 0),
    Line(12, 1.5, 1000),
]


def tires(line: Line, seed: int, wearing: bool) -> Iterator[tuple[Record, bool]]:
    """Yield each tire, and whether wear alone has made it a reject."""
    rng = random.Random(seed)
    stamps = rng.sample(STAMPS, line.stamps)
    levels = {stamp: rng.uniform(97, 99) for stamp in stamps}
    for number in itertools.count():
        if number % 40 == 0:
            batch_points = rng.gauss(0, 0.25)
        marks, worn_out = [], False
        for stamp in rng.sample(stamps, 2):
            shape, color = stamp
            limit = RECIPE.qualified_above(shape)
            grade = min(100, rng.gauss(levels[stamp] + batch_points, line.scatter_points))
            if wearing and stamp == stamps[0]:
                grade -= max(0, number - line.steady_tires) / 100
                worn_out = grade <= limit
            if rng.random() < 0.02:
                grade -= rng.uniform(3, 40)
            marks.append(Mark(0, 0, color, shape, grade, 2 if grade > limit else 3, (), 11, 1, 0))
        verdict = Verdict.PASS if all(mark.qualified for mark in marks) else Verdict.REJECT
        findings = Findings(Light(0.15, rng.gauss(0.5, 0.015), 0), None, tuple(marks))
        record = Record(
            str(number),
            datetime.now(UTC),
            "bench",
            TireId(1, number, ""),
            Judgment(verdict, (), ""),
            None,
            findings,
            SurfaceMode.OFF,
            Versions("", "", None),
            simulated=True,
        )
        yield record, worn_out


def lead_tires(line: Line, seed: int) -> int:
    """For how many tires the warning had stood, without a break, at the first wear reject."""
    watch, lead = DriftWatch(RECIPE), 0
    for record, worn_out in tires(line, seed, wearing=True):
        if worn_out:
            break
        lead = lead + 1 if watch.observe(record) else 0
    return lead


def false_warnings(line: Line, seed: int) -> tuple[int, float]:
    """The warnings raised over 10,000 steady tires, and the microseconds that a tire took."""
    records = [record for record, _ in itertools.islice(tires(line, seed, wearing=False), 10_000)]
    watch, start_s = DriftWatch(RECIPE), time.process_time()
    standing = [bool(watch.observe(record)) for record in records]
    each_us = (time.process_time() - start_s) / len(records) * 1e6
    return sum(now and not before for before, now in itertools.pairwise(standing)), each_us


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--steady-runs", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    print("stamps scatter steady | 50+ tires early, median lead | false: most, in all | us a tire")
    for line in LINES:
        leads = [lead_tires(line, args.seed + run) for run in range(args.runs)]
        steady = [false_warnings(line, args.seed + run) for run in range(args.steady_runs)]
        early, median = sum(lead >= 50 for lead in leads), statistics.median(leads)
        false, each_us = zip(*steady, strict=True)
        print(
            f"{line.stamps:6} {line.scatter_points:7} {line.steady_tires:6} | "
            f"{early:8} of {args.runs} {median:12.0f} | "
            f"{max(false):11} {sum(false):7} | {statistics.mean(each_us):9.0f}"
        )


if __name__ == "__main__":
    main()

"""How alike the station measures and judges the same tires, pass after pass."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from linesvc.domain import confidence
from linesvc.domain.errors import InputError
from linesvc.domain.findings import Findings
from linesvc.domain.recipe import Recipe, Shape
from linesvc.domain.surface import SurfaceState
from linesvc.domain.values import Verdict, Versions
from linesvc.domain.wording import name_of
from linesvc.quality.msa import Rating, Spread, fleiss_kappa, rate, spread_of

_USUAL_TIRES, _USUAL_PASSES = 10, 3
_OF_ITS_MEAN = "% of mean"


@dataclass(frozen=True)
class Pass:
    """One inspection of one tire. `recipe` gives its tolerances."""

    verdict: Verdict
    findings: Findings | None
    recipe: Recipe
    simulated: bool
    versions: Versions | None = None


class Characteristic(NamedTuple):
    """Something measured. `tolerance` is the width of what passes."""

    name: str
    unit: str
    tolerance: float


@dataclass(frozen=True)
class Grade:
    characteristic: Characteristic
    spread: Spread

    @property
    def share_of_tolerance(self) -> float | None:
        return self.spread.share_of(self.characteristic.tolerance)

    @property
    def rating(self) -> Rating:
        return rate(self.share_of_tolerance)


@dataclass(frozen=True)
class Study:
    """`verdicts` holds each tire's, in the order of its passes."""

    grades: list[Grade]
    verdicts: dict[str, list[Verdict]]
    simulated: bool
    notes: list[str]

    @property
    def passes(self) -> int:
        return sum(map(len, self.verdicts.values()))

    @property
    def disagreeing(self) -> dict[str, list[Verdict]]:
        return {tire: each for tire, each in self.verdicts.items() if len(set(each)) > 1}

    @property
    def agreeing(self) -> int:
        return len(self.verdicts) - len(self.disagreeing)

    @property
    def agreement_limits(self) -> tuple[float, float]:
        return confidence.limits(self.agreeing, len(self.verdicts))

    @property
    def kappa(self) -> float | None:
        return fleiss_kappa(list(self.verdicts.values()))


def study(passes: Mapping[str, Sequence[Pass]]) -> Study:
    """`passes` are by tire. Raises `InputError` unless some tire was inspected twice."""
    judged = {
        tire: [each for each in its if each.verdict is not Verdict.UNINSPECTED]
        for tire, its in passes.items()
    }
    tires = {tire: its for tire, its in judged.items() if len(its) > 1}
    if not tires:
        raise InputError("no tire was inspected twice; send each through three times or more")
    used = list(itertools.chain(*tires.values()))
    verdicts = {tire: [each.verdict for each in its] for tire, its in tires.items()}
    grades, simulated = _grades(list(tires.values())), any(each.simulated for each in used)
    uninspected = sum(map(len, passes.values())) - sum(map(len, judged.values()))
    once = [tire for tire in passes if tire not in tires]
    changing = [tire for tire, its in tires.items() if len(set(map(_stamps, its))) > 1]
    notes = {
        "Simulated tires prove nothing of a line.": simulated,
        f"Uninspected passes left out: {uninspected}.": uninspected,
        f"Left out, with fewer than two inspections: {_some(once)}.": once,
        f"Not the same marks in every pass, which no spread shows: {_some(changing)}.": changing,
        "The recipe, model or software changed between passes.": any(
            len({each.versions for each in its}) > 1 for its in tires.values()
        ),
        f"A study usually takes {_USUAL_TIRES} tires, {_USUAL_PASSES} times each.": (
            sum(len(its) >= _USUAL_PASSES for its in tires.values()) < _USUAL_TIRES
        ),
        "Every verdict is the same: include tires on both sides of a limit.": (
            len({each.verdict for each in used}) == 1
        ),
        "A spread of 0 proves nothing: use imperfect marks, and a new picture for each pass.": any(
            not grade.spread.sigma for grade in grades
        ),
    }
    return Study(grades, verdicts, simulated, [note for note, holds in notes.items() if holds])


def _grades(tires: Sequence[Sequence[Pass]]) -> list[Grade]:
    parts: dict[Characteristic, list[list[float]]] = defaultdict(list)
    for passes in tires:
        for characteristic, readings in _readings(passes):
            if len(readings) > 1:
                parts[characteristic].append(readings)
    grades = []
    for each in sorted(parts):
        spread = spread_of(parts[each])
        if each.unit == _OF_ITS_MEAN:  # The differences between tires have been divided out.
            spread = replace(spread, part_sigma=None)
        grades.append(Grade(each, spread))
    # A crack's score scatters widely, far from the limit. Its verdict is what must repeat.
    sound = [gaps for gaps in map(_score_gaps, tires) if len(gaps) > 1 and fmean(gaps) > 0]
    if sound:
        spread = spread_of(sound)
        # With one limit only, three sigmas are held against the mean's distance from it.
        grades.append(
            Grade(Characteristic("surface score under limit", "", 2 * spread.mean), spread)
        )
    return grades


def _readings(passes: Sequence[Pass]) -> Iterator[tuple[Characteristic, list[float]]]:
    """Each of one tire's characteristics, with its value in every pass that found it."""
    series: dict[tuple[Characteristic, object], list[float]] = defaultdict(list)
    for each in passes:
        for characteristic, which, value in _of_marks(each):
            series[characteristic, which].append(value)
    yield from ((characteristic, values) for (characteristic, _), values in series.items())
    tires = [each.findings.tire for each in passes if each.findings and each.findings.tire]
    recipe, ratios = (
        passes[-1].recipe,
        [t.bore.semi_major_px / t.outer.semi_major_px for t in tires],
    )
    for name, play, values in (
        ("tire diameter", recipe.tire_size_tolerance, [tire.diameter_mm for tire in tires]),
        ("tire bead ratio", recipe.bead_ratio_tolerance, ratios),
    ):
        # In percent of the tire's own mean, as their tolerances are.
        usual = fmean(values or [1])
        yield Characteristic(name, _OF_ITS_MEAN, 200 * play), [100 * v / usual for v in values]


def _of_marks(one: Pass) -> Iterator[tuple[Characteristic, object, float]]:
    """With what tells a tire's marks apart: two of one stamp go by their order of completeness."""
    recipe, seen = one.recipe, Counter[str]()
    marks = [m for m in (one.findings.marks if one.findings else ()) if m.shape != Shape.UNKNOWN]
    marks.sort(key=lambda mark: (name_of(mark), mark.completeness))
    for mark in marks:
        seen[name := name_of(mark)] += 1
        play_mm = recipe.stamps.tolerance * recipe.stamps.sizes_mm[mark.shape]
        for what, unit, tolerance, value in (
            ("completeness", "%", 100 - recipe.qualified_above(mark.shape), mark.completeness),
            ("contrast", "", 1 - recipe.marks.min_contrast, mark.contrast),
            ("size", "mm", 2 * play_mm, mark.size_mm),
        ):
            yield Characteristic(f"{name} {what}", unit, tolerance), seen[name], value
    single = [mark for mark in marks if seen[name_of(mark)] == 1]
    angle = Characteristic("angle between marks", "degrees", 2 * recipe.angle_tolerance_deg)
    for first, second in itertools.pairwise(marks if len(marks) == 2 else single):
        apart_deg = abs((first.bearing_deg - second.bearing_deg + 180) % 360 - 180)
        yield angle, (name_of(first), name_of(second)), apart_deg


def _score_gaps(passes: Sequence[Pass]) -> list[float]:
    surfaces = (each.findings and each.findings.surface for each in passes)
    return [s.threshold - s.score for s in surfaces if s and s.state != SurfaceState.UNCHECKED]


def _stamps(one: Pass) -> tuple[str, ...]:
    return tuple(sorted(map(name_of, one.findings.marks if one.findings else ())))


def _some(tires: Sequence[str]) -> str:
    return ", ".join(tires[:10]) + (f" and {len(tires) - 10:,} more" if tires[10:] else "")

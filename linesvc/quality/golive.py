"""Compares the station with inspectors, and says what the comparison proves."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from linesvc.domain import confidence
from linesvc.domain.errors import InputError
from linesvc.domain.period import Period
from linesvc.domain.surface import SurfaceMode
from linesvc.domain.values import Record, Verdict
from linesvc.quality.inspector_labels import InspectorLabel, Label
from linesvc.records.history import History
from linesvc.records.reviews import Choice, Condition

_MAX_LOST_ZEROS = 20

Outcome = Literal["proven", "too small", "failed", "biased"]


@dataclass(frozen=True)
class Rate:
    """The station's errors among the tires that inspectors called bad, or good.

    Tires that nobody judged are no random rest: a miss can only be among the passed ones, which
    are the ones that people skip. So each `unjudged_against` counts as an error until a target
    is proven, and each `unjudged_for` as none until it has failed.
    """

    errors: int
    tires: int
    target: float
    unjudged_against: int = 0
    unjudged_for: int = 0

    @property
    def limits(self) -> tuple[float, float]:
        return confidence.limits(self.errors, self.tires)

    @property
    def at_most(self) -> float:
        more = self.unjudged_against
        return confidence.upper_limit(self.errors + more, self.tires + more)

    @property
    def outcome(self) -> Outcome:
        if self.at_most <= self.target:
            return "proven"
        if confidence.limits(self.errors, self.tires + self.unjudged_for)[0] > self.target:
            return "failed"
        return "biased" if self.unjudged_against else "too small"

    @property
    def tires_needed(self) -> int:
        """The sample that would prove the target, if it brought no further error."""
        low, high = self.errors, math.ceil((2 * self.errors + 5) / self.target)
        while high - low > 1:
            middle = (low + high) // 2
            if confidence.upper_limit(self.errors, middle) <= self.target:
                high = middle
            else:
                low = middle
        return high


@dataclass
class Comparison:
    """`pairs` are the judgments that could be compared; the lists hold barcodes.

    `inspected` counts the period's tires by the station's verdict, and `judged` those of them on
    which somebody gave a judgment.
    """

    miss_target: float
    false_reject_target: float
    pairs: list[tuple[Label, Record]] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    uninspected: list[str] = field(default_factory=list)
    ambiguous: list[str] = field(default_factory=list)
    zeros_restored: list[str] = field(default_factory=list)
    reviewers: list[str] = field(default_factory=list)
    inspected: Counter[Verdict] = field(default_factory=Counter)
    judged: Counter[Verdict] = field(default_factory=Counter)

    @property
    def unjudged(self) -> tuple[int, int]:
        """The passed tires, and the rejected ones."""
        left = self.inspected - self.judged
        return left[Verdict.PASS], left[Verdict.REJECT]

    @property
    def coverage(self) -> str:
        passed, rejected = (
            f"{self.judged[verdict]:,} of {self.inspected[verdict]:,}"
            for verdict in (Verdict.PASS, Verdict.REJECT)
        )
        return f"{passed} passed tires and {rejected} rejected ones were judged"

    @property
    def table(self) -> Counter[tuple[bool, bool]]:
        """Tires by (good to the inspector, passed by the station)."""
        return Counter((label.good, _passed(record)) for label, record in self.pairs)

    @property
    def misses(self) -> Rate:
        table = self.table
        bad = table[False, True] + table[False, False]
        return Rate(table[False, True], bad, self.miss_target, *self.unjudged)

    @property
    def false_rejects(self) -> Rate:
        table = self.table
        good = table[True, False] + table[True, True]
        return Rate(table[True, False], good, self.false_reject_target, *self.unjudged[::-1])

    @property
    def kappa(self) -> float | None:
        """Cohen's kappa, or None if both sides gave one and the same answer throughout."""
        from sklearn.metrics import cohen_kappa_score  # A second that other reports need not wait.

        theirs = [label.good for label, _ in self.pairs]
        ours = [_passed(record) for _, record in self.pairs]
        return float(cohen_kappa_score(theirs, ours)) if len({*theirs, *ours}) > 1 else None

    @property
    def levels(self) -> list[tuple[int, int]]:
        """The inspector's level and the station's, where there are both."""
        return [
            (label.level, max(mark.level for mark in record.findings.marks))
            for label, record in self.pairs
            if label.level and record.findings and record.findings.marks
        ]

    @property
    def same_levels(self) -> int:
        return sum(theirs == ours for theirs, ours in self.levels)

    @property
    def disagreements(self) -> list[tuple[Label, Record]]:
        """Misses first."""
        wrong = (pair for pair in self.pairs if pair[0].good != _passed(pair[1]))
        return sorted(wrong, key=lambda pair: pair[0].good)

    @property
    def simulated(self) -> bool:
        return any(record.simulated for _, record in self.pairs)

    @property
    def surface_enforced(self) -> bool:
        return all(record.surface_mode is SurfaceMode.ENFORCE for _, record in self.pairs)

    @property
    def shape_seen(self) -> bool:
        surfaces = (record.findings and record.findings.surface for _, record in self.pairs)
        return all(surface and surface.shape_seen for surface in surfaces)

    @property
    def conclusion(self) -> tuple[Outcome, str]:
        outcomes = {self.misses.outcome, self.false_rejects.outcome}
        if "failed" in outcomes:
            return (
                "failed",
                "Not fit to go live: the station errs more often than the target allows.",
            )
        if "biased" in outcomes:
            return "biased", f"Not proven: only {self.coverage}."
        if "too small" in outcomes:
            return "too small", "Not proven: the sample is too small to prove the target."
        if self.simulated:
            return "too small", "The targets are met, but simulated tires prove nothing of a line."
        return "proven", "Both targets are proven with 95% confidence."


def compare(
    labels: Sequence[InspectorLabel], history: History, period: Period, targets: tuple[float, float]
) -> Comparison:
    """`targets` are the highest acceptable shares of misses and of false rejects."""
    result = Comparison(*targets, inspected=history.verdicts(period))
    by_barcode = defaultdict(list)
    for label in labels:
        barcode = _stored_as(label.barcode, history)
        by_barcode[barcode].append(label)
        if barcode != label.barcode:
            result.zeros_restored.append(barcode)
    for barcode, said in by_barcode.items():
        records = [a.record for a in history.of_barcode(barcode) if a.record.created_at in period]
        judged = [each for each in records if each.judgment.verdict is not Verdict.UNINSPECTED]
        if not judged:
            (result.uninspected if records else result.unknown).append(barcode)
            continue
        result.judged.update(each.judgment.verdict for each in judged)
        if len(said) != len(judged) and len(set(map(_passed, judged))) > 1:
            result.ambiguous.append(barcode)
        # The same tire with the same outcome twice is no further proof.
        result.pairs += {(o.good, _passed(r)): (o, r) for o, r in _pair(said, judged)}.values()
    if not result.pairs:
        path = labels[0].row.path
        raise InputError(f"{path}: the station inspected none of these barcodes in this period")
    return result


def compare_reviews(
    choices: Iterable[Choice], history: History, period: Period, targets: tuple[float, float]
) -> Comparison:
    """Likewise for the choices of `linesvc review`, each of which is of one attempt."""
    result = Comparison(*targets, inspected=history.verdicts(period))
    pairs, reviewers = {}, set()
    for choice in choices:
        attempt = history.by_result_id(choice.result_id)
        if attempt is None or (record := attempt.record).created_at not in period:
            continue
        if record.judgment.verdict is Verdict.UNINSPECTED:
            result.uninspected.append(record.tire.barcode)
            continue
        result.judged[record.judgment.verdict] += 1
        reviewers.add(choice.by)
        label = Label(choice.condition is Condition.GOOD, level=None)
        pairs[record.tire.barcode, label, _passed(record)] = label, record
    if not pairs:
        raise InputError("no inspected tire of this period was reviewed; run 'linesvc review'")
    result.pairs, result.reviewers = list(pairs.values()), sorted(reviewers)
    return result


def _pair(
    said: list[InspectorLabel], judged: list[Record]
) -> Iterable[tuple[InspectorLabel, Record]]:
    """In order if there is a row for each attempt. Else every attempt must bear the one label."""
    if len(said) == len(judged):
        return zip(said, judged, strict=True)
    for other in said[1:]:
        if other.good != said[0].good:
            raise other.row.error(
                f"barcode {other.barcode!r} has another verdict on line {said[0].row.line}; "
                f"keep one row, or one for each of its {len(judged)} inspections"
            )
    return [(said[0], record) for record in judged]


def _stored_as(barcode: str, history: History) -> str:
    """Put back the leading zeros that a spreadsheet dropped, if only one barcode fits."""
    if not barcode.isdigit() or history.of_barcode(barcode, limit=1):
        return barcode
    padded = ("0" * zeros + barcode for zeros in range(1, _MAX_LOST_ZEROS))
    known = [candidate for candidate in padded if history.of_barcode(candidate, limit=1)]
    return known[0] if len(known) == 1 else barcode


def _passed(record: Record) -> bool:
    return record.judgment.verdict is Verdict.PASS

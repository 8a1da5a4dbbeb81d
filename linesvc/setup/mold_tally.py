"""What the records say of each mold, and of each model."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from linesvc.domain.period import Period
from linesvc.domain.surface import SurfaceState
from linesvc.domain.values import Record, Verdict
from linesvc.quality.same_place import PlaceWatch
from linesvc.records.database import has_records
from linesvc.records.history import StoredRecord, open_history

_LOOK_BACK = timedelta(days=7)
_COMMIT_LAG = timedelta(minutes=1)
_DEFECTS_LISTED = 24


@dataclass(frozen=True)
class MoldCount:
    """Of the tires that got a verdict of their own."""

    tires: int = 0
    rejected: int = 0
    products: frozenset[str] = frozenset()

    def __add__(self, other: "MoldCount") -> "MoldCount":
        products = self.products | other.products
        return MoldCount(self.tires + other.tires, self.rejected + other.rejected, products)


@dataclass(frozen=True)
class Trial:
    """How one model has seen the tires. `defects` are the latest in which it found one."""

    states: Counter[SurfaceState] = field(default_factory=Counter)
    defects: tuple[StoredRecord, ...] = ()


class Tally:
    """Counts from `since` on. Each `update` reads only what has come since the last."""

    def __init__(self) -> None:
        self.since = self._read_to = datetime.now(UTC) - _LOOK_BACK
        self.molds: dict[str, MoldCount] = defaultdict(MoldCount)
        self.trials: dict[str | None, Trial] = defaultdict(Trial)
        self.places = PlaceWatch()
        self._last_id = 0

    def update(self, data_dir: Path) -> None:
        if not has_records(data_dir):
            return
        period, known_id = Period(max(self._read_to - _COMMIT_LAG, self.since)), self._last_id
        self._read_to = datetime.now(UTC)
        with open_history(data_dir) as history:
            for attempt in history.during(period):
                if attempt.id > known_id and not attempt.record.challenge:
                    self._count_for_model(attempt)
                    self._count_for_mold(attempt.record)
                    self.places.observe(attempt.record)
                    self._last_id = max(self._last_id, attempt.id)

    def _count_for_model(self, attempt: StoredRecord) -> None:
        state, model = attempt.record.surface_state, attempt.record.versions.model
        self.trials[model].states[state] += 1
        if state is SurfaceState.DEFECT:
            defects = (attempt, *self.trials[model].defects)[:_DEFECTS_LISTED]
            self.trials[model] = replace(self.trials[model], defects=defects)

    def _count_for_mold(self, record: Record) -> None:
        surface, verdict = record.findings and record.findings.surface, record.judgment.verdict
        if surface and surface.mold and verdict is not Verdict.UNINSPECTED:
            products = frozenset({record.product_code} - {""})
            self.molds[surface.mold] += MoldCount(1, int(verdict is Verdict.REJECT), products)

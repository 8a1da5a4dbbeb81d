"""Collects whole frames of molds that the surface model does not know, for training it."""

from dataclasses import dataclass
from pathlib import Path

from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from linesvc.domain.surface import SurfaceMode
from linesvc.domain.values import Reason, Record, Verdict
from linesvc.records.evidence_files import NEW_MOLD_SHELF, day_and_time
from linesvc.records.memo import recall, remember

MOST_A_DAY = 300
ENOUGH = 12  # Eight of one mold are needed.


@dataclass
class _Counts:
    model: str | None = None
    since_model: int = 0
    day: str = ""
    today: int = 0


class NewMolds:
    """`wants` never touches the disk, so a thread other than the writer may ask it."""

    def __init__(self, root: Path) -> None:
        self._shelf = root / NEW_MOLD_SHELF
        self._path = root / "new-mold.json"
        self._counts = recall(self._path, _Counts) or _Counts()
        self._model_in_use: str | None = None

    @property
    def warning(self) -> FaultError | None:
        counts = self._counts
        if counts.model and counts.model == self._model_in_use and counts.since_model >= ENOUGH:
            return FaultError(faults.NEW_MOLD_FRAMES, f"{ENOUGH} or more in {self._shelf}")
        return None

    def wants(self, record: Record, may_gather: bool) -> bool:
        """Ask once of every tire. What is kept is trained on as good, so it must look it.

        To a station in shadow mode with no model, or an outdated one, every mold is new. Its
        passed tires are then wanted, if it `may_gather` them.
        """
        self._model_in_use, counts = record.versions.model, self._counts
        surface = record.findings and record.findings.surface
        knows_none = record.versions.model is None or (surface and surface.outdated_model)
        if record.surface_mode is SurfaceMode.SHADOW and knows_none:
            if not may_gather:
                return False
        elif not (surface and surface.only_lacks_a_mold):
            return False
        stopped = Reason.CHALLENGE_FAILED in record.judgment.reasons
        if record.judgment.verdict is Verdict.REJECT or record.challenge or stopped:
            return False
        day, _ = day_and_time(record.created_at)
        counts.day, counts.today = day, counts.today + 1 if day == counts.day else 1
        return counts.today <= MOST_A_DAY

    def kept(self, record: Record) -> None:
        counts, model = self._counts, record.versions.model
        counts.since_model = counts.since_model + 1 if model == counts.model else 1
        counts.model = model
        remember(self._path, counts)

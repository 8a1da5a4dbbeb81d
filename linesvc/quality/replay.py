"""Judges stored evidence again."""

import functools
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from linesvc import __version__
from linesvc.config import Settings
from linesvc.domain.criteria import Criteria
from linesvc.domain.decision import judge
from linesvc.domain.errors import ConfigError, InputError
from linesvc.domain.expectation import TireSize
from linesvc.domain.findings import Findings
from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import SurfaceMode
from linesvc.domain.values import Judgment, Record, Verdict
from linesvc.files.pictures import read_frame
from linesvc.records.evidence_files import Bundle, find_frame, read_bundle
from linesvc.records.evidence_pictures import read_patch
from linesvc.records.versions import VersionStore
from linesvc.training.model_file import load_model
from linesvc.vision.inspector import Inspector
from linesvc.vision.marks import regrade
from linesvc.vision.surface.model import SurfaceModel
from linesvc.vision.tire.scale import at_its_height


class Basis(StrEnum):
    """What a tire was judged from again, or why it could not be."""

    FRAME = "frame"
    PATCHES = "patches"
    PATCHES_SURFACE_UNTESTED = "patches_surface_untested"
    STATION_FAULT = "station_fault"
    NO_EVIDENCE = "no_evidence"
    DAMAGED_EVIDENCE = "damaged_evidence"
    NOT_REPLAYABLE = "not_replayable"


@dataclass(frozen=True)
class Replayed:
    record: Record
    basis: Basis
    judgment: Judgment | None = None

    @property
    def changed(self) -> bool:
        return self.judgment is not None and self.judgment.verdict != self.record.answer.verdict


class Replayer:
    """Judges again the tires that a station with `current` recorded.

    With `proposed`, all are judged by that and its `model`. Without, each is judged by the version
    of its day or, if that is not kept, by `current` and its `model`.

    A new verdict is believed only if the tire gets its old one when nothing is changed. That is
    put to the test for the records of another release, and for those whose version is not kept.
    """

    def __init__(
        self, current: Settings, proposed: Settings | None, model: SurfaceModel | None
    ) -> None:
        self._data_dir: Path = current.station.data_dir
        self._store = VersionStore(self._data_dir)
        self._current = current
        self._of_its_day = proposed is None
        self._given = (proposed or current).criteria(model.id if model else None)
        self._model = model
        self._kept_model = functools.lru_cache(1)(load_model)
        self._inspector = Inspector(Recipe(), None)

    def replay(self, record: Record) -> Replayed:
        findings, expectation = record.findings, record.expectation
        if findings is None or expectation is None or self._failed_beside_picture(record):
            return Replayed(record, Basis.STATION_FAULT)
        kept = self._store.behind(record)
        of_its_day = kept[1] if kept else self._current.criteria(record.versions.model)
        criteria = of_its_day if kept and self._of_its_day else self._given
        result = self._judged(record, criteria)
        if not result.changed or (kept and record.versions.software == __version__):
            return result
        if self._of_its_day:
            return Replayed(record, Basis.NOT_REPLAYABLE)
        if result.basis is Basis.FRAME and criteria.model != record.versions.model:
            return result  # A new model on a whole frame owes nothing to the old one.
        control = self._judged(record, of_its_day)
        if control.changed or control.judgment is None:
            return Replayed(record, Basis.NOT_REPLAYABLE)
        return result

    def _judged(self, record: Record, criteria: Criteria) -> Replayed:
        findings, expectation = record.findings, record.expectation
        assert findings and expectation
        criteria = criteria.for_product(record.product_code)
        recipe, surface = criteria.recipe, criteria.surface
        try:
            frame_file = find_frame(self._data_dir, record)
            frame, lack = frame_file and read_frame(frame_file), Basis.NO_EVIDENCE
        except InputError:
            frame, lack = None, Basis.DAMAGED_EVIDENCE
        try:
            model = self._model_of(criteria) if frame else None
        except (InputError, ConfigError):
            frame, lack = None, Basis.NOT_REPLAYABLE
        if frame:
            self._inspector.use(recipe, model, surface)
            findings = self._inspector.inspect(frame, expectation.size)
            return Replayed(record, Basis.FRAME, judge(findings, expectation, recipe, surface))
        try:
            bundle = read_bundle(self._data_dir, record)
        except InputError:
            return Replayed(record, Basis.DAMAGED_EVIDENCE)
        if bundle is None or len(bundle.manifest.origins) != len(findings.marks):
            return Replayed(record, lack)
        basis = Basis.PATCHES
        if surface.mode is not SurfaceMode.OFF and record.versions.model != criteria.model:
            # The stored score stands in for the one that the other model would give.
            basis = Basis.PATCHES_SURFACE_UNTESTED
            if findings.surface is None:
                surface = surface.model_copy(update={"mode": SurfaceMode.OFF})
        judgment = judge(
            _regraded(findings, bundle, recipe, expectation.size), expectation, recipe, surface
        )
        return Replayed(record, basis, judgment)

    def _model_of(self, criteria: Criteria) -> SurfaceModel | None:
        if criteria.model == self._given.model:
            return self._model
        return self._kept_model(self._store.model_path(criteria.model)) if criteria.model else None

    def _failed_beside_picture(self, record: Record) -> bool:
        """Whether a tire went uninspected for a cause that no picture shows, such as lateness."""
        if record.answer.verdict is not Verdict.UNINSPECTED:
            return False
        assert record.findings and record.expectation
        policy: dict[str, object] = {"mode": record.surface_mode}
        if seen := record.findings.surface:
            policy |= {"sensitivity": seen.sensitivity, "min_coverage": seen.min_coverage}
        surface = self._current.surface.model_copy(update=policy)
        recipe = self._store.recipe_of(record, self._current.recipe)
        shown = judge(record.findings, record.expectation, recipe, surface)
        return set(shown.reasons) != set(record.answer.reasons)


def _regraded(
    findings: Findings, bundle: Bundle, recipe: Recipe, size: TireSize | None
) -> Findings:
    if findings.tire is None:
        return findings
    mold_size = findings.surface.mold_size if findings.surface else None
    tire = at_its_height(findings.tire, recipe, size or mold_size)
    marks = tuple(
        regrade(read_patch(bundle, index), bundle.manifest.origins[index], mark, tire, recipe)
        for index, mark in enumerate(findings.marks)
    )
    return replace(findings, tire=tire, marks=marks)

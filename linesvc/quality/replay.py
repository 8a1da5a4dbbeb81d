"""Judges stored evidence again."""

from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from linesvc.config import Settings
from linesvc.domain.decision import judge
from linesvc.domain.errors import InputError
from linesvc.domain.findings import Findings
from linesvc.domain.surface import SurfaceMode
from linesvc.domain.values import Judgment, Record, Verdict
from linesvc.files.pictures import read_frame
from linesvc.records.evidence_files import Bundle, find_frame, read_bundle
from linesvc.records.evidence_pictures import read_patch
from linesvc.vision.inspector import Inspector
from linesvc.vision.marks import regrade
from linesvc.vision.surface.model import SurfaceModel


class Basis(StrEnum):
    """What a tire was judged from again, or why it could not be."""

    FRAME = "frame"
    PATCHES = "patches"
    PATCHES_SURFACE_UNTESTED = "patches_surface_untested"
    STATION_FAULT = "station_fault"
    NO_EVIDENCE = "no_evidence"
    DAMAGED_EVIDENCE = "damaged_evidence"


@dataclass(frozen=True)
class Replayed:
    record: Record
    basis: Basis
    judgment: Judgment | None = None

    @property
    def changed(self) -> bool:
        return self.judgment is not None and self.judgment.verdict != self.record.judgment.verdict


class Replayer:
    """Judges under `proposed` and its `model` the tires that a station with `current` recorded."""

    def __init__(self, current: Settings, proposed: Settings, model: SurfaceModel | None) -> None:
        self._data_dir: Path = current.station.data_dir
        self._current = current
        self._recipe, self._surface = proposed.recipe, proposed.surface
        self._model_id = model.id if model else None
        self._inspector = Inspector(proposed.recipe, model, proposed.surface)

    def replay(self, record: Record) -> Replayed:
        findings, expectation = record.findings, record.expectation
        if findings is None or expectation is None or self._failed_beside_picture(record):
            return Replayed(record, Basis.STATION_FAULT)
        try:
            frame_file = find_frame(self._data_dir, record)
            frame, lack = frame_file and read_frame(frame_file), Basis.NO_EVIDENCE
        except InputError:
            frame, lack = None, Basis.DAMAGED_EVIDENCE
        if frame:
            findings = self._inspector.inspect(frame, expectation.size)
            judgment = judge(findings, expectation, self._recipe, self._surface)
            return Replayed(record, Basis.FRAME, judgment)
        try:
            bundle = read_bundle(self._data_dir, record)
        except InputError:
            return Replayed(record, Basis.DAMAGED_EVIDENCE)
        if bundle is None or len(bundle.manifest.origins) != len(findings.marks):
            return Replayed(record, lack)
        basis, surface = Basis.PATCHES, self._surface
        if surface.mode is not SurfaceMode.OFF and record.versions.model != self._model_id:
            # The stored score stands in for the one that the other model would give.
            basis = Basis.PATCHES_SURFACE_UNTESTED
            if findings.surface is None:
                surface = surface.model_copy(update={"mode": SurfaceMode.OFF})
        judgment = judge(self._regraded(findings, bundle), expectation, self._recipe, surface)
        return Replayed(record, basis, judgment)

    def _failed_beside_picture(self, record: Record) -> bool:
        """Whether a tire went uninspected for a cause that no picture shows, such as lateness."""
        if record.judgment.verdict is not Verdict.UNINSPECTED:
            return False
        assert record.findings and record.expectation
        policy: dict[str, object] = {"mode": record.surface_mode}
        if seen := record.findings.surface:
            policy |= {"sensitivity": seen.sensitivity, "min_coverage": seen.min_coverage}
        surface = self._current.surface.model_copy(update=policy)
        shown = judge(record.findings, record.expectation, self._current.recipe, surface)
        return set(shown.reasons) != set(record.judgment.reasons)

    def _regraded(self, findings: Findings, bundle: Bundle) -> Findings:
        if findings.tire is None:
            return findings
        scale = self._recipe.mm_per_px / bundle.manifest.recipe["mm_per_px"]
        tire = replace(
            findings.tire,
            mm_per_px=findings.tire.mm_per_px * scale,
            diameter_mm=findings.tire.diameter_mm * scale,
        )
        marks = tuple(
            regrade(
                read_patch(bundle, index), bundle.manifest.origins[index], mark, tire, self._recipe
            )
            for index, mark in enumerate(findings.marks)
        )
        return replace(findings, tire=tire, marks=marks)

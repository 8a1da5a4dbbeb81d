"""Everything known of one tire."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from linesvc.domain.errors import InputError
from linesvc.domain.surface import SurfaceState
from linesvc.domain.values import Route
from linesvc.quality.record_words import facts
from linesvc.records.database import encode
from linesvc.records.evidence_files import Bundle, bundle_path, find_frame, read_bundle
from linesvc.records.history import History, StoredRecord


@dataclass(frozen=True)
class Traced:
    """An attempt and its pictures. `damage` says why a bundle that exists cannot be read."""

    attempt: StoredRecord
    bundle: Bundle | None
    bundle_file: Path | None
    frame_file: Path | None
    damage: str | None

    def as_json(self) -> dict[str, object]:
        attempt, record = self.attempt, self.attempt.record
        stored = json.loads(encode(record))
        findings = stored["findings"] or {"marks": [], "surface": None}
        marks = zip(
            findings["marks"], record.findings.marks if record.findings else (), strict=True
        )
        state = record.surface_state
        defective = None if state is SurfaceState.UNCHECKED else state is SurfaceState.DEFECT
        judged = {"ok": state is SurfaceState.OK, "defective": defective}
        return {
            "barcode": record.tire.barcode,
            **stored["judgment"],
            "route": record.route or Route.UNKNOWN,
            "marks": [{**fields, "qualified": mark.qualified} for fields, mark in marks],
            "surface": findings["surface"] and findings["surface"] | judged,
            "surface_state": state,
            "tire_no": record.tire.number,
            **{key: stored[key] for key in _COPIED},
            **{name: self._report(name) for name in ("mes", *(attempt.reports or ()))},
            "pictures": self.bundle_file and str(self.bundle_file),
            "frame": self.frame_file and str(self.frame_file),
        }

    def _report(self, destination: str) -> dict[str, object]:
        report = (self.attempt.reports or {}).get(destination)
        return {
            "state": self.attempt.report_state(destination),
            "delivered_at": report and report.delivered_at and report.delivered_at.isoformat(),
            "refusal": report and report.refusal,
        }

    def facts(self) -> dict[str, list[str]]:
        return {
            **facts(self.attempt),
            "Pictures": [str(self.damage or self.bundle_file or "none kept")],
            "Whole frame": [str(self.frame_file or "not kept")],
        }

    def copy_pictures(self, folder: Path, prefix: str) -> int:
        """Write the pictures as ordinary files, and say how many there are."""
        folder.mkdir(parents=True, exist_ok=True)
        pictures = self.bundle.pictures if self.bundle else {}
        for name, data in pictures.items():
            (folder / f"{prefix}-{name}").write_bytes(data)
        if self.frame_file:
            shutil.copyfile(self.frame_file, folder / f"{prefix}-frame.png")
        return len(pictures) + bool(self.frame_file)


_COPIED = (
    "result_id",
    "created_at",
    "station",
    "expectation",
    "surface_mode",
    "simulated",
    "latency_ms",
    "versions",
    "released_before",
)


def trace(history: History, data_dir: Path, barcode: str) -> list[Traced]:
    """Every attempt, oldest first."""
    return [with_pictures(data_dir, attempt) for attempt in history.of_typed(barcode)]


def with_pictures(data_dir: Path, attempt: StoredRecord) -> Traced:
    record = attempt.record
    try:
        bundle, damage = read_bundle(data_dir, record), None
    except InputError as error:
        bundle, damage = None, str(error)
    file = bundle_path(data_dir, record) if bundle else None
    return Traced(attempt, bundle, file, find_frame(data_dir, record), damage)

"""Everything known of one tire."""

import json
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from linesvc.domain.criteria import Criteria
from linesvc.domain.errors import InputError
from linesvc.domain.surface import SurfaceState
from linesvc.domain.values import Route
from linesvc.quality.record_words import describe_version, facts
from linesvc.records.database import encode
from linesvc.records.evidence_files import (
    Bundle,
    bundle_path,
    find_frame,
    read_bundle,
    sidewall_path,
)
from linesvc.records.history import History, StoredRecord
from linesvc.records.versions import Change, VersionStore


@dataclass(frozen=True)
class Traced:
    """An attempt and its pictures. `damage` says why a bundle that exists cannot be read."""

    attempt: StoredRecord
    bundle: Bundle | None
    bundle_file: Path | None
    frame_file: Path | None
    damage: str | None
    sidewall_file: Path | None = None
    judged_by: tuple[Change, Criteria] | None = None

    def as_json(self) -> dict[str, object]:
        attempt, record = self.attempt, self.attempt.record
        stored = json.loads(encode(record))
        findings = stored["findings"] or {"marks": [], "surface": None}
        marks = zip(
            findings["marks"], record.findings.marks if record.findings else (), strict=True
        )
        state = record.surface_state
        defective = None if state is SurfaceState.UNCHECKED else state is SurfaceState.DEFECT
        recipe = self.judged_by and self.judged_by[1].recipe.for_product(record.product_code)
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
            "recipe": recipe and recipe.model_dump(mode="json", exclude={"products"}),
            "pictures": self.bundle_file and str(self.bundle_file),
            "frame": self.frame_file and str(self.frame_file),
            "sidewall": self.sidewall_file and str(self.sidewall_file),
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
            **self._limits(),
            "Pictures": [str(self.damage or self.bundle_file or "none kept")],
            "Whole frame": [str(self.frame_file or "not kept")],
        }

    def _limits(self) -> dict[str, list[str]]:
        """Those of the tire's product on its day."""
        if not self.judged_by:
            return {}
        change, criteria = self.judged_by
        recipe = criteria.recipe.for_product(self.attempt.record.product_code)
        marks = recipe.marks
        limits = (
            f"circles over {marks.circle_above:g}%, polygons over {marks.polygon_above:g}%, "
            f"contrast {marks.min_contrast:g}, angle within {recipe.angle_tolerance_deg:g} degrees"
        )
        return {"Judged by": [describe_version(change), limits]}

    def copy_pictures(self, folder: Path, prefix: str) -> int:
        """Write the pictures as ordinary files, and say how many there are."""
        folder.mkdir(parents=True, exist_ok=True)
        pictures = self.bundle.pictures if self.bundle else {}
        for name, data in pictures.items():
            (folder / f"{prefix}-{name}").write_bytes(data)
        files = {"frame": self.frame_file, "sidewall": self.sidewall_file}
        copied = [
            shutil.copyfile(file, folder / f"{prefix}-{name}{file.suffix}")
            for name, file in files.items()
            if file
        ]
        return len(pictures) + len(copied)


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
    "challenge",
    "side",
)


def trace(history: History, data_dir: Path, barcode: str) -> list[Traced]:
    """Every attempt, oldest first."""
    store = VersionStore(data_dir)
    return [
        replace(with_pictures(data_dir, attempt), judged_by=store.behind(attempt.record))
        for attempt in history.of_typed(barcode)
    ]


def with_pictures(data_dir: Path, attempt: StoredRecord) -> Traced:
    record = attempt.record
    try:
        bundle, damage = read_bundle(data_dir, record), None
    except InputError as error:
        bundle, damage = None, str(error)
    file = bundle_path(data_dir, record) if bundle else None
    sidewall = path if (path := sidewall_path(data_dir, record)).is_file() else None
    return Traced(attempt, bundle, file, find_frame(data_dir, record), damage, sidewall)

"""Where a tire's pictures are kept, and in what form.

    evidence/tires/DAY/TIME-RESULT.zip           the overlay, the mark patches and a manifest
    evidence/sidewalls/DAY/TIME-RESULT.jpg       the sidewall, unwrapped at full detail
    evidence/frames/KIND/DAY/TIME-RESULT.png     the whole frame, as the camera sent it
    evidence/frames/KIND/DAY/TIME-RESULT.tif     the same of a burst, with a page for each shot

A path follows from the record's UTC time and result ID, so the database holds none, and
sorting by name sorts by age.
"""

import io
import re
import zipfile
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from pydantic import BaseModel

from linesvc.domain.errors import InputError
from linesvc.domain.recipe import Recipe
from linesvc.domain.values import Record, Verdict, Versions
from linesvc.files.pictures import BURST_SUFFIX, PICTURE_SUFFIX

BUNDLE_SHELF = "tires"
SIDEWALL_SHELF = "sidewalls"
NEW_MOLD_SHELF = "frames/new-mold"
REJECT_SHELF = "frames/reject"
FRAME_SHELVES = (
    "frames/pass",
    "frames/suspect",
    REJECT_SHELF,
    "frames/uninspected",
    NEW_MOLD_SHELF,
)
# These never expire. `train` takes the first as good, the second as damaged, and not the third.
REVIEWED_SHELVES = ("reviewed/good", "reviewed/bad", "reviewed/.other")
FRAME_SUFFIXES = (PICTURE_SUFFIX, BURST_SUFFIX)
OVERLAY = "overlay.jpg"
_MANIFEST = "manifest.json"


class Manifest(BaseModel):
    """`origins` holds each patch's top left corner in the frame, in the order of the marks."""

    format: Literal[1] = 1
    result_id: str
    barcode: str
    versions: Versions
    recipe: dict[str, Any]  # Not a `Recipe`, so that it still opens when a key is retired.
    origins: tuple[tuple[int, int], ...]
    complaints: dict[str, str] = {}  # By a patch's name: what the verdict held against its mark.


@dataclass(frozen=True)
class Bundle:
    """What is kept of every tire. `pictures` holds the files by name."""

    manifest: Manifest
    pictures: dict[str, bytes]


def patch_name(index: int) -> str:
    return f"mark-{index + 1}.png"


def close_up_name(index: int) -> str:
    return f"defect-{index + 1}.jpg"


def evidence_root(data_dir: Path) -> Path:
    return data_dir / "evidence"


def day_and_time(moment: datetime) -> tuple[str, str]:
    """A day's folder, and how the names in it begin."""
    utc = moment.astimezone(UTC)
    return f"{utc:%Y-%m-%d}", f"{utc:%H%M%S}{utc.microsecond // 1000:03}"


def _path(data_dir: Path, shelf: str, record: Record, suffix: str) -> Path:
    day, time = day_and_time(record.created_at)
    name = f"{time}-{quote(record.result_id, safe='')}{suffix}"
    return evidence_root(data_dir) / shelf / day / name


def bundle_path(data_dir: Path, record: Record) -> Path:
    return _path(data_dir, BUNDLE_SHELF, record, ".zip")


def sidewall_path(data_dir: Path, record: Record) -> Path:
    return _path(data_dir, SIDEWALL_SHELF, record, ".jpg")


def is_suspect(record: Record) -> bool:
    """Whether a surface check found a defect, enforced or not."""
    surface = record.findings and record.findings.surface
    return bool(surface and surface.defective)


def frame_path(data_dir: Path, record: Record, suffix: str, new_mold: bool) -> Path:
    """Where a new frame goes. One that passed only in shadow mode is no example of a good tire."""
    verdict = record.judgment.verdict
    kind = "suspect" if verdict is Verdict.PASS and is_suspect(record) else verdict.lower()
    return _path(data_dir, NEW_MOLD_SHELF if new_mold else f"frames/{kind}", record, suffix)


def frame_places(data_dir: Path, record: Record, suffix: str) -> dict[str, Path]:
    """Where the record's frame would lie, by shelf."""
    shelves = (*FRAME_SHELVES, *REVIEWED_SHELVES)
    return {shelf: _path(data_dir, shelf, record, suffix) for shelf in shelves}


def find_frame(data_dir: Path, record: Record) -> Path | None:
    """Looks on every shelf, since a verdict can be amended after its frame was put away."""
    places = (frame_places(data_dir, record, suffix) for suffix in FRAME_SUFFIXES)
    return next((path for each in places for path in each.values() if path.is_file()), None)


def frames_in(day: Path) -> list[Path]:
    """The frames in one day's folder of a shelf."""
    return [path for path in day.glob("[0-9]*") if path.suffix in FRAME_SUFFIXES]


def pack(
    record: Record,
    recipe: Recipe,
    origins: list[tuple[int, int]],
    pictures: dict[str, bytes],
    complaints: dict[str, str] | None = None,
) -> bytes:
    manifest = Manifest(
        result_id=record.result_id,
        barcode=record.tire.barcode,
        versions=record.versions,
        recipe=recipe.model_dump(mode="json"),
        origins=tuple(origins),
        complaints=complaints or {},
    )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in {_MANIFEST: manifest.model_dump_json().encode(), **pictures}.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return buffer.getvalue()


def read_bundle(data_dir: Path, record: Record) -> Bundle | None:
    """None if it was never written or has expired. Raises `InputError` if it cannot be read."""
    path = bundle_path(data_dir, record)
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = Manifest.model_validate_json(archive.read(_MANIFEST))
            names = [OVERLAY, *map(patch_name, range(len(manifest.origins)))]
            names += [name for name in archive.namelist() if re.fullmatch(r"defect-\d+\.jpg", name)]
            return Bundle(manifest, {name: archive.read(name) for name in names})
    except FileNotFoundError:
        return None
    except (OSError, zipfile.BadZipFile, KeyError, ValueError, EOFError) as error:
        cause = getattr(error, "strerror", None) or "damaged, or written by a newer linesvc"
        raise InputError(f"{path}: {cause}") from None

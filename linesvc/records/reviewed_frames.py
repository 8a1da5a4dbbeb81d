"""Lists the kept frames, and shelves each as its reviewer said."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from linesvc.domain.period import Period
from linesvc.domain.values import Reason, Record, Verdict
from linesvc.files.atomic import replacing
from linesvc.records.evidence_files import (
    FRAME_SHELVES,
    REVIEWED_SHELVES,
    day_and_time,
    evidence_root,
    find_frame,
    frame_path,
    frame_places,
    frames_in,
)
from linesvc.records.reviews import Condition

_GOOD, _DAMAGED, _NO_EXAMPLE = REVIEWED_SHELVES
_POOR_PICTURE = frozenset({Reason.NO_LIGHT, Reason.OVEREXPOSED, Reason.SURFACE_UNCHECKED})


def training_folder(data_dir: Path) -> Path:
    return (evidence_root(data_dir) / _GOOD).parent


def kept_frames(data_dir: Path, period: Period) -> Iterator[str]:
    """The result IDs of the period's frames, newest first. A day is listed only when reached."""
    shelves = [evidence_root(data_dir) / shelf for shelf in (*FRAME_SHELVES, *REVIEWED_SHELVES)]
    first = day_and_time(period.start) if period.start else ("", "")
    end = day_and_time(period.end) if period.end else ("a", "")
    days = {folder.name for shelf in shelves for folder in shelf.glob("[0-9]*/")}
    for day in sorted((day for day in days if first[0] <= day <= end[0]), reverse=True):
        names = {file.stem for shelf in shelves for file in frames_in(shelf / day)}
        for name in sorted(names, reverse=True):
            time, _, result_id = name.partition("-")
            if first <= (day, time) < end:
                yield unquote(result_id)


def shelve(data_dir: Path, record: Record, condition: Condition | None) -> None:
    """Put the frame, if there is one, where it belongs. Safe to repeat. Raises `OSError`.

    A good one also stays where the station put it. A bad one leaves, since people train on
    `frames/pass` and `frames/new-mold` as good.
    """
    if (frame := find_frame(data_dir, record)) is None:
        return
    places = frame_places(data_dir, record, frame.suffix)
    found = [path for path in places.values() if path.is_file()]
    own = [places[shelf] for shelf in FRAME_SHELVES if places[shelf] in found]
    if condition is None:
        wanted = own or [frame_path(data_dir, record, frame.suffix, _is_of_new_mold(record))]
    else:
        wanted = [places[_shelf(record, condition)], *(own if condition is Condition.GOOD else ())]
    # Without this folder beside it, `train` would take the damaged tires for good ones.
    (evidence_root(data_dir) / _GOOD).mkdir(parents=True, exist_ok=True)
    if wanted[0] not in found:
        _link(frame, wanted[0])
    for path in set(found) - set(wanted):
        path.unlink(missing_ok=True)


def _shelf(record: Record, condition: Condition) -> str:
    if condition is Condition.BAD_MARKS or _POOR_PICTURE.intersection(record.judgment.reasons):
        return _NO_EXAMPLE
    return _GOOD if condition is Condition.GOOD else _DAMAGED


def _is_of_new_mold(record: Record) -> bool:
    surface = record.findings and record.findings.surface
    return bool(surface and surface.only_lacks_a_mold and record.judgment.verdict != Verdict.REJECT)


def _link(source: Path, target: Path) -> None:
    with replacing(target, durable=False) as draft:
        try:
            os.link(source, draft)
        except OSError:  # exFAT has no hard links.
            shutil.copyfile(source, draft)

"""A tire's pictures, as the pages show them."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
from PIL import Image

from linesvc.domain.frame import Frame, Pixels
from linesvc.domain.phrases import joined
from linesvc.domain.surface import SurfaceState
from linesvc.domain.values import Reason
from linesvc.domain.wording import describe_mark, spoken
from linesvc.files.pictures import read_frame
from linesvc.quality.places import describe_place
from linesvc.quality.record_words import describe_measures
from linesvc.quality.retelling import Reteller
from linesvc.quality.trace import Traced
from linesvc.records.evidence_files import close_up_name, patch_name
from linesvc.records.evidence_overlay import brightened


@dataclass(frozen=True)
class CloseUp:
    """`picture` names a file of the bundle, if it has one. `tone` is a class of page.css.

    One that is `wide` has the shape map beside the photograph.
    """

    picture: str | None
    title: str
    words: str
    tone: str
    wide: bool = False


def close_ups(traced: Traced, reteller: Reteller) -> list[CloseUp]:
    """One for each defect and each mark, with what is wrong first."""
    found = [*_of_defects(traced), *_of_marks(traced, reteller)]
    return sorted(found, key=lambda close_up: close_up.tone != "bad")


def _of_defects(traced: Traced) -> Iterator[CloseUp]:
    record, findings = traced.attempt.record, traced.attempt.record.findings
    if findings and findings.surface and record.surface_state is SurfaceState.DEFECT:
        tone = "bad" if Reason.SURFACE_DEFECT in record.judgment.reasons else "warn"
        for index, region in enumerate(findings.surface.regions):
            size = [] if region.size_mm is None else [f"{region.size_mm:.0f} mm"]
            title = joined(": ", [str(index + 1), spoken(region.kind)])
            words = joined(", ", [*size, describe_place(region, findings)])
            picture = _kept(traced, close_up_name(index))
            yield CloseUp(picture, title, words, tone, findings.surface.shape_seen)


def _of_marks(traced: Traced, reteller: Reteller) -> Iterator[CloseUp]:
    record = traced.attempt.record
    complaints = traced.bundle.manifest.complaints if traced.bundle else {}
    for index, mark in enumerate(record.findings.marks if record.findings else ()):
        if name := _kept(traced, patch_name(index)):
            tone, title = "plain", describe_mark(mark)
            if name in complaints:
                tone, title = "bad", reteller.complaint(record, mark, complaints[name])
            yield CloseUp(name, title, describe_measures(mark), tone)


def _kept(traced: Traced, name: str) -> str | None:
    return name if traced.bundle and name in traced.bundle.pictures else None


def worst_spot(traced: Traced) -> tuple[float, float]:
    """Where to zoom in first, in shares of the frame's width and height."""
    findings = traced.attempt.record.findings
    if not (findings and (tire := findings.tire)):
        return 0.5, 0.5
    regions = findings.surface.regions if findings.surface else ()
    marks = sorted(findings.marks, key=lambda mark: (mark.qualified, mark.completeness))
    mid_sidewall_px = (tire.outer.semi_minor_px + tire.bore.semi_minor_px) / 2
    x, y = [
        *((each.x + each.width / 2, each.y + each.height / 2) for each in regions),
        *((mark.x, mark.y) for mark in marks),
        (tire.outer.x, tire.outer.y - mid_sidewall_px),
    ][0]
    # Only the frame knows its size. Without it, the tire is taken to lie in the middle.
    width_px, height_px = max(2 * tire.outer.x, 1), max(2 * tire.outer.y, 1)
    if traced.frame_file:
        with suppress(OSError), Image.open(traced.frame_file) as frame:
            width_px, height_px = frame.size
    return x / width_px, y / height_px


def developed(frame_file: Path, in_color: Callable[[Frame], Pixels]) -> bytes:
    """A raw frame as a color JPEG file of its full size."""
    bgr = cv2.cvtColor(brightened(in_color(read_frame(frame_file))), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, 90))[1].tobytes()

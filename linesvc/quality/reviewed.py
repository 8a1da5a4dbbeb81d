"""The choices that reviewers have made: finding them again, and what training still lacks."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from linesvc.domain.phrases import say
from linesvc.domain.values import Record
from linesvc.quality.search import plain
from linesvc.records.evidence_files import FRAME_SUFFIXES, REVIEWED_SHELVES, frame_places
from linesvc.records.reviews import Choice
from linesvc.training.molds.clustering import MIN_TIRES


@dataclass(frozen=True)
class Supply:
    """The good tires of one mold that `train` would find."""

    name: str
    tires: int

    @property
    def lacking(self) -> int:
        return max(MIN_TIRES - self.tires, 0)


def matching(choices: Iterable[Choice], typed: str, condition: str) -> list[Choice]:
    """By any part of the barcode or of the reviewer's name. What is empty matches all."""
    wanted = plain(typed).casefold()
    return [
        choice
        for choice in choices
        if condition in ("", choice.condition)
        and (
            wanted.lstrip("0") in plain(choice.barcode).casefold()
            or typed.strip().casefold() in choice.by.casefold()
        )
    ]


def supplies(data_dir: Path, reviewed: Iterable[Record]) -> list[Supply]:
    """Those that lack most first. Only training can tell new molds apart, so products stand in."""
    tires: Counter[str] = Counter()
    for record in reviewed:
        places = (frame_places(data_dir, record, suffix) for suffix in FRAME_SUFFIXES)
        if any(each[REVIEWED_SHELVES[0]].is_file() for each in places):
            tires[_group(record)] += 1
    found = [Supply(name, count) for name, count in tires.items()]
    return sorted(found, key=lambda each: each.tires) or [Supply(say("each mold"), 0)]


def _group(record: Record) -> str:
    surface = record.findings and record.findings.surface
    if surface and surface.mold and not surface.new_mold:
        return say("mold {name}", name=surface.mold)
    if record.product_code:
        return say("product {code}", code=record.product_code)
    return say("new mold")

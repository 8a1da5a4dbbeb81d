"""Knows a repaired tire's accepted findings again, however the tire lies the next time."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

from linesvc.domain.acceptance import Acceptance, Spot
from linesvc.domain.errors import InputError
from linesvc.domain.findings import Findings, Mark, Tire
from linesvc.domain.surface import Surface
from linesvc.domain.values import Reason
from linesvc.domain.wording import name_of

LARGEST_MM = 100.0
"""Anything new inside an accepted finding is taken for part of it, so its size is limited."""

_SLACK_MM = 10.0  # By so much, a finding's edge differs between two passes.


class Defect(NamedTuple):
    """One thing wrong with a tire. `marks` are those at fault: none if the mark is missing."""

    reason: Reason
    words: str
    marks: tuple[Mark, ...] = ()


def acceptable_spots(findings: Findings, defects: Sequence[Defect]) -> tuple[Spot, ...]:
    """Where the defects lie. Raises `InputError` for one that no repair leaves behind."""
    assert findings.tire
    spots = []
    for defect in defects:
        if defect.reason is Reason.MARK_EXTRA:
            spots += [_of_mark(mark, findings.tire) for mark in defect.marks]
        elif defect.reason is Reason.SURFACE_DEFECT and findings.surface:
            spots += _of_surface(findings.surface, findings.tire)
        else:
            raise InputError(
                f"{defect.words}; only an extra mark or a surface defect can be accepted. "
                "Put that right, and send the tire again"
            )
    return tuple(spots)


def landmarks_of(findings: Findings, defects: Sequence[Defect]) -> tuple[Spot, ...]:
    """The barcode label, and the marks that are not at fault."""
    at_fault = [mark for defect in defects for mark in defect.marks]
    marks = [Spot(name_of(m), m.bearing_deg) for m in findings.marks if m not in at_fault]
    label_deg = findings.surface.label_bearing_deg if findings.surface else None
    return (*marks, *([] if label_deg is None else [Spot("label", label_deg)]))


def covers(acceptance: Acceptance, findings: Findings, defects: Sequence[Defect]) -> bool:
    """Whether one turn of the tire lays every defect within an accepted finding.

    A landmark gives the turn. Only on a tire that had none may a finding itself give it.
    """
    try:
        spots = acceptable_spots(findings, defects)
    except InputError:
        return False
    then, now = acceptance.landmarks, landmarks_of(findings, defects)
    if not then:
        then, now = acceptance.findings, spots
    turns_deg = (a.bearing_deg - b.bearing_deg for a in then for b in now if a.kind == b.kind)
    return any(
        all(any(_within(spot, turn_deg, each) for each in acceptance.findings) for spot in spots)
        for turn_deg in turns_deg
    )


def _within(spot: Spot, turn_deg: float, accepted: Spot) -> bool:
    here = cmath.rect(spot.radius_mm, math.radians(spot.bearing_deg + turn_deg))
    there = cmath.rect(accepted.radius_mm, math.radians(accepted.bearing_deg))
    reach_mm = abs(here - there) + spot.size_mm / 2
    return spot.kind == accepted.kind and reach_mm <= accepted.size_mm / 2 + _SLACK_MM


def _of_mark(mark: Mark, tire: Tire) -> Spot:
    """By color alone: a mark that is crossed out has no steady shape."""
    return _spot(f"{mark.color} mark", mark.x, mark.y, mark.size_mm, tire)


def _of_surface(surface: Surface, tire: Tire) -> list[Spot]:
    if not surface.mold:
        raise InputError("the tire was not compared with its mold. Learn the mold first")
    sizes_mm = [region.size_mm or math.inf for region in surface.regions]
    if not (surface.all_listed and sizes_mm and max(sizes_mm) <= LARGEST_MM):
        raise InputError(
            f"a defect is over {LARGEST_MM:g} mm long, or there are too many, to rule out others"
        )
    return [
        _spot("surface", region.x + region.width / 2, region.y + region.height / 2, size_mm, tire)
        for region, size_mm in zip(surface.regions, sizes_mm, strict=True)
    ]


def _spot(kind: str, x: float, y: float, size_mm: float, tire: Tire) -> Spot:
    radius_px, bearing = cmath.polar(complex(x - tire.outer.x, y - tire.outer.y))
    return Spot(kind, math.degrees(bearing), radius_px * tire.mm_per_px, size_mm)

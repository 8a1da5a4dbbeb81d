"""Where a defect is, for someone who holds the tire. By then it no longer lies as pictured."""

import math

from linesvc.domain.findings import Findings, Tire
from linesvc.domain.phrases import joined, say
from linesvc.domain.surface import Region
from linesvc.domain.wording import name_of

_ZONES = (say("near the bead"), say("mid-sidewall"), say("near the shoulder"))
_BESIDE_DEG = 8


def describe_place(region: Region, findings: Findings) -> str:
    """From the barcode label, or from the first mark if no label was seen."""
    if (tire := findings.tire) is None:
        return say("place unknown")
    right_px = region.x + region.width / 2 - tire.outer.x
    down_px = region.y + region.height / 2 - tire.outer.y
    zone = _zone(math.hypot(right_px, down_px), tire)
    if findings.surface and findings.surface.label_bearing_deg is not None:
        landmark, from_deg = say("the label"), findings.surface.label_bearing_deg
    elif findings.marks:
        first = findings.marks[0]
        landmark, from_deg = say("the {mark}", mark=name_of(first)), first.bearing_deg
    else:
        return zone
    bearing_deg = region.bearing_deg
    if bearing_deg is None:
        bearing_deg = math.degrees(math.atan2(down_px, right_px))
    return joined(", ", [_turn((bearing_deg - from_deg + 180) % 360 - 180, landmark), zone])


def _turn(clockwise_deg: float, landmark: str) -> str:
    angle_deg = abs(clockwise_deg)
    if angle_deg < _BESIDE_DEG:
        return say("beside {place}", place=landmark)
    if angle_deg > 180 - _BESIDE_DEG:
        return say("opposite {place}", place=landmark)
    if clockwise_deg > 0:
        return say("{angle:.0f} degrees clockwise from {place}", angle=angle_deg, place=landmark)
    return say("{angle:.0f} degrees counterclockwise from {place}", angle=angle_deg, place=landmark)


def _zone(radius_px: float, tire: Tire) -> str:
    bead_px, shoulder_px = (
        (edge.semi_major_px + edge.semi_minor_px) / 2 for edge in (tire.bore, tire.outer)
    )
    third_px = (shoulder_px - bead_px) / 3
    return _ZONES[(radius_px > bead_px + third_px) + (radius_px > shoulder_px - third_px)]

"""What a person has accepted on a repaired tire.

Stored in records: add fields only with defaults.
"""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Spot:
    """Something on a sidewall: a circle of `size_mm` across, by its middle as the tire lay."""

    kind: str
    bearing_deg: float
    radius_mm: float = 0.0
    size_mm: float = 0.0


@dataclass(frozen=True)
class Acceptance:
    """`by` is the name as typed, and `user` is the operating system's.

    `words` and `findings` say what was accepted, in the attempt `result_id`. The `landmarks` of
    that picture show how the tire lay. With no findings, it withdraws an earlier acceptance.
    """

    time: datetime
    by: str
    user: str
    reason: str
    barcode: str
    result_id: str
    words: str
    findings: tuple[Spot, ...]
    landmarks: tuple[Spot, ...]

"""The frozen values that the station's parts pass around."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from linesvc.domain.expectation import Expectation
from linesvc.domain.findings import Findings
from linesvc.domain.surface import SurfaceMode, SurfaceState


class Verdict(StrEnum):
    PASS = "PASS"
    REJECT = "REJECT"  # The tire is at fault.
    UNINSPECTED = "UNINSPECTED"  # The station is.


class Reason(StrEnum):
    """Why a tire did not pass."""

    MARK_MISSING = "mark_missing"
    MARK_EXTRA = "mark_extra"
    MARK_WRONG_COLOR = "mark_wrong_color"
    MARK_WRONG_SHAPE = "mark_wrong_shape"
    MARK_INCOMPLETE = "mark_incomplete"
    MARK_FADED = "mark_faded"
    MARK_WRONG_SIZE = "mark_wrong_size"
    MARK_WRONG_ANGLE = "mark_wrong_angle"
    SURFACE_DEFECT = "surface_defect"
    TIRE_WRONG_SIZE = "tire_wrong_size"

    NO_BARCODE = "no_barcode"
    NO_EXPECTATION = "no_expectation"
    NO_FRAME = "no_frame"
    REPEATED_FRAME = "repeated_frame"
    NO_LIGHT = "no_light"
    OVEREXPOSED = "overexposed"
    NO_TIRE = "no_tire"
    TIRE_CLIPPED = "tire_clipped"
    TIRES_TOO_CLOSE = "tires_too_close"
    BELT_STOPPED = "belt_stopped"
    OUTSIDE_WINDOW = "outside_window"
    TOO_LATE = "too_late"
    MISSED = "missed"
    TOO_FEW_PIXELS = "too_few_pixels"
    SURFACE_UNCHECKED = "surface_unchecked"
    INSPECTION_FAILED = "inspection_failed"
    NOT_RECORDED = "not_recorded"


# With one of these, the picture may be of another tire, or shows too little of this one.
_UNFIT_PICTURE = frozenset(
    {
        Reason.NO_LIGHT,
        Reason.OVEREXPOSED,
        Reason.TIRE_CLIPPED,
        Reason.TIRES_TOO_CLOSE,
        Reason.BELT_STOPPED,
        Reason.OUTSIDE_WINDOW,
        Reason.MISSED,
        Reason.SURFACE_UNCHECKED,
        Reason.INSPECTION_FAILED,
    }
)


class Route(StrEnum):
    """What the PLC did with a tire."""

    RELEASED = "released"
    DIVERTED = "diverted"
    BYPASSED = "bypassed"  # Released under the bypass key, whatever the verdict.
    DIVERT_FAILED = "divert_failed"  # Never reached the reject lane, so the PLC stopped the belt.
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class TireId:
    """The PLC's name for one pass of one tire. `barcode` is empty after a no-read."""

    boot: int
    number: int
    barcode: str


@dataclass(frozen=True)
class Judgment:
    """A verdict with all its reasons, and the same in words for the operator."""

    verdict: Verdict
    reasons: tuple[Reason, ...]
    summary: str


@dataclass(frozen=True)
class Versions:
    """What made a judgment. `model` is None when the surface check is off."""

    software: str
    recipe: str
    model: str | None


@dataclass(frozen=True)
class Record:
    """One attempt at one tire. Stored as JSON: add fields only with defaults.

    `latency_ms` runs from the beam to the PLC's acknowledgement, and is None without one.
    `route` is None while the tire is on its way to the gate.
    """

    result_id: str
    created_at: datetime
    station: str
    tire: TireId
    judgment: Judgment
    expectation: Expectation | None
    findings: Findings | None
    surface_mode: SurfaceMode
    versions: Versions
    simulated: bool
    latency_ms: float | None = None
    route: Route | None = None

    @property
    def surface_state(self) -> SurfaceState:
        """What every output says of the surface."""
        surface = self.findings.surface if self.findings else None
        if surface is None or _UNFIT_PICTURE.intersection(self.judgment.reasons):
            return SurfaceState.UNCHECKED
        return surface.state

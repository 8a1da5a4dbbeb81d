"""The frozen values that the station's parts pass around."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from linesvc.domain.expectation import Expectation, Side
from linesvc.domain.findings import Findings
from linesvc.domain.surface import SurfaceMode, SurfaceState


class Verdict(StrEnum):
    PASS = "PASS"
    REJECT = "REJECT"  # The tire is at fault.
    UNINSPECTED = "UNINSPECTED"  # The station is.


class Reason(StrEnum):
    """Why a tire did not pass. The string under each is its entry in the manual."""

    MARK_MISSING = "mark_missing"
    """An expected mark is not there"""
    MARK_EXTRA = "mark_extra"
    """There is a mark that was not expected"""
    MARK_WRONG_COLOR = "mark_wrong_color"
    """A mark has another color"""
    MARK_WRONG_SHAPE = "mark_wrong_shape"
    """A mark has another shape"""
    MARK_INCOMPLETE = "mark_incomplete"
    """Too much of a mark is missing"""
    MARK_FADED = "mark_faded"
    """A mark's ink is too faint"""
    MARK_WRONG_SIZE = "mark_wrong_size"
    """A mark is too small or too large"""
    MARK_WRONG_ANGLE = "mark_wrong_angle"
    """The angle between two marks is wrong"""
    SURFACE_DEFECT = "surface_defect"
    """The sidewall is damaged"""
    TIRE_WRONG_SIZE = "tire_wrong_size"
    """Diameter or rim is not the MES's, or is outside the recipe's range"""

    NO_BARCODE = "no_barcode"
    """No read, or a code that is not the plant's"""
    NO_EXPECTATION = "no_expectation"
    """Nothing said what the tire should carry"""
    NO_FRAME = "no_frame"
    """The camera gave no picture"""
    REPEATED_FRAME = "repeated_frame"
    """The camera gave an old picture"""
    NO_LIGHT = "no_light"
    """The light failed, or is too dim"""
    OVEREXPOSED = "overexposed"
    """The picture is too bright"""
    NO_TIRE = "no_tire"
    """The picture shows no tire"""
    TIRE_CLIPPED = "tire_clipped"
    """The tire is partly outside the picture"""
    TIRES_TOO_CLOSE = "tires_too_close"
    """Another tire touched it, or came too soon"""
    BELT_STOPPED = "belt_stopped"
    """The belt stopped before the picture"""
    OUTSIDE_WINDOW = "outside_window"
    """The picture came too early or too late"""
    TOO_LATE = "too_late"
    """The result missed its deadline"""
    MISSED = "missed"
    """The station was not watching"""
    TOO_FEW_PIXELS = "too_few_pixels"
    """A mark has too few pixels to grade"""
    SURFACE_UNCHECKED = "surface_unchecked"
    """Part of the sidewall was hidden, or the surface model is too old"""
    INSPECTION_FAILED = "inspection_failed"
    """The analysis failed"""
    NOT_RECORDED = "not_recorded"
    """The record could not be written"""
    CHALLENGE_TIRE = "challenge_tire"
    """A known tire that tests the station"""
    CHALLENGE_FAILED = "challenge_failed"
    """The station answered such a tire wrongly"""
    OUT_OF_FOCUS = "out_of_focus"
    """The picture is not sharp"""
    NEW_MOLD = "new_mold"
    """The surface model does not know the tire's mold"""
    UPSIDE_DOWN = "upside_down"
    """The tire shows its other sidewall"""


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
        Reason.OUT_OF_FOCUS,
        Reason.UPSIDE_DOWN,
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


class Outcome(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"
    UNANSWERED = "unanswered"  # A fault kept the station from judging, which proves nothing.


@dataclass(frozen=True)
class Challenge:
    """The verdict and reasons that a known tire must get, and the station's own answer.

    It `stands_in_for` the failed tires that had been taken off the list when it came.
    """

    verdict: Verdict
    reasons: tuple[Reason, ...]
    answer: Judgment
    stands_in_for: tuple[str, ...] = ()

    @property
    def outcome(self) -> Outcome:
        if self.answer.verdict is Verdict.UNINSPECTED:
            return Outcome.UNANSWERED
        same = self.answer.verdict is self.verdict and {*self.answer.reasons} == {*self.reasons}
        return Outcome.RIGHT if same else Outcome.WRONG


@dataclass(frozen=True)
class Versions:
    """What made a judgment. `model` is None when the surface check is off.

    `criteria` is the version's number in `linesvc changes`. Release 0.1.0 had none.
    """

    software: str
    recipe: str
    model: str | None
    criteria: int | None = None


@dataclass(frozen=True)
class Record:
    """One attempt at one tire. Stored as JSON: add fields only with defaults.

    `latency_ms` runs from the beam to the PLC's acknowledgement, and is None without one.
    `route` is None while the tire is on its way to the gate.
    `run` goes up whenever the PLC's tire numbers start over.
    `released_before` is when this barcode was last released, if it is now released again.
    A tire with a `challenge` is always UNINSPECTED, so that nothing releases it or counts it.
    `side` is the sidewall that the station sees, if its config says so.
    Unless `plc_gives_route`, the route is unknown by design, and that is no news.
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
    run: int = 0
    released_before: datetime | None = None
    challenge: Challenge | None = None
    side: Side | None = None
    plc_gives_route: bool = True

    @property
    def answer(self) -> Judgment:
        """What the station made of the tire, even if that is a challenge tire."""
        return self.challenge.answer if self.challenge else self.judgment

    @property
    def product_code(self) -> str:
        return self.expectation.product_code if self.expectation else ""

    @property
    def surface_state(self) -> SurfaceState:
        """What every output says of the surface."""
        surface = self.findings.surface if self.findings else None
        if surface is None or _UNFIT_PICTURE.intersection(self.judgment.reasons):
            return SurfaceState.UNCHECKED
        return surface.state

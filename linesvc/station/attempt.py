"""One tire's way from the beam to its verdict."""

from dataclasses import dataclass, field

from linesvc.config import Settings
from linesvc.domain import decision, faults
from linesvc.domain.criteria import Criteria, InForce
from linesvc.domain.expectation import Expectation
from linesvc.domain.faults import FaultError
from linesvc.domain.phrases import say
from linesvc.domain.ports.plc import PlcState, Trigger
from linesvc.domain.tire_count import following
from linesvc.domain.values import Judgment, TireId, Verdict
from linesvc.station.messages import Sight, Window


def doubt(
    trigger: Trigger, state: PlcState, before: PlcState | None, settings: Settings
) -> FaultError | None:
    """Why no picture of a new tire can be trusted. `before` is the poll ahead of `state`."""
    if trigger.touching:
        return FaultError(faults.BELT_TIRES_TOUCH)
    if trigger.doubt:
        return trigger.doubt
    if before is None:
        return FaultError(
            faults.BELT_MISSED, say("the tire came before the station had reached the PLC")
        )
    last_number = before.trigger.tire.number if before.trigger else 0
    if state.has_ring and trigger.tire.number != following(last_number):
        detail = say(
            "the counter went from {old} to {new}", old=last_number, new=trigger.tire.number
        )
        return FaultError(faults.BELT_MISSED, detail)
    if before.trigger:
        timing, lag_s = settings.timing, settings.camera.beam_lag_s if settings.camera else 0.0
        last_beam_s = before.asked_s - before.trigger.since_beam_s
        gap_ms = (state.answered_s - trigger.since_beam_s - last_beam_s) * 1000
        least_ms = max(timing.delay_ms, timing.window_ms, timing.window_ms / 2 + 1000 * lag_s)
        if gap_ms < least_ms + 1000 * settings.burst.length_s:
            return FaultError(
                faults.BELT_TOO_CLOSE, say("{time:.0f} ms behind the last tire", time=gap_ms)
            )
    return None


@dataclass
class Attempt:
    """Gathers what is known of a tire until it can be judged.

    `version` is the one in force at the beam: no later change touches this tire.
    `beam_s` is the earliest that the beam can have broken. `steady_until_s` is how long the
    belt is known to have carried this tire without a stop and with no other behind it.
    A neighbor that is nearer than `least_gap_mm` may have had no trigger of its own.
    """

    tire: TireId
    version: InForce
    beam_s: float
    window: Window
    deadline_s: float
    least_gap_mm: float = 0.0
    steady_until_s: float = float("-inf")
    disturbance: FaultError | None = None
    looked_up: Expectation | FaultError | None = None
    inspected: Sight | FaultError | None = None
    errors: list[FaultError] = field(default_factory=list)

    @classmethod
    def begin(
        cls, trigger: Trigger, state: PlcState, settings: Settings, version: InForce | None = None
    ) -> "Attempt":
        """A trial that makes no record needs no `version`."""
        version = version or InForce.numbered(settings.criteria(None), 0)
        timing = settings.timing
        earliest_s = state.asked_s - trigger.since_beam_s - trigger.sooner_s
        latest_s = state.answered_s - trigger.since_beam_s
        # A wired camera fires by itself, so its window lies around the delay, not after it.
        opens_s = (timing.delay_ms - settings.is_wired * timing.window_ms / 2) / 1000
        closes_s = opens_s + timing.window_ms / 1000 + settings.burst.length_s
        lag_s = settings.camera.beam_lag_s if settings.camera else 0.0  # It saw the beam first.
        # A slow reply leaves the beam's time uncertain. That narrows the window from both sides.
        window = Window(latest_s + opens_s - lag_s, earliest_s + closes_s)
        deadline_s = earliest_s + timing.deadline_ms / 1000
        eye = settings.plc.photo_eye if settings.plc else None
        least_gap_mm = eye.least_gap_mm if eye else 0.0
        return cls(trigger.tire, version, earliest_s, window, deadline_s, least_gap_mm)

    def watch_belt(self, trigger: Trigger, scanned_after_s: float) -> None:
        """Take in what a PLC scan, made after that time, said of the belt."""
        if self.disturbance:
            return
        if trigger.tire != self.tire:
            crowded = scanned_after_s - trigger.since_beam_s <= self.window.not_after_s
            unwatched = FaultError(faults.OUTSIDE_WINDOW, say("the PLC answered too slowly"))
            self.disturbance = FaultError(faults.BELT_TOO_CLOSE) if crowded else unwatched
            if trigger.touching:
                self.disturbance = FaultError(faults.BELT_TIRES_TOUCH)
        elif trigger.doubt:
            self.disturbance = trigger.doubt
        elif not trigger.belt_ran:
            self.disturbance = FaultError(faults.BELT_STOPPED)
        else:
            self.steady_until_s = scanned_after_s

    @property
    def criteria(self) -> Criteria:
        """Those of its product."""
        code = self.looked_up.product_code if isinstance(self.looked_up, Expectation) else ""
        return self.version.criteria.for_product(code)

    @property
    def complete(self) -> bool:
        if self.looked_up is None or self.inspected is None:
            return False
        return isinstance(self.inspected, FaultError) or self._steady or bool(self.disturbance)

    @property
    def _steady(self) -> bool:
        sight = self.inspected
        return isinstance(sight, Sight) and self.steady_until_s >= sight.exposed_s[-1]

    def judge(self) -> tuple[Judgment, list[FaultError]]:
        """The verdict on what is known now, and the station's faults that stood in its way."""
        errors = [*self.errors, *self._picture_errors()]
        if isinstance(self.looked_up, FaultError):
            errors.append(self.looked_up)
        elif self.looked_up is None and not self.errors:
            errors.append(FaultError(faults.MES_LOOKUP_DOWN, say("no reply in time")))
        if errors or not (
            isinstance(self.inspected, Sight) and isinstance(self.looked_up, Expectation)
        ):
            return decision.uninspected(errors), errors
        criteria = self.criteria
        case = (self.inspected.findings, self.looked_up, criteria.recipe, criteria.surface)
        judgment = decision.judge(*case)
        if judgment.verdict is Verdict.UNINSPECTED:
            errors.extend(decision.obstacles_to_judging(*case))
        return judgment, errors

    def _picture_errors(self) -> list[FaultError]:
        if isinstance(self.inspected, FaultError):
            return [self.inspected]
        if self.inspected is None:
            # The worker waits for the look-up, so without that its silence is not its fault.
            waited_for = self.looked_up is not None and not self.errors
            return [FaultError(faults.TOO_LATE)] if waited_for else []
        if not all(each in self.window for each in self.inspected.exposed_s):
            return [FaultError(faults.OUTSIDE_WINDOW)]
        if not self._steady:
            return [self.disturbance or FaultError(faults.BELT_MISSED, say("the PLC fell silent"))]
        tire = self.inspected.findings.tire
        if tire and tire.gap_mm is not None and tire.gap_mm < self.least_gap_mm:
            detail = say("only {gap:.0f} mm lie between them", gap=tire.gap_mm)
            return [FaultError(faults.BELT_TIRES_TOUCH, detail)]
        return []

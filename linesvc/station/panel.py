"""Turns what the PLC says of its keys and its gate into faults."""

import math

from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from linesvc.domain.phrases import say
from linesvc.domain.ports.plc import PlcState
from linesvc.domain.values import Record, Route, Verdict


class Panel:
    """`wrong_release` names the tire of an alarm that nobody had reset before the last stop."""

    def __init__(self, wrong_release: str | None) -> None:
        self._wrong_release = wrong_release
        self._not_diverted = ""
        self._halted_s = math.inf
        self._reset_was_pressed = True  # A button that sticks resets nothing.
        self._obeys_simulated = False

    def read(self, state: PlcState) -> None:
        """Call it ahead of `routed` for the routes that came with this state."""
        if state.alarm_reset and not self._reset_was_pressed:
            self._wrong_release = None
        self._reset_was_pressed = state.alarm_reset
        # A route is read late, so the key need not be on any more.
        self._obeys_simulated |= state.simulated or state.test_key
        if state.divert_failed:
            self._halted_s = min(self._halted_s, state.answered_s)
        else:
            self._halted_s, self._not_diverted = math.inf, ""

    def routed(self, record: Record, state: PlcState | None) -> None:
        valid = record.judgment.verdict is Verdict.PASS and (
            self._obeys_simulated or not record.simulated
        )
        if record.route is Route.RELEASED and not valid:
            self._wrong_release = self._wrong_release or _name(record)
        elif record.route is Route.DIVERT_FAILED and state and state.divert_failed:
            self._not_diverted = _name(record)

    @property
    def latched(self) -> list[FaultError]:
        """What stands until the reset button is pressed, whatever becomes of the link."""
        detail = self._wrong_release
        return [FaultError(faults.PLC_WRONG_RELEASE, detail)] if detail else []

    def errors(self, state: PlcState, simulated: bool) -> list[FaultError]:
        """`simulated` says whether this station's results are."""
        conditions = (
            (state.bypass, faults.PLC_BYPASS, ""),
            (state.test_key, faults.PLC_TEST_KEY, ""),
            (state.beam_held, faults.BELT_BEAM_HELD, ""),
            # The ring says which tire it was, a few polls after the belt has stopped.
            (state.ring_as_of_s >= self._halted_s, faults.PLC_DIVERT_FAILED, self._not_diverted),
            (
                simulated and not (state.simulated or state.test_key),
                faults.PLC_REFUSES_SIMULATED,
                "",
            ),
        )
        return [FaultError(fault, detail) for holds, fault, detail in conditions if holds]


def _name(record: Record) -> str:
    tire = record.tire
    if tire.barcode:
        return say("barcode {code}", code=tire.barcode)
    return say("tire {number}, no barcode", number=tire.number)

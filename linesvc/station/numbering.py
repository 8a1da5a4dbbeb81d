"""Follows the PLC's tire numbers: where they start over, and which went by unrecorded."""

from collections.abc import Sequence
from dataclasses import dataclass

from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from linesvc.domain.ports.plc import RING_LENGTH, PlcState, Trigger
from linesvc.domain.values import Record

_NUMBERS = 0xFFFFFFFF  # They run from 1 to this, and then from 1 again. 0 is "none yet".
_MOST_TIRES_A_SECOND = 20
_TIMER_JITTER_S = 0.2


def following(number: int, count: int = 1) -> int:
    return (number + count - 1) % _NUMBERS + 1


def _lead(number: int, over: int) -> int:
    """How many tires later a number comes than another: negative if earlier."""
    return (number - over + _NUMBERS // 2) % _NUMBERS - _NUMBERS // 2


@dataclass(frozen=True)
class Count:
    """What one poll showed of the counter. `skipped` are the numbers that the ring may hold."""

    skipped: frozenset[int] = frozenset()
    gap: FaultError | None = None


class Numbering:
    """A run is a stretch in which the numbers only go up, so that each names one tire."""

    def __init__(self, history: Sequence[Record]) -> None:
        self.run = max((record.run for record in history), default=0)
        # Records are in no order of number within the ring's reach.
        numbers = [each.tire.number for each in history if each.run == self.run][-RING_LENGTH - 1 :]
        self.last = max(numbers, key=lambda number: _lead(number, numbers[-1]), default=None)
        self._trigger: Trigger | None = None
        self._polled_s = float("-inf")
        self._awaited_since_s: float | None = None
        # Tires that were still undecided when the last run ended, though a later one was not.
        last = self.last or 0
        behind = {_lead(last, each) for each in numbers}.intersection(range(RING_LENGTH))
        self._awaited = {
            following(last, -by) for by in range(max(behind, default=0)) if by not in behind
        }

    def started_over(self, trigger: Trigger | None) -> bool:
        if not self.last:
            return False
        if trigger is None:
            return True
        if lead := _lead(trigger.tire.number, self.last):
            return lead < 0
        # The same number, but for a later break of the beam.
        before_s = self._trigger.since_beam_s if self._trigger else 0.0
        return trigger.belt_ran and trigger.since_beam_s < before_s - _TIMER_JITTER_S

    def begin_run(self) -> None:
        self.run, self.last = self.run + 1, 0

    def run_of(self, number: int) -> int:
        """An entry of the ring that is ahead of the counter was left there by an earlier run."""
        return self.run - (_lead(number, self.last or 0) > 0)

    def follow(self, state: PlcState) -> Count:
        number = state.trigger.tire.number if state.trigger else 0
        last, away_s = self.last, state.answered_s - self._polled_s
        self.last, self._trigger, self._polled_s = number, state.trigger, state.asked_s
        if self._awaited:
            self._awaited -= {passage.tire.number for passage in state.passages}
        skipped = 0 if last is None else _lead(number, last) - 1
        # More than can have passed means that somebody set the counter.
        if last is not None and 0 < skipped <= 1 + away_s * _MOST_TIRES_A_SECOND:
            lost = max(skipped - (RING_LENGTH - 1), 0)
            in_ring = frozenset(following(last, each + 1) for each in range(lost, skipped))
            self._awaited |= in_ring
            self._awaited_since_s = state.answered_s
            return Count(in_ring, _gap(lost, following(last), following(last, lost)))
        if self._awaited_since_s is None:
            self._awaited_since_s = state.answered_s
        if self._awaited and state.ring_as_of_s >= self._awaited_since_s:  # Overwritten, or torn.
            missing = sorted(self._awaited, key=lambda each: _lead(each, number))
            self._awaited.clear()
            return Count(gap=_gap(len(missing), missing[0], missing[-1]))
        return Count()


def _gap(count: int, first: int, last: int) -> FaultError | None:
    words = f"{count} tires, numbers {first} to {last}" if count > 1 else f"1 tire, number {first}"
    return FaultError(faults.BELT_GAP, words) if count else None

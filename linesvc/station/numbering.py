"""Follows the PLC's tire numbers: where they start over, and which went by unrecorded.

Every number that the counter passes is owed a record. After a lapse the ring is read whole, and
what is still owed then is told in an alarm. The count is stored ahead of the records that it
calls for, so a kill at any moment leaves the debt to the next start.

New, restored or salvaged records may lack tires that were judged and reported. To call those
missed would contradict the true reports. The PLC's last acknowledgement says where they end.
So no verdict may overtake a tire that has neither a verdict in the PLC nor a trace on the disk.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace

from linesvc.domain import faults
from linesvc.domain.barcode import bare_barcode
from linesvc.domain.faults import FaultError
from linesvc.domain.phrases import say
from linesvc.domain.ports.plc import RING_LENGTH, PlcState, Trigger
from linesvc.domain.status import Past
from linesvc.domain.tire_count import NO_TIRE_YET, Span, TireCount, following, lead, split, without
from linesvc.domain.values import Record, TireId

LAPSE_S = 0.2
"""Polls that are further apart than this may have a whole tire between them."""

_MOST_TIRES_BETWEEN_POLLS = 4  # More means that somebody has set the counter.
_TIMER_JITTER_S = 0.2


class Numbering:
    """A run is a stretch in which the numbers only go up, so that each names one tire."""

    def __init__(
        self, past: Past, tell: Callable[[FaultError], None], save: Callable[[TireCount], None]
    ) -> None:
        count = _taken_over(past)
        self.run = count.run if count else 0
        self.last = count.last if count else None
        self._owed = count.owed if count else ()
        self._landmarks = set(count.landmarks if count else ())
        self._may_lack_records = past.count is None or past.count.rebuilt
        self._on_record = {(record.tire.boot, record.tire.number) for record in past.records}
        self._answered_to = count.answered_to if count else None
        self._records_made = 0
        self._tell = tell
        # A stand-in's count must not take the place of the line's own.
        self._save = self.count_committed if past.stand_in_plc else save
        self._committed = count
        self._trigger: Trigger | None = None
        self._lapsed = self._lapsed_since_last = False
        self._ring: set[TireId] = set()
        self._reading_since_s: float | None = None

    def resume(self, state: PlcState, before: PlcState | None) -> None:
        """Call it first for each poll. `before` is the last one of the same connection."""
        self._lapsed = before is None or state.answered_s - before.asked_s > LAPSE_S
        if self._lapsed and self.last and self.last.number:
            self._landmarks.add(self.last)
            self._lapsed_since_last = True
        if before is None or (self._lapsed and self._reading_since_s is None):
            self._read_ring_from(state)

    def started_over(self, trigger: Trigger | None) -> bool:
        if not (self.last and self.last.number):
            return False
        if trigger is None:
            return True
        if trigger.tire != self.last:
            return lead(trigger.tire.number, self.last.number) <= 0
        # The same name, but for a later break of the beam.
        before_s = self._trigger.since_beam_s if self._trigger else 0.0
        return trigger.belt_ran and trigger.since_beam_s < before_s - _TIMER_JITTER_S

    def begin_run(self, trigger: Trigger | None) -> None:
        self._write_off(self._owed, reset_after=self._landmarks)
        self.run, self.last, self._owed = self.run + 1, NO_TIRE_YET, ()
        self._landmarks.clear()
        if trigger is None:
            self._save_count()

    def follow(self, state: PlcState) -> None:
        """Call it ahead of any record that this poll leads to."""
        self._trigger, before = state.trigger, self.last
        self.last = state.trigger.tire if state.trigger else NO_TIRE_YET
        if self.last != before:
            number = self.last.number
            passed = lead(number, before.number) if before else 1
            # A PLC with no ring shows how far it has counted only with its next tire.
            unwatched = self._lapsed if state.has_ring else self._lapsed_since_last
            if passed < 1 or (passed > _MOST_TIRES_BETWEEN_POLLS and not unwatched):
                passed = 1
            self._lapsed_since_last = False
            if number:
                self._owed += (Span(following(number, 1 - passed), passed),)
            if passed > 1:
                self._read_ring_from(state)
        if self._may_lack_records:
            self._leave_out_answered(state, counted=before is not None)
        elif self.last != before:
            self._save_count()
        if self._reading_since_s is not None:
            self._ring.update((self.last, *(passage.tire for passage in state.passages)))

    def answered_elsewhere(self, tire: TireId) -> bool:
        """Whether a tire that has no record here must not get one."""
        if not (self._answered_to and self.last):
            return False
        if tire.boot == self.last.boot and any(span.holds(tire.number) for span in self._owed):
            return False
        boot, number = self._answered_to
        runs_later = self._run_of(tire.number) - self._run_of(number)
        return (tire.boot - boot, runs_later, lead(tire.number, number)) <= (0, 0, 0)

    def unrecorded(self, state: PlcState) -> Iterator[TireId]:
        """Those of this poll's tires that this run has numbered, and that have no record yet."""
        if state.trigger:
            for span in self._owed:
                for tire in (state.trigger.tire, *(each.tire for each in state.passages)):
                    if span.holds(tire.number) and tire.boot == state.trigger.tire.boot:
                        yield tire

    def recorded(self, number: int) -> int:
        """Returns its run."""
        self._owed = without(self._owed, [number])
        self._records_made += 1
        # One ring of tires that were found at the start, and one that has taken their place.
        if self._records_made > 2 * RING_LENGTH:
            self._answered_to = None
        return self._run_of(number)

    def count_committed(self, count: TireCount) -> None:
        self._committed = count

    def record_committed(self, record: Record) -> None:
        if (count := self._committed) and count.run == record.run:
            self._committed = replace(count, owed=without(count.owed, [record.tire.number]))

    def may_answer(self, record: Record, state: PlcState) -> bool:
        """Whether each earlier tire is answered, or is on the disk as a record or in an alarm."""
        count, before = self._committed, following(record.tire.number, -1)
        if lead(record.tire.number, state.acknowledged[1]) == 1:
            return True
        if count is None or count.run != record.run or lead(before, count.last.number) > 0:
            return False
        earlier, _later = split(count.owed, before)
        return not earlier

    def settle(self, state: PlcState, undecided: Collection[TireId]) -> None:
        """Once the whole ring has been read and recorded, tell of what it no longer held."""
        if self._reading_since_s is None or state.ring_as_of_s < self._reading_since_s:
            return
        numbers = {tire.number for tire in self._ring}
        unseen = without(self._owed, (tire.number for tire in undecided))
        gone = self._landmarks - self._ring
        replaced = [each for each in gone if each.number in numbers or _just_wrapped(each, state)]
        self._write_off([span for span in unseen if not _jumped(span, numbers)], replaced)
        self._owed = tuple(Span(each.number, 1) for each in undecided)
        self._reading_since_s = None
        self._landmarks.clear()
        if unseen or replaced:
            self._save_count()

    def _leave_out_answered(self, state: PlcState, counted: bool) -> None:
        """At the first poll. Unless there was a count to go on from, their number is not known."""
        self._may_lack_records = False
        _boot, number = state.acknowledged
        self._answered_to = state.acknowledged if number else None
        if number and state.acknowledged not in self._on_record:
            words: str = say("up to number {number}", number=number)
            if self._run_of(number) == self.run:
                answered, self._owed = split(self._owed, number)
                if counted:
                    words = _in_words(answered) if answered else ""
            if words:
                self._tell(FaultError(faults.BELT_JUDGED_ELSEWHERE, words))
        self._save_count()

    def _run_of(self, number: int) -> int:
        """A number ahead of the counter was left in the PLC by the run before."""
        return self.run - (lead(number, self.last.number if self.last else 0) > 0)

    def _read_ring_from(self, state: PlcState) -> None:
        self._reading_since_s, self._ring = state.asked_s, set()

    def _write_off(self, lost: Iterable[Span], reset_after: Iterable[TireId]) -> None:
        if lost := list(lost):
            self._tell(FaultError(faults.BELT_GAP, _in_words(lost)))
        if numbers := [tire.number for tire in reset_after]:
            self._tell(
                FaultError(
                    faults.BELT_COUNT_RESET, say("after number {number}", number=min(numbers))
                )
            )

    def _save_count(self) -> None:
        assert self.last
        count = TireCount(self.run, self.last, self._owed, frozenset(self._landmarks))
        self._save(replace(count, answered_to=self._answered_to))


def _in_words(spans: Collection[Span]) -> str:
    total, names = sum(span.size for span in spans), ", ".join(map(str, spans))
    if total == 1:
        return say("1 tire, number {number}", number=names)
    return say("{count} tires, numbers {numbers}", count=total, numbers=names)


def _jumped(span: Span, in_ring: Collection[int]) -> bool:
    """That many tires would have pushed the one before them out of the ring."""
    return span.size >= RING_LENGTH and following(span.first, -1) in in_ring


def _just_wrapped(tire: TireId, state: PlcState) -> bool:
    """A wrap and a download both count from 1 again. Only a wrap leaves this tire in the ring."""
    if not (state.has_ring and state.trigger):
        return False
    number = state.trigger.tire.number
    return number < tire.number and 0 < lead(number, tire.number) < RING_LENGTH


def _taken_over(past: Past) -> TireCount | None:
    """The stored count, unless the records are newer, as after an upgrade or a restore."""
    if not past.records:
        return past.count
    run = max(record.run for record in past.records)
    # Records are in no order of number within the ring's reach.
    tires = [record.tire for record in past.records if record.run == run][-RING_LENGTH - 1 :]
    last = max(tires, key=lambda tire: lead(tire.number, tires[-1].number))
    count = past.count
    if count is None or (count.run, lead(count.last.number, last.number)) < (run, 0):
        return TireCount(run, TireId(last.boot, last.number, bare_barcode(last.barcode)))
    recorded = (record.tire.number for record in past.records if record.run == count.run)
    return replace(count, owed=without(count.owed, recorded))

"""Checks the station's answers to known tires, and stops releases after a wrong one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from linesvc.domain import decision, faults
from linesvc.domain.challenge import ChallengePlan
from linesvc.domain.faults import FaultError
from linesvc.domain.phrases import joined, say
from linesvc.domain.values import Challenge, Judgment, Outcome, Reason, Record, Verdict
from linesvc.domain.wording import describe_challenge


@dataclass
class _Proof:
    """By barcode: when each tire last got its answer, and those that have since got another."""

    right_at: dict[str, datetime] = field(default_factory=dict)
    wrong: set[str] = field(default_factory=set)


class ChallengeWatch:
    """Set `plan` when it changes. What a simulator answered proves nothing of the real line."""

    def __init__(self, plan: ChallengePlan, history: Iterable[Record]) -> None:
        self.plan = plan
        self._real, self._simulated = _Proof(), _Proof()
        for record in history:
            self._note(record)

    def review(self, record: Record, plan: ChallengePlan) -> Record:
        """A new record as it is to be kept and obeyed. `plan` is the one that its tire met."""
        answer, barcode = record.judgment, record.tire.barcode
        if known := plan.tires.get(barcode) or self.plan.tires.get(barcode):
            unlisted = sorted(self._proof(record.simulated).wrong - self.plan.tires.keys())
            challenge = Challenge(Verdict(known.verdict), known.reasons, answer, tuple(unlisted))
            obstacles = answer.reasons if answer.verdict is Verdict.UNINSPECTED else ()
            reasons = (Reason.CHALLENGE_TIRE, *obstacles)
            diverted = Judgment(Verdict.UNINSPECTED, reasons, describe_challenge(challenge))
            record = replace(record, judgment=diverted, challenge=challenge)
            self._note(record)
        elif answer.verdict is Verdict.PASS and (stop := self._stop(record.simulated)):
            record = replace(record, judgment=decision.uninspected([stop]))
        return record

    def errors(self, utc_now: Callable[[], datetime], simulated: bool) -> list[FaultError]:
        errors = [stop] if (stop := self._stop(simulated)) else []
        if not self.plan.tires:
            return errors
        right_at = self._proof(simulated).right_at
        now, valid = utc_now(), timedelta(hours=self.plan.every_h)
        # A time far ahead was written by a wrong clock, and must not excuse a tire until then.
        due = [b for b in self.plan.tires if b not in right_at or abs(now - right_at[b]) > valid]
        return [*errors, FaultError(faults.CHALLENGE_DUE, ", ".join(due))] if due else errors

    def _proof(self, simulated: bool) -> _Proof:
        return self._simulated if simulated else self._real

    def _stop(self, simulated: bool) -> FaultError | None:
        wrong = self._real.wrong | (self._simulated.wrong if simulated else set())
        if not wrong:
            return None
        named = say("barcode {code}", code=", ".join(sorted(wrong)))
        advice = [] if self.plan.tires else [say("list a challenge tire, apply, and send it")]
        return FaultError(faults.CHALLENGE_FAILED, joined("; ", [named, *advice]))

    def _note(self, record: Record) -> None:
        assert record.challenge
        proof, barcode = self._proof(record.simulated), record.tire.barcode
        if record.challenge.outcome is Outcome.WRONG:
            proof.wrong.add(barcode)
        elif record.challenge.outcome is Outcome.RIGHT:
            proof.right_at[barcode] = record.created_at
            # A blind station still passes a good tire, so each must clear its own failure.
            proof.wrong -= {barcode, *record.challenge.stands_in_for}

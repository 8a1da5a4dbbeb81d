"""Notices when rejects come in a run or too often."""

from collections import deque

from linesvc.config.tables import AlarmLimits
from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from linesvc.domain.phrases import say
from linesvc.domain.values import Judgment, Reason, Verdict


class RejectWatch:
    """Counts only judged tires: an uninspected one says nothing of their quality."""

    def __init__(self, limits: AlarmLimits) -> None:
        self._limits = limits
        self._rejected: deque[bool] = deque(maxlen=limits.reject_rate_tires)
        self._run = 0
        self._rate_high = False

    def observe(self, judgment: Judgment) -> list[FaultError]:
        """Count one tire, and return the warnings that stand."""
        verdict = judgment.verdict
        # Only good tires are overruled for want of a record. Leaving them out would skew the count.
        if verdict is not Verdict.UNINSPECTED or Reason.NOT_RECORDED in judgment.reasons:
            self._rejected.append(verdict is Verdict.REJECT)
            self._run = self._run + 1 if verdict is Verdict.REJECT else 0
        errors = []
        if self._run >= self._limits.rejects_in_a_row:
            errors.append(
                FaultError(faults.REJECTS_IN_A_ROW, say("{count} in a row", count=self._run))
            )
        rejects = sum(self._rejected)
        allowed = self._limits.reject_rate * self._limits.reject_rate_tires
        # It clears lower than it rises, so that a rate near the limit is one alarm.
        self._rate_high = rejects > allowed * (0.8 if self._rate_high else 1)
        if self._rate_high:
            detail = say(
                "{count} of the last {total} tires", count=rejects, total=len(self._rejected)
            )
            errors.append(FaultError(faults.REJECT_RATE_HIGH, detail))
        return errors

    def reset(self) -> None:
        self._rejected.clear()
        self._run = 0

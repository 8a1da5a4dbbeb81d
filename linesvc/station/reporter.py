"""Drains the outbox into the MES."""

import sqlite3
from collections.abc import Callable
from datetime import UTC, datetime

from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from linesvc.domain.ports.mes import Mes, MesBusyError
from linesvc.records.outbox import Outbox
from linesvc.station.messages import Event, Health

_BATCH = 50
_IDLE_S = 1.0
_RETRY_AFTER_S = 2.0
_LONGEST_PAUSE_S = 60.0
_RESEND_REFUSED_EVERY_S = 3600.0


class Reporter:
    """Call `step` whenever you like: it keeps its own pauses."""

    def __init__(self, outbox: Outbox, mes: Mes, post: Callable[[Event], None]) -> None:
        self._outbox = outbox
        self._mes = mes
        self._post = post
        self._resume_s = float("-inf")
        self._resend_s = float("-inf")

    def step(self, now_s: float) -> float:
        """Send one batch. Returns how long there is no point in calling again."""
        if now_s < self._resume_s:
            return self._resume_s - now_s
        try:
            if now_s >= self._resend_s:
                self._outbox.resend_refused()
                self._resend_s = now_s + _RESEND_REFUSED_EVERY_S
            more = self._send_batch()
            refusals = [
                FaultError(faults.MES_REPORT_REFUSED, f"{each.barcode}: {each.words}")
                for each in self._outbox.refusals(1)
            ]
        except FaultError as error:
            self._post(Health("outbox", (error,)))
            asked_s = error.pause_s if isinstance(error, MesBusyError) else 0
            self._resume_s = now_s + min(max(asked_s, _RETRY_AFTER_S), _LONGEST_PAUSE_S)
        except sqlite3.Error:  # The recorder raises the alarm for the disk.
            self._resume_s = now_s + _RETRY_AFTER_S
        else:
            self._post(Health("outbox"))
            self._post(Health("refusals", tuple(refusals)))
            return 0 if more else _IDLE_S
        return self._resume_s - now_s

    def _send_batch(self) -> bool:
        due = self._outbox.due(_BATCH)
        delivered = []
        try:
            for record in due:
                try:
                    self._mes.report(record)
                except FaultError as error:
                    if error.fault != faults.MES_REPORT_REFUSED:
                        self._outbox.postpone(record)
                        raise
                    self._outbox.refused(record, error.detail)
                else:
                    delivered.append(record)
        finally:
            if delivered:
                self._outbox.delivered(delivered, datetime.now(UTC))
        return len(due) == _BATCH

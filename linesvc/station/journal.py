"""The logs: lines for operators, in their language, and JSON lines in English for machines."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import structlog

from linesvc.domain.faults import PLC_OTHER_WRITER, FaultError
from linesvc.domain.phrases import ENGLISH, Language, say
from linesvc.domain.status import Alarm
from linesvc.domain.surface import SurfaceMode
from linesvc.domain.values import Record, Versions
from linesvc.domain.wording import describe_error, in_brief, spoken
from linesvc.station import log_lines
from linesvc.station.log_lines import Entry, Layout
from linesvc.station.log_taps import MachineTap, OperatorTap, Sink

_DETAILS_REMEMBERED = 8


class Journal:
    """Any thread may call it, and none waits."""

    def __init__(
        self, for_operators: Sequence[Sink], for_machines: Sink, language: Language = ENGLISH
    ) -> None:
        self._operators = [OperatorTap(sink, Layout(language)) for sink in for_operators]
        self._machines = MachineTap(for_machines)
        self._details_told: deque[str] = deque(maxlen=_DETAILS_REMEMBERED)
        self._log = structlog.wrap_logger(
            structlog.ReturnLogger(),
            processors=[
                structlog.processors.add_log_level,
                structlog.processors.TimeStamper(fmt="iso", utc=True),
                structlog.processors.JSONRenderer(),
                self._tell_machines,
            ],
        )

    def notice(self, message: str) -> None:
        self._log.info("notice", **self._tell(Entry(log_lines.INFO, message)))

    def starting(self, versions: Versions, mode: SurfaceMode) -> None:
        words = say(
            "linesvc {release} starting: recipe {recipe}, surface check {mode}, model {model}.",
            release=versions.software,
            recipe=versions.recipe,
            mode=spoken(mode),
            model=versions.model or say("none"),
        )
        self.notice(words)
        self.notice(say("Warming up: a few seconds, or up to a minute after an installation."))

    def unwritten(self, records: int) -> None:
        if records:
            self.notice(
                say("{count} records could not be written. Only this log has them.", count=records)
            )

    def stopped(self, alarms: Sequence[Alarm]) -> None:
        """`alarms` are those that stood at the end."""
        if any(alarm.bypassed for alarm in alarms):
            words = say("Stopped. The bypass key is on, so tires are released uninspected.")
        elif any(alarm.fault == PLC_OTHER_WRITER for alarm in alarms):
            words = say("Stopped. The other station still has the PLC.")
        else:
            words = say("Stopped. Tires are diverted until the service is started again.")
        self._log.info("notice", **self._tell(Entry(log_lines.INFO, words, is_last=True)))

    def traceback(self, text: str) -> None:
        self._log.error("exception", traceback=text)

    def verdict(self, record: Record) -> None:
        judgment = record.judgment
        self._log.info(
            "verdict",
            **self._tell(log_lines.of_verdict(record, self._has_new_detail(record)), record),
            verdict=judgment.verdict,
            reasons=judgment.reasons,
            summary=judgment.summary,
            latency_ms=record.latency_ms,
            **_identity(record),
        )

    def route(self, record: Record, corrected: bool = False) -> None:
        entry = log_lines.of_route(record, corrected)
        told = self._tell(entry, record) if entry else {}
        self._log.info("route", route=record.route, **told, **_identity(record))

    def repeat(self, record: Record) -> None:
        before = record.released_before
        assert before
        told = self._tell(log_lines.of_repeat(record, before))
        self._log.warning(
            "released_again", **told, released_before=before.isoformat(), **_identity(record)
        )

    def alarm(self, alarm: Alarm) -> None:
        told = self._tell(log_lines.of_alarm(alarm))
        if alarm.cleared_at:
            self._log.info("cleared", **told, code=alarm.fault.code)
        else:
            self._details_told.append(describe_error(FaultError(alarm.fault, alarm.detail)))
            self._log.warning("alarm", **told, code=alarm.fault.code)

    def close(self) -> None:
        for tap in self._operators:
            tap.close()
        self._machines.close()

    def _has_new_detail(self, record: Record) -> bool:
        """An alarm is told once, but its cause can change while it stands."""
        summary = record.answer.summary
        if summary == in_brief(record.answer) or summary in self._details_told:
            return False
        self._details_told.append(summary)
        return True

    def _tell(self, entry: Entry, record: Record | None = None) -> dict[str, str]:
        """Tell the operators, and return the same words as an event's field."""
        for tap in self._operators:
            tap.put(entry, record)
        parts = (entry.barcode, entry.words, *entry.notes, *entry.beneath)
        return {"message": "  ".join(filter(None, parts))}

    def _tell_machines(self, _logger: Any, _level: str, line: Any) -> str:
        self._machines.put(line)
        raise structlog.DropEvent


def _identity(record: Record) -> dict[str, object]:
    return {
        "result_id": record.result_id,
        "barcode": record.tire.barcode,
        "tire_number": record.tire.number,
        "simulated": record.simulated,
    }

"""The logs: one readable line an event for operators, and JSON lines for machines."""

import contextlib
from collections.abc import Callable, MutableMapping, Sequence
from datetime import datetime
from queue import Full, Queue
from threading import Thread
from typing import Any

import structlog

from linesvc.domain.faults import PLC_OTHER_WRITER
from linesvc.domain.status import Alarm
from linesvc.domain.surface import SurfaceMode
from linesvc.domain.text import printable
from linesvc.domain.values import Record, Route, Verdict, Versions
from linesvc.domain.wording import describe_route

Sink = Callable[[bytes], object]

_MAX_WAITING_LINES = 10_000


class _Tap:
    """Feeds one sink from its own thread, so that a blocked pipe or disk loses only lines."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._lines: Queue[str | None] = Queue(_MAX_WAITING_LINES)
        self._thread = Thread(target=self._serve, name="log", daemon=True)
        self._thread.start()

    def put(self, line: str | None) -> None:
        with contextlib.suppress(Full):
            self._lines.put_nowait(line)

    def close(self) -> None:
        self.put(None)
        self._thread.join(1)

    def _serve(self) -> None:
        while (line := self._lines.get()) is not None:
            with contextlib.suppress(OSError):
                self._sink(f"{line}\n".encode())


class Journal:
    """Any thread may call it, and none waits. Events with no `label` are for machines only."""

    def __init__(self, for_operators: Sequence[Sink], for_machines: Sink) -> None:
        self._operators = [_Tap(sink) for sink in for_operators]
        self._machines = _Tap(for_machines)
        self._log = structlog.wrap_logger(
            structlog.ReturnLogger(),
            processors=[
                structlog.processors.add_log_level,
                structlog.processors.TimeStamper(fmt="iso", utc=True),
                self._tell_operators,
                structlog.processors.JSONRenderer(),
                self._tell_machines,
            ],
        )

    def notice(self, message: str) -> None:
        self._log.info("notice", label="INFO", message=message)

    def starting(self, versions: Versions, mode: SurfaceMode) -> None:
        self.notice(
            f"linesvc {versions.software} starting: recipe {versions.recipe}, "
            f"surface check {mode}, model {versions.model or 'none'}."
        )
        self.notice("Warming up: a few seconds, or up to a minute after an installation.")

    def unwritten(self, records: int) -> None:
        if records:
            self.notice(f"{records} records could not be written. Only this log has them.")

    def stopped(self, alarms: Sequence[Alarm]) -> None:
        """`alarms` are those that stood at the end."""
        if any(alarm.bypassed for alarm in alarms):
            self.notice("Stopped. The bypass key is on, so tires are released uninspected.")
        elif any(alarm.fault == PLC_OTHER_WRITER for alarm in alarms):
            self.notice("Stopped. The other station still has the PLC.")
        else:
            self.notice("Stopped. Tires are diverted until the service is started again.")

    def traceback(self, text: str) -> None:
        self._log.error("exception", traceback=text)

    def verdict(self, record: Record) -> None:
        judgment = record.judgment
        took = "not acknowledged" if record.latency_ms is None else f"{record.latency_ms:4.0f} ms"
        flag = "  SIMULATED" if record.simulated else ""
        self._log.info(
            "verdict",
            label="CHALLENGE" if record.challenge else judgment.verdict,
            message=f"{_barcode(record)}  {judgment.summary:<50}  {took}{flag}",
            verdict=judgment.verdict,
            reasons=judgment.reasons,
            latency_ms=record.latency_ms,
            **_identity(record),
        )

    def route(self, record: Record, corrected: bool = False) -> None:
        """Operators hear of a route that the verdict did not ask for, and of one that came late."""
        verdict = record.judgment.verdict
        usual = Route.RELEASED if verdict is Verdict.PASS else Route.DIVERTED
        harmless = verdict is Verdict.PASS and record.route is Route.BYPASSED
        harmless |= not record.plc_gives_route
        words = {}
        if corrected or (record.route and record.route is not usual and not harmless):
            message = f"{_barcode(record)}  {verdict} tire {describe_route(record.route, verdict)}"
            words = {"label": "ROUTE", "message": message + " (confirmed late)" * corrected}
        self._log.info("route", route=record.route, **words, **_identity(record))

    def repeat(self, record: Record) -> None:
        assert record.released_before
        before = record.released_before
        message = (
            f"{_barcode(record)}  released twice: also at {before.astimezone():%F %T}. "
            "If it did not come round again, two tires share this barcode."
        )
        self._log.warning(
            "released_again",
            label="REPEAT",
            message=message,
            released_before=before.isoformat(),
            **_identity(record),
        )

    def alarm(self, alarm: Alarm) -> None:
        fault = alarm.fault
        if alarm.cleared_at:
            message = f"{fault.code} is over. It was: {fault.summary}."
            self._log.info("cleared", label="CLEARED", message=message, code=fault.code)
        else:
            detail = f" ({alarm.detail})" if alarm.detail else ""
            message = f"{fault.code} {fault.summary}{detail}. {alarm.effect} {alarm.action}"
            self._log.warning("alarm", label="ALARM", message=message, code=fault.code)

    def close(self) -> None:
        for tap in (*self._operators, self._machines):
            tap.close()

    def _tell_operators(
        self, _logger: Any, _level: str, event: MutableMapping[str, Any]
    ) -> MutableMapping[str, Any]:
        if label := event.pop("label", None):
            line = printable(f"{datetime.now().astimezone():%T} {label:<11} {event['message']}")
            for tap in self._operators:
                tap.put(line)
        return event

    def _tell_machines(self, _logger: Any, _level: str, line: Any) -> str:
        self._machines.put(line)
        raise structlog.DropEvent


def _barcode(record: Record) -> str:
    return record.tire.barcode or "(no read) "


def _identity(record: Record) -> dict[str, object]:
    return {
        "result_id": record.result_id,
        "barcode": record.tire.barcode,
        "tire_number": record.tire.number,
        "simulated": record.simulated,
    }

"""The logs: one readable line an event for operators, and JSON lines for machines."""

import contextlib
from collections.abc import Callable, MutableMapping, Sequence
from datetime import datetime
from queue import Full, Queue
from threading import Thread
from typing import Any

import structlog

from linesvc.domain.status import Alarm
from linesvc.domain.text import printable
from linesvc.domain.values import Record, Route, Verdict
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

    def traceback(self, text: str) -> None:
        self._log.error("exception", traceback=text)

    def verdict(self, record: Record) -> None:
        judgment = record.judgment
        took = "not acknowledged" if record.latency_ms is None else f"{record.latency_ms:4.0f} ms"
        flag = "  SIMULATED" if record.simulated else ""
        self._log.info(
            "verdict",
            label=judgment.verdict,
            message=f"{_barcode(record)}  {judgment.summary:<50}  {took}{flag}",
            verdict=judgment.verdict,
            reasons=judgment.reasons,
            latency_ms=record.latency_ms,
            **_identity(record),
        )

    def route(self, record: Record) -> None:
        """Operators hear of a route only when it is not the one that the verdict asked for."""
        verdict = record.judgment.verdict
        usual = Route.RELEASED if verdict is Verdict.PASS else Route.DIVERTED
        harmless = verdict is Verdict.PASS and record.route is Route.BYPASSED
        words = {}
        if record.route and record.route is not usual and not harmless:
            message = f"{_barcode(record)}  {verdict} tire {describe_route(record.route, verdict)}"
            words = {"label": "ROUTE", "message": message}
        self._log.info("route", route=record.route, **words, **_identity(record))

    def alarm(self, alarm: Alarm) -> None:
        fault = alarm.fault
        if alarm.cleared_at:
            message = f"{fault.code} is over. It was: {fault.summary}."
            self._log.info("cleared", label="CLEARED", message=message, code=fault.code)
        else:
            detail = f" ({alarm.detail})" if alarm.detail else ""
            message = f"{fault.code} {fault.summary}{detail}. {alarm.effect} {fault.action}"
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

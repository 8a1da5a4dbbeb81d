"""Notes that the service is up, so that a report can count its stops and crashes as downtime."""

from collections.abc import Callable
from datetime import UTC, datetime

from linesvc.domain.status import Status, Uptime

_NOTE_EVERY_S = 5.0


class UptimeLog:
    """A run begins once the station is ready or has said why not: warming up is downtime."""

    def __init__(self, save: Callable[[Uptime], None]) -> None:
        self._save = save
        self._started_at: datetime | None = None
        self._due_s = float("-inf")

    def show(self, status: Status) -> None:
        if status.ready or any(alarm.fault.stops_inspection for alarm in status.alarms):
            self._started_at = self._started_at or datetime.now(UTC)
        if self._started_at and status.taken_s >= self._due_s:
            self._due_s = status.taken_s + _NOTE_EVERY_S
            self._save(Uptime(self._started_at, datetime.now(UTC)))

    def close(self) -> None:
        if self._started_at:
            self._save(Uptime(self._started_at, datetime.now(UTC), stopped=True))

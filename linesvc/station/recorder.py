"""Commits records off the control thread, and holds them while the disk refuses."""

import sqlite3
from collections.abc import Callable
from threading import Condition, Thread

from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from linesvc.domain.status import Alarm
from linesvc.domain.values import Record
from linesvc.records.store import Store
from linesvc.station.messages import Committed, Event, Health

# Two days of a busy line, in about 100 MB. Past that the oldest survive only in the JSON log.
MAX_HELD = 20_000
_RETRY_AFTER_S = 0.5


class Recorder:
    def __init__(
        self, store: Store, post: Callable[[Event], None], on_routed: Callable[[], None]
    ) -> None:
        self._store = store
        self._post = post
        self._on_routed = on_routed
        self._held: dict[object, Record | Alarm] = {}
        self._changed = Condition()
        self._closing = False
        self._thread = Thread(target=self._serve, name="recorder", daemon=True)
        self._thread.start()

    def save(self, item: Record | Alarm) -> None:
        """Never waits for the disk. A later version of an item replaces one still held."""
        key = item.result_id if isinstance(item, Record) else (item.fault, item.raised_at)
        with self._changed:
            self._held[key] = item
            if len(self._held) > MAX_HELD:
                del self._held[next(iter(self._held))]
            self._changed.notify()

    def close(self, timeout_s: float = 10) -> int:
        """Commit what is held. Returns the number of records that could not be."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join(timeout_s)
        with self._changed:
            return sum(isinstance(item, Record) for item in self._held.values())

    def _serve(self) -> None:
        self._post(Health("disk"))
        failing = False
        while True:
            with self._changed:
                if failing:
                    self._changed.wait_for(lambda: self._closing, _RETRY_AFTER_S)
                self._changed.wait_for(lambda: self._held or self._closing)
                batch, closing = dict(self._held), self._closing
            try:
                self._store.save(batch.values())
            except sqlite3.Error as error:
                failing = True
                self._post(Health("disk", (FaultError(faults.RECORDS_FAILING, str(error)),)))
            else:
                if failing:
                    self._post(Health("disk"))
                failing = False
                self._confirm(batch)
            if closing:
                return

    def _confirm(self, batch: dict[object, Record | Alarm]) -> None:
        with self._changed:
            for key, item in batch.items():
                if self._held.get(key) is item:
                    del self._held[key]
        for item in batch.values():
            if isinstance(item, Record):
                self._post(Committed(item))
                if item.route:
                    self._on_routed()

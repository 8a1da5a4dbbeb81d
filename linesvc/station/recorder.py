"""Commits records off the control thread, and holds them while the disk refuses."""

from collections.abc import Callable
from threading import Condition, Thread

from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from linesvc.domain.status import Alarm, Uptime
from linesvc.domain.tire_count import TireCount
from linesvc.domain.values import Record
from linesvc.records.live import LiveDatabase
from linesvc.records.store import Item
from linesvc.station.messages import Committed, Event, Health

# Two days of a busy line, in about 100 MB. Past that the oldest survive only in the JSON log.
MAX_HELD = 20_000
_LOOK_EVERY_S = 0.5  # At a disk that refuses, and at an idle file.


class Recorder:
    def __init__(
        self, database: LiveDatabase, post: Callable[[Event], None], on_routed: Callable[[], None]
    ) -> None:
        self._database = database
        self._post = post
        self._on_routed = on_routed
        self._held: dict[object, Item] = {}
        self._changed = Condition()
        self._closing = self._failing = False
        self._thread = Thread(target=self._serve, name="recorder", daemon=True)
        self._thread.start()

    def save(self, item: Item) -> None:
        """Never waits for the disk. A later version of an item replaces one still held."""
        key = _key(item)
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
        damage = ""
        while True:
            if damage != self._database.damage:
                damage = self._database.damage
                self._post(Health("damage", (FaultError(faults.RECORD_DAMAGED, damage),)))
            with self._changed:
                self._changed.wait_for(
                    lambda: self._closing or (self._held and not self._failing), _LOOK_EVERY_S
                )
                batch, last_try = dict(self._held), self._closing and self._failing
            try:
                records = self._database.save(batch.values())
            except FaultError as error:
                self._failing = True
                self._post(Health("disk", (error,)))
                if last_try:
                    return
                continue
            if self._failing:
                self._failing = False
                self._post(Health("disk"))
            if self._confirm(batch, records):
                return

    def _confirm(self, batch: dict[object, Item], records: list[Record]) -> bool:
        """Returns whether the work is done for good."""
        # The count comes first, because it may still owe the records that came with it.
        if isinstance(count := batch.get(TireCount), TireCount):
            self._post(Committed(count))
        for record in records:
            self._post(Committed(record))
        if any(record.route for record in records):
            self._on_routed()
        with self._changed:
            for key, item in batch.items():
                if self._held.get(key) is item:
                    del self._held[key]
            return self._closing and not self._held


def _key(item: Item) -> object:
    match item:
        case Record():
            return item.result_id
        case Alarm():
            return item.fault, item.raised_at
        case Uptime():
            return item.started_at
        case TireCount():
            return TireCount

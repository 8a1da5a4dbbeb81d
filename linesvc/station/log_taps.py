"""The threads that write the logs, so that a blocked pipe or disk loses only lines."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from queue import Empty, Full, Queue
from threading import Thread

from linesvc.domain import clock
from linesvc.domain.tire_count import lead
from linesvc.domain.values import Reason, Record
from linesvc.station.log_lines import ROUTE, Entry, Layout, as_one

Sink = Callable[[bytes], object]

_MAX_WAITING = 10_000
_GATHER_S = 2.0  # Many times what it takes to read the PLC's ring.
_RING_READ_S = 0.3  # After this long with no missed tire, the next tire's line may tell of them.


@dataclass(frozen=True)
class _Told:
    entry: Entry
    time: datetime
    record: Record | None


class MachineTap:
    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._lines: Queue[str | None] = Queue(_MAX_WAITING)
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
            _write(self._sink, line)


class OperatorTap:
    """Missed tires are found all at once and in no order, so it gathers them into one entry."""

    def __init__(self, sink: Sink, layout: Layout) -> None:
        self._sink = sink
        self._layout = layout
        self._told: Queue[_Told | None] = Queue(_MAX_WAITING)
        self._missed: list[tuple[Record, Entry]] = []
        self._due_s = self._last_missed_s = 0.0
        self._thread = Thread(target=self._serve, name="log", daemon=True)
        self._thread.start()

    def put(self, entry: Entry, record: Record | None = None) -> None:
        """`record` is the tire that the entry is about."""
        with contextlib.suppress(Full):
            self._told.put_nowait(_Told(entry, datetime.now().astimezone(), record))

    def close(self) -> None:
        with contextlib.suppress(Full):
            self._told.put_nowait(None)
        self._thread.join(1)

    def _serve(self) -> None:
        while told := self._next():
            record = told.record
            if record and record.judgment.reasons == (Reason.MISSED,):
                self._due_s = self._due_s if self._missed else clock.now_s() + _GATHER_S
                self._last_missed_s = clock.now_s()
                self._missed.append((record, told.entry))
                continue
            follows_them = record and clock.now_s() - self._last_missed_s > _RING_READ_S
            if follows_them or told.entry.is_last:
                self._tell_missed(told.time)
            _write(self._sink, self._layout.lines(told.entry, told.time))
        self._tell_missed(datetime.now().astimezone())

    def _next(self) -> _Told | None:
        if self._missed:
            with contextlib.suppress(Empty):
                return self._told.get(timeout=max(self._due_s - clock.now_s(), 0))
            self._tell_missed(datetime.now().astimezone())
        return self._told.get()

    def _tell_missed(self, time: datetime) -> None:
        for entry in _gathered(self._missed) if self._missed else ():
            _write(self._sink, self._layout.lines(entry, time))
        self._missed = []


def _gathered(missed: Sequence[tuple[Record, Entry]]) -> list[Entry]:
    """One entry for the verdicts, then one for each kind of route, all in the belt's order."""
    first = missed[0][0].tire.number
    ordered = sorted(missed, key=lambda each: (each[0].run, lead(each[0].tire.number, first)))
    alike: dict[tuple[str, str], list[Entry]] = {}
    for _, entry in ordered:
        alike.setdefault((entry.label, entry.words), []).append(entry)
    return sorted(map(as_one, alike.values()), key=lambda entry: entry.label == ROUTE)


def _write(sink: Sink, line: str) -> None:
    with contextlib.suppress(OSError):
        sink(f"{line}\n".encode())

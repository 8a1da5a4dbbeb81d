"""Keeps two stations from writing to one data block, by the heartbeat that each leaves there."""

import secrets

from linesvc.domain.ports.plc import Writer

LISTEN_S = 1.0
TAKE_OVER_AFTER_S = 5.0

_COUNTS = 0x10000
_LATE_WRITES = 8  # One of ours that timed out may still land.


class Claim:
    """One rule: write only while no heartbeat but ours moves.

    Of two stations that start at the same instant, the one that wrote last sees only its own
    heartbeat and carries on.
    """

    def __init__(self) -> None:
        self.writer = Writer.UNKNOWN
        self._count = secrets.randbelow(_COUNTS)  # So that no two stations count in step.
        self._has_written = False
        self._foreign: int | None = None
        self._free_s = float("-inf")

    def next_heartbeat(self) -> int:
        self._count, self._has_written = (self._count + 1) % _COUNTS, True
        return self._count

    def observe(self, heartbeat: int | None, now_s: float) -> None:
        if heartbeat is not None and heartbeat != self._foreign and not self._is_ours(heartbeat):
            # The first one seen may be long dead, such as our own from before a restart.
            if self.writer is Writer.UNKNOWN and self._foreign is None:
                self._free_s = now_s + LISTEN_S
            else:
                self.writer, self._free_s = Writer.ANOTHER, now_s + TAKE_OVER_AFTER_S
            self._foreign = heartbeat
        if now_s >= self._free_s:
            self.writer = Writer.THIS_STATION

    def _is_ours(self, heartbeat: int) -> bool:
        return self._has_written and (self._count - heartbeat) % _COUNTS < _LATE_WRITES

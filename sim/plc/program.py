"""Our function block. It follows the state table in docs/plc.md.

The offsets are stated here again, not imported, so that a mistake in the driver fails a test.
"""

from dataclasses import dataclass
from enum import IntEnum
from struct import pack_into, unpack_from

LAYOUT = 0x4C01
REVISION = 1
BLOCK_SIZE = 1760
CURRENT_AT = 16
PC_BYTES = range(72, 96)
RESULT_AT = 80
RING_ENTRIES_AT = range(96, BLOCK_SIZE, 52)
PASS = 1

_BARCODE_LENGTH = 38
_PC_TIMEOUT_S = 2.0


class Exit(IntEnum):
    """The route codes of the ring."""

    RELEASED = 1
    DIVERTED = 2
    BYPASSED = 3
    DIVERT_FAILED = 4
    LOST = 5


@dataclass(eq=False)
class Tracked:
    """A tire between the beam and its exit."""

    boot: int
    number: int
    slot: int
    beam_s: float
    beam_mm: float
    verdict: int = 0
    verdict_s: float | None = None
    needs_test_key: bool = False
    touching: bool = False
    diverted_mm: float | None = None


@dataclass(frozen=True)
class Geometry:
    """Belt travel from the beam to the gate, and from the gate to the reject lane's sensor."""

    gate_mm: float
    gate_tolerance_mm: float
    lane_mm: float


class Program:
    """Has no I/O: the belt calls a method for each sensor edge, and `scan` for each cycle.

    A sensor that has stayed covered for longer than any tire counts as an edge with `touching`.
    """

    def __init__(self, geometry: Geometry, boot: int, simulated: bool = True) -> None:
        self.block = bytearray(BLOCK_SIZE)
        self.number = 0
        self.bypass_key = False
        self.test_key = False
        self.reset_button = False
        self.releases_all = False
        self.belt_enabled = True
        self.station_ready = False
        self._geometry = geometry
        self._boot = boot
        self.simulated = simulated
        self._tracked: list[Tracked] = []
        self._slot = 0
        self._scans = 0
        self._ring_changes = 0
        self._beam_s = 0.0
        self._pc_heartbeat = (0, 0.0)

    def restart(self) -> None:
        """The block is retentive, but tires may have been moved meanwhile: forget them."""
        self._boot = self._boot % 0xFFFF + 1
        self._clear_belt_ran()
        for tire in tuple(self._tracked):
            self._leave(tire, Exit.LOST)

    def download(self) -> None:
        """The data block is loaded again with its start values. The boot count is not in it."""
        self.block[:] = bytes(BLOCK_SIZE)
        self.number = self._ring_changes = 0
        self._tracked.clear()

    def beam(self, now_s: float, belt_mm: float, barcode: str, touching: bool = False) -> Tracked:
        for before in self._tracked:
            if touching and before.slot == self._slot:
                before.touching = True
                self.block[RING_ENTRIES_AT[before.slot] + 7] = 1
        self.number = self.number % 0xFFFFFFFF + 1
        if unpack_from(">I", self.block, RESULT_AT) == (self.number,):
            pack_into(">I", self.block, RESULT_AT, 0)  # No verdict comes before its tire.
        text = barcode.encode("latin-1") if len(barcode) <= _BARCODE_LENGTH else b""
        string = bytes([_BARCODE_LENGTH, len(text)]) + text
        flags = (not text) | 2 | touching << 2
        current = (self.number, self._boot, flags, 0, string, self.number)
        pack_into(">IHBxI40sI", self.block, CURRENT_AT, *current)
        self._beam_s = now_s

        self._slot = (self._slot + 1) % len(RING_ENTRIES_AT)
        self._tracked = [tire for tire in self._tracked if tire.slot != self._slot]
        at = RING_ENTRIES_AT[self._slot]
        entry = (self.number, self._boot, 0, touching, string, self.number)
        pack_into(">IHBB40sI", self.block, at, *entry)
        self._ring_changes += 1
        self._tracked.append(
            Tracked(self._boot, self.number, self._slot, now_s, belt_mm, touching=touching)
        )
        return self._tracked[-1]

    def bounce(self, now_s: float, belt_mm: float) -> None:
        self.beam(now_s, belt_mm, "")

    def gate(self, belt_mm: float, touching: bool = False) -> Exit:
        """A tire is at the gate: say which way it goes. Tires are known by place, not order."""
        here = [
            tire
            for tire in self._tracked
            if tire.diverted_mm is None
            and abs(self._past_gate_mm(tire, belt_mm)) <= self._geometry.gate_tolerance_mm
        ]
        if self.bypass_key:
            way = Exit.BYPASSED
        elif len(here) == 1 and self._may_pass(here[0]) and not touching:
            way = Exit.RELEASED
        else:
            way = Exit.DIVERTED
        for tire in here:
            if way is Exit.DIVERTED:
                tire.diverted_mm = belt_mm
            else:
                self._leave(tire, way)
        if way is Exit.DIVERTED and not here:  # A stranger's divert must be confirmed too.
            self._tracked.append(Tracked(0, 0, -1, 0.0, belt_mm, diverted_mm=belt_mm))
        return way

    def lane(self) -> None:
        """A tire has entered the reject lane: it is the one that was diverted first."""
        waiting = [tire.diverted_mm for tire in self._tracked if tire.diverted_mm is not None]
        for tire in tuple(self._tracked):
            if waiting and tire.diverted_mm == min(waiting):
                self._leave(tire, Exit.DIVERTED)

    def scan(self, now_s: float, belt_mm: float, belt_running: bool) -> None:
        self._read_pc(now_s)
        if self.reset_button:
            self.belt_enabled = True
        for tire in tuple(self._tracked):
            if tire.diverted_mm is None:
                if self._past_gate_mm(tire, belt_mm) > self._geometry.gate_tolerance_mm:
                    self._leave(tire, Exit.LOST)
            elif belt_mm - tire.diverted_mm > self._geometry.lane_mm:
                self._leave(tire, Exit.DIVERT_FAILED)
                self.belt_enabled = False
        if not belt_running:
            self._clear_belt_ran()
        self._scans += 1
        flags = (
            self.simulated
            | self.bypass_key << 1
            | self.reset_button << 2
            | (not self.belt_enabled) << 3
            | self.test_key << 4
        )
        changes = self._ring_changes & 0xFFFF
        pack_into(">HHBxH", self.block, 0, LAYOUT, self._scans & 0xFFFF, flags, changes)
        pack_into(">H", self.block, 14, REVISION)
        since_ms = min(max(round((now_s - self._beam_s) * 1000), 0), 0x7FFFFFFF)
        pack_into(">I", self.block, 24, since_ms)

    def _read_pc(self, now_s: float) -> None:
        layout, heartbeat, ready = unpack_from(">HHB", self.block, PC_BYTES.start)
        if heartbeat != self._pc_heartbeat[0]:
            self._pc_heartbeat = (heartbeat, now_s)
        alive = now_s - self._pc_heartbeat[1] < _PC_TIMEOUT_S
        self.station_ready = layout == LAYOUT and alive and bool(ready & 1)

        number, boot, verdict, flags, _, *tail = unpack_from(">IHBBHHI", self.block, RESULT_AT)
        if layout != LAYOUT or tail != [boot, number]:
            return
        pack_into(">IH", self.block, 8, number, boot)
        needs_test_key = bool(flags & 1) and not self.simulated
        if needs_test_key and not self.test_key:
            return
        for tire in self._tracked:
            if (tire.boot, tire.number) == (boot, number) and tire.verdict_s is None:
                tire.verdict, tire.verdict_s = verdict, now_s
                tire.needs_test_key = needs_test_key

    def _may_pass(self, tire: Tracked) -> bool:
        counts = self.test_key or not tire.needs_test_key
        return self.releases_all or (tire.verdict == PASS and counts and not tire.touching)

    def _past_gate_mm(self, tire: Tracked, belt_mm: float) -> float:
        return belt_mm - tire.beam_mm - self._geometry.gate_mm

    def _clear_belt_ran(self) -> None:
        self.block[22] &= ~2

    def _leave(self, tire: Tracked, way: Exit) -> None:
        self._tracked.remove(tire)
        if tire.slot >= 0:
            self.block[RING_ENTRIES_AT[tire.slot] + 6] = way
            self._ring_changes += 1

"""The PC's side of the conversation with our function block."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from drivers.plc import layout
from drivers.plc.claim import Claim
from drivers.plc.link import S7Link
from linesvc.config.plc import PlcConfig
from linesvc.domain import clock, faults
from linesvc.domain.faults import FaultError
from linesvc.domain.ports.plc import RING_LENGTH, Passage, PlcState, Writer
from linesvc.domain.values import Judgment, TireId

# Four entries fit one reply at an S7-1200's PDU of 240 bytes.
_PAGE_SIZE = 4 * layout.RING_ENTRY.size
_PAGES = RING_LENGTH // 4
_READS_OF_A_TORN_ENTRY = 5


class S7Plc:
    """Implements `linesvc.domain.ports.Plc`."""

    def __init__(self, config: PlcConfig, link: S7Link | None = None) -> None:
        self._block = f"DB{config.db}"
        self._link = link or S7Link(config)
        self._connected = False
        self._claim = Claim()
        self._ring_changes: tuple[int, TireId | None] | None = None
        self._page = 0
        self._pages_due = 0
        self._page_reads = 0
        self._page_times_s = deque([-math.inf] * _PAGES, _PAGES)  # When each was last asked for.

    def count_from(self, last: TireId) -> None:
        """The function block numbers the tires itself."""

    def poll(self) -> PlcState:
        with self._closing_on_fault():
            if not self._connected:
                self._connect()
            # The ring first, so that it cannot hold a tire newer than the current one.
            passages = self._read_ring_page() if self._pages_due else ()
            for _ in range(_READS_OF_A_TORN_ENTRY):
                try:
                    return self._read_state(passages)
                except layout.TornReadError:
                    continue
            raise FaultError(faults.PLC_WRONG_LAYOUT, "the current tire's two numbers disagree")

    def send_verdict(self, tire: TireId, judgment: Judgment, simulated: bool) -> None:
        self._write(layout.RESULT_AT, layout.pack_result(tire, judgment, simulated))

    def send_heartbeat(self, ready: bool, alarm_number: int) -> None:
        count = self._claim.next_heartbeat()
        self._write(layout.HEARTBEAT_AT, layout.pack_heartbeat(count, ready, alarm_number))

    def probe_writing(self) -> None:
        with self._closing_on_fault():
            self._link.probe_writing()

    def readings(self) -> dict[str, str]:
        return {}

    def close(self) -> None:
        self._link.close()

    def _connect(self) -> None:
        self._link.connect()
        self._check_layout(int.from_bytes(self._link.read(0, 2)))
        try:
            self._link.read(layout.BLOCK_SIZE - 2, 2)
        except FaultError as error:
            if error.fault != faults.PLC_BLOCK_UNUSABLE:
                raise
            detail = f"{self._block} needs {layout.BLOCK_SIZE} bytes"
            raise FaultError(faults.PLC_BLOCK_SHORT, detail) from None
        self._connected = True
        self._ring_changes, self._pages_due = None, 0

    def _check_layout(self, version: int) -> None:
        if version != layout.LAYOUT_VERSION:
            detail = f"{self._block} has 16#{version:04X}, not 16#{layout.LAYOUT_VERSION:04X}"
            raise FaultError(faults.PLC_WRONG_LAYOUT, detail)

    def _read_state(self, passages: tuple[Passage, ...]) -> PlcState:
        asked_s = clock.now_s()
        data = self._link.read(0, layout.RESULT_AT)
        answered_s = clock.now_s()
        header = layout.unpack_header(data)
        self._check_layout(header.layout)
        # A block that has just been downloaded has no revision until the program has run.
        if header.revision < layout.OLDEST_REVISION and header.heartbeat:
            raise FaultError(faults.PLC_BLOCK_TOO_OLD)
        self._claim.observe(layout.unpack_heartbeat(data), answered_s)
        trigger = layout.unpack_trigger(data)
        # After a download, the count of changes alone can come out the same again.
        changes = header.ring_changes, trigger.tire if trigger else None
        if self._claim.writer is not Writer.THIS_STATION:
            self._ring_changes, self._pages_due = None, 0
        elif changes != self._ring_changes:
            self._ring_changes, self._pages_due = changes, _PAGES
        return PlcState(
            asked_s=asked_s,
            answered_s=answered_s,
            heartbeat=header.heartbeat,
            writer=self._claim.writer,
            test_key=header.flag(layout.TEST_KEY_BIT),
            simulated=header.flag(layout.SIMULATED_BIT),
            bypass=header.flag(layout.BYPASS_BIT),
            divert_failed=header.flag(layout.DIVERT_FAILED_BIT),
            alarm_reset=header.flag(layout.ALARM_RESET_BIT),
            acknowledged=(header.acknowledged_boot, header.acknowledged_number),
            trigger=trigger,
            passages=passages,
            ring_as_of_s=self._page_times_s[0] if self._pages_due else asked_s,
        )

    def _read_ring_page(self) -> tuple[Passage, ...]:
        """One page a poll: the whole ring at once would hold up a trigger on a slow CPU."""
        asked_s = clock.now_s()
        data = self._link.read(layout.RING_AT + self._page * _PAGE_SIZE, _PAGE_SIZE)
        passages, torn = layout.unpack_passages(data)
        self._page_reads += 1
        # An entry that stays torn must not keep us from the others.
        if not torn or self._page_reads == _READS_OF_A_TORN_ENTRY:
            self._page, self._page_reads = (self._page + 1) % _PAGES, 0
            self._pages_due -= 1
            self._page_times_s.append(asked_s)
        return passages

    def _write(self, start: int, data: bytes) -> None:
        # Only a poll connects, so nothing is ever written to a block of unproven layout.
        if not self._connected:
            raise FaultError(faults.PLC_LINK_DOWN)
        if self._claim.writer is not Writer.THIS_STATION:
            raise FaultError(faults.PLC_OTHER_WRITER, self._block)
        with self._closing_on_fault():
            try:
                self._link.write(start, data)
            except FaultError as error:
                if error.fault == faults.PLC_READ_ONLY:
                    self._link.read(0, 2)  # If reading fails too, that names the cause.
                raise

    @contextmanager
    def _closing_on_fault(self) -> Iterator[None]:
        """After a timeout snap7 still calls itself connected, with a stale reply on its way."""
        try:
            yield
        except FaultError as error:
            if error.fault != faults.PLC_READ_ONLY:
                self._connected = False
                self._link.disconnect()
            raise

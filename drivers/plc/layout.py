"""The bytes of the PLC's data block, as docs/plc.md lays them out."""

import functools
import struct
from typing import NamedTuple

from linesvc.domain.barcode import bare_barcode
from linesvc.domain.ports.plc import RING_LENGTH, Passage, Trigger
from linesvc.domain.values import Judgment, Reason, Route, TireId, Verdict

LAYOUT_VERSION = 0x4C01  # "L" and 1: unlikely to open some other data block by chance.
OLDEST_REVISION = 1  # Before it, a verdict could wait in the block for a later tire of its number.

STATUS = struct.Struct(">HHBxHIHH")
CURRENT = struct.Struct(">IHBxIxB38sI")
HEARTBEAT = struct.Struct(">HHBxH")
RESULT = struct.Struct(">IHBBHHI")
RING_ENTRY = struct.Struct(">IHBBxB38sI")

CURRENT_AT = STATUS.size
HEARTBEAT_AT = CURRENT_AT + CURRENT.size
RESULT_AT = HEARTBEAT_AT + HEARTBEAT.size
RING_AT = RESULT_AT + RESULT.size
BLOCK_SIZE = RING_AT + RING_LENGTH * RING_ENTRY.size

VERDICT_CODES = {Verdict.PASS: 1, Verdict.REJECT: 2, Verdict.UNINSPECTED: 3}
ROUTES = {0: None, 1: Route.RELEASED, 2: Route.DIVERTED, 3: Route.BYPASSED, 4: Route.DIVERT_FAILED}

# PLC programs show these on their panels, so a number never changes its meaning.
REASON_CODES = {
    Reason.MARK_MISSING: 1,
    Reason.MARK_EXTRA: 2,
    Reason.MARK_WRONG_COLOR: 3,
    Reason.MARK_WRONG_SHAPE: 4,
    Reason.MARK_INCOMPLETE: 5,
    Reason.MARK_FADED: 6,
    Reason.MARK_WRONG_SIZE: 7,
    Reason.MARK_WRONG_ANGLE: 8,
    Reason.SURFACE_DEFECT: 9,
    Reason.TIRE_WRONG_SIZE: 10,
    Reason.NO_BARCODE: 101,
    Reason.NO_EXPECTATION: 102,
    Reason.NO_FRAME: 103,
    Reason.REPEATED_FRAME: 104,
    Reason.NO_LIGHT: 105,
    Reason.OVEREXPOSED: 106,
    Reason.NO_TIRE: 107,
    Reason.TIRE_CLIPPED: 108,
    Reason.TIRES_TOO_CLOSE: 109,
    Reason.BELT_STOPPED: 110,
    Reason.OUTSIDE_WINDOW: 111,
    Reason.TOO_LATE: 112,
    Reason.MISSED: 113,
    Reason.TOO_FEW_PIXELS: 114,
    Reason.SURFACE_UNCHECKED: 115,
    Reason.INSPECTION_FAILED: 116,
    Reason.NOT_RECORDED: 117,
    Reason.CHALLENGE_TIRE: 118,
    Reason.CHALLENGE_FAILED: 119,
    Reason.OUT_OF_FOCUS: 120,
    Reason.NEW_MOLD: 121,
    Reason.UPSIDE_DOWN: 122,
}


class TornReadError(Exception):
    """An entry's two ends disagree: the PLC was in the middle of writing it."""


class Header(NamedTuple):
    layout: int
    heartbeat: int
    flags: int
    ring_changes: int
    acknowledged_number: int
    acknowledged_boot: int
    revision: int

    def flag(self, bit: int) -> bool:
        return bool(self.flags >> bit & 1)


SIMULATED_BIT, BYPASS_BIT, ALARM_RESET_BIT, DIVERT_FAILED_BIT, TEST_KEY_BIT = range(5)
_NO_READ, _BELT_RAN, _TOUCHING = 1, 2, 4
_ENTRY_TOUCHING = 1


def unpack_header(data: bytes) -> Header:
    return Header(*STATUS.unpack_from(data))


def unpack_trigger(data: bytes) -> Trigger | None:
    number, boot, flags, since_ms, length, text, again = CURRENT.unpack_from(data, CURRENT_AT)
    if number != again:
        raise TornReadError
    if not number:
        return None
    tire = _tire(boot, number, b"" if flags & _NO_READ else text[:length])
    return Trigger(tire, since_ms / 1000, bool(flags & _BELT_RAN), bool(flags & _TOUCHING))


def unpack_heartbeat(data: bytes) -> int | None:
    """The PC's heartbeat, or None in a block to which no PC has written."""
    version, count, *_ = HEARTBEAT.unpack_from(data, HEARTBEAT_AT)
    return count if version else None


@functools.lru_cache(RING_LENGTH)  # Most pages are as they were a round ago.
def unpack_passages(data: bytes) -> tuple[tuple[Passage, ...], bool]:
    """The whole entries of a part of the ring, and whether any other was torn."""
    passages, torn = [], False
    for number, boot, route, flags, length, text, again in RING_ENTRY.iter_unpack(data):
        if number != again:
            torn = True
        elif number:
            tire = _tire(boot, number, text[:length])
            touching = bool(flags & _ENTRY_TOUCHING)
            passages.append(Passage(tire, ROUTES.get(route, Route.UNKNOWN), touching))
    return tuple(passages), torn


@functools.lru_cache(2 * RING_LENGTH)  # Every poll brings the same few.
def _tire(boot: int, number: int, text: bytes) -> TireId:
    return TireId(boot, number, bare_barcode(text.decode("latin-1")))


def pack_heartbeat(count: int, ready: bool, alarm_number: int) -> bytes:
    return HEARTBEAT.pack(LAYOUT_VERSION, count, ready, alarm_number)


def reason_code(judgment: Judgment) -> int:
    return REASON_CODES[judgment.reasons[0]] if judgment.reasons else 0


def pack_result(tire: TireId, judgment: Judgment, simulated: bool) -> bytes:
    verdict = VERDICT_CODES[judgment.verdict]
    reason = reason_code(judgment)
    return RESULT.pack(tire.number, tire.boot, verdict, simulated, reason, tire.boot, tire.number)

"""The PLC's memory as the CPU's communication shows it, faults included."""

from typing import Protocol

from sim.faults import SimFault, Switches
from sim.plc import program

DB = 100

PUT_GET_REFUSED = 0x8104
NOT_ALLOWED = 0x03
OUT_OF_RANGE = 0x05
NO_SUCH_OBJECT = 0x0A


class RefusedError(Exception):
    def __init__(self, code: int) -> None:
        self.code = code


class Areas(Protocol):
    """A `block` is a data block's number, or the letter M, I or Q. Calls raise `RefusedError`."""

    def read(self, block: int | str, start: int, size: int) -> bytes: ...

    def write(self, block: int | str, start: int, data: bytes, bit: int | None = None) -> None: ...

    def is_answer(self, block: int | str, start: int, data: bytes, bit: int | None) -> bool:
        """Whether this write could release a tire."""


def admit(faults: Switches, block: int | str) -> None:
    if SimFault.PLC_PUT_GET_OFF in faults:
        raise RefusedError(PUT_GET_REFUSED)
    if SimFault.PLC_OPTIMIZED_BLOCK in faults and isinstance(block, int):
        raise RefusedError(NO_SUCH_OBJECT)


class Memory:
    """The function block's data, and nothing else."""

    def __init__(self, block: bytearray, faults: Switches) -> None:
        self._block = block
        self._faults = faults
        self._reads = 0

    def read(self, block: int | str, start: int, size: int) -> bytes:
        self._admit(block, start, size)
        self._reads += 1
        shown = self._block.copy()
        if SimFault.PLC_WRONG_LAYOUT in self._faults:
            shown[1] += 1
        if SimFault.PLC_OLD_BLOCK in self._faults:
            shown[14:16] = bytes(2)
        if SimFault.PLC_TORN_READ in self._faults and self._reads % 3 == 0:
            # Caught in mid-scan: the first number is written, the rest is still the last tire's.
            for at in (program.CURRENT_AT, *program.RING_ENTRIES_AT):
                shown[at + 3] = (shown[at + 3] + 1) % 256
        if SimFault.PLC_TORN_ENTRY in self._faults:
            shown[program.RING_ENTRIES_AT[5] + 48] ^= 0x55
        return bytes(shown[start : start + size])

    def write(self, block: int | str, start: int, data: bytes, bit: int | None = None) -> None:
        self._admit(block, start, len(data))
        # Stricter than a real CPU, to hold the driver to one writer for each byte.
        ours = program.PC_BYTES
        if bit is not None or start not in ours or start + len(data) > ours.stop:
            raise RefusedError(NOT_ALLOWED)
        self._block[start : start + len(data)] = data

    def is_answer(self, block: int | str, start: int, data: bytes, bit: int | None) -> bool:
        return start == program.RESULT_AT

    def _admit(self, block: int | str, start: int, size: int) -> None:
        admit(self._faults, block)
        if block != DB:
            raise RefusedError(NO_SUCH_OBJECT)
        short = SimFault.PLC_SHORT_BLOCK in self._faults
        if start + size > (program.PC_BYTES.stop if short else len(self._block)):
            raise RefusedError(OUT_OF_RANGE)

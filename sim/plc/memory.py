"""The data block as the CPU's communication shows it, faults included."""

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


class Memory:
    def __init__(self, block: bytearray, faults: Switches) -> None:
        self._block = block
        self._faults = faults
        self._reads = 0

    def read(self, db: int, start: int, size: int) -> bytes:
        self._admit(db, start, size)
        self._reads += 1
        block = self._block.copy()
        if SimFault.PLC_WRONG_LAYOUT in self._faults:
            block[1] += 1
        if SimFault.PLC_OLD_BLOCK in self._faults:
            block[14:16] = bytes(2)
        if SimFault.PLC_TORN_READ in self._faults and self._reads % 3 == 0:
            # Caught in mid-scan: the first number is written, the rest is still the last tire's.
            for at in (program.CURRENT_AT, *program.RING_ENTRIES_AT):
                block[at + 3] = (block[at + 3] + 1) % 256
        if SimFault.PLC_TORN_ENTRY in self._faults:
            block[program.RING_ENTRIES_AT[5] + 48] ^= 0x55
        return bytes(block[start : start + size])

    def write(self, db: int, start: int, data: bytes) -> None:
        self._admit(db, start, len(data))
        # Stricter than a real CPU, to hold the driver to one writer for each byte.
        if start not in program.PC_BYTES or start + len(data) > program.PC_BYTES.stop:
            raise RefusedError(NOT_ALLOWED)
        self._block[start : start + len(data)] = data

    def _admit(self, db: int, start: int, size: int) -> None:
        if SimFault.PLC_PUT_GET_OFF in self._faults:
            raise RefusedError(PUT_GET_REFUSED)
        if db != DB or SimFault.PLC_OPTIMIZED_BLOCK in self._faults:
            raise RefusedError(NO_SUCH_OBJECT)
        short = SimFault.PLC_SHORT_BLOCK in self._faults
        if start + size > (program.PC_BYTES.stop if short else len(self._block)):
            raise RefusedError(OUT_OF_RANGE)

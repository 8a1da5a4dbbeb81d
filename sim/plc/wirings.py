"""The ways in which a plant may have wired the station to its PLC."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sim.faults import SimFault

BLOCK = 7
COVERS_EYE_S = 0.2  # For so long one tire breaks the beam.
BARCODE_ROOM = 32


class Wire(NamedTuple):
    """`typed` is what the config says. The rest says it again, so that a misreading fails a test.

    `block` is a data block's number, or the letter of another area.
    """

    typed: str
    block: int | str
    byte: int
    bit: int | None = None
    size: int = 1


# The other bits of byte 10 are some other machine's.
_ANSWER = {
    "ready": Wire("DB7.DBX10.2", BLOCK, 10, 2),
    "done": Wire("DB7.DBX10.3", BLOCK, 10, 3),
    "ok": Wire("DB7.DBX10.5", BLOCK, 10, 5),
}
_FIVE = {
    "trigger": Wire("DB7.DBX10.0", BLOCK, 10, 0),
    "barcode": Wire("DB7.DBB12", BLOCK, 12, size=2 + BARCODE_ROOM),
    **_ANSWER,
}
_OPTIONAL = {
    "not_ok": Wire("%Q4.1", "Q", 4, 1),
    "counter": Wire("DB7.DBW46", BLOCK, 46, size=2),
    "counter_echo": Wire("DB7.DBW48", BLOCK, 48, size=2),
    "verdict": Wire("DB7.DBB50", BLOCK, 50),
    "reason": Wire("MW20", "M", 20, size=2),
    "alarm": Wire("MW22", "M", 22, size=2),
    "heartbeat": Wire("DB7.DBW52", BLOCK, 52, size=2),
    "bypass": Wire("E0.6", "I", 0, 6),
    "reset": Wire("E0.7", "I", 0, 7),
    "route": Wire("DB7.DBB51", BLOCK, 51),
    "route_counter": Wire("DB7.DBW54", BLOCK, 54, size=2),
}
_OF_THE_FUNCTION_BLOCK = {
    SimFault.PLC_TORN_READ,
    SimFault.PLC_TORN_ENTRY,
    SimFault.PLC_WRONG_LAYOUT,
    SimFault.PLC_OLD_BLOCK,
    SimFault.PLC_SHORT_BLOCK,
    SimFault.TEST_KEY,
}
_OF_THE_SENSORS = {SimFault.PHOTO_EYE_DOWN, SimFault.READER_DOWN, SimFault.READER_LATE}


@dataclass(frozen=True)
class Wiring:
    """With no `wires`, the PLC runs our function block."""

    about: str
    wires: Mapping[str, Wire] = field(default_factory=dict)

    @property
    def has_sensors(self) -> bool:
        """Whether the station reads the photo-eye and the barcode reader itself."""
        return bool(self.wires) and "trigger" not in self.wires

    def can_have(self, fault: SimFault) -> bool:
        if fault in _OF_THE_SENSORS:
            return self.has_sensors
        return not (self.wires and fault in _OF_THE_FUNCTION_BLOCK)

    def keys(self, photo_eye_port: int, reader_port: int, delay_ms: float) -> dict[str, Any]:
        """What [plc] needs for a handshake, beside the PLC's address."""
        signals = {name: wire.typed for name, wire in self.wires.items()}
        keys: dict[str, Any] = {"driver": "handshake", "signals": signals}
        if self.has_sensors:
            beam = {"input": 3, "longest_break_ms": 1500 * COVERS_EYE_S}
            keys["photo_eye"] = {"host": "127.0.0.1", "port": photo_eye_port, **beam}
            # The beam triggers this reader, so its codes come just after the tire.
            times = {"before_ms": 100, "after_ms": delay_ms / 2}
            keys["reader"] = {"host": "127.0.0.1", "port": reader_port, **times}
        return keys


FUNCTION_BLOCK = Wiring("Our function block")
WIRINGS = {
    "function-block": FUNCTION_BLOCK,
    "handshake": Wiring("The plant's own program, with the five signals", _FIVE),
    "handshake-full": Wiring("The same with every optional signal", _FIVE | _OPTIONAL),
    "photo-eye": Wiring("A Modbus photo-eye, a TCP reader, and three signals", _ANSWER),
}

"""A plant's own PLC program, which asks the station by a plain handshake.

It follows the logic in docs/plc.md, and tracks tires to the gate as our function block does.
"""

import math
from collections import deque

from linesvc.config.plc import OUTPUTS
from sim.faults import SimFault, Switches
from sim.plc.memory import NO_SUCH_OBJECT, NOT_ALLOWED, OUT_OF_RANGE, RefusedError, admit
from sim.plc.program import PASS, Exit, Geometry, Program, Tracked
from sim.plc.wirings import BARCODE_ROOM, BLOCK, COVERS_EYE_S, Wiring

TIMEOUT_S = 1.2
REST_S = 0.5

_SIGNATURE_BLOCK = 65535
_NOT_OK = 2
_FLICKER_S = 0.06
_READER_LATE_S = 0.25
_HEARTBEAT_TIMEOUT_S = 2.0


class PlantProgram(Program):
    """It is also the CPU's memory, and it works the photo-eye and the reader if there are any."""

    def __init__(self, geometry: Geometry, boot: int, wiring: Wiring, faults: Switches) -> None:
        super().__init__(geometry, boot)
        self.areas: dict[int | str, bytearray] = {key: bytearray(64) for key in (BLOCK, *"MIQ")}
        self._wiring = wiring
        self._faults = faults
        self._asking: Tracked | None = None
        self._now_s = 0.0
        self._gave_up_s = self._covered_until_s = self._flicker_until_s = -math.inf
        self._codes: deque[tuple[float, str]] = deque(maxlen=8)
        self._put_barcode("")

    def __getitem__(self, name: str) -> int:
        wire = self._wiring.wires[name]
        number = int.from_bytes(self.areas[wire.block][wire.byte : wire.byte + wire.size])
        return number if wire.bit is None else number >> wire.bit & 1

    def __setitem__(self, name: str, value: int) -> None:
        """A signal that is not wired goes nowhere."""
        if wire := self._wiring.wires.get(name):
            area = self.areas[wire.block]
            if wire.bit is not None:
                value = area[wire.byte] & ~(1 << wire.bit) | value << wire.bit
            area[wire.byte : wire.byte + wire.size] = (value % 256**wire.size).to_bytes(wire.size)

    @property
    def eye_covered(self) -> bool:
        return self._flicker_until_s <= self._now_s < self._covered_until_s

    def codes_due(self) -> bytes:
        """What the reader sends now."""
        due = [code for code in self._codes if code[0] <= self._now_s]
        for code in due:
            self._codes.remove(code)
        return "".join(f"{text}\r\n" for _, text in due).encode("latin-1")

    def restart(self) -> None:
        self._stop_asking(answered=False)
        super().restart()

    def download(self) -> None:
        self._stop_asking(answered=False)
        self.areas[BLOCK][:] = bytes(len(self.areas[BLOCK]))
        self._put_barcode("")
        super().download()

    def beam(self, now_s: float, belt_mm: float, barcode: str, touching: bool = False) -> Tracked:
        tire = super().beam(now_s, belt_mm, barcode, touching)
        self._covered_until_s = now_s + COVERS_EYE_S * (2 if touching else 1)
        self._codes.append(
            (now_s + _READER_LATE_S * (SimFault.READER_LATE in self._faults), barcode)
        )
        rested = now_s - self._gave_up_s >= REST_S
        if self._asking:
            self._stop_asking(answered=False)
        elif rested and not (self["done"] or self["ok"]):
            self._put_barcode(barcode)
            self["counter"], self["trigger"], self._asking = self.number, 1, tire
        return tire

    def bounce(self, now_s: float, belt_mm: float) -> None:
        if self._wiring.has_sensors:  # The PLC debounces its own input; the station must too.
            self._flicker_until_s = now_s + _FLICKER_S
        else:
            super().bounce(now_s, belt_mm)

    def scan(self, now_s: float, belt_mm: float, belt_running: bool) -> None:
        self._now_s = now_s
        if not belt_running:
            self._stop_asking(answered=False)
        self["bypass"], self["reset"] = self.bypass_key, self.reset_button
        super().scan(now_s, belt_mm, belt_running)

    def read(self, block: int | str, start: int, size: int) -> bytes:
        admit(self._faults, block)
        if block == _SIGNATURE_BLOCK and self.simulated:
            return b"SIMU"[start : start + size]
        if block not in self.areas:
            raise RefusedError(NO_SUCH_OBJECT)
        if start + size > len(self.areas[block]):
            raise RefusedError(OUT_OF_RANGE)
        return bytes(self.areas[block][start : start + size])

    def write(self, block: int | str, start: int, data: bytes, bit: int | None = None) -> None:
        """Stricter than a real CPU: it takes one whole signal of the station's, and no more."""
        admit(self._faults, block)
        if (name := self._output_at(block, start, data, bit)) is None:
            raise RefusedError(NOT_ALLOWED)
        self[name] = int.from_bytes(data)

    def is_answer(self, block: int | str, start: int, data: bytes, bit: int | None) -> bool:
        return self._output_at(block, start, data, bit) in ("ok", "done") and any(data)

    def _output_at(self, block: int | str, start: int, data: bytes, bit: int | None) -> str | None:
        wires, place = self._wiring.wires, (block, start, bit, len(data))
        return next((name for name in OUTPUTS if name in wires and wires[name][1:] == place), None)

    def _read_pc(self, now_s: float) -> None:
        wires, tire = self._wiring.wires, self._asking
        if "heartbeat" in wires:
            if self["heartbeat"] != self._pc_heartbeat[0]:
                self._pc_heartbeat = (self["heartbeat"], now_s)
            if now_s - self._pc_heartbeat[1] > _HEARTBEAT_TIMEOUT_S:
                self["ready"] = 0
        if tire and self["done"]:
            echoed = "counter_echo" not in wires or self["counter_echo"] == self["counter"]
            tire.verdict, tire.verdict_s = PASS if self["ok"] and echoed else _NOT_OK, now_s
            self._stop_asking(answered=True)
        elif tire and now_s - tire.beam_s > TIMEOUT_S:
            self._stop_asking(answered=False)
            self["ready"] = 0  # A station that lives sets it again.
        self.station_ready = bool(self["ready"])

    def _stop_asking(self, answered: bool) -> None:
        if self._asking and not answered:
            self._gave_up_s = self._now_s
        self["trigger"], self._asking = 0, None

    def _put_barcode(self, barcode: str) -> None:
        if wire := self._wiring.wires.get("barcode"):
            text = barcode.encode("latin-1") if len(barcode) <= BARCODE_ROOM else b""
            string = bytes([BARCODE_ROOM, len(text)]) + text
            self.areas[wire.block][wire.byte : wire.byte + len(string)] = string

    def _leave(self, tire: Tracked, way: Exit) -> None:
        super()._leave(tire, way)
        if tire.slot >= 0:
            self["route"], self["route_counter"] = way, tire.number

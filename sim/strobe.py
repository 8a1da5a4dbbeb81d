"""A light's controller on Modbus TCP, written from the specification so that it can lack parts."""

import math
import socket
import struct
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from pymodbus.framer import FramerRTU

from linesvc.domain.clock import now_s
from sim.faults import SimFault, Switches, lamp_behind
from sim.lights import LIGHTS, LightModel
from sim.listener import Listener

OFF, SOFTWARE, EXTERNAL = range(3)
MAX_INTENSITY = 1000  # Tenths of a percent.
NOMINAL_INTENSITY = 800
MAX_PULSE_US = 500_000

_UNIT = 1
_SIGNATURE = {0xFF00: 0x5349, 0xFF01: 0x4D55}  # "SIMU"
_IDENTITY = (b"linesvc", b"Simulated strobe", b"1")
_NO_FUNCTION, _NO_ADDRESS, _NO_VALUE, _NO_UNIT = 1, 2, 3, 11
_ABANDONED_AFTER_S = 3.0


class _RefusedError(Exception):
    pass


class _Channel:
    """One light's registers by name, and when it was on."""

    def __init__(self, keys: dict[str, int]) -> None:
        self.coil = keys.pop("fire_coil", None)
        self.fire_value = keys.pop("fire_value", 1)
        self.at = keys | ({"pulse_low": keys["pulse"] + 1} if "pulse" in keys else {})
        self.pulses: deque[tuple[float, float]] = deque([(0.0, 0.0)], maxlen=8)

    def switch(self, on: bool) -> None:
        start_s, end_s = self.pulses[-1]
        if on and end_s < math.inf:
            self.pulses.append((now_s(), math.inf))
        elif not on:
            self.pulses[-1] = start_s, min(end_s, now_s())

    def take(self, words: dict[int, int]) -> dict[int, int]:
        """Act on the registers as they were written. Returns its own, as it keeps them."""
        named = {name: words[at] for name, at in self.at.items()}
        if named.get("mode", OFF) not in (OFF, SOFTWARE, EXTERNAL):
            raise _RefusedError(_NO_VALUE)
        # Like many controllers, it clamps a setting and does not say so.
        named["intensity"] = min(named.get("intensity", 0), MAX_INTENSITY)
        pulse_us = min(named.get("pulse", 0) << 16 | named.get("pulse_low", 0), MAX_PULSE_US)
        named["pulse"], named["pulse_low"] = divmod(pulse_us, 65536)
        if named.get("fire") == self.fire_value and named.get("mode") == SOFTWARE:
            self.pulses.append((now_s(), now_s() + pulse_us / 1e6))
        named["fire"] = 0
        return {at: named[name] for name, at in self.at.items()}


class StrobeServer(Listener):
    """`camera_fires` says whether the camera's output is high during an exposure."""

    def __init__(
        self,
        faults: Switches,
        port: int = 0,
        model: LightModel = LIGHTS["standard"],
        camera_fires: Callable[[], bool] = lambda: True,
        lights: int = 1,
    ) -> None:
        super().__init__(port, self._session, lambda: False)
        self._faults = faults
        self._model = model
        self._camera_fires = camera_fires
        tables = model.channels(lights) or [{}] * lights
        self._channels = [_Channel({**model.places, **own}) for own in tables]
        self._words = {at: 0 for each in self._channels for at in each.at.values()}
        self._asked_s = -math.inf

    @property
    def in_use(self) -> bool:
        """If nobody talks to its controller, the station has some other light."""
        return not self._model.places or now_s() - self._asked_s < _ABANDONED_AFTER_S

    @property
    def brightness(self) -> float:
        """The light's strength; 1 at the default intensity."""
        return self._word(self._channels[0], "intensity", NOMINAL_INTENSITY) / NOMINAL_INTENSITY

    def lit(self, at_s: float) -> bool:
        """Whether any lamp is on."""
        return bool(self.lamps_on(at_s))

    def lamps_on(self, at_s: float, shot: int = 0) -> list[int]:
        """During an exposure, which is that shot of its burst."""
        channels = [index for index, each in enumerate(self._channels) if self._is_on(each, at_s)]
        if self._model.steps and not self._model.always_on:
            channels = [each for each in channels if each == shot % len(self._channels)]
        lamps = (lamp_behind(channel, self._faults) for channel in channels)
        return [lamp for lamp in lamps if lamp is not None]

    def _is_on(self, channel: _Channel, at_s: float) -> bool:
        if SimFault.STROBE_DEAD in self._faults:
            return False
        if channel.coil is None and self._word(channel, "mode", EXTERNAL) == EXTERNAL:
            return self._model.always_on or self._camera_fires()
        return any(start_s <= at_s <= end_s for start_s, end_s in channel.pulses.copy())

    def _word(self, channel: _Channel, name: str, otherwise: int) -> int:
        return self._words[channel.at[name]] if name in channel.at else otherwise

    def _session(self, connection: socket.socket) -> None:
        # A master waits for each reply, so one read holds one request.
        while frame := connection.recv(260):
            self._asked_s = now_s()
            if SimFault.STROBE_LINK_DOWN in self._faults:
                continue
            if self._model.echoes:
                connection.sendall(frame)
            with suppress(struct.error, IndexError):
                connection.sendall(self._answer_frame(frame))

    def _answer_frame(self, frame: bytes) -> bytes:
        if self._model.rtu:
            intact = frame == _with_crc(frame[:-2]) and frame[0] == _UNIT
            reply = self._answer(frame[0], frame[1:-2]) if intact else b""
            return reply and _with_crc(frame[:1] + reply)
        intact = struct.unpack_from(">HH", frame, 2) == (0, len(frame) - 6)
        reply = self._answer(frame[6], frame[7:]) if intact else b""
        return reply and frame[:4] + struct.pack(">HB", len(reply) + 1, frame[6]) + reply

    def _answer(self, unit: int, request: bytes) -> bytes:
        try:
            if unit != _UNIT or request[0] not in self._model.functions:
                raise _RefusedError(_NO_FUNCTION if unit == _UNIT else _NO_UNIT)
            return request[:1] + self._carry_out(request[0], request[1:])
        except _RefusedError as refusal:
            return b"" if self._model.silent else bytes([request[0] | 0x80, *refusal.args])

    def _carry_out(self, function: int, data: bytes) -> bytes:
        if function == 43:
            texts = (bytes([key, len(text)]) + text for key, text in enumerate(_IDENTITY))
            return bytes([14, 1, 1, 0, 0, len(_IDENTITY)]) + b"".join(texts)
        address, number = struct.unpack_from(">HH", data)
        if function in (1, 5, 15):
            channel = next((each for each in self._channels if each.coil == address), None)
            if channel is None:
                raise _RefusedError(_NO_ADDRESS)
            if function == 1:
                return bytes([1, channel.pulses[-1][1] == math.inf])
            channel.switch(bool(number if function == 5 else data[5] & 1))
            return data[:4]
        addresses = range(address, address + (1 if function == 6 else number))
        known = self._words | _SIGNATURE if function == 3 else self._words
        if not all(each in known for each in addresses):
            raise _RefusedError(_NO_ADDRESS)
        if function == 3:
            return struct.pack(f">B{number}H", 2 * number, *map(known.get, addresses))
        words = [number] if function == 6 else struct.unpack_from(f">{number}H", data, 5)
        self._write(dict(zip(addresses, words, strict=True)))
        return data[:4]

    def _write(self, written: dict[int, int]) -> None:
        kept = [each.take(self._words | written) for each in self._channels]
        self._words = {at: word for words in kept for at, word in words.items()}


def _with_crc(frame: bytes) -> bytes:
    return frame + FramerRTU.compute_CRC(frame).to_bytes(2)

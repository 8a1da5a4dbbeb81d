"""A strobe controller on Modbus TCP or RTU, with its register map taken from the config."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from pymodbus.client import ModbusSerialClient, ModbusTcpClient
from pymodbus.exceptions import ModbusException
from pymodbus.pdu import ModbusPDU

from linesvc.config.strobe import StrobeConfig
from linesvc.domain.faults import STROBE_LINK_DOWN, STROBE_REFUSES, FaultError

_READ, _WRITE_ONE, _WRITE_MANY, _IDENTIFY = 3, 6, 16, 43
_NO_SUCH = {1: "function", 2: "register", 3: "value"}  # The exception codes that are a plain no.
# The simulator spells "SIMU" here, besides saying so in its device identification.
_SIGNATURE_ADDRESS, _SIGNATURE = 0xFF00, [0x5349, 0x4D55]

# pymodbus would log every failure that this driver reports anyway.
logging.getLogger("pymodbus").setLevel(logging.CRITICAL + 1)
logging.getLogger("pymodbus.logging").setLevel(logging.CRITICAL + 1)


class ModbusStrobe:
    """With `wired`, the camera's exposure output fires the light, and Modbus only arms it."""

    def __init__(self, config: StrobeConfig, wired: bool) -> None:
        self._config = config
        self._map = config.registers
        self._wired = wired
        self._mode = self._map.mode_external if wired else self._map.mode_software
        self._client: ModbusTcpClient | ModbusSerialClient | None = None
        self._simulated = False

    @property
    def simulated(self) -> bool:
        return self._simulated

    def open(self) -> None:
        self._drop()
        try:
            self._connect()
            self._simulated = self._says_simulated()
            self._write(self._map.mode, [self._map.mode_off])
            for address, words in self._levels().values():
                self._write(address, words)
            # Read back while still dark: a pulse that is not the one asked for must never fire.
            for key, (address, words) in self._levels().items():
                self._expect(key, address, words)
            self._write(self._map.mode, [self._mode])
            self._expect_armed()
        except FaultError:
            self._drop()
            raise

    def check(self) -> None:
        self._expect_armed()
        for key, (address, words) in self._levels().items():
            self._expect(key, address, words)

    def fire(self) -> None:
        if self._wired:
            self._expect_armed()
        else:
            self._write(self._map.fire, [self._map.fire_value])

    def close(self) -> None:
        with suppress(FaultError):
            self._write(self._map.mode, [self._map.mode_off])
        self._drop()

    def _levels(self) -> dict[str, tuple[int, list[int]]]:
        pulse = list(divmod(self._config.pulse_counts, 65536))[-self._map.pulse_words :]
        if self._map.word_order == "low-first":
            pulse.reverse()
        return {
            "strobe.intensity_percent": (self._map.intensity, [self._config.intensity_counts]),
            "strobe.pulse_ms": (self._map.pulse, pulse),
        }

    def _says_simulated(self) -> bool:
        """Only an answer can say no. Silence is a fault."""
        try:
            reply = self._ask(_IDENTIFY, self._link().read_device_information)
        except FaultError:
            # Some controllers ignore a function that they lack, but all answer a read.
            self._connect()
            read = partial(self._link().read_holding_registers, _SIGNATURE_ADDRESS, count=2)
            reply = self._ask(_READ, read)
            return not reply.isError() and reply.registers == _SIGNATURE
        return "simulat" in str(getattr(reply, "information", "")).lower()

    def _expect_armed(self) -> None:
        self._expect("the mode", self._map.mode, [self._mode])

    def _expect(self, what: str, address: int, words: list[int]) -> None:
        read = partial(self._link().read_holding_registers, address, count=len(words))
        found = _granted(self._ask(_READ, read), address).registers
        if len(found) != len(words):
            raise self._lost(f"{len(found)} registers came back for {len(words)}")
        if found != words:
            detail = f"{what} was written to register {address} as {words}, but reads {found}"
            raise FaultError(STROBE_REFUSES, f"{detail}; is it within the controller's limits?")

    def _write(self, address: int, words: list[int]) -> None:
        if len(words) == 1:
            reply = self._ask(_WRITE_ONE, partial(self._link().write_register, address, words[0]))
            echoed = reply.registers == words
        else:
            reply = self._ask(_WRITE_MANY, partial(self._link().write_registers, address, words))
            echoed = reply.count == len(words)
        if _granted(reply, address).address != address or not echoed:
            raise self._lost(f"the write to register {address} was echoed wrongly")

    def _ask(self, function: int, request: Callable[..., ModbusPDU]) -> ModbusPDU:
        """The reply to this very function: its data, or a plain no."""
        try:
            reply = request(device_id=self._config.unit)
        except (ModbusException, OSError):
            raise self._lost(f"no valid reply from unit {self._config.unit}") from None
        if reply.function_code & 0x7F != function:
            raise self._lost(f"function {function} was answered as {reply.function_code}")
        if reply.isError() and reply.exception_code not in _NO_SUCH:
            raise self._lost(f"Modbus exception {reply.exception_code}; is strobe.unit right?")
        return reply

    def _connect(self) -> None:
        config = self._config
        timeout_s = config.timeout_ms / 1000
        # A retry would repeat a write, and so a flash.
        if config.driver == "modbus-tcp":
            self._client = ModbusTcpClient(
                str(config.host), port=config.port, timeout=timeout_s, retries=0
            )
        else:
            self._client = ModbusSerialClient(
                str(config.serial_port),
                baudrate=config.baud,
                parity=config.parity[0].upper(),
                stopbits=config.stop_bits,
                timeout=timeout_s,
                retries=0,
            )
        if not self._client.connect():
            raise self._lost("cannot connect")

    def _link(self) -> ModbusTcpClient | ModbusSerialClient:
        if self._client is None:
            raise self._lost("the link is closed")
        return self._client

    def _lost(self, cause: str) -> FaultError:
        """Close the link, so that a late reply is never taken for the next one."""
        self._drop()
        config = self._config
        place = (
            f"{config.host}:{config.port}" if config.driver == "modbus-tcp" else config.serial_port
        )
        return FaultError(STROBE_LINK_DOWN, f"{place}: {cause}")

    def _drop(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            with suppress(OSError):
                client.close()  # type: ignore[no-untyped-call]


def _granted(reply: ModbusPDU, address: int) -> ModbusPDU:
    if reply.isError():
        cause = f"no such {_NO_SUCH[reply.exception_code]}"
        raise FaultError(STROBE_REFUSES, f"register {address}: {cause}; check [strobe.registers]")
    return reply

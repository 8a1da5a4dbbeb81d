"""A Modbus link to one unit, which learns how the unit is wired and which functions it has."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from pymodbus import FramerType
from pymodbus.client import ModbusSerialClient, ModbusTcpClient
from pymodbus.exceptions import ModbusException
from pymodbus.pdu import ModbusPDU

from linesvc.config.modbus import ModbusUnit
from linesvc.domain.faults import STROBE_LINK_DOWN, STROBE_REFUSES, FaultError

_NO_SUCH = {1: "function", 2: "address", 3: "value"}  # The exception codes that are a plain no.
_UNIT_AT = 6  # In a frame of Modbus TCP.
_REQUESTS = {
    1: "read_coils",
    2: "read_discrete_inputs",
    3: "read_holding_registers",
    5: "write_coil",
    6: "write_register",
    15: "write_coils",
    16: "write_registers",
    43: "read_device_information",
}

# pymodbus would log every failure that this driver reports anyway.
logging.getLogger("pymodbus").setLevel(logging.CRITICAL + 1)
logging.getLogger("pymodbus.logging").setLevel(logging.CRITICAL + 1)

_Client = ModbusTcpClient | ModbusSerialClient


class NoReplyError(FaultError):
    """Silence, which is also how some units say that they lack a function or a register."""


@dataclass(frozen=True)
class Place:
    """A holding register, a coil or a discrete input."""

    address: int
    is_coil: bool = False
    is_input: bool = False

    def __str__(self) -> str:
        kind = "input" if self.is_input else "coil" if self.is_coil else "register"
        return f"{kind} {self.address}"


class ModbusLink:
    """After any bad or missing reply it disconnects, so that a late one is never taken for the
    next. The next request connects again.

    Its faults are the light's, and any other user renames them.
    """

    def __init__(self, config: ModbusUnit) -> None:
        self.rtu = config.driver == "modbus-rtu"
        self.echoes = False
        self.answers_reads = False
        self.last_setting: tuple[Place, Sequence[int]] | None = None
        self._config = config
        self._client: _Client | None = None
        self._sent = self._heard = b""
        self._sent_is_read = False
        self._works: dict[int, bool] = {}

    def find_wiring(self, place: Place) -> None:
        """Learn, by reading, the framing on the wire and whether an adapter echoes each request.

        That must come before any write, whose echo looks just like its confirmation.
        """
        if self.answers_reads or any(self._works.values()):
            return
        on_serial = self._config.driver == "modbus-rtu"
        for self.rtu in (True,) if on_serial else (False, True):
            for _ in range(2):  # The first may show an echo, or merely be lost.
                with suppress(NoReplyError):
                    self.read(place, 1)
                    return
        self.rtu = on_serial  # It may yet take writes.

    def identification(self) -> str | None:
        """What the unit says that it is. None if it has no such function."""
        reply = self._ask(43)
        return None if reply.isError() else str(getattr(reply, "information", ""))

    def read(self, place: Place, count: int) -> list[int] | None:
        """None if the unit refuses."""
        reply = self._ask(
            2 if place.is_input else 1 if place.is_coil else 3, place.address, count=count
        )
        values = _values(reply, place, count)
        if reply.isError():
            return None
        if len(values) != count:
            raise self._lost(f"{len(values)} registers came back for {count}")
        return values

    def write(self, place: Place, values: Sequence[int], repeatable: bool = True) -> None:
        """By the function for one value or for several, whichever the unit has.

        After silence nobody knows whether it took effect, so a flash is not `repeatable`.
        """
        one, several = (5, 15) if place.is_coil else (6, 16)
        usual = (one, several) if len(values) == 1 else (several, one)
        failures: list[FaultError] = []
        for function in sorted(usual, key=lambda each: not self._works.get(each, True)):
            try:
                if function == several:
                    self._write(function, place, values)
                else:
                    for offset, value in enumerate(values):
                        self._write(function, Place(place.address + offset, place.is_coil), [value])
            except FaultError as error:
                proven = self._works.setdefault(function, False)
                silent = isinstance(error, NoReplyError)
                if error.fault is not STROBE_REFUSES and not (silent and repeatable and not proven):
                    raise
                failures.append(error)
            else:
                self._works[function] = True
                self.last_setting = (place, values) if repeatable else self.last_setting
                return
        for function in usual:  # Neither did, so this says nothing of either.
            if not self._works[function]:
                del self._works[function]
        raise min(failures, key=lambda error: "no such function" in error.detail)

    def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            with suppress(OSError):
                client.close()  # type: ignore[no-untyped-call]

    def _write(self, function: int, place: Place, values: Sequence[int]) -> None:
        content = [bool(value) if place.is_coil else value for value in values]
        if function in (5, 6):
            reply = self._ask(function, place.address, content[0])
            echoed = _values(reply, place, 1) == content
        else:
            reply = self._ask(function, place.address, content)
            echoed = reply.count == len(content)
        if reply.isError():
            cause = f"no such {_NO_SUCH[reply.exception_code]}"
            raise FaultError(STROBE_REFUSES, f"{place}: {cause}; check [strobe.registers]")
        if reply.address != place.address or not echoed:
            raise self._lost(f"the write to {place} was echoed wrongly")

    def _ask(self, function: int, *arguments: object, **options: int) -> ModbusPDU:
        """The reply to this very function: its data, or a plain no."""
        client, unit = self._client or self._connect(), self._config.unit
        skips_echo = client.transaction.comm_params.handle_local_echo = self.echoes
        self._sent_is_read = function in (1, 2, 3)
        try:
            request = getattr(client, _REQUESTS[function])
            reply: ModbusPDU | None = request(*arguments, device_id=unit, **options)
        except (ModbusException, OSError):
            reply = None
        if reply is None or self.echoes != skips_echo:
            cause = f"no reply from unit {unit}"
            if self._heard and not self._heard.startswith(self._sent):
                cause = (
                    f"the reply {self._heard[:16].hex(' ')} does not fit a request to unit {unit}"
                )
            raise NoReplyError(STROBE_LINK_DOWN, self._lost(cause).detail)
        self.answers_reads |= self._sent_is_read
        if reply.function_code & 0x7F != function:
            raise self._lost(f"function {function} was answered as {reply.function_code}")
        if reply.isError() and reply.exception_code not in _NO_SUCH:
            raise self._lost(f"Modbus exception {reply.exception_code}; is its unit right?")
        return reply

    def _overhear(self, sending: bool, packet: bytes) -> bytes:
        if sending:
            self._sent, self._heard = packet, b""
            return packet
        self._heard = packet
        if self._sent_is_read and not self.answers_reads and packet.startswith(self._sent):
            self.echoes = True
        if not self.rtu and len(packet) > _UNIT_AT:
            # Many units sign each reply as 0 or 255. Over TCP its transaction ID identifies it.
            return packet[:_UNIT_AT] + bytes([self._config.unit]) + packet[_UNIT_AT + 1 :]
        return packet

    def _connect(self) -> _Client:
        config = self._config
        timeout_s = config.timeout_ms / 1000
        # A retry would repeat a write, and so a flash.
        if config.driver == "modbus-tcp":
            self._client = ModbusTcpClient(
                str(config.host),
                framer=FramerType.RTU if self.rtu else FramerType.SOCKET,
                port=config.port,
                timeout=timeout_s,
                retries=0,
                trace_packet=self._overhear,
            )
        else:
            self._client = ModbusSerialClient(
                str(config.serial_port),
                baudrate=config.baud,
                parity=config.parity[0].upper(),
                stopbits=config.stop_bits,
                timeout=timeout_s,
                retries=0,
                trace_packet=self._overhear,
            )
        if not self._client.connect():
            raise self._lost("cannot connect")
        return self._client

    def _lost(self, cause: str) -> FaultError:
        self.close()
        config = self._config
        place = (
            f"{config.host}:{config.port}" if config.driver == "modbus-tcp" else config.serial_port
        )
        return FaultError(STROBE_LINK_DOWN, f"{place}: {cause}")


def _values(reply: ModbusPDU, place: Place, count: int) -> list[int]:
    is_bit = place.is_coil or place.is_input
    return [int(bit) for bit in reply.bits[:count]] if is_bit else [*reply.registers]

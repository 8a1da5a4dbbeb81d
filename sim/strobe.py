"""A strobe controller on Modbus TCP. Its register map is invented, and matches no product."""

import asyncio
import logging
import threading
from collections import deque
from typing import Self, cast

from pymodbus import ModbusDeviceIdentification
from pymodbus.constants import ExcCodes
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

from linesvc.domain.clock import now_s
from sim.faults import SimFault, Switches

MODE, INTENSITY, PULSE_HIGH, PULSE_LOW, FIRE = range(5)
OFF, SOFTWARE, EXTERNAL = range(3)
MAX_INTENSITY = 1000  # Tenths of a percent.
NOMINAL_INTENSITY = 800
MAX_PULSE_US = 500_000
_SIGNATURE_ADDRESS = 0xFF00

logging.getLogger("pymodbus.logging").setLevel(logging.CRITICAL + 1)


class StrobeServer:
    """`ever_used` turns true at the first write: until then the line may have another light."""

    def __init__(self, faults: Switches, port: int = 0) -> None:
        self.port = port
        self.ever_used = False
        self._faults = faults
        self._registers = [0] * (FIRE + 1)
        self._pulses: deque[tuple[float, float]] = deque(maxlen=8)

    def __enter__(self) -> Self:
        self._loop = asyncio.new_event_loop()
        try:
            self._server = self._loop.run_until_complete(self._listen())
        except RuntimeError:
            self._loop.close()
            raise OSError(f"the simulated strobe cannot listen on port {self.port}") from None
        self._thread = threading.Thread(target=self._loop.run_forever, name="strobe", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        stopping = self._server.shutdown()  # type: ignore[no-untyped-call]
        asyncio.run_coroutine_threadsafe(stopping, self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @property
    def brightness(self) -> float:
        """The light's strength; 1 at the default intensity."""
        return self._registers[INTENSITY] / NOMINAL_INTENSITY

    def lit(self, at_s: float) -> bool:
        if SimFault.STROBE_DEAD in self._faults:
            return False
        if self._registers[MODE] == EXTERNAL:
            return True
        return any(start_s <= at_s <= end_s for start_s, end_s in self._pulses.copy())

    async def _listen(self) -> ModbusTcpServer:
        blocks = [
            SimData(0, count=len(self._registers), values=0, datatype=DataType.REGISTERS),
            SimData(_SIGNATURE_ADDRESS, values="SIMU", datatype=DataType.STRING, readonly=True),
        ]
        names = {
            "VendorName": "linesvc",
            "ProductCode": "Simulated strobe",
            "MajorMinorRevision": "1",
        }
        server = ModbusTcpServer(
            SimDevice(1, blocks, action=self._on_access),
            address=("127.0.0.1", self.port),
            identity=ModbusDeviceIdentification(info_name=names),  # type: ignore[no-untyped-call]
            trace_packet=self._through_cable,
        )
        await server.serve_forever(background=True)
        self.port = cast(asyncio.Server, server.transport).sockets[0].getsockname()[1]
        return server

    def _through_cable(self, sending: bool, packet: bytes) -> bytes:
        return b"" if SimFault.STROBE_LINK_DOWN in self._faults else packet

    async def _on_access(
        self,
        function: int,
        first: int,
        address: int,
        count: int,
        shown: list[int],
        written: list[int] | list[bool] | None,
    ) -> ExcCodes | None:
        if written:
            if address == MODE and written[0] not in (OFF, SOFTWARE, EXTERNAL):
                return ExcCodes.ILLEGAL_VALUE
            self._write(address, written)
        elif function in (3, 4):  # A write comes by a second time, to fetch its echo.
            shown[: len(self._registers)] = self._registers
        return None

    def _write(self, address: int, words: list[int] | list[bool]) -> None:
        self.ever_used = True
        registers = self._registers.copy()
        registers[address : address + len(words)] = words
        # Like many controllers, it clamps a setting and does not say so.
        registers[INTENSITY] = min(registers[INTENSITY], MAX_INTENSITY)
        pulse_us = min(registers[PULSE_HIGH] << 16 | registers[PULSE_LOW], MAX_PULSE_US)
        registers[PULSE_HIGH], registers[PULSE_LOW] = divmod(pulse_us, 65536)
        if registers[FIRE] and registers[MODE] == SOFTWARE:
            start_s = now_s()
            self._pulses.append((start_s, start_s + pulse_us / 1e6))
        registers[FIRE] = 0
        self._registers = registers

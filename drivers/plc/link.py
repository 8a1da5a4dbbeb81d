"""One S7 connection to one data block, with every call bounded in time."""

import asyncio
import contextlib
import struct
from collections.abc import Coroutine
from typing import Any, TypeVar

from snap7.async_client import AsyncClient
from snap7.error import S7Error, S7ProtocolError

from linesvc.config.plc import PlcConfig
from linesvc.domain import faults
from linesvc.domain.faults import FaultError

_T = TypeVar("_T")

_PUT_GET_REFUSED = 0x8104
_LINK_ERRORS = (S7Error, OSError, struct.error)


class S7Link:
    """Uses snap7's async client, because nothing bounds a request of its blocking one."""

    def __init__(self, config: PlcConfig) -> None:
        self._config = config
        self._client = AsyncClient()
        self._loop = asyncio.new_event_loop()

    def connect(self) -> None:
        config = self._config
        try:
            self._run(self._client.connect(config.host, config.rack, config.slot, config.port))
        except _LINK_ERRORS as error:
            self.disconnect()
            # A CPU accepts the TCP connection, and drops it on reading a slot that it lacks.
            if any(sign in str(error) for sign in ("closed by peer", "Receive error", "COTP CC")):
                detail = f"rack {config.rack}, slot {config.slot}"
                raise FaultError(faults.PLC_WRONG_SLOT, detail) from None
            raise self._link_down(error) from None

    def read(self, start: int, size: int) -> bytes:
        return bytes(self._access(self._client.db_read(self._config.db, start, size)))

    def write(self, start: int, data: bytes) -> None:
        self._access(self._client.db_write(self._config.db, start, bytearray(data)))

    def disconnect(self) -> None:
        with contextlib.suppress(*_LINK_ERRORS):
            self._run(self._client.disconnect())

    def close(self) -> None:
        if not self._loop.is_closed():
            self.disconnect()
            self._loop.close()

    def _access(self, request: Coroutine[Any, Any, _T]) -> _T:
        try:
            return self._run(request)
        except S7ProtocolError as error:
            if error.error_code == _PUT_GET_REFUSED:
                raise FaultError(faults.PLC_PUT_GET_OFF) from None
            raise FaultError(faults.PLC_BLOCK_UNUSABLE, f"DB{self._config.db}") from None
        except _LINK_ERRORS as error:
            raise self._link_down(error) from None

    def _run(self, request: Coroutine[Any, Any, _T]) -> _T:
        async def bounded() -> _T:
            async with asyncio.timeout(self._config.timeout_ms / 1000):
                return await request

        return self._loop.run_until_complete(bounded())

    def _link_down(self, error: Exception) -> FaultError:
        timed_out = isinstance(error, TimeoutError)
        cause = "no reply in time" if timed_out else "connection refused or lost"
        address = f"{self._config.host}:{self._config.port}"
        return FaultError(faults.PLC_LINK_DOWN, f"{address}, {cause}")

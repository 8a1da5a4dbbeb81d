"""One S7 connection, with every call bounded in time."""

import asyncio
import contextlib
import re
import socket
import struct
import sys
from collections.abc import Coroutine
from typing import Any, TypeVar

from snap7.async_client import AsyncClient, AsyncISOTCPConnection
from snap7.datatypes import S7Area, S7WordLen
from snap7.error import S7ConnectionError, S7Error, S7ProtocolError
from snap7.type import Area

from linesvc.config.plc import PlcConfig
from linesvc.config.s7_address import Address
from linesvc.domain import faults
from linesvc.domain.faults import FaultError

_T = TypeVar("_T")

# Basic, OP, and last of all PG: a CPU may have just one of those, which its programmer needs.
_CONNECTION_TYPES = (3, 2, 1)
# Errors in a reply's header: no PUT/GET, access to the object refused, a password is needed.
_NO_ACCESS = (0x8104, 0x8703, 0xD241)
_NO_WRITING = 0x8304
_PAST_ANY_BLOCK = 0xFFFF
_END_OF_REPLY = 0x80
_AREAS = {"DB": Area.DB, "M": Area.MK, "I": Area.PE, "Q": Area.PA}
_NO_LINGERING = struct.pack("HH" if sys.platform == "win32" else "ii", 1, 0)
_LINK_ERRORS = (S7Error, OSError, struct.error)

# snap7 tells these apart by its words alone.
_REFUSED = re.compile("closed by peer|Receive error|COTP CC")
_NOT_S7 = re.compile("TPKT")
_ITEM_REFUSED = re.compile("operation failed|truncated")


class _Connection(AsyncISOTCPConnection):
    """RFC 1006 lets a reply come in pieces, some of them empty. snap7 takes each for a whole."""

    def drop_unsent_on_close(self) -> None:
        """Or the system would go on sending a write that timed out, whenever the link returns."""
        assert self._writer
        link = self._writer.get_extra_info("socket")
        link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _NO_LINGERING)

    async def receive_data(self) -> bytes:
        reply = b""
        while True:
            version, size = struct.unpack(">BxH", await self._recv_exact(4))
            if version != 3 or size < 7:
                raise S7ConnectionError("Invalid TPKT")
            piece = await self._recv_exact(size - 4)
            if piece[1] != self.COTP_DT:
                raise S7ConnectionError("Connection closed by peer")
            reply += piece[1 + piece[0] :]
            if piece[2] & _END_OF_REPLY and reply:
                return reply


class S7Link:
    """Uses snap7's async client, because nothing bounds a request of its blocking one."""

    def __init__(self, config: PlcConfig) -> None:
        self._config = config
        self._db = config.db or 0
        self._client = AsyncClient()
        self._loop = asyncio.new_event_loop()

    def connect(self) -> None:
        for connection_type in _CONNECTION_TYPES:
            try:
                return self._run(self._connect_as(connection_type))
            except _LINK_ERRORS as error:
                self.disconnect()
                # A CPU takes the TCP connection, and only then finds no such slot or no room.
                code = _header_error(error)
                if not (_REFUSED.search(str(error)) or (code and code not in _NO_ACCESS)):
                    raise self._named(error) from None
        detail = f"rack {self._config.rack}, slot {self._config.slot}"
        raise FaultError(faults.PLC_WRONG_SLOT, detail)

    def read(self, start: int, size: int) -> bytes:
        """From the function block's data."""
        return self.read_at(Address("DB", self._db, start, size))

    def write(self, start: int, data: bytes) -> None:
        self.write_at(Address("DB", self._db, start, len(data)), data)

    def read_at(self, place: Address) -> bytes:
        request = self._client.read_area(_AREAS[place.area], place.db, place.byte, place.size)
        try:
            return bytes(self._run(request))
        except _LINK_ERRORS as error:
            raise self._named(error) from None

    def write_at(self, place: Address, data: bytes) -> None:
        try:
            self._run(self._write(place, data))
        except _LINK_ERRORS as error:
            if code := _header_error(error):
                raise FaultError(faults.PLC_READ_ONLY, f"S7 error 16#{code:04X}") from None
            if _ITEM_REFUSED.search(str(error)):
                raise FaultError(faults.PLC_READ_ONLY, f"{place.area}{place.db or ''}") from None
            raise self._named(error) from None

    def probe_writing(self) -> None:
        """Write where no block has a byte. Only a refusal of writing as such counts."""
        try:
            self._run(self._client.db_write(self._db, _PAST_ANY_BLOCK, bytearray(1)))
        except _LINK_ERRORS as error:
            if (code := _header_error(error)) in (*_NO_ACCESS, _NO_WRITING):
                raise FaultError(faults.PLC_READ_ONLY, f"S7 error 16#{code:04X}") from None
            if not isinstance(error, S7ProtocolError):
                self.disconnect()  # A reply may still be on its way.

    def disconnect(self) -> None:
        with contextlib.suppress(*_LINK_ERRORS):
            self._run(self._client.disconnect())

    def close(self) -> None:
        if not self._loop.is_closed():
            self.disconnect()
            self._loop.close()

    async def _connect_as(self, connection_type: int) -> None:
        config, client = self._config, self._client
        tsap = connection_type << 8 | config.rack << 5 | config.slot
        client.connection = connection = _Connection(config.host, config.port, remote_tsap=tsap)
        await connection.connect()
        connection.drop_unsent_on_close()
        await client._setup_communication()
        client.connected = True

    async def _write(self, place: Address, data: bytes) -> None:
        """snap7's own calls write a bit's whole byte, and could undo a neighbor's change."""
        client, area = self._client, S7Area(_AREAS[place.area])
        if place.bit is None:
            kind, start = S7WordLen.BYTE, place.byte
        else:
            kind, start = S7WordLen.BIT, 8 * place.byte + place.bit
        request = client.protocol.build_write_request(area, place.db, start, kind, data)
        client.protocol.check_write_response(await client._send_receive(request))

    def _run(self, request: Coroutine[Any, Any, _T]) -> _T:
        async def bounded() -> _T:
            async with asyncio.timeout(self._config.timeout_ms / 1000):
                return await request

        return self._loop.run_until_complete(bounded())

    def _named(self, error: Exception) -> FaultError:
        address, code = f"{self._config.host}:{self._config.port}", _header_error(error)
        if code:
            fault = faults.PLC_PUT_GET_OFF if code in _NO_ACCESS else faults.PLC_BAD_REPLY
            return FaultError(fault, f"S7 error 16#{code:04X}")
        if _ITEM_REFUSED.search(str(error)):
            return FaultError(faults.PLC_BLOCK_UNUSABLE, f"DB{self._config.db}")
        if isinstance(error, S7ProtocolError | struct.error) or _NOT_S7.search(str(error)):
            return FaultError(faults.PLC_BAD_REPLY, f"{address} does not answer in S7")
        timed_out = isinstance(error, TimeoutError)
        cause = "no reply in time" if timed_out else "connection refused or lost"
        return FaultError(faults.PLC_LINK_DOWN, f"{address}, {cause}")


def _header_error(error: Exception) -> int | None:
    return error.error_code if isinstance(error, S7ProtocolError) else None

"""The producer's data stream: the consumer's buffers, filled from the camera's socket."""

import ctypes
import struct
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from genicam.gentl import BUFFER_INFO_CMD_LIST as BUFFER
from genicam.gentl import EVENT_INFO_CMD_LIST as EVENT
from genicam.gentl import EVENT_TYPE_LIST, PAYLOADTYPE_INFO_IDS, PIXELFORMAT_NAMESPACE_IDS
from genicam.gentl import GC_ERROR_LIST as ERR
from genicam.gentl import STREAM_INFO_CMD_LIST as STREAM

from sim.camera import abi
from sim.camera.abi import GenTLError, Info, Int, Word, export, size_t, uint64
from sim.camera.features import PIXEL_FORMATS
from sim.camera.wire import Connection, Fate, Header

_EVENT_HANDLE = 100
_NEW_BUFFER = struct.Struct("QQ")  # The buffer's handle, and the consumer's own pointer.


@dataclass
class _Buffer:
    """Its address serves as its handle."""

    size: int
    private: int
    info: dict[int, Info] = field(default_factory=dict)


class DataStream:
    """Has no thread: it reads the socket whenever the consumer asks for news."""

    def __init__(self) -> None:
        self.port = 0
        self.about: dict[str, Any] = {}
        self.has_chunks = False
        self._link: Connection | None = None
        self._buffers: dict[int, _Buffer] = {}
        self._empty: deque[int] = deque()
        self._filled: deque[int] = deque()
        self._frames = 0

    @export("DSAnnounceBuffer")
    def announce(self, _: Word, address: Word, size: Word, private: Word, out: Word) -> None:
        self._buffers[address] = _Buffer(size, private)
        abi.put(out, "Q", address)

    @export("DSRevokeBuffer")
    def revoke(self, _: Word, handle: Word, address_out: Word, private_out: Word) -> None:
        abi.put(address_out, "Q", handle)
        abi.put(private_out, "Q", self._buffers.pop(handle).private)

    @export("DSQueueBuffer")
    def queue(self, _: Word, handle: Word) -> None:
        self._empty.append(handle)

    @export("DSFlushQueue", "EventFlush")
    def flush(self) -> None:
        self._empty.clear()
        self._filled.clear()

    @export("DSStartAcquisition")
    def start(self) -> None:
        self._link = Connection(self.port, "stream")

    @export("DSStopAcquisition")
    def stop(self) -> None:
        if self._link:
            self._link.close()
        self._link = None

    @export("DSClose")
    def close(self) -> None:
        self.stop()
        self.flush()
        self._buffers.clear()

    @export("DSGetInfo")
    def get_info(self, _: Word, key: Int, type_out: Word, out: Word, size_out: Word) -> None:
        if key == STREAM.STREAM_INFO_NUM_AWAIT_DELIVERY:
            self._receive(0)
        abi.put_info(self.info() | abi.failing(self.about, STREAM), key, type_out, out, size_out)

    def info(self) -> dict[int, Info]:
        return {
            STREAM.STREAM_INFO_ID: "stream",
            STREAM.STREAM_INFO_TLTYPE: "Custom",
            STREAM.STREAM_INFO_DEFINES_PAYLOADSIZE: False,
            STREAM.STREAM_INFO_IS_GRABBING: self._link is not None,
            STREAM.STREAM_INFO_BUF_ANNOUNCE_MIN: size_t(1),
            STREAM.STREAM_INFO_NUM_ANNOUNCED: size_t(len(self._buffers)),
            STREAM.STREAM_INFO_NUM_AWAIT_DELIVERY: size_t(len(self._filled)),
        }

    @export("DSGetBufferInfo")
    def get_buffer_info(
        self, _: Word, handle: Word, key: Int, type_out: Word, out: Word, size_out: Word
    ) -> None:
        buffer = self._buffers[handle]
        place = {
            BUFFER.BUFFER_INFO_BASE: abi.pointer(handle),
            BUFFER.BUFFER_INFO_SIZE: size_t(buffer.size),
        }
        table = place | buffer.info | abi.failing(self.about, BUFFER)
        abi.put_info(table, key, type_out, out, size_out)

    @export("GCRegisterEvent")
    def register_event(self, _: Word, kind: Int, out: Word) -> None:
        if kind != EVENT_TYPE_LIST.EVENT_NEW_BUFFER:
            raise GenTLError(ERR.GC_ERR_NOT_IMPLEMENTED)
        abi.put(out, "Q", _EVENT_HANDLE)

    @export("EventGetInfo")
    def get_event_info(self, _: Word, key: Int, type_out: Word, out: Word, size_out: Word) -> None:
        table = {
            EVENT.EVENT_EVENT_TYPE: abi.int32(EVENT_TYPE_LIST.EVENT_NEW_BUFFER),
            EVENT.EVENT_NUM_IN_QUEUE: size_t(len(self._filled)),
            EVENT.EVENT_SIZE_MAX: size_t(_NEW_BUFFER.size),
            EVENT.EVENT_INFO_DATA_SIZE_MAX: size_t(_NEW_BUFFER.size),
        }
        abi.put_info(table, key, type_out, out, size_out)

    @export("EventGetData")
    def get_event(self, _: Word, out: Word, size_out: Word, timeout_ms: Word) -> None:
        if not self._filled:
            self._receive(timeout_ms / 1000)
        if not self._filled:
            raise GenTLError(ERR.GC_ERR_TIMEOUT)
        handle = self._filled.popleft()
        abi.put_bytes(out, size_out, _NEW_BUFFER.pack(handle, self._buffers[handle].private))

    def _receive(self, wait_s: float) -> None:
        try:
            if self._link and self._empty and (header := self._link.next_header(wait_s)):
                self._fill(self._link, header)
        except OSError:
            self.stop()  # To a real producer too, an unplugged camera is merely silent.

    def _fill(self, link: Connection, header: Header) -> None:
        address = self._empty[0]
        buffer = self._buffers[address]
        size = header.size
        if size > buffer.size:
            raise OSError("the frame is larger than the buffer")
        link.read_into(memoryview((ctypes.c_char * size).from_address(address)).cast("B"))
        self._frames += 1
        pixel_format = PIXEL_FORMATS[header.format_name]
        buffer.info = {
            BUFFER.BUFFER_INFO_SIZE_FILLED: size_t(size),
            BUFFER.BUFFER_INFO_IS_INCOMPLETE: header.fate != Fate.WHOLE,
            BUFFER.BUFFER_INFO_CONTAINS_CHUNKDATA: self.has_chunks,
            BUFFER.BUFFER_INFO_PAYLOADTYPE: size_t(PAYLOADTYPE_INFO_IDS.PAYLOAD_TYPE_IMAGE),
            BUFFER.BUFFER_INFO_WIDTH: size_t(header.width),
            BUFFER.BUFFER_INFO_HEIGHT: size_t(header.height),
            BUFFER.BUFFER_INFO_XPADDING: size_t(header.padding),
            BUFFER.BUFFER_INFO_FRAMEID: uint64(self._frames % 65536),
            BUFFER.BUFFER_INFO_PIXELFORMAT: uint64(pixel_format),
            BUFFER.BUFFER_INFO_PIXELFORMAT_NAMESPACE: uint64(
                PIXELFORMAT_NAMESPACE_IDS.PIXELFORMAT_NAMESPACE_PFNC_32BIT
            ),
        }
        if header.ticks:
            buffer.info[BUFFER.BUFFER_INFO_TIMESTAMP] = uint64(header.ticks)
        self._filled.append(self._empty.popleft())

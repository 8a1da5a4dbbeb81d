"""Finds records in the bytes of a database that SQLite can no longer find its way through.

A body is JSON. A short one lies within one page, and is found wherever it lies. A long one goes on
in a chain of overflow pages, as "Database File Format" on sqlite.org describes.
"""

import json
import mmap
import os
import re
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from typing import BinaryIO

_BODY_START = re.compile(rb'\{"result_id":"([\w.-]{1,64})"')
_PAGE_BYTES = 4096
_TABLE_LEAF = b"\x0d"
_MOST_LOCAL_BYTES = _PAGE_BYTES - 35  # A longer row overflows.
_LEAST_LOCAL_BYTES = (_PAGE_BYTES - 12) * 32 // 255 - 23
_LONGEST_ROW_BYTES = 10_000_000
_LOG_HEADER_BYTES = 32
_FRAME_HEADER = struct.Struct(">I4x8s8x")  # The page's number, and the salt of its log.

_Pages = dict[int, tuple[mmap.mmap, int]]
"""By its number, where the latest image of each page begins."""


def carve(files: Iterable[BinaryIO], wanted: Callable[[str], bool]) -> Iterator[str]:
    """The bodies of the `wanted` result IDs, in any of their versions.

    `files` are the database and then its write-ahead log.
    """
    with ExitStack() as stack:
        pages: _Pages = {}
        for file in files:
            if os.fstat(file.fileno()).st_size:
                data = stack.enter_context(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
                yield from _bodies(data, _PAGE_BYTES, wanted)
                pages |= _logged_pages(data) if file.name.endswith("-wal") else _pages(data)
        for number in pages:
            for row in _long_rows(_page(pages, number), pages):
                yield from _bodies(row, len(row), wanted)


def _bodies(data: mmap.mmap | bytes, longest: int, wanted: Callable[[str], bool]) -> Iterator[str]:
    for start, result_id in ((m.start(), m[1].decode()) for m in _BODY_START.finditer(data)):
        if wanted(result_id):
            text = data[start : start + longest].decode(errors="replace")
            with suppress(ValueError):
                yield text[: json.JSONDecoder().raw_decode(text)[1]]


def _pages(data: mmap.mmap) -> _Pages:
    return {number: (data, at) for number, at in enumerate(range(0, len(data), _PAGE_BYTES), 1)}


def _logged_pages(log: mmap.mmap) -> _Pages:
    """Frames with another salt are left over from before the log last started over."""
    pages, frame_bytes = {}, _FRAME_HEADER.size + _PAGE_BYTES
    for at in range(_LOG_HEADER_BYTES, len(log) - frame_bytes + 1, frame_bytes):
        number, salt = _FRAME_HEADER.unpack_from(log, at)
        if salt == log[16:24]:
            pages[number] = log, at + _FRAME_HEADER.size
    return pages


def _page(pages: _Pages, number: int) -> bytes:
    data, at = pages[number]
    return data[at : at + _PAGE_BYTES]


def _long_rows(page: bytes, pages: _Pages) -> Iterator[bytes]:
    """Only those that the page still lists: a deleted row's chain may now be another's."""
    if page.startswith(_TABLE_LEAF):
        with suppress(struct.error):
            for at in struct.unpack_from(f">{int.from_bytes(page[3:5])}H", page, 8):
                with suppress(LookupError):
                    size, at = _varint(page, at)
                    if _MOST_LOCAL_BYTES < size < _LONGEST_ROW_BYTES:
                        _row_id, at = _varint(page, at)
                        yield _joined(page[at:], size, pages)


def _joined(cell: bytes, size: int, pages: _Pages) -> bytes:
    local = _LEAST_LOCAL_BYTES + (size - _LEAST_LOCAL_BYTES) % (_PAGE_BYTES - 4)
    local = local if local <= _MOST_LOCAL_BYTES else _LEAST_LOCAL_BYTES
    parts, link = [cell[:local]], cell[local : local + 4]
    for _ in range(local, size, _PAGE_BYTES - 4):
        page = _page(pages, int.from_bytes(link))
        link = page[:4]
        parts.append(page[4:])
    return b"".join(parts)[:size]


def _varint(page: bytes, at: int) -> tuple[int, int]:
    """Its value, and where it ends."""
    value = 0
    while page[at] & 0x80:
        value, at = value << 7 | page[at] & 0x7F, at + 1
    return value << 7 | page[at], at + 1

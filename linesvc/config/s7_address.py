"""Siemens addresses as engineers type them: DB7.DBX10.0, %MW20, E 0.1, P#DB7.DBX12.0 BYTE 20."""

import re
from typing import Literal, NamedTuple

Area = Literal["DB", "M", "I", "Q"]

_AREAS: dict[str, Area] = {"M": "M", "I": "I", "E": "I", "Q": "Q", "A": "Q"}  # English and German.
_SIZES = {"B": 1, "W": 2, "D": 4}
_LAST_BYTE = _LAST_BLOCK = 65535
_MOST_CHARACTERS = 200  # So that one request reads them.
_ADDRESS = re.compile(
    r"(?:P#)?%?(?:DB(?P<db>\d+)\.%?DB|(?P<area>[MIEQA]))(?P<width>[XBWD])?"
    r"(?P<byte>\d+)(?:\.(?P<bit>\d+))?(?:(?:BYTE|CHAR)(?P<count>\d+))?",
    re.ASCII,
)


class Address(NamedTuple):
    """`size` bytes from `byte` on, or else one `bit` of that byte. `db` is 0 outside a block."""

    area: Area
    db: int
    byte: int
    size: int = 1
    bit: int | None = None

    def overlaps(self, other: "Address") -> bool:
        if (self.area, self.db) != (other.area, other.db):
            return False
        if self.byte == other.byte and None not in (self.bit, other.bit):
            return self.bit == other.bit
        return self.byte < other.byte + other.size and other.byte < self.byte + self.size


class Text(NamedTuple):
    """Where a barcode lies. Of a STRING, whose size only the PLC knows, that is its least."""

    address: Address
    is_string: bool


def bit_at(text: str) -> Address:
    address, count = _parse(text)
    if address.bit is None or count:
        raise ValueError("must be a bit, such as DB7.DBX10.0 or M20.3")
    return address


def number_at(text: str) -> Address:
    address, count = _parse(text)
    if address.bit is not None or count:
        raise ValueError("must be a byte, word or double word, such as DB7.DBW14 or MW20")
    return address


def bit_or_number_at(text: str) -> Address:
    return (number_at if _parse(text)[0].bit is None else bit_at)(text)


def text_at(text: str) -> Text:
    """TIA Portal shows a STRING's place as a pointer to its first bit."""
    address, count = _parse(text)
    if address.bit or address.size > 1 or count > _MOST_CHARACTERS:
        raise ValueError(
            "must be the first byte of a STRING, such as DB7.DBB12, or an array of up to "
            f"{_MOST_CHARACTERS} characters, such as P#DB7.DBX12.0 BYTE 20"
        )
    return Text(address._replace(size=count or 3, bit=None), is_string=not count)


def _parse(text: str) -> tuple[Address, int]:
    """Also gives the length of an array, or 0."""
    match = _ADDRESS.fullmatch("".join(text.upper().split()))
    if not match or (match["bit"] is None) != (match["width"] in _SIZES):
        raise ValueError(
            "must be an absolute address in DB, M, I or Q, such as DB7.DBX10.0, DB7.DBW14 or "
            "M20.3; a tag's name cannot be used"
        )
    db, byte, bit = int(match["db"] or 0), int(match["byte"]), int(match["bit"] or 0)
    if bit > 7:
        raise ValueError("a bit's number runs from 0 to 7")
    if byte > _LAST_BYTE or (match["db"] and not 1 <= db <= _LAST_BLOCK):
        raise ValueError(f"no PLC has such a block or byte; both end at {_LAST_BYTE}")
    area, size = _AREAS.get(match["area"], "DB"), _SIZES.get(match["width"], 1)
    return Address(area, db, byte, size, bit if match["bit"] else None), int(match["count"] or 0)

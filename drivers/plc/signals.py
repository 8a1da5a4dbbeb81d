"""The handshake's signals by name. Nothing else in the PLC is ever written."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from drivers.plc.link import S7Link
from linesvc.config.plc import Signals
from linesvc.config.s7_address import Address
from linesvc.domain import faults
from linesvc.domain.barcode import bare_barcode
from linesvc.domain.faults import FaultError

_LONGEST_READ = 200  # One reply at the smallest PDU, of 240 bytes.
# The simulator names itself in a block whose number no CPU gives to a user's program.
_SIGNATURE_AT, _SIGNATURE = Address("DB", 65535, 0, 4), b"SIMU"


class PlcSignals:
    """`values` are those of the last `read`, and of the writes since.

    After a fault the link is closed, unless the CPU only refused to be written to.
    """

    def __init__(self, config: Signals, link: S7Link) -> None:
        self.values: dict[str, int] = {}
        self.simulated = False
        self.addresses = config.addresses
        self._config = config
        self._link = link
        self._spans = _spans(self.addresses)
        self._text = config.barcode_text
        self._connected = False

    def read(self) -> None:
        """The trigger first: whatever the PLC wrote ahead of it is then seen too."""
        if not self._connected:
            self._connect()
        for span, names in self._spans:
            data = self._read(span, *names)
            for name in names:
                place = self.addresses[name]
                number = int.from_bytes(data[place.byte - span.byte :][: place.size])
                self.values[name] = number if place.bit is None else number >> place.bit & 1

    def barcode(self) -> str:
        """Bare, and empty if the PLC holds none."""
        if self._text is None:
            return ""
        data = self._read(self._text.address, "barcode")
        if self._text.is_string:
            data = self._characters_of(data, self._text.address)
        else:
            data = data.partition(b"\0")[0]
        return bare_barcode(data.decode("latin-1"))

    def write(self, name: str, value: int) -> None:
        """A bit is written as a bit, so that its neighbors in the byte are left alone."""
        if not self._connected:
            raise FaultError(faults.PLC_LINK_DOWN)
        place = self.addresses[name]
        value %= 256**place.size if place.bit is None else 2
        with self._closing_on_fault():
            self._link.write_at(place, value.to_bytes(place.size))
        self.values[name] = value

    def close(self) -> None:
        self._link.close()

    def _characters_of(self, string: bytes, place: Address) -> bytes:
        """A STRING is its room, its length, and then its characters."""
        room, length = string[:2]
        is_overfull = 0 < room < length
        if length > len(string) - 2 and not is_overfull:  # Its room was not set when we connected.
            string = self._read(place._replace(size=2 + length), "barcode")
        characters = string[2 : 2 + length]
        # Read as a STRING, an array would give a code that lacks its first two characters.
        if string[:2].isalnum() and (is_overfull or b"\0" in characters):
            detail = (
                f"barcode ({self._config.barcode}) is no STRING; "
                "write an array of characters with its length, as in P#DB7.DBX12.0 BYTE 20"
            )
            raise FaultError(faults.PLC_BAD_SIGNAL, detail)
        return b"" if is_overfull else characters

    def _connect(self) -> None:
        with self._closing_on_fault():
            self._link.connect()
            try:
                self.simulated = self._link.read_at(_SIGNATURE_AT) == _SIGNATURE
            except FaultError as error:
                if error.fault is faults.PLC_LINK_DOWN:
                    raise
                self.simulated = False
        self._text = text = self._config.barcode_text
        if text and text.is_string:
            room = self._read(text.address, "barcode")[0]
            whole = text.address._replace(size=2 + max(room, 1))
            with self._closing_on_fault():
                for overlap in self._config.overlaps(whole):
                    raise FaultError(faults.PLC_BAD_SIGNAL, f"{overlap}, in a STRING[{room}]")
            self._text = text._replace(address=whole._replace(size=min(whole.size, _LONGEST_READ)))
        self._connected = True

    def _read(self, place: Address, *names: str) -> bytes:
        with self._closing_on_fault():
            try:
                return self._link.read_at(place)
            except FaultError as error:
                if error.fault is not faults.PLC_BLOCK_UNUSABLE:
                    raise
                named = ", ".join(f"{name} ({getattr(self._config, name)})" for name in names)
                detail = f"the PLC has no {'place for all of' if names[1:] else 'such'} {named}"
                raise FaultError(faults.PLC_BAD_SIGNAL, detail) from None

    @contextmanager
    def _closing_on_fault(self) -> Iterator[None]:
        try:
            yield
        except FaultError as error:
            if error.fault is not faults.PLC_READ_ONLY:
                self._connected = False
                self._link.disconnect()
            raise


def _spans(addresses: Mapping[str, Address]) -> list[tuple[Address, list[str]]]:
    """As few reads as cover the signals, each with the names that it brings."""
    spans: list[tuple[Address, list[str]]] = []
    for name, place in addresses.items():
        for at, (span, names) in enumerate(spans):
            start = min(span.byte, place.byte)
            size = max(span.byte + span.size, place.byte + place.size) - start
            if (span.area, span.db) == (place.area, place.db) and size <= _LONGEST_READ:
                spans[at] = span._replace(byte=start, size=size), [*names, name]
                break
        else:
            spans.append((place._replace(bit=None), [name]))
    return spans

"""The [plc] table. No address has a default."""

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from linesvc.config.fields import Host, Port
from linesvc.config.modbus import ModbusUnit, Word
from linesvc.config.s7_address import Address, Text, bit_at, bit_or_number_at, number_at, text_at
from linesvc.domain.section import Section

OUTPUTS = (
    "ready",
    "done",
    "ok",
    "not_ok",
    "counter_echo",
    "verdict",
    "reason",
    "alarm",
    "heartbeat",
)
"""The signals that the station writes. The PLC writes the others."""

_NEEDS = {
    "counter": ("trigger",),
    "counter_echo": ("counter",),
    "route": ("route_counter", "reset"),
    "route_counter": ("route", "counter"),
}


def _read_by(parse: Callable[[str], object]) -> AfterValidator:
    return AfterValidator(lambda text: parse(text) and text.strip())


_Bit = Annotated[str, _read_by(bit_at)]
_Number = Annotated[str, _read_by(number_at)]


class Signals(Section):
    """Where the plant's own PLC program keeps the handshake."""

    trigger: _Bit | None = None
    """From the PLC: a tire is at the beam. Needed, unless there is a `[plc.photo_eye]`"""
    barcode: Annotated[str, _read_by(text_at)] | None = None
    """From the PLC: that tire's code. Needed, unless there is a `[plc.reader]`"""
    ready: _Bit
    """To the PLC: the station can inspect"""
    done: _Bit
    """To the PLC: the answer is there"""
    ok: _Bit
    """To the PLC: release this tire"""
    not_ok: _Bit | None = None
    """To the PLC: divert this tire"""
    counter: _Number | None = None
    """From the PLC: one more for each tire"""
    counter_echo: _Number | None = None
    """To the PLC: the counter of the tire that is answered"""
    verdict: _Number | None = None
    """To the PLC: 1 PASS, 2 REJECT, 3 UNINSPECTED"""
    reason: _Number | None = None
    """To the PLC: the first reason's code, or 0"""
    alarm: _Number | None = None
    """To the PLC: the most pressing alarm's number, or 0"""
    heartbeat: Annotated[str, _read_by(bit_or_number_at)] | None = None
    """To the PLC: a bit or a word that changes four times a second"""
    bypass: _Bit | None = None
    """From the PLC: every tire is released"""
    reset: _Bit | None = None
    """From the PLC: the reset button"""
    route: _Number | None = None
    """From the PLC: 1 released, 2 diverted, 3 bypassed, 4 divert failed"""
    route_counter: _Number | None = None
    """From the PLC: the counter of the tire that took this route"""

    @property
    def addresses(self) -> dict[str, Address]:
        """Of each signal that is wired, but the barcode. The trigger comes first."""
        return {name: bit_or_number_at(text) for name, text in self if text and name != "barcode"}

    @property
    def barcode_text(self) -> Text | None:
        return text_at(self.barcode) if self.barcode else None

    def overlaps(self, barcode: Address | None) -> Iterator[str]:
        places = self.addresses | ({"barcode": barcode} if barcode else {})
        for (name, place), (other, other_place) in combinations(places.items(), 2):
            if place.overlaps(other_place):
                yield f"{name} ({getattr(self, name)}) and {other} ({getattr(self, other)}) overlap"

    @model_validator(mode="after")
    def _can_work(self) -> Self:
        places, text = self.addresses, self.barcode_text
        if overlaps := list(self.overlaps(text.address if text else None)):
            raise ValueError("; ".join(overlaps))
        for name, place in places.items():
            if name in OUTPUTS and place.area == "I":
                raise ValueError(f"{name} is an input, which the CPU overwrites; use DB, M or Q")
            if missing := [each for each in _NEEDS.get(name, ()) if each not in places]:
                raise ValueError(f"{name} needs {' and '.join(missing)}")
        if len({place.size for name, place in places.items() if "counter" in name}) > 1:
            raise ValueError("counter, counter_echo and route_counter must be of one size")
        if "alarm" in places and places["alarm"].size < 2:
            raise ValueError("alarm needs a word")
        return self


class PhotoEye(ModbusUnit):
    """In place of the signal `trigger`."""

    driver: Literal["modbus-tcp", "modbus-rtu"] = "modbus-tcp"
    """How its I/O module is reached"""
    input: Word
    """The discrete input, counted from 0 (10001 is 0)"""
    inverted: bool = False
    """The input is on while the beam is clear"""
    debounce_ms: Annotated[float, Field(ge=10, le=5000)] = 100
    """After a shorter gap, the beam is taken to be broken by the same tire"""
    longest_break_ms: Annotated[float, Field(ge=50, le=120_000)]
    """Longer than the largest tire breaks the beam, and shorter than two of the smallest"""
    least_gap_mm: Annotated[float, Field(ge=0, le=1000)] = 80
    """A tire with another nearer than this in its picture is UNINSPECTED"""
    hold_ms: Annotated[float, Field(ge=20, le=2000)] = 200
    """For how long the answer stands; more than two of the PLC's cycles"""


class Reader(Section):
    """In place of the signal `barcode`: a TCP server that ends each code with CR, LF or ETX."""

    host: Host
    """The reader's address"""
    port: Port
    """The port on which it sends its codes"""
    before_ms: Annotated[float, Field(ge=0, le=10_000)] = 500
    """How long before its trigger a tire's code may come"""
    after_ms: Annotated[float, Field(ge=0, le=10_000)] = 0
    """How long after its trigger the code may come. At most `timing.delay_ms`"""


class PlcConfig(Section):
    driver: Literal["function-block", "handshake"] = "function-block"
    """Our function block, or a few signals in the plant's own program"""
    host: Host
    """The CPU's address"""
    port: Port = 102
    """The port of ISO-on-TCP"""
    rack: Annotated[int, Field(ge=0, le=7)] = 0
    """The CPU's rack, which is usually 0"""
    slot: Annotated[int, Field(ge=0, le=31)] = 1
    """1 for an S7-1200 or 1500, 2 for an S7-300, and the CPU's own for an S7-400"""
    db: Annotated[int, Field(ge=1, le=65535)] | None = None
    """The number of the data block `LineSvcData`. The function block needs it"""
    timeout_ms: Annotated[float, Field(ge=50, le=2000)] = 500
    """The limit on each request, and on connecting"""
    max_load: Annotated[float, Field(ge=0.05, le=1)] = 0.25
    """The share of the time for which polling may keep the CPU's link busy"""
    signals: Signals | None = None
    photo_eye: PhotoEye | None = None
    reader: Reader | None = None

    @property
    def gives_route(self) -> bool:
        return self.driver == "function-block" or bool(self.signals and self.signals.route)

    @property
    def shows_other_stations(self) -> bool:
        """Whether a station leaves a heartbeat there that another can tell from its own."""
        heartbeat = self.signals and self.signals.addresses.get("heartbeat")
        return self.signals is None or bool(heartbeat and heartbeat.size > 1)

    @model_validator(mode="after")
    def _driver_has_its_addresses(self) -> Self:
        if self.driver == "function-block":
            if self.signals or self.photo_eye or self.reader:
                raise ValueError('signals, photo_eye and reader need driver = "handshake"')
            if self.db is None:
                raise ValueError("db is missing; it must be the number of the block LineSvcData")
        elif self.signals is None:
            raise ValueError("add [plc.signals], with trigger, barcode, ready, done and ok")
        elif bool(self.signals.trigger) == bool(self.photo_eye):
            raise ValueError("set one of signals.trigger and [plc.photo_eye]")
        elif bool(self.signals.barcode) == bool(self.reader):
            raise ValueError("set one of signals.barcode and [plc.reader]")
        return self

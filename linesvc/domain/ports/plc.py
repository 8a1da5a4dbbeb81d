"""What the station may rely on from the PLC."""

from enum import Enum, auto
from typing import NamedTuple, Protocol

from linesvc.domain.values import Judgment, Route, TireId

RING_LENGTH = 32
"""How many tires the PLC remembers."""


class Trigger(NamedTuple):
    """The tire that broke the beam last. `belt_ran` stays true until the belt next stops.

    `touching` says that the beam did not clear between it and the tire before.
    """

    tire: TireId
    since_beam_s: float
    belt_ran: bool
    touching: bool = False


class Passage(NamedTuple):
    """A recent tire from the PLC's ring. `route` is None until it has passed the gate.

    `touching` says that the beam stayed broken for longer than one tire. It can come after
    the verdict, and never after the route.
    """

    tire: TireId
    route: Route | None
    touching: bool = False


class Writer(Enum):
    """Who writes the PC's part of the data block."""

    THIS_STATION = auto()  # Or nobody, so that this one may.
    UNKNOWN = auto()  # For the first second, in which another's heartbeat would move.
    ANOTHER = auto()


class PlcState(NamedTuple):
    """The PLC at some moment between `asked_s` and `answered_s`.

    `acknowledged` is the boot count and tire number of the last result that it read.
    `passages` holds part of the ring, none of it newer than `trigger`; successive polls
    bring every entry that changes, and so far they have brought the ring as of `ring_as_of_s`.
    """

    asked_s: float
    answered_s: float
    heartbeat: int
    writer: Writer
    simulated: bool
    bypass: bool
    test_key: bool
    divert_failed: bool
    alarm_reset: bool
    acknowledged: tuple[int, int]
    trigger: Trigger | None
    passages: tuple[Passage, ...]
    ring_as_of_s: float


class Plc(Protocol):
    """The line controller, which counts tires and moves the diverter.

    Only the control thread calls it. Each request ends within the configured timeout. After a
    `FaultError` the link is closed, and the next `poll` opens it again; only `PLC_READ_ONLY`
    leaves it open. Nothing is sent, and no ring is read, unless this station is the `writer`.
    """

    def poll(self) -> PlcState: ...

    def send_verdict(self, tire: TireId, judgment: Judgment, simulated: bool) -> None:
        """Say where one tire goes. Safe to repeat, because its number travels with it."""

    def send_heartbeat(self, ready: bool, alarm_number: int) -> None: ...

    def probe_writing(self) -> None:
        """Raise if the CPU refuses all writing. Changes no byte."""

    def close(self) -> None: ...

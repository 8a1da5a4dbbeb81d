"""What the station may rely on from the PLC."""

from enum import Enum, auto
from typing import NamedTuple, Protocol

from linesvc.domain.faults import FaultError
from linesvc.domain.values import Judgment, Route, TireId

RING_LENGTH = 32
"""How many tires the PLC remembers."""


class Trigger(NamedTuple):
    """The tire that broke the beam last. `belt_ran` stays true until the belt next stops.

    `touching` says that the beam did not clear between it and the tire before.
    A PLC that does not time the beam leaves that to the polls: it may have broken `sooner_s`
    earlier still. With a `doubt`, this may not be the tire under the camera.
    """

    tire: TireId
    since_beam_s: float
    belt_ran: bool
    touching: bool = False
    sooner_s: float = 0.0
    doubt: FaultError | None = None


class Passage(NamedTuple):
    """A recent tire from the PLC's ring. `route` is None until it has passed the gate.

    `touching` says that the beam stayed broken for longer than one tire. It can come after
    the verdict, and never after the route. `unanswered` says that the PLC has stopped asking,
    and never got the verdict.
    """

    tire: TireId
    route: Route | None
    touching: bool = False
    unanswered: bool = False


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
    Unless it `has_ring`, it shows only the tire that it asks about, so numbers may be skipped.
    With `beam_held`, a tire may be going by that breaks no beam of its own.
    `trouble` keeps tires from being released, though they can still be followed and recorded.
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
    has_ring: bool = True
    simulated_sensor: bool = False
    beam_held: bool = False
    trouble: FaultError | None = None


class Plc(Protocol):
    """The line controller, which counts tires and moves the diverter.

    Only the control thread calls it. Each request ends within the configured timeout. After a
    `FaultError` the link is closed, and the next `poll` opens it again; only `PLC_READ_ONLY`
    leaves it open. Nothing is sent, and no ring is read, unless this station is the `writer`.
    """

    def count_from(self, last: TireId) -> None:
        """Ahead of the first poll: the last tire on record, for a PLC that numbers none."""

    def poll(self) -> PlcState: ...

    def send_verdict(self, tire: TireId, judgment: Judgment, simulated: bool) -> None:
        """Say where one tire goes. Safe to repeat, because its number travels with it."""

    def send_heartbeat(self, ready: bool, alarm_number: int) -> None: ...

    def probe_writing(self) -> None:
        """Raise if the CPU refuses all writing. Changes no byte."""

    def readings(self) -> dict[str, str]:
        """What each signal of the config shows now, by its key. Call it after a poll."""

    def close(self) -> None: ...

"""What the station may rely on from the PLC."""

from dataclasses import dataclass
from typing import Protocol

from linesvc.domain.values import Judgment, Route, TireId


@dataclass(frozen=True)
class Trigger:
    """The tire that broke the beam last. `belt_ran` stays true until the belt next stops."""

    tire: TireId
    since_beam_s: float
    belt_ran: bool


@dataclass(frozen=True)
class Passage:
    """A recent tire from the PLC's ring. `route` is None until it has passed the gate."""

    tire: TireId
    route: Route | None


@dataclass(frozen=True)
class PlcState:
    """The PLC at some moment between `asked_s` and `answered_s`.

    `acknowledged` is the boot count and tire number of the last result that it read.
    `passages` holds part of the ring, none of it newer than `trigger`; successive polls
    bring every entry that changes.
    """

    asked_s: float
    answered_s: float
    heartbeat: int
    simulated: bool
    bypass: bool
    divert_failed: bool
    alarm_reset: bool
    acknowledged: tuple[int, int]
    trigger: Trigger | None
    passages: tuple[Passage, ...]


class Plc(Protocol):
    """The line controller, which counts tires and moves the diverter.

    Only the control thread calls it. Each call ends within the configured timeout and never
    retries. After a `FaultError` the link is closed, and the next `poll` opens it again.
    """

    def poll(self) -> PlcState: ...

    def send_verdict(self, tire: TireId, judgment: Judgment, simulated: bool) -> None:
        """Say where one tire goes. Safe to repeat, because its number travels with it."""

    def send_heartbeat(self, ready: bool, alarm_number: int) -> None: ...

    def close(self) -> None: ...

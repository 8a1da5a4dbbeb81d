"""What the station may rely on from each device."""

from dataclasses import dataclass
from typing import Protocol

from linesvc.faults import MES_REPORTS_WAITING, FaultError
from linesvc.pictures import Frame
from linesvc.values import Expectation, Judgment, Record, Route, TireId


class Camera(Protocol):
    """One thread owns it. Each call raises `FaultError` on failure, and never retries.

    All times are on `linesvc.clock`.
    """

    @property
    def simulated(self) -> bool:
        """What the open device says of itself."""

    def open(self) -> None:
        """Connect, apply every setting, and start. May follow `close`."""

    def check(self) -> None:
        """Between tires: prove that the camera is still there, with its settings."""

    def capture(self, not_before_s: float, not_after_s: float) -> tuple[Frame, float]:
        """Return a frame exposed in that window, and the time of its exposure.

        A software trigger fires at once. With Line0 the beam has triggered the camera, and
        frames from outside the window belong to other tires and are never returned.
        """

    def close(self) -> None:
        """Let go of the device, whatever state it is in. Never raises."""


class Strobe(Protocol):
    """One thread owns it. Each call raises `FaultError` on failure, and never retries."""

    @property
    def simulated(self) -> bool:
        """What the open device says of itself."""

    def open(self) -> None:
        """Connect, switch the light off, write the settings and read them back."""

    def check(self) -> None:
        """Between tires: prove that the controller is still there, with its settings."""

    def fire(self) -> None:
        """Start a pulse that the controller itself ends; with Line0, confirm that it is armed."""

    def close(self) -> None:
        """Let go of the device, whatever state it is in. Never raises."""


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


class MesBusyError(FaultError):
    """The MES asks for a pause before the next report."""

    def __init__(self, detail: str, pause_s: float) -> None:
        super().__init__(MES_REPORTS_WAITING, detail)
        self.pause_s = pause_s


class Mes(Protocol):
    """The plant's MES. Any thread may call it. Each call raises `FaultError` on failure."""

    @property
    def simulated(self) -> bool:
        """Whether any reply so far came from a simulator."""

    def look_up(self, barcode: str) -> Expectation: ...

    def report(self, record: Record) -> None:
        """Deliver one record. Safe to repeat, because its result ID travels with it."""

    def close(self) -> None: ...

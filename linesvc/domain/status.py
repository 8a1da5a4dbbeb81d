"""What the station says about itself, for the status page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from linesvc.domain.faults import Fault
from linesvc.domain.phrases import say
from linesvc.domain.tire_count import TireCount
from linesvc.domain.values import Record, Verdict


@dataclass(frozen=True)
class Alarm:
    """`bypassed` says that the PLC's bypass key is on.

    `escaped` names the latest tires that this fault befell, and that the PLC released all the same.
    """

    fault: Fault
    detail: str
    raised_at: datetime
    cleared_at: datetime | None = None
    bypassed: bool = False
    escaped: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        return say(self.fault.summary)

    @property
    def effect(self) -> str:
        """What it does to tires now. Show this, and not the fault's own words."""
        if self.escaped:
            return say("Tires were released without inspection.")
        if self.bypassed and "diverted" in self.fault.effect:
            return say("The bypass key is on, so tires are released all the same.")
        return say(self.fault.effect)

    @property
    def action(self) -> str:
        """Likewise, what the operator should do."""
        action = say(self.fault.action)
        if not self.escaped:
            return action
        return say("Fetch back {tires}. {action}", tires=", ".join(self.escaped), action=action)

    @property
    def remedy(self) -> str:
        """Empty if the operator needs no help."""
        remedy = self.fault.remedy
        return remedy and say("For maintenance: {remedy}", remedy=say(remedy))


@dataclass(frozen=True)
class Uptime:
    """One run of the service, as far as it has got. `stopped` is false after a crash.

    `ran_on` says that it is known only from a backup that was made while it ran.
    """

    started_at: datetime
    seen_at: datetime
    stopped: bool = False
    ran_on: bool = False


@dataclass(frozen=True)
class Past:
    """What a run of the service takes over from the one before.

    `records` are the latest, oldest first. `wrong_release` is the detail of that alarm, if
    nobody has reset it: a restart is no reset. `challenges` are the latest of those tires' records.
    A `stand_in_plc` lasts for one run, so its count is not the line's.
    """

    records: Sequence[Record] = ()
    wrong_release: str | None = None
    challenges: Sequence[Record] = ()
    count: TireCount | None = None
    stand_in_plc: bool = False


@dataclass(frozen=True)
class Status:
    """A snapshot from the control loop, which makes a new one several times a second.

    `taken_s` is on `clock.now_s`: an old one means that the loop hangs. `links` says whether
    each of plc, camera, strobe, disk and the links to the plant works.
    `counts` run from the service's start. It `stands_back` while the line may be another's.
    """

    taken_s: float
    ready: bool
    simulated: bool
    alarms: tuple[Alarm, ...]
    links: Mapping[str, bool]
    counts: Mapping[Verdict, int]
    stands_back: bool = False

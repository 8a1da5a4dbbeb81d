"""What the control loop orders and what it hears back. Each message names its tire."""

from dataclasses import dataclass

from linesvc.domain.criteria import Criteria, InForce
from linesvc.domain.expectation import Expectation, TireSize
from linesvc.domain.faults import FaultError
from linesvc.domain.findings import Findings
from linesvc.domain.tire_count import TireCount
from linesvc.domain.values import Record, TireId


@dataclass(frozen=True)
class Window:
    """When a picture shows the right tire, on `linesvc.domain.clock`."""

    not_before_s: float
    not_after_s: float

    def __contains__(self, moment_s: float) -> bool:
        return self.not_before_s <= moment_s <= self.not_after_s


@dataclass(frozen=True)
class Shoot:
    tire: TireId
    window: Window


@dataclass(frozen=True)
class Inspect:
    """The look-up has ended, so the tire's frame can be inspected, by its product's criteria."""

    tire: TireId
    size: TireSize | None
    criteria: Criteria


@dataclass(frozen=True)
class Keep:
    """The verdict is final, so the tire's frame can become evidence and be let go."""

    record: Record


@dataclass(frozen=True)
class Prepare:
    """Load the kept surface model with this ID, while tires go on with the one before."""

    model: str


@dataclass(frozen=True)
class UseDevices:
    """Whether camera and light are this station's to touch. A new worker waits to be told."""

    allowed: bool


Order = Shoot | Inspect | Keep | Prepare | UseDevices


@dataclass(frozen=True)
class Sight:
    """`exposed_s` has the time of each shot."""

    findings: Findings
    exposed_s: tuple[float, ...]


@dataclass(frozen=True)
class Inspected:
    tire: TireId
    outcome: Sight | FaultError


@dataclass(frozen=True)
class LookedUp:
    tire: TireId
    outcome: Expectation | FaultError


@dataclass(frozen=True)
class Committed:
    item: Record | TireCount


@dataclass(frozen=True)
class Health:
    """All that is wrong with one part of the station now. No errors: it works."""

    part: str
    errors: tuple[FaultError, ...] = ()


@dataclass(frozen=True)
class Simulated:
    """A device has said that it is a simulator. Sent ahead of anything made with it."""


@dataclass(frozen=True)
class Prepared:
    model: str
    failure: str | None = None


@dataclass(frozen=True)
class Adopt:
    """A new version is on record, and the worker has its model. It judges from the next beam."""

    version: InForce


Event = Inspected | LookedUp | Committed | Health | Simulated | Prepared | Adopt

"""What the station may rely on from the plant's systems."""

from typing import Protocol

from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from linesvc.domain.status import Status
from linesvc.domain.values import Record

NO_SUCH_BARCODE = "linesvc-check"
"""What the station asks about when it only wants to know who answers."""


class MesBusyError(FaultError):
    """The MES asks for a pause before the next report."""

    def __init__(self, detail: str, pause_s: float) -> None:
        super().__init__(faults.MES_REPORTS_WAITING, detail)
        self.pause_s = pause_s


class SimulatorError(FaultError):
    """A real record stays owed to the plant, because its destination is a simulator."""

    def __init__(self, detail: str = "") -> None:
        super().__init__(faults.REPORTS_HELD, detail)


class Destination(Protocol):
    """A system that is owed every record. One thread calls it, and no verdict waits for that.

    Each call ends within its timeout, and raises `FaultError` on failure.
    """

    @property
    def simulated(self) -> bool:
        """Whether any reply so far came from a simulator."""

    def attend(self, status: Status, state: str) -> None:
        """Keep the link ready, and pass on the station's state. Called about once a second."""

    def report(self, record: Record) -> None:
        """Return only once the plant has the record. Safe to repeat, since its ID goes with it.

        Under `MES_REPORT_REFUSED` the record is set aside; under any other fault it waits.
        """

    def close(self) -> None: ...

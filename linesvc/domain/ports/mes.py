"""What the station may rely on from the MES."""

from typing import Protocol

from linesvc.domain.expectation import Expectation
from linesvc.domain.faults import MES_REPORTS_WAITING, FaultError
from linesvc.domain.values import Record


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

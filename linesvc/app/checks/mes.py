"""The check of the MES."""

from contextlib import closing

from linesvc.app.checks.item import Item, failed
from linesvc.app.factories.mes import make_mes
from linesvc.config import StationConfig
from linesvc.domain import clock, faults
from linesvc.domain.faults import FaultError

_NO_SUCH_BARCODE = "linesvc-check"


def check_mes(config: StationConfig, barcode: str | None) -> Item:
    with closing(make_mes(config)) as mes:
        asked_s = clock.now_s()
        try:
            expectation = mes.look_up(barcode or _NO_SUCH_BARCODE)
            marks = ", ".join(f"{mark.color} {mark.shape}" for mark in expectation.marks)
            outcome = f"It expects {marks or 'no marks'} on {barcode or _NO_SUCH_BARCODE}."
        except FaultError as error:
            if error.fault is faults.MES_UNKNOWN_BARCODE and barcode is None:
                outcome = "Add --barcode with a real one to prove the look-up too."
            elif config.mes.fixed and _answered_without_look_ups(error):
                outcome = "Expectations come from [mes.fixed]."
            else:
                return failed("mes", error, mes.simulated)
        message = f"{config.mes.url} answers in {1000 * (clock.now_s() - asked_s):.0f} ms."
        return Item("mes", True, f"{message} {outcome}", mes.simulated)


def _answered_without_look_ups(error: FaultError) -> bool:
    return error.fault is faults.MES_UNKNOWN_BARCODE or error.detail in (
        f"HTTP {status}" for status in (400, 405, 501)
    )

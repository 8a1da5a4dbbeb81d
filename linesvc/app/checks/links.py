"""Checks of the PLC and the MES."""

import time
from contextlib import closing

from drivers.http_mes import HttpMes
from drivers.s7_plc import S7Plc
from linesvc import clock, faults
from linesvc.app.checks.item import Item, failed
from linesvc.config import StationConfig
from linesvc.faults import FaultError

_HEARTBEAT_WAIT_S = 0.3
_NO_SUCH_BARCODE = "linesvc-check"


def check_plc(config: StationConfig) -> Item:
    try:
        with closing(S7Plc(config.plc)) as plc:
            before = plc.poll()
            time.sleep(_HEARTBEAT_WAIT_S)
            state = plc.poll()
    except FaultError as error:
        return failed("plc", error)
    for stands, fault in (
        (state.heartbeat == before.heartbeat, faults.PLC_STOPPED),
        (state.divert_failed, faults.PLC_DIVERT_FAILED),
        (state.bypass, faults.PLC_BYPASS),
    ):
        if stands:
            return failed("plc", FaultError(fault), state.simulated)
    reply_ms = 1000 * min(each.answered_s - each.asked_s for each in (before, state))
    message = f"DB{config.plc.db} at {config.plc.host} is running; a read takes {reply_ms:.1f} ms."
    # The beam's time is uncertain by one read, and the window loses that much.
    if reply_ms >= config.timing.window_ms / 2:
        remedy = "That uses up timing.window_ms; raise the CPU's communication load, or the window."
        return Item("plc", False, f"{message} {remedy}", state.simulated)
    return Item("plc", True, message, state.simulated)


def check_mes(config: StationConfig, barcode: str | None) -> Item:
    with closing(HttpMes(config.mes)) as mes:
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

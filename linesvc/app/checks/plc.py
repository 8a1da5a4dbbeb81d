"""The check of the PLC."""

import time
from contextlib import closing

from linesvc.app.checks.item import Item, failed
from linesvc.app.checks.standing import standing
from linesvc.app.factories.plc import make_plc
from linesvc.config import StationConfig
from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from linesvc.domain.ports.plc import Writer

_HEARTBEAT_WAIT_S = 0.3


def check_plc(config: StationConfig, service_running: bool = False) -> Item:
    """It writes nothing while any station's heartbeat moves."""
    try:
        with closing(make_plc(config)) as plc:
            before = state = plc.poll()
            while state is before or state.writer is Writer.UNKNOWN:
                time.sleep(_HEARTBEAT_WAIT_S)
                state = plc.poll()
            if state.trouble:
                raise state.trouble
            if state.writer is Writer.THIS_STATION and not service_running:
                plc.probe_writing()
            readings = plc.readings()
    except FaultError as error:
        return failed("plc", error)
    rival = state.writer is Writer.ANOTHER
    if rival and service_running:  # From outside, our own heartbeat looks like any other.
        rival = standing(config, faults.PLC_OTHER_WRITER) is not None
    for stands, fault in (
        (rival, faults.PLC_OTHER_WRITER),
        (state.heartbeat == before.heartbeat, faults.PLC_STOPPED),
        (state.divert_failed, faults.PLC_DIVERT_FAILED),
        (state.bypass, faults.PLC_BYPASS),
        (state.test_key, faults.PLC_TEST_KEY),
    ):
        if stands:
            return failed("plc", FaultError(fault), state.simulated)
    reply_ms = 1000 * min(each.answered_s - each.asked_s for each in (before, state))
    host, signals = config.plc.host, config.plc.signals
    message = f"{host} answers" if signals else f"DB{config.plc.db} at {host} is running"
    message += f"; a read takes {reply_ms:.1f} ms."
    for name, shown in readings.items():
        message += f"\n{name:<13} {getattr(signals, name, ''):<14} {shown}"
    simulated = state.simulated or state.simulated_sensor
    # The beam's time is uncertain by one read, and the window loses that much.
    if reply_ms >= config.timing.window_ms / 2:
        remedy = "That uses up timing.window_ms; raise the CPU's communication load, or the window."
        return Item("plc", False, f"{message}\n{remedy}", simulated)
    return Item("plc", True, message, simulated)

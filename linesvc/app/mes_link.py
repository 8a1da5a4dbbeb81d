"""Wires the station to the plant: where expectations come from, and where records go."""

import contextlib
import threading
from collections.abc import Callable
from dataclasses import replace

from linesvc.config import StationConfig
from linesvc.domain import clock
from linesvc.domain.expectation import Expectation
from linesvc.domain.faults import FaultError
from linesvc.domain.ports.mes import Mes
from linesvc.records.database import open_for_writing
from linesvc.records.outbox import Outbox
from linesvc.station.messages import Event, Simulated
from linesvc.station.reporter import Reporter


def expectations(config: StationConfig, mes: Mes) -> Callable[[str], Expectation]:
    if config.mes.fixed is None:
        return mes.look_up
    fixed = config.mes.fixed.expectation()
    return lambda _barcode: replace(fixed, simulated=mes.simulated)


def start_reporter(
    config: StationConfig, mes: Mes, post: Callable[[Event], None]
) -> Callable[[], None]:
    """Returns the way to wake it. It needs no stopping: a report cut short is sent again."""
    reporter = Reporter(Outbox(open_for_writing(config.station.data_dir)), mes, post)
    awake = threading.Event()

    def serve() -> None:
        # With fixed expectations, nothing else would ask a simulated MES what it is in time.
        with contextlib.suppress(FaultError):
            mes.look_up("linesvc-check")
        if mes.simulated:
            post(Simulated())
        while True:
            awake.clear()
            awake.wait(reporter.step(clock.now_s()))

    threading.Thread(target=serve, name="reporter", daemon=True).start()
    return awake.set

"""Wires the station together, runs it, and takes it apart again."""

import contextlib
import functools
import logging
import sqlite3
import sys
import threading
import traceback
import uuid
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import UTC, datetime
from queue import SimpleQueue

from drivers.http_mes import HttpMes
from drivers.s7_plc import S7Plc
from linesvc import __version__, clock
from linesvc.app.lock import only_copy
from linesvc.app.model import surface_model
from linesvc.app.onlookers import Onlookers
from linesvc.app.watchdog import Watchdog
from linesvc.app.worker_entry import worker_main
from linesvc.config import StationConfig
from linesvc.errors import ConfigError, InputError
from linesvc.faults import FaultError
from linesvc.ports import Mes
from linesvc.records.database import database_path, open_for_writing
from linesvc.records.outbox import Outbox
from linesvc.records.store import Store
from linesvc.station.control import Control
from linesvc.station.journal import Journal, Sink
from linesvc.station.log_files import LogFiles
from linesvc.station.lookups import LookUps
from linesvc.station.loop import run_control
from linesvc.station.messages import Event, Simulated
from linesvc.station.outputs import Outputs
from linesvc.station.recorder import Recorder
from linesvc.station.reporter import Reporter
from linesvc.station.worker.supervisor import Supervisor
from linesvc.status import Status
from linesvc.values import Expectation, Record, Versions
from linesvc.vision.surface.model import SurfaceModel

# Enough for the drift warnings to carry on where they were, and far more than the ledger needs.
_DRIFT_HISTORY = 3000


def run_service(config: StationConfig, console: Sink, stopping: Callable[[], bool]) -> None:
    """Run until `stopping` says so. A bug ends the process, for its manager to restart."""
    model = surface_model(config)
    if config.camera.driver == "genicam" and config.recipe.light.background_level is None:
        raise ConfigError(
            "recipe.light.background_level is not set, so a failing light would read as faded "
            "ink. Run 'linesvc teach' on pictures from 'linesvc check --picture'."
        )
    logging.disable()  # The libraries log every retry. Our alarms say it once.
    sys.setswitchinterval(0.001)  # No thread may keep the control loop waiting for 5 ms.
    logs = config.station.data_dir / "logs"
    with ExitStack() as stack:
        mes = stack.enter_context(closing(HttpMes(config.mes)))
        stack.enter_context(only_copy(config.station.data_dir))
        operators, machines = LogFiles(logs, "operator", ".log"), LogFiles(logs, "events", ".jsonl")
        journal = stack.enter_context(closing(Journal([console, operators.write], machines.write)))
        crashed = threading.Event()

        def on_crash(crash: threading.ExceptHookArgs) -> None:
            journal.traceback("".join(traceback.format_exception(crash.exc_value)))
            crashed.set()

        threading.excepthook = on_crash
        try:
            _run(config, model, mes, journal, lambda: stopping() or crashed.is_set())
        except sqlite3.Error as error:
            raise InputError(f"{database_path(config.station.data_dir)}: {error}") from None
        except (InputError, ConfigError):
            raise
        except Exception:
            journal.traceback(traceback.format_exc())
            crashed.set()
        if crashed.is_set():
            journal.notice("Stopped by an internal error. Tires are diverted until it restarts.")
            raise InputError(f"internal error; the traceback is in the events log in {logs}")
        journal.notice("Stopped. Tires are diverted until the service is started again.")


def _run(
    config: StationConfig,
    model: SurfaceModel | None,
    mes: Mes,
    journal: Journal,
    stopping: Callable[[], bool],
) -> None:
    versions = Versions(__version__, config.recipe.id, model.id if model else None)
    journal.notice(
        f"linesvc {__version__} starting: recipe {versions.recipe}, "
        f"surface check {config.surface.mode}, model {versions.model or 'none'}."
    )
    journal.notice("Warming up: a few seconds, or up to a minute after an installation.")
    inbox: SimpleQueue[Event] = SimpleQueue()
    if config.camera.driver != "genicam":
        inbox.put(Simulated())
    with ExitStack() as stack:
        store = Store(open_for_writing(config.station.data_dir))
        history = store.latest(_DRIFT_HISTORY)
        with contextlib.suppress(sqlite3.OperationalError):  # A full disk gets its alarm later.
            store.close_old_alarms(datetime.now(UTC))
        recorder = Recorder(store, inbox.put, _start_reporter(config, mes, inbox.put))

        @stack.callback
        def close_recorder() -> None:
            if lost := recorder.close():
                journal.notice(f"{lost} records could not be written. Their tires were diverted.")

        main = functools.partial(worker_main, config, model)
        worker = Supervisor(main, config.timing.hang_limit_s, inbox.put, journal.traceback)
        stack.callback(worker.close)
        onlookers = stack.enter_context(closing(Onlookers(config, history, inbox.put, journal)))

        def show_route(record: Record) -> None:
            journal.route(record)
            onlookers.observe(record)

        look_ups = LookUps(_expectations(config, mes), inbox.put, config.timing.deadline_ms / 1000)
        outputs = Outputs(
            order=worker.order,
            look_up=look_ups.look_up,
            save=recorder.save,
            show_verdict=journal.verdict,
            show_route=show_route,
            show_alarm=journal.alarm,
            utc_now=functools.partial(datetime.now, UTC),
            new_id=lambda: str(uuid.uuid4()),
        )
        plc = stack.enter_context(closing(S7Plc(config.plc)))
        control = Control(config, versions, plc, outputs, history, clock.now_s())
        watchdog = Watchdog()

        def on_status(status: Status) -> None:
            watchdog.feed(status.taken_s)
            if status.ready and not onlookers.status.ready:
                journal.notice("Ready to inspect.")
            onlookers.status = status

        run_control(control, inbox, config.timing.poll_ms / 1000, stopping, on_status)


def _expectations(config: StationConfig, mes: Mes) -> Callable[[str], Expectation]:
    if config.mes.fixed is None:
        return mes.look_up
    fixed = config.mes.fixed.expectation()
    return lambda _barcode: replace(fixed, simulated=mes.simulated)


def _start_reporter(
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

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
from datetime import UTC, datetime
from queue import SimpleQueue

from linesvc import __version__
from linesvc.app.factories.plc import make_plc
from linesvc.app.lock import only_copy
from linesvc.app.model import surface_model
from linesvc.app.monitoring import Monitoring
from linesvc.app.plant import Plant
from linesvc.app.watchdog import Watchdog
from linesvc.app.worker_entry import worker_main
from linesvc.config import StationConfig
from linesvc.domain import clock
from linesvc.domain.errors import ConfigError, InputError
from linesvc.domain.expectation import Expectation
from linesvc.domain.status import Status
from linesvc.domain.values import Record, Versions
from linesvc.records.database import database_path, open_for_writing
from linesvc.records.store import Store
from linesvc.station.control import Control
from linesvc.station.journal import Journal, Sink
from linesvc.station.log_files import LogFiles
from linesvc.station.lookups import LookUps
from linesvc.station.loop import run_control
from linesvc.station.messages import Event, Simulated
from linesvc.station.outputs import Outputs
from linesvc.station.recorder import Recorder
from linesvc.station.worker.supervisor import Supervisor
from linesvc.vision.surface.model import SurfaceModel

# Enough for the drift warnings to carry on where they were, and far more than the ledger needs.
_DRIFT_HISTORY = 3000


_LookUp = Callable[[str], Expectation]


def run_service(
    config: StationConfig,
    console: Sink,
    stopping: Callable[[], bool],
    overhear: Callable[[_LookUp], _LookUp] = lambda look_up: look_up,
) -> None:
    """Run until `stopping` says so. A bug ends the process, for its manager to restart."""
    model = surface_model(config)
    if config.camera.is_real and config.recipe.light.background_level is None:
        raise ConfigError(
            "recipe.light.background_level is not set, so a failing light would read as faded "
            "ink. Run 'linesvc teach' on pictures from 'linesvc check --picture'."
        )
    logging.disable()  # The libraries log every retry. Our alarms say it once.
    sys.setswitchinterval(0.001)  # No thread may keep the control loop waiting for 5 ms.
    logs = config.station.data_dir / "logs"
    with ExitStack() as stack:
        plant = Plant(config)
        stack.enter_context(only_copy(config.station.data_dir))
        operators, machines = LogFiles(logs, "operator", ".log"), LogFiles(logs, "events", ".jsonl")
        journal = stack.enter_context(closing(Journal([console, operators.write], machines.write)))
        crashed = threading.Event()

        def on_crash(crash: threading.ExceptHookArgs) -> None:
            journal.traceback("".join(traceback.format_exception(crash.exc_value)))
            crashed.set()

        threading.excepthook = on_crash
        try:
            _run(config, model, plant, journal, lambda: stopping() or crashed.is_set(), overhear)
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
    plant: Plant,
    journal: Journal,
    stopping: Callable[[], bool],
    overhear: Callable[[_LookUp], _LookUp],
) -> None:
    versions = Versions(__version__, config.recipe.id, model.id if model else None)
    journal.notice(
        f"linesvc {__version__} starting: recipe {versions.recipe}, "
        f"surface check {config.surface.mode}, model {versions.model or 'none'}."
    )
    journal.notice("Warming up: a few seconds, or up to a minute after an installation.")
    inbox: SimpleQueue[Event] = SimpleQueue()
    if not config.camera.is_real:
        inbox.put(Simulated())
    with ExitStack() as stack:
        store = Store(open_for_writing(config.station.data_dir), plant.destinations)
        history = store.latest(_DRIFT_HISTORY)
        with contextlib.suppress(sqlite3.OperationalError):  # A full disk gets its alarm later.
            store.close_old_alarms(datetime.now(UTC))
        stack.enter_context(closing(plant)).start(inbox.put, journal.notice)
        recorder = Recorder(store, inbox.put, plant.wake)

        @stack.callback
        def close_recorder() -> None:
            if lost := recorder.close():
                journal.notice(f"{lost} records could not be written. Their tires were diverted.")

        main = functools.partial(worker_main, config, model)
        worker = Supervisor(main, config.timing.hang_limit_s, inbox.put, journal.traceback)
        stack.callback(worker.close)
        monitoring = stack.enter_context(closing(Monitoring(config, history, inbox.put, journal)))

        def show_route(record: Record) -> None:
            journal.route(record)
            monitoring.observe(record)
            plant.observe(record)

        look_ups = LookUps(overhear(plant.look_up), inbox.put, config.timing.deadline_ms / 1000)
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
        plc = stack.enter_context(closing(make_plc(config)))
        control = Control(config, versions, plc, outputs, history, clock.now_s())
        watchdog = Watchdog()

        def on_status(status: Status) -> None:
            watchdog.feed(status.taken_s)
            if status.ready and not monitoring.status.ready:
                journal.notice("Ready to inspect.")
            monitoring.status = status
            plant.show(status)

        run_control(control, inbox, config.timing.poll_ms / 1000, stopping, on_status)

"""Wires the station together, runs it, and takes it apart again."""

import functools
import sys
import uuid
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import UTC, datetime
from queue import SimpleQueue

from linesvc.app.changes import ChangeDesk, others_of, version_at_start
from linesvc.app.factories.plc import make_plc
from linesvc.app.lettering import make_lettering
from linesvc.app.lock import only_copy, sole_use_of_devices
from linesvc.app.logs import open_logs
from linesvc.app.monitoring import Monitoring
from linesvc.app.plant import Plant
from linesvc.app.repairs import with_acceptances
from linesvc.app.startup import admit
from linesvc.app.watchdog import Watchdog
from linesvc.app.worker_entry import worker_main
from linesvc.config import StationConfig
from linesvc.domain import clock
from linesvc.domain.criteria import InForce
from linesvc.domain.expectation import Expectation
from linesvc.domain.status import Status
from linesvc.domain.values import Record
from linesvc.records.acceptances import Acceptances
from linesvc.records.live import LiveDatabase
from linesvc.station.control import Control
from linesvc.station.journal import Journal
from linesvc.station.log_taps import Sink
from linesvc.station.lookups import LookUps
from linesvc.station.loop import run_control
from linesvc.station.messages import Adopt, Event, Prepared, Simulated
from linesvc.station.outputs import Outputs
from linesvc.station.recorder import Recorder
from linesvc.station.uptime import UptimeLog
from linesvc.station.worker.supervisor import Supervisor

# Enough for the drift warnings to carry on where they were, and far more than the ledger needs.
_HISTORY = 3000
_LOCK_PATIENCE_S = 2.0  # For an `apply` that is putting a version on record just now.
_DEVICES_PATIENCE_S = 30.0  # The set-up page lets them go at once, and a check when it ends.

_LookUp = Callable[[str], Expectation]


@dataclass(frozen=True)
class Swaps:
    """What the service must know of the simulators that stand in for its devices."""

    as_written: StationConfig
    overhear: Callable[[_LookUp], _LookUp] = lambda look_up: look_up
    stand_in_plc: bool = False


def run_service(
    config: StationConfig,
    console: Sink,
    stopping: Callable[[], bool],
    swaps: Swaps | None = None,
) -> None:
    """Run until `stopping` says so. A bug ends the process, for its manager to restart."""
    swaps = swaps or Swaps(config)
    data_dir = config.station.data_dir
    sys.setswitchinterval(0.001)  # No thread may keep the control loop waiting for 5 ms.
    # First of all, or `apply` would take this station for a stopped one.
    with only_copy(data_dir, _LOCK_PATIENCE_S), sole_use_of_devices(data_dir, _DEVICES_PATIENCE_S):
        model_id = admit(config)
        with open_logs(data_dir, console, config.station.catalog) as (journal, crashed):
            status = _run(config, model_id, journal, lambda: stopping() or crashed.is_set(), swaps)
            if not crashed.is_set():
                journal.stopped(status.alarms)


def _run(
    config: StationConfig,
    model_id: str | None,
    journal: Journal,
    stopping: Callable[[], bool],
    swaps: Swaps,
) -> Status:
    plant, trial = Plant(config), config.surface != swaps.as_written.surface
    others = others_of(swaps.as_written, plant.products.first if plant.products else None)
    version = version_at_start(config, model_id, others, journal.notice, trial)
    journal.starting(version.versions, config.surface.mode)
    make_lettering(config.station, journal.notice)  # The worker, which draws, has no log.
    timing, data_dir = config.timing, config.station.data_dir
    inbox: SimpleQueue[Event] = SimpleQueue()
    post = inbox.put
    if not config.camera.is_real:
        post(Simulated())
    with ExitStack() as stack:
        enter = stack.enter_context
        database = enter(closing(LiveDatabase(data_dir, config.destinations, journal.notice)))
        past = database.resume(_HISTORY, swaps.stand_in_plc)
        enter(closing(plant))
        plant.start(post, journal.notice)
        recorder = Recorder(database, post, plant.wake)
        stack.callback(lambda: journal.unwritten(recorder.close()))
        uptime = enter(closing(UptimeLog(recorder.save)))
        prepared: SimpleQueue[Prepared] = SimpleQueue()

        def from_worker(event: Event) -> None:
            if isinstance(event, Prepared):
                prepared.put(event)
            else:
                post(event)

        main = functools.partial(worker_main, config)
        worker = Supervisor(main, timing.hang_limit_s, from_worker, journal.traceback)
        stack.callback(worker.close)
        monitoring = enter(closing(Monitoring(config, past.records, post, journal)))
        look_up = with_acceptances(swaps.overhear(plant.look_up), Acceptances(data_dir))
        look_ups = LookUps(look_up, post, timing.deadline_ms / 1000)
        watchdog = Watchdog()

        def adopt(new: InForce) -> None:
            post(Adopt(new))
            monitoring.use(new.criteria)

        def show_route(record: Record, corrected: bool) -> None:
            journal.route(record, corrected)
            plant.observe(record)
            if not corrected:
                monitoring.observe(record)

        def on_status(status: Status) -> None:
            watchdog.feed(status.taken_s)
            uptime.show(status)
            plant.show(status)
            monitoring.show(status)

        outputs = Outputs(
            order=worker.order,
            look_up=look_ups.look_up,
            save=recorder.save,
            show_verdict=journal.verdict,
            show_route=show_route,
            show_repeat=journal.repeat,
            show_alarm=journal.alarm,
            show_notice=journal.notice,
            utc_now=functools.partial(datetime.now, UTC),
            new_id=lambda: str(uuid.uuid4()),
        )
        plc = enter(closing(make_plc(config)))
        control = Control(config, version, plc, outputs, past, clock.now_s())
        desk = ChangeDesk(config, version.criteria, trial, worker.order, prepared, adopt, journal)
        enter(closing(desk))
        if plant.products:
            plant.products.follow(desk.table_saved)
        run_control(control, inbox, timing.poll_ms / 1000, stopping, on_status)
    return control.status()

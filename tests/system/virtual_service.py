"""One life of the service on a virtual clock.

The control logic, PLC driver, inspection, store, outbox and reporter are the production ones. Only
threads and processes are replaced, by actions scheduled after seeded delays.
"""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from drivers.plc.s7 import S7Plc
from linesvc.config import Settings
from linesvc.config.plc import PlcConfig
from linesvc.config.tables import Timing
from linesvc.domain import decision, faults
from linesvc.domain.faults import FaultError
from linesvc.domain.tire_count import TireCount
from linesvc.records.outbox import Outbox
from linesvc.records.store import Store
from linesvc.station import messages
from linesvc.station.control import Control
from linesvc.station.ledger import REMEMBERED_TIRES
from linesvc.station.outputs import Outputs
from linesvc.station.plc_watch import PlcWatch
from linesvc.station.reporter import Reporter
from linesvc.station.worker.acquisition import Picture
from linesvc.station.worker.inspection import Inspection
from sim.faults import SimFault
from sim.plc.memory import DB
from tests import samples
from tests.system.virtual_world import DELAY_S, WINDOW_S, PcFault, VirtualMes, VirtualS7Link

SETTINGS = Settings(timing=Timing(delay_ms=DELAY_S * 1000, window_ms=WINDOW_S * 1000))
NO_PICTURE = (
    SimFault.CAMERA_UNPLUGGED,
    SimFault.CAMERA_LOST_FRAME,
    SimFault.CAMERA_INCOMPLETE_FRAME,
    SimFault.STROBE_LINK_DOWN,
)


class SecondStation:
    """The PLC side of another station, which would divert every tire if it got the block."""

    def __init__(self, world):
        self._world = world
        self.link = VirtualS7Link(world)
        self.watch = PlcWatch(S7Plc(PlcConfig(host="virtual", db=DB), self.link), SETTINGS)

    def step(self):
        now_s = self._world.now_s
        state = self.watch.poll(now_s)
        if self.watch.beat_is_due(now_s):
            self.watch.beat(now_s, ready=True, alarm_number=0)
        if state and state.trigger:
            unjudged = decision.uninspected([FaultError(faults.CAMERA_NO_FRAME)])
            self.watch.send(
                now_s, replace(samples.record(judgment=unjudged), tire=state.trigger.tire)
            )


class VirtualService:
    def __init__(self, world, database, audit, settings, version, journal=None):
        self.alive = True
        self.alarms, self.verdicts, self.repeats, self.notices = [], [], [], []
        self.routes = []
        self._world = world
        self._audit = audit
        self.store = Store(database)
        self._inbox = [messages.Health("disk")]
        self._held = []
        self._inspection = None
        self._uses_devices = False
        self._mes = VirtualMes(world)
        self._reporter = Reporter(Outbox(database), self._mes, self._inbox.append)
        outputs = Outputs(
            order=self._order,
            look_up=self._look_up,
            save=self._save,
            show_verdict=self.verdicts.append,
            show_route=lambda *route: self.routes.append(route),
            show_repeat=self.repeats.append,
            show_notice=self.notices.append,
            show_alarm=self.alarms.append,
            utc_now=self.utc_now,
            new_id=lambda: f"{world.rng.getrandbits(96):x}",
        )
        if journal:
            outputs = replace(outputs, show_verdict=journal.verdict, show_route=journal.route)
        plc = world.plc_driver()
        past = self.store.resume(REMEMBERED_TIRES)
        self.control = Control(settings, version, plc, outputs, past, world.now_s)
        self._later(1.0, self._start_worker)
        self._later(0, self._report)

    def step(self):
        events, self._inbox[:] = self._inbox[:], []
        self.control.step(self._world.now_s, events)

    def adopt(self, version):
        self._inbox.append(messages.Adopt(version))

    def _later(self, delay_s, action):
        self._world.later(delay_s, lambda: self.alive and action())

    def _delay_s(self, usual_s, slow_under, slow_s):
        slow = self._world.any_of(slow_under)
        return self._world.rng.uniform(0, slow_s if slow else usual_s)

    def utc_now(self):
        step_s = -86_400 * self._world.any_of(PcFault.CLOCK_STEPPED)
        return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=self._world.now_s + step_s)

    def _report(self):
        self._later(self._reporter.step(self._world.now_s), self._report)

    def _look_up(self, tire):
        try:
            outcome = self._mes.look_up(tire.barcode)
        except FaultError as error:
            outcome = error
        answer = messages.LookedUp(tire, outcome)
        self._later(self._delay_s(0.1, SimFault.MES_SLOW, 1.5), lambda: self._inbox.append(answer))

    def _save(self, item):
        if not self._held:
            self._later(self._delay_s(0.02, PcFault.DISK_SLOW, 2.5), self._commit)
        self._held.append(item)

    def _commit(self):
        if self._world.any_of(PcFault.DISK_FULL, PcFault.FILE_LOST):
            full = self._world.any_of(PcFault.DISK_FULL)
            fault = faults.RECORDS_FAILING if full else faults.RECORDS_FILE_LOST
            self._inbox.append(messages.Health("disk", (FaultError(fault),)))
            self._later(0.5, self._commit)
            return
        batch, self._held = self._held, []
        records = self.store.save(batch)
        self._inbox.append(messages.Health("disk"))
        for item in batch:
            self._audit.gaps.committed(item, self._world.now_s)
            if isinstance(item, TireCount):
                self._inbox.append(messages.Committed(item))
        for record in records:
            self._audit.committed(record)
            self._inbox.append(messages.Committed(record))

    def _start_worker(self):
        self._inspection = Inspection(self._inspect, lambda *_: None, self._answer, patience_s=1)
        if self._world.simulated_camera:
            self._inbox.append(messages.Simulated())
        parts = ("worker", "camera", "strobe") if self._uses_devices else ("worker",)
        self._inbox.extend(map(messages.Health, parts))

    def _order(self, order):
        if isinstance(order, messages.UseDevices):
            if order.allowed and self._inspection:
                self._inbox.extend(map(messages.Health, ("camera", "strobe")))
            self._uses_devices = order.allowed
            return
        if self._inspection is None:
            return
        if not isinstance(order, messages.Shoot):
            self._inspection.take(order)
        elif self._world.any_of(SimFault.CAMERA_CRASH, SimFault.CAMERA_HANG):
            self._inspection = None
            down = messages.Health("worker", (FaultError(faults.WORKER_DOWN),))
            noticed_s = 3 * self._world.any_of(SimFault.CAMERA_HANG)
            self._later(noticed_s, lambda: self._inbox.append(down))
            self._later(noticed_s + 2, self._start_worker)
        else:
            self._shoot(order)

    def _shoot(self, order):
        due_s = max(order.window.not_before_s - self._world.now_s, 0)
        late_s = self._delay_s(0.01, PcFault.EXPOSURE_LATE, 0.5)
        self._later(due_s + late_s, lambda: self._expose(order.tire))

    def _expose(self, tire):
        if self._world.any_of(*NO_PICTURE):
            self._answer(messages.Inspected(tire, FaultError(faults.CAMERA_NO_FRAME)))
            return
        findings, shown = self._world.photograph()
        picture = Picture(tire, self._audit.pictured(findings, shown), (self._world.now_s,))
        inspection = self._inspection
        self._later(0.04, lambda: inspection and inspection.take(picture))

    def _inspect(self, findings, order):
        if self._world.any_of(PcFault.VISION_RAISES):
            raise ZeroDivisionError
        self._audit.inspected(order)
        return findings

    def _answer(self, message):
        if isinstance(message, messages.Inspected):
            delay_s = self._delay_s(0.05, PcFault.VISION_SLOW, 1.5)
            self._later(delay_s, lambda: self._inbox.append(message))

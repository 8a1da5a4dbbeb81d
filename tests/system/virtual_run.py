"""Runs the station's logic on a virtual clock under seeded faults, and audits the promises.

python -m tests.system.virtual_run --tires 100000 --seed 1
"""

import argparse
import itertools
import random
import sqlite3
from dataclasses import replace
from unittest import mock

from linesvc.domain.values import Verdict
from linesvc.records.database import MIGRATIONS, decode
from linesvc.records.outbox import Outbox
from sim.faults import SimFault
from sim.plc.program import Exit
from sim.score import score
from tests.system.virtual_service import VirtualService
from tests.system.virtual_world import PcFault, World

POLL_S = 0.02
_CALM_TIRES = 20

# The rest are the drivers' own to handle, and reach the logic as one of these.
_ELSEWHERE = {
    SimFault.CAMERA_STRAY_TRIGGER,
    SimFault.CAMERA_SAME_PICTURE,
    SimFault.LIGHT_DRIFT,
    SimFault.STAMP_WEAR,
    SimFault.MES_TOKEN_REFUSED,
    SimFault.MES_MALFORMED,
    SimFault.MES_HUGE_REPLY,
    SimFault.MQTT_DOWN,
}
ALL_FAULTS = [fault for fault in (*SimFault, *PcFault) if fault not in _ELSEWHERE]


class BrokenPromiseError(AssertionError):
    pass


class Audit:
    """Checks each release at the very moment that the gate opens."""

    def __init__(self):
        self.tires = []
        self._records = {}
        self._shown = {}
        self._serials = itertools.count(1)

    def pictured(self, findings, shown):
        """Write a serial number into the findings, to know later which tire they came from."""
        if shown is None:
            return findings
        serial = next(self._serials)
        shown.seen, self._shown[shown] = True, {serial, *self._shown.get(shown, ())}
        return replace(findings, light=replace(findings.light, background_level=float(serial)))

    def committed(self, record):
        self._records[record.tire] = record

    def at_gate(self, tire):
        self.tires.append(tire)
        serials, record = self._shown.pop(tire, ()), self._records.pop(tire.id, None)
        if tire.exit is not Exit.RELEASED:
            return
        if record is None or record.judgment.verdict is not Verdict.PASS:
            raise BrokenPromiseError(f"{tire.id} released without a committed PASS")
        if record.findings.light.background_level not in serials:
            raise BrokenPromiseError(f"{tire.id} released on a picture that was not its own")
        if record.expectation.product_code != tire.barcode:
            raise BrokenPromiseError(f"{tire.id} released on another tire's expectation")


class Run:
    def __init__(self, seed, kinds=ALL_FAULTS):
        self.world = World(random.Random(seed))
        self.audit = Audit()
        self.world.belt.on_exit = self.audit.at_gate
        self.database = sqlite3.connect(":memory:")
        self.database.executescript("".join(MIGRATIONS))
        self.service = None
        self.faults_injected = 0
        self._kinds = kinds

    def run(self, tires):
        """Returns the score, or raises `BrokenPromiseError`."""
        world = self.world
        with mock.patch("linesvc.domain.clock.now_s", lambda: world.now_s):
            self._live(lambda: world.belt.plc.station_ready)
            world.belt.to_feed = tires - _CALM_TIRES
            world.later(1, self._next_fault)
            self._live(lambda: world.belt.to_feed <= 0)
            self._settle()
            world.belt.to_feed = _CALM_TIRES
            self._settle()
        self.records = [
            decode(body) for (body,) in self.database.execute("SELECT body FROM records")
        ]
        result = score(self.audit.tires, self.records, world.mes_routes)
        if result.broken_promises:
            raise BrokenPromiseError(f"{result.broken_promises}: {result}")
        self._check_recovery()
        return result

    def _settle(self):
        self._live(lambda: self.world.belt.empty and not self.world.faults)
        Outbox(self.database).resend_refused()
        until_s = self.world.now_s + 10
        self._live(lambda: self.world.now_s > until_s)

    def _live(self, done):
        world = self.world
        while not done():
            if PcFault.KILLED in world.faults and self.service:
                self.service.alive, self.service = False, None
            if not world.any_of(PcFault.KILLED, PcFault.STALLED):
                self.service = self.service or VirtualService(world, self.database, self.audit)
                self.service.step()
            world.wait(POLL_S)

    def _next_fault(self):
        """Faults overlap: each starts whatever the others are doing."""
        world = self.world
        if world.belt.to_feed <= 0 or not self._kinds:
            return
        fault = world.rng.choice(self._kinds)
        world.faults.add(fault)
        self.faults_injected += 1
        world.later(world.rng.choice((0.1, 1, 4)) * world.rng.random(), lambda: self._end(fault))
        world.later(world.rng.expovariate(1 / 2.5), self._next_fault)

    def _end(self, fault):
        self.world.faults.discard(fault)

    def _check_recovery(self):
        """Once the causes are gone: good tires go again, and each alarm came and went once."""
        for tire in self.audit.tires[-_CALM_TIRES + 1 :]:
            if tire.product.good and tire.exit is not Exit.RELEASED:
                raise BrokenPromiseError(f"{tire.id} diverted after every fault had cleared")
        standing = set()
        for alarm in self.service.alarms:
            if (alarm.fault in standing) != bool(alarm.cleared_at):
                raise BrokenPromiseError(f"{alarm.fault.code} shown twice")
            standing ^= {alarm.fault}
        if stuck := [fault.code for fault in standing if not fault.code.startswith("QLT")]:
            raise BrokenPromiseError(f"{stuck} never cleared")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tires", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1, help="The same seed replays the same run.")
    arguments = parser.parse_args()
    simulation = Run(arguments.seed)
    print(simulation.run(arguments.tires), f"{simulation.faults_injected} faults", sep="\n")

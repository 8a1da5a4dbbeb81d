"""Runs the station's logic on a virtual clock under seeded faults, and audits the promises.

python -m tests.system.virtual_run --tires 100000 --seed 1 --poll-ms 50
"""

import argparse
import gc
import itertools
import random
import re
import sqlite3
from bisect import bisect
from dataclasses import replace
from unittest import mock

from linesvc.domain import faults
from linesvc.domain.criteria import InForce
from linesvc.domain.decision import judge
from linesvc.domain.recipe import MarkLimits, Recipe
from linesvc.domain.values import Verdict
from linesvc.records.database import MIGRATIONS, decode
from linesvc.records.outbox import Outbox
from sim.faults import SimFault
from sim.plc.program import Exit
from sim.score import score
from tests.system.virtual_service import SETTINGS, SecondStation, VirtualService
from tests.system.virtual_world import PcFault, World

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
        self.gaps = []
        self.versions = []
        self._inspected_by = {}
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

    def inspected(self, order):
        self._inspected_by[order.tire] = order.criteria

    def committed(self, record):
        self._records[record.tire] = record
        seen_by = self._inspected_by.pop(record.tire, None)
        if seen_by and record.answer.verdict is not Verdict.UNINSPECTED:
            named = self.versions[record.versions.criteria - 1].criteria.for_product("")
            again = judge(record.findings, record.expectation, named.recipe, named.surface)
            if (seen_by, record.answer) != (named, again):
                raise BrokenPromiseError(f"{record.tire} judged by a mix of versions")

    def alarm_committed(self, alarm, now_s):
        if alarm.fault == faults.BELT_GAP:
            _, *numbers = map(int, re.findall(r"\d+", alarm.detail))
            self.gaps.append((now_s, numbers[0], numbers[-1]))

    def at_gate(self, tire):
        self.tires.append(tire)
        serials, record = self._shown.pop(tire, ()), self._records.pop(tire.id, None)
        if tire.exit is not Exit.RELEASED:
            return
        if tire.touching or not tire.id.barcode:
            raise BrokenPromiseError(f"{tire.id} released, though touching another or unread")
        if record is None or record.judgment.verdict is not Verdict.PASS:
            raise BrokenPromiseError(f"{tire.id} released without a committed PASS")
        if record.findings.light.background_level not in serials:
            raise BrokenPromiseError(f"{tire.id} released on a picture that was not its own")
        if record.expectation.product_code != tire.barcode:
            raise BrokenPromiseError(f"{tire.id} released on another tire's expectation")


class Run:
    def __init__(self, seed, kinds=ALL_FAULTS, poll_s=0.02):
        self.world = World(random.Random(seed))
        self.audit = Audit()
        self.world.belt.on_exit = self.audit.at_gate
        self.database = sqlite3.connect(":memory:")
        self.database.executescript("".join(MIGRATIONS))
        self.service = None
        self.faults_injected = 0
        self.settings = SETTINGS
        self.second_station = None
        self._kinds = kinds
        self.poll_s = poll_s

    def run(self, tires):
        """Returns the score, or raises `BrokenPromiseError`."""
        world = self.world
        with mock.patch("linesvc.domain.clock.now_s", lambda: world.now_s):
            self.live(lambda: world.belt.plc.station_ready)
            world.belt.to_feed = tires - _CALM_TIRES
            world.later(1, self._next_fault)
            self.live(lambda: world.belt.to_feed <= 0)
            self.settle()
            world.belt.to_feed = _CALM_TIRES
            self.settle()
        self.records = [
            decode(body) for (body,) in self.database.execute("SELECT body FROM records")
        ]
        result = score(self.audit.tires, self.records, world.mes_routes)
        if result.broken_promises:
            raise BrokenPromiseError(f"{result.broken_promises}: {result}")
        self._check_recovery()
        return result

    def settle(self):
        self.live(lambda: self.world.belt.empty and not self.world.faults)
        with self.database:
            mend = "UPDATE records SET body = ltrim(body, '?') WHERE body < '{' RETURNING route"
            if (None,) in self.database.execute(mend).fetchall():
                # Only a start takes up a record with no route, and `salvage` too ends in one.
                self.service.alive, self.service = False, None
        Outbox(self.database).resend_refused()
        self.pause(8)
        # A tire that the PLC has forgotten is reported once its route is overdue.
        overdue_s = self.world.now_s + self.settings.timing.route_timeout_s
        unrouted = "SELECT 1 FROM records WHERE route IS NULL"
        while self.database.execute(unrouted).fetchone() and self.world.now_s < overdue_s:
            self.pause(1)
        self.pause(2)

    def apply(self, **tables):
        self.settings = self.settings.model_copy(update=tables)
        versions = self.audit.versions
        versions.append(InForce.numbered(self.settings.criteria("model"), len(versions) + 1))
        if self.service:
            self.service.adopt(versions[-1])

    def pause(self, duration_s):
        until_s = self.world.now_s + duration_s
        self.live(lambda: self.world.now_s > until_s)

    def live(self, done):
        world = self.world
        while not done():
            if world.any_of(PcFault.KILLED, PcFault.AWAY) and self.service:
                self.service.alive, self.service = False, None
            if not world.any_of(PcFault.KILLED, PcFault.AWAY, PcFault.STALLED):
                if not self.audit.versions:
                    self.apply()
                self.service = self.service or VirtualService(
                    world, self.database, self.audit, self.settings, self.audit.versions[-1]
                )
                self.service.step()
            if PcFault.SECOND_STATION in world.faults:
                self.second_station.step()
            world.wait(self.poll_s)

    def _next_fault(self):
        """Faults overlap: each starts whatever the others are doing."""
        world = self.world
        if world.belt.to_feed <= 0 or not self._kinds:
            return
        fault = world.rng.choice(self._kinds)
        longest_s = 20 if fault is PcFault.AWAY else world.rng.choice((0.1, 1, 4))
        self.inject(fault, longest_s * world.rng.random())
        if self.faults_injected % 4 == 0:  # A limit that shows in the words of a reject.
            limits = MarkLimits(circle_above=80 + self.faults_injected % 11)
            self.apply(recipe=Recipe(marks=limits))
        world.later(world.rng.expovariate(1 / 2.5), self._next_fault)

    def inject(self, fault, duration_s):
        self.faults_injected += 1
        self.world.faults.add(fault)
        self.world.later(duration_s, lambda: self.world.faults.discard(fault))
        if fault is PcFault.SECOND_STATION:
            self.second_station = SecondStation(self.world)
        elif fault is PcFault.RECORD_DAMAGED:
            # Mended in the end, so that the score can read it. It is older than the PLC's ring.
            with self.database:
                old = "SELECT max(id) - 99 FROM records"
                self.database.execute(f"UPDATE records SET body = '?' || body WHERE id = ({old})")

    @property
    def untold(self):
        """Diverted tires that have no record, and whose numbers no alarm gave soon after."""
        recorded = {record.tire for record in self.records}
        times_s = [told_s for told_s, *_ in self.audit.gaps]

        def gaps_after(at_s):
            return self.audit.gaps[bisect(times_s, at_s) : bisect(times_s, at_s + 120)]

        return [
            tire
            for tire in self.audit.tires
            if tire.id not in recorded
            and not any(
                first <= tire.id.number <= last
                for _, first, last in gaps_after(tire.tracked.beam_s)
            )
        ]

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
    parser.add_argument("--poll-ms", type=float, default=20, help="50 runs twice as fast.")
    arguments = parser.parse_args()
    gc.set_threshold(100_000)  # Nearly everything lives until the audit at the end.
    simulation = Run(arguments.seed, poll_s=arguments.poll_ms / 1000)
    print(simulation.run(arguments.tires))
    print(f"{simulation.faults_injected} faults; {len(simulation.untold)} tires left no trace")

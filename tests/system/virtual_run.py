"""Runs the station's logic on a virtual clock under seeded faults, and audits the promises.

python -m tests.system.virtual_run --tires 1000000 --poll-ms 50 --jobs 2
"""

import argparse
import gc
import itertools
import random
import sqlite3
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from unittest import mock

from linesvc.domain.criteria import InForce
from linesvc.domain.decision import judge
from linesvc.domain.recipe import MarkLimits, Recipe
from linesvc.domain.values import Verdict
from linesvc.records.database import MIGRATIONS, decode
from linesvc.records.outbox import Outbox
from sim.faults import OF_A_BURST, SimFault
from sim.plc.program import Exit
from sim.score import score
from tests.system.virtual_gaps import UNTOLD, GapAudit
from tests.system.virtual_service import SETTINGS, SecondStation, VirtualService
from tests.system.virtual_world import PcFault, World

_CALM_TIRES = 20

# The rest are the drivers' own to handle, and reach the logic as one of these.
_ELSEWHERE = {
    SimFault.CAMERA_STRAY_TRIGGER,
    SimFault.CAMERA_SAME_PICTURE,
    SimFault.CAMERA_OUT_OF_FOCUS,
    SimFault.LIGHT_TINTED,
    SimFault.LIGHT_DRIFT,
    SimFault.STAMP_WEAR,
    SimFault.MES_TOKEN_REFUSED,
    SimFault.MES_MALFORMED,
    SimFault.MES_HUGE_REPLY,
    SimFault.MQTT_DOWN,
    *OF_A_BURST,  # `virtual_burst` plays these.
}
SETS_THE_COUNTER = (SimFault.PLC_DOWNLOAD, SimFault.PLC_COUNTER_WRAP, SimFault.PLC_COUNTER_JUMP)
_DEAD = {PcFault.KILLED, PcFault.AWAY}
_NOT_STEPPING = {*_DEAD, PcFault.STALLED}
# A PLC that ignores verdicts breaks the promises by itself; the other two are no faults.
_LEFT_OUT = {*_ELSEWHERE, SimFault.PLC_RELEASES_ALL, SimFault.PLC_REAL, SimFault.RESET_BUTTON}
ALL_FAULTS = [fault for fault in (*SimFault, *PcFault) if fault not in _LEFT_OUT]


class BrokenPromiseError(AssertionError):
    pass


class Audit:
    """Checks each release at the very moment that the gate opens."""

    def __init__(self):
        self.tires = []
        self.gaps = GapAudit()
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
    tires_a_seed = 25_000  # All of a seed's tires and records stay in memory for its audit.
    service_kind = VirtualService

    def __init__(self, seed, kinds=ALL_FAULTS, poll_s=0.02):
        self.world = World(random.Random(seed))
        self.audit = Audit()
        self.world.belt.on_exit = self.audit.at_gate
        self.database = sqlite3.connect(":memory:")
        self.database.execute("PRAGMA journal_mode = OFF")  # Nothing here is rolled back.
        self.database.executescript("".join(MIGRATIONS))
        self.service = None
        self.faults_injected = 0
        self.done = Counter()  # Whatever else is worth a figure.
        self.settings = SETTINGS
        self.second_station = None
        self._kinds = kinds
        self.poll_s = poll_s

    def play(self, tires):
        """Feed them under faults, and the last few in calm."""
        world = self.world
        with mock.patch("linesvc.domain.clock.now_s", lambda: world.now_s):
            self.live(lambda: world.belt.plc.station_ready)
            world.belt.to_feed = tires - _CALM_TIRES
            world.later(1, self._next_fault)
            self.live(lambda: world.belt.to_feed <= 0)
            self._kinds = []  # Or one that is already due would strike among the calm tires.
            self.settle()
            world.belt.to_feed = _CALM_TIRES
            self.settle()
        self.records = self.stored_records()

    def run(self, tires):
        """Returns the score, or raises `BrokenPromiseError`."""
        self.play(tires)
        result = self.score()
        if result.broken_promises:
            raise BrokenPromiseError(f"{result.broken_promises}: {result}")
        self.check_tires(result)
        self._check_recovery()
        return result

    def score(self, **how):
        return score(self.audit.tires, self.records, self.world.mes_routes, **how)

    def check_tires(self, _result):
        """What this kind of PLC lets the station promise besides."""
        self.unrecorded = self.audit.gaps.sort(self.audit.tires)
        if untold := self.unrecorded[UNTOLD]:
            raise BrokenPromiseError(f"{untold} tires left neither a record nor an alarm")

    def stored_records(self):
        return [decode(body) for (body,) in self.database.execute("SELECT body FROM records")]

    def settle(self):
        self.live(lambda: self.world.belt.empty and not self.world.faults)
        with self.database:
            mend = "UPDATE records SET body = ltrim(body, '?') WHERE body < '{' RETURNING route"
            if (None,) in self.database.execute(mend).fetchall():
                # Only a start takes up a record with no route, and `salvage` too ends in one.
                self.kill()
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

    def new_service(self):
        if not self.audit.versions:
            self.apply()
        version = self.audit.versions[-1]
        return self.service_kind(self.world, self.database, self.audit, self.settings, version)

    def kill(self):
        self.service.alive, self.service = False, None

    def pause(self, duration_s):
        until_s = self.world.now_s + duration_s
        self.live(lambda: self.world.now_s > until_s)

    def live(self, done):
        world = self.world
        while not done():
            if self.service and not world.faults.isdisjoint(_DEAD):
                self.kill()
            if world.faults.isdisjoint(_NOT_STEPPING):
                self.service = self.service or self.new_service()
                self.service.step()
            if PcFault.SECOND_STATION in world.faults:
                self.second_station.step()
                if self.second_station.watch.state:
                    self.audit.gaps.other_answered(world.now_s)
            world.wait(self.poll_s)

    def _next_fault(self):
        """Faults overlap: each starts whatever the others are doing."""
        world = self.world
        if world.belt.to_feed <= 0 or not self._kinds:
            return
        fault = world.rng.choice(self._kinds)
        longest_s = 20 if fault is PcFault.AWAY else world.rng.choice((0.1, 1, 4))
        self.inject(fault, longest_s * world.rng.random())
        self.change_something()
        world.later(world.rng.expovariate(1 / 2.5), self._next_fault)

    def change_something(self):
        if self.faults_injected % 4 == 0:  # A limit that shows in the words of a reject.
            limits = MarkLimits(circle_above=80 + self.faults_injected % 11)
            self.apply(recipe=Recipe(marks=limits))

    def inject(self, fault, duration_s):
        self.faults_injected += 1
        self.world.faults.add(fault)
        self.world.later(duration_s, lambda: self.world.faults.discard(fault))
        if fault in SETS_THE_COUNTER:
            self.audit.gaps.counter_set(self.world.now_s)
        elif fault is PcFault.SECOND_STATION:
            self.second_station = SecondStation(self.world)
        elif fault is PcFault.RECORD_DAMAGED:
            # Mended in the end, so that the score can read it. It is older than the PLC's ring.
            with self.database:
                old = "SELECT max(id) - 99 FROM records"
                self.database.execute(f"UPDATE records SET body = '?' || body WHERE id = ({old})")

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


def _tally(kind, seed, tires, poll_s):
    gc.set_threshold(100_000)  # Nearly everything lives until the audit at the end.
    run = kind(seed, poll_s=poll_s)
    try:
        result = run.run(tires)
    except BrokenPromiseError as error:
        return f"BROKEN: {error}", Counter({"seeds that broke a promise": 1})
    tally = Counter(tires=result.tires, faults=run.faults_injected, released=result.released)
    tally.update({f"with no record, {way}": count for way, count in run.unrecorded.items()})
    tally.update(run.done)
    return _words(tally), tally


def _words(tally):
    return "; ".join(f"{count:,} {name}" for name, count in tally.items())


def main(kind=Run, description=__doc__):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--tires", type=int, default=100_000, help=f"{kind.tires_a_seed} to a seed."
    )
    parser.add_argument("--seed", type=int, default=1, help="The first. Each replays the same run.")
    parser.add_argument("--poll-ms", type=float, default=20, help="50 runs twice as fast.")
    parser.add_argument("--jobs", type=int, default=1, help="Seeds to run side by side.")
    options = parser.parse_args()
    starts = range(0, options.tires, kind.tires_a_seed)
    sizes = [min(kind.tires_a_seed, options.tires - start) for start in starts]
    seeds, total = range(options.seed, options.seed + len(sizes)), Counter()
    with ProcessPoolExecutor(options.jobs, max_tasks_per_child=1) as pool:
        outcomes = pool.map(
            partial(_tally, kind), seeds, sizes, itertools.repeat(options.poll_ms / 1000)
        )
        for seed, (words, tally) in zip(seeds, outcomes, strict=True):
            print(f"seed {seed}: {words}", flush=True)
            total += tally
    print(f"in all: {_words(total)}")
    sys.exit(total["seeds that broke a promise"] > 0)


if __name__ == "__main__":
    main()

"""Runs the real service against the simulated line, and scores it."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from linesvc.domain import clock
from linesvc.domain.errors import InputError
from linesvc.domain.values import Record
from linesvc.records.database import database_path, decode, open_for_reading, open_for_writing
from linesvc.records.outbox import Outbox
from sim.belt import BeltTire
from sim.fault_injection import injections
from sim.folder import SimFolder
from sim.line import STANDARD_EQUIPMENT, Equipment, Line, Pace, Ports
from sim.pool import PoolTire
from sim.products import recipe_tables
from sim.score import Score, score
from sim.service_process import ServiceProcess

_START_LIMIT_S = 180
_SETTLE_LIMIT_S = 60
_CALM_TIRES = 14


class Demo:
    """One run. `stopping` is asked often, and ends the feeding early."""

    def __init__(
        self, line: Line, service: ServiceProcess, data_dir: Path, stopping: Callable[[], bool]
    ) -> None:
        self.line = line
        self.service = service
        self.data_dir = data_dir
        self.tires: list[BeltTire[PoolTire]] = []
        self.faults_injected = 0
        self._stopping = stopping
        self._first_id = 0
        line.belt.on_exit = self.tires.append

    def await_ready(self) -> None:
        if not self.wait(lambda: self.line.belt.plc.station_ready, _START_LIMIT_S):
            raise InputError("the service did not become ready; its log above says why")
        with closing(open_for_reading(self.data_dir)) as database:
            self._first_id = database.execute("SELECT max(id) FROM records").fetchone()[0] or 0

    def feed(self, count: float) -> None:
        with self.line.paused():
            self.line.belt.to_feed = count

    def inject_faults(self, seed: int, announce: Callable[[str], None]) -> None:
        """One fault after another, with a calm stretch between, until the last tire is fed."""
        belt, rng = self.line.belt, random.Random(seed)
        database = database_path(self.data_dir)
        line = self.line
        deck = injections(seed, line.faults, self.service, database, line.wiring, line.lights)
        for name, injected in deck:
            self.wait(lambda: belt.plc.station_ready, _SETTLE_LIMIT_S)
            self._let_pass(_CALM_TIRES if self.faults_injected else 3)
            if belt.to_feed <= 0 or self._stopping():
                return
            announce(name)
            self.faults_injected += 1
            with injected():
                self.wait(lambda: False, rng.uniform(1, 2.5))

    def finish(self) -> Score:
        """Let the belt run empty and the outbox drain, then score."""
        self.wait(lambda: self.line.belt.empty or self._stopping(), float("inf"))
        self.feed(0)
        self.wait(lambda: self.line.belt.empty, _SETTLE_LIMIT_S)
        with closing(open_for_writing(self.data_dir)) as database:
            outbox = Outbox(database)

            def settled() -> bool:
                outbox.resend_refused()  # As an operator would, once the MES is put right.
                return self.line.belt.plc.station_ready and outbox.counts() == (0, 0)

            self.wait(lambda: False, 0.5)  # For the last route to be read.
            self.wait(settled, _SETTLE_LIMIT_S)
        line, numbered = self.line, not self.line.wiring.wires
        return score(self.tires, self.records(), line.mes.routes, numbered, line.belt.stray_codes)

    def records(self) -> list[Record]:
        """Those of this run."""
        with closing(open_for_reading(self.data_dir)) as database:
            rows = database.execute("SELECT body FROM records WHERE id > ?", (self._first_id,))
            return [decode(body) for (body,) in rows]

    def wait(self, done: Callable[[], bool], limit_s: float) -> bool:
        give_up_s = clock.now_s() + limit_s
        while not done():
            if not self.service.running:
                raise InputError("the service has stopped; its log above says why")
            if clock.now_s() > give_up_s:
                return False
            time.sleep(0.05)
        return True

    def _let_pass(self, count: int) -> None:
        belt = self.line.belt
        until = belt.fed + count
        self.wait(lambda: belt.fed >= until or belt.to_feed <= 0 or self._stopping(), float("inf"))


@contextmanager
def running_demo(
    folder: SimFolder,
    tires: Sequence[PoolTire],
    model: Path | None,
    pace: Pace,
    seed: int,
    camera: str,
    echo: Callable[[str], None],
    stopping: Callable[[], bool] = lambda: False,
    equipment: Equipment = STANDARD_EQUIPMENT,
) -> Iterator[Demo]:
    """The line and the service, ready for the first tire."""
    with Line(tires, pace, seed, folder.token(), Ports(), equipment) as line:
        tables = recipe_tables({tire.expectation.product_code for tire in tires})
        folder.write_config(
            line.ports,
            pace,
            camera,
            model,
            equipment.light,
            tables,
            equipment.wiring,
            equipment.lights,
        )
        with ServiceProcess(folder.config, echo) as service:
            demo = Demo(line, service, folder.path / "data", stopping)
            demo.await_ready()
            yield demo

"""The simulated PLC by itself, with a belt that feeds tires while the station is ready."""

import itertools
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Event, RLock, Thread
from typing import NamedTuple

from linesvc.domain import clock
from linesvc.domain.expectation import Expectation
from sim.belt import Belt
from sim.faults import Switches
from sim.line import STAND_IN_PREFIX
from sim.plc.server import PlcServer
from sim.plc.wirings import Wiring

_SCAN_S = 0.01
_BOOT = 0  # No PLC counts its starts from 0, so these tires are told from the line's own.


class _AnyTire(NamedTuple):
    expectation: Expectation = Expectation("", ())
    good: bool = True


@contextmanager
def lone_plc(interval_s: float, barcodes: Sequence[str], wiring: Wiring) -> Iterator[int]:
    """Gives its port. The tires carry `barcodes` in turn, or else invented ones."""
    faults: Switches = set()
    belt = Belt([_AnyTire()], faults, random.Random(), interval_s, 0, _BOOT, wiring)
    serials = itertools.count(random.randrange(10**6))
    invented = (f"{STAND_IN_PREFIX}{serial:07}" for serial in serials)
    belt.barcodes = itertools.cycle(barcodes) if barcodes else invented
    lock, closing = RLock(), Event()

    @contextmanager
    def between_scans() -> Iterator[None]:
        with lock:
            belt.to_feed = belt.plc.station_ready
            belt.advance(clock.now_s())
            yield

    def scan() -> None:
        while not closing.wait(_SCAN_S):
            with between_scans():
                pass

    Thread(target=scan, daemon=True).start()
    try:
        with PlcServer(belt.memory, between_scans, faults) as server:
            yield server.port
    finally:
        closing.set()

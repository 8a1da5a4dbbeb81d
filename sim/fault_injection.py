"""The seeded mix of faults behind `linesvc demo --faults`: the line's, and the PC's own."""

import random
import sqlite3
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from pathlib import Path

from sim.faults import OF_A_BURST, SimFault, Switches
from sim.plc.wirings import Wiring
from sim.service_process import ServiceProcess

Injection = Callable[[], AbstractContextManager[None]]

_LEFT_OUT = {
    # These two take hundreds of tires to show, and would blur which tires are good.
    SimFault.STAMP_WEAR,
    SimFault.LIGHT_DRIFT,
    # These two are for rehearsing a set-up.
    SimFault.CAMERA_OUT_OF_FOCUS,
    SimFault.LIGHT_TINTED,
    SimFault.MQTT_DOWN,  # The demo has no broker.
    SimFault.PLC_RELEASES_ALL,  # No station can keep its promises against it.
    SimFault.PLC_REAL,
    SimFault.RESET_BUTTON,
}


def injections(
    seed: int,
    faults: Switches,
    service: ServiceProcess,
    database: Path,
    wiring: Wiring,
    lights: int,
) -> Iterator[tuple[str, Injection]]:
    """Endless. Every fault comes once before any comes again."""
    deck: list[tuple[str, Injection]] = [
        ("service-killed", partial(_killed, service)),
        ("second-copy", partial(_second_copy, service)),
        ("log-pipe-blocked", partial(_log_blocked, service)),
        ("disk-stalled", partial(_stalled, database)),
    ]
    if sys.platform != "win32":  # Windows refuses to delete an open file.
        deck.append(("records-deleted", partial(_deleted, database)))
    left_out = _LEFT_OUT if lights > 1 else _LEFT_OUT | set(OF_A_BURST)
    kinds = [each for each in SimFault if each not in left_out and wiring.can_have(each)]
    deck += [(each, partial(_switched, faults, each)) for each in kinds]
    rng = random.Random(seed)
    while True:
        yield from rng.sample(deck, len(deck))


@contextmanager
def _switched(faults: Switches, fault: SimFault) -> Iterator[None]:
    faults.add(fault)
    yield
    faults.discard(fault)


@contextmanager
def _killed(service: ServiceProcess) -> Iterator[None]:
    service.kill()
    service.start()
    yield


@contextmanager
def _second_copy(service: ServiceProcess) -> Iterator[None]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(service.command, stdout=quiet, stderr=quiet) as copy:
        yield
        copy.kill()


@contextmanager
def _log_blocked(service: ServiceProcess) -> Iterator[None]:
    service.reading.clear()
    yield
    service.reading.set()


@contextmanager
def _deleted(database: Path) -> Iterator[None]:
    database.unlink()
    yield


@contextmanager
def _stalled(database: Path) -> Iterator[None]:
    """To the service, a held write lock is a disk that does not answer."""
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield

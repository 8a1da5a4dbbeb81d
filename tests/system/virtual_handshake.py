"""The audit on the virtual clock, for a line whose PLC has a plain handshake.

python -m tests.system.virtual_handshake --tires 200000
"""

import argparse
import gc
import itertools
import random
import sys
from collections import Counter
from dataclasses import replace

from drivers.plc.handshake import HandshakePlc
from drivers.plc.photo_eye import ModbusEye
from drivers.plc.reader import TcpReader
from drivers.plc.signals import PlcSignals
from linesvc.config.plc import PlcConfig
from linesvc.domain import decision, faults
from linesvc.domain.faults import FaultError
from linesvc.domain.values import Verdict
from linesvc.station.plc_watch import PlcWatch
from sim.faults import SimFault
from sim.plc.wirings import WIRINGS
from tests import samples
from tests.system.virtual_line import VirtualLine
from tests.system.virtual_run import ALL_FAULTS, Audit, BrokenPromiseError, Run
from tests.system.virtual_service import SETTINGS
from tests.system.virtual_world import DELAY_S, PcFault, VirtualS7Link, World

HANDSHAKES = [name for name, wiring in WIRINGS.items() if wiring.wires]

_INTERVAL_S = 0.7
_TIRES_A_SEED = 10_000


class HandshakeWorld(World):
    def __init__(self, rng, wiring):
        super().__init__(rng, wiring, _INTERVAL_S)
        self.plc_config = PlcConfig(host="virtual", **wiring.keys(1, 1, 1000 * DELAY_S))

    def photograph(self):
        """A photo-eye cannot tell two tires that touch from one. There the picture must.

        Vision is blind here to a tire that is only near and has a code, so that the reader's guard
        is tried alone.
        """
        findings, shown = super().photograph()
        if not (self.plc_config.photo_eye and findings.tire):
            return findings, shown
        tire, _ = self.belt.in_view(self.now_s)
        if tire.touching:
            return replace(findings, tire=replace(samples.TIRE, touching=True)), None
        if not tire.id.barcode:
            findings = replace(findings, tire=replace(findings.tire, gap_mm=tire.gap_mm))
        return findings, shown

    def plc_driver(self):
        config = self.plc_config
        return HandshakePlc(
            PlcSignals(config.signals, VirtualS7Link(self)),
            SETTINGS.timing.deadline_ms / 1000,
            config.photo_eye and ModbusEye(config.photo_eye, _EyeLink(self)),
            config.reader and TcpReader(config.reader, lambda: _ReaderSocket(self)),
        )


class _EyeLink:
    def __init__(self, world):
        self._world = world

    def find_wiring(self, _place):
        pass

    def identification(self):
        return None

    def read(self, _place, _count):
        if self._world.any_of(SimFault.PHOTO_EYE_DOWN):
            raise FaultError(faults.STROBE_LINK_DOWN)
        return [self._world.belt.plc.eye_covered]

    def close(self):
        pass


class _ReaderSocket:
    def __init__(self, world):
        self._world = world

    def recv(self, _size):
        if self._world.any_of(SimFault.READER_DOWN):
            raise ConnectionResetError
        if data := self._world.belt.plc.codes_due():
            return data
        raise BlockingIOError

    def close(self):
        pass


class _SecondStation:
    """Its PLC side. It would divert every tire that it got to answer."""

    def __init__(self, world):
        self._world = world
        self.watch = PlcWatch(world.plc_driver(), SETTINGS)

    def step(self):
        now_s = self._world.now_s
        state = self.watch.poll(now_s)
        if self.watch.beat_is_due(now_s):
            self.watch.beat(now_s, ready=True, alarm_number=0)
        if state and state.trigger:
            unjudged = decision.uninspected([FaultError(faults.CAMERA_NO_FRAME)])
            record = replace(samples.record(judgment=unjudged), tire=state.trigger.tire)
            self.watch.send(now_s, record)


class HandshakeAudit(Audit):
    """The station has its own numbers, so a tire's record is the one made of its picture."""

    def __init__(self):
        super().__init__()
        self._names = {}

    def committed(self, record):
        super().committed(record)
        if record.answer.verdict is not Verdict.UNINSPECTED:
            self._names[record.findings.light.background_level] = record.tire

    def at_gate(self, tire):
        for serial in self._shown.get(tire, ()):
            if name := self._names.pop(serial, None):
                if name.barcode not in ("", tire.barcode):
                    raise BrokenPromiseError(f"{tire.id} was given the code {name.barcode}")
                tire.id = replace(name, barcode=tire.id.barcode)
        super().at_gate(tire)


class OnAHandshake:
    """Mixed into a `Run`."""

    def rewire(self, seed, wiring):
        self.world, self.audit = (
            HandshakeWorld(random.Random(seed), WIRINGS[wiring]),
            HandshakeAudit(),
        )
        self.world.belt.on_exit = self.audit.at_gate
        self.settings = SETTINGS.model_copy(update={"plc": self.world.plc_config})

    def inject(self, fault, duration_s):
        super().inject(fault, duration_s)
        if fault is PcFault.SECOND_STATION:
            self.second_station = _SecondStation(self.world)


class HandshakeLine(OnAHandshake, VirtualLine):
    def __init__(self, monkeypatch, wiring):
        super().__init__(monkeypatch)
        self.rewire(0, wiring)

    def start(self, **settings):
        return super().start(plc=self.world.plc_config, **settings)


class HandshakeRun(OnAHandshake, Run):
    def __init__(self, seed, wiring, kinds=ALL_FAULTS, poll_s=0.02):
        super().__init__(seed, [each for each in kinds if WIRINGS[wiring].can_have(each)], poll_s)
        self.rewire(seed, wiring)

    def score(self):
        return super().score(numbered=False, stray_codes=self.world.belt.stray_codes)

    def check_tires(self, result):
        if result.wrongly_diverted:
            raise BrokenPromiseError(f"a good tire was blamed for another's picture: {result}")


def _tally(seed, wiring, tires, poll_s):
    run = HandshakeRun(seed, wiring, poll_s=poll_s)
    try:
        result = run.run(tires)
    except BrokenPromiseError as error:
        print(f"seed {seed}, {wiring}: BROKEN: {error}", flush=True)
        return Counter({"seeds that broke a promise": 1})
    return Counter(tires=result.tires, faults=run.faults_injected, released=result.released)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tires", type=int, default=60_000, help=f"{_TIRES_A_SEED} to a seed.")
    parser.add_argument("--seed", type=int, default=1, help="The first. Each replays the same run.")
    parser.add_argument("--poll-ms", type=float, default=20)
    parser.add_argument("--wiring", choices=HANDSHAKES, help="Default: each in turn.")
    options = parser.parse_args()
    gc.set_threshold(100_000)  # Nearly everything lives until the audit at the end.
    wirings = itertools.cycle([options.wiring] if options.wiring else HANDSHAKES)
    totals = {}
    for seed, start in enumerate(range(0, options.tires, _TIRES_A_SEED), options.seed):
        wiring, tires = next(wirings), min(_TIRES_A_SEED, options.tires - start)
        totals.setdefault(wiring, Counter()).update(
            _tally(seed, wiring, tires, options.poll_ms / 1000)
        )
    for wiring, total in totals.items():
        print(f"{wiring}: {'; '.join(f'{count:,} {name}' for name, count in total.items())}")
    sys.exit(any(total["seeds that broke a promise"] for total in totals.values()))


if __name__ == "__main__":
    main()

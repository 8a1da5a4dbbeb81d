"""The station against the function block's own source."""

from linesvc.domain import faults
from linesvc.domain.values import Route, Verdict
from sim.belt import GEOMETRY
from sim.faults import SimFault
from sim.plc.program import PC_BYTES, Exit, Tracked
from tests.deploy import scl
from tests.system.virtual_line import VirtualLine
from tests.system.virtual_world import PcFault


class SclProgram:
    """Stands in for the simulated PLC's program, and runs the SCL."""

    bypass_key = reset_button = False
    belt_enabled = True

    def __init__(self, block):
        self.block, self._cpu, self._written = block, scl.Cpu(), None
        self._inputs = {
            "gateMm": GEOMETRY.gate_mm,
            "gateToleranceMm": GEOMETRY.gate_tolerance_mm,
            "laneMm": GEOMETRY.lane_mm,
        }
        self.scan(0, 0, True)

    @property
    def station_ready(self):
        return self._cpu.fb.stationReady

    def scan(self, now_s, belt_mm, belt_running):
        self._cpu.now_ms = round(now_s * 1000)
        self._inputs |= {"beltMm": belt_mm, "beltRunning": belt_running}
        self._cycle()

    def beam(self, now_s, belt_mm, barcode, touching):
        self._cycle(beam=True, barcode=barcode)
        current = self._cpu.db.current
        return Tracked(current.boot, current.tireNumber, 0, now_s, belt_mm)

    def gate(self, belt_mm, touching):
        self._cycle(gateSensor=True)
        return Exit.RELEASED if self._cpu.fb.releaseTire else Exit.DIVERTED

    def lane(self):
        self._cycle(laneSensor=True)

    def _cycle(self, **sensors):
        if (written := self.block[PC_BYTES.start : PC_BYTES.stop]) != self._written:
            self._cpu.write(PC_BYTES.start, written)
            self._written = written
        at_rest = dict.fromkeys(("beam", "gateSensor", "laneSensor"), False)
        self._cpu.scan(**self._inputs | at_rest | sensors)
        self.block[:] = self._cpu.read()


def test_tires_are_sorted_and_recorded_through_a_restart_and_an_absence(monkeypatch):
    line = VirtualLine(monkeypatch)
    line.poll_s, line.world.simulated_camera = 0.05, False
    line.world.belt.plc = SclProgram(line.world.belt.plc.block)
    line.start()
    tires = line.feed(4, SimFault.BARCODE_FRAMED)
    tires += line.feed(2, SimFault.BARCODE_NOREAD_TEXT)
    tires += line.feed(3, PcFault.KILLED)
    tires += line.feed(2)

    released, diverted = (Verdict.PASS, Route.RELEASED), (Verdict.UNINSPECTED, Route.DIVERTED)
    by_tire = {each.tire: (each.judgment.verdict, each.route) for each in line.stored}
    assert [by_tire[tire.id] for tire in tires] == [released] * 4 + [diverted] * 5 + [released] * 2
    assert [tire.exit is Exit.RELEASED for tire in tires] == [True] * 4 + [False] * 5 + [True] * 2
    assert {alarm.fault for alarm in line.service.alarms} == {faults.BELT_MISSED}

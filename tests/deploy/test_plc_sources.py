"""The TIA Portal sources against the driver's offsets and the simulated PLC's behavior."""

import random
from collections import Counter

import pytest

from drivers.plc import layout as s7_layout
from linesvc.domain.ports.plc import Passage, Trigger
from linesvc.domain.values import Judgment, Reason, Route, TireId, Verdict
from sim.plc.program import Exit, Geometry, Program
from tests.deploy import scl

GEOMETRY = Geometry(gate_mm=300, gate_tolerance_mm=15, lane_mm=60)
SETTINGS = {"gateMm": 300, "gateToleranceMm": 15, "laneMm": 60, "releaseMm": 40}
PASSED = Judgment(Verdict.PASS, (), "")
REJECTED = Judgment(Verdict.REJECT, (Reason.SURFACE_DEFECT,), "")


def test_the_block_is_not_optimized_and_its_parts_lie_where_the_driver_looks():
    fields, size = scl.layout()
    source = (scl.FOLDER / "LineSvcData.db").read_text()
    assert "S7_Optimized_Access := 'FALSE'" in source
    assert "NON_RETAIN" not in source
    assert size == s7_layout.BLOCK_SIZE
    assert fields["db.current.tireNumber"][1] == s7_layout.CURRENT_AT
    assert fields["db.pc.layout"][1] == s7_layout.HEARTBEAT_AT
    assert fields["db.result.tireNumber"][1] == s7_layout.RESULT_AT
    assert fields["db.ring[0].tireNumber"][1] == s7_layout.RING_AT


@pytest.mark.parametrize(
    ("flag", "bit"),
    [
        ("simulated", s7_layout.SIMULATED_BIT),
        ("bypassKey", s7_layout.BYPASS_BIT),
        ("alarmReset", s7_layout.ALARM_RESET_BIT),
        ("divertFailed", s7_layout.DIVERT_FAILED_BIT),
        ("testKey", s7_layout.TEST_KEY_BIT),
    ],
)
def test_the_driver_reads_each_field_that_the_plc_writes(flag, bit):
    cpu = scl.Cpu()
    plc, current, entry = cpu.db.plc, cpu.db.current, cpu.db.ring[31]
    setattr(plc, flag, True)
    plc.heartbeat, plc.ringChanges = 0x0102, 0x0304
    plc.acknowledgedNumber, plc.acknowledgedBoot = 0x05060708, 0x090A
    for place in (current, entry):
        place.tireNumber = place.tireNumberAgain = 0x0B0C0D0E
        place.boot, place.barcode = 0x0F10, "0" * 37 + "7"
    current.beltRan, current.sinceBeamMs, entry.route = True, 70_000, 4

    block, tire = cpu.read(), TireId(0x0F10, 0x0B0C0D0E, "0" * 37 + "7")
    header = (s7_layout.LAYOUT_VERSION, 0x0102, 1 << bit, 0x0304, 0x05060708, 0x090A, 0)
    assert s7_layout.unpack_header(block) == header
    assert s7_layout.unpack_trigger(block) == Trigger(tire, 70.0, True)
    ring = bytes(block[s7_layout.RING_AT :])
    assert s7_layout.unpack_passages(ring) == ((Passage(tire, Route.DIVERT_FAILED),), False)
    current.noRead = True
    assert s7_layout.unpack_trigger(cpu.read()).tire.barcode == ""


def test_the_plc_reads_each_field_that_the_driver_writes():
    cpu = scl.Cpu()
    cpu.write(s7_layout.HEARTBEAT_AT, s7_layout.pack_heartbeat(0x0102, True, 302))
    cpu.write(s7_layout.RESULT_AT, s7_layout.pack_result(TireId(777, 99_999, ""), REJECTED, True))
    pc, result = cpu.db.pc, cpu.db.result
    assert (pc.layout, pc.heartbeat, pc.ready, pc.alarm) == (0x4C01, 0x0102, True, 302)
    assert (result.tireNumber, result.tireNumberAgain) == (99_999, 99_999)
    assert (result.boot, result.bootAgain) == (777, 777)
    assert (result.verdict, result.simulated, result.reason) == (2, True, 9)


class Twins:
    """The function block and the simulated PLC, fed the same inputs."""

    def __init__(self):
        self.cpu, self.program = scl.Cpu(), Program(GEOMETRY, boot=1, simulated=False)
        self.mm, self.running = 0, True

    def scan(self, **sensors):
        program = self.program
        program.scan(self.cpu.now_ms / 1000, self.mm, self.running)
        self.cpu.scan(
            **{"beam": False, "gateSensor": False, "laneSensor": False, **SETTINGS, **sensors},
            beltMm=self.mm,
            beltRunning=self.running,
            bypassKey=program.bypass_key,
            testKey=program.test_key,
            resetButton=program.reset_button,
        )

    def write(self, start, data):
        self.cpu.write(start, data)
        self.program.block[start : start + len(data)] = data

    def cover(self, sensor):
        """Have a sensor covered since further back than the longest tire."""
        setattr(self.cpu.fb, f"{sensor}Was", True)
        setattr(self.cpu.fb, f"{sensor}FromMm", self.mm - self.cpu.fb.longestTireMm - 1)

    def beam(self, barcode, touching=False):
        if touching:
            self.cover("beam")
        self.scan(beam=True, barcode=barcode)
        tracked = self.program.beam(self.cpu.now_ms / 1000, self.mm, barcode, touching)
        return TireId(tracked.boot, tracked.number, barcode)

    def gate(self, touching=False):
        if touching:
            self.cover("gate")
        self.scan(gateSensor=True)
        way = self.program.gate(self.mm, touching)
        assert self.cpu.fb.releaseTire == (way is not Exit.DIVERTED)
        return way

    def assert_alike(self):
        ours, theirs = self.cpu.read(), self.program.block.copy()
        if not self.cpu.fb.beamSeen:  # After a restart a real CPU cannot know the beam's time.
            theirs[24:28] = ours[24:28]
        for at in (28, *range(104, 1760, 52)):  # The CPU fills in an unused string's capacity.
            theirs[at] = 38
        assert ours == theirs
        assert self.cpu.fb.beltEnable == self.program.belt_enabled


@pytest.mark.parametrize("seed", range(3))
def test_the_function_block_and_the_simulated_plc_agree_on_a_disorderly_line(seed):
    rng, twins = random.Random(seed), Twins()
    cpu, program = twins.cpu, twins.program
    program.number = cpu.db.current.tireNumber = 0xFFFFFFFF - 5
    twins.scan()
    tires, gates_mm, seen = [twins.beam("1")], [], Counter()
    twins.scan()
    for step in range(2000):
        cpu.now_ms += 20
        twins.running = rng.random() > 0.03
        twins.mm += 10 * twins.running
        program.bypass_key = step % 500 > 430
        program.test_key = step % 170 > 110
        if step % 10 == 0:
            layout = rng.choices([b"L\1", b"L\2"], [20, 1])[0]
            twins.write(
                s7_layout.HEARTBEAT_AT, layout + s7_layout.pack_heartbeat(step, True, 0)[2:]
            )
        if rng.random() < 0.25:
            judgment, simulated = rng.choice([PASSED, PASSED, REJECTED]), rng.random() < 0.2
            result = s7_layout.pack_result(rng.choice(tires[-4:]), judgment, simulated)
            twins.write(s7_layout.RESULT_AT, result[: rng.choice([8, 16, 16])])

        dice = rng.random()
        if dice < 0.003:
            cpu.restart()
            program.restart()
        elif gates_mm and gates_mm[0] <= twins.mm:
            gates_mm.pop(0)
            seen[twins.gate(touching=rng.random() < 0.1)] += 1
        elif dice < 0.09:
            tires.append(
                twins.beam(rng.choice(["", "007", "x" * 38, "y" * 39]), rng.random() < 0.1)
            )
            gates_mm.append(twins.mm + 300 + rng.choice([0, 0, 0, -10, 10, -30, 30]))
        elif dice < 0.35:
            twins.scan(laneSensor=True)
            program.lane()
        elif dice < 0.4:
            twins.scan()
            program.reset_button = True
            twins.scan()
            program.reset_button = False
        twins.scan()
        twins.assert_alike()
        seen.update(f"route {entry.route}" for entry in cpu.db.ring)
    assert all(seen[f"route {way.value}"] for way in Exit)
    assert seen[Exit.RELEASED] > 5


def test_the_diverter_falls_back_once_a_released_tire_is_past():
    twins = Twins()
    twins.write(s7_layout.HEARTBEAT_AT, s7_layout.pack_heartbeat(1, True, 0))
    twins.scan()
    twins.write(s7_layout.RESULT_AT, s7_layout.pack_result(twins.beam("1"), PASSED, False))
    assert twins.cpu.fb.barcode == ""
    twins.mm = 300
    assert twins.gate() is Exit.RELEASED
    for twins.mm, released in ((340, True), (341, False)):
        twins.scan()
        assert twins.cpu.fb.releaseTire == released


def test_a_pass_that_is_there_before_its_tire_releases_nothing():
    twins = Twins()
    twins.write(s7_layout.HEARTBEAT_AT, s7_layout.pack_heartbeat(1, True, 0))
    twins.scan()
    early = TireId(twins.cpu.fb.boot, 1, "1")
    twins.write(s7_layout.RESULT_AT, s7_layout.pack_result(early, PASSED, False))
    twins.scan()
    assert twins.beam("1") == early
    twins.scan()
    twins.mm = 300
    assert twins.gate() is Exit.DIVERTED


def drive(cpu, tires, until_mm):
    """Carry tires (front, length) along, and pass each. Returns where the gate was open."""
    opened_mm, barcodes = [], iter("ABC")
    cpu.write(s7_layout.HEARTBEAT_AT, s7_layout.pack_heartbeat(1, True, 0))
    geometry = {"gateMm": 2000, "gateToleranceMm": 100, "laneMm": 5000, "releaseMm": 1200}
    for mm in range(0, until_mm, 20):
        beam, gate = (any(0 <= mm - at - front < long for front, long in tires) for at in (0, 2000))
        cpu.fb.barcode = cpu.fb.barcode or next(barcodes)
        cpu.scan(beam=beam, gateSensor=gate, beltMm=mm, beltRunning=True, **geometry)
        if trigger := s7_layout.unpack_trigger(cpu.read()):
            cpu.write(s7_layout.RESULT_AT, s7_layout.pack_result(trigger.tire, PASSED, False))
        opened_mm += [mm] * cpu.fb.releaseTire
    return opened_mm


@pytest.mark.parametrize("length_mm", [540, 760])
def test_tires_that_touch_never_meet_an_open_gate_and_near_ones_pass(length_mm):
    cpu = scl.Cpu()
    assert not drive(cpu, [(100, length_mm), (100 + length_mm, length_mm)], 4000)
    assert [(each.barcode, each.touching) for each in cpu.db.ring[1:3]] == [
        ("A", True),
        ("B", True),
    ]

    cpu = scl.Cpu()
    drive(cpu, [(100, length_mm), (140 + length_mm, length_mm)], 4000)
    assert [(each.route, each.touching) for each in cpu.db.ring[1:4]] == [
        (1, False),
        (1, False),
        (0, False),
    ]


def test_ready_needs_a_living_heartbeat_and_a_full_lane_stops_the_belt():
    cpu = scl.Cpu()

    def ready_after(ms):
        cpu.scan()
        cpu.now_ms += ms
        cpu.scan()
        return cpu.fb.stationReady

    cpu.write(s7_layout.HEARTBEAT_AT, s7_layout.pack_heartbeat(1, True, 0))
    assert not ready_after(0)  # Retained from before the restart.
    cpu.write(s7_layout.HEARTBEAT_AT, s7_layout.pack_heartbeat(2, True, 0))
    assert ready_after(10)
    assert ready_after(1900)
    assert not ready_after(200)
    assert cpu.fb.beltEnable
    cpu.scan(laneFull=True)
    assert not cpu.fb.beltEnable

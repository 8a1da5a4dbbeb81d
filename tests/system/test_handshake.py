"""The station's logic on a plain handshake, on the virtual clock."""

from dataclasses import replace
from functools import partial

import pytest

from drivers.plc import arrivals
from drivers.plc.reader import TcpReader
from drivers.plc.signals import PlcSignals
from linesvc.domain import faults
from linesvc.domain.values import Reason, Route, Verdict
from sim.faults import SimFault
from sim.plc.program import Exit
from tests.system.virtual_handshake import HANDSHAKES, HandshakeLine, HandshakeRun
from tests.system.virtual_run import BrokenPromiseError
from tests.system.virtual_world import PcFault, World

PASSED = (Verdict.PASS, (), Route.UNKNOWN)


@pytest.fixture
def line(monkeypatch):
    return lambda wiring="handshake": HandshakeLine(monkeypatch, wiring).start()


def exits(tires):
    return [tire.exit is Exit.RELEASED for tire in tires]


@pytest.mark.parametrize("wiring", HANDSHAKES)
def test_no_promise_breaks_under_random_faults(wiring):
    run = HandshakeRun(0, wiring)
    score = run.run(500)
    assert run.faults_injected > 100
    assert score.released > score.good / 3


@pytest.mark.parametrize("wiring", HANDSHAKES)
def test_without_faults_every_tire_is_sorted_recorded_and_reported(wiring):
    run = HandshakeRun(0, wiring, kinds=[])
    score = run.run(50)
    assert (score.released, score.uninspected, run.service.alarms[2:]) == (score.good, 0, [])
    full = wiring == "handshake-full"
    assert {*run.world.mes_routes.values()} == ({"released", "diverted"} if full else {"unknown"})
    assert all(each.plc_gives_route == full and each.latency_ms for each in run.records)


def barcode_read_ahead(self, read=PlcSignals.read):
    """While the trigger is still down."""
    read(self)
    if not self.values["trigger"]:
        code = PlcSignals.barcode(self)
        self.barcode = lambda: code


def oldest_code(self, earliest_s, latest_s):
    return self._codes.popleft().text if self._codes else ""


@pytest.mark.parametrize(
    ("wiring", "bug", "fault"),
    [
        ("handshake", (PlcSignals, "read", barcode_read_ahead), PcFault.VISION_SLOW),
        ("photo-eye", (TcpReader, "code_of", oldest_code), SimFault.READER_LATE),
    ],
)
def test_the_audit_catches_a_planted_bug(monkeypatch, wiring, bug, fault):
    HandshakeRun(0, wiring, [fault]).run(100)
    monkeypatch.setattr(*bug)
    with pytest.raises(BrokenPromiseError):
        HandshakeRun(0, wiring, [fault]).run(100)


def test_a_trigger_that_drops_first_gets_no_answer_and_its_pass_falls(line, monkeypatch):
    line = line()
    monkeypatch.setattr("sim.plc.plant_program.TIMEOUT_S", 0.1)
    line.world.belt.to_feed, raised = 2, []
    line.live(lambda: raised.append(line.plc["ok"] or line.plc["done"]) or line.world.belt.empty)
    assert not any(raised)
    assert line.outcomes() == [(Verdict.UNINSPECTED, (Reason.TOO_LATE,), Route.UNKNOWN)] * 2
    assert line.standing == {faults.BELT_UNANSWERED}


def test_a_simulated_result_never_sets_ok_on_a_real_plc(monkeypatch):
    line = HandshakeLine(monkeypatch, "handshake-full")
    line.world.belt.plc.simulated = False
    line.start().world.belt.to_feed, seen = 2, set()

    def watch():
        seen.add((line.plc["done"], line.plc["ok"], line.plc["verdict"]))
        return line.world.belt.empty

    line.live(watch)
    assert seen == {(0, 0, 0), (1, 0, 3)}
    assert [each.judgment.verdict for each in line.stored] == [Verdict.PASS] * 2
    assert line.standing == {faults.PLC_REFUSES_SIMULATED}


@pytest.mark.parametrize("wiring", HANDSHAKES)
def test_a_restart_leaves_no_ok_standing_and_counts_on(line, wiring):
    line = line(wiring)
    line.feed(2)
    line.faults.add(PcFault.KILLED)
    line.plc["ok"] = line.plc["done"] = 1
    line.pause(1)
    line.faults.clear()
    line.pause(3)
    assert (line.plc["ok"], line.plc["done"]) == (0, 0)
    assert exits(line.feed(1)) == [True]
    assert [each.tire.number for each in line.stored] == [1, 2, 3]
    assert not line.service.alarms + line.service.notices


def test_a_trigger_held_through_a_restart_is_refused_and_not_recorded_twice(line, monkeypatch):
    line = line()
    monkeypatch.setattr("sim.plc.plant_program.TIMEOUT_S", 99)
    line.world.belt.to_feed = 1
    line.live(lambda: line.stored)
    line.plc["done"] = line.plc["ok"] = 0
    line.restart()
    assert (line.plc["trigger"], len(line.stored)) == (0, 1)


@pytest.mark.parametrize("barcode", ["OTHER", None])
def test_a_trigger_that_rises_again_unseen_does_not_get_the_last_tires_ok(line, barcode):
    line = line()
    line.world.belt.to_feed = 1
    line.live(lambda: line.service.control._attempts)
    line.pause(0.1)
    line.plc._read_pc = lambda _now_s: None  # From here on, a PLC that takes no care.
    if barcode:
        line.plc._put_barcode(barcode)
    else:
        line.inject(PcFault.STALLED, arrivals.LONGEST_LAPSE_S)
    raised = []
    line.live(lambda: raised.append(line.plc["ok"]) or line.plc["done"])
    line.plc["trigger"] = 0
    line.pause(3)
    assert not any(raised)
    assert {each.judgment.verdict for each in line.stored} == {Verdict.UNINSPECTED}
    assert len(line.stored) == 1 + bool(barcode)


def test_an_ok_that_lands_late_finds_the_station_silent(line):
    line = line()
    line.inject(SimFault.PLC_LATE_WRITE, 0.9)
    assert exits(line.feed(12)) == [False] * 8 + [True] * 4


def test_another_writer_of_ok_is_an_alarm(line):
    line = line()
    line.feed(1)
    line.plc["ok"] = 1
    line.pause(0.5)
    assert (line.standing, line.plc["ok"]) == ({faults.PLC_SIGNAL_OVERWRITTEN}, 0)


def test_with_a_heartbeat_word_a_second_station_stands_back(line):
    line = line("handshake-full")
    line.inject(PcFault.SECOND_STATION, 99)
    assert exits(line.feed(5)) == [True] * 5
    assert line.second_station.watch.error.fault == faults.PLC_OTHER_WRITER


def test_the_counter_tells_of_tires_that_went_by_and_wraps_without_loss(line):
    line = line("handshake-full")
    line.feed(2)
    line.feed(9, PcFault.KILLED)
    line.feed(1)
    assert [each.detail for each in line.raised(faults.BELT_GAP)] == ["9 tires, numbers 3 to 11"]
    line.plc.number = 65533
    assert exits(line.feed(5)) == [True] * 5
    assert [each.tire.number for each in line.stored[-5:]] == [65534, 65535, 65536, 1, 2]


def test_a_route_against_the_verdict_is_a_wrong_release(line):
    line = line("handshake-full")
    line.world.belt.on_exit = line.audit.tires.append
    line.feed(1, SimFault.PLC_RELEASES_ALL, SimFault.MES_UNKNOWN_BARCODE)
    assert faults.PLC_WRONG_RELEASE in line.standing


def test_a_route_is_not_given_to_the_namesake_from_before_an_unseen_download(line):
    line = line("handshake-full")
    line.world.belt.to_feed = 2
    line.live(lambda: len(line.stored) == 2)
    line.pause(0.2)
    line.faults.add(SimFault.PLC_LINK_DOWN)
    line.live(lambda: line.world.belt.empty)
    line.plc.download()
    line.world.belt.to_feed = 2
    line.live(lambda: line.world.belt.empty)
    line.faults.clear()
    line.pause(line.settings.timing.route_timeout_s + 1)
    assert [route for *_, route in line.outcomes()] == [Route.UNKNOWN] * 2


@pytest.mark.parametrize("is_another", [True, False])
def test_a_second_code_shows_a_tire_that_the_photo_eye_took_for_part_of_the_first(line, is_another):
    line = line("photo-eye")
    line.feed(1)
    line.world.belt.to_feed = 1
    line.live(lambda: line.service.control._attempts)
    (tire,) = line.service.control._attempts
    line.plc._codes.append((line.world.now_s, "OTHER" if is_another else tire.barcode))
    line.pause(3)
    touching = (Verdict.UNINSPECTED, (Reason.TIRES_TOO_CLOSE,), Route.UNKNOWN)
    assert line.outcomes() == [PASSED, touching if is_another else PASSED]


@pytest.mark.parametrize(
    ("wiring", "gap_mm", "released"),
    [("photo-eye", 40, False), ("photo-eye", 110, True), ("handshake", 40, True)],
)
def test_a_tire_in_the_picture_that_the_photo_eye_cannot_have_told_apart_stops_a_release(
    line, monkeypatch, wiring, gap_mm, released
):
    line = line(wiring)
    photograph = line.world.photograph

    def with_a_neighbor():
        findings, shown = photograph()
        return replace(findings, tire=replace(findings.tire, gap_mm=gap_mm)), shown

    monkeypatch.setattr(line.world, "photograph", with_a_neighbor)
    assert exits(line.feed(1)) == [released]
    crowded = (Verdict.UNINSPECTED, (Reason.TIRES_TOO_CLOSE,), Route.UNKNOWN)
    assert line.outcomes() == [PASSED if released else crowded]


def test_a_tire_that_neither_picture_nor_reader_shows_is_diverted_and_told_of(line, monkeypatch):
    line = line("photo-eye")
    monkeypatch.setattr(line.world, "photograph", partial(World.photograph, line.world))
    monkeypatch.setattr(TcpReader, "has_stray_code", lambda *_: False)
    assert exits(line.feed(2, SimFault.TIRES_TOUCHING)) == [False] * 2
    assert len(line.raised(faults.BELT_BEAM_HELD)) == 1
    assert exits(line.feed(3)) == [True] * 3
    assert faults.BELT_BEAM_HELD not in line.standing


def test_a_tire_that_meets_the_last_ones_answer_is_not_called_passed(line, monkeypatch):
    line = line("photo-eye")
    monkeypatch.setattr(line.service.control._plc._plc._eye, "hold_s", 2)
    first, second = line.feed(2)
    assert exits([first, second]) == [True, False]
    assert line.outcomes() == [PASSED, (Verdict.UNINSPECTED, (Reason.TOO_LATE,), Route.UNKNOWN)]
    assert line.stored[-1].tire.barcode == second.id.barcode
    assert line.raised(faults.BELT_UNANSWERED)


def test_a_bounce_of_the_photo_eye_is_not_a_second_tire(line):
    line = line("photo-eye")
    assert exits(line.feed(3, SimFault.BEAM_BOUNCE)) == [True] * 3
    assert line.outcomes() == [PASSED] * 3


@pytest.mark.parametrize(
    ("switch", "fault", "records"),
    [
        (SimFault.PHOTO_EYE_DOWN, faults.PHOTO_EYE_DOWN, 0),
        (SimFault.READER_DOWN, faults.READER_DOWN, 2),
        (SimFault.READER_LATE, faults.BELT_NO_BARCODE, 2),
    ],
)
def test_a_failed_sensor_is_named_and_recovered_from(line, switch, fault, records):
    line = line("photo-eye")
    assert exits(line.feed(2, switch)) == [False] * 2
    assert [each.tire.barcode for each in line.stored] == [""] * records
    assert len(line.raised(fault)) == 1
    assert exits(line.feed(1)) == [True]

"""People's mistakes and damaged data, one at a time, against the station's logic."""

import pytest

from linesvc.config.plc import PlcConfig
from linesvc.config.tables import StationTable
from linesvc.domain import faults
from linesvc.domain.recipe import Recipe
from linesvc.domain.values import Reason, Route, Verdict
from sim.faults import SimFault
from sim.plc.program import Exit
from tests.system.virtual_line import VirtualLine
from tests.system.virtual_service import SETTINGS
from tests.system.virtual_world import PcFault, VirtualS7Link


@pytest.fixture
def line(monkeypatch):
    return VirtualLine(monkeypatch)


RELEASED = (Verdict.PASS, (), Route.RELEASED)
UNREAD = (Verdict.UNINSPECTED, (Reason.NO_BARCODE,), Route.DIVERTED)


def test_a_readers_words_are_no_barcode_and_its_framing_is_dropped(line):
    line.start().feed(8, SimFault.BARCODE_NOREAD_TEXT)
    framed = line.feed(12, SimFault.BARCODE_FRAMED)
    assert line.outcomes() == [UNREAD] * 8 + [RELEASED] * 12
    assert [each.tire.barcode for each in line.stored[8:]] == [tire.barcode for tire in framed]


def test_a_code_that_is_not_the_plants_is_recorded_and_not_passed(line):
    line.start(station=StationTable(barcode_pattern=r"\d{10}"))
    line.world.belt.barcodes = iter(["0048213977", "00482139771", "LOT 7"])
    line.feed(3)
    assert line.outcomes() == [RELEASED, UNREAD, UNREAD]
    assert line.stored[2].tire.barcode == "LOT 7"


def test_tires_that_touch_are_both_recorded_and_diverted(line):
    tires = line.start().feed(2, SimFault.TIRES_TOUCHING)
    assert [tire.exit for tire in tires] == [Exit.DIVERTED] * 2
    assert line.outcomes() == [(Verdict.UNINSPECTED, (Reason.TIRES_TOO_CLOSE,), Route.DIVERTED)] * 2
    assert {each.tire for each in line.stored} == {tire.id for tire in tires}
    assert line.standing == {faults.BELT_TIRES_TOUCH}
    line.pause(35)
    assert not line.standing


def test_revision_0_of_the_function_block_is_refused_until_it_is_replaced(line):
    line.start().faults.add(SimFault.PLC_OLD_BLOCK)
    assert [tire.exit for tire in line.feed(2)] == [Exit.DIVERTED] * 2
    assert (line.standing, line.plc.station_ready) == ({faults.PLC_BLOCK_TOO_OLD}, False)
    line.faults.clear()
    line.pause(1)
    assert line.feed(1)[0].exit is Exit.RELEASED


@pytest.mark.parametrize("code", ["17", "0017_x", "0017X", "17.0"])
def test_a_product_that_a_spreadsheet_has_respelled_is_not_judged_by_the_lines_limits(line, code):
    recipe = Recipe(products={"0017": {}, "0017 x": {}})
    line.start(recipe=recipe).world.belt.barcodes = iter([code, "0017", "170"])
    line.feed(3)  # The virtual MES gives the barcode as the product.
    assert [route for *_, route in line.outcomes()] == ["diverted", "released", "released"]
    (alarm,) = line.raised(faults.PRODUCT_MISSPELLED)
    assert ascii(code) in alarm.detail
    assert "'0017" in alarm.detail.partition("recipe")[2]


def test_a_pass_falls_when_the_beam_turns_out_to_have_stayed_broken(line, monkeypatch):
    monkeypatch.setattr("sim.belt._LONGEST_TIRE_MM", 180)
    line.start().feed(2, SimFault.TIRES_TOUCHING)
    first = [each.judgment.verdict for each in line.service.verdicts if each.tire.number == 1]
    assert first == [Verdict.PASS, Verdict.UNINSPECTED]
    assert {outcome[::2] for outcome in line.outcomes()} == {(Verdict.UNINSPECTED, Route.DIVERTED)}
    assert line.service.control.status().counts[Verdict.PASS] == 0


def test_a_newcomer_writes_nothing_until_the_first_station_has_gone(line):
    line.start().inject(PcFault.SECOND_STATION, 99)
    line.feed(20)
    newcomer = line.second_station
    assert (newcomer.link.writes, newcomer.watch.error.fault) == (0, faults.PLC_OTHER_WRITER)
    assert (line.outcomes(), line.standing) == ([RELEASED] * 20, set())

    line.inject(PcFault.KILLED, 7)
    line.pause(10)
    line.feed(3)
    assert newcomer.link.writes
    assert (len(line.stored), line.standing) == (20, {faults.PLC_OTHER_WRITER})
    assert not line.service.control.ready
    line.faults.clear()
    line.pause(10)
    assert line.feed(1)[0].exit is Exit.RELEASED


def test_a_station_falls_silent_when_another_writes_regardless(line):
    line.start()
    for count in range(8):
        line.plc.block[74:76] = (count + 1).to_bytes(2)
        line.pause(0.25)
        assert line.plc.block[74:76] == (count + 1).to_bytes(2) or count == 0
    assert line.standing == {faults.PLC_OTHER_WRITER}


@pytest.mark.parametrize("late", [False, True])
def test_a_wrong_release_is_an_alarm_that_only_the_reset_button_ends(line, late):
    line.start(timing=SETTINGS.timing.model_copy(update={"route_timeout_s": 0.2 if late else 99}))
    line.faults.add(SimFault.PLC_RELEASES_ALL)
    line.world.belt.on_exit = line.audit.tires.append
    (tire,) = line.feed(1, SimFault.MES_UNKNOWN_BARCODE)
    assert [each.detail for each in line.raised(faults.PLC_WRONG_RELEASE)] == [
        f"barcode {tire.barcode}"
    ]
    assert line.service.routes[-1] == (line.stored[0], late)
    assert line.stored[0].route is Route.RELEASED
    line.feed(3)
    line.restart()
    line.pause(40)
    assert line.standing == {faults.PLC_WRONG_RELEASE}
    line.faults.add(SimFault.RESET_BUTTON)
    line.pause(4)
    line.restart()
    assert not line.standing


def test_a_failed_divert_names_its_tire(line):
    line.start().faults.update((SimFault.DIVERTER_FAILS, SimFault.MES_UNKNOWN_BARCODE))
    line.world.belt.to_feed = 1
    line.pause(4)
    (alarm,) = line.raised(faults.PLC_DIVERT_FAILED)
    assert alarm.detail == f"barcode {line.audit.tires[0].barcode}"


def test_a_barcode_released_twice_is_on_record_and_told(line):
    line.start().world.belt.barcodes = iter("ABAB")
    line.feed(1)
    line.feed(1, SimFault.CAMERA_LOST_FRAME)
    line.restart()
    line.feed(2)
    first, *_, again, retried = line.stored
    assert abs(again.released_before - first.created_at).total_seconds() < 0.001
    assert (retried.route, retried.released_before) == (Route.RELEASED, None)
    assert line.service.repeats == [again]


@pytest.mark.parametrize("away", [PcFault.KILLED, PcFault.STALLED, SimFault.PLC_LINK_DOWN])
def test_tires_beyond_the_ring_are_told_once_with_their_numbers(line, away):
    line.start().feed(10)
    line.feed(50, away)
    line.restart()
    line.feed(40)
    assert told(line) == [("BLT-08", "18 tires, numbers 11 to 28")]
    assert sorted(each.tire.number for each in line.stored) == [*range(1, 11), *range(29, 101)]
    assert not line.standing


def told(line):
    query = "SELECT code, detail FROM alarms WHERE code IN ('BLT-08', 'BLT-09') ORDER BY id"
    return line.database.execute(query).fetchall()


@pytest.mark.parametrize("polls", range(0, 14, 2))
def test_a_second_kill_while_the_ring_is_read_leaves_each_tire_recorded_or_told_once(line, polls):
    line.start().feed(10)
    line.faults.add(PcFault.KILLED)
    line.feed(50)
    line.faults.clear()
    line.live(lambda: line.service and line.service.verdicts)
    line.pause(polls * line.poll_s)
    line.feed(40, PcFault.KILLED)
    spans = [span for _, spans in line.audit.gaps.alarms for span in spans]
    numbers = [span.first + each for span in spans for each in range(span.size)]
    assert sorted(numbers + [each.tire.number for each in line.stored]) == list(range(1, 101))


@pytest.mark.parametrize("tires_after", [0, 3, 5, 9])
@pytest.mark.parametrize("away", [PcFault.KILLED, PcFault.STALLED, SimFault.PLC_LINK_DOWN])
def test_a_reset_while_the_station_is_away_is_told_though_the_count_may_pass_the_old(
    line, away, tires_after
):
    line.start().feed(5)
    line.faults.add(away)
    line.feed(4)
    line.plc.download()
    line.feed(tires_after, away)
    line.restart()
    assert told(line) == [("BLT-09", "after number 5")]
    assert len(line.stored) == 5 + tires_after


def test_a_counter_set_back_and_then_ahead_unwatched_hides_no_gap(line):
    line.start().feed(20)
    line.faults.add(PcFault.KILLED)
    line.feed(3)
    line.feed(12, SimFault.PLC_DOWNLOAD)
    line.feed(25, SimFault.PLC_COUNTER_JUMP, PcFault.KILLED)
    assert told(line) == [("BLT-08", "992 tires, numbers 21 to 1012")]


def test_a_pass_that_lands_just_after_a_download_releases_no_later_tire(line):
    line.start().feed(2)
    late_pass = line.plc.block[80:96]
    line.plc.download()
    line.plc.block[80:96] = late_pass
    line.pause(1)
    assert [tire.exit for tire in line.feed(2, PcFault.KILLED)] == [Exit.DIVERTED] * 2


def test_a_reset_under_the_stations_eyes_is_no_alarm(line):
    line.start().feed(5)
    line.feed(3, SimFault.PLC_DOWNLOAD)
    assert (told(line), len(line.stored)) == ([], 8)


@pytest.mark.parametrize("away", [None, PcFault.KILLED])
def test_a_counter_that_somebody_sets_ahead_is_no_gap(line, away):
    line.start().feed(3)
    line.feed(3, SimFault.PLC_COUNTER_JUMP, away)
    line.restart()
    assert (line.audit.gaps.alarms, len(line.stored)) == ([], 6)


@pytest.mark.parametrize("tires", [1, 5])
@pytest.mark.parametrize("away", [None, PcFault.KILLED, SimFault.PLC_LINK_DOWN])
def test_after_a_download_an_old_number_and_barcode_is_a_new_tire(line, away, tires):
    line.start().world.belt.barcodes = iter(lambda: "TEST-TIRE", None)
    line.feed(tires)
    line.inject(away, 1)
    line.inject(SimFault.PLC_DOWNLOAD, 0.1)
    line.pause(5)
    assert ["started over" in notice for notice in line.service.notices] == [True]
    line.feed(1)
    line.restart()
    line.feed(tires - 1)
    assert line.outcomes() == [RELEASED] * 2 * tires
    assert [each.run for each in line.stored] == [0] * tires + [1] * tires
    assert not line.service.notices


def test_tires_of_a_new_run_that_began_unwatched_are_recorded(line):
    line.start().world.belt.barcodes = iter(lambda: "TEST-TIRE", None)
    line.feed(5)
    line.feed(3, PcFault.KILLED, SimFault.PLC_DOWNLOAD)
    assert sorted((each.run, each.tire.number) for each in line.stored)[5:] == [
        (1, 1),
        (1, 2),
        (1, 3),
    ]


def test_an_entry_that_stays_torn_loses_only_its_own_route(line):
    line.start(timing=SETTINGS.timing.model_copy(update={"route_timeout_s": 3}))
    line.faults.add(SimFault.PLC_TORN_ENTRY)
    line.feed(12)
    routes = {each.tire.number: each.route for each in line.stored}
    assert routes == dict.fromkeys(range(1, 13), Route.RELEASED) | {5: Route.UNKNOWN}


def test_under_the_bypass_key_no_alarm_says_that_tires_are_diverted(line):
    line.start().faults.add(SimFault.BYPASS_KEY)
    line.feed(1, SimFault.CAMERA_LOST_FRAME)
    shown = (*line.service.alarms, *line.service.control.status().alarms)
    assert len(shown) == 4
    assert all("released" in alarm.effect and "diverted" not in alarm.effect for alarm in shown)
    line.faults.clear()
    line.pause(4)
    assert [alarm.effect for alarm in line.service.control.status().alarms] == [
        faults.CAMERA_NO_FRAME.effect
    ]


def test_the_test_key_lets_simulated_results_work_a_real_gate_under_an_alarm(line):
    line.start().plc.simulated = False
    assert line.feed(1)[0].exit is Exit.DIVERTED
    line.faults.add(SimFault.TEST_KEY)
    assert line.feed(1)[0].exit is Exit.RELEASED
    assert line.standing == {faults.PLC_TEST_KEY}
    assert all(each.simulated for each in line.stored)
    line.faults.clear()
    assert line.feed(1)[0].exit is Exit.DIVERTED


@pytest.mark.parametrize("steps", range(0, 30, 4))
def test_a_tire_in_flight_at_a_stop_gets_its_line(line, steps):
    line.start().world.belt.to_feed = 1
    line.live(lambda: line.service.control._attempts)
    line.pause(steps * 0.01)
    line.service.control.stop(line.world.now_s)
    assert [each.tire.number for each in line.service.verdicts] == [1]


@pytest.mark.parametrize("reply_ms", [5, 10])
def test_a_slow_cpu_is_left_idle_most_of_the_time(line, monkeypatch, reply_ms):
    requests = []
    monkeypatch.setattr(
        VirtualS7Link, "_travel", lambda _: requests.append(line.world.wait(reply_ms / 1000))
    )
    line.poll_s = 0.001
    line.start(plc=PlcConfig(host="virtual", db=1))
    start_s, requests[:] = line.world.now_s, []
    line.feed(10)
    assert len(requests) * reply_ms / 1000 / (line.world.now_s - start_s) < 1 / 3
    assert line.outcomes() == [RELEASED] * 10


@pytest.mark.parametrize("downloaded", [False, True])
def test_a_download_unseen_at_the_last_number_is_not_taken_for_a_wrap(monkeypatch, downloaded):
    line = VirtualLine(monkeypatch).start()
    line.plc.number = 0xFFFFFFFF - 1
    line.feed(1)
    line.faults.add(SimFault.PLC_LINK_DOWN)
    line.feed(2)
    if downloaded:
        line.plc.download()
    line.feed(1, SimFault.PLC_LINK_DOWN)
    assert len(line.raised(faults.BELT_COUNT_RESET)) == downloaded

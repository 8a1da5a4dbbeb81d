import json
import random
import re
import threading
import unicodedata
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from linesvc.domain import faults
from linesvc.domain.decision import judge, uninspected
from linesvc.domain.faults import FaultError
from linesvc.domain.phrases import ENGLISH
from linesvc.domain.recipe import Recipe
from linesvc.domain.status import Alarm
from linesvc.domain.surface import SurfacePolicy
from linesvc.domain.values import Route
from linesvc.files.catalogs import SHIPPED, load_language
from linesvc.station import log_files, log_taps
from linesvc.station.journal import Journal
from tests.samples import EXPECTATION, GOOD, record
from tests.waiting import eventually


def logged(write, language=ENGLISH):
    operators, machines = [], []
    journal = Journal([operators.append], machines.append, language)
    write(journal)
    journal.close()
    return b"".join(operators).decode().splitlines(), [json.loads(line) for line in machines]


def test_a_barcode_cannot_forge_a_line_or_steer_the_terminal():
    barcode = "1\n12:00:00 PASS\x1b[2J"
    (line,), (event,) = logged(lambda journal: journal.verdict(record(barcode=barcode)))
    assert r"1\n12:00:00 PASS\x1b[2J" in line
    assert line.endswith("SIMULATED")
    assert (event["barcode"], event["simulated"]) == (barcode, True)


@pytest.mark.parametrize("fault", faults.CATALOGUE, ids=lambda fault: fault.code)
def test_an_alarm_gives_the_operator_two_short_lines_and_maintenance_the_rest(fault):
    alarm = Alarm(fault, "check mes.url", datetime.now(UTC))
    (what, advice, detail, *remedy), (event,) = logged(lambda journal: journal.alarm(alarm))
    assert what[9:] == f"ALARM       {fault.code} {fault.summary}"
    assert advice == f"{' ' * 21}{fault.effect} {fault.action}"
    assert max(len(fault.summary), len(fault.effect), len(fault.action)) <= 90
    assert not re.search(r"linesvc|\w[._]\w|--|\[", advice), "an operator has no keys or commands"
    assert detail.strip() == "Detail: check mes.url"
    assert [line.strip() for line in remedy] == [alarm.remedy] * bool(fault.remedy)
    assert all(part in event["message"] for part in (fault.action, alarm.detail, fault.remedy))


def test_a_detail_stands_beneath_the_line_and_only_when_it_is_new():
    def write(journal):
        journal.alarm(Alarm(faults.MES_LOOKUP_DOWN, "HTTP 502", datetime.now(UTC)))
        for detail in ("HTTP 502", "HTTP 500", "HTTP 500"):
            lost = uninspected([FaultError(faults.MES_LOOKUP_DOWN, detail)])
            journal.verdict(record(judgment=lost))

    (*_, first, second, detail, third), events = logged(write)
    for line in (first, second, third):
        assert line.split("  ")[1] == f"MES-01 {faults.MES_LOOKUP_DOWN.summary}"
    assert re.fullmatch(" +Detail: MES-01 .*: HTTP 500", detail)
    assert "HTTP 502" in events[1]["summary"]


def test_missed_tires_are_one_entry_in_the_belts_order(monkeypatch):
    monkeypatch.setattr(log_taps, "_GATHER_S", 0.5)
    missed, numbers = uninspected([FaultError(faults.BELT_MISSED)]), list(range(1, 33))
    random.Random(0).shuffle(numbers)
    written = []
    with closing(Journal([written.append], id)) as journal:
        for number in numbers:
            route = Route.BYPASSED if number > 28 else Route.DIVERTED
            route = Route.DIVERT_FAILED if number == 3 else route
            journal.verdict(tire := record(number, route, judgment=missed))
            journal.route(tire)
        eventually(lambda: len(written) == 3)  # With no later line to push them out.
    first, *barcodes, failed, released, which = b"".join(written).decode().splitlines()
    assert re.search("UNINSPECTED 32 tires +BLT-06 .* SIMULATED", first)
    assert [int(each) for each in " ".join(barcodes).split()] == sorted(numbers)
    assert "0000000003  UNINSPECTED tire did not reach the reject lane" in failed
    assert re.search("ROUTE +4 tires +UNINSPECTED tire released by the bypass key", released)
    assert [int(each) for each in which.split()] == [29, 30, 31, 32]


def test_operators_are_spared_tracebacks_and_usual_routes():
    def write(journal):
        journal.traceback("Traceback (most recent call last)")
        journal.route(record(1, Route.RELEASED))
        journal.route(record(2, Route.DIVERTED))

    (line,), events = logged(write)
    assert "0000000002  PASS tire diverted" in line
    assert [event["event"] for event in events] == ["exception", "route", "route"]


def test_operators_hear_of_a_late_route_a_repeat_and_a_stop_under_the_key():
    def write(journal):
        journal.route(record(1, Route.RELEASED), corrected=True)
        journal.repeat(replace(record(2), released_before=datetime.now(UTC)))
        journal.stopped([Alarm(faults.PLC_BYPASS, "", datetime.now(UTC), bypassed=True)])

    (late, repeat, _advice, stop), _ = logged(write)
    assert late.endswith("PASS tire released (confirmed late)")
    assert "0000000002  released twice" in repeat
    assert "diverted" not in stop


def test_a_blocked_pipe_holds_up_neither_the_caller_nor_the_other_logs():
    unblock, lines = threading.Event(), []
    journal = Journal([lambda _: unblock.wait(), lines.append], lambda _: None)
    for number in range(10_100):
        journal.notice(str(number))
    journal.close()
    unblock.set()
    assert len(lines) >= 10_000


def test_logs_rotate_and_only_the_newest_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(log_files, "MAX_FILE_BYTES", 10)
    monkeypatch.setattr(log_files, "MAX_FILES", 3)
    files = log_files.LogFiles(tmp_path, "operator", ".log")
    for number in range(6):
        files.write(b"line number %d" % number)
    assert [path.read_bytes()[-1:] for path in sorted(tmp_path.iterdir())] == [b"3", b"4", b"5"]


@pytest.mark.parametrize("code", SHIPPED)
def test_columns_line_up_in_each_language_and_the_events_stay_english(code):
    def write(journal):
        for findings in (GOOD, replace(GOOD, marks=GOOD.marks[:1])):
            judgment = judge(findings, EXPECTATION, Recipe(), SurfacePolicy())
            journal.verdict(replace(record(judgment=judgment), latency_ms=400))
        journal.alarm(Alarm(faults.CAMERA_NO_FRAME, "", datetime.now(UTC)))

    def cells_before(part, line):
        before = line[: line.index(part)]
        return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in before)

    (passed, rejected, alarm, *beneath), events = logged(write, load_language(code))
    starts = [("0000000001", passed), ("0000000001", rejected), ("CAM-02", alarm)]
    starts += [(line.strip(), line) for line in beneath]
    assert len({cells_before(*start) for start in starts}) == 1
    assert cells_before("400 ms", passed) == cells_before("400 ms", rejected)
    assert not re.search("PASS|ring|missing|camera|maintenance", passed + alarm + "".join(beneath))
    english = logged(write)[1]
    assert [each | {"timestamp": 0} for each in events] == [e | {"timestamp": 0} for e in english]


def test_missed_tires_come_ahead_of_the_tire_that_followed_them(monkeypatch):
    monkeypatch.setattr(log_taps, "_RING_READ_S", -1)

    def write(journal):
        journal.verdict(record(1, judgment=uninspected([FaultError(faults.BELT_MISSED)])))
        journal.verdict(record(2))

    assert [line.split()[1] for line in logged(write)[0]] == ["UNINSPECTED", "PASS"]

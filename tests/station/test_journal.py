import json
import threading
from dataclasses import replace
from datetime import UTC, datetime

from linesvc.domain import faults
from linesvc.domain.status import Alarm
from linesvc.domain.values import Route
from linesvc.station import log_files
from linesvc.station.journal import Journal
from tests.samples import record


def logged(write):
    operators, machines = [], []
    journal = Journal([operators.append], machines.append)
    write(journal)
    journal.close()
    return b"".join(operators).decode().splitlines(), [json.loads(line) for line in machines]


def test_a_barcode_cannot_forge_a_line_or_steer_the_terminal():
    barcode = "1\n12:00:00 PASS\x1b[2J"
    (line,), (event,) = logged(lambda journal: journal.verdict(record(barcode=barcode)))
    assert r"1\n12:00:00 PASS\x1b[2J" in line
    assert line.endswith("SIMULATED")
    assert (event["barcode"], event["simulated"]) == (barcode, True)


def test_an_alarm_says_what_happened_the_effect_and_what_to_do():
    fault = faults.CAMERA_NO_FRAME
    (line,), _ = logged(lambda journal: journal.alarm(Alarm(fault, "", datetime.now(UTC))))
    assert all(part in line for part in (fault.code, fault.summary, fault.effect, fault.action))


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

    (late, repeat, stop), _ = logged(write)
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

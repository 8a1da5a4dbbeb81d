"""Whose code is it? The reader's driver on a real socket, with the clock in the test's hand."""

import socket
from contextlib import closing

import pytest

from drivers.plc.reader import TcpReader
from linesvc.config.plc import Reader


@pytest.fixture
def play(monkeypatch):
    """Takes what happens at each hundredth of a second: bytes arrive, or None for a trigger."""
    ours, theirs = socket.socketpair()
    ours.setblocking(False)
    reader = TcpReader(Reader(host="127.0.0.1", port=1), lambda: ours)

    def run(events, stalled=()):
        codes = []
        for tick in range(max(events) + 1):
            monkeypatch.setattr("linesvc.domain.clock.now_s", lambda tick=tick: tick / 100)
            theirs.sendall(events.get(tick) or b"")
            if tick not in stalled:
                reader.read()
            if events.get(tick, b"") is None:
                codes.append(reader.code_of((tick - 1) / 100, tick / 100))
        return reader.error or codes

    with theirs, closing(reader):
        yield run


@pytest.mark.parametrize(
    ("events", "codes"),
    [
        ({80: b"A\r\n", 100: None, 180: b"\x02B\x03", 200: None}, ["A", "B"]),
        ({80: b"00", 82: b"48\r", 100: None}, ["0048"]),
        ({80: b"A\r", 90: b"A\r", 100: None}, ["A"]),
        ({80: b"A\r", 90: b"B\r", 100: None}, [""]),
        ({80: b"NOREAD\r", 100: None}, [""]),
        ({40: b"LIFTED-OFF\r", 100: None}, [""]),
        ({40: b"LIFTED-OFF\r", 80: b"B\r", 100: None}, ["B"]),
        ({100: None, 110: b"LATE\r", 150: None}, ["", ""]),
        ({80: b"A\r", 100: None, 180: b"A\r", 200: None}, ["A", ""]),
        ({80: b"A\r", 100: None, 780: b"A\r", 800: None}, ["A", "A"]),
        ({5: b"BACKLOG\r", 20: None}, [""]),
        ({80: b"A\rB", 100: None}, [""]),
    ],
)
def test_a_code_goes_to_its_own_tire_or_to_none(play, events, codes):
    assert play(events) == codes


def test_a_code_whose_time_is_not_known_goes_to_no_tire(play):
    assert play({42: b"OLD\r", 100: None}, stalled=range(40, 90)) == [""]


def test_a_reader_that_ends_no_code_is_named(play):
    assert "CR, LF or ETX" in play({50: b"0048213977", 200: None}).detail

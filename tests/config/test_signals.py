"""Siemens addresses as engineers type them, and wirings that cannot work."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from linesvc.config import Settings
from linesvc.config.s7_address import Address, bit_or_number_at, text_at

FIVE = {"trigger": "M0.0", "barcode": "DB7.DBB12", "ready": "M0.1", "done": "M0.2", "ok": "M0.3"}
DEVICE = {"host": "127.0.0.1", "port": 1}


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("DB7.DBX10.0", Address("DB", 7, 10, 1, 0)),
        (" %db7.dbx 10.7", Address("DB", 7, 10, 1, 7)),
        ("DB7.DBD4", Address("DB", 7, 4, 4)),
        ("%MW20", Address("M", 0, 20, 2)),
        ("MX20.3", Address("M", 0, 20, 1, 3)),
        ("E 0.1", Address("I", 0, 0, 1, 1)),
        ("%IB3", Address("I", 0, 3)),
        ("A4.1", Address("Q", 0, 4, 1, 1)),
        ("QW\N{NO-BREAK SPACE}8", Address("Q", 0, 8, 2)),
    ],
)
def test_an_address_is_read_in_english_or_german(typed, address):
    assert bit_or_number_at(typed) == address


def test_a_barcode_is_a_string_or_an_array():
    assert text_at("DB7.DBB12") == text_at("P#DB7.DBX12.0") == (Address("DB", 7, 12, 3), True)
    assert text_at("P#DB7.DBX12.0 BYTE 20") == (Address("DB", 7, 12, 20), False)


PLACES = st.builds(
    "M{}".format,
    st.builds("{}.{}".format, st.integers(0, 5), st.integers(0, 7))
    | st.builds("{}{}".format, st.sampled_from("BWD"), st.integers(0, 5)),
).map(bit_or_number_at)


@given(PLACES, PLACES)
def test_two_addresses_overlap_if_they_share_a_bit(one, other):
    def bits(place):
        start = 8 * place.byte
        return (
            set(range(start, start + 8 * place.size)) if place.bit is None else {start + place.bit}
        )

    assert one.overlaps(other) == bool(bits(one) & bits(other))


@pytest.mark.parametrize(
    ("signals", "keys", "words"),
    [
        ({"ok": "M0.8"}, {}, "from 0 to 7"),
        ({"ok": "DB7.DBX10"}, {}, "absolute address"),
        ({"ok": '"Vision".ok'}, {}, "a tag's name"),
        ({"ok": "DB0.DBX1.0"}, {}, "no PLC has"),
        ({"ok": "MB1"}, {}, "must be a bit"),
        ({"ok": "I0.0"}, {}, "ok is an input"),
        ({"ok": "%m 0.2"}, {}, r"done \(M0.2\) and ok \(%m 0.2\) overlap"),
        ({"reason": "MW0"}, {}, "trigger .* overlap"),
        ({"reason": "DB7.DBW11"}, {}, "barcode .* overlap"),
        ({"barcode": "DB7.DBW12"}, {}, "STRING"),
        ({"counter_echo": "MW2"}, {}, "counter_echo needs counter"),
        ({"counter": "MW2", "counter_echo": "MB4"}, {}, "one size"),
        ({"trigger": None}, {}, "one of signals.trigger"),
        ({}, {"reader": DEVICE}, "one of signals.barcode"),
        ({"barcode": None}, {"reader": DEVICE | {"after_ms": 301}}, "timing.delay_ms"),
        ({}, {"driver": "function-block", "db": 7}, 'need driver = "handshake"'),
        ({}, {"signals": None}, r"add \[plc.signals\]"),
    ],
)
def test_a_wiring_that_cannot_work_is_refused(signals, keys, words):
    with pytest.raises(ValueError, match=words):
        Settings(plc=DEVICE | {"driver": "handshake", "signals": FIVE | signals} | keys)

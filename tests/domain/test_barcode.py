import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from linesvc.domain.barcode import barcode_flaw, bare_barcode

FRAMING = st.text("\0\x02\x03\t\r\n \xa0", max_size=4)
CODES = ["0048213977", "00é 1/2", "NR1234", "ERRATA-7", "0100\x1d21AB", "NOREADY"]
NO_READS = ["", "NOREAD", "NoRead", "NO READ", "<no_read>", "ERROR", "????", "\x18", "0000000000"]


@given(st.sampled_from(CODES), FRAMING, st.sampled_from(["", "]C0", "]d2", "]I1"]), FRAMING)
def test_however_it_is_wrapped_a_code_is_the_bare_one(code, before, symbology, after):
    assert bare_barcode(before + symbology + code + after) == code
    assert barcode_flaw(code, None) is None


@given(st.sampled_from(NO_READS), FRAMING, FRAMING)
def test_a_readers_word_for_no_read_is_no_code(word, before, after):
    assert barcode_flaw(bare_barcode(before + word + after), None) == "the reader gave none"


@pytest.mark.parametrize("text", ["0048213977\r0048213978", "00482\0\0977", "00482139771"])
def test_two_codes_or_another_plants_are_refused(text):
    assert barcode_flaw(bare_barcode(text), re.compile("[0-9]{10}"))
    assert bool(barcode_flaw(bare_barcode(text), None)) != text.isdigit()

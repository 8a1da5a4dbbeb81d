"""What counts as a barcode, whatever a reader wraps it in."""

import re

from linesvc.domain.phrases import say

# Control characters and blanks: STX, ETX, CR, LF, and the padding of a fixed-length field.
_FRAMING = "".join(map(chr, range(0x21))) + "\x7f\xa0"
_SYMBOLOGY = re.compile(r"\A\][A-Za-z][0-9A-Za-z]")  # The AIM identifier of ISO/IEC 15424.
# What readers send in place of a code, in capitals and without punctuation. That leaves nothing
# of "????", and zeros of a field that was never filled.
_NO_READ = re.compile(
    r"0*|N[GOR]|NA|BR|NONE|NULL|UNKNOWN|TIMEOUT|(READ)?(ERR(OR)?|FAIL(ED|URE)?)\d{0,4}"
    r"|(NO|NOT|BAD|MIS|UN)(READ(ABLE)?|CODE|BARCODE|DATA|SCAN|RESULT|MATCH|FOUND|DECODE)\d{0,4}"
)
_GROUP_SEPARATOR = "\x1d"  # GS1 codes hold it between their fields.


def bare_barcode(text: str) -> str:
    """The code alone, or nothing if the reader says that it read none."""
    code = _SYMBOLOGY.sub("", text.strip(_FRAMING)).strip(_FRAMING)
    return "" if _NO_READ.fullmatch(re.sub(r"[\W_]", "", code).upper()) else code


def barcode_flaw(code: str, pattern: re.Pattern[str] | None) -> str | None:
    """Why a bare code cannot be a tire's, or None if it can."""
    if not code:
        return say("the reader gave none")
    if not code.replace(_GROUP_SEPARATOR, "").isprintable():
        return say("two codes, or a garbled one")
    if pattern and not pattern.fullmatch(code):
        return say("it does not fit station.barcode_pattern")
    return None

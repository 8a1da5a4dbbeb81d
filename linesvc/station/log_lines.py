"""What the operator's log says, and how its columns line up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from rich.cells import cell_len

from linesvc.domain.phrases import Language, joined, remarked, say
from linesvc.domain.recipe import Shape
from linesvc.domain.status import Alarm
from linesvc.domain.surface import SurfaceState
from linesvc.domain.surface_wording import describe_state
from linesvc.domain.text import printable
from linesvc.domain.values import Record, Route, Verdict
from linesvc.domain.wording import describe_route, headline, label_of, name_of_stamp, spoken

INFO, ALARM, CLEARED = say("INFO"), say("ALARM"), say("CLEARED")
ROUTE, REPEAT, CHALLENGE = say("ROUTE"), say("REPEAT"), say("CHALLENGE")
_SIMULATED = say("SIMULATED")
_LABELS = (*map(spoken, Verdict), INFO, ALARM, CLEARED, ROUTE, REPEAT, CHALLENGE)
_TIME_CELLS, _BARCODE_CELLS, _LEAST_WORDS_CELLS = 8, 10, 50
# The column of words has room for a good tire with two marks, whatever the language.
_LONG_MARK = joined(" ", [name_of_stamp("yellow", Shape.TRIANGLE), "99%"])
_USUAL_WORDS = joined(", ", [_LONG_MARK, _LONG_MARK, describe_state(SurfaceState.OK)])
_BARCODES_A_LINE = 8


@dataclass(frozen=True)
class Entry:
    """One line: label, barcode, words and notes. What is `beneath` is indented, a line each."""

    label: str
    words: str
    barcode: str = ""
    notes: Sequence[str] = ()
    beneath: Sequence[str] = ()
    is_last: bool = False


class Layout:
    """Counts in a terminal's cells, of which a Chinese character takes two."""

    def __init__(self, language: Language) -> None:
        self._language = language
        self._label_cells = max(cell_len(language(label)) for label in _LABELS)
        self._words_cells = max(cell_len(language(_USUAL_WORDS)), _LEAST_WORDS_CELLS)

    def lines(self, entry: Entry, time: datetime) -> str:
        columns = [self._cell(entry.barcode, _BARCODE_CELLS)] if entry.barcode else []
        columns += [self._cell(entry.words, self._words_cells), *map(self._cell, entry.notes)]
        first = f"{time:%T} {self._cell(entry.label, self._label_cells)} {'  '.join(columns)}"
        indent = " " * (_TIME_CELLS + self._label_cells + 2)
        return "\n".join([first.rstrip(), *(indent + self._cell(line) for line in entry.beneath)])

    def _cell(self, text: str, cells: int = 0) -> str:
        shown = printable(self._language(text))
        return shown + " " * (cells - cell_len(shown))


def of_verdict(record: Record, with_detail: bool = False) -> Entry:
    notes = []
    if record.latency_ms is not None:
        notes.append(f"{record.latency_ms:4.0f} ms")
    elif record.judgment.verdict is Verdict.PASS:  # Any other tire is diverted either way.
        notes.append(say("the PLC did not confirm: it may be diverted"))
    beneath = [say("Detail: {detail}", detail=record.answer.summary)] if with_detail else []
    if record.simulated:
        notes.append(_SIMULATED)
    return Entry(label_of(record), headline(record), _barcode(record), notes, beneath)


def as_one(alike: Sequence[Entry]) -> Entry:
    """Entries that say the same of several tires. Their barcodes go beneath, in the order given."""
    if len(alike) == 1:
        return alike[0]
    barcodes = [entry.barcode for entry in alike]
    rows = range(0, len(barcodes), _BARCODES_A_LINE)
    return replace(
        alike[0],
        barcode=say("{count} tires", count=len(alike)),
        notes=[_SIMULATED] if any(_SIMULATED in entry.notes for entry in alike) else [],
        beneath=[joined("  ", barcodes[row : row + _BARCODES_A_LINE]) for row in rows],
    )


def of_route(record: Record, corrected: bool) -> Entry | None:
    """Operators hear of a route that the verdict did not ask for, and of one that came late."""
    verdict = record.judgment.verdict
    usual = Route.RELEASED if verdict is Verdict.PASS else Route.DIVERTED
    harmless = verdict is Verdict.PASS and record.route is Route.BYPASSED
    harmless |= not record.plc_gives_route
    if not corrected and (record.route in (None, usual) or harmless):
        return None
    route = describe_route(record.route, verdict)
    words = say("{verdict} tire {route}", verdict=spoken(verdict), route=route)
    words = remarked(words, say("confirmed late")) if corrected else words
    return Entry(ROUTE, words, _barcode(record))


def of_repeat(record: Record, before: datetime) -> Entry:
    words = say("released twice: also at {time}.", time=f"{before.astimezone():%F %T}")
    advice = say("If it did not come round again, two tires share this barcode.")
    return Entry(REPEAT, words, _barcode(record), beneath=[advice])


def of_alarm(alarm: Alarm) -> Entry:
    code = alarm.fault.code
    if alarm.cleared_at:
        words = say("{code} is over. It was: {summary}.", code=code, summary=alarm.summary)
        return Entry(CLEARED, words)
    advice = joined(" ", [alarm.effect, alarm.action])
    detail = alarm.detail and say("Detail: {detail}", detail=alarm.detail)
    beneath = [line for line in (advice, detail, alarm.remedy) if line]
    return Entry(ALARM, joined(" ", [code, alarm.summary]), beneath=beneath)


def _barcode(record: Record) -> str:
    return record.tire.barcode or say("(no read)")

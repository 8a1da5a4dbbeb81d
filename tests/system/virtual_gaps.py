"""Audits the tires that left no record: an alarm on disk must tell of each."""

import re
from bisect import bisect, bisect_left
from collections import Counter, defaultdict

from linesvc.domain import faults
from linesvc.domain.status import Alarm
from linesvc.domain.tire_count import Span, TireCount, lead
from linesvc.domain.values import Record
from linesvc.station.numbering import LAPSE_S
from sim.plc.program import Exit

BY_NUMBER, AS_A_RESET, UNKNOWABLE, UNTOLD = "by number", "as a reset", "unknowable", "untold"
AS_JUDGED = "as judged before a restore"
BEHIND_ANOTHER = "by number, behind a second station's answer"

_GAPS = (faults.BELT_GAP, faults.BELT_COUNT_RESET)
_RELEASES_TO_CATCH_UP = 10


class GapAudit:
    def __init__(self):
        self.alarms = []
        self._judged = []
        self._resets = []
        self._others_answered = []
        self._last_counted = None
        self.first_commits = {}

    def committed(self, item, now_s):
        if isinstance(item, Record):
            self.first_commits.setdefault(item.result_id, (item.tire, now_s))
        elif isinstance(item, TireCount):
            self._last_counted = item.last
        elif isinstance(item, Alarm) and item.fault in _GAPS and not item.cleared_at:
            self.alarms.append((now_s, _spans(item) if item.fault == faults.BELT_GAP else []))
        elif isinstance(item, Alarm) and item.fault == faults.BELT_JUDGED_ELSEWHERE:
            self._judged.append((now_s, _spans(item)))

    def counter_set(self, now_s):
        self._resets.append((now_s, self._last_counted))

    def other_answered(self, now_s):
        """A second station, which keeps no records, has moved the PLC's acknowledgement."""
        self._others_answered.append((now_s, None))

    def sort(self, tires):
        """How many of those that have no record were told of, and in what way."""
        recorded = set(self._recorded(tires))
        releases_s = [tire.tracked.beam_s for tire in tires if tire.exit is Exit.RELEASED]
        lost = (tire for tire in tires if tire.tracked and tire not in recorded)
        return Counter(self._told(tire, releases_s) for tire in lost)

    def _recorded(self, tires):
        """After a download a name can come again. A record is of the latest tire to bear it."""
        namesakes = defaultdict(list)
        for tire in tires:
            if tire.tracked:
                namesakes[tire.id].append(tire)
        for name, committed_s in self.first_commits.values():
            yield from [tire for tire in namesakes[name] if tire.tracked.beam_s <= committed_s][-1:]

    def _told(self, tire, releases_s):
        """A release proves that the station was watching and could commit."""
        beam_s = tire.tracked.beam_s
        at = bisect(releases_s, beam_s)
        from_s = releases_s[at - 1] if at else 0
        until_s = next(iter(releases_s[at + _RELEASES_TO_CATCH_UP :]), float("inf"))
        alarms = _between(self.alarms, beam_s, until_s)
        if _names(alarms, tire):
            return BY_NUMBER
        # BLT-10 rests on the PLC's last acknowledgement. This station must never have moved that
        # past a tire with no verdict. It cannot keep another station from doing so.
        for told_s, spans in _between(self._judged, beam_s, until_s):
            if _names([(told_s, spans)], tire):
                if tire.tracked.verdict_s:
                    return AS_JUDGED
                if _between(self._others_answered, beam_s, told_s):
                    return BEHIND_ANOTHER
        resets = _between(self._resets, from_s, until_s)
        if resets and alarms:
            return AS_A_RESET
        # Wiped before the next poll; or no barcode was left by which to know the old count.
        if any(0 <= at_s - beam_s <= LAPSE_S or not last.barcode for at_s, last in resets):
            return UNKNOWABLE
        return UNTOLD


def _between(events, from_s, until_s):
    start, end = (bisect_left(events, each, key=lambda e: e[0]) for each in (from_s, until_s))
    return events[start:end]


def _names(alarms, tire):
    return any(span.holds(tire.id.number) for _, spans in alarms for span in spans)


def _spans(alarm):
    named = re.findall(r"(\d+)(?: to (\d+))?", alarm.detail.partition("number")[2])
    return [Span(int(first), lead(int(last or first), int(first)) + 1) for first, last in named]

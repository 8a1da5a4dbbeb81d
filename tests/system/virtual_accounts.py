"""Holds the log, the page, the report and the MES's reports against the records."""

import itertools
import json
import math
import re
from collections import Counter, defaultdict
from datetime import timedelta

from linesvc.domain.decision import judge
from linesvc.domain.period import Period
from linesvc.domain.ports.plc import RING_LENGTH
from linesvc.domain.tire_count import lead
from linesvc.domain.values import Route, Verdict
from linesvc.quality.report import render_report
from linesvc.records.database import decode, to_ms
from linesvc.records.history import open_history
from linesvc.web.overview import read_overview
from tests.quality.samples import words
from tests.system.virtual_run import BrokenPromiseError
from tests.system.virtual_world import INTERVAL_S

_RING_LASTS_S = RING_LENGTH * INTERVAL_S
_IN_FLIGHT = 3  # Tires between their commit and their line, at most.
_ACKNOWLEDGED_NUMBER = slice(8, 12)  # In the data block.
_REPORTED = timedelta(minutes=10)


class _Reports(dict):
    """The MES's routes by result ID. It notices a repeat that takes back what was known.

    Only a later PC may say "unknown" of a route that it never learned. Even that must be put right
    once the records of the PC that knew have been restored.
    """

    def __init__(self, moves):
        self._moves, self._known = moves, {}

    def __setitem__(self, result_id, route):
        known, on_pc = self._known.get(result_id, (route, None))
        if route is not known and not (route is Route.UNKNOWN and on_pc < len(self._moves)):
            raise BrokenPromiseError(f"{result_id} reported as {known}, then as {route}")
        if route is not Route.UNKNOWN:
            self._known[result_id] = route, len(self._moves)
        super().__setitem__(result_id, route)

    def check_at_end(self):
        if lost := [each for each, (route, _) in self._known.items() if self[each] is not route]:
            raise BrokenPromiseError(f"the MES is left without the routes of {lost}")


class Accounts:
    """`log` takes the lines of the events log."""

    def __init__(self, world, audit):
        self.log = []
        self.counter_set_s = -math.inf
        self._moves = []
        self._world, self._audit = world, audit
        self._reports = world.mes_routes = _Reports(self._moves)

    def check_screens(self, settings, database, now):
        page = read_overview(settings, now)
        if page.troubles or page.counts != _verdicts(database, page.shift):
            raise BrokenPromiseError(f"the page counts {page.counts}: {page.troubles}")
        self._check_order([each.record.tire for each in page.latest])
        period = Period(now - _REPORTED, now)
        with open_history(settings.station.data_dir) as history:
            report = words(render_report(history, period, settings, now)[0])
        figures = re.search(r"(\S+) passed (\S+) rejected (\S+) uninspected", report).groups()
        counts = Counter(
            dict(zip(Verdict, (int(f.replace(",", "")) for f in figures), strict=True))
        )
        if counts != _verdicts(database, period):
            raise BrokenPromiseError(f"the report counts {counts}")

    def _check_order(self, listed):
        """Numbers tell the order, unless somebody has just set the counter."""
        beams_s = {tire.id: tire.tracked.beam_s for tire in self._audit.tires[-200:]}
        times_s = [beams_s[tire] for tire in listed if tire in beams_s and tire.barcode]
        since_s = min(times_s, default=0) - _RING_LASTS_S
        if times_s != sorted(times_s, reverse=True) and self.counter_set_s < since_s:
            raise BrokenPromiseError(f"the page lists {listed} out of the belt's order")

    def note_move(self):
        acknowledged = int.from_bytes(self._world.belt.plc.block[_ACKNOWLEDGED_NUMBER])
        self._moves.append((self._world.now_s, acknowledged))

    def doubles(self, records):
        """The second record of each tire that an old PC and a new one both had to record.

        Only the PLC's last acknowledgement can tell the new PC which tires were judged. So a
        second record is excused for a tire that came after that one, and for no other. Even so,
        it must contradict nothing: the tire was not released, and the new PC gave it no verdict.
        """
        passes, made = Counter(tire.id for tire in self._audit.tires), defaultdict(list)
        for record in records:
            _, committed_s = self._audit.gaps.first_commits[record.result_id]
            made[record.tire].append((committed_s, record))
        for name in (name for name in made if passes[name] <= 1):
            in_order = sorted(made[name], key=lambda each: each[0])
            for (old_s, old), (new_s, new) in itertools.pairwise(in_order):
                if any(
                    old_s <= moved_s < new_s and (not number or lead(name.number, number) > 0)
                    for moved_s, number in self._moves
                ):
                    routes = {old.route, new.route} - {Route.UNKNOWN}
                    judged = new.answer.verdict is not Verdict.UNINSPECTED
                    if judged or len(routes) > 1 or Route.RELEASED in routes:
                        raise BrokenPromiseError(f"{new} contradicts {old}")
                    if new.result_id not in self._reports:
                        raise BrokenPromiseError(f"the MES lacks {new}")
                    yield new

    def check_log(self, records, kills):
        """A kill can take a tire's line, or the commit behind it. What both hold must agree."""
        said = defaultdict(dict)
        for event in map(json.loads, self.log):
            if event.get(event["event"]) not in (None, Route.UNKNOWN):
                said[event["result_id"]][event["event"]] = event[event["event"]]
        routed = [record for record in records if record.route is not Route.UNKNOWN]
        for record in routed:
            stored = {"verdict": record.judgment.verdict, "route": record.route}
            if stored | said[record.result_id] != stored:
                raise BrokenPromiseError(f"the log has {said[record.result_id]} for {record}")
        if (lacking := sum(len(said[each.result_id]) < 2 for each in routed)) > kills * _IN_FLIGHT:
            raise BrokenPromiseError(f"the log lacks {lacking} tires, after {kills} kills")

    def check_versions(self, records, store):
        changes, troubles = store.during(Period())
        if troubles or [each.version for each in changes if not each.by] != [1]:
            raise BrokenPromiseError(f"a version is unsigned or damaged: {troubles}")
        for record in records:
            if not (kept := store.behind(record)):
                raise BrokenPromiseError(f"{record.tire} names a version that is not kept")
            criteria = kept[1].for_product("")
            case = record.findings, record.expectation, criteria.recipe, criteria.surface
            if record.answer.verdict is not Verdict.UNINSPECTED and judge(*case) != record.answer:
                raise BrokenPromiseError(f"{record.tire} was not judged by the version it names")


def _verdicts(database, period):
    query = "SELECT body FROM records WHERE created_ms >= ? AND created_ms < ?"
    rows = database.execute(query, (to_ms(period.start), to_ms(period.end)))
    return Counter(decode(body).judgment.verdict for (body,) in rows)

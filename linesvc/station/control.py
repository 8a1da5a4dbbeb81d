"""The station's logic. It waits on nothing but the PLC, and takes the time as an argument."""

from collections import Counter
from collections.abc import Iterable

from linesvc.config import Settings
from linesvc.domain import decision, faults
from linesvc.domain.barcode import barcode_flaw
from linesvc.domain.criteria import InForce
from linesvc.domain.expectation import Expectation
from linesvc.domain.faults import FaultError
from linesvc.domain.findings import Findings
from linesvc.domain.phrases import say
from linesvc.domain.ports.plc import Passage, Plc, PlcState, Trigger
from linesvc.domain.product_code import misspelling
from linesvc.domain.status import Past, Status
from linesvc.domain.tire_count import TireCount
from linesvc.domain.values import Judgment, Record, Route, TireId, Verdict
from linesvc.station import messages
from linesvc.station.alarms import Alarms
from linesvc.station.attempt import Attempt, doubt
from linesvc.station.challenges import ChallengeWatch
from linesvc.station.ledger import Ledger
from linesvc.station.numbering import Numbering
from linesvc.station.outputs import Outputs
from linesvc.station.panel import Panel
from linesvc.station.plc_watch import PlcWatch
from linesvc.station.rejects import RejectWatch

_NEEDED_TO_INSPECT = ("plc", "worker", "camera", "strobe", "disk")


class Control:
    def __init__(
        self,
        settings: Settings,
        version: InForce,
        plc: Plc,
        outputs: Outputs,
        past: Past,
        now_s: float,
    ) -> None:
        self._settings = settings
        self._version = version
        self._outputs = outputs
        self._plc = PlcWatch(plc, settings)
        self._panel = Panel(past.wrong_release)
        self._alarms = Alarms(outputs)
        self._numbering = Numbering(
            past,
            tell=lambda error: self._alarms.report_gap(error, self._now_s),
            save=outputs.save,
        )
        last = self._numbering.last
        # The boot count 0 tells a stand-in's tires from the line's own.
        plc.count_from(last if last and last.number else TireId(int(not past.stand_in_plc), 0, ""))
        self._rejects = RejectWatch(settings.alarms)
        self._challenges = ChallengeWatch(version.criteria.challenge, past.challenges)
        timeout_s = settings.timing.route_timeout_s
        self._ledger = Ledger(outputs, timeout_s, past.records, now_s, self)
        self._attempts: dict[TireId, Attempt] = {}
        self._early_routes: dict[TireId, Passage] = {}
        self._counts: Counter[Verdict] = Counter()
        self._simulated = False
        self._uses_devices: bool | None = None
        self._now_s = now_s

    def step(self, now_s: float, events: Iterable[messages.Event]) -> None:
        self._now_s = now_s
        # Deadlines come before events, so that an answer which is late stays late.
        self._expire()
        for event in events:
            self._hear(event)
        if self._plc.beat_is_due(now_s):
            self._plc.beat(now_s, self.ready, self._alarms.number)
        if record := self._ledger.due_to_send(now_s, self._in_turn):
            self._plc.send(now_s, record)
        if state := self._plc.poll(now_s):
            self._follow(state)
        if (error := self._plc.error) or state:
            self._alarms.report("plc", [error] if error else [], now_s)
        if self._plc.alone != self._uses_devices:
            self._use_devices(bool(self._plc.alone))
        for attempt in tuple(self._attempts.values()):
            if attempt.complete:
                self._decide(attempt)
        self._alarms.report("latched", self._panel.latched, now_s)
        if self.ready:  # By then every simulated device has said that it is one.
            errors = self._challenges.errors(self._outputs.utc_now, self._simulated)
            self._alarms.report("challenge", errors, now_s)
        self._alarms.step(now_s)

    def stop(self, now_s: float) -> None:
        """Record the tires that are still undecided, and tell the PLC to expect nothing more."""
        self._now_s = now_s
        self._abandon(say("the service was stopped"))
        self._plc.beat(now_s, ready=False, alarm_number=self._alarms.number)

    @property
    def ready(self) -> bool:
        return all(map(self._alarms.works, _NEEDED_TO_INSPECT))

    def status(self) -> Status:
        links = {part: self._alarms.works(part) for part in ("plc", "camera", "strobe", "disk")}
        linked = (
            part.removesuffix("/link") for part in self._alarms.parts if part.endswith("/link")
        )
        for name in (*self._settings.destinations, *linked):
            links[name] = not (self._alarms.errors(name) or self._alarms.errors(f"{name}/link"))
        counts = {verdict: self._counts[verdict] for verdict in Verdict}
        alarms, stands_back = self._alarms.standing, not self._plc.alone
        return Status(self._now_s, self.ready, self._simulated, alarms, links, counts, stands_back)

    def on_verdict(self, record: Record, overruled: Verdict | None) -> None:
        self._outputs.show_verdict(record)
        if record.challenge:
            return
        self._counts[record.judgment.verdict] += 1
        if overruled:  # It may have been counted before the service last started.
            self._counts[overruled] = max(self._counts[overruled] - 1, 0)
        else:
            self._alarms.report("rejects", self._rejects.observe(record.judgment), self._now_s)

    def on_unanswered(self) -> None:
        self._alarms.report_tire([FaultError(faults.BELT_UNANSWERED)], self._now_s)

    def on_route(self, record: Record, corrected: bool) -> None:
        self._outputs.show_route(record, corrected)
        self._panel.routed(record, self._plc.state)
        self._alarms.routed(record)

    def _in_turn(self, record: Record) -> bool:
        """A plain handshake keeps no acknowledgement that another PC could read."""
        state = self._plc.state
        return not (state and state.has_ring) or self._numbering.may_answer(record, state)

    def _abandon(self, cause: str) -> None:
        for attempt in tuple(self._attempts.values()):
            attempt.errors.append(FaultError(faults.BELT_MISSED, cause))
            self._decide(attempt)
        self._ledger.stop_sending(self._now_s)

    def _expire(self) -> None:
        for attempt in tuple(self._attempts.values()):
            if self._now_s >= attempt.deadline_s:
                if attempt.complete:
                    attempt.errors.append(FaultError(faults.TOO_LATE))
                self._decide(attempt)
        if errors := self._ledger.expire(self._now_s):
            self._alarms.report_tire(errors, self._now_s)

    def _hear(self, event: messages.Event) -> None:
        match event:
            case messages.Inspected(tire, sight) if tire in self._attempts:
                self._attempts[tire].inspected = sight
            case messages.LookedUp(tire, outcome) if tire in self._attempts:
                self._looked_up(self._attempts[tire], outcome)
            case messages.Committed(TireCount() as count):
                self._numbering.count_committed(count)
            case messages.Committed(Record() as record):
                self._numbering.record_committed(record)
                self._ledger.committed(record)
                if record.released_before:
                    self._outputs.show_repeat(record)
            case messages.Adopt(version):
                self._version, self._challenges.plan = version, version.criteria.challenge
            case messages.Simulated():
                self._simulated = True
            case messages.Health(part, errors):
                self._alarms.report(part, errors, self._now_s)
                if part == "worker" and errors:
                    self._lose_worker(errors[0])

    def _looked_up(self, attempt: Attempt, outcome: Expectation | FaultError) -> None:
        if isinstance(outcome, Expectation):
            outcome = misspelling(outcome.product_code, attempt.version.criteria.recipe) or outcome
        attempt.looked_up = outcome
        size = outcome.size if isinstance(outcome, Expectation) else None
        self._outputs.order(messages.Inspect(attempt.tire, size, attempt.criteria))

    def _use_devices(self, allowed: bool) -> None:
        self._uses_devices = allowed
        self._outputs.order(messages.UseDevices(allowed))
        self._alarms.forget("camera", "strobe")

    def _lose_worker(self, error: FaultError) -> None:
        self._alarms.forget("camera", "strobe")
        for attempt in self._attempts.values():
            attempt.inspected = attempt.inspected or error

    def _follow(self, state: PlcState) -> None:
        self._simulated |= state.simulated or state.simulated_sensor
        self._alarms.bypassed = state.bypass
        self._panel.read(state)
        self._ledger.acknowledge(state)
        self._follow_numbers(state)
        if trigger := state.trigger:
            scanned_after_s = self._plc.scanned_after_s
            if scanned_after_s is not None:
                for attempt in self._attempts.values():
                    attempt.watch_belt(trigger, scanned_after_s)
            known = trigger.tire in self._attempts or trigger.tire in self._ledger
            if not (known or self._numbering.answered_elsewhere(trigger.tire)):
                self._begin(trigger, state)
        for passage in state.passages:
            if passage.tire in self._attempts:
                self._early_routes[passage.tire] = passage
            elif not (
                self._ledger.passed(passage) or self._numbering.answered_elsewhere(passage.tire)
            ):
                self._record_missed(passage)
        self._numbering.settle(state, self._attempts)
        if state.alarm_reset:
            self._rejects.reset()
            self._alarms.report("rejects", [], self._now_s)
        self._alarms.report("line", self._panel.errors(state, self._simulated), self._now_s)

    def _follow_numbers(self, state: PlcState) -> None:
        numbering = self._numbering
        numbering.resume(state, self._plc.previous)
        if (last := numbering.last) and numbering.started_over(state.trigger):
            self._outputs.show_notice(
                say(
                    "The PLC's tire numbers started over after {number}, as after a download "
                    "of its data block. A new run begins.",
                    number=last.number,
                )
            )
            self._abandon(say("the PLC's numbers started over"))
            self._ledger.stop_waiting()
            numbering.begin_run(state.trigger)
        numbering.follow(state)
        for tire in numbering.unrecorded(state):
            self._ledger.reissue(numbering.run, tire)

    def _begin(self, trigger: Trigger, state: PlcState) -> None:
        tire = trigger.tire
        attempt = Attempt.begin(trigger, state, self._settings, self._version)
        self._attempts[tire] = attempt
        error = doubt(trigger, state, self._plc.previous, self._settings)
        if not (error or self._alarms.works("worker")):
            starting = FaultError(faults.BELT_MISSED, say("the service was starting"))
            error = next(iter(self._alarms.errors("worker")), starting)
        if error:
            attempt.errors.append(error)
            self._decide(attempt)
            return
        self._outputs.order(messages.Shoot(tire, attempt.window))
        known = attempt.version.criteria.challenge.tires.get(tire.barcode)
        pattern = None if known else self._settings.station.barcode_pattern
        if known and known.expect:
            self._looked_up(attempt, known.expect.expectation())
        elif flaw := barcode_flaw(tire.barcode, pattern):
            self._looked_up(attempt, FaultError(faults.BELT_NO_BARCODE, flaw))
        else:
            self._outputs.look_up(tire)

    def _decide(self, attempt: Attempt) -> None:
        del self._attempts[attempt.tire]
        judgment, errors = attempt.judge()
        expectation = attempt.looked_up if isinstance(attempt.looked_up, Expectation) else None
        sight = attempt.inspected if isinstance(attempt.inspected, messages.Sight) else None
        findings = sight.findings if sight else None
        record = self._record(attempt.tire, attempt.version, judgment, expectation, findings)
        self._ledger.open(record, attempt.beam_s, attempt.deadline_s)
        link_faults = (faults.MES_LOOKUP_DOWN, faults.MES_TOKEN_REFUSED)
        if (link_errors := [e for e in errors if e.fault in link_faults]) or expectation:
            self._alarms.report("mes", link_errors, self._now_s)
        self._alarms.report_tire(errors, self._now_s)
        if passage := self._early_routes.pop(attempt.tire, None):
            self._ledger.passed(passage)

    def _record_missed(self, passage: Passage) -> None:
        errors = [FaultError(faults.BELT_MISSED)]
        self._alarms.report_tire(errors, self._now_s)
        judgment = decision.uninspected(errors)
        record = self._record(passage.tire, self._version, judgment, route=passage.route)
        self._ledger.file(record, self._now_s)

    def _record(
        self,
        tire: TireId,
        version: InForce,
        judgment: Judgment,
        expectation: Expectation | None = None,
        findings: Findings | None = None,
        route: Route | None = None,
    ) -> Record:
        self._simulated |= expectation is not None and expectation.simulated
        record = Record(
            result_id=self._outputs.new_id(),
            created_at=self._outputs.utc_now(),
            station=self._settings.station.name,
            tire=tire,
            judgment=judgment,
            expectation=expectation,
            findings=findings,
            surface_mode=version.criteria.surface.mode,
            versions=version.versions,
            simulated=self._simulated,
            route=route,
            run=self._numbering.recorded(tire.number),
            side=self._settings.station.side,
            plc_gives_route=self._settings.plc is None or self._settings.plc.gives_route,
        )
        return self._challenges.review(record, version.criteria.challenge)

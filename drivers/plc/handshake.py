"""The PC's side of a plain handshake with the plant's own PLC program.

The PLC writes the barcode, then raises `trigger` and holds it. The station writes `ok`, looks at
the trigger once more, and raises `done`. The PLC drops `trigger`, and the station drops both.
Each poll works out what the outputs should be, and writes those that read otherwise. So whatever
an earlier run or a late write has left there is undone.
"""

import math
from contextlib import suppress

from drivers.plc.arrivals import Arrival, Arrivals
from drivers.plc.claim import Claim
from drivers.plc.layout import VERDICT_CODES, reason_code
from drivers.plc.photo_eye import ModbusEye
from drivers.plc.reader import TcpReader
from drivers.plc.routes import Routes
from drivers.plc.signals import PlcSignals
from linesvc.domain import clock, faults
from linesvc.domain.faults import FaultError
from linesvc.domain.ports.plc import PlcState, Trigger, Writer
from linesvc.domain.values import Judgment, Reason, TireId, Verdict

SILENT_FOR_S = 5.0
"""No tire is answered for this long, once `ok` could rise without this station meaning it."""

_UNJUDGED_AFTER_S = 1.0  # Past the deadline. A PLC with no timeout would wait for ever.
_AT_REST = {"ok": 0, "not_ok": 0, "done": 0, "verdict": 0}
_TOO_LATE = Judgment(Verdict.UNINSPECTED, (Reason.TOO_LATE,), "")
_NOT_FOR_REAL = Judgment(Verdict.UNINSPECTED, (), "")


class HandshakePlc:
    """Implements `linesvc.domain.ports.Plc`. It only reads until the first heartbeat is sent."""

    def __init__(
        self,
        signals: PlcSignals,
        deadline_s: float,
        eye: ModbusEye | None = None,
        reader: TcpReader | None = None,
    ) -> None:
        self._signals = signals
        self._deadline_s = deadline_s
        self._eye, self._reader = eye, reader
        self._sensors = [each for each in (eye, reader) if each]
        self.count_from(TireId(1, 0, ""))
        self._claim = Claim()
        self._is_driving = False
        self._looks = 0
        self._verdict: tuple[Arrival, Judgment] | None = None
        self._acknowledged = (0, 0)
        self._may_be_up = {"ok": True, "done": True}  # By our own doing, in this run or the last.
        self._silence: FaultError | None = None
        self._silent_until_s = -math.inf
        self._routes = Routes(signals)

    def count_from(self, last: TireId) -> None:
        self._arrivals = Arrivals(self._signals, self._eye, self._reader, last)

    def poll(self) -> PlcState:
        asked_s, refusal = clock.now_s(), None
        self._look()
        if self._is_driving and self._claim.writer is Writer.THIS_STATION:
            try:
                if self._write(self._wanted()):
                    self._look()
                    self._write(self._wanted())
            except FaultError as error:
                if error.fault is not faults.PLC_READ_ONLY:
                    raise
                refusal = error
        return self._state(asked_s, refusal)

    def send_verdict(self, tire: TireId, judgment: Judgment, simulated: bool) -> None:
        """The next poll writes it, just after a look at the trigger."""
        if simulated and not self._signals.simulated and judgment.verdict is Verdict.PASS:
            judgment = _NOT_FOR_REAL
        if (current := self._arrivals.current).tire == tire and current.answered_s is None:
            self._verdict = current, judgment

    def send_heartbeat(self, ready: bool, alarm_number: int) -> None:
        if self._claim.writer is not Writer.THIS_STATION:
            raise FaultError(faults.PLC_OTHER_WRITER)
        # What an earlier run left goes first: `ready` would make the PLC believe it.
        earlier, self._is_driving = {} if self._is_driving else _AT_REST, True
        self._write({**earlier, "ready": ready, "alarm": alarm_number})
        if "heartbeat" in self._signals.addresses:
            self._signals.write("heartbeat", self._claim.next_heartbeat())

    def probe_writing(self) -> None:
        """Writes 0 over 0, and only while no station says that it is ready."""
        if not any(self._signals.values[name] for name in ("ready", "ok")):
            self._signals.write("ok", 0)

    def readings(self) -> dict[str, str]:
        shown = {name: str(value) for name, value in self._signals.values.items()}
        if self._eye:
            shown["photo_eye"] = "beam broken" if self._eye.broken else "beam clear"
        if self._reader:
            latest = self._reader.latest
            shown["reader"] = "no code meanwhile" if latest is None else ascii(latest)
        else:
            shown["barcode"] = ascii(self._signals.barcode())
        return shown

    def close(self) -> None:
        if self._is_driving and self._claim.writer is Writer.THIS_STATION:
            with suppress(FaultError):
                self._write({**_AT_REST, "ready": 0})
        self._is_driving = False
        for each in (self._signals, *self._sensors):
            each.close()

    def _look(self) -> None:
        asked_s, values = clock.now_s(), self._signals.values
        self._signals.read()
        self._looks += 1
        heartbeat = self._signals.addresses.get("heartbeat")
        tells_stations_apart = heartbeat and heartbeat.size > 1
        count = values["heartbeat"] if tells_stations_apart else 0
        self._claim.observe(count or None, clock.now_s())
        if self._claim.writer is not Writer.THIS_STATION:
            self._may_be_up = {"ok": True, "done": True}
            return
        self._arrivals.look(asked_s)
        if self._arrivals.current.answered_s is not None and not values["done"]:
            self._arrivals.close()  # The PLC has reset it. A second answer could meet a new tire.
        for name, may_be_up in self._may_be_up.items():
            if values[name] and not may_be_up:
                self._fall_silent(FaultError(faults.PLC_SIGNAL_OVERWRITTEN, name))

    def _wanted(self) -> dict[str, int]:
        """What the outputs should be now, in the order in which to write them."""
        current, now_s = self._arrivals.current, clock.now_s()
        late_s = now_s - current.earliest_s - self._deadline_s
        if now_s < self._silent_until_s or not current.is_open:
            return _AT_REST
        if self._verdict and self._verdict[0] is current:
            judgment = self._verdict[1]
        elif late_s > _UNJUDGED_AFTER_S:
            judgment = _TOO_LATE
        else:
            return _AT_REST
        if current.answered_s is None and late_s > 0:
            current.doubt = current.doubt or FaultError(faults.TOO_LATE)
        if current.doubt and judgment.verdict is Verdict.PASS:
            judgment = _TOO_LATE
        passes = judgment.verdict is Verdict.PASS
        answer = {
            "counter_echo": current.counter or 0,
            "verdict": VERDICT_CODES[judgment.verdict],
            "reason": reason_code(judgment),
            "not_ok": int(not passes),
            "ok": int(passes),
        }
        if current.answered_s is not None:  # Only ever taken back, and never given again.
            return {} if passes else {"ok": 0}
        if self._differing({"done": 0, **answer}):
            return {"done": 0, **answer}
        current.answered_s = now_s
        if self._verdict and self._verdict[0] is current:
            current.delivered = judgment is not _TOO_LATE
        return {"done": 1}

    def _differing(self, wanted: dict[str, int]) -> dict[str, int]:
        values = self._signals.values
        return {name: value for name, value in wanted.items() if values.get(name, value) != value}

    def _write(self, wanted: dict[str, int]) -> bool:
        """Returns whether the trigger needs another look before `done` can follow."""
        changes = self._differing(wanted)
        for name, value in changes.items():
            if value and name in self._may_be_up:
                self._may_be_up[name] = True
            try:
                self._signals.write(name, value)
            except FaultError as error:
                if name == "ok" and value and error.fault is not faults.PLC_READ_ONLY:
                    self._fall_silent(FaultError(error.fault, "an answer may still be on its way"))
                raise
            if not value and name in self._may_be_up:
                self._may_be_up[name] = False
        if changes.get("done"):
            tire = self._arrivals.current.tire
            self._acknowledged = tire.boot, tire.number
        return bool(changes) and "ok" in wanted and wanted is not _AT_REST

    def _fall_silent(self, cause: FaultError) -> None:
        current = self._arrivals.current
        current.doubt = current.doubt or cause
        self._silence, self._silent_until_s = cause, clock.now_s() + SILENT_FOR_S

    def _state(self, asked_s: float, refusal: FaultError | None) -> PlcState:
        answered_s, values, named = clock.now_s(), self._signals.values, self._arrivals.named
        since_s = answered_s - named.latest_s
        sooner_s = max(asked_s - since_s - named.earliest_s, 0)
        trigger = Trigger(named.tire, since_s, True, sooner_s=sooner_s, doubt=named.doubt)
        silence = self._silence if answered_s < self._silent_until_s else None
        troubles = (refusal, silence, *(each.error for each in self._sensors))
        passages = []
        if self._claim.writer is Writer.THIS_STATION:
            gone, self._arrivals.gone = self._arrivals.gone, []
            passages = self._routes.passages(gone, named, asked_s)
        return PlcState(
            asked_s=asked_s,
            answered_s=answered_s,
            heartbeat=self._looks,  # The plant's program has none for us.
            writer=self._claim.writer,
            simulated=self._signals.simulated,
            bypass=bool(values.get("bypass")),
            test_key=False,
            divert_failed=False,
            alarm_reset=bool(values.get("reset")),
            acknowledged=self._acknowledged,
            trigger=trigger if named.tire.number else None,
            passages=tuple(passages),
            ring_as_of_s=asked_s,
            has_ring=False,
            simulated_sensor=any(each.simulated for each in self._sensors),
            beam_held=bool(self._eye and self._eye.is_held),
            trouble=next(filter(None, troubles), None),
        )

"""Which tire a plain handshake is about. One is open at a time, and any doubt about it sticks."""

import math
from dataclasses import dataclass, replace

from drivers.plc.photo_eye import ModbusEye
from drivers.plc.reader import TcpReader
from drivers.plc.signals import PlcSignals
from linesvc.domain import clock, faults
from linesvc.domain.faults import FaultError
from linesvc.domain.tire_count import following
from linesvc.domain.values import TireId

LONGEST_LAPSE_S = 0.5
"""Between looks that are further apart, the trigger may have dropped and risen again."""

_LONG_AGO_S = 86_400.0
_CROWDED = "it came while the last tire's answer stood; leave more room, or shorten hold_ms"


@dataclass(eq=False)
class Arrival:
    """One tire, whose trigger rose between `earliest_s` and `latest_s`.

    It `is_named` once its barcode is known. With a `doubt` it must not be given `ok`.
    It is `crowded` if `done` still stood for the tire before, so that the PLC does not ask for it.
    It is `delivered` once `done` may have risen on its true verdict.
    """

    tire: TireId
    counter: int | None
    earliest_s: float
    latest_s: float
    doubt: FaultError | None
    is_named: bool = False
    is_open: bool = True
    answered_s: float | None = None
    delivered: bool = False
    crowded: bool = False


class Arrivals:
    """`current` is the latest tire, and `named` the latest with a name.

    Those that have closed gather in `gone`, for the caller to take.
    """

    def __init__(
        self, signals: PlcSignals, eye: ModbusEye | None, reader: TcpReader | None, last: TireId
    ) -> None:
        self._signals = signals
        self._eye = eye
        self._reader = reader
        self._looked_s = -math.inf
        # The last tire of the service's last run. The PLC may still hold its trigger.
        counter = last.number if "counter" in signals.addresses else None
        then_s, unwatched = clock.now_s() - _LONG_AGO_S, FaultError(faults.BELT_MISSED)
        self.current = self.named = Arrival(last, counter, then_s, then_s, unwatched, True)
        self.current.is_open = self.current.delivered = bool(last.number)
        self.gone: list[Arrival] = []
        self._shown = ("" if reader else last.barcode, counter) if last.number else None

    def look(self, asked_s: float) -> None:
        """Call it after each read of the signals, with the time before that read."""
        since_s, self._looked_s = self._looked_s, asked_s
        if self._eye:
            self._watch_eye(self._eye, since_s)
        else:
            self._watch_trigger(since_s)
        current = self.current
        if clock.now_s() - since_s > LONGEST_LAPSE_S and current.counter is None:
            current.doubt = current.doubt or _unwatched()
        if self._reader:
            self._reader.read()
            if asked_s >= current.latest_s + self._reader.after_s or not self._reader.after_s:
                self._name()
            if self._eye and current.tire.barcode and current.answered_s is None:
                self._look_for_hidden_tire(self._eye, self._reader)

    def close(self) -> None:
        if (current := self.current).is_open:
            self._name()
            current.is_open = False
            if current.answered_s is None:  # A picture from now on may be of the next tire.
                current.doubt = current.doubt or FaultError(faults.BELT_UNANSWERED)
            self.gone.append(current)

    def _watch_trigger(self, since_s: float) -> None:
        values, seen_s = self._signals.values, clock.now_s()
        if not values["trigger"]:
            self.close()
            self._shown = None
            return
        shown = barcode, counter = self._signals.barcode(), values.get("counter")
        if shown != self._shown and counter is not None:
            self._signals.read()
            if not values["trigger"] or values["counter"] != counter:
                self.close()  # The barcode may be the next tire's.
                return
        if self._shown is None:
            self._open(barcode, counter, since_s, seen_s, None)
        elif shown == self._shown:
            return
        elif self.current.is_open:
            # The trigger may just have dropped. The next look tells that from a new tire.
            self.close()
            return
        elif barcode or counter != self.current.counter or self.current.answered_s is None:
            doubt = FaultError(
                faults.BELT_MISSED, "the trigger was not seen to drop before this tire"
            )
            self._open(barcode, counter, seen_s, seen_s, doubt)
        self._shown = shown

    def _watch_eye(self, eye: ModbusEye, since_s: float) -> None:
        """No trigger drops here, so the answer is a pulse. The next tire cuts it short."""
        was_broken = eye.broken
        eye.read()
        seen_s, answered_s = clock.now_s(), self.current.answered_s
        if eye.broken and was_broken is False:
            self._open(self._signals.barcode(), None, since_s, seen_s, None)
        elif None in (eye.broken, was_broken) or (answered_s and seen_s > answered_s + eye.hold_s):
            self.close()
        elif eye.is_held and answered_s is None:
            self.current.doubt = self.current.doubt or FaultError(faults.BELT_TIRES_TOUCH)

    def _look_for_hidden_tire(self, eye: ModbusEye, reader: TcpReader) -> None:
        """The beam cannot tell two tires with no gap from one, but their codes can."""
        if self.current.is_open and reader.has_stray_code(eye.next_tire_s):
            touching = FaultError(
                faults.BELT_TIRES_TOUCH, "two codes came for one break of the beam"
            )
            self.current.doubt = self.current.doubt or touching

    def _open(
        self,
        barcode: str,
        counter: int | None,
        earliest_s: float,
        latest_s: float,
        doubt: FaultError | None,
    ) -> None:
        self.close()
        if latest_s - earliest_s > LONGEST_LAPSE_S:
            earliest_s, doubt = latest_s, _unwatched()
        last = self.current.tire
        # A counter that has wrapped to 0 has still counted a tire.
        tire = TireId(last.boot, counter or following(last.number), barcode)
        crowded = bool(self._eye and self._signals.values["done"])
        self.current = Arrival(tire, counter, earliest_s, latest_s, doubt, crowded=crowded)
        if self._reader is None:
            self._name()

    def _name(self) -> None:
        current = self.named = self.current
        if self._reader and not current.is_named:
            barcode = self._reader.code_of(current.earliest_s, current.latest_s)
            # If the trigger's time is not known, nor is its code.
            current.tire = replace(current.tire, barcode="" if current.doubt else barcode)
        if current.crowded and not current.doubt:
            current.doubt = FaultError(faults.BELT_UNANSWERED, _CROWDED)
        current.is_named = True


def _unwatched() -> FaultError:
    return FaultError(faults.BELT_MISSED, "its trigger was not being read")
